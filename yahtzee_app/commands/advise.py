"""`yahtzee advise`."""

from typing import Annotated, Any

import typer

from yahtzee_app.console import print_json, print_table, say, spinner
from yahtzee_app.options import JsonOption, RulesOption

EXAMPLE = 'yahtzee advise --dice 11666 --rolls-left 2 --card "fours=8,yahtzee=50"'


def command(
    dice: Annotated[str, typer.Option(help='Five dice, in any order: 11666, 1,1,6,6,6 or "6 1 6 1 6".')],
    rolls_left: Annotated[int, typer.Option(help="2 after a turn's first roll, then 1, then 0.")] = 2,
    card: Annotated[
        list[str] | None, typer.Option(help="The filled boxes, and any yahtzee_bonuses (a count).")
    ] = None,
    rival: Annotated[
        list[str] | None,
        typer.Option(metavar="CARD", help="A rival's whole card, as --card. Repeat it for more."),
    ] = None,
    more_dice: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="DIE")] = None,  # unquoted
    top: Annotated[int, typer.Option(min=1, help="How many moves the table lists. JSON has all.")] = 10,
    rules: RulesOption = "official",
    as_json: JsonOption = False,
) -> None:
    """Rank the moves in any position by the final score that each can expect, or its chance of winning."""
    from yahtzee_agents.advice import advise
    from yahtzee_env import Card, Position
    from yahtzee_env.dice import N_HOLDS, kept
    from yahtzee_env.position import spaced

    filled = Card.of(",".join(card or []), rules)
    position = Position.of(filled, " ".join([dice, *(more_dice or [])]), rolls_left)
    rivals = [Card.of(text, rules) for text in rival or []]
    for number, theirs in enumerate(rivals, 1):
        if len(theirs.filled) - len(filled.filled) not in (0, 1):
            counts = f"{len(theirs.filled)} boxes and you {len(filled.filled)}"
            say(f"Note: rival {number} has filled {counts}, which taking turns cannot give.", stderr=True)
    with spinner():
        moves = advise(filled, position, rivals)

    def named(action: int) -> dict[str, Any]:
        if action < N_HOLDS:
            return {"keep": kept(position.dice, action)}
        return {"box": filled.rules.boxes[action - N_HOLDS]}

    if as_json:
        listed = [
            named(move.action) | {k: v for k, v in move._asdict().items() if v is not None} for move in moves
        ]
        print_json(
            {
                "rules": str(filled.rules),
                "dice": position.dice,
                "rolls_left": rolls_left,
                "score": filled.total,
                "moves": listed,
            }
        )
        return
    say(f"Dice {spaced(position.dice)}, rolls left: {rolls_left}, score: {filled.total} ({filled.rules})")
    best, shown = moves[0].expected_score, moves[:top]
    if rivals:
        say(f"Rivals' scores: {', '.join(str(theirs.total) for theirs in rivals)}. Ties count as shares.")
        heading, last = "Chance of winning", [f"{move.win_chance:.2%}" for move in shown]
    else:
        heading, last = "Points lost", [f"{abs(best - move.expected_score):.2f}" for move in shown]
    say()
    rows = [
        (position.format_move(m.action), f"{m.expected_score:.2f}", x)
        for m, x in zip(shown, last, strict=True)
    ]
    print_table(("Move", "Expected final score", heading), rows)
    if len(moves) > top:
        say(f"... and {len(moves) - top} more: --top {len(moves)} lists them.", "dim")
