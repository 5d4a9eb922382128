"""The arguments and reset options that the single environment and the batch share."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import index
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from yahtzee_env.card import Card
from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.actions import action_layout
from yahtzee_env.errors import InputError, one_of, quoted, unknown, whole_number
from yahtzee_env.goals import POINTS, Goal, Space
from yahtzee_env.position import card_numbers, require_open_box
from yahtzee_env.rules import Rules
from yahtzee_env.support.parsing import read_dice

Info = dict[str, Any]  # Gymnasium's type for `info`, reset options and metadata
Step = tuple[Any, Any, Any, Any, Info]  # what `step` returns, for one game or for a batch

RENDER_MODES = ["ansi", "rgb_array", "human"]
METADATA: Info = {"render_modes": RENDER_MODES, "render_fps": 2}
# An attribute of the action space, with what a model learns under. A model keeps its spaces, and saves them.
LABEL = "yahtzee_env"
REWARDS = ("outcome", "points")
OPTIONS = ("dice", "rolls_left", "card")
FRESH_ROLL = -1  # in place of a roll: the game's own first roll is to be used

Starts = Callable[[np.random.Generator], Mapping[str, object] | None]  # gives one game's reset options


@dataclass(frozen=True)
class Arguments:
    """An environment's arguments, checked. `YahtzeeEnv` explains each."""

    rules: Rules
    observation: str = "vector"
    distinct_holds: bool = True
    on_illegal: str = "forfeit"
    render_mode: str | None = None
    starts: Starts | None = None
    goal: Goal = POINTS

    def __post_init__(self) -> None:
        if self.starts is not None and not callable(self.starts):
            raise InputError(
                f"starts must be a function from a generator to reset options, not {quoted(self.starts)}."
            )
        one_of("observation", self.observation, ("vector", "dict"))
        one_of("on_illegal", self.on_illegal, ("forfeit", "raise"))
        if self.distinct_holds not in (True, False):
            raise InputError(f"distinct_holds must be True or False, not {quoted(self.distinct_holds)}.")
        if self.render_mode is not None:
            one_of("render_mode", self.render_mode, RENDER_MODES)

    def spaces(self) -> tuple[Space, Space]:
        """One game's observation and action spaces."""
        actions: Space = spaces.Discrete(action_layout(self.rules).size)
        label = {"rules": str(self.rules), "distinct_holds": bool(self.distinct_holds)}
        setattr(actions, LABEL, label | self.goal.recorded)
        return self.goal.space(self.rules, self.observation), actions

    def start_of(self, game_key: int) -> "Start":
        """Where `starts` begins the game with this key. The key seeds its generator, as it does the dice."""
        return Start.checked(self.rules, self.starts and self.starts(np.random.default_rng(game_key)))


def checked_action(action: SupportsIndex, n_actions: int) -> int:
    """Return the action as an int if it is in the action space. If not, raise."""
    try:
        number = index(action)
    except TypeError:
        number = -1
    if not 0 <= number < n_actions:
        raise InputError(f"Action {quoted(action)} is not a whole number from 0 to {n_actions - 1}.")
    return number


def ignore_options(options: Info | None) -> None:
    for key in options or {}:
        warnings.warn(f"A match takes no reset option {quoted(key)}. It is ignored.", stacklevel=3)


class Start(NamedTuple):
    """Where a game begins: a position's numbers, as in `States`, and the rest of its card."""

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
        """The start that these reset options ask for. With none, it is an empty card and a fresh roll."""
        given = {key: value for key, value in (options or {}).items() if value is not None}
        for key in given.keys() - OPTIONS:
            warnings.warn(f"{unknown('reset option', key, OPTIONS)} It is ignored.", stacklevel=3)
        card = Card.of(given.get("card", {}), rules)
        roll = FRESH_ROLL
        if "dice" in given:
            roll = dice_tables(rules.dice).roll_index[read_dice(given["dice"], rules.dice)]
        rolls_left = whole_number("rolls_left", given.get("rolls_left", rules.rerolls), 0, rules.rerolls)
        entries = np.array([entry or 0 for entry in card.entries], np.int16)
        require_open_box(card)
        return cls(*card_numbers(card), roll, rolls_left, card.total, entries, card.yahtzee_bonuses)

    @classmethod
    def checked(cls, rules: Rules, options: object) -> "Start":
        """As `read`, but an unknown option is an error. `reset` allows those for other libraries' checks."""
        if options is not None and not isinstance(options, Mapping):
            raise InputError(f"Reset options are a dict, like {{'card': 'fours=8'}}, not {quoted(options)}.")
        for key in options or {}:
            one_of("reset option", key, OPTIONS)
        return cls.read(rules, options)
