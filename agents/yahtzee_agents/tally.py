"""Played games, added up.

A move's regret is the expected points that it gives up against the best move. Along any game, the
regrets and the luck of the dice add up to the gap between the score and the optimum, and luck averages
zero. So the optimum less the mean regret estimates the agent's true mean, without the luck's noise.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from yahtzee_agents.playing import Played
from yahtzee_agents.results import Evaluation, from_means
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.solver.solution import Solution, Values
from yahtzee_env.tables import tables

ENOUGH_GAMES = 1000
FEW_GAMES = f"With under {ENOUGH_GAMES:,} games the errors may be too small: they miss rare blunders."
SUSPECT_ERRORS, SUSPECT_GAMES = 4, 30  # honest luck is that far from zero about once in 15,000 times


class Tally:
    def __init__(self, agent: BaseAgent, solution: Solution) -> None:
        self.agent, self.solution, self.games = agent, solution, 0
        self.counts: Values = np.zeros(0)  # [score]
        self._sums: defaultdict[str, Any] = defaultdict(float)

    def add(self, chunk: Played) -> None:
        self.games += len(chunk.scores)
        counts = np.bincount(chunk.scores, minlength=len(self.counts)).astype(float)
        self.counts = counts + np.pad(self.counts, (0, len(counts) - len(self.counts)))
        for name, by_game in self._measures(chunk).items():
            self._sums[name] += by_game.sum(axis=0)

    def add_all(self, chunks: Iterable[Played]) -> Self:
        for chunk in chunks:
            self.add(chunk)
        return self

    def result(self, seed: int) -> Evaluation:
        mean = {name: total / self.games for name, total in self._sums.items()}
        result, error = from_means(self.agent, self.solution, self.counts, mean), self._error("score")
        result["seed"], result["games"] = seed, self.games
        result["mean_score_error"], result["expected_score_error"] = error, self._error("regret")
        result["standard_deviation"] = error and error * math.sqrt(self.games)
        result["illegal_moves"] = int(self._sums["illegal"])
        result["warnings"] = self._warnings(float(mean["luck"]))
        return result

    def _error(self, name: str) -> float | None:
        variance = self._sums[f"{name}_squared"] / self.games - (self._sums[name] / self.games) ** 2
        return math.sqrt(max(variance, 0) / (self.games - 1)) if self.games > 1 else None

    def _warnings(self, luck: float) -> list[str]:
        warnings = [FEW_GAMES] if self.games < ENOUGH_GAMES else []
        error = self._error("luck") or 0
        if self.games >= SUSPECT_GAMES and abs(luck) > SUSPECT_ERRORS * error:
            warnings.append(
                f"The raw and regret-based means disagree, by {luck:+.2f} +/- {error:.2f}. Unless "
                "that is very rare luck, the agent knows the dice to come. Try another seed."
            )
        return warnings

    def _measures(self, chunk: Played) -> dict[str, Any]:
        """All that is averaged, each with the game as its first axis."""
        rules, regret = chunk.rules, chunk.regrets.sum(axis=(1, 2))
        luck = chunk.scores + regret - self.solution.expected_score
        with_errors = {"score": chunk.scores, "regret": regret, "luck": luck}
        turn_of_box = (chunk.actions.max(axis=2) - N_HOLDS).argsort(axis=1)
        upper_total = chunk.entries[:, tables(rules).face > 0].sum(axis=1)
        return {
            **with_errors,
            **{f"{name}_squared": values**2 for name, values in with_errors.items()},
            "illegal": chunk.illegal.sum(axis=(1, 2)),
            "upper_bonus": (upper_total >= rules.upper_threshold) & (rules.upper_bonus > 0),
            "yahtzee_bonus": chunk.yahtzee_bonuses > 0,
            "box_points": chunk.entries,
            "box_scored": chunk.entries > 0,
            "box_regret": np.take_along_axis(chunk.regrets.sum(axis=2), turn_of_box, axis=1),
            "regrets": chunk.regrets,
        }
