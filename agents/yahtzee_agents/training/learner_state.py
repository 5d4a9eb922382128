"""A learner as plain arrays, and back: its weights alone, or all of its state."""

from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import nn

from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.provenance import commit
from yahtzee_agents.tensor_files import Arrays
from yahtzee_agents.weights import Header, Weights
from yahtzee_env.errors import InputError


def weights_of(model: YahtzeePPO) -> Weights:
    policy: Any = model.policy
    # The head's combined weight goes in too, so that playing needs to know nothing of traits.
    tensors = policy.state_dict() | {"action_net.weight": policy.action_net.weight}
    if is_versus := bool(model.config.opponent):
        tensors |= policy.for_playing()
    header = Header(
        environment="YahtzeeVersus-v0" if is_versus else "Yahtzee-v0",
        policy="versus" if is_versus else model.config.policy,
        rules=model.config.rules,
        steps=model.num_timesteps,
        version=version("yahtzee-env"),
        commit=commit(),
        config=model.config.model_dump(),
    )
    return Weights(header, _arrays(tensors))


def load_weights(policy: nn.Module, tensors: Arrays) -> None:
    """Solitaire weights leave the networks for the race as they are."""
    is_solitaire, ours = not any("race_" in name for name in tensors), policy.state_dict()
    kept = {name for name in ours if is_solitaire and "race_" in name}
    try:
        policy.load_state_dict(
            {name: ours[name] if name in kept else torch.tensor(tensors[name]) for name in ours}
        )
    except (KeyError, RuntimeError):
        raise InputError("These weights are damaged: their layers are not those of their config.") from None


def state_of(model: YahtzeePPO) -> Arrays:
    """Between updates, this and the step count decide all that follows."""
    optimizer = {
        f"{name}/{key}": tensor
        for name, parameter in model.policy.named_parameters()
        for key, tensor in model.policy.optimizer.state.get(parameter, {}).items()
    }
    shuffling: Any = np.random.get_state()  # noqa: NPY002 (Stable-Baselines3 shuffles with the global one)
    groups = {
        "policy": _arrays(model.policy.state_dict()),
        "optimizer": _arrays(optimizer),
        "games": model.games.state(),
        "random": {
            "torch": torch.get_rng_state().numpy(),
            "numpy": np.append(shuffling[1], shuffling[2]),  # the key, then the place in it
        },
    }
    return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def restore(model: YahtzeePPO, state: Arrays, steps: int) -> None:
    load_weights(model.policy, _within("policy", state))
    for name, parameter in model.policy.named_parameters():
        model.policy.optimizer.state[parameter] = {
            key: torch.tensor(array, device=parameter.device)
            for key, array in _within(f"optimizer/{name}", state).items()
        }
    model.go_on_from(steps, model.games.restore(_within("games", state)))
    torch.set_rng_state(torch.tensor(state["random/torch"]))
    *key, place = state["random/numpy"]
    np.random.set_state(("MT19937", np.array(key, np.uint32), int(place), 0, 0.0))  # noqa: NPY002


def _arrays(tensors: dict[str, torch.Tensor]) -> Arrays:
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}


def _within(group: str, arrays: Arrays) -> Arrays:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
