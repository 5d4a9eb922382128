"""A game on a table: the dice keep their places, and `Game` decides every move."""

import copy
import secrets
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Self

import numpy as np

from yahtzee_agents.tabletop.saved import Saved, Seat, Throw
from yahtzee_env import luck
from yahtzee_env.boxes import FACES, Dice
from yahtzee_env.dice import HELD, N_DICE, N_HOLDS, REROLLS
from yahtzee_env.errors import InputError
from yahtzee_env.game import Game
from yahtzee_env.position import spaced
from yahtzee_env.reading import read_box, read_faces

PLACES = range(N_DICE)


class Table:
    """Never changed: a move gives a new table, which the caller stores before anyone sees it."""

    def __init__(self, saved: Saved) -> None:
        self.saved, self.game = saved, Game(saved.rules, len(saved.seats))
        for number, (before, throw) in enumerate(zip((None, *saved.throws), saved.throws, strict=False), 1):
            try:
                _land(self.game, before, throw.dice)
                if throw.box is not None:
                    self.game.play(self.box_action(throw.box))
            except InputError as error:
                raise InputError(f"Throw {number}: {error}") from None

    @property
    def seats(self) -> tuple[Seat, ...]:
        return self.saved.seats

    @property
    def mover(self) -> Seat:
        return self.seats[self.game.seat]

    @property
    def last(self) -> Throw | None:
        return self.saved.throws[-1] if self.saved.throws else None

    @property
    def rolled(self) -> bool:
        """Whether the dice on the table await a move. If not, they are the last turn's."""
        return self.last is not None and self.last.box is None

    @property
    def dice(self) -> Dice:
        return self.last.dice if self.last else ()

    @property
    def held(self) -> tuple[int, ...]:
        return self.last.held if self.last and self.rolled else ()

    @property
    def kept(self) -> Dice:
        return tuple(sorted(self.dice[place] for place in set(self.held)))

    @property
    def choices(self) -> dict[str, int]:
        return self.game.card.choices(self.dice) if self.rolled else {}

    @property
    def types_dice(self) -> bool:
        """Agents roll their own, even at a real table."""
        return self.saved.real_dice and self.mover.agent is None

    @property
    def can_undo(self) -> bool:
        return self.saved.real_dice and self._before_last_step() is not None

    def box_action(self, box: str) -> int:
        boxes = self.game.rules.boxes
        return N_HOLDS + boxes.index(read_box(box, boxes))

    def gesture(self, action: int) -> tuple[tuple[int, ...], str | None]:
        """An action as the places to hold, or the box to pick. Of equal dice, it takes those already held."""
        if action >= N_HOLDS:
            return (), self.game.rules.boxes[action - N_HOLDS]
        return tuple(sorted(compress(_lowest_first(self._pending()), HELD[action]))), None

    def action_in_hand(self, picked: str | None) -> int | None:
        """The move that a player is about to make: the box picked, or else the dice held."""
        if picked:
            return self.box_action(picked)
        return _hold_action(self._pending()) if self.game.rolls_left else None

    def draws(self) -> luck.Draws:
        """The chance in an agent's next move."""
        game = self.game
        return luck.move_draws(np.array([self._key()], np.uint64), game.turn, game.rolls_left, game.seat)

    def hold(self, places: Iterable[int]) -> Self:
        """Set these dice aside, and no others."""
        throw = self._pending()
        self._require_rolls_left()
        return self._with(self.game, self.saved.throws[:-1], throw.but(held=tuple(sorted(set(places)))))

    def require_roll(self) -> None:
        """Raise unless the mover may roll now. An agent may waste a roll, but a person would not mean to."""
        self._require_rolls_left()
        if len(self.kept) == N_DICE and self.mover.agent is None:
            raise InputError("All five dice are held. Let one go, or pick a box.")

    def roll(self, typed: str | None = None) -> Self:
        """Roll the dice that are not held. With real dice, `typed` has the new faces, or all five."""
        self.require_roll()
        if self.types_dice != (typed is not None):
            raise InputError(
                "Type the faces that you rolled." if typed is None else "These dice are not real."
            )
        new = iter(self._drawn() if typed is None else self._new_faces(read_faces(typed)))
        dice = tuple(self.dice[place] if place in self.held else next(new) for place in PLACES)
        game = _copy(self.game)
        _land(game, self.last, dice)
        return self._with(
            game, self.saved.throws, Throw(dice=dice, held=self.held if game.rolls_left else ())
        )

    def score(self, box: str, forfeit: bool = False) -> Self:
        throw, game, action = self._pending(), _copy(self.game), self.box_action(box)
        game.play(action)
        scored = Throw(dice=throw.dice, box=game.rules.boxes[action - N_HOLDS], forfeit=forfeit)
        return self._with(game, self.saved.throws[:-1], scored)

    def play(self, action: int, forfeit: bool = False) -> Self:
        """An agent's move: a hold with its roll, or a box."""
        covering = self.mover.person and self.mover.agent
        table = self.with_seat(self.game.seat, covered=True) if covering else self
        places, box = self.gesture(action)
        return table.score(box, forfeit) if box else table.hold(places).roll()

    def undo(self) -> Self:
        """Take back a person's last roll or box, and whatever agents have done since."""
        if not self.saved.real_dice:
            raise InputError("Only a game with real dice has undo.")
        if (throws := self._before_last_step()) is None:
            raise InputError("There is nothing to undo.")
        return type(self)(self.saved.but(throws=throws))

    def with_seat(self, number: int, **changes: object) -> Self:
        table = copy.copy(self)
        seats = (seat.but(**changes) if n == number else seat for n, seat in enumerate(self.seats))
        table.saved = self.saved.but(seats=tuple(seats))
        return table

    def _with(self, game: Game, throws: Sequence[Throw], last: Throw) -> Self:
        table = copy.copy(self)
        table.game, table.saved = game, self.saved.but(throws=(*throws, last))
        return table

    def _pending(self) -> Throw:
        if self.last is None or not self.rolled:
            raise InputError("The game is over." if self.game.over else "Roll the dice first.")
        return self.last

    def _require_rolls_left(self) -> None:
        if self.game.over or not self.game.rolls_left:
            raise InputError("The game is over." if self.game.over else "No rolls are left. Pick a box.")

    def _key(self) -> int:
        seed = self.saved.seed
        return secrets.randbits(64) if seed is None else luck.first_game_key(seed, luck.Purpose.EVALUATION)

    def _drawn(self) -> Sequence[int]:
        """A seed gives the dice of `yahtzee watch`, so a person can meet the luck that an agent met."""
        if self.saved.seed is None:
            return [secrets.choice(FACES) for _ in PLACES]
        return luck.faces(self._key(), self.game.turn, REROLLS + 1 - self.game.rolls_left, self.game.seat)

    def _new_faces(self, typed: Dice) -> Sequence[int]:
        due, faces = N_DICE - len(self.kept), list(typed)
        if len(faces) == due:
            return faces
        if len(faces) != N_DICE:
            wanted = f"the {due} that you rolled, or all five" if self.kept else "five"
            raise InputError(f"That is {len(faces)} {'die' if len(faces) == 1 else 'dice'}. Type {wanted}.")
        if all(typed[place] == self.dice[place] for place in self.held):
            return [typed[place] for place in PLACES if place not in self.held]
        for face in self.kept:
            if face not in faces:
                raise InputError(f"You held {spaced(self.kept)}, which {spaced(typed)} does not have.")
            faces.remove(face)
        return faces

    def _before_last_step(self) -> tuple[Throw, ...] | None:
        throws, turns = self.saved.throws, sum(throw.box is not None for throw in self.saved.throws)
        for index in reversed(range(len(throws))):
            scored = throws[index].box is not None
            turns -= scored
            if self.seats[turns % len(self.seats)].agent is None:
                return throws[:index] + (Throw(dice=throws[index].dice),) * scored
        return None


def _land(game: Game, before: Throw | None, dice: Dice) -> None:
    """Tell the game of the hold, if any, and of the roll that left these dice."""
    held: Sequence[int] = ()
    if before and before.box is None:
        held = before.held
        if any(dice[place] != before.dice[place] for place in held):
            raise InputError("A held die has changed.")
        game.play(_hold_action(before))
    game.roll(dice[place] for place in PLACES if place not in held)


def _lowest_first(throw: Throw) -> list[int]:
    """The places in the order of the game's sorted dice. Held ones come first among equals."""
    return sorted(PLACES, key=lambda place: (throw.dice[place], place not in throw.held))


def _hold_action(throw: Throw) -> int:
    return sum(1 << rank for rank, place in enumerate(_lowest_first(throw)) if place in throw.held)


def _copy(game: Game) -> Game:
    """Cards and moves are frozen, so only their lists need copying."""
    twin = copy.copy(game)
    twin.cards, twin.moves = list(game.cards), list(game.moves)
    return twin
