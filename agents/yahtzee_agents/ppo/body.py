"""The hidden layers of the actor and of the critic.

`network/numpy_network.py` repeats them in NumPy, so a change here needs the same change there.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from yahtzee_agents.network.logit_layout import EMBEDDING_SCALE


class Gate(nn.Module):
    """Half of a layer's outputs scale the other half (SwiGLU; Shazeer, 2020)."""

    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        gate, signal = x.chunk(2, dim=1)
        activation = getattr(self, "activation", nn.functional.silu)  # older pickles have none
        gated: Tensor = activation(gate) * signal
        return gated


class Body(nn.Sequential):
    """Layers over features stretched to [-1, 1]. With `gated`, those after the first are gates.

    `table_shape` is the shape of an embedding, whose row is added to the inputs. It has a row for each set
    of open upper boxes and number of upper points needed. Which totals those boxes can still make is a
    matter of arithmetic, which smooth layers learn slowly.
    """

    in_bfloat16 = False  # whether the layers compute in that, and return it; the weights stay float32

    def __init__(
        self,
        features: int,
        widths: list[int],
        gated: bool,
        table_shape: tuple[int, int] = (0, 0),
        activation_fn: type[nn.Module] = nn.SiLU,
    ) -> None:
        super().__init__()
        _, table_width = table_shape
        for depth, (inputs, outputs) in enumerate(pairwise([features + table_width, *widths])):
            gates = gated and depth > 0
            layer = nn.Linear(inputs, 2 * outputs if gates else outputs)
            nn.init.orthogonal_(layer.weight, gain=1 if gated else 2**0.5)
            nn.init.zeros_(layer.bias)
            self.extend([layer, Gate(activation_fn()) if gates else activation_fn()])
        self.table = nn.Parameter(torch.zeros(table_shape)) if table_width else None

    def forward(self, features: Tensor, rows: Tensor | None) -> Tensor:  # type: ignore[override]
        """`rows` has each observation's row of the embedding."""
        x = 2 * features - 1
        if self.table is not None and rows is not None:
            x = torch.cat([x, EMBEDDING_SCALE * self.table.index_select(0, rows)], dim=1)
        # A CUDA graph cannot use autocast's cache of weights.
        autocast = partial(torch.autocast, x.device.type, torch.bfloat16, cache_enabled=False)
        with autocast() if self.in_bfloat16 else nullcontext():
            for layer in self:
                x = layer(x)
        return x


@contextmanager
def bodies_in_bfloat16(network: nn.Module) -> Iterator[None]:
    """Within the block, each `Body` of the network computes in bfloat16."""
    bodies = [module for module in network.modules() if isinstance(module, Body)]
    for body in bodies:
        body.in_bfloat16 = True
    try:
        yield
    finally:
        for body in bodies:
            del body.in_bfloat16


class OwnBody(nn.Module):
    """A user's module in the place of a `Body`. It gets the features as they are, and no embedding."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, features: Tensor, rows: Tensor | None) -> Tensor:
        hidden: Tensor = self.module(
            features.clone()
        )  # the module may change its input, which the heads need
        return hidden

    @torch.no_grad()
    def width(self, observations: Tensor) -> int:
        """How many outputs the module has, found by trying it."""
        self.eval()
        return self(observations, None).shape[1]  # type: ignore[no-any-return]
