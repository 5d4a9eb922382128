"""TorchRL's PPO on the compiled vector environment, with the mask read from `info`.

python examples/torchrl_ppo.py [STEPS] [--seed N] [--out FOLDER]

Leave `on_illegal` at its default, since TorchRL plays a few unmasked moves to learn the spaces.
"""

import argparse
from types import SimpleNamespace
from typing import Any

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary
from torchrl.envs import DTypeCastTransform, GymWrapper, RewardScaling, default_info_dict_reader
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from yahtzee_agents import Recorder

GAMES = 256
BATCH = 8 * GAMES
MINIBATCH = 256

parser = argparse.ArgumentParser(description="Train TorchRL's PPO, and record its curves and score.")
parser.add_argument("steps", nargs="?", type=int, default=500_000, help="The moves to learn from.")
parser.add_argument("--seed", type=int, default=0, help="The seed of the learner and the dice.")
parser.add_argument("--out", help="The run's folder. The default is runs/torchrl-ppo-SEED.")
args = parser.parse_args()
folder = args.out or f"runs/torchrl-ppo-{args.seed}"

# TorchRL takes the batch only in same-step mode, and only without Gymnasium's wrappers.
batch: Any = gymnasium.make_vec("yahtzee_env:Yahtzee-v0", GAMES, autoreset_mode="same-step")
(features,) = batch.single_observation_space.shape
actions = int(batch.single_action_space.n)
env = GymWrapper(batch, categorical_action_encoding=True)
mask_spec = Binary(shape=(GAMES, actions), dtype=torch.int8)
env.set_info_dict_reader(default_info_dict_reader(["action_mask"], spec=[mask_spec]))
env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
env = env.append_transform(RewardScaling(loc=0, scale=0.02))
env.set_seed(args.seed)
torch.manual_seed(args.seed)

logits = MLP(features, actions, num_cells=[128, 128], activation_class=torch.nn.SiLU)
actor = ProbabilisticActor(
    TensorDictModule(logits, in_keys=["observation"], out_keys=["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(features, 1, num_cells=[128, 128], activation_class=torch.nn.SiLU))
add_advantages = GAE(gamma=1.0, lmbda=0.5, value_network=critic)
ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.03, normalize_advantage=True)
optimizer = torch.optim.Adam(ppo.parameters(), lr=3e-3)


@torch.no_grad()
def predict(observations: Any, action_masks: Any) -> Any:
    policy = MaskedCategorical(logits(torch.as_tensor(observations)), mask=torch.as_tensor(action_masks))
    return policy.mode.numpy()


agent = SimpleNamespace(predict=predict)
updates = max(args.steps // BATCH, 1)
validate_after = {updates * tenth // 10 for tenth in range(1, 11)}
collector = Collector(
    env, actor, frames_per_batch=BATCH, total_frames=updates * BATCH, auto_register_policy_transforms=False
)

with Recorder(folder, rules="official", seed=args.seed, config={"steps": args.steps}) as run:
    for update, rollout in enumerate(collector, 1):
        with torch.no_grad():
            moves = add_advantages(rollout).reshape(-1)
        for rows in torch.randperm(BATCH).view(-1, MINIBATCH):
            losses = ppo(moves[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        if update in validate_after:
            run.validate(agent, steps=update * BATCH)
    result = run.finish(agent)

print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")
