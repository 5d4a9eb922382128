"""Muon (Keller Jordan and others, 2024) for the hidden layers' matrices, and AdamW for the rest.

`torch.optim.Muon` always computes in bfloat16, which is some thirty times slower than float32 on a
processor that lacks it.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
QUINTIC = (3.4445, -4.7750, 2.0315)
ITERATIONS = 3  # the usual five learn no faster here
ADAM_RMS = 0.2  # the usual size of an AdamW update, which Muon's is scaled to, so that they share a rate


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with its singular values pushed near one, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    linear, cubic, quintic = QUINTIC
    x: Tensor = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


class Muon(torch.optim.AdamW):
    """`matrices` take Muon's steps, and `others` AdamW's."""

    def __init__(self, matrices: Iterable[Tensor], others: Iterable[Tensor], **adamw: Any) -> None:
        super().__init__([{"params": matrices}, {"params": others}], **adamw)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for matrix in group["params"]:
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
            momentum = self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
            update = orthogonalized(matrix.grad.lerp(momentum, MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.add_(update, alpha=-group["lr"] * ADAM_RMS * max(matrix.shape) ** 0.5)
            matrix.grad = None  # so AdamW passes over it
        super().step()
