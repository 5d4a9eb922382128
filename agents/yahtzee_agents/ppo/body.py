"""The hidden layers of the actor and of the critic."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from yahtzee_agents.outputs import TABLE_ROWS, TABLE_SCALE


class Gate(nn.Module):
    """Half of a layer's outputs scale the other half (SwiGLU; Shazeer, 2020)."""

    def forward(self, x: Tensor) -> Tensor:
        gate, signal = x.chunk(2, dim=1)
        return nn.functional.silu(gate) * signal


class Body(nn.Sequential):
    """SiLU layers over features stretched to [-1, 1]. With `gated`, those after the first are gates.

    `table_width` adds inputs that are learned for each state of the race for the upper bonus. Which totals
    the open boxes can still make is a matter of arithmetic, which smooth layers learn slowly.
    """

    def __init__(self, features: int, widths: list[int], gated: bool, table_width: int) -> None:
        super().__init__()
        for depth, (inputs, outputs) in enumerate(pairwise([features + table_width, *widths])):
            gates = gated and depth > 0
            layer = nn.Linear(inputs, 2 * outputs if gates else outputs)
            nn.init.orthogonal_(layer.weight, gain=1 if gated else 2**0.5)
            nn.init.zeros_(layer.bias)
            self.extend([layer, Gate() if gates else nn.SiLU()])
        self.table = nn.Parameter(torch.zeros(TABLE_ROWS, table_width)) if table_width else None

    def forward(self, features: Tensor, rows: Tensor | None) -> Tensor:  # type: ignore[override]
        x = 2 * features - 1
        if self.table is not None and rows is not None:
            x = torch.cat([x, TABLE_SCALE * self.table.index_select(0, rows)], dim=1)
        for layer in self:
            x = layer(x)
        return x
