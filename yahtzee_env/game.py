"""A game for one or more players, in plain Python. It owns no randomness: it is handed the dice."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import N_DICE, N_HOLDS, REROLLS, kept
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.position import Position
from yahtzee_env.reading import read_faces
from yahtzee_env.rules import RulesLike, as_rules

MAX_PLAYERS = 8


class Move(NamedTuple):
    """The faces that a player rolled, and the action that followed."""

    faces: Dice
    action: int


class Game:
    """Calls alternate: `roll` the `to_roll` dice that are due, then `play` an action.

    A call that raises changes nothing.
    """

    def __init__(self, rules: RulesLike = "official", players: int = 1) -> None:
        self.rules = as_rules(rules)
        self.cards = [Card.of(rules=self.rules)] * whole_number("players", players, 1, MAX_PLAYERS)
        self.seat = 0
        self.dice: Dice = ()  # sorted; before a roll, only those kept
        self.rolls_left = REROLLS + 1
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
        return not self.card.open_boxes

    @property
    def to_roll(self) -> int:
        """How many dice the next `roll` takes."""
        return 0 if self.over else N_DICE - len(self.dice)

    @property
    def position(self) -> Position:
        self._expect(rolled=True)
        return Position.of(self.card, self.dice, self.rolls_left)

    @property
    def winners(self) -> list[int]:
        """The seats with the highest total; none until the game is over."""
        best = max(card.total for card in self.cards)
        return [seat for seat, card in enumerate(self.cards) if self.over and card.total == best]

    @property
    def outcomes(self) -> list[float]:
        """For each seat, zero-sum: a lone winner has 1, and tied winners share. All 0 until the end."""
        players, winners = len(self.cards), self.winners
        if players == 1 or not winners:
            return [0.0] * players
        won = (players - len(winners)) / (len(winners) * (players - 1))
        return [won if seat in winners else -1 / (players - 1) for seat in range(players)]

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
        action = whole_number("action", action, 0, N_HOLDS + len(self.rules.boxes) - 1)
        gained = self._hold(action) if action < N_HOLDS else self._fill(self.rules.boxes[action - N_HOLDS])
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
        self.dice, self.rolls_left = (), REROLLS + 1
        return gained

    def _expect(self, rolled: bool) -> None:
        if self.over:
            raise InputError("The game is over.")
        if rolled != (self._faces is not None):
            raise InputError("Roll the dice first." if rolled else "The dice are rolled. Play a move first.")
