"""The refusal of a config that this machine cannot run."""

from itertools import pairwise

import torch

from yahtzee_agents.config import Config
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.memory import require_memory

BYTES_A_STEP = 1500  # in the buffer, with its shuffled copy
BYTES_A_UNIT = 32  # a gated layer's outputs and their gradients, before and after the activation
BYTES_A_LINK = 64  # its two weights, their gradients and the optimizer's state, and a copy of each to save


def require_machine(config: Config) -> None:
    networks = (config.actor_layers, config.critic_layers)
    size = config.rollout_size * (BYTES_A_STEP + BYTES_A_UNIT * sum(map(sum, networks)))
    require_memory(size, f"A rollout of {config.rollout_size:,} steps", "Lower n_envs or n_steps.")
    links = sum(inputs * outputs for widths in networks for inputs, outputs in pairwise(widths))
    require_memory(size + BYTES_A_LINK * links, "This network", "Lower actor_layers or critic_layers.")
    try:
        torch.zeros(1, device=config.device).cpu()
    except Exception:  # torch's error differs with the kind of device
        raise InputError(
            f"Config key 'device': torch cannot use {quoted(config.device)} here. Try cpu."
        ) from None
