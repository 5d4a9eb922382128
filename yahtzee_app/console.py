"""Results go to standard output, and progress to standard error."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any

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


def console(stderr: bool = False) -> Console:
    """Markup is off, so that a user's text stays text."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that a name cannot drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(text: str = "", style: str | None = None, stderr: bool = False) -> None:
    console(stderr).print(printable(text), style=style, soft_wrap=True)


def print_json(result: Mapping[str, Any]) -> None:
    """Every object has the same four keys, null where one does not apply."""
    common = {"rules": None, "seed": None, "games": None, "version": version("yahtzee-env")}
    print(json.dumps({**common, **result}, indent=2, allow_nan=False))


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Sequence[int] = (0,)
) -> None:
    """Text is set to the left, and figures to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="left" if index in text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console().print(table)


def spinner(text: str = GETTING_READY) -> AbstractContextManager[Any]:
    return console(stderr=True).status(text, spinner="line")


def progress_bar() -> Progress:
    """Shown in a terminal alone, and cleared when it ends."""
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


def with_error(value: float, error: float | None) -> str:
    return f"{value:.2f}" if error is None else f"{value:.2f} +/- {error:.2f}"


def as_argument(folder: Path) -> str:
    """The folder as an argument. Double quotes suit cmd.exe too, and `./` tells it from a built-in agent."""
    text = f"./{folder}" if len(folder.parts) == 1 else folder.as_posix()
    return text if re.fullmatch(r"[\w./:-]+", text) else '"' + re.sub(r'(["$`\\])', r"\\\1", text) + '"'
