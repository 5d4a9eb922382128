"""Training on a CUDA GPU, beside one core of the same machine."""

import json
from collections.abc import Iterator

import torch

from benchmarks.measuring import Row, speed_row
from benchmarks.training import TINY, score_row, train

FLOOR = 254.55  # what the recipe `gpu` must score
NO_VALIDATION = ("--set", "validations=1", "--set", "validation_games=2", "--set", "evaluation_games=2")


def rows(tiny: bool) -> Iterator[Row]:
    if not torch.cuda.is_available():
        yield Row("Training on a GPU", "torch finds none")
        return
    size = TINY if tiny else ()
    on_gpu, on_one_core = (
        json.loads(train(*size, *NO_VALIDATION, "--set", setting).output)["steps_per_second"]
        for setting in ("device=cuda", "threads=1")
    )
    yield speed_row(
        f"Default training on {torch.cuda.get_device_name()}, steps/s (one core)", on_gpu, on_one_core
    )
    if not tiny:
        run = train("gpu")
        yield Row("yahtzee train gpu, s", f"{run.seconds:.0f}")
        yield score_row("gpu", run, FLOOR)
