"""From logits to moves and to probabilities."""

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask

Logits = NDArray[np.floating]


def choose_by_logits(logits: Logits, mask: Mask | None, draws: Draws | None) -> Ints:
    """Do what `BaseAgent.choose` asks, for an agent that has these logits."""
    allowed = _masked(logits, mask)
    if draws is None:
        return np.asarray(allowed.argmax(axis=1))
    so_far = _sampling_weights(allowed).cumsum(axis=1, dtype=np.float64)
    return np.asarray((so_far > draws[:, None] * so_far[:, -1:]).argmax(axis=1))


def softmax(logits: Logits, mask: Mask | None) -> NDArray[np.float64]:
    """The chance that sampling picks each action, as [position, action]."""
    weights = _sampling_weights(_masked(logits, mask)).astype(np.float64)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _masked(logits: Logits, mask: Mask | None) -> Logits:
    return logits if mask is None else np.where(mask, logits, -np.inf)


def _sampling_weights(logits: Logits) -> Logits:
    """The softmax before its division by the sum."""
    return np.asarray(np.exp(logits - logits.max(axis=1, keepdims=True)))
