"""RLlib's PPO, with the mask in the observation.

pip install -r examples/requirements.txt .
python examples/rllib_ppo.py [STEPS] [--seed N] [--out FOLDER]
"""

import argparse
import os
import site
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

# RLlib needs Ray even in one process. These keep it on 127.0.0.1, with no reports: see docs/ray.md.
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
os.environ.setdefault("RAY_USAGE_STATS_REPORT_URL", "")
os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")

import gymnasium
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune import register_env
from torch import nn

from yahtzee_agents import Recorder
from yahtzee_env.wrappers import mask_in_observation

BATCH = 2048


def start_ray(home: str) -> None:
    """Start Ray with a home folder of its own, whose file stops it from asking cloud metadata servers."""
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with patch.dict(os.environ, HOME=home, USERPROFILE=home, PYTHONUSERBASE=site.getuserbase()):
        ray.init("local", num_cpus=1, include_dashboard=False)


def make_env(config: Any) -> Any:
    env = gymnasium.wrappers.TransformReward(
        gymnasium.make("yahtzee_env:Yahtzee-v0"), lambda r: float(r) / 50
    )
    return mask_in_observation(env, observation_key="observations")


def network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, 128), nn.SiLU(), nn.Linear(128, 128), nn.SiLU(), nn.Linear(128, outputs)
    )


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    def setup(self) -> None:
        (features,) = self.observation_space["observations"].shape
        self.actor, self.critic = network(features, self.action_space.n), network(features, 1)

    def logits(self, observations: Any, masks: Any) -> Any:
        return self.actor(2 * observations - 1).masked_fill(masks == 0, -1e9)

    def _forward(self, batch: Any, **kwargs: Any) -> Any:
        seen = batch[Columns.OBS]
        return {Columns.ACTION_DIST_INPUTS: self.logits(seen["observations"], seen["action_mask"])}

    def compute_values(self, batch: Any, embeddings: Any = None) -> Any:
        return self.critic(2 * batch[Columns.OBS]["observations"] - 1).squeeze(-1)


parser = argparse.ArgumentParser(description="Train RLlib's PPO, and record its curves and score.")
parser.add_argument("steps", nargs="?", type=int, default=500_000, help="The moves to learn from.")
parser.add_argument("--seed", type=int, default=0, help="The seed of the learner and the dice.")
parser.add_argument("--out", help="The run's folder. The default is runs/rllib-ppo-SEED.")
args = parser.parse_args()
folder = args.out or f"runs/rllib-ppo-{args.seed}"

ray_home = tempfile.TemporaryDirectory()
start_ray(ray_home.name)
register_env("yahtzee", make_env)
algorithm = (
    PPOConfig()
    .environment("yahtzee")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=32)  # all in this process
    .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
    .training(
        train_batch_size_per_learner=BATCH,
        minibatch_size=256,
        num_epochs=2,
        lr=[[0, 2e-3], [args.steps, 1e-4]],
        gamma=1.0,
        lambda_=0.5,
        entropy_coeff=0.03,
        use_kl_loss=False,
    )
    .debugging(seed=args.seed)
    .build_algo()
)
module = algorithm.get_module()


@torch.no_grad()
def predict(observations: Any, action_masks: Any) -> Any:
    return module.logits(torch.as_tensor(observations), torch.as_tensor(action_masks)).argmax(-1).numpy()


agent = SimpleNamespace(predict=predict)
updates = args.steps // BATCH
validate_after = {updates * tenth // 10 for tenth in range(1, 11)}

with Recorder(folder, rules="official", seed=args.seed, config={"steps": args.steps}) as run:
    for update in range(1, updates + 1):
        algorithm.train()
        if update in validate_after:
            run.validate(agent, steps=update * BATCH)
    result = run.finish(agent)
algorithm.stop()
ray.shutdown()
ray_home.cleanup()

print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")
