"""A game for one or more players, in plain Python. It owns no randomness: it is handed the dice."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import kept
from yahtzee_env.encoding import seeding
from yahtzee_env.encoding.actions import action_layout, box_filled_by
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.position import Position
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.support.parsing import read_faces
from yahtzee_env.winners import MAX_PLAYERS, winning_seats, zero_sum_outcomes


class Move(NamedTuple):
    """The faces that a player rolled, and the action that followed."""

    faces: Dice
    action: int


class Game:
    """A game for 1 to 8 players, which is handed its dice, so that real ones work too.

    Calls alternate: `roll` the `to_roll` dice that are due, then `play` an action. A call that raises
    changes nothing.

    Attributes:
        cards: Each seat's card.
        seat: Whose turn it is, counted from 0.
        dice: The dice on the table, sorted. Before a roll, only those that were kept.
        rolls_left: How many more rolls this turn allows.
        moves: Every move so far, which `Game.replay` takes.
    """

    def __init__(self, rules: RulesLike = "official", players: int = 1) -> None:
        self.rules = as_rules(rules)
        self.cards = [Card.of(rules=self.rules)] * whole_number("players", players, 1, MAX_PLAYERS)
        self.seat = 0
        self.dice: Dice = ()
        self.rolls_left = self.rules.rolls
        self.moves: list[Move] = []
        self._faces: Dice | None = None  # rolled, and not yet played

    @classmethod
    def replay(cls, moves: Iterable[Move], rules: RulesLike = "official", players: int = 1) -> Self:
        """The game after these moves."""
        game = cls(rules, players)
        for faces, action in moves:
            game.roll(faces)
            game.play(action)
        return game

    @property
    def card(self) -> Card:
        """The card of the player whose turn it is."""
        return self.cards[self.seat]

    @property
    def turn(self) -> int:
        """The number of turns that this player has finished."""
        return len(self.card.filled)

    @property
    def over(self) -> bool:
        """Whether every card is full."""
        return not self.card.open_boxes

    @property
    def to_roll(self) -> int:
        """How many dice the next `roll` takes."""
        return 0 if self.over else self.rules.dice - len(self.dice)

    @property
    def position(self) -> Position:
        """The position of the player whose turn it is, once the dice are rolled."""
        self._expect(rolled=True)
        return Position.of(self.card, self.dice, self.rolls_left)

    @property
    def winners(self) -> list[int]:
        """The seats with the highest total; none until the game is over."""
        return winning_seats([card.total for card in self.cards]) if self.over else []

    @property
    def outcomes(self) -> list[float]:
        """Each seat's zero-sum result: a lone winner has 1, and tied winners share. All 0 until the end."""
        if not self.over:
            return [0.0] * len(self.cards)
        return list(map(float, zero_sum_outcomes([card.total for card in self.cards])))

    def roll(self, faces: str | Iterable[int]) -> None:
        """Put newly rolled dice beside the kept ones."""
        self._expect(rolled=False)
        faces = read_faces(faces)
        if len(faces) != self.to_roll:
            raise InputError(f"This roll takes {self.to_roll} dice, not {len(faces)}.")
        self._faces = faces
        self.dice = tuple(sorted(self.dice + faces))
        self.rolls_left -= 1

    def play(self, action: int, seat: int | None = None) -> int:
        """Hold dice or fill a box, and return the points gained. If `seat` is given, it must be to move."""
        self._expect(rolled=True)
        if seat is not None and seat != self.seat:
            raise InputError(f"It is seat {self.seat}'s turn, not seat {seat}'s.")
        action = whole_number("action", action, 0, action_layout(self.rules).size - 1)
        box = box_filled_by(self.rules, action)
        gained = self._fill(box) if box else self._hold(action)
        self.moves.append(Move(self._faces or (), action))
        self._faces = None
        return gained

    def _hold(self, hold: int) -> int:
        if not self.rolls_left:
            raise InputError("No rolls are left, so the dice must go in a box.")
        self.dice = kept(self.dice, hold)
        return 0

    def _fill(self, box: str) -> int:
        card = self.card.fill(box, self.dice)
        gained = card.total - self.card.total
        self.cards[self.seat] = card
        self.seat = (self.seat + 1) % len(self.cards)
        self.dice = ()
        self.rolls_left = self.rules.rolls
        return gained

    def _expect(self, rolled: bool) -> None:
        if self.over:
            raise InputError("The game is over.")
        if rolled != (self._faces is not None):
            raise InputError("Roll the dice first." if rolled else "The dice are rolled. Play a move first.")


def seeded_faces(game: Game, game_key: int, count: int) -> Dice:
    """The `count` faces that a key gives for a game's next roll: the same as an environment would roll."""
    roll = game.rules.rolls - game.rolls_left
    return seeding.faces(game.rules, game_key, game.turn, roll, game.seat)[:count]


def seeded_draws(game: Game, game_key: int) -> seeding.Draws:
    """The uniform number that a key gives an agent for a game's next move, as an array of one."""
    return seeding.move_draws(
        game.rules, np.array([game_key], np.uint64), game.turn, game.rolls_left, game.seat
    )
