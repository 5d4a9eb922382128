"""In a match, a player sees its solitaire observation, its total and seat, and each rival's card and total.

`players` is 0 for solitaire's own observation, which has none of these. In its place, `WITH_TARGET` means
that of `YahtzeeTarget-v0`: the solitaire observation, and then the points still needed.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from yahtzee_env.encoding.observation import Floats, Layout, as_dict, encoder, observation_space
from yahtzee_env.encoding.states import Ints, Standings
from yahtzee_env.encoding.tables import highest_score, members
from yahtzee_env.game import MAX_PLAYERS
from yahtzee_env.goals import with_needed
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules

WITH_TARGET = -1
PLAYERS = (*range(MAX_PLAYERS + 1), WITH_TARGET)


class MatchParts(NamedTuple):
    """Views of the parts of a batch of match vectors, which may be NumPy arrays or torch tensors.

    Totals are shares of the highest possible score, and the seat is a share of the last seat.
    """

    own: Any  # [position, feature]: the solitaire vector
    total: Any  # [position]
    seat: Any  # [position]
    rival_cards: Any  # [position, rival, feature]
    rival_totals: Any  # [position, rival]

    @classmethod
    def of(cls, layout: Layout, vectors: Any) -> Self:
        own_end = layout.size
        rivals = vectors[:, rival_features(layout)]
        width = layout.card.stop + 1
        rivals = rivals.reshape(len(vectors), rivals.shape[1] // width, width)
        return cls(
            own=vectors[:, :own_end],
            total=vectors[:, own_end],
            seat=vectors[:, own_end + 1],
            rival_cards=rivals[..., :-1],
            rival_totals=rivals[..., -1],
        )


def rival_features(layout: Layout) -> slice:
    """Where the rivals' cards and totals lie in a match vector: after the player's total and seat."""
    return slice(layout.size + 2, None)


def vector_size(layout: Layout, players: int) -> int:
    """How many features the vector has in a game of this many players."""
    if players == WITH_TARGET:
        return layout.size + 1
    return layout.size + (2 + (players - 1) * (layout.card.stop + 1) if players else 0)


def players_in(layout: Layout, size: int) -> int | None:
    """How many players a vector of this size shows, or None if no game has such a vector."""
    return next((players for players in PLAYERS if vector_size(layout, players) == size), None)


def match_space(rules: Rules, kind: str, players: int) -> spaces.Space[Any]:
    """The observation space in a game of this many players. `kind` is "vector" or "dict"."""
    if kind == "vector":
        return spaces.Box(0, 1, (vector_size(Layout.of(rules), players),), np.float32)
    solitaire: Any = observation_space(rules, kind)
    fields = list(solitaire.items())
    rivals = players - 1
    most = highest_score(rules)
    if players == WITH_TARGET:
        fields += [("points_needed", spaces.Box(0, most, (1,), np.int64))]
    elif players:
        fields += [("total", spaces.Box(0, most, (1,), np.int64)), ("seat", spaces.Discrete(players))]
    if rivals > 0:
        fields += [
            ("rival_open_boxes", spaces.MultiBinary([rivals, len(rules.boxes)])),
            ("rival_upper_total", spaces.MultiDiscrete([rules.upper_threshold + 1] * rivals)),
            ("rival_yahtzee_bonus", spaces.MultiDiscrete([2] * rivals)),
            ("rival_total", spaces.Box(0, most, (rivals,), np.int64)),
        ]
    return spaces.Dict(fields)


def observe(positions: Positions, kind: str) -> Any:
    """Every position's observation, with its standings or its points needed if it has any."""
    rules = positions.rules
    standings = positions.standings
    if kind == "vector":
        own = encoder(rules).encode(positions.states)
    else:
        own = fields = as_dict(rules, *positions.states)
    if positions.needed is not None:
        return with_needed(rules, own, positions.needed)
    if kind == "vector":
        return with_standings(rules, own, standings)
    if standings is not None:
        fields |= {"total": standings.total[:, None], "seat": standings.seat}
    if standings is not None and standings.players > 1:
        fields |= {
            "rival_open_boxes": members(len(rules.boxes))[standings.rival_open].astype(np.int8),
            "rival_upper_total": standings.rival_upper,
            "rival_yahtzee_bonus": standings.rival_bonus,
            "rival_total": standings.rival_total,
        }
    return fields


def with_standings(rules: Rules, vectors: Floats, standings: Standings | None) -> Floats:
    """Solitaire vectors, each followed by the features of its standings if there are any."""
    if standings is None:
        return vectors
    most = highest_score(rules)
    count = len(vectors)
    cards = encoder(rules).cards(standings.rival_open, standings.rival_upper, standings.rival_bonus)
    rivals = np.concatenate([cards, standings.rival_total[..., None] / most], axis=2, dtype=np.float32)
    own = np.column_stack([standings.total / most, standings.seat / max(standings.players - 1, 1)])
    return np.hstack(
        [vectors, own, rivals.reshape(count, rivals.shape[1] * rivals.shape[2])], dtype=np.float32
    )


def decoded(rules: Rules, vectors: Floats) -> Positions:
    """The positions that vectors show, with any standings."""
    coder = encoder(rules)
    if vectors.shape[1] == coder.layout.size:
        return Positions(rules, coder.decode(vectors))

    def whole(share: Floats, scale: int) -> Ints:
        return np.asarray(np.rint(share * scale), np.int64)

    if vectors.shape[1] == vector_size(coder.layout, WITH_TARGET):
        return Positions(rules, coder.decode(vectors), needed=whole(vectors[:, -1], highest_score(rules)))
    parts = MatchParts.of(coder.layout, vectors)
    standings = Standings(
        whole(parts.total, highest_score(rules)),
        whole(parts.seat, parts.rival_totals.shape[1]),
        *coder.decode_cards(parts.rival_cards),
        whole(parts.rival_totals, highest_score(rules)),
    )
    return Positions(rules, coder.decode(parts.own), standings)


def one_by_one(observations: Any) -> list[Any]:
    """A batch's observations as a single environment gives them."""
    if isinstance(observations, dict):
        return [dict(zip(observations, row, strict=True)) for row in zip(*observations.values(), strict=True)]
    return list(observations)
