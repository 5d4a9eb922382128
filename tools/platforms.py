"""Print one line if the Makefile's install has no wheels for this Python, and nothing if it has.

    python -m tools.platforms train|dev

It runs before anything is installed, on a Python as old as 3.7. docs/installing.md has the same facts.
"""

from __future__ import annotations

import platform
import sys
import sysconfig
from typing import NamedTuple

OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 15)
NEWEST_PYTHON_OF_RAY = (3, 14)
OLDEST_GLIBC = (2, 28)
SYSTEMS_OF_TORCH = ("linux-x86_64", "linux-aarch64", "macos-arm64", "win-amd64")


class System(NamedTuple):
    python: tuple[int, ...]
    name: str
    release: tuple[int, ...]  # of glibc on Linux, or of macOS; empty if there is neither


def this_system() -> System:
    if sys.platform == "darwin":  # sysconfig would say "universal2" for either processor
        name = f"macos-{platform.machine()}"
        release = platform.mac_ver()[0]
    else:
        name = sysconfig.get_platform()
        library, release = platform.libc_ver()
        release = release if library == "glibc" else ""
    return System(sys.version_info[:2], name, tuple(int(part) for part in release.split(".")[:2] if part))


def obstacle(install: str, system: System) -> str | None:
    """Why `train` or `dev` cannot be installed on this system and what to do, or None if it can be."""
    python = "Python {}.{}".format(*system.python)
    other_python = "Remove any .venv, and name one from 3.11 to 3.14, as in PYTHON=python3.14"
    if not OLDEST_PYTHON <= system.python <= NEWEST_PYTHON:
        return f"yahtzee-env does not support {python}. {other_python}"
    if system.name not in SYSTEMS_OF_TORCH:
        return f"torch has no wheel for {system.name}. See docs/installing.md for what installs without it"
    if system.name.startswith("linux") and system.release < OLDEST_GLIBC:
        return "The wheels of Numba and torch need glibc 2.28 or later. Use a newer Linux, and not Alpine"
    if system.python > NEWEST_PYTHON_OF_RAY:
        if install == "dev":
            return f"The tests need Ray, which has no wheel for {python}. {other_python}"
        if system.name.startswith("macos") and system.release < (14,):
            return f"On {python}, torch needs macOS 14 or later. {other_python}"
    return None


if __name__ == "__main__":
    print(obstacle(sys.argv[1], this_system()) or "")
