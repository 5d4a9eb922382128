"""Deep Q-learning with action masks, in plain PyTorch, on the compiled vector environment.

python examples/masked_dqn.py [STEPS] [--seed N] [--out FOLDER] [--dice N]

Like PQN (Gallici and others, 2024), it has no replay buffer and no target network: many games at once give
varied data, and layer normalisation keeps the values stable. It learns from the rewards alone.
"""

import argparse
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import gymnasium
import torch
from torch import Tensor, nn
from torch.optim import Adam, Muon, Optimizer

from yahtzee_agents import Recorder

VALIDATIONS = 10


@dataclass(frozen=True)
class Settings:
    steps: int
    games: int = 512  # played at once
    rollout: int = 8  # moves in each game between updates
    minibatch: int = 1024
    width: int = 160
    learning_rate: float = 6e-3  # falls linearly to 0
    first_epsilon: float = 0.15
    last_epsilon: float = 0.02
    trace_decay: float = 0.5  # the lambda of Q(lambda)
    reward_scale: float = 0.02


class Step(NamedTuple):
    """One move in every game. A rollout stacks these, so its tensors begin with [moves, games]."""

    observation: Tensor
    action: Tensor
    greedy: Tensor  # whether the action had the highest value
    value: Tensor  # the highest value among the actions in the mask
    reward: Tensor
    over: Tensor


class QNetwork(nn.Module):
    def __init__(self, features: int, actions: int, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(features, width),
            nn.LayerNorm(width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.LayerNorm(width),
            nn.SiLU(),
        )
        # Actions differ by a few points in hundreds, so the part that they share has its own output.
        self.shared = nn.Linear(width, 1)
        self.advantages = nn.Linear(width, actions)
        nn.init.zeros_(self.advantages.weight)
        nn.init.zeros_(self.advantages.bias)

    def forward(self, observations: Tensor) -> Any:
        hidden = self.body(2 * observations - 1)
        return self.shared(hidden) + self.advantages(hidden)

    @torch.no_grad()
    def best(self, observations: Any, masks: Any) -> Any:
        """Return the highest value among each mask's actions as `values`, and its action as `indices`."""
        values = self(torch.as_tensor(observations))
        return values.masked_fill(torch.as_tensor(masks) == 0, -torch.inf).max(-1)

    def predict(self, observations: Any, action_masks: Any) -> Any:
        """Choose the greedy actions. This is all that `evaluate` and the recorder need."""
        return self.best(observations, action_masks).indices.numpy()


class Games:
    """The batch of games, which play on from one rollout to the next."""

    def __init__(self, settings: Settings, seed: int) -> None:
        self.settings = settings
        # With same-step autoreset, every step is a real move.
        self.envs: Any = gymnasium.make_vec(
            "yahtzee_env:Yahtzee-v0", settings.games, autoreset_mode="same-step"
        )
        self.observation, info = self.envs.reset(seed=seed)
        self.mask = info["action_mask"]

    def move(self, network: QNetwork, epsilon: float) -> Step:
        """Play the greedy action in each game, or with chance `epsilon` any action in the mask."""
        observation = torch.as_tensor(self.observation)
        value, best = network.best(observation, self.mask)
        random = torch.rand(self.mask.shape).masked_fill(torch.as_tensor(self.mask) == 0, -1).argmax(-1)
        action = torch.where(torch.rand(len(best)) < epsilon, random, best)
        self.observation, points, over, _, info = self.envs.step(action.numpy())
        self.mask = info["action_mask"]
        reward = torch.as_tensor(points * self.settings.reward_scale).float()
        return Step(observation, action, action == best, value, reward, torch.as_tensor(over))

    def rollout(self, network: QNetwork, epsilon: float) -> Step:
        steps = [self.move(network, epsilon) for _ in range(self.settings.rollout)]
        return Step(*map(torch.stack, zip(*steps, strict=True)))


def lambda_returns(rollout: Step, last_value: Tensor, trace_decay: float) -> Tensor:
    """Compute the targets of Watkins's Q(lambda), undiscounted. An exploring move cuts the trace."""
    returns = torch.empty_like(rollout.reward)
    to_come = last_value
    for t in reversed(range(len(returns))):
        returns[t] = rollout.reward[t] + torch.where(rollout.over[t], 0, to_come)
        to_come = torch.lerp(rollout.value[t], returns[t], trace_decay * rollout.greedy[t])
    return returns


def make_optimizers(network: QNetwork) -> list[Optimizer]:
    """Give the hidden layers' matrices to Muon, which learns much faster here, and the rest to Adam."""
    matrices = [weights for weights in network.body.parameters() if weights.ndim == 2]
    rest = [weights for weights in network.parameters() if weights not in set(matrices)]
    return [Muon(matrices, adjust_lr_fn="match_rms_adamw"), Adam(rest, fused=True)]


def fit(
    network: QNetwork, optimizers: list[Optimizer], rollout: Step, returns: Tensor, minibatch: int
) -> float:
    """Move the played actions' values towards their returns, in one pass. Return the last loss."""
    observations = rollout.observation.flatten(0, 1)
    actions = rollout.action.reshape(-1, 1)
    targets = returns.reshape(-1, 1)
    for rows in torch.randperm(len(actions)).view(-1, minibatch):
        loss = (network(observations[rows]).gather(1, actions[rows]) - targets[rows]).square().mean()
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.step()
    return float(loss.item())


def train(settings: Settings, seed: int, run: Recorder) -> QNetwork:
    torch.manual_seed(seed)
    games = Games(settings, seed)
    network = QNetwork(games.observation.shape[1], games.mask.shape[1], settings.width)
    optimizers = make_optimizers(network)
    batch = settings.games * settings.rollout
    updates = settings.steps // batch
    validate_after = {updates * k // VALIDATIONS for k in range(1, VALIDATIONS + 1)}

    for update in range(1, updates + 1):
        progress = (update - 1) / updates
        epsilon = settings.first_epsilon + progress * (settings.last_epsilon - settings.first_epsilon)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)

        rollout = games.rollout(network, epsilon)
        last_value = network.best(games.observation, games.mask).values
        returns = lambda_returns(rollout, last_value, settings.trace_decay)
        loss = fit(network, optimizers, rollout, returns, settings.minibatch)

        if update in validate_after:
            run.log({"train/loss": loss, "train/epsilon": epsilon}, steps=update * batch)
            result = run.validate(network, steps=update * batch)
            print(f"{update * batch:>11,} steps: {result['expected_score']:.2f}", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a masked DQN, and record its curves and score.")
    parser.add_argument("steps", nargs="?", type=int, default=5_000_000, help="The most moves to learn from.")
    parser.add_argument("--seed", type=int, default=0, help="The seed of the weights and the dice.")
    parser.add_argument("--out", help="The run's folder. The default is runs/masked-dqn-SEED.")
    parser.add_argument("--dice", type=int, default=0, help="The seed of the final evaluation's dice.")
    args = parser.parse_args()
    settings = Settings(args.steps)
    if settings.steps < settings.games * settings.rollout:
        parser.error(f"steps must be at least one rollout, {settings.games * settings.rollout}")

    folder = args.out or f"runs/masked-dqn-{args.seed}"
    with Recorder(folder, rules="official", seed=args.seed, config=asdict(settings)) as run:
        result = run.finish(train(settings, args.seed, run), seed=args.dice)
    print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
    print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")


if __name__ == "__main__":
    main()
