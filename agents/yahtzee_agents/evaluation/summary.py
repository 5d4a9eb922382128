"""Played games, added up.

A move's regret is the expected points that it gives up against the best move. Along any game, the
regrets and the luck of the dice add up to the gap between the score and the optimum, and luck averages
zero. So the optimum less the mean regret estimates the agent's true mean, without the luck's noise.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Self, cast

import numpy as np

from yahtzee_agents.evaluation.results import Evaluation, add_goal, from_means
from yahtzee_agents.evaluation.rollouts import Played
from yahtzee_agents.evaluation.statistics import RunningMeans
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.dice import KEEP_NONE, dice_tables
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.states import States
from yahtzee_env.encoding.tables import tables
from yahtzee_env.goals import POINTS, Goal
from yahtzee_env.position import Positions
from yahtzee_env.simulation.arguments import FRESH_ROLL, Start
from yahtzee_env.solver.judges import Judge, judge_for
from yahtzee_env.solver.solution import Values

ENOUGH_GAMES = 1000
FEW_GAMES = f"With under {ENOUGH_GAMES:,} games the errors may be too small: they miss rare blunders."
SUSPECT_ERRORS = 4  # honest luck is that far from zero about once in 15,000 times
SUSPECT_GAMES = 30  # with fewer, the error itself is too unsure to raise a suspicion
ROUNDING = 1e-6  # from a start that leaves no luck, the error is zero


class Tally:
    """Adds up an agent's games, a chunk at a time, into an `Evaluation`.

    With `per_game`, it also keeps each game's score and regret. `start` is where the games began.
    """

    def __init__(
        self, agent: BaseAgent, judge: Judge[Goal], per_game: bool = False, start: Start | None = None
    ) -> None:
        self.agent = agent
        self.judge = judge
        self._optimum = judge.solution.expected_score
        if start:
            self._optimum = best_figure(judge_for(judge.rules, POINTS), start)
        self.start = start
        self._per_game = per_game
        self._scores: list[int] = []
        self._regrets: list[float] = []
        self._goal_regrets: list[float] = []
        self.counts: Values = np.zeros(0)  # [score]: how many games had it
        self._with_errors = RunningMeans()  # of the score, the regret, the luck and the goal regret
        self._sums: defaultdict[str, Array] = defaultdict(float)

    @property
    def games(self) -> int:
        return self._with_errors.count

    def add(self, chunk: Played) -> None:
        counts = np.bincount(chunk.scores, minlength=len(self.counts)).astype(float)
        self.counts = counts + np.pad(self.counts, (0, len(counts) - len(self.counts)))
        regret = chunk.regret_by_game
        luck = chunk.scores + regret - self._optimum
        self._with_errors.add(chunk.scores, regret, luck, chunk.goal_regrets)
        for name, by_game in _breakdowns(chunk).items():
            self._sums[name] += by_game.sum(axis=0)
        if chunk.unreadable_replies is not None:
            self._sums["unreadable_replies"] += chunk.unreadable_replies
            self._sums["replies"] += chunk.unreadable_replies + (chunk.chosen >= 0).sum()  # and one a move
        if self._per_game:
            self._scores += chunk.scores.tolist()
            self._regrets += regret.tolist()
            self._goal_regrets += chunk.goal_regrets.tolist()

    def add_all(self, chunks: Iterable[Played]) -> Self:
        for chunk in chunks:
            self.add(chunk)
        return self

    def result(self, seed: int) -> Evaluation:
        mean = {name: total / self.games for name, total in self._sums.items()}
        score_error, regret_error, luck_error, goal_error = self._with_errors.errors
        *_, luck, goal_regret = self._with_errors.means
        result = from_means(self.agent, self._optimum, self.counts, mean)
        result["seed"] = seed
        result["games"] = self.games
        result["mean_score_error"] = score_error
        result["expected_score_error"] = regret_error
        result["standard_deviation"] = score_error and score_error * math.sqrt(self.games)
        result["illegal_moves"] = int(self._sums["illegal"])
        result["warnings"] += self._warnings(luck, luck_error or 0)
        if "unreadable_replies" in self._sums:
            result["replies"] = int(self._sums["replies"])
            result["unreadable_replies"] = int(self._sums["unreadable_replies"])
        goal = self.judge.goal
        add_goal(result, goal, self.counts, best_figure(self.judge, self.start), goal_regret, goal_error)
        if self._per_game:
            cast(dict[str, object], result)[goal.figure.regrets_key] = self._goal_regrets
            result["scores"] = self._scores
            result["regrets"] = self._regrets
        return result

    def _warnings(self, luck: float, error: float) -> list[str]:
        warnings = [FEW_GAMES] if self.games < ENOUGH_GAMES else []
        if self.games >= SUSPECT_GAMES and abs(luck) > SUSPECT_ERRORS * error + ROUNDING:
            warnings.append(
                f"The raw and regret-based means disagree, by {luck:+.2f} +/- {error:.2f}. Unless "
                "that is very rare luck, the agent knows the dice to come. Try another seed."
            )
        return warnings


def best_figure(judge: Judge[Goal], start: Start | None = None) -> float:
    """The goal's figure with perfect play from a start, the points already on its card included."""
    start = start or Start.read(judge.rules)
    dice = dice_tables(judge.rules.dice)
    odds = dice.odds[KEEP_NONE] if start.roll == FRESH_ROLL else np.eye(dice.n_rolls)[start.roll]
    rows = [(start.open, start.upper, start.bonus, roll, start.rolls_left) for roll in range(dice.n_rolls)]
    positions = Positions(judge.rules, States.stack(rows), totals=np.full(len(rows), start.total))
    return judge.goal.figure.bounded(float(odds @ judge.assess(positions).values.max(axis=1)))


def _breakdowns(chunk: Played) -> dict[str, Array]:
    """All that is averaged without an error, each with the game as its first axis."""
    rules = chunk.rules
    t = tables(rules)
    box_of_turn = t.actions.box_of(chunk.actions.max(axis=2))
    game, turn = np.nonzero(box_of_turn >= 0)  # a start may have skipped the first turns
    box_regret = np.zeros(chunk.entries.shape)
    box_regret[game, box_of_turn[game, turn]] = chunk.regrets.sum(axis=2)[game, turn]
    upper_total = chunk.entries[:, t.face > 0].sum(axis=1)
    return {
        "illegal": chunk.illegal.sum(axis=(1, 2)),
        "upper_bonus": (upper_total >= rules.upper_threshold) & (rules.upper_bonus > 0),
        "yahtzee_bonus": chunk.yahtzee_bonuses > 0,
        "box_points": chunk.entries,
        "box_scored": chunk.entries > 0,
        "box_regret": box_regret,
        "regrets": chunk.regrets,
    }
