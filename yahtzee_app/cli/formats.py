"""Tables for other programs, in which a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from yahtzee_app.cli.console import printable

# LaTeX's special characters, and those that its default font prints as other signs.
IN_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r'\texttt{"}',
    }
)


def as_markdown(
    headings: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str], text_columns: Sequence[int]
) -> str:
    rule = ["---" if index in text_columns else "---:" for index in range(len(headings))]
    lines = [f"| {' | '.join(map(_escaped, row))} |" for row in (headings, rule, *rows)]
    return "\n".join([*lines, "", " ".join(map(_escaped, notes))])


def as_latex(
    headings: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str], text_columns: Sequence[int]
) -> str:
    """A `tabular` and then a paragraph of the notes. They need no package."""
    columns = "".join("l" if index in text_columns else "r" for index in range(len(headings)))

    def line(row: Sequence[str]) -> str:
        cells = (
            (_latex_text if index in text_columns else _latex_figures)(cell) for index, cell in enumerate(row)
        )
        return " & ".join(cells) + r" \\"

    table = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        line(headings),
        r"\hline",
        *map(line, rows),
        r"\hline",
    ]
    return "\n".join([*table, r"\end{tabular}", "", r"\medskip", *map(_latex_text, notes)])


def as_csv(records: Sequence[Mapping[str, str | float | None]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([records[0].keys(), *(map(_no_formula, record.values()) for record in records)])
    return text.getvalue()


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    """Escape a text, and put `{}` where LaTeX would join two things that are apart.

    `--` and `,,` would become other signs, and a row's first `[` or `*` an option of the line break above.
    """
    return re.sub(r"^(?=\s*[\[*])|(?<=([-,]))(?=\1)", "{}", printable(text).translate(IN_LATEX))


def _latex_figures(text: str) -> str:
    """Escape our own figures, and set their signs as mathematics."""
    return re.sub(r"[-+](?=\d)", r"$\g<0>$", _latex_text(text)).replace("+/-", r"$\pm$")


def _no_formula(cell: str | float | None) -> str | float | None:
    """A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first."""
    if not isinstance(cell, str):
        return cell
    looks_like_a_formula = cell.lstrip().startswith(tuple("=+-@"))
    return f"'{printable(cell)}" if looks_like_a_formula else printable(cell)
