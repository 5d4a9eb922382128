"""`yahtzee solve`."""

from typing import Annotated, cast

import typer

from yahtzee_app.cli.console import print_json, say, spinner
from yahtzee_app.cli.options import JsonOption, RulesOption, TargetOption

EXAMPLE = "yahtzee solve --rules official,upper_bonus=50"


def command(
    rules: RulesOption = "official",
    cache: Annotated[
        bool, typer.Option(help="Whether to read and write the value table in the user's cache folder.")
    ] = True,
    target: TargetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compute perfect play, and print its expected score, or its best chance of a target."""
    from yahtzee_env import solve

    with spinner():
        aiming = None if target is None else solve(rules, cache, target=cast(int, target))
        solution = aiming or solve(rules, cache)
    for_target = {"target": target, "chance": aiming.chance} if aiming else {}
    if as_json:
        print_json({"rules": str(solution.rules), "expected_score": solution.expected_score, **for_target})
        return
    say(f"Perfect play under {solution.rules} scores {solution.expected_score:.7f} on average.")
    if aiming:
        say(f"The best chance of {target} or more is {aiming.chance:.4%}.")
