"""PPO with action masks in plain PyTorch, on the compiled vector environment.

python examples/masked_ppo.py [STEPS] [--seed N] [--out FOLDER]
"""

import argparse
from typing import Any

import gymnasium
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from yahtzee_agents import Recorder

GAMES, ROLLOUT, MINIBATCH = 512, 8, 1024
RATE, LAMBDA, CLIP, ENTROPY, REWARD_SCALE = 4e-3, 0.5, 0.2, 0.05, 0.02


def network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, 128), nn.SiLU(), nn.Linear(128, 128), nn.SiLU(), nn.Linear(128, outputs)
    )


class Agent(nn.Module):
    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.actor, self.critic = network(features, actions), network(features, 1)

    def policy(self, observations: Tensor, masks: Tensor) -> Any:
        return Categorical(
            logits=self.actor(2 * observations - 1).masked_fill(~masks, -1e9), validate_args=False
        )

    def value(self, observations: Tensor) -> Any:
        return self.critic(2 * observations - 1).squeeze(-1)

    @torch.no_grad()
    def predict(self, observations: Any, action_masks: Any) -> Any:
        """Choose the most likely actions. This is all that `evaluate` and the recorder need."""
        return self.policy(torch.as_tensor(observations), torch.as_tensor(action_masks)).mode.numpy()


parser = argparse.ArgumentParser(description="Train a masked PPO, and record its curves and score.")
parser.add_argument("steps", nargs="?", type=int, default=5_000_000, help="The moves to learn from.")
parser.add_argument("--seed", type=int, default=0, help="The seed of the learner and the dice.")
parser.add_argument("--out", help="The run's folder. The default is runs/masked-ppo-SEED.")
args = parser.parse_args()
folder = args.out or f"runs/masked-ppo-{args.seed}"

torch.manual_seed(args.seed)
# With same-step autoreset, every step is a real move, and the mask after a game's end is the next game's.
envs: Any = gymnasium.make_vec("yahtzee_env:Yahtzee-v0", GAMES, autoreset_mode="same-step")
agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.n)
optimizer = torch.optim.Adam(agent.parameters())
observation, info = envs.reset(seed=args.seed)
updates = max(args.steps // (GAMES * ROLLOUT), 1)
validate_after = {updates * tenth // 10 for tenth in range(1, 11)}

with Recorder(folder, rules="official", seed=args.seed, config={"steps": args.steps}) as run:
    for update in range(updates):
        steps = []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                seen, mask = torch.as_tensor(observation), torch.as_tensor(info["action_mask"]).bool()
                policy = agent.policy(seen, mask)
                action = policy.sample()
                observation, reward, over, _, info = envs.step(action.numpy())
                outcome = torch.as_tensor(reward * REWARD_SCALE).float(), torch.as_tensor(~over)
                steps.append((seen, mask, action, policy.log_prob(action), *outcome))
            observations, masks, actions, log_probs, rewards, going = map(
                torch.stack, zip(*steps, strict=True)
            )
            values = agent.value(torch.cat([observations, torch.as_tensor(observation)[None]]))
            advantages = rewards + going * values[1:] - values[:-1]
            for t in reversed(range(ROLLOUT - 1)):
                advantages[t] += LAMBDA * going[t] * advantages[t + 1]
        rollout = [
            x.flatten(0, 1)
            for x in (observations, masks, actions, log_probs, advantages, advantages + values[:-1])
        ]

        optimizer.param_groups[0]["lr"] = RATE * (1 - update / updates)
        for rows in torch.randperm(GAMES * ROLLOUT).split(MINIBATCH):  # type: ignore[no-untyped-call]
            seen, mask, action, old_log_prob, advantage, target = (x[rows] for x in rollout)
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            policy = agent.policy(seen, mask)
            ratio = (policy.log_prob(action) - old_log_prob).exp()
            gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            loss = (agent.value(seen) - target).square() - gain - ENTROPY * policy.entropy()
            optimizer.zero_grad()
            loss.mean().backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
            optimizer.step()

        if update + 1 in validate_after:
            run.validate(agent, steps=(update + 1) * GAMES * ROLLOUT)
    result = run.finish(agent)

print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")
