"""All that matters to one player's future, with the odds of what comes next."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, overload

import numpy as np

from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import (
    KEEP_NONE,
    KEEP_OF_HOLD,
    N_HOLDS,
    N_ROLLS,
    ODDS,
    REROLLS,
    ROLL_INDEX,
    ROLLS,
    kept,
)
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.observation import Floats, encoder
from yahtzee_env.reading import plain, read_box, read_dice, read_faces
from yahtzee_env.rules import Rules
from yahtzee_env.states import Standings, States, action_masks
from yahtzee_env.tables import box_names, box_set, score, tables


class State(NamedTuple):
    """One position's numbers; `States` explains them."""

    open: int
    upper: int
    bonus: int
    roll: int
    rolls_left: int


@dataclass(frozen=True, slots=True, repr=False)
class Position:
    """The dice, the rolls left, and what matters of the card. It knows nothing of the dice to come.

    Get one from an environment's or a game's `position`, or make one with `Position.of`.
    """

    rules: Rules
    _state: State

    @classmethod
    def of(cls, card: Card, dice: str | Iterable[int], rolls_left: int = REROLLS) -> Self:
        """The position with these dice, in any order, on a card that has an open box."""
        if not isinstance(card, Card):
            raise InputError(f"Expected a Card, as from Card.of({{'fours': 8}}, rules), not {quoted(card)}.")
        rolls_left = whole_number("rolls_left", rolls_left, 0, REROLLS)
        return cls(card.rules, State(*card_state(card), ROLL_INDEX[read_dice(dice)], rolls_left))

    @property
    def dice(self) -> Dice:
        """Sorted, lowest first."""
        return ROLLS[self._state.roll]

    @property
    def rolls_left(self) -> int:
        return self._state.rolls_left

    @property
    def open_boxes(self) -> tuple[str, ...]:
        """Their names, in card order."""
        return box_names(self.rules, self._state.open)

    @property
    def upper_total(self) -> int:
        """Capped at the upper bonus's threshold."""
        return self._state.upper

    @property
    def yahtzee_bonus(self) -> bool:
        """Whether five alike would earn a Yahtzee bonus."""
        return bool(self._state.bonus)

    def legal_actions(self, distinct_holds: bool = True) -> list[int]:
        """The actions that the environment's mask offers; none once the card is full."""
        mask = action_masks(self.rules, States.stack(self._state), bool(distinct_holds))[0]
        return np.flatnonzero(mask).tolist() if self._state.open else []

    def outcomes(self, action: int) -> "list[tuple[float, float, Position | None]]":
        """Each result of a legal action: its probability, the reward, and the next position or None."""
        reward, keep, after = self._play(action)
        if not after.open:
            return [(1.0, reward, None)]
        return [
            (odds, reward, Position(self.rules, after._replace(roll=roll)))
            for roll, odds in enumerate(ODDS[keep].tolist())
            if odds
        ]

    def sample(self, action: int, rng: np.random.Generator) -> "tuple[float, Position | None]":
        """One result of a legal action, drawn by its odds: the reward, and the next position or None."""
        reward, keep, after = self._play(action)
        if not after.open:
            return reward, None
        return reward, Position(self.rules, after._replace(roll=int(rng.choice(N_ROLLS, p=ODDS[keep]))))

    def observation(self) -> Floats:
        """The vector observation."""
        vector: Floats = encoder(self.rules).encode(States.stack(self._state))[0]
        return vector

    def describe(self) -> str:
        """The position in plain English, with what each legal box would gain."""
        rules = self.rules
        lines = [f"Rules: {rules}", f"Dice: {spaced(self.dice)}", f"Rolls left: {self.rolls_left}"]
        lines.append(f"Open boxes: {', '.join(self.open_boxes) or 'none; the game is over'}")
        if rules.upper_bonus:
            needed = rules.upper_threshold - self.upper_total
            progress = f"{needed} more points needed in the upper boxes" if needed else "earned"
            lines.append(f"Upper bonus of {rules.upper_bonus}: {progress}")
        if self.yahtzee_bonus:
            lines.append(f"Five alike earns a Yahtzee bonus of {rules.yahtzee_bonus}")
        boxes = [action for action in self.legal_actions() if action >= N_HOLDS]
        if boxes:
            offers = (f"{self.format_move(action)} (+{self._play(action)[0]:.0f})" for action in boxes)
            lines.append(f"Moves: {', '.join(offers)}")
        if self.rolls_left:
            lines.append(f"Or roll again: keep none, or name the dice to keep, as in keep {self.dice[-1]}")
        return "\n".join(lines)

    def format_move(self, action: int) -> str:
        """An action in words: `keep 6 6 6`, `keep none` or `score full_house`."""
        action = self._in_space(action)
        if action < N_HOLDS:
            return f"keep {spaced(kept(self.dice, action)) or 'none'}"
        return f"score {self.rules.boxes[action - N_HOLDS]}"

    def parse_move(self, text: str) -> int:
        """The legal action that `keep 6 6 6`, `hold 666`, `keep none` or `score Full House` names."""
        words = " ".join(plain(text).strip("\"'`.!").split())
        if words in ("roll", "reroll", "roll all", "reroll all"):
            action = 0
        elif words.startswith(("roll ", "reroll ")):
            raise InputError(f"Name the dice to keep, as in 'keep {self.dice[-1]}', not those to roll.")
        elif hold := re.fullmatch(r"(?:keep|hold):?(.*)", words):
            action = self._hold_of(hold[1].strip())
        else:
            name = read_box(re.sub(r"^(score|fill|box)\b:?( in\b)? ?", "", words), self.rules.boxes)
            action = N_HOLDS + self.rules.boxes.index(name)
        self._play(action)
        return action

    def __repr__(self) -> str:
        names = ("rules", "dice", "rolls_left", "open_boxes", "upper_total", "yahtzee_bonus")
        return f"Position({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def _hold_of(self, text: str) -> int:
        named = {"none": (), "nothing": (), "all": self.dice}
        keep = named[text] if text in named else tuple(sorted(read_faces(text)))
        for hold in range(N_HOLDS):
            if kept(self.dice, hold) == keep:
                return hold
        raise InputError(f"Cannot keep {quoted(spaced(keep))}: the dice are {spaced(self.dice)}.")

    def _in_space(self, action: int) -> int:
        return whole_number("action", action, 0, N_HOLDS + len(self.rules.boxes) - 1)

    def _play(self, action: int) -> tuple[float, int, State]:
        """The reward, the keep that the next roll starts from, and the state but for that roll."""
        action, state, t = self._in_space(action), self._state, tables(self.rules)
        if action < N_HOLDS and state.rolls_left:
            return 0.0, KEEP_OF_HOLD[state.roll, action], state._replace(rolls_left=state.rolls_left - 1)
        box = action - N_HOLDS
        if box < 0 or not int(t.legal[state.open, t.alike[state.roll]]) >> box & 1:
            raise illegal_move(self, action)
        _, gained, open_, upper, bonus = score(t, state.open, state.upper, state.bonus, state.roll, box)
        return float(gained), KEEP_NONE, State(open_, upper, bonus, state.roll, REROLLS)


@dataclass(frozen=True, eq=False)
class Positions(Sequence[Position]):
    """Many positions under one set of rules, as arrays."""

    rules: Rules
    states: States
    standings: Standings | None = None  # in a match

    @classmethod
    def of(cls, rules: Rules, positions: Iterable[Position]) -> "Positions":
        """These positions as arrays. Each must be under these rules."""
        if isinstance(positions, Positions) and positions.rules == rules:
            return positions
        rows = []
        for position in positions:
            if not isinstance(position, Position):
                raise InputError(
                    f"Expected a Position, as in env.unwrapped.position, not {quoted(position)}."
                )
            if position.rules != rules:
                raise InputError(f"This position is under {position.rules}, not {rules}. Use the same rules.")
            rows.append(position._state)
        return cls(rules, States.stack(rows))

    def __len__(self) -> int:
        return len(self.states.open)

    @overload
    def __getitem__(self, index: int) -> Position: ...
    @overload
    def __getitem__(self, index: slice) -> "Positions": ...
    def __getitem__(self, index: int | slice) -> "Position | Positions":
        if isinstance(index, slice):
            which = np.arange(*index.indices(len(self)))
            return Positions(
                self.rules, self.states.take(which), self.standings and self.standings.take(which)
            )
        return Position(self.rules, State(*(int(field[index]) for field in self.states)))


def spaced(dice: Iterable[int]) -> str:
    return " ".join(map(str, dice))


def card_state(card: Card) -> tuple[int, int, int]:
    """The numbers of a card that has a move to make."""
    if not card.open_boxes:
        raise InputError("The card is full, so there is no move to make. Leave a box open.")
    return numbers_of(card)


def numbers_of(card: Card) -> tuple[int, int, int]:
    """A card's `open`, `upper` and `bonus`."""
    upper = min(card.upper_total, card.rules.upper_threshold)
    return box_set(card.rules, card.open_boxes), upper, int(card.bonus_active)


def standings_of(cards: Sequence[Card], seat: int) -> Standings:
    """What one seat sees of a game, as a batch of one."""
    rivals = [(*numbers_of(card), card.total) for card in (*cards[seat + 1 :], *cards[:seat])]
    fields = np.array(rivals, np.int64).reshape(1, len(rivals), 4).transpose(2, 0, 1).copy()
    return Standings(np.array([cards[seat].total]), np.array([seat]), *fields)


def card_from(rules: Rules, open_: int, entries: Iterable[int], yahtzee_bonuses: int) -> Card:
    """The card with these open boxes, and these entries in the others."""
    shown = tuple(None if open_ >> box & 1 else int(entry) for box, entry in enumerate(entries))
    return Card(rules, shown, int(yahtzee_bonuses))


def illegal_move(position: Position, action: int) -> InputError:
    """The error that says why the rules forbid an action."""
    if not position.open_boxes:
        return InputError("The game is over.")
    if action < N_HOLDS:
        reason = "no rolls are left"
    elif position.rules.boxes[action - N_HOLDS] not in position.open_boxes:
        reason = "that box is filled"
    else:
        reason = "the forced joker limits where five alike may go"
    legal = [position.rules.boxes[a - N_HOLDS] for a in position.legal_actions() if a >= N_HOLDS]
    return InputError(
        f"Action {action} ({position.format_move(action)}) is illegal: {reason}. "
        f"The legal boxes are: {', '.join(legal)}."
    )
