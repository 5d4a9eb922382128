"""The command's entry point. Subcommands import their libraries when they run, so `--help` is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from yahtzee_app.cli.console import printable

# The modules in `commands/`, in the order that `--help` lists them.
COMMANDS = "train evaluate compare duel watch play serve site advise solve sweep export record"

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich's layout shows a Python type beside every flag
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name in COMMANDS.split():
    module = import_module(f"yahtzee_app.commands.{name}")
    summary = module.command.__doc__ and module.command.__doc__.partition("\n")[0]  # or Typer cuts it short
    app.command(name, short_help=summary, epilog=f"Example: {module.EXAMPLE}")(module.command)


@app.callback(invoke_without_command=True, epilog="Example: yahtzee watch")
def root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train Yahtzee agents, measure them against perfect play, and watch or play them.

    Agents are measured by regret: the expected points that each move gives up
    against the best move.
    """
    if show_version:
        from yahtzee_env import __version__

        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command. A user's mistake exits 2, with one line."""
    # Looking for garbage among the many objects of Numba and torch would take a third of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name may not fit a pipe's encoding
    try:
        code = app(arguments, prog_name="yahtzee", standalone_mode=False)
        print(end="", flush=True)  # so that a failure to write the result is caught here
    except typer.TyperException as error:
        _fail(getattr(error, "format_message", error.__str__)() + " (See --help.)")
    except (ValueError, ImportError) as error:
        from yahtzee_app.cli.flags import as_flag
        from yahtzee_env.errors import InputError
        from yahtzee_env.support.extras import MissingExtraError

        if isinstance(error, InputError):
            _fail(error.worded(as_flag))
        if isinstance(error, MissingExtraError):
            _fail(str(error))
        raise
    except BrokenPipeError:  # the reader has had enough, as `head` does
        sys.exit(1)
    except OSError as error:
        _fail(_worded(error))
    finally:
        _drop_unwritable_output()
    sys.exit(code or 0)


def _drop_unwritable_output() -> None:
    """Close a stream that cannot be flushed. Python would try it again at exit, and print a second error."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()


def _worded(error: OSError) -> str:
    from yahtzee_env.support.files import NO_ROOM

    if error.errno in NO_ROOM:
        what = error.filename or "the output"
        return f"Cannot write {what}: {error.strerror}. Make room, or write to another disk."
    return f"{error.strerror}: {error.filename}" if error.filename else str(error)


def _fail(message: str) -> NoReturn:
    with suppress(OSError):  # standard error may be on the same full disk
        print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
