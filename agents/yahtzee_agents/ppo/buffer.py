"""A rollout as tensors, with advantages that leave out the luck of the next roll.

An advantage should say how good a move was. But most of the change in value from one position to the next
comes from how the dice fell. With `average_rolls`, the next position's value in each temporal difference is
replaced by its average over every roll that the kept dice could have led to. That has the same mean and far
less noise. It uses the odds of the dice, which are part of the rules, and never the solver.

Tensors are [step, game], unless they say otherwise.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import torch
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor

# What a policy takes: the observations, or a named tuple of the features that it makes of them.
Inputs = Tensor | tuple[Tensor, ...]


class Step(NamedTuple):
    """One move in every game."""

    inputs: Inputs
    observations: Tensor
    action_masks: Tensor
    actions: Tensor
    log_probs: Tensor
    entropies: Tensor
    rewards: Tensor  # in the learner's units, with the temperature's part
    dones: Tensor


class Valued(NamedTuple):
    """What the critic makes of one position in every game."""

    values: Tensor
    averages: Tensor  # over the rolls that could have come up; without `average_rolls`, the values again


class Minibatch(NamedTuple):
    """Steps to learn from, in one flat row."""

    inputs: Inputs
    action_masks: Tensor
    actions: Tensor
    log_probs: Tensor
    values: Tensor
    advantages: Tensor
    returns: Tensor


def _in_numpy(name: str) -> property:
    """One of the buffer's tensors as a NumPy array, which is what Stable-Baselines3's callbacks expect."""
    return property(
        lambda buffer: buffer.tensors[name].numpy(force=True),
        lambda buffer, array: buffer.tensors[name].copy_(torch.as_tensor(array)),
    )


class YahtzeeBuffer:
    """The latest rollout, on the learner's device. `MaskablePPO` makes it with its own buffer's arguments."""

    observations = _in_numpy("observations")
    action_masks = _in_numpy("action_masks")
    actions = _in_numpy("actions")
    log_probs = _in_numpy("log_probs")
    rewards = _in_numpy("rewards")
    values = _in_numpy("values")
    advantages = _in_numpy("advantages")
    returns = _in_numpy("returns")

    def __init__(self, *_: object, gamma: float, gae_lambda: float, n_envs: int, average_rolls: bool) -> None:
        self.gamma = gamma
        self.gae_lambda = gae_lambda
        self.n_envs = n_envs
        self.average_rolls = average_rolls
        self.tensors: dict[str, Tensor] = {}

    def fill(self, policy: BasePolicy, steps: Sequence[Step], valued: Sequence[Valued], last: Tensor) -> None:
        """Keep a rollout, and compute its advantages and returns.

        `last` has the observations that follow its steps, and `valued` has one more item, for those.
        """
        inputs, *columns = zip(*steps, strict=True)
        self._inputs = _joined(inputs)
        self.tensors = dict(zip(Step._fields[1:], map(torch.stack, columns), strict=True))
        values = torch.stack([each.values for each in valued[:-1]])
        self._next_values = torch.stack([each.averages for each in valued[1:]])
        self._discounts = self.gamma * ~self.tensors["dones"]
        advantages = self._gae_sums(self.tensors["rewards"] + self._discounts * self._next_values - values)
        self.tensors |= {"values": values, "advantages": advantages, "returns": advantages + values}

    def get(self, batch_size: int) -> Iterator[Minibatch]:
        """Every step once, in a random order."""
        columns = [self.tensors[name].flatten(0, 1) for name in Minibatch._fields[1:]]
        for rows in torch.split(shuffled(len(columns[0]), columns[0].device), batch_size):
            picked = (column.index_select(0, rows) for column in columns)
            yield Minibatch(_picked(self._inputs, rows), *picked)

    def _gae_sums(self, differences: Tensor) -> Tensor:
        """Add to each temporal difference, in place, the later ones of its game, as GAE weights them."""
        weights = self.gae_lambda * self._discounts
        for step in reversed(range(len(differences) - 1)):
            differences[step].addcmul_(weights[step], differences[step + 1])
        return differences


def shuffled(count: int, device: torch.device) -> Tensor:
    """The numbers below `count`, in a random order. `randperm` may go through the host."""
    return torch.rand(count, device=device).argsort(stable=True)


def _joined(batches: Sequence[Inputs]) -> Inputs:
    """Concatenate the inputs of several steps, field by field if they are named tuples."""
    if isinstance(batches[0], Tensor):
        return torch.cat(cast(list[Tensor], list(batches)))
    return type(batches[0])(*map(torch.cat, zip(*batches, strict=True)))


def _picked(batch: Inputs, rows: Tensor) -> Inputs:
    """These rows of a tensor, or of each tensor within a named tuple."""
    if isinstance(batch, Tensor):
        return batch.index_select(0, rows)
    return type(batch)(*(field.index_select(0, rows) for field in batch))
