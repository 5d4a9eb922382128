"""A mistake in a user's part of a run, as one line with its file and line."""

from collections.abc import Iterator
from contextlib import contextmanager

from yahtzee_env.errors import InputError
from yahtzee_env.support.users_code import describe_exception, place_of


class HookError(InputError):
    """A user's hook has raised, or has given something that cannot be used."""


def fault(who: str, problem: str, thing: object) -> HookError:
    """The error for something wrong with `thing`, a user's function or class, which is called `who`."""
    return HookError(f"{who} {problem}{place_of(thing)}.")


@contextmanager
def blamed(who: str, thing: object) -> Iterator[None]:
    """The context for running `thing`. An exception becomes one line, with where it was raised."""
    try:
        yield
    except HookError:
        raise
    except (Exception, SystemExit) as error:
        text = describe_exception(error)
        raise fault(who, f"raised {text}", None if ", line " in text else thing) from error
