"""Positions as a goal's observations, and back."""

import numpy as np

from yahtzee_env.encoding.observation import Floats, as_dict, encoder, require_raw
from yahtzee_env.errors import InputError
from yahtzee_env.goals import OBSERVED, POINTS, Goal, Observation
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules


def observe(goal: Goal, positions: Positions, kind: str = "vector") -> Observation:
    """The positions' observations, as a batch. `kind` is "vector" or "dict"."""
    rules = positions.rules
    own = encoder(rules).encode(positions.states) if kind == "vector" else as_dict(rules, *positions.states)
    return goal.observe(rules, own, positions.totals, positions.standings)


def goal_shown(rules: Rules, vectors: Floats, likeliest: Goal = POINTS) -> Goal:
    """A goal whose observations these are: `likeliest` if it fits. There may be one vector or a batch."""
    layout = encoder(rules).layout
    for goal in (likeliest, *OBSERVED):
        if vectors.ndim in (1, 2) and vectors.shape[-1] == goal.size(layout):
            require_raw(vectors)
            return goal.shown_in(rules, vectors)
    raise InputError(
        f"Under {rules}, an observation has {layout.size} features, not shape {vectors.shape}. "
        "Load the agent with the environment's rules."
    )


def decoded(goal: Goal, rules: Rules, vectors: Floats) -> Positions:
    """The positions that a batch of the goal's vectors shows."""
    totals, standings = goal.read(rules, vectors)
    return Positions(rules, encoder(rules).decode(vectors), standings, totals=totals)


def one_by_one(observations: Observation) -> list[Observation]:
    """A batch's observations as a single environment gives them."""
    if isinstance(observations, np.ndarray):
        return list(observations)
    return [dict(zip(observations, row, strict=True)) for row in zip(*observations.values(), strict=True)]
