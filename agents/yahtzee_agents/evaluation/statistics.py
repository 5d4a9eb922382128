"""A mean with its standard error and its 95% interval. Every error that we report is worked out here."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from yahtzee_env.solver.solution import Values

QUANTILE = 0.975  # the upper end of a 95% interval


class Variance(NamedTuple):
    """One independent part of a mean's variance, such as that of the dice, with its degrees of freedom."""

    size: float
    freedom: float = math.inf

    @classmethod
    def across_runs(cls, scores: Sequence[float] | Values) -> "Variance":
        """The variance of the mean score of two or more training runs, judged by their spread."""
        return cls(float(np.var(scores, ddof=1)) / len(scores), len(scores) - 1)

    @classmethod
    def on_the_same_dice(cls, measures: Sequence[Values]) -> "Variance":
        """The variance of a sum of means, each over the first so many games of one seed.

        With two measures of the same games, one negated, that is a paired test's.
        """
        by_game = np.zeros(max(map(len, measures)))
        for measure in measures:
            games = len(measure)
            by_game[:games] += (measure - measure.mean()) / math.sqrt(games * (games - 1))
        return cls(float(np.square(by_game).sum()), min(map(len, measures)) - 1)


class RunningMeans:
    """The means of several measures, over games that arrive in chunks and are not kept."""

    def __init__(self) -> None:
        self.count = 0
        self._sums: Any = 0.0  # [measure]
        self._squares: Any = 0.0

    def add(self, *measures: Any) -> None:
        """Add a chunk. Each argument has one measure's value in each of its games."""
        rows = np.array(measures, np.float64)
        self.count += rows.shape[1]
        self._sums += rows.sum(axis=1)
        self._squares += np.square(rows).sum(axis=1)

    @property
    def means(self) -> list[float]:
        return [float(total / self.count) for total in self._sums]

    @property
    def errors(self) -> list[float | None]:
        """Each mean's standard error. One game gives none."""
        if self.count < 2:
            return [None] * len(self._sums)
        variances = (self._squares - self._sums**2 / self.count) / (self.count - 1)
        return [math.sqrt(max(variance, 0) / self.count) for variance in variances]


def standard_error(*parts: Variance) -> float:
    """The standard error of a mean whose variance has these independent parts."""
    return math.sqrt(sum(part.size for part in parts))


def interval(mean: float, *parts: Variance) -> list[float]:
    """A mean's 95% interval, by Student's t, with Welch and Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit

    error = standard_error(*parts)
    denominator = sum(part.size**2 / part.freedom for part in parts)
    freedom = error**4 / denominator if denominator else math.inf
    margin = error * float(stdtrit(freedom, QUANTILE))
    return [mean - margin, mean + margin]
