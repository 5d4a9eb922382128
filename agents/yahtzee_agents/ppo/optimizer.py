"""Muon (Keller Jordan and others, 2024) for the hidden layers' matrices, and AdamW for the rest.

`torch.optim.Muon` can only compute in bfloat16, which is some thirty times slower than float32 on a
processor that lacks it.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from yahtzee_agents.ppo.threads import Threads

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
    """An optimizer that gives `matrices` Muon's steps, and the `others` AdamW's. It iterates in `dtype`."""

    def __init__(
        self,
        matrices: Iterable[Tensor],
        others: Iterable[Tensor],
        threads: Threads | None = None,
        dtype: torch.dtype = torch.float32,
        **adamw: Any,
    ) -> None:
        super().__init__([{"params": matrices}, {"params": others}], **adamw)
        self._threads = threads or Threads()
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        # A user's network may have layers that it did not use.
        used = [matrix for matrix in self.param_groups[0]["params"] if matrix.grad is not None]
        for matrix in used:
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        self._threads.run([partial(self._step_matrix, matrix) for matrix in used])
        super().step()

    def _step_matrix(self, matrix: Any) -> None:
        group = self.param_groups[0]
        momentum = self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
        update = orthogonalized(matrix.grad.lerp(momentum, MOMENTUM).to(self._dtype))
        matrix.mul_(1 - group["lr"] * group["weight_decay"])
        matrix.add_(update, alpha=-group["lr"] * ADAM_RMS * max(matrix.shape) ** 0.5)
        matrix.grad = None  # so AdamW passes over it
