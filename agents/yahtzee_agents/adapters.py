"""A user's model or function, as an agent."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from yahtzee_env.agent import Agent
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.observation import as_dict, encoder, observation_space
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask


class ModelAgent:
    """An object with Stable-Baselines3's `predict`. It gets the mask only if it takes one.

    A model that is attached to a `VecNormalize` sees its observations through it.
    """

    def __init__(self, model: Any, rules: Rules) -> None:
        self.rules, self._model = rules, model
        parameters = inspect.signature(model.predict).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        self._takes = [name for name in ("deterministic", "action_masks") if takes_any or name in parameters]
        self._normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        space = getattr(model, "observation_space", None)
        self._kind = "dict" if isinstance(space, spaces.Dict) else "vector"
        if space is not None and space != observation_space(rules, self._kind):
            raise InputError(
                f"This model's observation is not that of Yahtzee-v0 under {rules}. Pass its rules."
            )

    def act(self, positions: Positions, mask: Mask, rng: np.random.Generator) -> Ints:
        states = positions.states
        seen = as_dict(self.rules, *states) if self._kind == "dict" else encoder(self.rules).encode(states)
        if self._normalizer is not None:
            seen = self._normalizer.normalize_obs(seen)
        offered = {"deterministic": True, "action_masks": mask}
        result = self._model.predict(seen, **{name: offered[name] for name in self._takes})
        return _checked(result[0] if isinstance(result, tuple) else result, len(positions))


class FunctionAgent:
    """A function from a `Position` to an action."""

    def __init__(self, function: Callable[[Position], int], rules: Rules) -> None:
        self.rules, self._function = rules, function

    def act(self, positions: Positions, mask: Mask, rng: np.random.Generator) -> Ints:
        return _checked([self._function(position) for position in positions], len(positions))


def adapted(agent: Any, rules: Rules) -> Agent:
    if hasattr(agent, "predict"):
        return ModelAgent(agent, rules)
    if callable(agent):
        return FunctionAgent(agent, rules)
    raise InputError(f"Expected an agent, its name, a model with predict or a function, not {quoted(agent)}.")


def _checked(result: Any, count: int) -> Ints:
    actions = np.asarray(result)
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise InputError(
            f"The agent must give each position one whole-number action, but gave {quoted(result)}."
        )
    return actions
