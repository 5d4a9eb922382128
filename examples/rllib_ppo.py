"""RLlib's PPO, with the mask in the observation.

pip install -r examples/requirements.txt .
python examples/rllib_ppo.py [STEPS]
"""

import sys
from types import SimpleNamespace
from typing import Any

import gymnasium
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune import register_env
from torch import nn

from yahtzee_agents import evaluate
from yahtzee_env.wrappers import mask_in_observation

STEPS = int(sys.argv[1]) if sys.argv[1:] else 500_000
BATCH = 2048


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
        lr=[[0, 2e-3], [STEPS, 1e-4]],
        gamma=1.0,
        lambda_=0.5,
        entropy_coeff=0.03,
        use_kl_loss=False,
    )
    .debugging(seed=0)
    .build_algo()
)
for _ in range(STEPS // BATCH):
    algorithm.train()
module = algorithm.get_module()
algorithm.stop()


@torch.no_grad()
def predict(observations: Any, action_masks: Any) -> Any:
    return module.logits(torch.as_tensor(observations), torch.as_tensor(action_masks)).argmax(-1).numpy()


result = evaluate(SimpleNamespace(predict=predict))
print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")
