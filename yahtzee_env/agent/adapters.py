"""A user's model or function, as an agent. Whatever it does wrong is reported with the position."""

import inspect
import traceback
from collections.abc import Callable
from contextlib import suppress
from operator import index
from typing import Any

import numpy as np
from gymnasium import spaces

from yahtzee_env.base_agent import BaseAgent, Mode
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.luck import Draws
from yahtzee_env.match_observation import PLAYERS, match_space, observe, one_by_one
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import PRESETS, Rules
from yahtzee_env.states import Ints, Mask

NORMALISED = (
    "This model learned on observations that VecNormalize or a wrapper changed, and would play wrongly on "
    "raw ones. Load it with its VecNormalize in a .py file, and give file.py:model (see docs/your-agent.md)."
)


class FunctionAgent(BaseAgent):
    """A function from a `Position` to an action."""

    mode = Mode(masked=False)
    mode_name = "as the function returns"

    def __init__(self, function: Callable[[Position], int], rules: Rules) -> None:
        super().__init__(rules)
        self._function, self.name = function, getattr(function, "__name__", type(function).__name__)

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        return np.array([_asked(position, self._function, position) for position in positions], np.int64)


class ModelAgent(BaseAgent):
    """An object with Stable-Baselines3's `predict`. It gets the mask only if it takes one.

    It is given a batch. If that fails, it is given one observation at a time from then on, which either
    suits it or finds the position at fault. One that is attached to a `VecNormalize` sees through it.
    """

    def __init__(self, model: Any, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self._model, self._takes_batches, self.name = model, True, type(model).__name__
        parameters = inspect.signature(model.predict).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        self._takes = {name for name in ("deterministic", "action_masks") if takes_any or name in parameters}
        self.can_sample = "deterministic" in self._takes
        self.can_change_mask = self.learned_masked = "action_masks" in self._takes
        self.mode = Mode(masked=self.learned_masked)
        self._kind, self._players = _observation_kind(getattr(model, "observation_space", None), rules)
        self._normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        if self._normalizer is None and not _is_raw(getattr(model, "_last_obs", None)):
            raise InputError(NORMALISED)

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        seen, sampled = self._observations(positions), draws is not None
        if self._takes_batches:
            with suppress(Exception, SystemExit):
                actions = np.asarray(self._predict(seen, offer, sampled))
                in_range = (actions >= 0) & (actions < N_HOLDS + len(self.rules.boxes))
                if actions.shape == (len(positions),) and actions.dtype.kind in "iu" and in_range.all():
                    return actions.astype(np.int64)
            self._takes_batches = False
        rows = zip(
            positions, one_by_one(seen), [None] * len(positions) if offer is None else offer, strict=True
        )
        return np.array([_asked(position, self._predict, *row, sampled) for position, *row in rows], np.int64)

    def _observations(self, positions: Positions) -> Any:
        if not self._players:
            positions = Positions(self.rules, positions.states)
        elif not positions.standings or positions.standings.players != self._players:
            raise InputError(f"{self.name} learned games of {self._players} players, and can play no others.")
        seen = observe(positions, self._kind)
        return seen if self._normalizer is None else self._normalizer.normalize_obs(seen)

    def _predict(self, seen: Any, offer: Mask | None, sampled: bool) -> Any:
        given = {"deterministic": not sampled, "action_masks": offer}
        result = self._model.predict(seen, **{name: given[name] for name in self._takes})
        if not isinstance(result, tuple):
            return result
        if result[1:] and result[1] is not None:
            raise InputError("predict returned a state, but an agent must choose from the position alone")
        return result[0]


def adapted(agent: Any, rules: Rules, seed: int | None = None) -> BaseAgent:
    if isinstance(agent, BaseAgent):
        if agent.rules != rules:
            raise InputError(
                f"This agent was loaded for {agent.rules}, not {rules}. Load it with those rules."
            )
        return agent
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class. Give an instance of it, or a function.")
    if callable(getattr(agent, "predict", None)):
        return ModelAgent(agent, rules, seed)
    if callable(agent):
        return FunctionAgent(agent, rules)
    raise InputError(f"Expected an agent, its name, a model with predict or a function, not {quoted(agent)}.")


def described(error: BaseException) -> str:
    """An exception from a user's code, on one line, with where it was raised."""
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({error.filename}, line {error.lineno})"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not any(part in f.filename for part in ("-packages", "yahtzee_", "<froz"))]
    where = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500].rstrip('.')}{where}"


def _asked(position: Position, function: Callable[..., Any], *arguments: Any) -> int:
    try:
        result = function(*arguments)
    except (Exception, SystemExit) as error:
        raise InputError(f"The agent raised {described(error)}, in {position!r}.") from error
    try:
        action = -1 if isinstance(result, bool) else index(np.squeeze(result) if np.ndim(result) else result)
    except (TypeError, ValueError):
        action = -1
    last = N_HOLDS + len(position.rules.boxes) - 1
    if not 0 <= action <= last:
        fix = " position.parse_move(text) turns words into one." if isinstance(result, str) else ""
        raise InputError(
            f"The agent must give one whole-number action from 0 to {last}, "
            f"but gave {quoted(result)} in {position!r}.{fix}"
        )
    return action


def _observation_kind(space: Any, rules: Rules) -> tuple[str, int]:
    """The kind, and how many players it shows. Of a vector only the size must agree, not the bounds."""
    kind = "dict" if isinstance(space, spaces.Dict) else "vector"

    def fits(rules: Rules, players: int) -> bool:
        ours = match_space(rules, kind, players)
        return bool(space == ours if kind == "dict" else getattr(space, "shape", None) == ours.shape)

    for players in PLAYERS:
        if space is None or fits(rules, players):
            return kind, players
    fitting = next(
        (preset for preset in PRESETS for players in PLAYERS if fits(Rules(preset), players)), None
    )
    fix = (
        f"Pass its rules, such as --rules {fitting}"
        if fitting
        else "Wrap it in a function that builds its observation."
    )
    theirs, ours = (getattr(s, "shape", None) or quoted(s) for s in (space, match_space(rules, kind, 0)))
    raise InputError(f"This model's observation is {theirs}, but under {rules} it is {ours}. {fix}")


def _is_raw(observations: Any) -> bool:
    """Whether the last observations that a model learned on, if any, could be the environment's own."""
    if isinstance(observations, dict):
        return all(np.asarray(value).dtype.kind != "f" for value in observations.values())
    return observations is None or bool(((observations >= 0) & (observations <= 1)).all())
