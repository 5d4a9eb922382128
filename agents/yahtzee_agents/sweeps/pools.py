"""Where legs run: in local processes, or on a Ray cluster."""

import logging
import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil

from yahtzee_agents.sweeps.legs import Finish, Leg, train_leg
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.extras import require_extra

CONNECT_SECONDS = 5


class Pool(NamedTuple):
    size: int  # how many legs it takes at once
    submit: Callable[[Leg], Future[Finish]]


@contextmanager
def local_pool(workers: int | None, threads: int) -> Iterator[Pool]:
    """Each worker has its own executor, since a process that dies fails all the work in its executor."""
    context = multiprocessing.get_context("spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    latest: dict[ProcessPoolExecutor, Future[Finish]] = {}

    def submit(leg: Leg) -> Future[Finish]:
        for executor in [executor for executor, future in latest.items() if future.done()]:
            try:
                latest[executor] = executor.submit(train_leg, leg)
                return latest[executor]
            except BrokenProcessPool:
                del latest[executor]
        executor = ProcessPoolExecutor(1, context, _prepare_worker, (lifeline, scratch))
        latest[executor] = executor.submit(train_leg, leg)
        return latest[executor]

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, lifeline:
        try:
            yield Pool(workers or max(_cores() // threads, 1), submit)
        finally:
            our_end.close()
            for executor in latest:
                executor.shutdown()


@contextmanager
def ray_pool(address: str, workers: int | None, threads: int) -> Iterator[Pool]:
    """Ray does a leg again elsewhere if its worker or its node dies."""
    require_extra("sweep", "ray")
    import ray

    _require_listener(address)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(
            f"Cannot join the Ray cluster at {address}: {' '.join(str(error).split())}"
        ) from None
    try:
        nodes: Any = ray.nodes()  # type: ignore[no-untyped-call]
        size = sum(int(node["Resources"].get("CPU", 0)) // threads for node in nodes if node["Alive"])
        if not size:
            raise InputError(f"No node at {address} has the CPUs for threads: {threads}. Add one.")
        task: Any = ray.remote(train_leg)
        yield Pool(
            workers or size, lambda leg: task.options(num_cpus=leg.config.threads).remote(leg).future()
        )
    finally:
        ray.shutdown()


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def _prepare_worker(lifeline: Any, scratch: str) -> None:
    """The driver alone decides when to stop. A worker ends when the driver lets go, or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = scratch

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _require_listener(address: str) -> None:
    """Ray would retry a wrong address for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except ValueError:
        raise InputError(f"--ray takes HOST:PORT or auto, not {quoted(address)}.") from None
    except OSError as error:
        raise InputError(
            f"No Ray cluster answers at {address}: {error.strerror or error}. Run: ray start --head"
        ) from None
