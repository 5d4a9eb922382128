"""What a match adds to the vector observation: the player's total and seat, and the rivals' cards."""

from typing import NamedTuple, Self

import numpy as np

from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.observation import Floats, Layout, encoder
from yahtzee_env.encoding.states import Ints, Standings
from yahtzee_env.encoding.tables import highest_score
from yahtzee_env.rules import Rules


class MatchParts(NamedTuple):
    """Views of the parts of a batch of match vectors, which may be NumPy arrays or torch tensors.

    Totals are shares of the highest possible score, and the seat is a share of the last seat.
    """

    total: Array  # [position]
    seat: Array  # [position]
    rival_cards: Array  # [position, rival, feature]
    rival_totals: Array  # [position, rival]

    @classmethod
    def of(cls, layout: Layout, vectors: Array) -> Self:
        rivals = vectors[:, rival_features(layout)]
        width = layout.card.stop + 1
        rivals = rivals.reshape(len(vectors), rivals.shape[1] // width, width)
        return cls(vectors[:, layout.size], vectors[:, layout.size + 1], rivals[..., :-1], rivals[..., -1])


def rival_features(layout: Layout) -> slice:
    """Where the rivals' cards and totals lie in a match vector: after the player's total and seat."""
    return slice(layout.size + 2, None)


def with_standings(rules: Rules, vectors: Floats, standings: Standings) -> Floats:
    """Solitaire vectors, each followed by the features of its standings."""
    most = highest_score(rules)
    cards = encoder(rules).cards(standings.rival_open, standings.rival_upper, standings.rival_bonus)
    rivals = np.concatenate([cards, standings.rival_total[..., None] / most], axis=2, dtype=np.float32)
    flat = rivals.reshape(len(vectors), rivals.shape[1] * rivals.shape[2])
    own = np.column_stack([standings.total / most, standings.seat / max(standings.players - 1, 1)])
    return np.hstack([vectors, own, flat], dtype=np.float32)


def standings_shown(rules: Rules, vectors: Floats) -> Standings:
    """Read the standings back from match vectors."""
    parts = MatchParts.of(encoder(rules).layout, vectors)
    return Standings(
        unscaled(parts.total, highest_score(rules)),
        unscaled(parts.seat, parts.rival_totals.shape[1]),
        *encoder(rules).decode_cards(parts.rival_cards),
        unscaled(parts.rival_totals, highest_score(rules)),
    )


def unscaled(shares: Floats, scale: int) -> Ints:
    """The whole numbers that were divided by `scale` to give these features."""
    return np.asarray(np.rint(shares * scale), np.int64)
