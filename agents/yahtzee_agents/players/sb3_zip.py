"""The model in a Stable-Baselines3 `.zip`.

Its `load` unpickles, which can run any code. But beside each pickle it saves a description as text, which
is enough to build its usual policies and ours again. torch then reads the tensors, and nothing else.
"""

import base64
import io
import json
import pickletools
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
import sb3_contrib
import stable_baselines3
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable import policies as maskable
from sb3_contrib.common.recurrent import policies as recurrent
from sb3_contrib.qrdqn import policies as qrdqn
from stable_baselines3.common import policies
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn import policies as dqn

from yahtzee_agents.ppo.masks import MlpPolicy
from yahtzee_agents.ppo.policy import YahtzeePolicy
from yahtzee_agents.ppo.target_policy import TargetPolicy
from yahtzee_agents.ppo.versus_policy import VersusPolicy
from yahtzee_env.agent.learned_under import Model, rules_of
from yahtzee_env.errors import Argument, InputError, quoted
from yahtzee_env.goals import OBSERVED, Observation, Space
from yahtzee_env.migrations import MOVED, Fields
from yahtzee_env.rules import Rules
from yahtzee_env.simulation.arguments import LABEL
from yahtzee_env.support.users_code import describe_exception

MAX_BYTES = 500_000_000  # unpacked
POLICIES = (
    policies.ActorCriticPolicy,
    policies.MultiInputActorCriticPolicy,
    maskable.MaskableActorCriticPolicy,
    maskable.MaskableMultiInputActorCriticPolicy,
    dqn.DQNPolicy,
    dqn.MultiInputPolicy,
    qrdqn.QRDQNPolicy,
    qrdqn.MultiInputPolicy,
    recurrent.RecurrentActorCriticPolicy,
    recurrent.RecurrentMultiInputActorCriticPolicy,
    MlpPolicy,
    YahtzeePolicy,
    VersusPolicy,
    TargetPolicy,
)
ACTIVATIONS = {
    str(kind): kind
    for kind in (
        torch.nn.Identity,
        *(getattr(torch.nn, name) for name in torch.nn.modules.activation.__all__),
    )
}
PLAIN_KEYS = (
    *("net_arch", "n_quantiles", "share_features_extractor"),
    *("lstm_hidden_size", "n_lstm_layers", "shared_lstm", "enable_critic_lstm"),
    *("reward_scale", "gated", "table_width", "highest_score"),
)
TRAINING_KEYS = ("optimizer_class", "optimizer_kwargs", "ortho_init", "log_std_init", "normalize_images")
PICKLE = ":serialized:"


class CannotRebuildError(InputError):
    """The file's text does not fully describe its policy. The message names what is unknown."""


def model_in(path: Path, rules: Rules | None, trust: bool) -> Model:
    """The policy in a `.zip`, rebuilt from its text. Failing that, with `trust`, the unpickled model."""
    data, weights = _read(path)
    try:
        return _rebuilt(data, weights, rules)
    except CannotRebuildError as error:
        if not trust:
            raise InputError(
                f"{path} cannot be rebuilt exactly without unpickling, because of ",
                error,
                ". Unpickling can run any code: if you trust the file, add ",
                Argument("trust", True),
                ".",
            ) from None
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError):
        raise _damaged(path) from None
    try:
        return _unpickled(path, data)
    except Exception as error:
        raise InputError(
            f"Cannot load {path}: {describe_exception(error)}. Load it in a file.py:name."
        ) from error


def _read(path: Path) -> tuple[Fields, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(archive.getinfo(name).file_size for name in ("data", "policy.pth")) > MAX_BYTES:
                raise InputError(
                    f"{path} unpacks to over {MAX_BYTES // 10**6} MB. Load it in a file.py:name."
                )
            return json.loads(archive.read("data")), archive.read("policy.pth")
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError):
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or is not a model that Stable-Baselines3 saved.")


def _rebuilt(data: Fields, weights: bytes, rules: Rules | None) -> Model:
    kind = _policy_class(data["policy_class"])
    arguments = _arguments(data["policy_kwargs"])
    observations, actions = _spaces(data["observation_space"], data["action_space"], rules)
    if int(arguments.get("n_quantiles", 1)) * actions.n > len(weights):  # before they take memory
        raise CannotRebuildError("layers that differ from its description")
    try:
        tensors = torch.load(io.BytesIO(weights), "cpu", weights_only=True)
    except Exception:  # torch has many errors for a file that holds more than tensors
        raise CannotRebuildError("weights that are damaged, or are more than tensors") from None
    sizes = arguments.get("net_arch"), arguments.get("lstm_hidden_size")
    widths = {int(width) for width in re.findall(r"\d+", str(sizes))}
    try:
        if int(arguments.get("n_lstm_layers", 1)) > len(tensors):
            raise RuntimeError
        if widths - {size for tensor in tensors.values() for size in tensor.shape}:  # before they take memory
            raise RuntimeError
        with torch.random.fork_rng([]):
            policy = kind(observations, actions, lambda remaining: 0.0, **arguments)
        policy.load_state_dict(tensors)
    except RuntimeError:
        raise CannotRebuildError("layers that differ from its description") from None
    # What a model has, for `StockAgent` to check.
    policy._last_obs = _last_observations(data.get("_last_obs"))
    policy._last_original_obs = _last_observations(data.get("_last_original_obs"))
    policy.num_timesteps = data.get("num_timesteps")
    policy.saved_fields = data
    return policy


def _policy_class(text: Fields) -> Model:
    """A class is described by its module and its methods, each of which has the class's name."""
    module = str(text.get("__module__"))
    for kind in POLICIES:
        named = any(str(value).startswith(f"<function {kind.__name__}.") for value in text.values())
        if named and kind.__module__ in MOVED.get(module, [module]):
            return kind
    raise CannotRebuildError(f"its policy, from {quoted(text.get('__module__'))}")


def _arguments(text: Fields) -> Fields:
    arguments = {}
    for key, value in text.items():
        if key == "activation_fn" and str(value) in ACTIVATIONS:
            arguments[key] = ACTIVATIONS[value]
        elif key in PLAIN_KEYS and not isinstance(value, str):
            arguments[key] = value
        elif key not in (":type:", PICKLE, *TRAINING_KEYS) and not _is_default(key, value):
            raise CannotRebuildError(f"its {quoted(key)}, {quoted(value)}")
    return arguments


def _is_default(key: str, value: object) -> bool:
    flatten = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
    return (key, value) == ("features_extractor_class", flatten) or (
        key == "features_extractor_kwargs" and not value
    )


def _spaces(observations: Fields, actions: Fields, rules: Rules | None) -> tuple[Space, Model]:
    if "Discrete'" not in actions[":type:"] or "Multi" in actions[":type:"]:
        raise CannotRebuildError(f"its action space, {quoted(actions[':type:'])}")
    discrete: Space = spaces.Discrete(int(actions["n"]), start=int(actions.get("start", 0)))
    setattr(discrete, LABEL, dict(actions.get(LABEL, {})))
    rules = rules or rules_of(discrete)
    if "Box'" in observations[":type:"]:
        if np.prod(observations["_shape"]) > 10**6:
            raise ValueError
        return spaces.Box(0, 1, tuple(observations["_shape"]), np.float32), discrete
    for goal in OBSERVED:
        if _words(observations.get("spaces")) == _words(ours := goal.space(rules, "dict")):
            return ours, discrete
    raise CannotRebuildError(
        "its observation, which is not the environment's under ", Argument("rules", str(rules))
    )


def _words(space: object) -> list[str]:
    """A dict space's keys and sizes, in order, however its version of Gymnasium printed them."""
    return [
        word for word in re.findall(r"\w+", str(space)) if word not in ("Dict", "OrderedDict", "np", "int64")
    ]


def _last_observations(text: Fields | None) -> Observation:
    """The last observations in training, read without unpickling. They show if they were normalised."""
    if text is None:
        return None
    items = [item for _, item, _ in pickletools.genops(base64.b64decode(text[PICKLE]))]
    dtype = next((item for item in items if item in ("f4", "f8")), "i1")
    values = np.frombuffer(
        max((item for item in items if isinstance(item, bytes | bytearray)), key=len), "u1"
    )
    if "ndarray" in text[":type:"]:
        return values.view(dtype)
    return {"any": np.zeros(1, dtype)}


def _unpickled(path: Path, data: Fields) -> Model:
    """The file does not name its algorithm, but its policy decides how it predicts."""
    policy_class = load_from_zip_file(path, device="cpu")[0]["policy_class"]  # type: ignore[index]
    algorithms: dict[type, Model] = {
        maskable.MaskableActorCriticPolicy: sb3_contrib.MaskablePPO,
        recurrent.RecurrentActorCriticPolicy: sb3_contrib.RecurrentPPO,
        policies.ActorCriticPolicy: stable_baselines3.PPO if "clip_range" in data else stable_baselines3.A2C,
        qrdqn.QRDQNPolicy: sb3_contrib.QRDQN,
        dqn.DQNPolicy: stable_baselines3.DQN,
    }
    for policy, algorithm in algorithms.items():
        if issubclass(policy_class, policy):
            return algorithm.load(path, device="cpu", custom_objects={"buffer_size": 1, "seed": None})
    raise ValueError(f"its policy, {policy_class.__name__}, is of no algorithm that we know")
