"""Worker processes, for sweeps and for the server's slow agents.

The standard library's `ProcessPoolExecutor` does not fit: it cannot stop one call, a worker that dies fails
all its calls, and its workers outlive a parent that is killed.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Self, TypeVar, cast

T = TypeVar("T")


class WorkerDiedError(RuntimeError):
    """The process that ran a call ended before it answered."""


class ProcessPool:
    """Runs each call in a process of its own, and keeps idle processes for later calls.

    It starts a process whenever all are busy, so the caller limits how many calls run at once.
    `prepare` runs once in each new process. No process outlives the pool, or the pool's own process.
    """

    def __init__(self, prepare: Callable[[], None]) -> None:
        self._prepare = prepare
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        """Start a call. The function, its arguments and its result must all be picklable."""
        self._remove([one for one in self._workers if not one.process.is_alive()])
        worker = next((one for one in self._workers if not one.busy), None)
        if worker is None:
            worker = _Worker(self._prepare)
            self._workers.append(worker)
        worker.busy = True
        worker.latest_call = call = worker.thread.submit(worker.call, function, arguments)
        return call

    def kill(self, call: Future[T]) -> None:
        """Stop a call that has not answered, by killing its process. It does not wait for the end."""
        self._remove([one for one in self._workers if one.latest_call is call and one.busy])

    def close(self) -> None:
        """Kill every process, busy or not, and wait until they have ended."""
        workers = list(self._workers)
        self._remove(workers)
        for worker in workers:
            worker.thread.shutdown()

    def _remove(self, workers: "list[_Worker]") -> None:
        for worker in workers:
            worker.kill()
            self._workers.remove(worker)


class _Worker:
    """One process, and the thread that waits for its answers."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, their_end = context.Pipe()
        self.process = context.Process(target=_answer_calls, args=(their_end, prepare))
        with their_end:
            self.process.start()
        self.thread = ThreadPoolExecutor(1)
        self.latest_call: object = None
        self.busy = False  # it stays true if the process dies in a call

    def call(self, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        try:
            self._pipe.send((function, arguments))
            result, error = self._pipe.recv()
        except (EOFError, OSError):
            raise WorkerDiedError("Its process died.") from None
        self.busy = False
        if error:
            raise error
        return cast(T, result)

    def kill(self) -> None:
        self.process.kill()
        self.thread.submit(self.process.join)
        self.thread.submit(self._pipe.close)
        self.thread.shutdown(wait=False)


def _answer_calls(pipe: Connection, prepare: Callable[[], None]) -> None:
    """Run calls until the pipe closes. Ctrl-C reaches a whole terminal, and is left to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_the_parent, daemon=True).start()
    prepare()
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = pipe.recv()
            try:
                result = function(*arguments)
            except Exception as error:
                error.add_note(traceback.format_exc())  # a pickle leaves the traceback out
                pipe.send((None, error))
            else:
                pipe.send((result, None))


def _exit_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
