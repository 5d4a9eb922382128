"""A mean with its standard error and its 95% interval. Every error that we report is worked out here."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from yahtzee_env.encoding.arrays import Array
from yahtzee_env.solver.solution import Values

QUANTILE = 0.975  # the upper end of a 95% interval
SKEW_FACTOR = (2 * 1.96**2 + 1) / 6  # how far skew moves that end, by Cornish and Fisher's expansion
MOST_FREEDOM = 1e7  # with more degrees of freedom, Student's t is the normal distribution to six decimals
NODES, WEIGHTS = np.polynomial.legendre.leggauss(48)  # for integrals from -1 to 1


class Variance(NamedTuple):
    """One independent part of a mean's variance, such as that of the dice, with its degrees of freedom."""

    size: float
    freedom: float = math.inf
    third: float = 0.0  # the mean's third moment, which is its skew
    worst: tuple[float, float] = (0.0, 0.0)  # how far one more game could lower the mean, and raise it

    @classmethod
    def across_runs(cls, scores: Sequence[float] | Values) -> "Variance":
        """The variance of the mean score of two or more training runs, judged by their spread."""
        return cls(float(np.var(scores, ddof=1)) / len(scores), len(scores) - 1)

    @classmethod
    def on_the_same_dice(cls, regrets: Sequence[tuple[float, Values]], blunder: float) -> "Variance":
        """The variance of a weighted sum of figures, each given by its regrets in a seed's first games.

        With the weights 1 and -1 on the same games, that is a paired test's. An agent that gave up anything
        is taken to be capable of a `blunder` of this size, even if these games do not show one.
        """
        by_game = np.zeros(max(len(one) for _, one in regrets))
        unseen = [0.0]
        for weight, one in regrets:
            by_game[: len(one)] -= weight * (one - one.mean()) / math.sqrt(len(one) * (len(one) - 1))
            unseen += [-weight * blunder / len(one)] if one.any() else []
        reach = np.append(by_game, unseen if by_game.any() else 0.0)
        freedom = min(len(one) for _, one in regrets) - 1
        moments = float(np.sum(by_game**2)), freedom, float(np.sum(by_game**3))
        return cls(*moments, (-float(reach.min()), float(reach.max())))


class RunningMeans:
    """The means of several measures, over games that arrive in chunks and are not kept."""

    def __init__(self) -> None:
        self.count = 0
        self._sums: Array = 0.0  # [measure]
        self._squares: Array = 0.0

    def add(self, *measures: Array) -> None:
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


def student_quantile(freedom: float) -> float:
    """The t at which Student's distribution reaches `QUANTILE`, for one degree of freedom or more.

    SciPy has it, but would add 125 MB to every install. Newton's method finds it from the normal quantile.
    """
    freedom = min(freedom, MOST_FREEDOM)
    peak = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(freedom * math.pi)

    def density(t: Array) -> Array:
        return peak * (1 + t**2 / freedom) ** (-(freedom + 1) / 2)

    t = NormalDist().inv_cdf(QUANTILE)
    step = math.inf
    while step > 1e-6:
        area_from_zero = t / 2 * float(WEIGHTS @ density(t / 2 * (NODES + 1)))
        step = (QUANTILE - 0.5 - area_from_zero) / density(t)
        t += step
    return t


def interval(mean: float, *parts: Variance) -> list[float]:
    """A mean's 95% interval, by Student's t, with Welch and Satterthwaite's degrees of freedom."""
    error = standard_error(*parts)
    denominator = sum(part.size**2 / part.freedom for part in parts)
    freedom = error**4 / denominator if denominator else math.inf
    margin = error * student_quantile(freedom)
    return [mean - margin, mean + margin]


def skewed_interval(mean: float, *parts: Variance) -> list[float]:
    """`interval` for the dice alone, widened for regret's long tail: a few rare blunders are much of it.

    Each end is worked out as if one more game had been the worst on that side, and then moved for the skew.
    """
    ends = interval(mean, *parts)
    quantile = (ends[1] - mean) / (standard_error(*parts) or 1)
    for end, side in enumerate((-1, 1)):
        worst = max(part.worst[end] for part in parts)
        if size := sum(part.size for part in parts) + worst**2:
            third = side * sum(part.third for part in parts) + worst**3
            margin = worst + quantile * math.sqrt(size) + SKEW_FACTOR * third / size
            ends[end] = mean + side * max(margin, side * (ends[end] - mean))
    return ends


def decimals(error: float | None) -> int:
    """How many decimals to give a score: from two to five, so that its error does not show as zero."""
    return 2 + sum(0 < (error or 0) < smallest for smallest in (0.01, 0.001, 0.0001))
