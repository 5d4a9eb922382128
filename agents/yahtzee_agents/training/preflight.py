"""Before a run writes anything: its `auto` choices, and the refusal of what cannot work."""

from itertools import pairwise

import torch

from yahtzee_agents.configuration.settings import Config
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.support.memory import require_memory

BYTES_A_STEP = 2500  # its observation and the policy's features, as they were played and in the buffer
BYTES_A_UNIT = 32  # a gated layer's outputs and their gradients, before and after the activation
BYTES_A_LINK = 64  # its two weights, their gradients and the optimizer's state, and a copy of each to save


def decided(config: Config, begun_with: Config | None = None) -> Config:
    """The config with each `auto` replaced by its choice, which is what a run records."""
    config = config.sized().model_copy(update={"device": _device(config)})
    return config.model_copy(update={"precision": _precision(config, begun_with)})


def _device(config: Config) -> str:
    """With `auto`, a run with hooks or an opponent takes the CPU: they get no graph, and may expect it."""
    if config.device != "auto":
        return config.device
    return "cuda" if torch.cuda.is_available() and not config.on_host else "cpu"


def _precision(config: Config, begun_with: Config | None) -> str:
    """With `auto`, bfloat16 where it is faster. A run that goes on keeps the one that it has `begun_with`."""
    capabilities = torch.cpu.get_capabilities()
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
    device = _device(config)
    try:
        torch.zeros(1, device=device).cpu()
    except Exception:  # torch's error differs with the kind of device
        raise InputError(f"Config key 'device': torch cannot use {quoted(device)} here. Try cpu.") from None
