"""`yahtzee advise`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from yahtzee_app.cli.console import print_json, print_table, say, spinner
from yahtzee_app.cli.options import JsonOption, RulesOption, TargetOption

if TYPE_CHECKING:
    from yahtzee_agents.coach.advice import Advice
    from yahtzee_env import Card, Position

EXAMPLE = 'yahtzee advise --dice 11666 --rolls-left 2 --card "fours=8,yahtzee=50"'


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
            metavar="CARD", help="A rival's card, to rank moves by the chance of winning. Repeat it for more."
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
        facts |= {} if target is None else {"target": target}
        print_json(facts | {"score": filled.total, "moves": [_as_json(position, move) for move in moves]})
    else:
        _print(filled, position, rivals, moves, top, target)


def _as_json(position: "Position", move: "Advice") -> dict[str, Any]:
    from yahtzee_env.encoding.actions import box_filled_by, dice_kept_by

    fields = {
        "keep": dice_kept_by(position.rules, move.action, position.dice),
        "box": box_filled_by(position.rules, move.action),
        "action": move.action,
        "expected_score": move.expected_score,
        "win_chance": move.win_chance,
        "chance": move.chance,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _print(
    card: "Card",
    position: "Position",
    rivals: "list[Card]",
    moves: "list[Advice]",
    top: int,
    target: int | None,
) -> None:
    from yahtzee_env.dice import spaced

    say(
        f"Dice {spaced(position.dice)}, rolls left: {position.rolls_left}, score: {card.total} ({card.rules})"
    )
    if rivals:
        say(f"Rivals' scores: {', '.join(str(theirs.total) for theirs in rivals)}. Ties count as shares.")
    say()
    by_points = not rivals and target is None
    rows = [
        (
            position.format_move(move.action),
            f"{move.expected_score:.2f}",
            f"{move.regret:.2f}" if by_points else f"{move.win_chance if rivals else move.chance:.2%}",
        )
        for move in moves[:top]
    ]
    chance = "Chance of winning" if rivals else f"Chance of {target}"
    print_table(("Move", "Expected final score", "Points lost" if by_points else chance), rows)
    if len(moves) > top:
        say(f"... and {len(moves) - top} more: --top {len(moves)} lists them.", "dim")
