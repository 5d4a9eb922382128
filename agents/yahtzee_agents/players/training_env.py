"""What a Stable-Baselines3 model learned under, as far as the model shows it.

Our environments label their action space with their rules and mask, and a model keeps and saves its spaces.
A model also keeps its last observations, and a live one has its environment, with any wrappers.
"""

from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np

from yahtzee_env.rules import PRESETS, Rules
from yahtzee_env.simulation.arguments import LABEL
from yahtzee_env.simulation.match_observation import decoded, observe

EXPORTED = "exported"  # in the label of a model that `export` made, which learned on raw observations
# These leave the observations, actions and masks alone, or are allowed for.
KNOWN_WRAPPERS = {
    *("VecMonitor", "VecNormalize", "VecCheckNan", "VecVideoRecorder"),
    *(
        "Monitor",
        "TimeLimit",
        "OrderEnforcing",
        "PassiveEnvChecker",
        "RecordEpisodeStatistics",
        "RecordVideo",
    ),
    *("RewardWrapper", "NormalizeReward", "_FinalReward", "_Regret"),
}
HOW_TO_WRAP = "docs/your-agent.md shows how to evaluate it with them."


def label_of(model: Any) -> dict[str, Any]:
    """The label of the environment that a model last learned in. It is empty if there is none."""
    has_played_there = (
        getattr(model, "_last_obs", None) is not None and getattr(model, "env", None) is not None
    )
    label: dict[str, Any] = getattr((model.env if has_played_there else model).action_space, LABEL, {})
    return label


def likely_rules(label: dict[str, Any], n_actions: int | None) -> Rules:
    """The rules in a label, or else the first preset with this many actions."""
    fitting = (name for name in PRESETS if Rules(name).n_actions == n_actions)
    return Rules(label.get("rules") or next(fitting, "official"))


def doubts(model: Any, rules: Rules) -> list[str]:
    """The warnings for a model that is to play under these rules, on the environment's own observations."""
    if getattr(model, "num_timesteps", None) == 0:  # it has learned nothing
        return []
    label = label_of(model)
    found = []
    if not label:
        found.append(f"This model does not record its rules or mask. It is taken to have learned {rules}.")
    if wrappers := _unknown_wrappers(getattr(model, "env", None)):
        found.append(
            f"This model learned through {', '.join(wrappers)}, which is not applied here. If that changes "
            f"observations, actions or masks, this is not the model's score. {HOW_TO_WRAP}"
        )
    elif problem := _observation_problem(model, Rules(label["rules"]) if label else rules, label):
        found.append(f"{problem} {HOW_TO_WRAP}")
    return found


def _observation_problem(model: Any, rules: Rules, label: dict[str, Any]) -> str | None:
    normalizer = getattr(model, "_vec_normalize_env", None)
    seen = getattr(model, "_last_obs", None)
    if normalizer is not None and normalizer.norm_obs:
        seen = model._last_original_obs
        if seen is None or normalizer.ret_rms.count < 1:
            return "This model has a VecNormalize that it did not learn with, so this is not its score."
    if seen is None and not label.get(EXPORTED):
        return (
            "A bare policy, or a model that was loaded with an environment, does not show what it observed "
            "in training. If VecNormalize or wrappers changed that, this is not its score."
        )
    if isinstance(seen, np.ndarray) and not _is_an_observation(seen, rules, model.observation_space.shape):
        return (
            f"The last observations that this model learned on are not those of {rules}, "
            "so this is not its score. Wrappers or other rules changed them."
        )
    return None


def _is_an_observation(seen: Any, rules: Rules, shape: tuple[int]) -> bool:
    """Whether each of these vectors is just what the environment gives in some position."""
    with suppress(IndexError, ValueError):
        vectors = seen.reshape(-1, *shape)[:256].astype(np.float32)
        return np.allclose(observe(decoded(rules, vectors), "vector"), vectors, atol=1e-3)
    return False


def _unknown_wrappers(env: Any) -> list[str]:
    layers = []
    while hasattr(type(env), "getattr_recursive"):  # a `VecEnvWrapper`
        layers.append(type(env))
        env = env.venv
    single = getattr(env, "envs", [None])[0]
    while isinstance(single, gymnasium.Wrapper):
        layers.append(type(single))
        single = single.env
    if not getattr(env, "closed", True):  # its games are in other processes, and only this can be asked
        layers += [gymnasium.ActionWrapper] if any(env.env_is_wrapped(gymnasium.ActionWrapper)) else []
    return [kind.__name__ for kind in layers if not _is_known(kind)]


def _is_known(kind: type) -> bool:
    return kind.__name__ in KNOWN_WRAPPERS or issubclass(kind, gymnasium.RewardWrapper)
