"""`yahtzee train`, beside `MaskablePPO` with its defaults on eight single environments."""

import cProfile
import json
import pstats
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from benchmarks.measuring import Row, require, run_command, seconds, speed_row
from yahtzee_agents.config import Config
from yahtzee_agents.ppo.training import begin

STOCK_STEPS = 250_000
TARGET = 253.0


def stock_speed(tiny: bool) -> float:
    """Its start-up is not counted, though ours is."""
    model = MaskablePPO("MlpPolicy", make_vec_env("Yahtzee-v0", 8), n_steps=16 if tiny else 2048, seed=0)
    elapsed = seconds(lambda: model.learn(1 if tiny else STOCK_STEPS))
    return model.num_timesteps / elapsed


def share_outside_the_network(config: Config) -> float:
    """The share of training's time outside torch: in the games, the buffer, validation, logs."""
    profile = cProfile.Profile()
    with tempfile.TemporaryDirectory() as folder:
        profile.runcall(begin, config, Path(folder))
    own_times = {key: entry[2] for key, entry in pstats.Stats(profile).stats.items()}  # type: ignore[attr-defined]
    network = (
        "torch",
        "policy.py",
        "body.py",
        "heads.py",
        "distribution.py",
        "optimizer.py",
    )  # operators count as their caller
    inside = sum(
        time for (file, _, name), time in own_times.items() if any(n in file + name for n in network)
    )
    return float(1 - inside / sum(own_times.values()))


def rows(tiny: bool) -> Iterator[Row]:
    default = Config()
    steps = default.rollout_size if tiny else default.steps
    # A tenth of a run, with a tenth of its validations. It also warms the caches.
    short = Config(steps=max(steps // 10, default.rollout_size), validations=1, evaluation_games=2)
    share_outside_the_network(short.model_copy(update={"steps": default.rollout_size}))
    outside = share_outside_the_network(short)

    stock, runs, results = [], [], []
    for seed in range(1 if tiny else 3):
        stock.append(stock_speed(tiny))
        with tempfile.TemporaryDirectory() as folder:
            runs.append(
                run_command("train", "--out", folder, "--seed", str(seed), "--steps", str(steps), "--json")
            )
        results.append(result := json.loads(runs[-1].output))
        require(
            result["expected_score"] >= (60 if tiny else TARGET),
            f"seed {seed} ended at {result['expected_score']}",
        )
        yield Row(
            f"Default recipe, seed {seed}, expected score",
            f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}",
        )

    speed = median(result["steps_per_second"] for result in results)
    ours, theirs = median(run.seconds for run in runs), STOCK_STEPS / median(stock)
    yield speed_row("Training, steps/s (stock MaskablePPO)", speed, median(stock))
    yield Row(
        "yahtzee train, s (250,000 stock steps)", f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"
    )
    yield Row("Training's time outside the network", f"{outside:.0%}")
    yield Row("Training, peak MB", f"{max(run.peak_megabytes for run in runs):.0f}")
