"""Tianshou's DQN, which finds the mask in an observation with the keys `obs` and `mask`.

python examples/tianshou_dqn.py [STEPS] [--seed N] [--out FOLDER]

The mask then applies to the greedy move, to exploration and to the targets.
"""

import argparse
from types import SimpleNamespace
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from yahtzee_agents import Recorder
from yahtzee_env.wrappers import mask_in_observation

GAMES = 64
VALIDATIONS = 10

parser = argparse.ArgumentParser(description="Train Tianshou's DQN, and record its curves and score.")
parser.add_argument("steps", nargs="?", type=int, default=200_000, help="The moves to learn from.")
parser.add_argument("--seed", type=int, default=0, help="The seed of the learner and the dice.")
parser.add_argument("--out", help="The run's folder. The default is runs/tianshou-dqn-SEED.")
args = parser.parse_args()
folder = args.out or f"runs/tianshou-dqn-{args.seed}"


def make_env() -> Any:
    env = gymnasium.make("yahtzee_env:Yahtzee-v0", on_illegal="raise")
    env = gymnasium.wrappers.TransformReward(env, lambda points: float(points) / 50)
    return mask_in_observation(env, observation_key="obs", mask_key="mask")


torch.manual_seed(args.seed)
np.random.seed(args.seed)  # noqa: NPY002  (Tianshou explores with the global generator)
env = make_env()
envs = DummyVectorEnv([make_env] * GAMES)
envs.seed(args.seed * GAMES)  # game i gets this seed plus i, so two runs share none

network = Net(
    state_shape=env.observation_space["obs"].shape,
    action_shape=env.action_space.n,
    hidden_sizes=[128, 128],
    dueling_param=({}, {}),
)
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
algorithm = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=0.95,
    n_step_return_horizon=3,
    target_update_freq=50,
)
collector = Collector(algorithm, envs, VectorReplayBuffer(50_000, GAMES), exploration_noise=True)


@torch.no_grad()
def predict(observations: Any, action_masks: Any) -> Any:
    return policy(Batch(obs=Batch(obs=observations, mask=action_masks), info={})).act


agent = SimpleNamespace(predict=predict)
training = OffPolicyTrainerParams(
    training_collector=collector,
    max_epochs=VALIDATIONS,
    epoch_num_steps=args.steps // VALIDATIONS,
    collection_step_num_env_steps=4 * GAMES,
    update_step_num_gradient_steps_per_sample=1 / 64,
    batch_size=256,
    show_progress=False,
    verbose=False,
)
trainer = algorithm.create_trainer(training)
trainer.reset()

with Recorder(folder, rules="official", seed=args.seed, config={"steps": args.steps}) as run:
    for _ in range(VALIDATIONS):
        trainer.execute_epoch()
        run.validate(agent, steps=collector.collect_step)
    result = run.finish(agent)

print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")
