"""The look that all figures share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

INK, MUTED, GRID = "#1d2433", "#5d6779", "#e4e7ee"
AGENT, PERFECT = "#2563c9", "#d98a1c"
SERIES = (AGENT, "#c2410c", "#0f8a6a", "#8b4fc7", "#b8336a", "#6b7a12", "#0e7490", "#7c5a3c")
STYLE: Any = {
    "font.size": 11,
    "text.color": INK,
    "text.parse_math": False,  # a name with dollar signs stays text
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#b8bfcc",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "svg.hashsalt": "yahtzee-env",  # the same data gives the same file
}


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """Draw and save within the block. It leaves the user's own Matplotlib settings and figures alone."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        yield Figure((width, height), layout="constrained")


def saved(drawn: Figure, kind: str = "svg", box: str | None = None) -> bytes:
    """The figure as a file. With `box="tight"`, the picture takes the size of all that is drawn."""
    data = io.BytesIO()
    drawn.savefig(
        data, format=kind, dpi=160, bbox_inches=box, metadata={"Date": None} if kind == "svg" else None
    )
    return data.getvalue()
