"""The command's entry point. Subcommands import their libraries when they run, so `--help` is quick."""

import io
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from yahtzee_app import (
    advise,
    compare,
    duel,
    evaluate,
    export,
    play,
    record,
    serve,
    solve,
    sweep,
    train,
    watch,
)
from yahtzee_app.console import printable

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (train, evaluate, compare, duel, watch, play, serve, advise, solve, sweep, export, record):
    app.command(module.__name__.rpartition(".")[2], epilog=f"Example: {module.EXAMPLE}")(module.command)


@app.callback(invoke_without_command=True, epilog="Example: yahtzee watch")
def root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train Yahtzee agents, measure them against perfect play, and watch or play them."""
    if show_version:
        print(version("yahtzee-env"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command. A user's mistake exits 2, with one line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name may not fit a pipe's encoding
    try:
        code = app(arguments, prog_name="yahtzee", standalone_mode=False)
    except typer.TyperException as error:
        _fail(getattr(error, "format_message", error.__str__)() + " (See --help.)")
    except (ValueError, ImportError) as error:
        from yahtzee_env.errors import InputError
        from yahtzee_env.extras import MissingExtraError

        if not isinstance(error, InputError | MissingExtraError):
            raise
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    sys.exit(code or 0)


def _fail(message: str) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
