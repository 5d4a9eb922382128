"""A trained policy in NumPy, so that playing needs no torch. It uses one forward pass and no search."""

from itertools import pairwise

import numpy as np

from yahtzee_agents.base import BaseAgent, pick
from yahtzee_agents.outputs import (
    POINTS_SCALE,
    TABLE_ROWS,
    TABLE_SCALE,
    output_count,
    output_of_action,
    table_rows,
)
from yahtzee_agents.weights import Weights
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.errors import InputError
from yahtzee_env.luck import Draws
from yahtzee_env.observation import Floats, encoder
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask


def silu(x: Floats) -> Floats:
    half: Floats = x * np.float32(0.5)  # this form cannot overflow
    return half + half * np.tanh(half)


class LearnedAgent(BaseAgent):
    """Plays the policy's most likely move among those on offer."""

    can_sample = can_change_mask = True

    def __init__(self, weights: Weights, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self.trained_under = Rules(weights.header.rules)
        self.training_seed = weights.header.config.get("seed")
        if self.trained_under.boxes != rules.boxes:
            raise InputError(
                f"This agent learned {self.trained_under}, whose card differs from that of {rules}. "
                f"Use the rules {self.trained_under} (--rules {self.trained_under})."
            )
        self._by_meaning = weights.header.policy == "yahtzee"
        try:
            self._read(weights.tensors)
        except (KeyError, ValueError):
            raise InputError("These weights are damaged: their layers do not make a policy.") from None

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        return pick(self._logits(positions), offer, draws)

    def _read(self, tensors: dict[str, Floats]) -> None:
        # Both policies have Stable-Baselines3's layer names; the odd numbers are activations.
        names: list[str] = []
        while f"{(name := f'mlp_extractor.policy_net.{2 * len(names)}')}.weight" in tensors:
            names.append(name)
        self._layers = [
            (tensors[f"{n}.weight"].T.copy(), tensors[f"{n}.bias"]) for n in [*names, "action_net"]
        ]
        n_boxes = len(self.rules.boxes)
        self._points_weight = tensors["points_weight"].reshape(n_boxes) if self._by_meaning else None
        table = tensors.get("mlp_extractor.policy_net.table", np.zeros((TABLE_ROWS, 0), np.float32))
        self._table = TABLE_SCALE * table.reshape(TABLE_ROWS, table.size // TABLE_ROWS)
        outputs = self._outputs(np.zeros((1, encoder(self.rules).layout.size), np.float32))
        expected = output_count(n_boxes) if self._by_meaning else N_HOLDS + n_boxes
        if outputs.shape != (1, expected) or not all(np.isfinite(t).all() for t in tensors.values()):
            raise ValueError

    def _outputs(self, vectors: Floats) -> Floats:
        x = vectors
        if self._by_meaning:
            x = np.hstack([2 * x - 1, self._table[table_rows(encoder(self.rules).layout, x)]])
        for (weight, bias), (following, _) in pairwise(self._layers):
            x, width = x @ weight + bias, len(following)
            if x.shape[1] == 2 * width:  # a gated layer has two outputs for each that it passes on
                x = silu(x[:, :width]) * x[:, width:]
            else:
                x = silu(x) if self._by_meaning else np.tanh(x)
        last_weight, last_bias = self._layers[-1]
        return x @ last_weight + last_bias

    def _logits(self, positions: Positions) -> Floats:
        coder = encoder(self.rules)
        vectors = coder.encode(positions.states)
        logits = self._outputs(vectors)
        if self._points_weight is not None:
            logits = np.take_along_axis(logits, output_of_action(coder.layout, vectors), axis=1)
            logits[:, N_HOLDS:] += POINTS_SCALE * self._points_weight * vectors[:, coder.layout.points]
        return logits
