"""Results go to standard output, and progress to standard error."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table

GETTING_READY = "Getting ready (the first run compiles)"
LOG_SECONDS = 10  # between lines of progress, where there is no terminal


def console(stderr: bool = False) -> Console:
    """A Rich console with markup off, so that a user's text stays text."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    from yahtzee_env import errors  # not at the top, which `--help` imports

    return errors.printable(text)


def say(text: str = "", style: str | None = None, stderr: bool = False) -> None:
    console(stderr).print(printable(text), style=style, soft_wrap=True)


def say_stopped(text: str) -> None:
    """Say what became of work that a signal stopped. A terminal has just echoed ^C, so start a new line."""
    if console(stderr=True).is_terminal:
        say(stderr=True)
    say(text, stderr=True)


def print_json(result: Mapping[str, object]) -> None:
    """Print a command's result. Each has `rules`, `seed`, `games` and `version`, null where there is none."""
    from yahtzee_env import __version__

    common = {"rules": None, "seed": None, "games": None, "version": __version__}
    print(json.dumps({**common, **result}, indent=2, allow_nan=False))


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Sequence[int] = (0,)
) -> None:
    """Print a table, with `text_columns` set to the left, and the columns of figures to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        is_text = index in text_columns
        table.add_column(
            heading, justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text
        )
    for row in rows:
        table.add_row(*map(printable, row))
    screen = console()
    if not screen.is_terminal:
        screen.width = 10_000  # a file has no edge to fold at
    screen.print(table)


def spinner(text: str = GETTING_READY) -> AbstractContextManager[object]:
    return console(stderr=True).status(text, spinner="line")


def progress_bar() -> Progress:
    """A progress bar that shows only in a terminal, and is cleared when it ends."""
    screen = console(stderr=True)
    return Progress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(compact=True),
        TextColumn("left"),
        console=screen,
        transient=True,
        disable=not screen.is_terminal,
        refresh_per_second=4,
    )


@contextmanager
def showing_progress(text: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. Without a terminal, it prints a line now and then."""
    with progress_bar() as bar:
        task = bar.add_task(text, total=1)
        shown = time.monotonic()

        def show(share: float) -> None:
            nonlocal shown
            bar.update(task, completed=share)
            if bar.disable and time.monotonic() - shown > LOG_SECONDS:
                say(f"{text}: {share:.0%}", stderr=True)
                shown = time.monotonic()

        yield show


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "yellow", stderr=True)


def with_error(value: float, error: float | None) -> str:
    """A score like `253.31 +/- 0.02`."""
    from yahtzee_agents.evaluation.statistics import decimals

    digits = decimals(error)
    return f"{value:.2f}" if error is None else f"{value:.{digits}f} +/- {error:.{digits}f}"


def as_argument(folder: Path) -> str:
    """The folder as an argument. Double quotes suit cmd.exe too, and `./` tells it from a built-in agent."""
    text = f"./{folder}" if len(folder.parts) == 1 else folder.as_posix()
    return text if re.fullmatch(r"[\w./:-]+", text) else '"' + re.sub(r'(["$`\\])', r"\\\1", text) + '"'
