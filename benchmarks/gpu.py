"""Training on a CUDA GPU, beside one core of the same machine.

The default recipe's update is some five thousand operations of a few microseconds, and most must follow each
other. So their number limits it, and not the card's arithmetic. Memory traffic limits the recipe `gpu`.
"""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

from benchmarks.measuring import Row, interleaved, speed_row
from benchmarks.training import FLOORS, TINY, score_row, train
from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.training.train import begin

FLOOR = 254.55  # what the recipe `gpu` must score


def learning_speed(device: str, rollouts: int) -> float:
    """Steps a second at the default's sizes, from the first update to the one before the only validation."""
    default = Config(device=device, threads=1, validations=1, validation_games=2, evaluation_games=2).sized()
    config = default.model_copy(update={"steps": rollouts * default.rollout_size})
    times: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        begin(config, Path(folder), lambda _: times.append(time.perf_counter()))
    return (rollouts - 2) * config.rollout_size / (times[-2] - times[0])


def rows(tiny: bool) -> Iterator[Row]:
    if not torch.cuda.is_available():
        yield Row("Training on a GPU", "torch finds none")
        return
    measures = [partial(learning_speed, device, 3 if tiny else 30) for device in ("cuda", "cpu")]
    speeds = interleaved(measures, 1 if tiny else 3)
    yield speed_row(f"Default training on {torch.cuda.get_device_name()}, steps/s (one core)", *speeds)
    floors = {"default": 60} if tiny else {"default": FLOORS["default"], "gpu": FLOOR}
    for recipe, floor in floors.items():
        run = train(recipe, *(TINY if tiny else ()), device="cuda")
        yield Row(f"yahtzee train {recipe}, s", f"{run.seconds:.1f}")
        yield score_row(recipe, run, floor)
