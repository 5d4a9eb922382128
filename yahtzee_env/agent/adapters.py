"""A user's model or function, as an agent. Whatever it does wrong is reported with the position."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import index
from typing import Any

import numpy as np
from gymnasium import spaces

from yahtzee_env.agent.base import BaseAgent, Mode
from yahtzee_env.encoding.actions import action_layout
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import Argument, InputError, quoted
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import DEFAULT_TARGET, PRESETS, Rules
from yahtzee_env.simulation.match_observation import PLAYERS, WITH_TARGET, match_space, observe, one_by_one
from yahtzee_env.support.users_code import describe_exception

NORMALISED = (
    "This model learned on observations that VecNormalize or a wrapper changed, and would play wrongly on "
    "raw ones. Load it with its VecNormalize in a .py file, and give file.py:model (see docs/your-agent.md)."
)
BATCH_TRIES = 3  # a model that fails on its first batches is taken to want one observation at a time


class NoActionError(InputError):
    """A user's agent gave something that is not an action."""


class FunctionAgent(BaseAgent):
    """An agent made of a function from a `Position` to an action.

    A function with an argument `card` also gets its own whole card, one with `rivals` gets theirs,
    and one with `needed` gets the points that its target still needs.
    """

    mode = Mode(masked=False)
    mode_name = "as the function returns"
    _asks_for: tuple[str, ...] = ()

    def __init__(self, function: Callable[..., int], rules: Rules) -> None:
        super().__init__(rules)
        self._function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        with suppress(ValueError):  # a compiled function may have no signature
            after_position = list(inspect.signature(function).parameters)[1:]
            self._asks_for = tuple(name for name in ("card", "rivals", "needed") if name in after_position)

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        actions = [
            _checked_call(position, partial(self._function, **self._keywords(positions, row)), position)
            for row, position in enumerate(positions)
        ]
        return np.array(actions, np.int64)

    def users_object(self) -> Any:
        return self._function

    def _keywords(self, positions: Positions, row: int) -> dict[str, Any]:
        """The keyword arguments that the function asks for, in one of these positions."""
        if not self._asks_for:
            return {}
        known: dict[str, Any] = {}
        if "needed" in self._asks_for:
            known["needed"] = int(positions.points_needed(self.name)[row])
        if positions.cards:
            card, *rivals = positions.cards(row)
            known |= {"card": card, "rivals": tuple(rivals)}
        elif not (positions.standings and positions.standings.players > 1):
            known["rivals"] = ()
        if not known.keys() >= set(self._asks_for):
            raise InputError(
                f"{self.name} asks for whole cards, which neither an observation nor exact evaluation has. "
                "Let it play games, in evaluate or duel, or as an environment's opponent."
            )
        return {name: known[name] for name in self._asks_for}


class ModelAgent(BaseAgent):
    """An agent made of an object with Stable-Baselines3's `predict`.

    `predict` gets the mask only if it takes one. It is given a batch of observations. If that fails, it is
    given them one at a time, which either suits it or finds the position at fault. A model that is
    attached to a `VecNormalize` gets its observations normalised by it.
    """

    _batch_worked = False
    _batch_failures: tuple[str, ...] = ()  # the first few

    def __init__(self, model: Any, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self.name = type(model).__name__
        self._model = model
        parameters = inspect.signature(model.predict).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        self._takes = {name for name in ("deterministic", "action_masks") if takes_any or name in parameters}
        self.can_sample = "deterministic" in self._takes
        self.can_change_mask = self.learned_masked = "action_masks" in self._takes
        self.mode = Mode(masked=self.learned_masked)
        self._kind, self._players = _observation_kind(getattr(model, "observation_space", None), rules)
        if self._players == WITH_TARGET:
            self.target = DEFAULT_TARGET
        self._normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        if self._normalizer is None and not _is_raw(getattr(model, "_last_obs", None)):
            raise InputError(NORMALISED)

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        observations = self._observations(positions)
        sampled = draws is not None
        if self._batch_worked or len(self._batch_failures) < BATCH_TRIES:
            try:
                return self._predict_batch(len(positions), observations, mask, sampled)
            except (Exception, SystemExit) as error:
                self._batch_failures = (*self._batch_failures, describe_exception(error))[:BATCH_TRIES]
        masks = [None] * len(positions) if mask is None else mask
        rows = zip(positions, one_by_one(observations), masks, strict=True)
        chosen = [_checked_call(position, self._predict, *row, sampled) for position, *row in rows]
        return np.array(chosen, np.int64)

    def users_object(self) -> Any:
        return self._model

    def warnings(self) -> list[str]:
        if not (self._batch_worked and self._batch_failures):
            return super().warnings()
        failure = (
            f"predict failed on a batch, and was asked again a position at a time: {self._batch_failures[0]}."
        )
        return [*super().warnings(), failure]

    def _predict_batch(self, count: int, observations: Any, mask: Mask | None, sampled: bool) -> Ints:
        actions = np.asarray(self._predict(observations, mask, sampled))
        in_range = (actions >= 0) & (actions < action_layout(self.rules).size)
        if actions.shape != (count,) or actions.dtype.kind not in "iu" or not in_range.all():
            raise InputError("it did not give an action for each observation")
        self._batch_worked |= count > 1
        return actions.astype(np.int64)

    def _observations(self, positions: Positions) -> Any:
        if self._players == WITH_TARGET:
            positions = Positions(self.rules, positions.states, needed=positions.points_needed(self.name))
        elif not self._players:
            positions = Positions(self.rules, positions.states)
        elif not positions.standings or positions.standings.players != self._players:
            raise InputError(f"{self.name} learned games of {self._players} players, and can play no others.")
        else:
            positions = Positions(self.rules, positions.states, positions.standings)
        observations = observe(positions, self._kind)
        return observations if self._normalizer is None else self._normalizer.normalize_obs(observations)

    def _predict(self, observations: Any, mask: Mask | None, sampled: bool) -> Any:
        given = {"deterministic": not sampled, "action_masks": mask}
        result = self._model.predict(observations, **{name: given[name] for name in self._takes})
        if not isinstance(result, tuple):
            return result
        if result[1:] and result[1] is not None:
            raise InputError("predict returned a state, but an agent must choose from the position alone")
        return result[0]


def as_agent(agent: Any, rules: Rules, seed: int | None = None) -> BaseAgent:
    """An agent itself, or one made of a model with `predict` or of a function."""
    if isinstance(agent, BaseAgent):
        return agent.under(rules)
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class. Give an instance of it, or a function.")
    if callable(getattr(agent, "predict", None)):
        return ModelAgent(agent, rules, seed)
    if callable(agent):
        return FunctionAgent(agent, rules)
    raise InputError(f"Expected an agent, its name, a model with predict or a function, not {quoted(agent)}.")


def _checked_call(position: Position, function: Callable[..., Any], *arguments: Any) -> int:
    """Call a user's code for its action. If it raises or gives no action, the error names the position."""
    try:
        result = function(*arguments)
    except (Exception, SystemExit) as error:
        raise InputError(f"The agent raised {describe_exception(error)}, in {position!r}.") from error
    try:
        action = -1 if isinstance(result, bool) else index(np.squeeze(result) if np.ndim(result) else result)
    except (TypeError, ValueError):
        action = -1
    last = action_layout(position.rules).size - 1
    if not 0 <= action <= last:
        fix = " position.parse_move(text) turns words into one." if isinstance(result, str) else ""
        raise NoActionError(
            f"The agent must give one whole-number action from 0 to {last}, "
            f"but gave {quoted(result)} in {position!r}.{fix}"
        )
    return action


def _observation_kind(space: Any, rules: Rules) -> tuple[str, int]:
    """Whether a model's observation space is our "vector" or "dict", and how many players it shows.

    Of a vector, only the size must agree with ours, and not the bounds.
    """
    kind = "dict" if isinstance(space, spaces.Dict) else "vector"

    def fits(rules: Rules, players: int) -> bool:
        ours = match_space(rules, kind, players)
        return bool(space == ours if kind == "dict" else getattr(space, "shape", None) == ours.shape)

    for players in PLAYERS:
        if space is None or fits(rules, players):
            return kind, players
    theirs, ours = (getattr(s, "shape", None) or quoted(s) for s in (space, match_space(rules, kind, 0)))
    cause = f"This model's observation is {theirs}, but under {rules} it is {ours}. "
    for preset in PRESETS:
        if any(fits(Rules(preset), players) for players in PLAYERS):
            raise InputError(cause, "Pass its rules, such as ", Argument("rules", preset))
    raise InputError(cause, "Wrap it in a function that builds its observation.")


def _is_raw(observations: Any) -> bool:
    """Whether the last observations that a model learned on, if any, could be the environment's own."""
    if isinstance(observations, dict):
        return all(np.asarray(value).dtype.kind != "f" for value in observations.values())
    return observations is None or bool(((observations >= 0) & (observations <= 1)).all())
