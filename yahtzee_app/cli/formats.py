"""Tables for other programs, in which a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from yahtzee_app.cli.console import printable


def as_markdown(
    headings: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str], text_columns: Sequence[int]
) -> str:
    rule = ["---" if index in text_columns else "---:" for index in range(len(headings))]
    lines = [f"| {' | '.join(map(_escaped, row))} |" for row in (headings, rule, *rows)]
    return "\n".join([*lines, "", " ".join(map(_escaped, notes))])


def as_csv(records: Sequence[Mapping[str, str | float | None]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([records[0].keys(), *(map(_no_formula, record.values()) for record in records)])
    return text.getvalue()


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))


def _no_formula(cell: str | float | None) -> str | float | None:
    """A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first."""
    if not isinstance(cell, str):
        return cell
    looks_like_a_formula = cell.lstrip().startswith(tuple("=+-@"))
    return f"'{printable(cell)}" if looks_like_a_formula else printable(cell)
