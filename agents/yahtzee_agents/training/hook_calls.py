"""Calling a run's hooks, so that a wrong result or an exception gets one line that names the hook."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList

from yahtzee_agents.configuration.settings import NETWORK_HOOKS
from yahtzee_agents.plugins.faults import blamed
from yahtzee_agents.plugins.hooks import Hook, Hooks
from yahtzee_agents.ppo.algorithm import DivergedError
from yahtzee_agents.ppo.games import Reward
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.rules import Rules
from yahtzee_env.simulation.arguments import Start, Starts


def checked_reward(hook: Hook) -> Reward:
    def reward(points: Floats, *arrays: Array) -> Floats:
        given = hook(points.copy(), *(array.copy() for array in arrays))  # it may change them in place
        try:
            rewards = np.asarray(given, np.float32)
        except (RuntimeError, TypeError, ValueError):
            raise hook.fault(f"must return an array of numbers, not {quoted(given)}") from None
        if rewards.shape != points.shape:
            got = "None" if given is None else f"shape {rewards.shape}"
            raise hook.fault(f"must return a reward for each game, with shape {points.shape}, not {got}")
        if not np.isfinite(rewards).all():
            raise hook.fault("returned NaN or infinity")
        return rewards

    return reward


def checked_starts(hook: Hook, rules: Rules, progress: Callable[[], float]) -> Starts:
    """The environment's `starts`. `progress` gives the share of the run that is done."""

    def starts(rng: np.random.Generator) -> Mapping[str, object] | None:
        options: Mapping[str, object] | None = hook(rng, progress())
        try:
            Start.checked(rules, options)
        except InputError as error:
            raise hook.fault(f"gave {quoted(options)}. {str(error).rstrip('.')}") from None
        return options

    return starts


def make_callback(hook: Hook) -> None:
    """Replace a hook that makes a callback, or a list of them, with the callback."""
    made = hook.thing if isinstance(hook.thing, BaseCallback | list) else hook()
    if isinstance(made, list) and all(isinstance(item, BaseCallback) for item in made):
        made = CallbackList(made)
    if not isinstance(made, BaseCallback):
        raise hook.fault(f"must be a Stable-Baselines3 callback, or make one, not {quoted(made)}")
    hook.thing = made


class GuardedCallback:
    """Passes each call on to a hook's callback, within the hook's guard."""

    def __init__(self, hook: Hook) -> None:
        self._hook = hook

    def __getattr__(self, name: str) -> object:
        return blamed(str(self._hook), self._hook.thing)(getattr(self._hook.thing, name))


@contextmanager
def blamed_on_network(hooks: Hooks) -> Iterator[None]:
    """Our own code fails only if a user's network has given it something wrong, such as a NaN gradient."""
    hook = next((hooks[key] for key in NETWORK_HOOKS if key in hooks), None)
    try:
        yield
    except Exception as error:
        if hook and isinstance(error, DivergedError):
            raise hook.fault(
                "made the weights NaN or huge. Check its gradients, or lower learning_rate"
            ) from None
        if hook is None or isinstance(error, InputError):
            raise
        with hook.guard():
            raise
