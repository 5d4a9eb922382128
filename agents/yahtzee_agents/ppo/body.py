"""The hidden layers of the actor and of the critic.

`network/numpy_network.py` repeats them in NumPy, so a change here needs the same change there.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from yahtzee_agents.network.logit_layout import EMBEDDING_SCALE
from yahtzee_agents.plugins.faults import blamed, fault
from yahtzee_env.errors import quoted
from yahtzee_env.migrations import Upgraded


class Gate(Upgraded, nn.Module):
    """Half of a layer's outputs scale the other half (SwiGLU; Shazeer, 2020)."""

    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        gate, signal = x.chunk(2, dim=1)
        gated: Tensor = self.activation(gate) * signal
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
            # On CUDA, the gradient of `index_select` would add up a much used row's terms one at a time.
            x = torch.cat([x, EMBEDDING_SCALE * nn.functional.embedding(rows, self.table)], dim=1)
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
    """A user's module in the place of a `Body`. It gets the features as they are, and no embedding.

    `part` is "actor" or "critic", and `make` is the user's callable from the number of inputs to the module.
    """

    _who = "The network"  # for messages

    def __init__(self, part: str, make: Callable[[int], nn.Module], inputs: int) -> None:
        super().__init__()
        self._who = f"The {part}"
        if isinstance(make, nn.Module):
            raise fault(
                self._who, "must be a class or a function that makes a module, not a module itself", make
            )
        with blamed(self._who, make):
            self.module = make(inputs)
        if not isinstance(self.module, nn.Module):
            raise fault(self._who, f"must return a torch module, not {quoted(self.module)}", make)

    def forward(self, features: Tensor, rows: Tensor | None) -> Tensor:
        with blamed(self._who, self.module):
            hidden: Tensor = self.module(features.clone())  # it may change its input, which the heads need
        if problem := _problem_with(hidden, features):
            raise fault(self._who, problem, self.module.forward)
        return hidden

    @torch.no_grad()
    def width(self, observations: Tensor) -> int:
        """How many outputs the module has, found by trying it."""
        self.eval()
        return self(observations, None).shape[1]  # type: ignore[no-any-return]


def _problem_with(hidden: object, features: Tensor) -> str | None:
    """What is wrong with the output of a user's module, if anything."""
    if not (
        isinstance(hidden, Tensor) and hidden.ndim == 2 and len(hidden) == len(features) and hidden.shape[1]
    ):
        got = list(hidden.shape) if isinstance(hidden, Tensor) else f"a {type(hidden).__name__}"
        return f"must map {list(features.shape)} to [{len(features)}, width], not {got}"
    if hidden.dtype != features.dtype:
        return f"must give {features.dtype}, not {hidden.dtype}"
    return None if hidden.isfinite().all() else "gave NaN or infinity"
