"""What a Stable-Baselines3 model learned under, as far as the model shows it.

Our environments label their action space with their rules, mask and target, and a model keeps and saves its
spaces. A model also keeps its last observations, and a live one has its environment, with any wrappers.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import gymnasium
import numpy as np

from yahtzee_env.errors import Argument, InputError
from yahtzee_env.goals import Goal, Observation, Space
from yahtzee_env.rules import PRESETS, Rules, same_card
from yahtzee_env.simulation.arguments import LABEL, Info
from yahtzee_env.simulation.observations import decoded, observe

Model: TypeAlias = Any  # anything with `predict`; what else it has is looked for by name

EXPORTED = "exported"  # in the label of a model that `export` made, which learned on raw observations
# These leave the actions and masks alone. What any wrapper does to observations shows in the last ones.
HARMLESS_WRAPPERS = {
    *("VecMonitor", "VecNormalize", "VecCheckNan", "VecVideoRecorder", "Monitor", "TimeLimit"),
    *("OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo"),
    *("NormalizeReward", "FlattenObservation", "DtypeObservation", "_FinalReward", "_Regret"),
}
NOT_SETTINGS = ("seed", "start_time", "verbose", "tensorboard_log", "num_timesteps", "exploration_rate")
HOW_TO_WRAP = "Give an object whose predict applies the same changes: see docs/your-agent.md."
NORMALISED = (
    "This model learned on observations that VecNormalize or a wrapper changed, and would play wrongly on "
    "raw ones. Load it with its VecNormalize in a .py file, and give file.py:model (see docs/your-agent.md)."
)


def label_of(model: Model) -> Info:
    """The label of the environment that a model last learned in. It is empty if there is none."""
    env = getattr(model, "env", None) if getattr(model, "_last_obs", None) is not None else None
    return dict(getattr(getattr(model if env is None else env, "action_space", None), LABEL, {}))


def rules_of(actions: Space) -> Rules:
    """The rules in an action space's label, or else the first preset that has as many actions."""
    fitting = (name for name in PRESETS if Rules(name).n_actions == getattr(actions, "n", None))
    return Rules(getattr(actions, LABEL, {}).get("rules") or next(fitting, "official"))


def rules_to_play(given: Rules | None, learned: Rules | None) -> Rules:
    """The rules for an agent: those that it learned, unless others are given. Another card is refused."""
    if given and learned and not same_card(learned, given):
        raise InputError(
            f"This agent learned {learned}, whose card differs from that of {given}. Use ",
            Argument("rules", str(learned)),
        )
    return given or learned or Rules()


def require_plain_environment(model: Model, rules: Rules, goal: Goal) -> None:
    """Raise if the model is seen to have learned on other observations or actions than the goal's."""
    for wrapper in _wrappers(getattr(model, "env", None)):
        if (
            issubclass(wrapper, gymnasium.ActionWrapper | gymnasium.ObservationWrapper)
            and wrapper.__name__ not in HARMLESS_WRAPPERS
        ):
            raise InputError(
                f"This model learned through {wrapper.__name__}, which is not applied here. {HOW_TO_WRAP}"
            )
    seen = getattr(model, "_last_obs", None)
    normalizer = getattr(model, "_vec_normalize_env", None)
    if normalizer is not None and normalizer.norm_obs:
        is_unused = seen is None and normalizer.ret_rms.count < 1
        seen = model._last_original_obs
        if model.num_timesteps and (seen is None or is_unused):
            raise InputError(
                "This model has a VecNormalize that it did not learn with. Load its own, or none."
            )
    if seen is not None and not _is_raw(seen):
        raise InputError(NORMALISED)
    if isinstance(seen, np.ndarray) and not _are_observations(seen, rules, goal):
        raise InputError(
            f"The last observations that this model learned on are not those of {rules}, so a wrapper or "
            f"other rules changed them. {HOW_TO_WRAP}"
        )


def doubts(model: Model) -> list[str]:
    """Warnings of what a model does not show, though its score depends on it."""
    if getattr(model, "num_timesteps", None) == 0:  # it has learned nothing
        return []
    label = label_of(model)
    found = [] if label else ["This model does not record its rules or mask, so they may differ from these."]
    unknown = [
        kind.__name__
        for kind in _wrappers(getattr(model, "env", None))
        if kind.__name__ not in HARMLESS_WRAPPERS and not issubclass(kind, gymnasium.RewardWrapper)
    ]
    if unknown:
        found.append(
            f"This model learned through {', '.join(unknown)}, which is not applied here. If that changes "
            f"actions or masks, this is not the model's score. {HOW_TO_WRAP}"
        )
    shows_observations = any(
        getattr(model, name, None) is not None for name in ("_last_obs", "_vec_normalize_env")
    )
    if not (shows_observations or label.get(EXPORTED)):
        found.append(
            "A bare policy, or a model that was loaded with an environment, does not show what it observed "
            f"in training. If VecNormalize or wrappers changed that, this is not its score. {HOW_TO_WRAP}"
        )
    return found


def settings_of(attributes: Mapping[str, object]) -> dict[str, object]:
    """A model's hyperparameters: those of its attributes that are public, and plain numbers or text."""
    return {
        name: value
        for name, value in attributes.items()
        if isinstance(value, int | float | str) and name[0] != "_" and name not in NOT_SETTINGS
    }


def _is_raw(seen: Observation) -> bool:
    """Whether observations have the types and bounds of the environment's own."""
    if isinstance(seen, dict):
        return all(np.asarray(value).dtype.kind != "f" for value in seen.values())
    return bool(((seen >= 0) & (seen <= 1)).all())


def _are_observations(seen: Observation, rules: Rules, goal: Goal) -> bool:
    """Whether each of these vectors is just what the environment gives in some position."""
    with suppress(IndexError, ValueError):
        vectors = seen.reshape(-1, *goal.space(rules, "vector").shape or ())[:256].astype(np.float32)
        return np.allclose(observe(goal, decoded(goal, rules, vectors)), vectors, atol=1e-3)
    return False


def _wrappers(env: Model) -> list[type]:
    """The classes of the wrappers around a Stable-Baselines3 `VecEnv`, and around its first game."""
    layers: list[type] = []
    while hasattr(type(env), "getattr_recursive"):  # a `VecEnvWrapper`
        layers.append(type(env))
        env = env.venv
    single = getattr(env, "envs", [None])[0]
    while isinstance(single, gymnasium.Wrapper):
        layers.append(type(single))
        single = single.env
    if not getattr(env, "closed", True):  # its games are in other processes, and only this can be asked
        layers += [gymnasium.ActionWrapper] if any(env.env_is_wrapped(gymnasium.ActionWrapper)) else []
    return layers
