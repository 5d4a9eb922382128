"""An actor that reads the card as a set of boxes (Deep Sets; Zaheer and others, 2017).

yahtzee train --set actor=examples/deep_sets.py:DeepSets
"""

import torch
from torch import Tensor, nn

BOXES = 13
WIDTH = 16  # of what is learned about each box


class DeepSets(nn.Module):
    """Passes each box through one small network, sums over the open ones, and joins the other features."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.identity = nn.Parameter(torch.randn(BOXES, WIDTH))
        self.each_box = nn.Sequential(nn.Linear(WIDTH + 1, WIDTH), nn.SiLU(), nn.Linear(WIDTH, 2 * WIDTH))
        others = inputs - 2 * BOXES
        self.whole = nn.Sequential(
            nn.Linear(2 * WIDTH + others, 128), nn.SiLU(), nn.Linear(128, 64), nn.SiLU()
        )

    def forward(self, observations: Tensor) -> Tensor:
        is_open, others, points = observations.tensor_split([BOXES, -BOXES], dim=1)
        boxes = torch.cat([self.identity.expand(len(points), -1, -1), points[:, :, None]], dim=2)
        card = (is_open[:, :, None] * self.each_box(boxes)).sum(dim=1)
        hidden: Tensor = self.whole(torch.cat([card, 2 * others - 1], dim=1))
        return hidden
