"""A trained network in NumPy."""

from itertools import pairwise

import numpy as np

from yahtzee_agents.outputs import TABLE_ROWS, TABLE_SCALE, table_rows
from yahtzee_env.observation import Floats, Layout


def silu(x: Floats) -> Floats:
    half: Floats = x * np.float32(0.5)  # this form cannot overflow
    return half + half * np.tanh(half)


class Network:
    """A body and one head, by their names in the weights. Without a layout, it is the stock `MlpPolicy`'s."""

    def __init__(self, tensors: dict[str, Floats], body: str, head: str, layout: Layout | None) -> None:
        names: list[str] = []  # the odd numbers are activations
        while f"{(name := f'mlp_extractor.{body}.{2 * len(names)}')}.weight" in tensors:
            names.append(name)
        self._layers = [(tensors[f"{n}.weight"].T.copy(), tensors[f"{n}.bias"]) for n in [*names, head]]
        table = tensors.get(f"mlp_extractor.{body}.table")
        self._table = None if table is None else TABLE_SCALE * table.reshape(TABLE_ROWS, -1)
        self._layout = layout

    def __call__(self, features: Floats) -> Floats:
        x = 2 * features - 1 if self._layout else features
        if self._layout and self._table is not None:
            x = np.hstack([x, self._table[table_rows(self._layout, features)]])
        for (weight, bias), (following, _) in pairwise(self._layers):
            x, width = x @ weight + bias, len(following)
            if x.shape[1] == 2 * width:  # a gated layer has two outputs for each that it passes on
                x = silu(x[:, :width]) * x[:, width:]
            else:
                x = silu(x) if self._layout else np.tanh(x)
        last_weight, last_bias = self._layers[-1]
        return x @ last_weight + last_bias
