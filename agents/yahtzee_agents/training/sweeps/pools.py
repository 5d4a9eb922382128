"""Where segments run: in local processes, or on a Ray cluster."""

import logging
import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from types import ModuleType
from typing import NamedTuple
from urllib.parse import urlsplit

from yahtzee_agents.training.sweeps.segments import Segment, SegmentResult, train_segment
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.support.extras import install_line, require_extra
from yahtzee_env.support.limits import usable_cores, usable_memory
from yahtzee_env.support.processes import ProcessPool

BYTES_A_WORKER = 700 * 10**6  # the default recipe's peak
CONNECT_SECONDS = 5
OLDEST_RAY = (2, 61)  # the first whose clusters ask for a token by default
PRIVATE_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    # Otherwise Ray finds this machine's address by opening a socket towards a public name server.
    # A driver takes its node's address, so it joins a cluster of several machines all the same.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


class Pool(NamedTuple):
    size: int  # how many segments it takes at once
    submit: Callable[[Segment], Future[SegmentResult]]


@contextmanager
def local_pool(workers: int | None, threads: int) -> Iterator[Pool]:
    """Processes on this machine: `workers` of them, or as many as its memory and cores have room for."""
    size = max(1, min(usable_cores() // threads, usable_memory() // BYTES_A_WORKER))
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        ProcessPool(partial(_use_scratch_folder, scratch)) as processes,
    ):
        yield Pool(workers or size, partial(processes.submit, train_segment))


@contextmanager
def ray_pool(address: str, workers: int | None, threads: int, device: str = "cpu") -> Iterator[Pool]:
    """The workers of a Ray cluster: `workers` of them, or as many as it has room for.

    Ray does a segment again elsewhere if its worker or its node dies.
    """
    with _joined(address) as ray:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        size = _require_room(nodes, threads, device)
        task = ray.remote(train_segment)

        def submit(segment: Segment) -> Future[SegmentResult]:
            config = segment.config
            # A trial may ask for more than the sweep's base, and Ray would wait for ever for such a node.
            _require_room(nodes, config.threads, config.device)
            sized = task.options(num_cpus=config.threads, num_gpus=_gpus(config.device))
            future: Future[SegmentResult] = sized.remote(segment).future()
            return future

        yield Pool(workers or size, submit)


def _use_scratch_folder(scratch: str) -> None:
    """Put a worker's temporary files where the driver will remove them, since a killed worker cannot."""
    tempfile.tempdir = scratch


def _gpus(device: str) -> int:
    """How many GPUs a run on this device asks Ray for."""
    kind, _, number = device.partition(":")
    if kind != "cuda":
        return 0
    if number not in ("", "0"):
        raise InputError(
            f"Config key 'device': Ray chooses each run's GPU, so it cannot be {quoted(device)}. Try cuda."
        )
    return 1


def _require_room(nodes: list[dict[str, float]], threads: int, device: str) -> int:
    """How many such runs fit at once on nodes with these resources. Raise if none does."""
    gpus = _gpus(device)
    room = 0
    for node in nodes:
        runs = int(node.get("CPU", 0)) // threads
        room += min(runs, int(node.get("GPU", 0))) if gpus else runs
    if not room:
        gpu = f" and a GPU for device: {device}" if gpus else ""
        raise InputError(f"No node of the Ray cluster has the CPUs for threads: {threads}{gpu}. Add one.")
    return room


@contextmanager
def _joined(address: str) -> Iterator[ModuleType]:
    """The module `ray`, connected to a cluster that is already running."""
    _require_ray()
    if address == "auto":
        # Ray would read this variable itself, and start a cluster of its own if it says `local`.
        address = os.environ.get("RAY_ADDRESS") or address
    _require_listener(address)
    for name, value in PRIVATE_RAY.items():
        os.environ.setdefault(name, value)
    import ray  # it reads its settings now

    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(
            f"Cannot join the Ray cluster at {address}: {' '.join(str(error).split())}"
        ) from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _require_ray() -> None:
    """Raise unless a recent Ray is installed. Ray sees to it that the cluster has the same version."""
    require_extra("ray")
    installed = version("ray")
    if tuple(map(int, installed.split(".")[:2])) < OLDEST_RAY:
        raise InputError(
            f"Ray {installed} is too old: by default its clusters run anyone's code, without a token. "
            + install_line("ray")
        )


def _require_listener(address: str) -> None:
    """Raise at once unless something listens at the address. Ray would retry a wrong one for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except ValueError:
        raise InputError(f"A Ray cluster's address is HOST:PORT or auto, not {quoted(address)}.") from None
    except OSError as error:
        raise InputError(
            f"No Ray cluster answers at {address}: {error.strerror or error}. Start one as docs/ray.md shows."
        ) from None
