"""Output layers in which similar dice share what they learn."""

import torch
from torch import Tensor, nn

from yahtzee_env.boxes import FACES, Dice
from yahtzee_env.dice import KEEPS, N_DICE

STEP_SIZE = 0.4  # heads learn best more slowly than the hidden layers


def _shape(dice: Dice) -> Dice:
    return tuple(sorted(map(dice.count, set(dice))))


def _traits() -> Tensor:
    """[keep, trait]: how many of each face, how many alike, which faces in a row, and the sum."""
    shapes = sorted(set(map(_shape, KEEPS)))
    rows = [set(range(low, low + length)) for length in range(2, N_DICE + 1) for low in FACES[: 7 - length]]

    def of(dice: Dice) -> list[float]:
        counts = [dice.count(face) > count for face in FACES for count in range(N_DICE)]
        alike = [shape == _shape(dice) for shape in shapes]
        return [*counts, *alike, *(row <= set(dice) for row in rows), sum(dice) / 15]

    return torch.tensor([of(dice) for dice in KEEPS])


TRAITS = _traits()


class TraitHead(nn.Module):
    """A linear layer in which each output's weights are its own plus one shared row for each of its traits.

    A rare roll then starts from what common ones have taught.
    """

    traits: Tensor

    def __init__(self, inputs: int, traits: Tensor) -> None:
        super().__init__()
        self.register_buffer("traits", traits.clone(), persistent=False)
        self.own = nn.Parameter(torch.zeros(len(traits), inputs))
        self.shared = nn.Parameter(torch.zeros(traits.shape[1], inputs))
        self.bias = nn.Parameter(torch.zeros(len(traits)))

    @property
    def weight(self) -> Tensor:
        return torch.addmm(self.own, self.traits, self.shared, beta=STEP_SIZE, alpha=STEP_SIZE)

    def forward(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(hidden, self.weight, self.bias)
