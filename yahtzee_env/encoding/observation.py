"""The vector observation and the dict observation. docs/environment.md lists their features.

A vector is put together from rows of lookup tables, so the features are defined only here.
The batch copies those rows, and all else indexes them, in NumPy, torch or JAX.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from yahtzee_env.dice import DiceTables, dice_tables
from yahtzee_env.encoding.actions import ActionLayout
from yahtzee_env.encoding.arrays import Array, beside, lookup, namespace, whole
from yahtzee_env.encoding.states import Ints, States, legal_boxes
from yahtzee_env.encoding.tables import members, tables, upper_section
from yahtzee_env.errors import InputError
from yahtzee_env.rules import Rules

Floats = NDArray[np.float32]
Index = int | Ints

LEAD_STEPS = np.arange(-14, 14, 2)  # each feature rises from 0 to 1 over the two points above its step


class Layout(NamedTuple):
    """Where each group of features lies. Those before `faces` do not depend on the dice."""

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
    def of(cls, rules: Rules) -> "Layout":
        return cls.sized(len(rules.boxes), rules.dice, rules.rolls)

    @classmethod
    def sized(cls, n_boxes: int, dice: int, rolls: int) -> "Layout":
        widths = [n_boxes, 1, 1, 1, 1, 1, len(LEAD_STEPS), rolls, 6 * dice, n_boxes]
        return cls(*(slice(end - width, end) for width, end in zip(widths, accumulate(widths), strict=True)))

    @property
    def size(self) -> int:
        return int(self.points.stop)

    @property
    def card(self) -> slice:
        """The features that the card alone decides."""
        return slice(0, self.rolls_left.start)

    @property
    def without_dice(self) -> slice:
        """The card's features and the rolls left."""
        return slice(0, self.faces.start)

    @property
    def actions(self) -> ActionLayout:
        """The actions that go with this observation."""
        return ActionLayout(2**self.dice.count, self.open_boxes.stop)

    @property
    def dice(self) -> DiceTables:
        return dice_tables((self.faces.stop - self.faces.start) // 6)

    @property
    def rolls(self) -> int:
        """The rolls in a turn."""
        return int(self.rolls_left.stop - self.rolls_left.start)


class Encoder:
    """Turns positions into vector observations, and back, under one set of rules.

    A vector is the product, item by item, of a row for the card and a row for the roll. Each row has ones
    where the other has its features. The boxes' points are in the roll's row, and the card's row zeroes
    those of the boxes that are not legal.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.tables = t = tables(rules)
        self.layout = at = Layout.of(rules)
        dice = at.dice
        n_boxes = len(rules.boxes)
        self.is_member = members(n_boxes)
        self.turns_left = ((n_boxes - np.arange(n_boxes + 1)) / n_boxes).astype(np.float32)  # [turn]
        self.upper_rows = _upper_rows(rules)
        self._turns_left_by_card = self.turns_left[t.turn, None]  # [open boxes, 1]
        # [joker, rolls left, roll]
        self.roll_rows = np.ones((2, rules.rolls, dice.n_rolls, at.size), np.float32)
        self.roll_rows[..., at.rolls_left] = np.eye(rules.rolls)[:, None]
        at_least = dice.roll_counts[:, :, None] > np.arange(dice.count)
        self.roll_rows[..., at.faces] = at_least.reshape(dice.n_rolls, -1)
        self.roll_rows[..., at.points] = (t.points / np.maximum(t.points.max(axis=(0, 1)), 1))[:, None]
        self._roll_features = self.roll_rows[..., at.card.stop :].copy()
        self._ones = np.ones(at.points.start - at.card.stop, np.float32)

    def __reduce__(self) -> tuple[Callable[[Rules], "Encoder"], tuple[Rules]]:
        """Pickle as the rules alone, so that copies of an environment share one cached encoder."""
        return encoder, (self.rules,)

    def cards(self, open_: Array, upper: Array, bonus: Array) -> Array:
        """The features that each of these cards alone decides."""
        return namespace(open_).concat(self._card_parts(open_, upper, bonus), axis=-1)

    def card_row(self, open_: int, upper: int, bonus: int, legal: int) -> Floats:
        """One card's row: its own features, then ones, then 1 for each box in the set `legal`."""
        return np.concat((*self._card_parts(open_, upper, bonus), self._ones, self.is_member[legal]))

    def encode(self, states: States) -> Array:
        """The vector observation of each position, as [..., feature]. It skips the products with ones."""
        legal, joker = legal_boxes(self.rules, states)
        of_roll = lookup(self._roll_features, joker, states.rolls_left, states.roll)
        n_boxes = len(self.rules.boxes)
        points = of_roll[..., -n_boxes:] * lookup(self.is_member, legal)
        of_card = self._card_parts(states.open, states.upper, states.bonus)
        return namespace(legal).concat((*of_card, of_roll[..., :-n_boxes], points), axis=-1)

    def _card_parts(self, open_: Array, upper: Array, bonus: Array) -> tuple[Array, Array, Array]:
        return (
            lookup(self.is_member, open_),
            lookup(self._turns_left_by_card, open_),
            lookup(self.upper_rows, bonus, open_ & self.tables.upper_boxes, upper),
        )

    def decode(self, vectors: Floats) -> States:
        """The position that each vector observation shows."""
        rolls_left = vectors[:, self.layout.rolls_left].argmax(axis=1)
        return States(*self.decode_cards(vectors), rolls_shown(self.layout, vectors), rolls_left)

    def decode_cards(self, features: Floats) -> tuple[Ints, Ints, Ints]:
        """Each card's `open`, `upper` and `bonus`, from features that lie along the last axis."""
        at = self.layout
        threshold = self.tables.upper_threshold
        return (
            (features[..., at.open_boxes] > 0.5) @ (1 << np.arange(at.open_boxes.stop)),
            np.rint(threshold * (1 - features[..., at.upper_needed.start].clip(0, 1))).astype(np.int64),
            (features[..., at.yahtzee_bonus.start] > 0.5).astype(np.int64),
        )


def require_raw(vectors: Floats) -> None:
    """Raise if the observations were normalised, since the position could not be read back from them."""
    if not ((vectors >= 0) & (vectors <= 1)).all():
        raise InputError(
            "The observation is outside [0, 1]. Do not normalise it: give VecNormalize norm_obs=False."
        )


def rolls_shown(layout: Layout, vectors: Array) -> Array:
    """The roll that each vector observation shows, as an index into `DiceTables.rolls`."""
    # Not a matrix product, which may round, and would wake BLAS's threads to compete with torch's.
    dice = layout.dice
    codes = namespace(vectors).sum(vectors[:, layout.faces] * beside(dice.die_codes, vectors), axis=1)
    return lookup(dice.roll_of_code, whole(codes).clip(0, len(dice.roll_of_code) - 1))


def _upper_rows(rules: Rules) -> Floats:
    """The features `yahtzee_bonus` to `upper_lead`, as [Yahtzee bonus, open upper boxes, upper total]."""
    section = upper_section(rules)
    threshold = rules.upper_threshold
    needed = (threshold - np.arange(threshold + 1)) / max(threshold, 1)
    bonus = np.arange(2)[:, None, None]
    lead = [section.contested * np.clip((section.lead - step) / 2, 0, 1) for step in LEAD_STEPS]
    columns = np.broadcast_arrays(bonus, needed, needed == 0, section.contested, *lead)
    return np.stack(columns, axis=-1).astype(np.float32, order="C")


@lru_cache(maxsize=16)
def encoder(rules: Rules) -> Encoder:
    return Encoder(rules)


def as_dict(
    rules: Rules, open_: Index, upper: Index, bonus: Index, roll: Index, rolls_left: Index
) -> dict[str, Array]:
    """The dict observation of one position, or of many."""
    return {
        "dice": dice_tables(rules.dice).roll_dice[roll].copy(),
        "rolls_left": np.array(rolls_left, np.int64)[()],
        "open_boxes": members(len(rules.boxes))[open_].astype(np.int8),
        "upper_total": np.array(upper, np.int64)[()],
        "yahtzee_bonus": np.array(bonus, np.int64)[()],
    }


def observation_space(rules: Rules, kind: str) -> spaces.Space[Any]:
    if kind == "vector":
        return spaces.Box(0, 1, (Layout.of(rules).size,), np.float32)
    return spaces.Dict(
        dice=spaces.Box(1, 6, (rules.dice,), np.int64),
        rolls_left=spaces.Discrete(rules.rolls),
        open_boxes=spaces.MultiBinary(len(rules.boxes)),
        upper_total=spaces.Discrete(rules.upper_threshold + 1),
        yahtzee_bonus=spaces.Discrete(2),
    )
