"""What a game is played for. A goal owns what it adds to the observation, and its reward.

Their methods take one game or many, in any library of arrays.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from yahtzee_env.encoding.arrays import Array, lookup, namespace
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.encoding.tables import highest_score
from yahtzee_env.rules import Rules, checked_target


@dataclass(frozen=True)
class Points:
    """Score as many points as possible."""

    def observe(self, rules: Rules, observation: Any, total: Array) -> Any:
        """The solitaire observation as it is, since the points so far change nothing."""
        return observation

    def reward(self, points: Array, ends: Array, total: Array) -> Array:
        """The points that a move gained."""
        return points


@dataclass(frozen=True)
class Target:
    """Reach a score. How far above or below it a game ends does not count."""

    score: int

    def observe(self, rules: Rules, observation: Any, total: Array) -> Any:
        """The solitaire observation, and then the points still needed."""
        return with_needed(rules, observation, self.score - total)

    def reward(self, points: Array, ends: Array, total: Array) -> Array:
        """Whether a move `ends` the game with a `total` of the target or more, which counts as 1."""
        return ends & (total >= self.score)


Goal = Points | Target


def goal_of(target: int | None) -> Goal:
    """The goal that a caller's `target` argument means."""
    return Points() if target is None else Target(checked_target(target))


def with_needed(rules: Rules, observations: Any, needed: Array) -> Any:
    """One solitaire observation or a batch, with the points needed, up to the highest possible score."""
    xp = namespace(needed)
    column = xp.asarray(needed).clip(0, highest_score(rules))[..., None]
    if isinstance(observations, dict):
        return observations | {"points_needed": column.astype(np.int64)}
    return xp.concat([observations, lookup(_shares(rules), column)], axis=-1)


@lru_cache(maxsize=16)
def _shares(rules: Rules) -> Floats:
    """Each score as a share of the highest. It is a table, since libraries round a division differently."""
    most = highest_score(rules)
    return (np.arange(most + 1) / max(most, 1)).astype(np.float32)
