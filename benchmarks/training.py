"""`yahtzee train` from launch to exit, beside `MaskablePPO`'s defaults on eight single environments."""

import json
import tempfile
from collections.abc import Iterator
from statistics import median

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from benchmarks.measuring import Finished, Row, require, run_command, seconds, speed_row

STOCK_STEPS = 250_000
FLOORS = {"default": 253.0, "strong": 254.0}  # what each recipe must score, on every seed
TINY = ("--steps", "16384", "--set", "evaluation_games=200", "--set", "validation_games=100")


def stock_speed(tiny: bool) -> float:
    """Its start-up is not counted, though ours is."""
    model = MaskablePPO(
        "MlpPolicy", make_vec_env("yahtzee_env:Yahtzee-v0", 8), n_steps=16 if tiny else 2048, seed=0
    )
    elapsed = seconds(lambda: model.learn(1 if tiny else STOCK_STEPS))
    return model.num_timesteps / elapsed


def train(*arguments: str) -> Finished:
    with tempfile.TemporaryDirectory() as folder:
        return run_command("train", *arguments, "--out", folder, "--json")


def rows(tiny: bool) -> Iterator[Row]:
    if not tiny:
        train(*TINY)  # warms the caches
    stock = []
    runs: dict[str, list[Finished]] = {recipe: [] for recipe in FLOORS}
    for seed in range(1 if tiny else 3):
        stock.append(stock_speed(tiny))
        for recipe, floor in FLOORS.items():
            run = train(recipe, "--seed", str(seed), *(TINY if tiny else ()))
            runs[recipe].append(run)
            result = json.loads(run.output)
            score, error = result["expected_score"], result["expected_score_error"]
            require(score >= (60 if tiny else floor), f"{recipe} ended at {score} on seed {seed}")
            yield Row(f"{recipe}, seed {seed}, expected score", f"{score:.2f} +/- {error:.2f}")

    speed = median(json.loads(run.output)["steps_per_second"] for run in runs["default"])
    yield speed_row("Training, steps/s (stock MaskablePPO)", speed, median(stock))
    theirs = STOCK_STEPS / median(stock)
    for recipe in FLOORS:
        ours = median(run.seconds for run in runs[recipe])
        work = f"yahtzee train {recipe}, s (250,000 stock steps)"
        yield Row(work, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")
    yield Row("Training, peak MB", f"{max(run.peak_megabytes for run in runs['default']):.0f}")
