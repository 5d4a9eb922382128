"""Work beside the actor's: the critic takes a second thread, or on CUDA another stream.

torch's own threads share out one operation at a time, and spin while they wait for each other.
Our operations are so short that this gains little, and it loses much when another program needs a core.

The two networks share no weights, so the results are the same wherever a job runs.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from typing import TypeVar

import torch

from yahtzee_agents.configuration.settings import NETWORK_HOOKS, Config

Result = TypeVar("Result")

STREAMS = 4  # one for each matrix that Muon steps; each takes memory of its own


class Helper:
    """A second thread. Without `has_thread`, the caller does each job at once."""

    def __init__(self, has_thread: bool = False) -> None:
        self.has_thread = has_thread
        self._pool = ThreadPoolExecutor(1)  # it starts no thread until it is given work

    def __reduce__(self) -> tuple[type, tuple[bool]]:
        return Helper, (self.has_thread,)

    def start(self, job: Callable[[], Result]) -> Callable[[], Result]:
        """Begin a job, and return a function that gives its result. Call that once.

        If the thread has not begun the job by then, the caller does it, and so never waits for a busy core.
        Each thread has its own `torch.no_grad`, so a job must set that itself.
        """
        if not self.has_thread:
            result = job()
            return lambda: result
        offer = self._pool.submit(job)
        return lambda: job() if offer.cancel() else offer.result()

    def ahead(self, items: Iterator[Result]) -> Iterator[Result]:
        """The same items, each made while the caller works on the one before."""
        item = next(items, None)
        while item is not None:
            following = self.start(partial(next, items, None))
            yield item
            item = following()


class StreamHelper(Helper):
    """Gives each job a CUDA stream, which becomes a branch of the graph. Small operations then overlap.

    The caller must keep a job's inputs until it has taken the result, or their memory may be used again.
    """

    def __init__(self, device: str) -> None:
        super().__init__()
        self._streams = cycle([torch.cuda.Stream(device) for _ in range(STREAMS)])  # type: ignore[no-untyped-call]

    def start(self, job: Callable[[], Result]) -> Callable[[], Result]:
        stream = next(self._streams)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            result = job()
        done = stream.record_event()

        def finish() -> Result:
            torch.cuda.current_stream().wait_event(done)
            return result

        return finish


def helper_for(config: Config) -> Helper:
    """The helper for a run. Streams gain nothing without a graph, and a user's networks must run in turn."""
    if config.device.startswith("cuda") and not config.on_host:
        return StreamHelper(config.device)
    return Helper(config.threads > 1 and config.device == "cpu" and not config.hooks(NETWORK_HOOKS))
