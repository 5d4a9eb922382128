"""`yahtzee solve`."""

from typing import Annotated, Any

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
        solution: Any = solve(rules, cache, target=target)
    for_target = {} if target is None else {"target": target, "chance": solution.chance}
    if as_json:
        print_json({"rules": str(solution.rules), "expected_score": solution.expected_score, **for_target})
        return
    say(f"Perfect play under {solution.rules} scores {solution.expected_score:.7f} on average.")
    if for_target:
        say(f"The best chance of {target} or more is {solution.chance:.4%}.")
