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
    more_dice: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="DIE")] = None,  # unquoted
    top: Annotated[int, typer.Option(min=1, help="How many moves the table lists. JSON has all.")] = 10,
    rules: RulesOption = "official",
    as_json: JsonOption = False,
) -> None:
    """Rank the moves in any position by the final score that each can expect."""
    from yahtzee_agents.advice import advise
    from yahtzee_env import Card, Position
    from yahtzee_env.dice import N_HOLDS, kept
    from yahtzee_env.position import spaced

    filled = Card.of(",".join(card or []), rules)
    position = Position.of(filled, " ".join([dice, *(more_dice or [])]), rolls_left)
    with spinner():
        moves = advise(filled, position)

    def named(action: int) -> dict[str, Any]:
        if action < N_HOLDS:
            return {"keep": kept(position.dice, action)}
        return {"box": filled.rules.boxes[action - N_HOLDS]}

    if as_json:
        listed = [named(action) | {"action": action, "expected_score": score} for action, score in moves]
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
    say()
    best = moves[0].expected_score
    rows = [(position.format_move(a), f"{score:.2f}", f"{abs(best - score):.2f}") for a, score in moves[:top]]
    print_table(("Move", "Expected final score", "Points lost"), rows)
    if len(moves) > top:
        say(f"... and {len(moves) - top} more: --top {len(moves)} lists them.", "dim")
