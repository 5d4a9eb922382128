"""Maxi Yatzy and a target of 300, each beside our own solve of `official`, and against published figures.

They have the same limit as the small solve, with a hundred times the states or more.
Each time is of a whole command, with its start-up and the writing of its cache.
"""

import json
import tempfile
from collections.abc import Iterator

from benchmarks.measuring import Row, interleaved, require, run_command, run_python, seconds
from benchmarks.solver import solve_afresh
from yahtzee_env import solve

MAXI_YATZY = "383.3054027"  # jokkebk/maxiyatzy
CHANCES = {150: 0.9979382, 200: 0.9108046, 250: 0.5418869, 300: 0.1760309, 400: 0.0493270}  # arclabs561/games
FIRST_STEP = """
import gymnasium
env = gymnasium.make("yahtzee_env:Yahtzee-v0", rules="maxi-yatzy")
env.reset()
env.step(0)
"""


def rows(tiny: bool) -> Iterator[Row]:
    first_step = run_python("-c", FIRST_STEP)
    yield Row(
        "First step under maxi-yatzy", f"{first_step.seconds:.2f} s, {first_step.peak_megabytes:.0f} MB"
    )
    if tiny:
        return
    solve("mini", target=1, cache=False)  # compiles
    (official,) = interleaved([lambda: seconds(solve_afresh)], 9)

    def beside_official(work: str, *arguments: str) -> tuple[Row, dict[str, float]]:
        """The whole command is timed, with its start-up and the writing of its cache."""
        run = run_command("solve", *arguments, "--json", YAHTZEE_CACHE_DIR=cache)
        ours = f"{run.seconds:.1f} s, {run.peak_megabytes:.0f} MB"
        row = Row(
            f"{work} (our solve of official)",
            ours,
            f"{official:.3f} s",
            f"{run.seconds / official:.0f}x the time",
        )
        return row, json.loads(run.output)

    with tempfile.TemporaryDirectory() as cache:
        row, result = beside_official("Solving maxi-yatzy", "--rules", "maxi-yatzy")
        require(f"{result['expected_score']:.7f}" == MAXI_YATZY, "Maxi Yatzy's optimum differs")
        yield row
        advice = run_command("advise", "--rules", "maxi-yatzy", "--dice", "112666", YAHTZEE_CACHE_DIR=cache)
        yield Row("yahtzee advise under maxi-yatzy, from the cache", f"{advice.seconds:.2f} s")
        row, result = beside_official(
            "Solving free-joker for 300", "--rules", "free-joker", "--target", "300"
        )
        require(abs(result["chance"] - CHANCES[300]) < 1e-5, "the chance of 300 differs")
        yield row
    highest = solve("free-joker", target=max(CHANCES), cache=False)
    worst = max(abs(highest.chance_of(target) - chance) for target, chance in CHANCES.items())
    require(worst < 1e-5, "a published chance differs")
    yield Row("Largest difference from the five published chances", f"{worst:.1e}")
