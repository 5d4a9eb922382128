"""In a match, a player sees its solitaire observation, its total and seat, and each rival's card and total.

`players` is 0 for solitaire's own observation, which has none of these.
"""

from typing import Any

import numpy as np
from gymnasium import spaces

from yahtzee_env.game import MAX_PLAYERS
from yahtzee_env.observation import Floats, Layout, as_dict, encoder, observation_space
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Standings
from yahtzee_env.tables import highest_score, members

PLAYERS = range(MAX_PLAYERS + 1)


def vector_size(layout: Layout, players: int) -> int:
    return layout.size + (2 + (players - 1) * (layout.card.stop + 1) if players else 0)


def players_in(layout: Layout, size: int) -> int | None:
    """How many players a vector of this size shows."""
    return next((players for players in PLAYERS if vector_size(layout, players) == size), None)


def match_space(rules: Rules, kind: str, players: int) -> spaces.Space[Any]:
    if kind == "vector":
        return spaces.Box(0, 1, (vector_size(Layout.of(len(rules.boxes)), players),), np.float32)
    solitaire: Any = observation_space(rules, kind)
    fields, rivals, most = list(solitaire.items()), players - 1, highest_score(rules)
    if players:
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
    """Every position's observation, with its standings if it has any."""
    rules, standings = positions.rules, positions.standings
    if kind == "vector":
        return extended(rules, encoder(rules).encode(positions.states), standings)
    fields = as_dict(rules, *positions.states)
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


def extended(rules: Rules, vectors: Floats, standings: Standings | None) -> Floats:
    if standings is None:
        return vectors
    most, count = highest_score(rules), len(vectors)
    cards = encoder(rules).cards(standings.rival_open, standings.rival_upper, standings.rival_bonus)
    rivals = np.concatenate([cards, standings.rival_total[..., None] / most], axis=2, dtype=np.float32)
    own = np.column_stack([standings.total / most, standings.seat / max(standings.players - 1, 1)])
    return np.hstack(
        [vectors, own, rivals.reshape(count, rivals.shape[1] * rivals.shape[2])], dtype=np.float32
    )


def decoded(rules: Rules, vectors: Floats) -> Positions:
    """The positions that vectors show, with any standings."""
    coder = encoder(rules)
    states, more = coder.decode(vectors[:, : coder.layout.size]), vectors[:, coder.layout.size :]
    if not more.shape[1]:
        return Positions(rules, states)
    width = coder.layout.card.stop + 1
    rivals = more[:, 2:].reshape(len(more), (more.shape[1] - 2) // width, width)
    total, seat, rival_total = (
        np.rint(share * scale).astype(np.int64)
        for share, scale in [
            (more[:, 0], highest_score(rules)),
            (more[:, 1], rivals.shape[1]),
            (rivals[..., -1], highest_score(rules)),
        ]
    )
    return Positions(rules, states, Standings(total, seat, *coder.decode_cards(rivals), rival_total))


def one_by_one(observations: Any) -> list[Any]:
    """A batch's observations as a single environment gives them."""
    if isinstance(observations, dict):
        return [dict(zip(observations, row, strict=True)) for row in zip(*observations.values(), strict=True)]
    return list(observations)
