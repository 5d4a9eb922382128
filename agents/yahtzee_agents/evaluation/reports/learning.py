"""Learning curves, from runs' TensorBoard logs."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, StrMethodFormatter
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from yahtzee_agents import runs
from yahtzee_agents.reports.figures import INK, SERIES, figure, saved
from yahtzee_env.errors import printable
from yahtzee_env.solver.solution import Values

Curve = Values  # two rows: the steps, and the expected score at each


def curve_of(run: Path) -> Curve | None:
    """The run's validations, if it is a run folder that has had any."""
    if not (run / runs.LOGS).is_dir():
        return None
    events = EventAccumulator(str(run / runs.LOGS), size_guidance={"scalars": 0}).Reload()
    if runs.HEADLINE not in events.Tags()["scalars"]:
        return None
    return np.array([(point.step, point.value) for point in events.Scalars(runs.HEADLINE)]).T


def learning_curves(
    curves: Mapping[str, Sequence[Curve]], levels: Mapping[str, float], optimum: float, kind: str
) -> bytes:
    """Scores on the left, and what they lack on the right. `levels` are agents that have no curve."""
    with figure(11, 4.6) as drawn:
        score, gap = drawn.subplots(1, 2, sharex=True)
        lines = {f"Perfect play, {optimum:.2f}": score.axhline(optimum, color=INK, linewidth=1)}
        colors = cycle(SERIES)
        for (name, group), color in zip(curves.items(), colors, strict=False):
            label = name + f" ({len(group)} runs)" * (len(group) > 1)
            lines[label] = _draw(score, group, color)
            _draw(gap, [np.stack([steps, optimum - scores]) for steps, scores in group], color)
        for (name, level), color in zip(levels.items(), colors, strict=False):
            lines[f"{name}, {round(level, 2):g}"] = score.axhline(
                level, color=color, linestyle="--", linewidth=1.2
            )
            if level < optimum:
                gap.axhline(optimum - level, color=color, linestyle="--", linewidth=1.2)
        score.set(ylabel="Expected score")
        gap.set(ylabel="Points given up", yscale="log")
        gap.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        gap.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        for axes in (score, gap):
            axes.set(xlabel="Steps of training", xlim=(0, None))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.grid(axis="y")
        labels = [f" {printable(label)}" for label in lines]  # Matplotlib hides a label that starts with _
        drawn.legend(list(lines.values()), labels, loc="outside lower center", ncols=3)
        return saved(drawn, kind)


def _draw(axes: Axes, group: Sequence[Curve], color: str) -> Line2D:
    """Each run faintly, and their mean at the steps where all were validated."""
    for steps, values in group:
        axes.plot(steps, values, color=color, linewidth=0.9, alpha=0.45)
    shared = reduce(np.intersect1d, (steps for steps, _ in group))
    mean = np.mean([np.interp(shared, steps, values) for steps, values in group], axis=0)
    return axes.plot(shared, mean, color=color, linewidth=2, marker="o", markersize=3.5)[0]
