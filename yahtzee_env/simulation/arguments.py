"""The arguments and reset options that the single environment and the batch share."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from operator import index
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from yahtzee_env.card import Card
from yahtzee_env.dice import N_HOLDS, REROLLS, ROLL_INDEX
from yahtzee_env.errors import InputError, one_of, quoted, unknown, whole_number
from yahtzee_env.observation import observation_space
from yahtzee_env.position import card_state
from yahtzee_env.reading import read_dice
from yahtzee_env.rules import Rules

RENDER_MODES = ["ansi", "rgb_array", "human"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}
REWARDS = ("outcome", "points")
OPTIONS = ("dice", "rolls_left", "card")
FRESH_ROLL = -1


@dataclass(frozen=True)
class Arguments:
    rules: Rules
    observation: str
    distinct_holds: bool
    on_illegal: str
    render_mode: str | None

    def __post_init__(self) -> None:
        one_of("observation", self.observation, ("vector", "dict"))
        one_of("on_illegal", self.on_illegal, ("forfeit", "raise"))
        if self.distinct_holds not in (True, False):
            raise InputError(f"distinct_holds must be True or False, not {quoted(self.distinct_holds)}.")
        if self.render_mode is not None:
            one_of("render_mode", self.render_mode, RENDER_MODES)

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """One game's observation and action spaces."""
        return observation_space(self.rules, self.observation), spaces.Discrete(
            N_HOLDS + len(self.rules.boxes)
        )


def checked_action(action: Any, n_actions: int) -> int:
    try:
        number = index(action)
    except TypeError:
        number = -1
    if not 0 <= number < n_actions:
        raise InputError(f"Action {quoted(action)} is not a whole number from 0 to {n_actions - 1}.")
    return number


def ignore_options(options: Mapping[str, Any] | None) -> None:
    for key in options or {}:
        warnings.warn(f"A match takes no reset option {quoted(key)}. It is ignored.", stacklevel=3)


class Start(NamedTuple):
    """Where a game begins, in the terms of `States`."""

    open: int
    upper: int
    bonus: int
    roll: int  # or FRESH_ROLL
    rolls_left: int
    total: int
    entries: NDArray[np.int16]  # 0 in the open boxes
    yahtzee_bonuses: int

    @classmethod
    def read(cls, rules: Rules, options: Mapping[str, Any] | None = None) -> "Start":
        given = {key: value for key, value in (options or {}).items() if value is not None}
        for key in given.keys() - OPTIONS:
            warnings.warn(f"{unknown('reset option', key, OPTIONS)} It is ignored.", stacklevel=3)
        card = Card.of(given.get("card", {}), rules)
        roll = ROLL_INDEX[read_dice(given["dice"])] if "dice" in given else FRESH_ROLL
        rolls_left = whole_number("rolls_left", given.get("rolls_left", REROLLS), 0, REROLLS)
        entries = np.array([entry or 0 for entry in card.entries], np.int16)
        return cls(*card_state(card), roll, rolls_left, card.total, entries, card.yahtzee_bonuses)
