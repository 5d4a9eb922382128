"""Start-up, growth and memory, each in a process of its own."""

import json
import tempfile
from collections.abc import Iterator

from benchmarks.measuring import Row, interleaved, require, run_command, run_python

SINGLE = "import gymnasium; env = gymnasium.make('yahtzee_env:Yahtzee-v0'); env.reset(); env.step(0)"


def rows(tiny: bool) -> Iterator[Row]:
    def first_use() -> float:
        """One game of `evaluate` needs all but one small kernel."""
        with tempfile.TemporaryDirectory() as empty:
            return run_command(
                "evaluate", "optimal", "--games", "1", NUMBA_CACHE_DIR=empty, YAHTZEE_CACHE_DIR=empty
            ).seconds

    run_command("evaluate", "optimal", "--games", "1")  # warms the caches
    measures = {
        "yahtzee --help, s": lambda: run_command("--help").seconds,
        "First step of the single environment, s": lambda: run_python("-c", SINGLE).seconds,
        "yahtzee evaluate, one game, s": lambda: run_command("evaluate", "optimal", "--games", "1").seconds,
        "The same on first use, compiling and solving, s": first_use,
    }
    for work, time in zip(measures, interleaved(list(measures.values()), 1 if tiny else 3), strict=True):
        yield Row(work, f"{time:.2f}")

    yield Row("yahtzee solve --no-cache, peak MB", f"{run_command('solve', '--no-cache').peak_megabytes:.0f}")
    for games in (100,) if tiny else (100_000, 1_000_000):
        run = run_command("evaluate", "optimal", "--games", str(games), "--json")
        result = json.loads(run.output)
        require(
            abs(result["mean_score"] - result["optimal_score"]) < 4 * result["mean_score_error"],
            "optimal is off",
        )
        yield Row(f"Evaluating optimal, {games:,} games", f"{run.seconds:.1f} s, {run.peak_megabytes:.0f} MB")
