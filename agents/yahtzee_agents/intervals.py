"""95% intervals."""

import math
from typing import NamedTuple

QUANTILE = 0.975


class Variance(NamedTuple):
    """One independent part of an estimate's variance, with its degrees of freedom."""

    size: float
    freedom: float = math.inf


def error_of(*parts: Variance) -> float:
    return math.sqrt(sum(part.size for part in parts))


def interval(mean: float, *parts: Variance) -> list[float]:
    """By Student's t, with Welch and Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit

    error, doubt = error_of(*parts), sum(part.size**2 / part.freedom for part in parts)
    margin = error * float(stdtrit(error**4 / doubt if doubt else math.inf, QUANTILE))
    return [mean - margin, mean + margin]
