"""A game on a table: the dice keep their places, and `Game` decides every move."""

import copy
import secrets
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress
from typing import Self

from yahtzee_agents.tabletop.agent_move import AgentMove
from yahtzee_agents.tabletop.saved import Saved, Seat, Throw, rolls_and_boxes
from yahtzee_env.boxes import FACES, NUMBERS, Dice
from yahtzee_env.dice import held, spaced
from yahtzee_env.encoding import seeding
from yahtzee_env.encoding.actions import box_action, box_filled_by
from yahtzee_env.errors import InputError
from yahtzee_env.game import Game, seeded_draws, seeded_faces
from yahtzee_env.support.parsing import read_box, read_faces
from yahtzee_env.wording import all_dice


class Table:
    """A game as its players see it: who sits where, and dice that each keep their place.

    A table never changes. A move gives a new one, which the caller stores before anyone sees it.
    """

    def __init__(self, saved: Saved) -> None:
        self.game = Game(saved.rules, len(saved.seats))
        if saved.target is not None and len(saved.seats) > 1:
            raise InputError("A target is for a game of one player.")
        for number, (before, throw) in enumerate(zip((None, *saved.throws), saved.throws, strict=False), 1):
            try:
                if len(throw.dice) != self.game.rules.dice or max(throw.held, default=0) >= len(throw.dice):
                    raise InputError(f"It does not have the {self.game.rules.dice} dice of these rules.")
                if max([throw.tried or 0, *(throw.probabilities or ())]) >= self.game.rules.n_actions:
                    raise InputError("It names an action that these rules do not have.")
                _apply_throw(self.game, before, throw.dice)
                if throw.box is not None:
                    self.game.play(self.box_action(throw.box))
            except InputError as error:
                raise InputError(f"Throw {number}: {error}") from None
        # A file may spell a box as a person would type it.
        boxes = self.game.rules.boxes
        throws = (
            one if one.box in (None, *boxes) else one.but(box=read_box(one.box, boxes))
            for one in saved.throws
        )
        self.saved = saved.but(throws=tuple(throws))

    @property
    def seats(self) -> tuple[Seat, ...]:
        return self.saved.seats

    @property
    def mover(self) -> Seat:
        """The seat whose turn it is."""
        return self.seats[self.game.seat]

    @property
    def last(self) -> Throw | None:
        """The latest throw, if the game has begun."""
        return self.saved.throws[-1] if self.saved.throws else None

    @property
    def last_scored(self) -> Throw | None:
        """The throw that ended the last turn, if there has been one."""
        return next((throw for throw in reversed(self.saved.throws) if throw.box), None)

    @property
    def rolled(self) -> bool:
        """Whether the dice on the table await a move. If not, they are the last turn's."""
        return self.last is not None and self.last.box is None

    @property
    def dice(self) -> Dice:
        """The dice in their places, unsorted."""
        return self.last.dice if self.last else ()

    @property
    def held(self) -> tuple[int, ...]:
        """The places of the dice that are set aside."""
        return self.last.held if self.last and self.rolled else ()

    @property
    def kept(self) -> Dice:
        """The faces of the dice that are set aside, sorted."""
        return tuple(sorted(self.dice[place] for place in set(self.held)))

    @property
    def choices(self) -> dict[str, int]:
        """The boxes that the dice may fill, with the points for each."""
        return self.game.card.choices(self.dice) if self.rolled else {}

    @property
    def types_dice(self) -> bool:
        """Whether the next roll is typed in. Agents roll their own dice, even at a real table."""
        return self.saved.real_dice and self.mover.agent is None

    @property
    def can_undo(self) -> bool:
        return self.saved.real_dice and self._before_last_step() is not None

    @property
    def throwers(self) -> list[int]:
        """The seat that made each throw."""
        turns = accumulate((throw.box is not None for throw in self.saved.throws), initial=0)
        return [turn % len(self.seats) for turn in turns][:-1]

    def before_move(self, number: int) -> tuple[Self, AgentMove]:
        """The table and its players as they were before a move, counted from 0, and that move."""
        *earlier, throw = self.saved.throws[: number + 1]
        odds = throw.probabilities
        listed = None if odds is None else [odds.get(one, 0.0) for one in range(self.game.rules.n_actions)]
        move = AgentMove(self.game.moves[number].action, throw.forfeit, listed, throw.tried, throw.to_win)
        to_come = list(zip(self.throwers, self.saved.throws, strict=True))[number:]
        next_throws = dict(reversed(to_come))  # each seat's first
        seats = (
            _when_throwing(seat, next_throws[place]) if place in next_throws else seat
            for place, seat in enumerate(self.seats)
        )
        return type(self)(self.saved.but(seats=tuple(seats), throws=(*earlier, Throw(dice=throw.dice)))), move

    def box_action(self, box: str) -> int:
        """The action that fills a box, whose name may be as a person types it."""
        return box_action(self.game.rules, read_box(box, self.game.rules.boxes))

    def holds_or_box(self, action: int) -> tuple[tuple[int, ...], str | None]:
        """An action as the places to hold, or the box to pick. Of equal dice, it takes those already held."""
        if box := box_filled_by(self.game.rules, action):
            return (), box
        return tuple(sorted(compress(_lowest_first(self._pending()), held(action, len(self.dice))))), None

    def action_in_hand(self, picked: str | None) -> int | None:
        """The move that a player is about to make: the box picked, or else the dice held."""
        if picked:
            return self.box_action(picked)
        return _hold_action(self._pending()) if self.game.rolls_left else None

    def draws(self) -> seeding.Draws:
        """The uniform number that an agent samples its next move with."""
        return seeded_draws(self.game, self._key())

    def hold(self, places: Iterable[int]) -> Self:
        """Set these dice aside, and no others."""
        throw = self._pending()
        self._require_rolls_left()
        chosen = tuple(sorted(set(places)))
        if chosen and chosen[-1] >= len(throw.dice):
            raise InputError(f"There are only {NUMBERS[len(throw.dice)]} dice.")
        return self._with(self.game, self.saved.throws[:-1], throw.but(held=chosen))

    def require_roll(self) -> None:
        """Raise unless the mover may roll now. An agent may waste a roll, but a person would not mean to."""
        self._require_rolls_left()
        if len(self.kept) == self.game.rules.dice and self.mover.agent is None:
            raise InputError(
                f"{all_dice(self.game.rules).capitalize()} dice are held. Let one go, or pick a box."
            )

    def roll(self, typed: str | None = None) -> Self:
        """Roll the dice that are not held. With real dice, `typed` has the new faces, or all the dice."""
        self.require_roll()
        if self.types_dice != (typed is not None):
            raise InputError(
                "Type the faces that you rolled." if typed is None else "These dice are not real."
            )
        new = iter(self._drawn() if typed is None else self._new_faces(read_faces(typed)))
        dice = tuple(self.dice[place] if place in self.held else next(new) for place in _places(self.game))
        game = _copy(self.game)
        _apply_throw(game, self.last, dice)
        return self._with(
            game, self.saved.throws, Throw(dice=dice, held=self.held if game.rolls_left else ())
        )

    def score(self, box: str) -> Self:
        """Fill a box."""
        throw = self._pending()
        action = self.box_action(box)
        game = _copy(self.game)
        game.play(action)
        scored = throw.but(held=(), box=box_filled_by(game.rules, action))
        return self._with(game, self.saved.throws[:-1], scored)

    def play(
        self,
        action: int,
        forfeit: bool = False,
        probabilities: Sequence[float] | None = None,
        tried: int | None = None,
        to_win: bool = False,
    ) -> Self:
        """An agent's move: a hold with its roll, or a box. The arguments are an `AgentMove`'s fields."""
        stand_in = self.mover.player if self.mover.person and self.mover.agent else None
        odds = probabilities and {one: share for one, share in enumerate(probabilities) if share}
        noted = self._pending().but(
            forfeit=forfeit, tried=tried, to_win=to_win, by=stand_in, probabilities=odds
        )
        table = self._with(self.game, self.saved.throws[:-1], noted)
        if stand_in:
            table = table.with_seat(self.game.seat, covered=True)
        places, box = self.holds_or_box(action)
        return table.score(box) if box else table.hold(places).roll()

    def undo(self) -> Self:
        """Take back a person's last step: a correction, or a roll or box with the agents' moves since."""
        if not self.saved.real_dice:
            raise InputError("Only a game with real dice has undo.")
        if (throws := self._before_last_step()) is None:
            raise InputError("There is nothing to undo.")
        corrections = self.saved.corrections
        if not corrections or corrections[-1].after <= len(rolls_and_boxes(throws)):
            return type(self)(self.saved.but(throws=throws))
        return type(self)(self.saved.uncorrected())

    def with_seat(self, number: int, **changes: object) -> Self:
        """The table with these fields of one seat changed."""
        table = copy.copy(self)
        seats = (seat.but(**changes) if n == number else seat for n, seat in enumerate(self.seats))
        table.saved = self.saved.but(seats=tuple(seats))
        return table

    def with_seat_renamed(self, number: int, name: str) -> Self:
        """The table with another player in a seat. The moves made so far keep the name of who made them."""
        table = self.with_seat(number, name=name)
        made = len(self.game.moves)
        throws = tuple(
            throw.but(by=throw.by or self.seats[number].name) if seat == number and index < made else throw
            for index, (seat, throw) in enumerate(zip(self.throwers, self.saved.throws, strict=True))
        )
        table.saved = table.saved.but(throws=throws)
        return table

    def _with(self, game: Game, throws: Sequence[Throw], last: Throw) -> Self:
        table = copy.copy(self)
        table.game = game
        table.saved = self.saved.but(throws=(*throws, last))
        return table

    def _pending(self) -> Throw:
        """The throw that awaits a move. It raises if there is none."""
        if self.last is None or not self.rolled:
            raise InputError("The game is over." if self.game.over else "Roll the dice first.")
        return self.last

    def _require_rolls_left(self) -> None:
        if self.game.over or not self.game.rolls_left:
            raise InputError("The game is over." if self.game.over else "No rolls are left. Pick a box.")

    def _key(self) -> int:
        seed = self.saved.seed
        return (
            secrets.randbits(64) if seed is None else seeding.first_game_key(seed, seeding.Purpose.EVALUATION)
        )

    def _drawn(self) -> Sequence[int]:
        """New faces. A seed gives those of `yahtzee watch`, so a person can meet an agent's luck."""
        if self.saved.seed is None:
            return [secrets.choice(FACES) for _ in _places(self.game)]
        return seeded_faces(self.game, self._key(), self.game.rules.dice)

    def _new_faces(self, typed: Dice) -> Sequence[int]:
        """The faces just rolled, from those typed, which may be all the dice, in place or in any order."""
        due = self.game.rules.dice - len(self.kept)
        faces = list(typed)
        if len(faces) == due:
            return faces
        if len(faces) != self.game.rules.dice:
            rules = self.game.rules
            wanted = f"the {due} that you rolled, or {all_dice(rules)}" if self.kept else NUMBERS[rules.dice]
            raise InputError(f"That is {len(faces)} {'die' if len(faces) == 1 else 'dice'}. Type {wanted}.")
        if all(typed[place] == self.dice[place] for place in self.held):
            return [typed[place] for place in _places(self.game) if place not in self.held]
        for face in self.kept:
            if face not in faces:
                raise InputError(f"You held {spaced(self.kept)}, which {spaced(typed)} does not have.")
            faces.remove(face)
        return faces

    def _before_last_step(self) -> tuple[Throw, ...] | None:
        """The throws as they were before a person's last roll or box, or None if there was none."""
        throws = self.saved.throws
        for index, seat in reversed(list(enumerate(self.throwers))):
            if self.seats[seat].agent is None:
                scored = throws[index].box is not None
                return (*throws[:index], Throw(dice=throws[index].dice)) if scored else throws[:index]
        return None


def _when_throwing(seat: Seat, throw: Throw) -> Seat:
    """A seat as it was at one of its throws, which a stand-in or an earlier agent may have played."""
    if seat.person:
        return seat.but(agent=throw.by)
    return seat.but(name=throw.by, agent=throw.by) if throw.by else seat


def _places(game: Game) -> range:
    return range(game.rules.dice)


def _apply_throw(game: Game, before: Throw | None, dice: Dice) -> None:
    """Tell the game of the hold, if any, and of the roll that left these dice."""
    places: Sequence[int] = ()
    if before and before.box is None:
        places = before.held
        if any(dice[place] != before.dice[place] for place in places):
            raise InputError("A held die has changed.")
        game.play(_hold_action(before))
    game.roll(dice[place] for place in _places(game) if place not in places)


def _lowest_first(throw: Throw) -> list[int]:
    """The places in the order of the game's sorted dice. Held ones come first among equals."""
    return sorted(range(len(throw.dice)), key=lambda place: (throw.dice[place], place not in throw.held))


def _hold_action(throw: Throw) -> int:
    return sum(1 << rank for rank, place in enumerate(_lowest_first(throw)) if place in throw.held)


def _copy(game: Game) -> Game:
    """A copy that can be played on. Cards and moves are frozen, so only their lists need copying."""
    copied = copy.copy(game)
    copied.cards = list(game.cards)
    copied.moves = list(game.moves)
    return copied
