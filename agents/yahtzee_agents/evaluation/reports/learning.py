"""Learning curves, from runs' TensorBoard logs."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, StrMethodFormatter
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from yahtzee_agents.configuration.run_files import LOGS
from yahtzee_agents.evaluation.differences import Entry, best_first
from yahtzee_agents.evaluation.groups import Groups, Member
from yahtzee_agents.evaluation.reports.figures import INK, SERIES, figure, saved
from yahtzee_agents.evaluation.results import number
from yahtzee_agents.evaluation.statistics import Variance, interval
from yahtzee_env.errors import Argument, InputError, printable
from yahtzee_env.goals import POINTS, Figure, Goal
from yahtzee_env.solver.solution import Values
from yahtzee_env.support.files import write_atomically

Curve = Values  # two rows: the steps, and the figure at each


class LearningCurves:
    """The curves of a comparison's runs, to be drawn in a file once it has its result."""

    def __init__(self, path: Path, groups: Groups, goal: Goal) -> None:
        self.path = path
        self._figure = goal.figure
        found = {name: [_curve_of(member, goal) for member in group] for name, group in groups.items()}
        kept = {name: [curve for curve in curves if curve is not None] for name, curves in found.items()}
        self._curves = {name: curves for name, curves in kept.items() if curves}
        if not self._curves:
            raise InputError(
                Argument("plot"), " needs a run folder with a learning curve, and none of these is one."
            )

    def draw(self, result: Mapping[str, object]) -> None:
        """Save the figure. Agents that have no curve are drawn as levels."""
        optimum = number(result, self._figure.best_key)
        entries = best_first(cast(list[Entry], result["agents"]), self._figure)
        scores = {entry["name"]: number(entry, self._figure.key) for entry in entries}
        levels = {
            name: score for name, score in scores.items() if name not in self._curves and score < optimum
        }
        kind = self.path.suffix[1:].lower()
        write_atomically(self.path, _drawn(self._curves, levels, optimum, kind, self._figure))


def _curve_of(member: Member, goal: Goal) -> Curve | None:
    """A member's curve, if it has one. It must be of the rules and the goal that are compared."""
    curve = curve_of(member.folder, goal.figure.curve) if member.folder else None
    agent = member.agent
    if (
        curve is not None
        and agent
        and (agent.trained_under != agent.rules or goal not in (POINTS, agent.trained_for))
    ):
        learned = f"{agent.trained_under}, {agent.trained_for.figure.title.lower()}"
        raise InputError(
            f"The curve of {member.name} is of what it learned ({learned}). "
            "Compare it on that, or leave out ",
            Argument("plot"),
            ".",
        )
    return curve


def curve_of(run: Path, tag: str) -> Curve | None:
    """The run's validations, if it is a run folder that has had any."""
    if not (run / LOGS).is_dir():
        return None
    events = EventAccumulator(str(run / LOGS), size_guidance={"scalars": 0}).Reload()
    if tag not in events.Tags()["scalars"]:
        return None
    return np.array(sorted({point.step: point.value for point in events.Scalars(tag)}.items())).T


def _drawn(
    curves: Mapping[str, Sequence[Curve]],
    levels: Mapping[str, float],
    optimum: float,
    kind: str,
    measure: Figure,
) -> bytes:
    """Draw each group's scores on the left, and the points that they give up on the right.

    `levels` are the scores of agents that have no curve, and `kind` is the file's format, such as "png".
    """
    digits = 4 if measure.is_chance else 2
    with figure(11, 4.6) as drawn:
        score, gap = drawn.subplots(1, 2, sharex=True)
        lines = {f"Perfect play, {optimum:.{digits}f}": score.axhline(optimum, color=INK, linewidth=1)}
        colors = cycle(SERIES)
        for (name, group), color in zip(curves.items(), colors, strict=False):
            label = f"{name} ({len(group)} runs, 95% interval)" if len(group) > 1 else name
            lines[label] = _draw(score, group, color)
            _draw(gap, [np.stack([steps, optimum - scores]) for steps, scores in group], color)
        gaps = np.concatenate([optimum - scores for group in curves.values() for _, scores in group])
        for (name, level), color in zip(levels.items(), colors, strict=False):
            lines[f"{name}, {round(level, digits):g}"] = score.axhline(
                level, color=color, linestyle="--", linewidth=1.2
            )
            gap.axhline(optimum - level, color=color, linestyle="--", linewidth=1.2)
        score.set(ylabel=measure.title + (" or more" if measure.is_chance else ""))
        gap.set(ylabel="Chance given up" if measure.is_chance else "Points given up", yscale="log")
        shown = [lost for lost in (*gaps, *(optimum - level for level in levels.values())) if lost > 0] or [1]
        gap.set(ylim=(min(shown) / 1.3, max(shown) * 1.3))  # an interval may reach below zero
        gap.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        gap.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        for axes in (score, gap):
            axes.set(xlabel="Steps of training", xlim=(0, None))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.grid(axis="y")
        labels = [f" {printable(label)}" for label in lines]  # Matplotlib hides a label that starts with _
        drawn.legend(list(lines.values()), labels, loc="outside lower center", ncols=3)
        return saved(drawn, kind, "tight")  # long names make the legend wider than the axes


def _draw(axes: Axes, group: Sequence[Curve], color: str) -> Line2D:
    """Draw each run faintly, and their mean with its 95% interval, over the steps that all of them span."""
    for steps, values in group:
        axes.plot(steps, values, color=color, linewidth=0.9, alpha=0.45)
    first, last = max(steps[0] for steps, _ in group), min(steps[-1] for steps, _ in group)
    shared = np.unique([step for steps, _ in group for step in steps if first <= step <= last])
    runs = np.array([np.interp(shared, steps, values) for steps, values in group])
    if len(group) > 1 and len(shared):
        low, high = np.array([interval(float(row.mean()), Variance.across_runs(row)) for row in runs.T]).T
        limits = axes.dataLim.frozen()
        axes.fill_between(shared, low, high, color=color, alpha=0.16, linewidth=0)
        axes.dataLim.set(limits)  # a wide early interval must not squeeze the curves
    return axes.plot(shared, runs.mean(axis=0), color=color, linewidth=2, marker="o", markersize=3.5)[0]
