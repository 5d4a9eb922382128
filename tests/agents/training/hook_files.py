"""Settings and files for the tests of hooks."""

SMALL = {
    "rules": "mini",
    "steps": 64 * 8,
    "actor_layers": "16",
    "critic_layers": "16",
    "n_envs": 16,
    "n_steps": 4,
    "batch_size": 32,
    "validations": 2,
    "validation_games": 20,
    "evaluation_games": 20,
    "threads": 1,
}
FLAGS = [f"--set={key}={value}" for key, value in SMALL.items()]
LAYERS = """
from torch import nn


def block(inputs):
    return nn.Sequential(nn.Linear(inputs, 12), nn.BatchNorm1d(12), nn.Dropout(0.1), nn.Tanh())
"""
# Every hook here has state: in a global, an attribute, a closure's generator or Python's own.
PARTS = """
import random

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

import layers

calls = 0
weight = {"now": 1.0}


class Net(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.block = layers.block(inputs)
        self.unused = nn.Linear(3, 3)
        self.updates = 0
        self.generator = torch.Generator().manual_seed(1)

    def forward(self, x):
        self.updates += self.training
        x = x + self.training * torch.rand(x.shape, generator=self.generator)
        return self.block(x.mul_(2)) * (1 + self.training / (1 + self.updates))


class Policy(MaskableActorCriticPolicy):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, activation_fn=nn.ELU, **kwargs)


def reward(points, observations, actions, next_observations, done):
    global calls
    calls += 1
    return points * weight["now"] + calls % 3 + random.random() + np.random.randn()


class Starts:
    def __init__(self):
        self.rng = np.random.default_rng(5)

    def __call__(self, rng, progress):
        return {"rolls_left": int(self.rng.integers(3))}


starts = Starts()


class Anneal(BaseCallback):
    def _on_training_start(self):
        self.rollouts = 0
        self.model.vf_coef = 0.7
        self.model.clip_range = lambda remaining: 0.001
        self.model.policy.optimizer.param_groups[1]["weight_decay"] = 0.5
        self.model.policy.value_net.requires_grad_(False)

    def _on_step(self):
        return True

    def _on_rollout_end(self):
        self.rollouts += 1
        weight["now"] = 1 / self.rollouts
        self.logger.record("train/rollouts", self.rollouts)
        self.logger.record("train/histogram", torch.as_tensor(self.locals["rewards"]))
"""
ALL = {
    "actor": "parts.py:Net",
    "critic": "parts.py:Net",
    "reward": "parts.py:reward",
    "starts": "parts.py:starts",
    "callback": "parts.py:Anneal",
}
OWN_POLICY = {"policy": "parts:Policy", "average_rolls": False}
