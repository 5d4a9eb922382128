"""Weights as a model of the stock `MaskablePPO`."""

import io
from pathlib import Path

from sb3_contrib import MaskablePPO

from yahtzee_agents.ppo.algorithm import games_of, policy_arguments
from yahtzee_agents.ppo.state import load_weights
from yahtzee_agents.recipes import validated
from yahtzee_agents.rivalry import WIN_POINTS
from yahtzee_agents.weights import Weights
from yahtzee_env.files import write_atomically

FINE_TUNING_RATE = 3e-5  # a tenth of the stock rate, since these weights are already trained


def stock_model(weights: Weights) -> MaskablePPO:
    """Its critic counts as the environment's rewards do, so that it can go on learning."""
    config = validated(weights.header.config)
    scale = 1 / WIN_POINTS if config.opponent else 1.0
    model = MaskablePPO(
        env=games_of(config, 1),
        learning_rate=FINE_TUNING_RATE,
        gamma=config.gamma,
        gae_lambda=config.gae_lambda,
        vf_coef=config.vf_coef * (config.reward_scale / scale) ** 2,
        device="cpu",
        **policy_arguments(config.model_copy(update={"reward_scale": scale})),
    )
    load_weights(model.policy, weights.tensors)
    if config.policy == "mlp":  # ours applies the scale itself
        for parameter in model.policy.value_net.parameters():
            parameter.data /= config.reward_scale
    model.num_timesteps = weights.header.steps
    return model


def export(weights: Weights, path: Path) -> None:
    archive = io.BytesIO()
    stock_model(weights).save(archive)
    write_atomically(path, archive.getvalue())
