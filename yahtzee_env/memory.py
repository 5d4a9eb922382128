"""The refusal of work that cannot fit in memory, before any of it is allocated."""

import psutil

from yahtzee_env.errors import InputError


def require_memory(size: int, what: str, fix: str) -> None:
    """Raise unless the machine has `size` bytes."""
    total = psutil.virtual_memory().total
    if size > total:
        raise InputError(
            f"{what} needs about {size // 10**9:,} GB, and this machine has {total / 1e9:.0f}. {fix}"
        )
