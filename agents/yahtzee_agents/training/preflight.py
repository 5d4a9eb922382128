"""Before a run writes anything: its `auto` choices, and the refusal of what cannot work."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import torch
from stable_baselines3.common.logger import Logger

from yahtzee_agents.configuration.settings import NETWORK_HOOKS, Config
from yahtzee_agents.players.hooks import Hooks, fresh_copies
from yahtzee_agents.ppo.algorithm import DivergedError
from yahtzee_agents.training.tasks import task_for
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.support.memory import require_memory

BYTES_A_STEP = 2500  # its observation and the policy's features, as they were played and in the buffer
BYTES_A_UNIT = 32  # a gated layer's outputs and their gradients, before and after the activation
BYTES_A_LINK = 64  # its two weights, their gradients and the optimizer's state, and a copy of each to save
# A run of one update, long enough for its games to end.
TRIAL = {"n_envs": 8, "n_steps": 64, "steps": 512, "batch_size": 128, "n_epochs": 1}


def decided(config: Config, begun_with: Config | None = None) -> Config:
    """The config with each `auto` replaced by its choice, which is what a run records."""
    config = config.sized().model_copy(update={"device": _device(config)})
    return config.model_copy(update={"precision": _precision(config, begun_with)})


def _device(config: Config) -> str:
    if config.device != "auto":
        return config.device
    return "cuda" if torch.cuda.is_available() else "cpu"


def _precision(config: Config, begun_with: Config | None) -> str:
    """With `auto`, bfloat16 where it is faster. A run that goes on keeps the one that it has `begun_with`."""
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()  # older torch has none
    on_cpu = config.device == "cpu"
    precision = config.precision
    if precision == "auto" and begun_with:
        precision = "bfloat16" if begun_with.precision == "bfloat16" else "float32"
    elif precision == "auto":
        is_faster = on_cpu and config.policy == "yahtzee" and capabilities.get("avx512_bf16")
        precision = "bfloat16" if is_faster else "float32"
    if precision == "bfloat16" and on_cpu and not any(map(capabilities.get, ("avx512_bf16", "bf16"))):
        raise InputError("torch finds no bfloat16 in this processor. Set precision to float32.")
    return precision


def require_machine(config: Config) -> None:
    """Raise if the run would not fit in memory, or if torch cannot use its device."""
    networks = (config.actor_layers, config.critic_layers)
    rows_at_once = max(config.games_at_once, config.minibatch_size)
    size = config.rollout_size * BYTES_A_STEP + rows_at_once * BYTES_A_UNIT * sum(map(sum, networks))
    require_memory(size, f"A rollout of {config.rollout_size:,} steps", "Lower n_envs or n_steps.")
    links = sum(inputs * outputs for widths in networks for inputs, outputs in pairwise(widths))
    require_memory(size + BYTES_A_LINK * links, "This network", "Lower actor_layers or critic_layers.")
    try:
        torch.zeros(1, device=_device(config)).cpu()
    except Exception:  # torch's error differs with the kind of device
        raise InputError(
            f"Config key 'device': torch cannot use {quoted(config.device)} here. Try cpu."
        ) from None


def try_hooks(config: Config, hooks: Hooks) -> None:
    """Run one small update with copies of the hooks. A callback may write files, so it is only loaded."""
    if not hooks:
        return
    copies = fresh_copies(hooks)
    if callback := copies.get("callback"):
        callback.thing  # noqa: B018
    if hooks.keys() != {"callback"}:
        task = task_for(config.model_copy(update=TRIAL), copies)
        with blamed_on_network(copies):
            model = task.make_learner()
            model.set_logger(Logger(None, []))
            model.update()
            task.weights_of(model)
    for key, hook in hooks.items():
        if hook.code and (tried := copies[key].code):
            hook.code.sources |= tried.sources  # the files that it imported by other means than a statement


@contextmanager
def blamed_on_network(hooks: Hooks) -> Iterator[None]:
    """Our own code fails only if a user's network has given it something wrong, such as a NaN gradient."""
    hook = next((hooks[key] for key in NETWORK_HOOKS if key in hooks), None)
    try:
        yield
    except DivergedError:
        if hook:
            raise hook.fault(
                "made the weights NaN or huge in its first update. Check its gradients"
            ) from None
        raise
    except Exception as error:
        if hook is None or isinstance(error, InputError):
            raise
        with hook.guard():
            raise
