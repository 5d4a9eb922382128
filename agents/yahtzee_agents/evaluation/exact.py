"""An agent's results without sampling, if its move depends on the position alone."""

from collections.abc import Callable
from itertools import count

import numpy as np

from yahtzee_agents.evaluation.results import Evaluation, add_goal, from_means
from yahtzee_agents.evaluation.rollouts import play
from yahtzee_agents.evaluation.summary import best_figure
from yahtzee_agents.players.solver_agents import BestMoveAgent
from yahtzee_agents.players.text import AskingAgent
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Draws, Purpose, seed_key
from yahtzee_env.encoding.states import Ints, Mask, action_masks
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.goals import Goal
from yahtzee_env.position import Positions
from yahtzee_env.solver.forward import Policy, exact_totals
from yahtzee_env.solver.judges import Judge

BATCH = 2048  # positions at a time, so that a network's layers stay in the cache
PROBE_GAMES = 30
RECHECK = 50  # one batch in this many is asked twice
NEEDS = "Exact evaluation needs a move that depends on the position alone"


def evaluate_exactly(agent: BaseAgent, judge: Judge[Goal], progress: Callable[[float], None]) -> Evaluation:
    """Weigh every position that the agent can reach. `progress` is called with the share done."""
    if isinstance(agent, AskingAgent):
        raise InputError(
            "Exact evaluation asks millions of questions. Leave out ", Argument("exact", True), "."
        )
    if agent.mode.sampled:
        or_sample = [" or ", Argument("sample", True)] if agent.can_sample else []
        raise InputError(
            f"{NEEDS}, but {agent.name} plays by chance. Leave out ", Argument("exact", True), *or_sample, "."
        )
    solution = judge.solution
    policy: Policy
    if isinstance(agent, BestMoveAgent):
        policy = solution if agent.solution.expected_score == solution.expected_score else agent.solution
    else:
        policy = _CheckedPolicy(agent, judge)
    totals = exact_totals(solution, policy, progress)
    result = from_means(agent, solution.expected_score, totals.distribution, vars(totals))
    result["distribution"] = totals.distribution.tolist()
    add_goal(result, judge.goal, totals.distribution, best_figure(judge), regret=None, error=0.0)
    return result


class _CheckedPolicy(BaseAgent):
    """Asks an agent for its moves, and refuses one that answers the same question in two ways.

    A question is a whole batch, since a network's rounding may depend on the batch's size.
    """

    def __init__(self, agent: BaseAgent, judge: Judge[Goal]) -> None:
        super().__init__(agent.rules)
        self._agent = agent
        self._calls = count()
        self._answers: list[tuple[Positions, Ints]] = []
        # Real games, game by game and then backwards, show up an agent that remembers what came before.
        list(play(self, judge, PROBE_GAMES, seed_key(0, Purpose.VALIDATION), at_once=1))
        for positions, actions in reversed(self._answers):
            self._require_same_answer(positions, actions)

    def __call__(self, positions: Positions) -> Ints:
        answers = []
        for first in range(0, len(positions), BATCH):
            answers.append(self._ask(part := positions[first : first + BATCH]))
            if next(self._calls) % RECHECK == 0:
                self._require_same_answer(part, answers[-1])
        return np.concatenate(answers)

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        positions = Positions(self.rules, positions.states)  # without cards or totals, as it will be asked
        self._answers.append((positions, self._ask(positions)))
        return self._answers[-1][1]

    def _ask(self, positions: Positions) -> Ints:
        return self._agent.act(
            positions, action_masks(self.rules, positions.states), np.zeros(len(positions))
        )

    def _require_same_answer(self, positions: Positions, actions: Ints) -> None:
        again = self._ask(positions)
        for row in np.flatnonzero(again != actions)[:1]:
            position = positions[int(row)]
            first, second = (position.format_move(int(answer[row])) for answer in (actions, again))
            raise InputError(
                f"{NEEDS}, but {self._agent.name} chose '{first}' and later '{second}' in {position!r}. ",
                "Leave out ",
                Argument("exact", True),
                ".",
            )
