"""The command's entry point. Subcommands import their libraries when they run, so `--help` is quick."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Annotated, Any, NoReturn, TextIO

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from yahtzee_app.cli.console import printable
from yahtzee_app.commands import (
    advise,
    compare,
    duel,
    evaluate,
    export,
    play,
    record,
    serve,
    site,
    solve,
    sweep,
    train,
    watch,
)


def _hide_python_types(parameters: Sequence[Any]) -> None:
    """Typer's help shows types such as `<bool>`, and has no setting against that. Show only metavars."""
    for parameter in parameters:
        shown = parameter.metavar if isinstance(parameter, TyperOption) else None
        parameter.display_type_rich = lambda ctx, shown=shown: shown


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        _hide_python_types(parameters := super().get_params(ctx))
        return parameters


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        _hide_python_types(parameters := super().get_params(ctx))
        return parameters


app = typer.Typer(
    cls=_Group,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    train,
    evaluate,
    compare,
    duel,
    watch,
    play,
    serve,
    site,
    advise,
    solve,
    sweep,
    export,
    record,
):
    name = module.__name__.rpartition(".")[2]
    app.command(name, cls=_Command, epilog=f"Example: {module.EXAMPLE}")(module.command)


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
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name may not fit a pipe's encoding
    try:
        with _checked_output():
            code = app(arguments, prog_name="yahtzee", standalone_mode=False)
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


class _Output:
    """Standard output, whose errors name it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._naming():
            return self._stream.write(text)

    def flush(self) -> None:
        with self._naming():
            self._stream.flush()

    @contextmanager
    def _naming(self) -> Iterator[None]:
        # `support.files.naming` would make `--help` import the whole game.
        try:
            yield
        except OSError as error:
            error.filename = "standard output"
            raise


@contextmanager
def _checked_output() -> Iterator[None]:
    """Raise if standard output does not take all that the block prints, buffered or not."""
    if sys.stdout is None:  # it was closed before the start
        yield
        return
    with redirect_stdout(_Output(sys.stdout)) as output:
        yield
        output.flush()


def _drop_unwritable_output() -> None:
    """Python would try to write it once more as it exits, and print the error that it gets."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())


def _worded(error: OSError) -> str:
    from yahtzee_env.support.files import NO_ROOM

    if error.errno in NO_ROOM:
        what = error.filename or "a file"
        return f"Cannot write {what}: {error.strerror}. Make room, or write to another disk."
    return f"{error.strerror}: {error.filename}" if error.filename else str(error)


def _fail(message: str) -> NoReturn:
    with suppress(OSError):  # standard error may be on the same full disk
        print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
