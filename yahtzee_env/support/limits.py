"""The memory and the cores that this process may use.

In a container, or in a job of Slurm or systemd, Linux's control groups allow less than the machine has.
Neither `os` nor psutil reports that.
"""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")


def usable_memory() -> int:
    """The bytes of memory that the machine has, or its control groups' limit if that is lower."""
    limits = [psutil.virtual_memory().total]
    for group in _groups("memory"):
        limits += _numbers(group / "memory.max") or _numbers(group / "memory.limit_in_bytes")
    return min(limits)


def usable_cores() -> int:
    """The number of cores that this process may run on, or its CPU quota if that is lower."""
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
    return within_cpu_quota(cores)


@cache  # the solver asks at every call, and reading the files takes half a millisecond
def within_cpu_quota(cores: int) -> int:
    """Lower a number of cores to the control groups' CPU quota. A part of a core counts as a whole one."""
    for group in _groups("cpu"):
        version_1 = (group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us")
        match _numbers(group / "cpu.max") or _numbers(*version_1):
            case [quota, period]:
                cores = min(cores, math.ceil(quota / period))
    return cores


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of all above it, since each one's limit applies.

    A container may see its own group as the top folder, and then the deeper ones do not exist.
    """
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers:
            top = CGROUPS  # version 2 has one tree
        elif controller in controllers.split(","):
            top = CGROUPS / controller  # version 1 has a tree for each controller
        else:
            continue
        group = PurePosixPath(name.lstrip("/"))
        yield from (top / level for level in (group, *group.parents))


def _numbers(*files: Path) -> list[int]:
    """The positive numbers in these files. That leaves out `max` and -1, which mean no limit."""
    words = [word for file in files for word in _read(file).split()]
    return [int(word) for word in words if word.isdecimal() and int(word) > 0]


def _read(file: Path) -> str:
    """A file's text, or none if this system does not have it or does not show it."""
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""
