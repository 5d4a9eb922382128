"""What an evaluation returns, whether from games or exact. docs/evaluation.md explains each key."""

from collections.abc import Mapping
from typing import NotRequired, cast

import numpy as np
import pydantic
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from yahtzee_env import __version__
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.goals import Goal
from yahtzee_env.solver.solution import Values

DECISIONS = ("first_roll", "second_roll", "third_roll", "fourth_roll", "fifth_roll")
MANY_FORFEITS = 0.05  # of the turns


class BoxResult(TypedDict):
    mean_points: float
    scored_rate: float  # of games in which it holds more than zero
    mean_regret: float  # of all the moves in the turns that filled this box, per game


@pydantic.with_config(pydantic.ConfigDict(extra="allow", allow_inf_nan=False))
class Evaluation(TypedDict):
    """What `evaluate` returns, a recorder stores and a comparison holds.

    Errors are standard errors, and None with a single game.
    """

    rules: str
    seed: int | None  # None if exact, as are the games
    games: int | None
    version: str
    mode: str
    mean_score: float
    mean_score_error: float | None
    expected_score: float
    expected_score_error: float | None
    optimal_score: float
    standard_deviation: float | None
    median_score: int
    illegal_moves: int | float  # in all the games; if exact, in the average game
    upper_bonus_rate: float
    yahtzee_rate: float
    yahtzee_bonus_rate: float
    boxes: dict[str, BoxResult]
    regret_by_decision: dict[str, float]
    regret_by_turn: list[float]
    warnings: list[str]
    distribution: NotRequired[list[float]]  # if exact: the probability of each score
    replies: NotRequired[int]  # this and the next are a text agent's
    unreadable_replies: NotRequired[int]
    logged_moves: NotRequired[int]  # with a log: how many moves came from it
    agent: NotRequired[str]  # this and the next are for a member of a comparison
    stored: NotRequired[bool]  # whether it was read from a recorder's folder or a log, rather than played now
    target: NotRequired[int | str]  # this and the next five are a target's; `Figure` names any goal's
    chance: NotRequired[float]
    chance_error: NotRequired[float | None]
    optimal_chance: NotRequired[float]
    reached_rate: NotRequired[float]
    chance_regrets: NotRequired[list[float]]  # for each game, with a target and `per_game`
    scores: NotRequired[list[int]]  # this and the next have an item for each game, if asked for
    regrets: NotRequired[list[float]]


def from_means(agent: BaseAgent, optimum: float, weights: Values, mean: Mapping[str, Array]) -> Evaluation:
    """An evaluation with errors of zero, from the means that games or exact evaluation gave.

    `weights[score]` is how often each score came up.
    """
    rules = agent.rules
    scores = np.arange(len(weights))
    average = float(np.average(scores, weights=weights))
    by_box = zip(rules.boxes, mean["box_points"], mean["box_scored"], mean["box_regret"], strict=True)
    boxes: dict[str, BoxResult] = {
        name: {"mean_points": float(points), "scored_rate": float(scored), "mean_regret": float(regret)}
        for name, points, scored, regret in by_box
    }
    regrets = np.asarray(mean["regrets"])  # [turn, rolls left]
    decisions = DECISIONS[: rules.rolls]
    return {
        "rules": str(rules),
        "seed": None,
        "games": None,
        "version": __version__,
        "mode": agent.mode_name,
        "mean_score": average,
        "mean_score_error": 0.0,
        "expected_score": optimum - float(regrets.sum()),
        "expected_score_error": 0.0,
        "optimal_score": optimum,
        "standard_deviation": float(np.sqrt(np.average((scores - average) ** 2, weights=weights))),
        "median_score": int(np.searchsorted(weights.cumsum(), weights.sum() / 2)),
        "illegal_moves": float(mean["illegal"]),
        "upper_bonus_rate": float(mean["upper_bonus"]),
        "yahtzee_rate": boxes["yahtzee"]["scored_rate"] if "yahtzee" in boxes else 0.0,
        "yahtzee_bonus_rate": float(mean["yahtzee_bonus"]),
        "boxes": boxes,
        "regret_by_decision": dict(zip(decisions, regrets.sum(axis=0)[::-1].tolist(), strict=True)),
        "regret_by_turn": regrets.sum(axis=1).tolist(),
        "warnings": agent.warnings() + _about_masks(agent, float(mean["illegal"]) / len(rules.boxes)),
    }


def _about_masks(agent: BaseAgent, forfeited: float) -> list[str]:
    """Point to the mask if an agent forfeits this share of its turns. One that answers in words has none."""
    if forfeited < MANY_FORFEITS or agent.unreadable_replies is not None:
        return []
    return [
        f"The agent forfeits {forfeited:.0%} of its turns by illegal moves. Keep it to the mask: evaluate "
        "a model with the mask on, let a predict of your own choose within its argument action_masks, "
        "or let a function choose from position.legal_actions()."
    ]


def number(result: Mapping[str, object], key: str) -> float:
    """A number in a result, by one of the keys that a goal's `Figure` names."""
    return cast(float, result[key])


def add_goal(
    result: Evaluation, goal: Goal, weights: Values, best: float, regret: float | None, error: float | None
) -> None:
    """Add the goal's figures to a result that has those of points. `weights` is as in `from_means`.

    `regret` is the mean that a game gave up of `best`. It is None if the weights are exact, and have no luck.
    """
    figure = goal.figure
    scores = np.arange(len(weights))
    raw = float(np.average(goal.reward(scores, True, scores), weights=weights))
    value = raw if regret is None else figure.bounded(best - regret)
    entries = {figure.key: value, f"{figure.key}_error": error, figure.best_key: best, figure.raw_key: raw}
    for key, entry in (goal.recorded | entries).items():
        cast(dict[str, object], result).setdefault(key, entry)
