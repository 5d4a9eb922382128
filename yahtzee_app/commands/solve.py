"""`yahtzee solve`."""

from typing import Annotated

import typer

from yahtzee_app.console import print_json, say, spinner
from yahtzee_app.options import JsonOption, RulesOption

EXAMPLE = "yahtzee solve --rules official,upper_bonus=50"


def command(
    rules: RulesOption = "official",
    cache: Annotated[bool, typer.Option(help="Read and write the table in the user's cache folder.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Compute perfect play, and print its expected score."""
    from yahtzee_env import solve

    with spinner():
        solution = solve(rules, cache)
    if as_json:
        print_json({"rules": str(solution.rules), "expected_score": solution.expected_score})
    else:
        say(f"Perfect play under {solution.rules} scores {solution.expected_score:.7f} on average.")
