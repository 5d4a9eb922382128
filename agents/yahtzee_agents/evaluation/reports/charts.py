"""The report's figures, each as SVG. With `narrow`, a figure is laid out for a phone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from yahtzee_agents.evaluation.reports.figures import AGENT, MUTED, PERFECT, figure, saved
from yahtzee_env.solver.solution import Values

SHOWN = 0.999  # of each distribution; the rest is a long, flat tail
NARROW = 4.2  # inches, which a phone shows at about full size


def distributions(agent: Values, perfect: Values, name: str, narrow: bool) -> bytes:
    """Draw two distributions of the final score. Each array has the probability of every score."""
    top = max(int(np.searchsorted(shares.cumsum(), SHOWN)) for shares in (agent, perfect))
    bottom = min(int(np.searchsorted(shares.cumsum(), 1 - SHOWN)) for shares in (agent, perfect))
    width = 10 if top - bottom > 200 else 5
    edges = np.arange(bottom // width * width, top + width + 1, width)
    ours, theirs = (np.histogram(np.arange(len(s)) + 0.5, edges, weights=s)[0] for s in (agent, perfect))
    with figure(NARROW if narrow else 10, 3.6) as drawn:
        axes = drawn.subplots()
        bars = axes.bar(edges[:-1], ours, 0.9 * width, align="edge", color=AGENT, alpha=0.85)
        outline = axes.stairs(theirs, edges - 0.05 * width, color=PERFECT, linewidth=2.2, zorder=3)
        axes.set(xlabel="Final score", ylabel=f"Games, for each {width} points", xlim=edges[[0, -1]])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        _legend(drawn, [bars, outline], name, narrow)
        return saved(drawn)


def boxes(labels: Sequence[str], agent: Values, perfect: Values, name: str, narrow: bool) -> bytes:
    """Draw the mean points in each box beside perfect play's, and their differences."""
    rows = np.arange(len(labels))
    with figure(NARROW if narrow else 10, 1.3 + 0.31 * len(labels)) as drawn:
        points, gap = drawn.subplots(1, 2, sharey=True, width_ratios=[2, 3] if narrow else [3, 2])
        ours = points.barh(rows - 0.19, agent, 0.36, color=AGENT)
        theirs = points.barh(rows + 0.19, perfect, 0.36, color=PERFECT)
        points.set_yticks(rows, labels)
        points.set(xlabel="Mean points", ylim=(len(labels) - 0.4, -0.6))
        _legend(drawn, [ours, theirs], name, narrow)
        bars = gap.barh(rows, agent - perfect, 0.6, color=np.where(agent < perfect, "#c2410c", "#0f8a6a"))
        gap.bar_label(bars, [f"{d:+.2f}" for d in agent - perfect], padding=4, color=MUTED, fontsize=10)
        reach = (2.6 if narrow else 1.4) * max(np.abs(agent - perfect).max(), 0.01)
        gap.axvline(0, color=MUTED, linewidth=0.8)
        gap.set(xlabel="Difference", xlim=(-reach, reach))
        for axes in (points, gap):
            axes.grid(axis="x")
            axes.tick_params(axis="y", length=0)
        gap.spines["left"].set_visible(False)
        return saved(drawn)


def regret_by_turn(regrets: Sequence[float], narrow: bool) -> bytes:
    turns = np.arange(1, len(regrets) + 1)
    with figure(NARROW if narrow else 5, 3.5) as drawn:
        axes = drawn.subplots()
        axes.bar(turns, regrets, color=AGENT)
        axes.set(
            xlabel="Turn",
            ylabel="Points given up",
            xticks=turns[:: 2 if narrow else 1],
            ylim=(0, 1.05 * max(*regrets, 1e-3)),
        )
        axes.grid(axis="y")
        return saved(drawn)


def _legend(drawn: Figure, marks: list[Any], name: str, narrow: bool) -> None:
    drawn.legend(marks, [f" {name}", " Perfect play"], loc="outside upper left", ncols=1 if narrow else 2)
