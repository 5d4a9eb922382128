"""Output layers in which similar dice share what they learn."""

import torch
from torch import Tensor, nn

from yahtzee_agents.network.traits import STEP_SIZE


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
        """The combined weights, as those of an ordinary linear layer."""
        return torch.addmm(self.own, self.traits, self.shared, beta=STEP_SIZE, alpha=STEP_SIZE)

    def forward(self, hidden: Tensor) -> Tensor:
        """The outputs, in the precision of `hidden`."""
        return nn.functional.linear(hidden, self.weight.to(hidden.dtype), self.bias.to(hidden.dtype))
