"""The refusal of work that cannot fit in memory, before any of it is allocated."""

from yahtzee_env.errors import Argument, InputError
from yahtzee_env.support.limits import usable_memory


def require_memory(size: int, what: str, *fix: str | Argument) -> None:
    """Raise unless this process may use `size` bytes. The message says `what` needs them, then the fix."""
    usable = usable_memory()
    if size > usable:
        raise InputError(
            f"{what} needs about {_written(size)}, and only {_written(usable)} can be used here. ", *fix
        )


def _written(size: int) -> str:
    return f"{size // 10**9:,} GB" if size >= 10**10 else f"{size // 10**6:,} MB"
