"""An object with Stable-Baselines3's `predict`, as an agent."""

import inspect
from contextlib import suppress
from functools import partial
from typing import Self

import numpy as np
from gymnasium import spaces

from yahtzee_env.agent import learned_under
from yahtzee_env.agent.base import BaseAgent, Mode
from yahtzee_env.agent.functions import OTHER_RULES, checked_call
from yahtzee_env.agent.learned_under import Model
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import Argument, InputError, quoted
from yahtzee_env.goals import OBSERVED, POINTS, Goal, Observation, Space, TargetLike, Win, goal_of
from yahtzee_env.position import Positions
from yahtzee_env.rules import PRESETS, Rules
from yahtzee_env.simulation.observations import observe, one_by_one
from yahtzee_env.support.users_code import describe_exception

KEYWORDS = ("deterministic", "action_masks", "state", "episode_start")  # `predict` gets those that it takes
OUR_KEYWORDS = ("scores", "positions")  # it must name these, since it may pass `**kwargs` on to another model


class ModelAgent(BaseAgent):
    """An agent made of an object with `predict`. It plays as it learned, as far as the model shows that.

    `predict` is given a batch of observations. If that fails, it is given them one at a time, which either
    suits it or finds the position at fault.
    """

    def __init__(self, model: Model, rules: Rules | None, seed: int | None = None) -> None:
        label = learned_under.label_of(model)
        self.trained_under = Rules(label["rules"]) if label else None
        super().__init__(learned_under.rules_to_play(rules, self.trained_under), seed)
        self.name = type(model).__name__
        self._model = model
        parameters = inspect.signature(model.predict).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        self._takes = {name for name in KEYWORDS if takes_any or name in parameters}
        self._takes |= set(list(parameters)[1:]) & set(OUR_KEYWORDS)  # the first is for the observations
        self.takes_scores = "scores" in self._takes
        self.may_remember = bool(self._takes & {"state", "episode_start"})
        self.can_sample = "deterministic" in self._takes
        self.can_change_mask = self.learned_masked = "action_masks" in self._takes
        self.mode = Mode(masked=self.learned_masked)
        self.distinct_holds = label.get("distinct_holds", True)
        self._kind, seen = _observation_kind(getattr(model, "observation_space", None), self.rules)
        self.trained_for = goal_of(label.get("target"))
        self.goal = goal_of(label.get("target", seen.target))
        self._sees = (
            self.goal if type(self.goal) is type(seen) else seen
        )  # the goal whose observation it takes
        self.watches_rivals = isinstance(seen, Win)
        self._normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        learned_under.require_plain_environment(model, self.trained_under or self.rules, seen)

    def aiming_at(self, target: TargetLike) -> Self:
        aiming = super().aiming_at(target)
        if type(aiming.goal) is type(self._sees):
            aiming._sees = aiming.goal
        return aiming

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        observations = self.observations(positions)
        first, state = self.recalled(positions)
        given = {"deterministic": draws is None, "action_masks": mask, "state": state, "episode_start": first}
        given["positions"] = positions
        if self.takes_scores:
            given["scores"] = np.array(self.known_totals(positions.totals))
        try:
            actions, memory = self._predict(observations, given)
            actions = np.asarray(actions)
            if actions.shape != (len(positions),) or actions.dtype.kind not in "iu":
                raise InputError("predict did not give an action for each observation")
            np.ravel_multi_index([actions], [self.rules.n_actions])  # it refuses one that is out of range
        except (Exception, SystemExit) as error:
            if state is not None:
                raise InputError(f"The agent raised {describe_exception(error)}.") from error
            return self._choose_one_by_one(positions, observations, given)
        self.remember(positions, memory)
        return actions.astype(np.int64)

    def observations(self, positions: Positions) -> Observation:
        """The positions as the model observes them, through its `VecNormalize` if it has one."""
        if self._sees.target is not None:
            self.known_totals(positions.totals)
        observations = observe(self._sees, positions, self._kind)
        return observations if self._normalizer is None else self._normalizer.normalize_obs(observations)

    def recalled(self, positions: Positions) -> tuple[Mask, Observation]:
        """Whether each position is its game's first, and the state that the model last returned in them."""
        if positions.first is None:
            return np.zeros(len(positions), bool), None
        return positions.first, None if positions.first.all() else self.memory

    def remember(self, positions: Positions, memory: object) -> None:
        """Keep the state that the model has returned, for its next move in the same games."""
        if memory is not None and positions.first is None:
            raise InputError(
                f"{self.name} remembers, so it must be given whole games: in evaluate, compare, duel or "
                "watch, without ",
                Argument("exact", True),
                ", or as the opponent in a single environment.",
            )
        self.memory = memory

    def _choose_one_by_one(
        self, positions: Positions, observations: Observation, given: dict[str, Observation]
    ) -> Ints:
        def action_for(row: int, observation: Observation) -> object:
            own = {
                name: value[row] if isinstance(value, np.ndarray | Positions) else value
                for name, value in given.items()
            }
            action, memory = self._predict(observation, own)
            if memory is not None:
                raise InputError("predict returns a state, so it must take a batch of observations")
            return action

        advice = () if self.trained_under else OTHER_RULES
        rows = enumerate(one_by_one(observations))
        return np.array(
            [checked_call(positions[row], partial(action_for, row, seen), *advice) for row, seen in rows]
        )

    def _predict(
        self, observations: Observation, given: dict[str, Observation]
    ) -> tuple[Observation, object]:
        result = self._model.predict(observations, **{name: given[name] for name in self._takes})
        actions, state, *_ = (*result, None) if isinstance(result, tuple) else (result, None)
        return actions, state


def _observation_kind(space: Space | None, rules: Rules) -> tuple[str, Goal]:
    """Whether a model's observation space is our "vector" or "dict", and the goal whose observation it is.

    Of a vector, only the size must agree with ours, and not the bounds.
    """
    kind = "dict" if isinstance(space, spaces.Dict) else "vector"

    def fits(rules: Rules, goal: Goal) -> bool:
        ours = goal.space(rules, kind)
        return bool(space == ours if kind == "dict" else getattr(space, "shape", None) == ours.shape)

    with suppress(StopIteration):
        return kind, next(goal for goal in OBSERVED if space is None or fits(rules, goal))
    theirs, ours = (getattr(s, "shape", None) or quoted(s) for s in (space, POINTS.space(rules, kind)))
    cause = f"This model's observation is {theirs}, but under {rules} it is {ours}. "
    for preset in PRESETS:
        if any(fits(Rules(preset), goal) for goal in OBSERVED):
            raise InputError(cause, "Pass its rules, such as ", Argument("rules", preset))
    raise InputError(cause, "Wrap it in a function that builds its observation.")
