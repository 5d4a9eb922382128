"""The NumPy copy of a trained network, so that playing needs no torch.

It mirrors `ppo/body.py`, and a change to either needs the same change in the other. Training checks that
they agree whenever it saves weights. The offline page's `network.js` repeats it too.
"""

from itertools import pairwise

import numpy as np

from yahtzee_agents.network.logit_layout import EMBEDDING_SCALE, embedding_rows, embedding_size
from yahtzee_env.encoding.observation import Floats, Layout


def silu(x: Floats) -> Floats:
    half: Floats = x * np.float32(0.5)  # this form cannot overflow
    return half + half * np.tanh(half)


class Network:
    """Hidden layers and an output layer, found in the weights by the names `body` and `head`.

    With a `layout`, the hidden layers are a `Body`. Without, they are the tanh layers of `MlpPolicy`.
    """

    def __init__(self, tensors: dict[str, Floats], body: str, head: str, layout: Layout | None) -> None:
        names: list[str] = []  # the odd numbers are activations
        while f"{(name := f'mlp_extractor.{body}.{2 * len(names)}')}.weight" in tensors:
            names.append(name)
        self._layers = [(tensors[f"{n}.weight"].T.copy(), tensors[f"{n}.bias"]) for n in [*names, head]]
        embedding = tensors.get(f"mlp_extractor.{body}.table")
        self._table = None
        if layout and embedding is not None:
            self._table = EMBEDDING_SCALE * embedding.reshape(embedding_size(layout), -1)
        self._layout = layout

    def as_arrays(self) -> dict[str, Floats]:
        """Each layer's weights, as [input, output], and biases, and any embedding as it is looked up."""
        arrays = {} if self._table is None else {"table": self._table}
        for number, (weight, bias) in enumerate(self._layers):
            arrays |= {f"{number}.weight": weight, f"{number}.bias": bias}
        return arrays

    def __call__(self, features: Floats) -> Floats:
        x = 2 * features - 1 if self._layout else features
        if self._layout and self._table is not None:
            x = np.hstack([x, self._table[embedding_rows(self._layout, features)]])
        for (weight, bias), (following, _) in pairwise(self._layers):
            x = x @ weight + bias
            width = len(following)
            if x.shape[1] == 2 * width:  # a gated layer has two outputs for each that it passes on
                x = silu(x[:, :width]) * x[:, width:]
            else:
                x = silu(x) if self._layout else np.tanh(x)
        last_weight, last_bias = self._layers[-1]
        return x @ last_weight + last_bias
