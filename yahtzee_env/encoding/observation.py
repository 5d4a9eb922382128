"""Both observations. The vector is made of table rows, which the single environment and the agents index
and the batch copies. docs/environment.md lists its features.
"""

from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from yahtzee_env.dice import FACE_CODES, N_DICE, N_ROLLS, REROLLS, ROLL_COUNTS, ROLL_DICE, ROLL_OF_CODE
from yahtzee_env.errors import InputError
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, States
from yahtzee_env.tables import members, tables, upper_section

Floats = NDArray[np.float32]
Index = int | Ints

LEAD_STEPS = np.arange(-14, 14, 2)  # each feature rises from 0 to 1 over the two points above its step


class Layout(NamedTuple):
    """Where each group of features lies. All that comes before `faces` is blind to the dice."""

    open_boxes: slice
    turns_left: slice
    yahtzee_bonus: slice
    upper_needed: slice
    upper_made: slice
    upper_contested: slice
    upper_lead: slice
    rolls_left: slice
    faces: slice
    points: slice

    @classmethod
    def of(cls, n_boxes: int) -> "Layout":
        widths = [n_boxes, 1, 1, 1, 1, 1, len(LEAD_STEPS), REROLLS + 1, 6 * N_DICE, n_boxes]
        return cls(*(slice(end - width, end) for width, end in zip(widths, accumulate(widths), strict=True)))

    @property
    def size(self) -> int:
        return int(self.points.stop)

    @property
    def card(self) -> slice:
        """The features that the card alone decides."""
        return slice(0, self.rolls_left.start)


# The `faces` features times these give the roll's code.
FACES_TO_CODE = np.repeat(FACE_CODES, N_DICE).astype(np.float32)


class Encoder:
    """The vector observation under one set of rules: a row for the card times a row for the roll."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.tables = t = tables(rules)
        self.layout = at = Layout.of(len(rules.boxes))
        self.is_member = members(len(rules.boxes))
        self.open_rows = np.hstack([self.is_member, self.is_member.mean(axis=1, keepdims=True)], dtype="f4")
        self.upper_rows = _upper_rows(rules)  # [bonus, open upper boxes, upper total]
        self.legal_rows = np.ones((len(self.is_member), at.size - at.rolls_left.start), np.float32)
        self.legal_rows[:, -len(rules.boxes) :] = self.is_member
        self.roll_rows = np.ones((2, REROLLS + 1, N_ROLLS, at.size), np.float32)  # [joker, rolls left, roll]
        self.roll_rows[..., at.rolls_left] = np.eye(REROLLS + 1)[:, None]
        self.roll_rows[..., at.faces] = (ROLL_COUNTS[:, :, None] > np.arange(N_DICE)).reshape(N_ROLLS, -1)
        self.roll_rows[..., at.points] = (t.points / np.maximum(t.points.max(axis=(0, 1)), 1))[:, None]

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles of an environment share these tables."""
        return encoder, (self.rules,)

    def cards(self, open_: Ints, upper: Ints, bonus: Ints) -> Floats:
        """Cards' own features."""
        upper_rows = self.upper_rows[bonus, open_ & self.tables.upper_boxes, upper]
        return np.concatenate((self.open_rows[open_], upper_rows), -1)

    def card_rows(self, open_: Index, upper: Index, bonus: Index, legal: Any) -> Floats:
        """The card's factor: its own features, then ones, then which boxes' points may show."""
        upper_rows = self.upper_rows[bonus, open_ & self.tables.upper_boxes, upper]
        return np.concatenate((self.open_rows[open_], upper_rows, self.legal_rows[legal]), -1)

    def encode(self, states: States) -> Floats:
        t, alike = self.tables, self.tables.alike[states.roll]
        rows = self.card_rows(states.open, states.upper, states.bonus, t.legal[states.open, alike])
        rows *= self.roll_rows[t.joker[states.open, alike], states.rolls_left, states.roll]
        return rows

    def decode(self, vectors: Floats) -> States:
        at = self.layout
        return States(
            *self.decode_cards(vectors), rolls_shown(at, vectors), vectors[:, at.rolls_left].argmax(axis=1)
        )

    def decode_cards(self, features: Floats) -> tuple[Ints, Ints, Ints]:
        """The `open`, `upper` and `bonus` in the last axis."""
        at, threshold = self.layout, self.tables.upper_threshold
        return (
            (features[..., at.open_boxes] > 0.5) @ (1 << np.arange(at.open_boxes.stop)),
            np.rint(threshold * (1 - features[..., at.upper_needed.start].clip(0, 1))).astype(np.int64),
            (features[..., at.yahtzee_bonus.start] > 0.5).astype(np.int64),
        )


def require_raw(vectors: Floats) -> None:
    """Whatever reads the position back from an observation needs it as the environment gave it."""
    if not ((vectors >= 0) & (vectors <= 1)).all():
        raise InputError(
            "The observation is outside [0, 1]. Do not normalise it: give VecNormalize norm_obs=False."
        )


def rolls_shown(layout: Layout, vectors: Floats) -> Ints:
    """The roll in each observation."""
    # Not a matrix product, which would wake BLAS's threads to compete with torch's.
    codes = np.einsum("nf,f->n", vectors[:, layout.faces], FACES_TO_CODE)
    rolls: Ints = ROLL_OF_CODE.take(codes.astype(np.int64), mode="clip")
    return rolls


def _upper_rows(rules: Rules) -> Floats:
    section, threshold = upper_section(rules), rules.upper_threshold
    needed = (threshold - np.arange(threshold + 1)) / max(threshold, 1)
    bonus = np.arange(2)[:, None, None]
    lead = [section.contested * np.clip((section.lead - step) / 2, 0, 1) for step in LEAD_STEPS]
    columns = np.broadcast_arrays(bonus, needed, needed == 0, section.contested, *lead)
    return np.stack(columns, axis=-1).astype(np.float32, order="C")


@lru_cache(maxsize=16)
def encoder(rules: Rules) -> Encoder:
    return Encoder(rules)


def as_dict(rules: Rules, open_: Index, upper: Index, bonus: Index, roll: Index, rolls_left: Index) -> Any:
    """The dict observation of one position, or of many."""
    return {
        "dice": ROLL_DICE[roll].copy(),
        "rolls_left": np.array(rolls_left, np.int64)[()],
        "open_boxes": members(len(rules.boxes))[open_].astype(np.int8),
        "upper_total": np.array(upper, np.int64)[()],
        "yahtzee_bonus": np.array(bonus, np.int64)[()],
    }


def observation_space(rules: Rules, kind: str) -> spaces.Space[Any]:
    if kind == "vector":
        return spaces.Box(0, 1, (Layout.of(len(rules.boxes)).size,), np.float32)
    return spaces.Dict(
        dice=spaces.Box(1, 6, (N_DICE,), np.int64),
        rolls_left=spaces.Discrete(REROLLS + 1),
        open_boxes=spaces.MultiBinary(len(rules.boxes)),
        upper_total=spaces.Discrete(rules.upper_threshold + 1),
        yahtzee_bonus=spaces.Discrete(2),
    )
