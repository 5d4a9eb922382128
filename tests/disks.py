"""A disk that fills, for a process of its own. It needs no privileges."""

import os
import sys

import pytest

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or limits")


def files_up_to(size):
    """Keywords for `launched`, with which a write fails if it takes a file past this many bytes."""

    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    # Python would leave bytecode that is cut short, and fail on it ever after.
    return {"preexec_fn": limit, "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}}


def no_space(*arguments):
    """Stands in for a call that meets a full disk."""
    raise OSError(28, "No space left on device")
