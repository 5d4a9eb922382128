"""Many solitaire games as arrays. The vector environments and evaluation are adapters on this."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from yahtzee_env import dice
from yahtzee_env.arguments import Start
from yahtzee_env.card import Card
from yahtzee_env.errors import InputError
from yahtzee_env.kernels import games as kernels
from yahtzee_env.memory import require_memory
from yahtzee_env.observation import Floats, encoder
from yahtzee_env.position import Positions, card_from, illegal_move
from yahtzee_env.rules import Rules
from yahtzee_env.states import HOLD_MASKS, Ints, Mask, States

THROWS = kernels.Throws(
    dice.KEEP_OF_HOLD.astype(np.uint16),
    dice.OUTCOME,
    dice.FIRST_OUTCOME.astype(np.uint32),
    dice.UNUSED_DRAWS.astype(np.uint32),
)
BYTES_A_GAME = 2000  # its state, the bounds of its spaces, and what two steps return


class Batch:
    """`size` games, all finished until they are reset. Nothing here resets a game by itself."""

    def __init__(self, rules: Rules, size: int) -> None:
        require_memory(size * BYTES_A_GAME, f"A batch of {size:,} games", "Use fewer games.")
        self.rules = rules
        self.size = size
        self.states = States(*(np.zeros(size, np.int64) for _ in States._fields))
        self.games = kernels.Games(
            slot_key=np.zeros(size, np.uint64),
            number=np.zeros(size, np.uint64),
            key=np.zeros(size, np.uint64),
            total=np.zeros(size, np.int64),
            entries=np.zeros((size, len(rules.boxes)), np.int16),
            yahtzee_bonuses=np.zeros(size, np.int64),
            seat=np.zeros(size, np.int64),
        )
        self._everyone = np.arange(size)
        self._encoder = encoder(rules)
        self._empty_start = Start.read(rules)

    @property
    def playing(self) -> Mask:
        return self.states.open.astype(bool)

    def seed(self, slot_keys: NDArray[np.uint64], which: Ints | slice = slice(None)) -> None:
        """Give these slots new dice, from their first game on."""
        self.games.slot_key[which], self.games.number[which] = slot_keys, 0

    def reset(self, which: Ints, start: Start | None = None) -> None:
        """Start the next game in these slots."""
        kernels.begin(
            self._encoder.tables, THROWS, self.states, self.games, which, start or self._empty_start
        )

    def step(
        self, actions: Any, forfeit: bool = True, which: Ints | None = None
    ) -> tuple[NDArray[np.float64], Mask]:
        """Play an action in each unfinished game, or those of `which`.

        Returns the rewards, and which moves were illegal.
        An illegal move is forfeited, or else raises. A step that raises changes no game.
        """
        given, t = np.asarray(actions), self._encoder.tables
        if given.shape != (self.size,) or given.dtype.kind not in "iu":
            raise InputError(
                f"Expected {self.size} whole-number actions, one a game, "
                f"but got {given.dtype} of shape {given.shape}."
            )
        actions = np.array(given, np.int64)
        rewards, illegal = np.zeros(self.size), np.zeros(self.size, bool)
        which = self._everyone if which is None else which
        game = kernels.step(t, THROWS, self.states, self.games, which, actions, forfeit, illegal, rewards)
        if game < 0:
            return rewards, illegal
        if illegal[game]:
            raise InputError(f"Game {game}: {illegal_move(self.positions()[game], int(actions[game]))}")
        last = dice.N_HOLDS + len(t.face) - 1
        raise InputError(f"Game {game}: action {given[game]} is not a whole number from 0 to {last}.")

    def masks(self, distinct_holds: bool = True, which: Ints | None = None) -> Mask:
        states, e = self._states(which), self._encoder
        masks = np.empty((len(states.open), dice.N_HOLDS + len(e.tables.face)), bool)
        kernels.write_masks(e.tables, HOLD_MASKS[distinct_holds], e.is_member, states, masks)
        return masks

    def vectors(self, which: Ints | None = None) -> Floats:
        """The vector observations."""
        states, e = self._states(which), self._encoder
        vectors = np.empty((len(states.open), e.layout.size), np.float32)
        kernels.write_vectors(e.tables, e.open_rows, e.upper_rows, e.roll_rows, states, vectors)
        return vectors

    def positions(self, which: Ints | None = None) -> Positions:
        """A snapshot, which later steps leave alone."""
        return Positions(self.rules, self.states.take(self._everyone if which is None else which))

    def card(self, game: int) -> Card:
        games = self.games
        return card_from(self.rules, self.states.open[game], games.entries[game], games.yahtzee_bonuses[game])

    def _states(self, which: Ints | None) -> States:
        return self.states if which is None else self.states.take(which)
