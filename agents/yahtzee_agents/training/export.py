"""Weights as a model of sb3-contrib's own `MaskablePPO`, which loads without our trainer."""

import io
from pathlib import Path
from pickle import PicklingError

from sb3_contrib import MaskablePPO

from yahtzee_agents.configuration.recipes import validated
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.plugins.hooks import network_hooks
from yahtzee_agents.plugins.pickling import own_modules_by_value
from yahtzee_agents.ppo.policies import load_weights, policy_arguments
from yahtzee_agents.ppo.policy import YahtzeePolicy
from yahtzee_agents.training.tasks import task_class
from yahtzee_env.agent.learned_under import EXPORTED
from yahtzee_env.errors import InputError
from yahtzee_env.simulation.arguments import LABEL
from yahtzee_env.support.files import write_atomically

FINE_TUNING_RATE = 3e-5  # a tenth of its default rate, since these weights are already trained


def as_sb3_model(weights: Weights, trust: bool = False) -> MaskablePPO:
    """A model with these weights, whose critic is in the environment's rewards, so that it can learn on."""
    config = validated(weights.header.config)
    scale = 1 / config.goal.points_per_reward
    model = MaskablePPO(
        env=task_class(config).sample_env(config),
        learning_rate=FINE_TUNING_RATE,
        gamma=config.gamma,
        gae_lambda=config.gae_lambda,
        vf_coef=config.vf_coef * (config.reward_scale / scale) ** 2,
        device="cpu",
        **policy_arguments(config.model_copy(update={"reward_scale": scale}), network_hooks(weights, trust)),
    )
    load_weights(model.policy, weights.tensors)
    if not isinstance(model.policy, YahtzeePolicy):  # ours applies the scale itself
        for parameter in model.policy.value_net.parameters():
            parameter.data /= config.reward_scale
    model.num_timesteps = weights.header.steps
    getattr(model.action_space, LABEL)[EXPORTED] = True
    return model


def export(weights: Weights, path: Path, trust: bool = False) -> None:
    """Save weights as a Stable-Baselines3 `.zip`."""
    archive = io.BytesIO()
    model = as_sb3_model(weights, trust)
    try:
        with own_modules_by_value():
            model.save(archive)
    except (PicklingError, TypeError) as error:
        raise InputError(
            f"A .zip holds the network's code as a pickle, which this cannot be: {error}."
        ) from None
    write_atomically(path, archive.getvalue())
