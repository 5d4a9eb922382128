"""How good an agent is, and where it gives up points.

A move's regret is the expected points that it gives up against the best move. Along any game, the
regrets and the luck of the dice add up to the gap between the score and the optimum, and luck averages
zero. So the optimum less the mean regret estimates the agent's true mean, without the luck's noise.
"""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import Any, TypedDict

import numpy as np

from yahtzee_agents.adapters import adapted
from yahtzee_agents.base import BaseAgent
from yahtzee_agents.loading import load
from yahtzee_agents.playing import Played, play
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.luck import Purpose, seed_key
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.solver import Solution, solve
from yahtzee_env.tables import tables

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**9


class BoxResult(TypedDict):
    mean_points: float
    mean_regret: float  # of all the moves in the turns that filled this box, per game


class Evaluation(TypedDict):
    """What `yahtzee evaluate --json` prints. Errors are standard errors; None with a single game."""

    rules: str
    seed: int
    games: int
    version: str
    mean_score: float
    mean_score_error: float | None
    expected_score: float
    expected_score_error: float | None
    optimal_score: float
    standard_deviation: float | None
    illegal_moves: int
    upper_bonus_rate: float
    yahtzee_rate: float
    yahtzee_bonus_rate: float
    boxes: dict[str, BoxResult]
    regret_by_decision: dict[str, float]


def evaluate(
    agent: Any,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike | None = None,
    *,
    progress: Callable[[int], None] | None = None,
) -> Evaluation:
    """Play games 0 to `games - 1` of the seed, on dice that training never uses, and judge every move.

    `agent` is one from `load` or a name for it, a model with Stable-Baselines3's `predict`, or a function
    from a `Position` to an action. `rules` defaults to a loaded agent's own, and else to `official`.
    `progress` is called with the number of games played so far.
    """
    games, seed = whole_number("games", games, 1, MAX_GAMES), whole_number("seed", seed, 0)
    chosen = as_rules("official" if rules is None else rules)
    if isinstance(agent, str | os.PathLike):
        agent = load(agent, chosen)
    elif not isinstance(agent, BaseAgent):
        agent = adapted(agent, chosen)
    elif rules is not None and chosen != agent.rules:
        raise InputError(f"This agent was loaded for {agent.rules}, not {chosen}. Load it with those rules.")
    solution = solve(agent.rules)
    return summarize(
        play(agent, solution, games, seed_key(seed, Purpose.EVALUATION)), solution, seed, progress
    )


def summarize(
    chunks: Iterable[Played], solution: Solution, seed: int, progress: Callable[[int], None] | None = None
) -> Evaluation:
    rules, games, illegal_moves = solution.rules, 0, 0
    sums: defaultdict[str, Any] = defaultdict(float)
    for chunk in chunks:
        games += len(chunk.scores)
        illegal_moves += chunk.illegal_moves
        for name, by_game in _measures(rules, chunk).items():
            sums[name] += by_game.sum(axis=0)
        if progress:
            progress(games)
    mean = {name: (total / games).tolist() for name, total in sums.items()}

    def deviation(name: str, of_mean: bool = True) -> float | None:
        variance = max(mean[f"{name}_squared"] - mean[name] ** 2, 0)
        return math.sqrt(variance * (1 if of_mean else games) / (games - 1)) if games > 1 else None

    return {
        "rules": str(rules),
        "seed": seed,
        "games": games,
        "version": version("yahtzee-env"),
        "mean_score": mean["score"],
        "mean_score_error": deviation("score"),
        "expected_score": solution.expected_score - mean["regret"],
        "expected_score_error": deviation("regret"),
        "optimal_score": solution.expected_score,
        "standard_deviation": deviation("score", of_mean=False),
        "illegal_moves": illegal_moves,
        "upper_bonus_rate": mean["upper_bonus"],
        "yahtzee_rate": mean["yahtzee"],
        "yahtzee_bonus_rate": mean["yahtzee_bonus"],
        "boxes": {
            name: {"mean_points": points, "mean_regret": regret}
            for name, points, regret in zip(rules.boxes, mean["box_points"], mean["box_regret"], strict=True)
        },
        "regret_by_decision": dict(
            zip(("first_roll", "second_roll", "third_roll"), mean["roll_regret"], strict=True)
        ),
    }


def _measures(rules: Rules, chunk: Played) -> dict[str, Any]:
    """All that is averaged, each with the game as its first axis."""
    regret = chunk.regrets.sum(axis=(1, 2))
    box_of_turn = chunk.actions.max(axis=2) - N_HOLDS
    upper_total = chunk.entries[:, tables(rules).face > 0].sum(axis=1)
    return {
        "score": chunk.scores,
        "score_squared": chunk.scores**2,
        "regret": regret,
        "regret_squared": regret**2,
        "upper_bonus": (upper_total >= rules.upper_threshold) & (rules.upper_bonus > 0),
        "yahtzee": chunk.entries[:, np.equal(rules.boxes, "yahtzee")].any(axis=1),
        "yahtzee_bonus": chunk.yahtzee_bonuses > 0,
        "box_points": chunk.entries,
        "box_regret": np.take_along_axis(chunk.regrets.sum(axis=2), box_of_turn.argsort(axis=1), axis=1),
        "roll_regret": chunk.regrets.sum(axis=1)[:, ::-1],
    }
