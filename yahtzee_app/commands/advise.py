"""`yahtzee advise`."""

from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app.cli.console import print_json, print_table, say, spinner
from yahtzee_app.cli.options import JsonOption, RulesOption, TargetOption

if TYPE_CHECKING:
    from yahtzee_agents.evaluation.judging import RankedMove
    from yahtzee_env import Card, Position

EXAMPLE = 'yahtzee advise --dice 11666 --rolls-left 2 --card "fours=8,yahtzee=50"'
ESTIMATES = (
    "The chances are estimates. They assume that everyone plays perfectly for points after this turn, "
    "and that a rival's last turn after yours is played to win. "
    "Against a weaker rival, go by the expected score."
)


def command(
    dice: Annotated[
        str,
        typer.Option(
            "--dice", metavar="DICE", help='The dice, in any order: 11666, 1,1,6,6,6 or "6 1 6 1 6".'
        ),
    ],
    rolls_left: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The rolls left in this turn, down to 0.", show_default="all but the first"
        ),
    ] = None,
    card: Annotated[
        list[str] | None,
        typer.Option(
            "--card",
            metavar="CARD",
            help="Your filled boxes, like fours=8,yahtzee=50. Count Yahtzee bonuses as yahtzee_bonuses=1.",
        ),
    ] = None,
    rival: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CARD",
            help="A rival's card, to rank moves by an estimate of the chance of winning. Repeat it for more.",
        ),
    ] = None,
    more_dice: Annotated[
        list[str] | None,
        typer.Argument(metavar="DIE", help="The other dice, if you write --dice 6 1 6 1 6 with no quotes."),
    ] = None,
    top: Annotated[
        int,
        typer.Option(metavar="N", min=1, help="How many moves the table lists. JSON always has them all."),
    ] = 10,
    rules: RulesOption = "official",
    target: TargetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the moves in any position by the final score that each can expect, or by a chance."""
    from yahtzee_agents.coach.advice import advise
    from yahtzee_agents.evaluation.judging import is_last_turn_of_two
    from yahtzee_env import Card, Position

    filled = Card.of(",".join(card or []), rules)
    position = Position.of(filled, " ".join([dice, *(more_dice or [])]), rolls_left)
    rivals = [Card.of(text, rules) for text in rival or []]
    for number, theirs in enumerate(rivals, 1):
        if len(theirs.filled) - len(filled.filled) not in (0, 1):
            counts = f"{len(theirs.filled)} boxes and you {len(filled.filled)}"
            say(f"Note: rival {number} has filled {counts}, which taking turns cannot give.", stderr=True)
    with spinner():
        moves = advise(filled, position, rivals, target)

    if as_json:
        facts = {"rules": str(filled.rules), "dice": position.dice, "rolls_left": position.rolls_left}
        facts |= moves[0].goal.recorded
        if rivals:
            facts["estimate"] = not is_last_turn_of_two(filled, rivals)
        print_json(facts | {"score": filled.total, "moves": [_as_json(position, move) for move in moves]})
    else:
        _print(filled, position, rivals, moves, top)


def _as_json(position: "Position", move: "RankedMove") -> dict[str, object]:
    from yahtzee_env.encoding.actions import box_filled_by, dice_kept_by

    fields = {
        "keep": dice_kept_by(position.rules, move.action, position.dice),
        "box": box_filled_by(position.rules, move.action),
        "action": move.action,
        {"win_share": "win_chance"}.get(key := move.goal.figure.key, key): move.value,
        "expected_score": move.expected_score,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _print(
    card: "Card", position: "Position", rivals: "list[Card]", moves: "list[RankedMove]", top: int
) -> None:
    from yahtzee_agents.evaluation.judging import is_last_turn_of_two
    from yahtzee_env.dice import spaced
    from yahtzee_env.goals import POINTS

    say(
        f"Dice {spaced(position.dice)}, rolls left: {position.rolls_left}, score: {card.total} ({card.rules})"
    )
    if rivals:
        say(f"Rivals' scores: {', '.join(str(theirs.total) for theirs in rivals)}. Ties count as shares.")
    say()
    figure = moves[0].goal.figure
    by_points = moves[0].goal == POINTS
    rows = [
        (
            position.format_move(move.action),
            f"{move.expected_score:.2f}",
            figure.written(move.regret if by_points else move.value),
        )
        for move in moves[:top]
    ]
    estimated = rivals and not is_last_turn_of_two(card, rivals)
    title = "Points lost" if by_points else "Estimated chance of winning" if estimated else figure.title
    print_table(("Move", "Expected final score", title), rows)
    if estimated:
        say(ESTIMATES)
    elif rivals and rivals[0].open_boxes:
        say("The chances are exact, if the rival plays its last turn perfectly to win.")
    if not by_points:
        say("The expected scores are with perfect play for points after the move.", "dim")
    if len(moves) > top:
        say(f"... and {len(moves) - top} more: --top {len(moves)} lists them.", "dim")
