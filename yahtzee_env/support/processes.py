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
from typing import Any, Self, TypeVar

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
        self._latest_call: dict[_Worker, Future[Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        """Start a call. The function, its arguments and its result must all be picklable."""
        worker = self._idle_worker() or _Worker(self._prepare)
        self._latest_call[worker] = Future()  # so that `close` finds the worker if a signal comes now
        self._latest_call[worker] = call = worker.submit(function, arguments)
        return call

    def kill(self, call: Future[Any]) -> None:
        """Stop a call that is still running, by killing its process."""
        for worker, latest in list(self._latest_call.items()):
            if latest is call and not call.done():
                self._remove(worker)

    def close(self) -> None:
        """Kill every process, busy or not, and wait until they have ended."""
        workers = list(self._latest_call)
        for worker in workers:
            self._remove(worker)
        for worker in workers:
            worker.wait()

    def _idle_worker(self) -> "_Worker | None":
        for worker, call in list(self._latest_call.items()):
            if call.done():
                if worker.alive:
                    return worker
                self._remove(worker)
        return None

    def _remove(self, worker: "_Worker") -> None:
        del self._latest_call[worker]
        worker.kill()


class _Worker:
    """One process, and the thread that waits for its answers."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, their_end = context.Pipe()
        self._process = context.Process(target=_answer_calls, args=(their_end, prepare))
        with their_end:
            self._process.start()
        self._thread = ThreadPoolExecutor(1)
        self._pipe_broke = False

    @property
    def alive(self) -> bool:
        # A dying process breaks its pipe a moment before the system reports its end.
        return not self._pipe_broke and self._process.is_alive()

    def submit(self, function: Callable[..., T], arguments: tuple[object, ...]) -> Future[T]:
        return self._thread.submit(self._call, function, arguments)

    def kill(self) -> None:
        """Kill the process, without waiting for its end."""
        self._process.kill()
        self._thread.submit(self._process.join)
        self._thread.submit(self._pipe.close)
        self._thread.shutdown(wait=False)

    def wait(self) -> None:
        self._thread.shutdown()

    def _call(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        try:
            self._pipe.send((function, arguments))
            result, error = self._pipe.recv()
        except (EOFError, OSError):
            self._pipe_broke = True
            raise WorkerDiedError("Its process died.") from None
        if error:
            raise error
        return result


def _answer_calls(pipe: Any, prepare: Callable[[], None]) -> None:
    """A worker's whole life. Ctrl-C reaches every process in a terminal, and is left to the parent."""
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
