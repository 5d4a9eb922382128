"""A learner as plain arrays, and back: its weights alone, or all of its state."""

import numpy as np
import torch
from torch import nn

from yahtzee_agents.configuration.settings import NETWORK_HOOKS
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players.sb3_model import StockAgent
from yahtzee_agents.plugins.hooks import Hooks
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.ppo.policies import load_weights
from yahtzee_agents.ppo.policy import YahtzeePolicy
from yahtzee_agents.storage import Arrays
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.states import action_masks
from yahtzee_env.errors import InputError
from yahtzee_env.simulation.observations import decoded

CHECKED_POSITIONS = 256
TOLERANCE = 0.01  # of the spread of the logits; rounding gives about a thousandth of this


def policy_tensors(policy: nn.Module) -> dict[str, Array]:
    """All that a weights file holds of a policy."""
    combined = policy.combined_weights() if isinstance(policy, YahtzeePolicy) else {}
    return _arrays(policy.state_dict() | combined)


def require_saved_copy_agrees(model: YahtzeePPO, weights: Weights, saved: BaseAgent, hooks: Hooks) -> None:
    """Raise unless `saved`, the agent of these weights, gives the policy's logits in the current games."""
    rules = saved.rules
    vectors = model.games.observe()[0][:CHECKED_POSITIONS].numpy(force=True)
    positions = decoded(model.config.goal, rules, vectors)
    mask = action_masks(rules, positions.states)

    def below_the_best(agent: BaseAgent) -> Array:
        logits = np.where(mask, np.asarray(agent.logits(positions, mask)), -np.inf)
        return (logits.max(axis=1, keepdims=True) - logits)[mask]

    live = below_the_best(StockAgent(model, rules))
    load_weights(model.policy, weights.tensors)  # in case that call has changed a buffer of a user's network
    if np.abs(live - below_the_best(saved)).max() <= TOLERANCE * live.max() + 1e-5:
        return
    for key in sorted(hooks.keys() & NETWORK_HOOKS):
        raise hooks[key].fault(
            "plays differently when it is rebuilt from its weights. Keep its tensors in parameters or "
            "registered buffers, and draw no random numbers outside training mode"
        )
    raise InputError(
        "The policy's NumPy copy no longer agrees with it, so its weights would play wrongly. "
        "If you changed the network, make the same change in yahtzee_agents/network/numpy_network.py."
    )


def state_of(model: YahtzeePPO) -> Arrays:
    """The weights, optimizer, games and random generators: with the step count, a run's whole state."""
    in_numpy: Array = np.random.get_state()  # noqa: NPY002 (a user's opponent may draw from it)
    groups = {
        "policy": _arrays(model.policy.state_dict()),
        "optimizer": _arrays(_optimizer_tensors(model)),
        "games": model.games.state(),
        "random": {
            "torch": torch.get_rng_state().numpy(),
            "numpy": np.append(in_numpy[1], in_numpy[2]),  # the key, then the place in it
        },
    }
    if model.device.type != "cpu":  # moves are sampled on the device, which has a generator of its own
        on_device = torch.get_device_module(model.device).get_rng_state(model.device)
        groups["random"][model.device.type] = on_device.numpy()
    return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def restore(model: YahtzeePPO, state: Arrays, steps: int) -> None:
    """Put a learner into the state that `state_of` gave after this many steps. It works in place."""
    load_weights(model.policy, _within("policy", state))
    tensors = _optimizer_tensors(model)
    for name, array in _within("optimizer", state).items():
        tensors[name].copy_(torch.tensor(array))
    model.games.restore(_within("games", state))
    model.continue_from(steps)
    torch.set_rng_state(torch.tensor(state["random/torch"]))
    if (on_device := state.get(f"random/{model.device.type}")) is not None:
        torch.get_device_module(model.device).set_rng_state(torch.tensor(on_device), model.device)
    *key, place = state["random/numpy"]
    np.random.set_state(("MT19937", np.array(key, np.uint32), int(place), 0, 0.0))  # noqa: NPY002


def _optimizer_tensors(model: YahtzeePPO) -> dict[str, torch.Tensor]:
    return {
        f"{name}/{key}": tensor
        for name, parameter in model.policy.named_parameters()
        for key, tensor in model.policy.optimizer.state.get(parameter, {}).items()
    }


def _arrays(tensors: dict[str, torch.Tensor]) -> Arrays:
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}


def _within(group: str, arrays: Arrays) -> Arrays:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
