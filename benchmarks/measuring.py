"""Interleaved repeats, medians, and whole processes."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil


class Row(NamedTuple):
    """One line of the report."""

    work: str
    ours: str
    peer: str = ""
    ratio: str = ""


class Finished(NamedTuple):
    output: str
    seconds: float
    peak_megabytes: float


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def interleaved(measures: Sequence[Callable[[], float]], repeats: int) -> list[float]:
    """Each measure's median. They take turns, so that a slow spell of the machine hits all alike."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [median(results) for results in zip(*rounds, strict=True)]


def speed_row(work: str, ours: float, peer: float) -> Row:
    return Row(work, f"{ours:,.0f}", f"{peer:,.0f}", f"{ours / peer:.1f}x")


def require(right: object, message: str) -> None:
    """A fast wrong answer is no result."""
    if not right:
        raise RuntimeError(f"The benchmark's result is wrong: {message}.")


def run_python(*arguments: str, **environment: str) -> Finished:
    """Run a new interpreter, and look at its resident memory every 20 ms."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, *arguments], stdout=output, stderr=errors, env=os.environ | environment
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        elapsed = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        require(process.returncode == 0, errors.read())
        return Finished(output.read(), elapsed, peak / 1e6)


def run_command(*arguments: str, **environment: str) -> Finished:
    return run_python("-m", "yahtzee_app", *arguments, **environment)
