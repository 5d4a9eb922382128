"""Using a second core: the critic takes a thread, while the actor keeps the calling one.

torch's own threads share out one operation at a time, and spin while they wait for each other.
Our operations are so short that this gains little, and it loses much when another program needs a core.

The two networks share no weights, so the results are the same whichever thread does a job.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

Result = TypeVar("Result")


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
