"""`yahtzee train` from launch to exit, beside an earlier release, and beside stock `MaskablePPO`.

It takes that release from git, so it needs a checkout with its history.
Of a default run's updates, two fifths go to rollouts, as much to gradients, and an eighth to the optimizer.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import unpack_archive
from statistics import median

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from benchmarks.measuring import Finished, Row, require, run_command, seconds, speed_row
from yahtzee_app.cli.console import with_error

RELEASE = "fd5da25"  # the last that trained through sb3-contrib's own update
STOCK_STEPS = 16_384  # one rollout of its defaults, with its update
FLOORS = {"default": 253.0, "strong": 254.0}  # what each recipe must score, on every seed
SHORT_RUNS = {"--steps 300k": 246.0, "--rules upper --steps 200k": 70.0}  # likewise
TINY = ("--steps", "16384", "--set", "evaluation_games=200", "--set", "validation_games=100")


def stock_speed(tiny: bool) -> float:
    """Its defaults, on eight single environments. Its start-up is not counted."""
    env = make_vec_env("yahtzee_env:Yahtzee-v0", 8)
    model = MaskablePPO("MlpPolicy", env, n_steps=16 if tiny else 2048, seed=0, device="cpu")
    elapsed = seconds(lambda: model.learn(1 if tiny else STOCK_STEPS))
    return model.num_timesteps / elapsed


def train(*arguments: str, device: str = "cpu", **environment: str) -> Finished:
    with tempfile.TemporaryDirectory() as folder:
        flags = "--set", f"device={device}", "--out", folder, "--json"
        return run_command("train", *arguments, *flags, **environment)


def score_row(work: str, run: Finished, floor: float) -> Row:
    result = json.loads(run.output)
    score, error = result["expected_score"], result["expected_score_error"]
    require(score >= floor, f"{work} ended at {score}")
    return Row(f"{work}, expected score", with_error(score, error))


@contextmanager
def released() -> Iterator[dict[str, str]]:
    """The environment variables under which the command is that of `RELEASE`, from git's history."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        subprocess.run(
            ["git", "archive", "--output", archive, RELEASE], cwd=Path(__file__).parents[1], check=True
        )
        unpack_archive(archive, folder)
        yield {"PYTHONPATH": os.pathsep.join([folder, str(Path(folder, "agents"))]), "PYTHONSAFEPATH": "1"}


def rows(tiny: bool) -> Iterator[Row]:
    if tiny:
        yield score_row("A tiny run", run := train(*TINY), 60)
        speed = json.loads(run.output)["steps_per_second"]
        yield speed_row("Training, steps/s (stock MaskablePPO)", speed, stock_speed(tiny))
        return
    stock = []
    ours: dict[str, list[Finished]] = {recipe: [] for recipe in FLOORS}
    theirs: dict[str, list[Finished]] = {recipe: [] for recipe in FLOORS}
    with released() as release:
        train(*TINY)  # this and the next warm the caches
        train(*TINY, **release)
        for seed in "012":
            stock.append(stock_speed(tiny))
            for recipe, floor in FLOORS.items():
                ours[recipe].append(train(recipe, "--seed", seed))
                theirs[recipe].append(train(recipe, "--seed", seed, **release))
                yield score_row(f"{recipe}, seed {seed}", ours[recipe][-1], floor)
            for flags, floor in SHORT_RUNS.items():
                yield score_row(f"{flags}, seed {seed}", train(*flags.split(), "--seed", seed), floor)
    for recipe in FLOORS:
        now, then = (median(run.seconds for run in runs[recipe]) for runs in (ours, theirs))
        yield Row(f"yahtzee train {recipe}, s ({RELEASE})", f"{now:.1f}", f"{then:.1f}", f"{now / then:.2f}")
    speed = median(json.loads(run.output)["steps_per_second"] for run in ours["default"])
    yield speed_row("Training, steps/s (stock MaskablePPO)", speed, median(stock))
    yield Row("Training, peak MB", f"{max(run.peak_megabytes for run in ours['default']):.0f}")
