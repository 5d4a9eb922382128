"""Running a learner on a GPU: its updates as one CUDA graph, and the same weights from the same seed.

Launching an update's thousands of small operations from Python takes far longer than doing them.
A graph records them once, and then launches them all with one call.
`ppo/algorithm.py` has the rules that an update must keep for that.
"""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.training.learner_state import restore, state_of

Work = Callable[[], object]


def cuda_graph(work: Work, device: torch.device) -> Work:
    """Record some work, and return what repeats it. It must first run on a side stream, to set itself up."""
    with torch.cuda.device(device):
        side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            work()
            work()
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=side):
            work()
    return graph.replay


RECORDERS = {"cuda": cuda_graph}  # by the kind of device


def capture(model: YahtzeePPO) -> None:
    """Have the learner replay a recording of its update, if its device and its config allow that.

    What the recording itself learned is undone. So every update is a replay, wherever a run was resumed.
    """
    record = RECORDERS.get(model.device.type)
    if record and model.config.on_host:
        logging.getLogger(__name__).warning(
            "This run needs the host for its %s, so it is not captured as a CUDA graph, and is slower.",
            " and ".join(model.config.on_host),
        )
    elif record:
        steps = model.num_timesteps
        before = state_of(model)
        model.replay = record(model.play_and_learn, model.device)
        restore(model, before, steps)


@contextmanager
def deterministic(device: torch.device) -> Iterator[None]:
    """Within the block, CUDA adds up in a fixed order, as the CPU always does."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    torch.use_deterministic_algorithms(True, warn_only=True)  # a user's layer may have no such algorithm
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
