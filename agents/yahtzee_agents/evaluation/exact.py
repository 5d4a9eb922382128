"""An agent's results without sampling, if its move depends on the position alone."""

from collections.abc import Callable
from itertools import count

import numpy as np

from yahtzee_agents.baselines import BestMoveAgent
from yahtzee_agents.playing import play
from yahtzee_agents.results import Evaluation, from_means
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.errors import InputError
from yahtzee_env.luck import Draws, Purpose, seed_key
from yahtzee_env.position import Positions
from yahtzee_env.solver import Solution
from yahtzee_env.solver.forward import Policy, carry
from yahtzee_env.states import Ints, Mask, action_masks

BATCH = 2048  # positions at a time, so that a network's layers stay in the cache
PROBE_GAMES = 30
RECHECK = 50  # one batch in this many is asked twice


def evaluate_exactly(agent: BaseAgent, solution: Solution, progress: Callable[[float], None]) -> Evaluation:
    if agent.mode.sampled:
        raise InputError(
            f"--exact needs a move that depends on the position alone, but {agent.name} plays by chance. "
            "Leave out --exact" + (" or --sample." if agent.can_sample else ".")
        )
    policy: Policy
    if isinstance(agent, BestMoveAgent):
        policy = solution if agent.solution.expected_score == solution.expected_score else agent.solution
    else:
        policy = _Questioner(agent, solution)
    totals = carry(solution, policy, progress)
    result = from_means(agent, solution, totals.distribution, vars(totals))
    result["distribution"] = totals.distribution.tolist()
    return result


class _Questioner:
    """Asks an agent for its moves, and refuses one that answers the same question in two ways.

    A question is a whole batch, since a network's rounding may depend on the batch's size.
    """

    def __init__(self, agent: BaseAgent, solution: Solution) -> None:
        self.rules, self._agent, self._calls = agent.rules, agent, count()
        self._answers: list[tuple[Positions, Ints]] = []
        # Real games, game by game and then backwards, show up an agent that remembers what came before.
        list(play(self, solution, PROBE_GAMES, seed_key(0, Purpose.VALIDATION), at_once=1))
        for positions, actions in reversed(self._answers):
            self._require_again(positions, actions)

    def __call__(self, positions: Positions) -> Ints:
        answers = []
        for first in range(0, len(positions), BATCH):
            answers.append(self._ask(part := positions[first : first + BATCH]))
            if next(self._calls) % RECHECK == 0:
                self._require_again(part, answers[-1])
        return np.concatenate(answers)

    def act(self, positions: Positions, mask: Mask, draws: Draws) -> Ints:
        self._answers.append((positions, self._ask(positions)))
        return self._answers[-1][1]

    def _ask(self, positions: Positions) -> Ints:
        return self._agent.act(
            positions, action_masks(self.rules, positions.states), np.zeros(len(positions))
        )

    def _require_again(self, positions: Positions, actions: Ints) -> None:
        again = self._ask(positions)
        for row in np.flatnonzero(again != actions)[:1]:
            position = positions[int(row)]
            first, second = (position.format_move(int(answer[row])) for answer in (actions, again))
            raise InputError(
                f"--exact needs a move that depends on the position alone, but {self._agent.name} chose "
                f"'{first}' and later '{second}' in {position!r}. Leave out --exact."
            )
