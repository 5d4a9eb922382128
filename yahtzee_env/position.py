"""All that matters to one player's future, with the odds of what comes next."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import KEEP_NONE, DiceTables, dice_tables, kept, spaced
from yahtzee_env.encoding.actions import action_layout, box_action, box_filled_by
from yahtzee_env.encoding.observation import Floats, encoder, require_raw
from yahtzee_env.encoding.states import Ints, Mask, Standings, States, action_masks
from yahtzee_env.encoding.tables import box_names, box_set, score, tables
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.move_reading import read_move
from yahtzee_env.position_json import FIELDS, as_json, read_json
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.support.parsing import read_dice
from yahtzee_env.wording import move_as_command


class State(NamedTuple):
    """One position's numbers. `States`, which holds many, explains each."""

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
    def of(cls, card: Card, dice: str | Iterable[int], rolls_left: int | None = None) -> Self:
        """The position with these dice, in any order, on a card that has an open box.

        By default it follows a turn's first roll, which leaves two under the official rules.
        """
        if not isinstance(card, Card):
            raise InputError(f"Expected a Card, as from Card.of({{'fours': 8}}, rules), not {quoted(card)}.")
        most = card.rules.rerolls
        rolls_left = most if rolls_left is None else whole_number("rolls_left", rolls_left, 0, most)
        require_open_box(card)
        roll = dice_tables(card.rules.dice).roll_index[read_dice(dice, card.rules.dice)]
        return cls(card.rules, State(*card_numbers(card), roll, rolls_left))

    @classmethod
    def from_observation(cls, vector: ArrayLike, rules: RulesLike = "official") -> Self:
        """The position that one vector observation of `Yahtzee-v0` shows. It undoes `observation`."""
        rules = as_rules(rules)
        coder = encoder(rules)
        try:
            vectors = np.asarray(vector, np.float32)[None]
        except (TypeError, ValueError):
            raise InputError(f"Expected a vector observation, not {quoted(vector)}.") from None
        if vectors.shape != (1, coder.layout.size):
            raise InputError(
                f"Under {rules}, one observation has {coder.layout.size} features, "
                f"not shape {vectors.shape[1:]}. Give one vector, with the environment's rules."
            )
        require_raw(vectors)
        states = coder.decode(vectors)
        if not np.allclose(coder.encode(states), vectors, atol=1e-3):
            raise InputError(f"No position under {rules} has this observation. Give the environment's rules.")
        return cls(rules, State(*(int(field[0]) for field in states)))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The position that `to_json` wrote. Rules of your own must be registered first."""
        rules, numbers = read_json(text)
        return cls(rules, State(*numbers))

    def to_json(self) -> str:
        """The position as one line of JSON, with its rules."""
        return as_json(self.rules, {name: getattr(self, name) for name in FIELDS})

    @property
    def dice(self) -> Dice:
        """The dice on the table, sorted, lowest first."""
        return self._dice_tables.rolls[self._state.roll]

    @property
    def rolls_left(self) -> int:
        """How many more times the dice may be rolled in this turn."""
        return self._state.rolls_left

    @property
    def open_boxes(self) -> tuple[str, ...]:
        """The names of the boxes still to fill, in card order."""
        return box_names(self.rules, self._state.open)

    @property
    def upper_total(self) -> int:
        """The points in the upper boxes, capped at the upper bonus's threshold."""
        return self._state.upper

    @property
    def yahtzee_bonus(self) -> bool:
        """Whether five alike would earn a Yahtzee bonus."""
        return bool(self._state.bonus)

    def legal_actions(self, distinct_holds: bool = True) -> list[int]:
        """The actions in the environment's mask. There are none once the card is full.

        With `distinct_holds`, holds that keep the same dice appear once, and holding every die is left out.
        """
        mask = action_masks(self.rules, States.stack(self._state), bool(distinct_holds))[0]
        return np.flatnonzero(mask).tolist() if self._state.open else []

    def outcomes(self, action: int) -> "list[tuple[float, float, Position | None]]":
        """Each result of a legal action: its probability, the reward, and the next position or None."""
        reward, keep, after = self._play(action)
        if not after.open:
            return [(1.0, reward, None)]
        return [
            (odds, reward, Position(self.rules, after._replace(roll=roll)))
            for roll, odds in enumerate(self._dice_tables.odds[keep].tolist())
            if odds
        ]

    def sample(self, action: int, rng: np.random.Generator) -> "tuple[float, Position | None]":
        """One result of a legal action, drawn by its odds: the reward, and the next position or None."""
        reward, keep, after = self._play(action)
        if not after.open:
            return reward, None
        odds = self._dice_tables.odds[keep]
        return reward, Position(self.rules, after._replace(roll=int(rng.choice(len(odds), p=odds))))

    def observation(self) -> Floats:
        """The vector observation that the environment gives in this position."""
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
        if boxes := list(filter(action_layout(rules).is_box, self.legal_actions())):
            moves = (f"{self.format_move(action)} (+{self._play(action)[0]:.0f})" for action in boxes)
            lines.append(f"Moves: {', '.join(moves)}")
        if self.rolls_left:
            lines.append(f"Or roll again: keep none, or name the dice to keep, as in keep {self.dice[-1]}")
        return "\n".join(lines)

    def format_move(self, action: int) -> str:
        """An action in words: `keep 6 6 6`, `keep none` or `score full_house`."""
        return move_as_command(self.rules, self.dice, self._in_space(action))

    def parse_move(self, text: str) -> int:
        """The legal action that a command like `keep 6 6 6`, or a language model's whole reply, gives.

        A reply's last line must be one move and nothing else, but for markup and a label. Any other reply
        is an `InputError`, as is an illegal move. docs/language-models.md has the forms.
        """
        move = read_move(text, self.rules, self.dice)
        action = box_action(self.rules, move) if isinstance(move, str) else self._hold_of(move)
        self._play(action)
        return action

    def __repr__(self) -> str:
        names = ("rules", "dice", "rolls_left", "open_boxes", "upper_total", "yahtzee_bonus")
        return f"Position({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def _dice_tables(self) -> DiceTables:
        return dice_tables(self.rules.dice)

    def _hold_of(self, keep: Dice) -> int:
        for hold in range(action_layout(self.rules).n_holds):
            if kept(self.dice, hold) == keep:
                return hold
        raise InputError(f"Cannot keep {quoted(spaced(keep))}: the dice are {spaced(self.dice)}.")

    def _in_space(self, action: int) -> int:
        return whole_number("action", action, 0, action_layout(self.rules).size - 1)

    def _play(self, action: int) -> tuple[float, int, State]:
        """An action's reward, the keep that the next roll starts from, and the state before that roll."""
        action = self._in_space(action)
        state = self._state
        t = tables(self.rules)
        if t.actions.is_hold(action):
            if not state.rolls_left:
                raise illegal_move(self, action)
            keep = self._dice_tables.keep_of_hold[state.roll, action]
            return 0.0, keep, state._replace(rolls_left=state.rolls_left - 1)
        box = t.actions.box_of(action)
        if not int(t.legal[state.open, t.alike[state.roll]]) >> box & 1:
            raise illegal_move(self, action)
        _, gained, open_, upper, bonus = score(t, state.open, state.upper, state.bonus, state.roll, box)
        return float(gained), KEEP_NONE, State(open_, upper, bonus, state.roll, t.rerolls)


@dataclass(frozen=True, eq=False)
class Positions(Sequence[Position]):
    """Many positions under one set of rules, as arrays."""

    rules: Rules
    states: States
    standings: Standings | None = None  # in a match
    # Where whole cards are known: from a position's index to its player's card, and then each rival's.
    cards: Callable[[int], Sequence[Card]] | None = None
    totals: Ints | None = None  # the points on each card, where they are known
    slots: Ints | None = None  # where each position's game lies in its batch, if it has one
    # Given only where each row stays with one game from move to move: whether this is the game's first.
    first: Mask | None = None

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

    @classmethod
    def one_or_many(cls, rules: Rules, given: Position | Iterable[Position]) -> "Positions":
        """As `of`, but a single position is a batch of one."""
        return cls.of(rules, given if isinstance(given, Iterable) else [given])

    @classmethod
    def in_match(cls, position: Position, cards: Sequence[Card], seat: int) -> "Positions":
        """One position as a batch of one, with the standings that its seat sees among these cards."""
        from_this_seat = (*cards[seat:], *cards[:seat])
        standings = standings_of(cards, seat)
        states = States.stack(position._state)
        return cls(position.rules, states, standings, lambda index: from_this_seat, standings.total)

    @property
    def rivals(self) -> int:
        """How many other players each of these games has."""
        return self.standings.players - 1 if self.standings else 0

    def take(self, which: Ints) -> "Positions":
        """Some of these positions, with their totals and standings, but not their cards or their rows."""
        totals = None if self.totals is None else self.totals[which]
        standings = self.standings and self.standings.take(which)
        return Positions(self.rules, self.states.take(which), standings, totals=totals)

    def __len__(self) -> int:
        return len(self.states.open)

    @overload
    def __getitem__(self, index: int) -> Position: ...
    @overload
    def __getitem__(self, index: slice) -> "Positions": ...
    def __getitem__(self, index: int | slice) -> "Position | Positions":
        if isinstance(index, slice):
            return self.take(np.arange(*index.indices(len(self))))
        return Position(self.rules, State(*(int(field[index]) for field in self.states)))


def require_open_box(card: Card) -> None:
    if not card.open_boxes:
        raise InputError("The card is full, so there is no move to make. Leave a box open.")


def card_numbers(card: Card) -> tuple[int, int, int]:
    """A card's `open`, `upper` and `bonus`, as in `States`."""
    upper = min(card.upper_total, card.rules.upper_threshold)
    return box_set(card.rules, card.open_boxes), upper, int(card.bonus_active)


def standings_of(cards: Sequence[Card], seat: int) -> Standings:
    """What one seat sees of a game, as a batch of one."""
    rivals = [(*card_numbers(card), card.total) for card in (*cards[seat + 1 :], *cards[:seat])]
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
    box = box_filled_by(position.rules, action)
    if box is None:
        reason = "no rolls are left"
    elif box not in position.open_boxes:
        reason = "that box is filled"
    else:
        reason = "the forced joker limits where five alike may go"
    legal = filter(None, (box_filled_by(position.rules, other) for other in position.legal_actions()))
    return InputError(
        f"Action {action} ({position.format_move(action)}) is illegal: {reason}. "
        f"The legal boxes are: {', '.join(legal)}."
    )
