"""Many solitaire games as arrays. The vector environments and evaluation are adapters on this."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yahtzee_env.card import Card
from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.actions import hold_masks
from yahtzee_env.encoding.observation import Floats, encoder
from yahtzee_env.encoding.seeding import branch
from yahtzee_env.encoding.states import Ints, Mask, States
from yahtzee_env.errors import InputError
from yahtzee_env.position import Positions, card_from, illegal_move
from yahtzee_env.rules import Rules
from yahtzee_env.simulation import kernel
from yahtzee_env.simulation.arguments import Start
from yahtzee_env.support.memory import require_memory

BYTES_A_GAME = 2000  # its state, the bounds of its spaces, and what two steps return


@cache
def roll_tables(count: int) -> kernel.RollTables:
    dice = dice_tables(count)
    return kernel.RollTables(
        dice.keep_of_hold.astype(np.uint16),
        dice.outcome,
        dice.first_outcome.astype(np.uint32),
        dice.unused_draws.astype(np.uint32),
        np.uint32(dice.n_draws),
    )


class Batch:
    """`size` games, each in a slot. All count as finished until they are reset, and none resets itself.

    Where a method takes `which`, that lists the slots to work on, and the default is all of them.
    """

    def __init__(self, rules: Rules, size: int) -> None:
        require_memory(size * BYTES_A_GAME, f"A batch of {size:,} games", "Use fewer games.")
        self.rules = rules
        self.size = size
        self.states = States(*(np.zeros(size, np.int64) for _ in States._fields))
        self.games = kernel.Games(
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
        """Whether each slot has a game in progress."""
        return self.states.open.astype(bool)

    def seed(self, slot_keys: NDArray[np.uint64], which: Ints | slice = slice(None)) -> None:
        """Give these slots new dice, from their first game on."""
        self.games.slot_key[which] = slot_keys
        self.games.number[which] = 0

    def redraw(self, slot_keys: NDArray[np.uint64]) -> None:
        """Give every slot new dice, from the next roll of its game in progress on."""
        self.games.slot_key[:] = slot_keys
        self.games.key[:] = branch(slot_keys, np.zeros_like(slot_keys))
        self.games.number[:] = 1

    def arrays(self) -> dict[str, NDArray[np.integer]]:
        """All that the games are, by name: the arrays themselves, not copies."""
        return self.states._asdict() | self.games._asdict()

    def reset(self, which: Ints, start: Start | None = None) -> None:
        """Start the next game in these slots."""
        rolling = roll_tables(self.rules.dice)
        kernel.begin(
            self._encoder.tables, rolling, self.states, self.games, which, start or self._empty_start
        )

    def step(
        self, actions: ArrayLike, forfeit: bool = True, which: Ints | None = None
    ) -> tuple[NDArray[np.float64], Mask]:
        """Play an action in each unfinished game. Returns the rewards, and which moves were illegal.

        With `forfeit`, an illegal move is forfeited, and without, it raises. A step that raises changes no
        game.
        """
        given = np.asarray(actions)
        t = self._encoder.tables
        if given.shape != (self.size,) or given.dtype.kind not in "iu":
            raise InputError(
                f"Expected {self.size} whole-number actions, one a game, "
                f"but got {given.dtype} of shape {given.shape}."
            )
        chosen = np.array(given, np.int64)
        rewards = np.zeros(self.size)
        illegal = np.zeros(self.size, bool)
        which = self._everyone if which is None else which
        rolling = roll_tables(self.rules.dice)
        game = kernel.step(t, rolling, self.states, self.games, which, chosen, forfeit, illegal, rewards)
        if game == kernel.NO_FAULT:
            return rewards, illegal
        if illegal[game]:
            raise InputError(f"Game {game}: {illegal_move(self.positions()[game], int(chosen[game]))}")
        last = t.actions.size - 1
        raise InputError(f"Game {game}: action {given[game]} is not a whole number from 0 to {last}.")

    def masks(self, distinct_holds: bool = True, which: Ints | None = None) -> Mask:
        """The action masks, as [game, action]."""
        states = self._states(which)
        t = self._encoder.tables
        masks = np.empty((len(states.open), t.actions.size), bool)
        kernel.write_masks(t, hold_masks(self.rules, distinct_holds), self._encoder.is_member, states, masks)
        return masks

    def vectors(self, which: Ints | None = None) -> Floats:
        """The vector observations, as [game, feature]."""
        states = self._states(which)
        coder = self._encoder
        vectors = np.empty((len(states.open), coder.layout.size), np.float32)
        kernel.write_vectors(
            coder.tables, coder.turns_left, coder.upper_rows, coder.roll_rows, states, vectors
        )
        return vectors

    def positions(self, which: Ints | None = None) -> Positions:
        """A copy of the games' positions, which later steps leave alone."""
        return Positions(self.rules, self.states.take(self._everyone if which is None else which))

    def card(self, game: int) -> Card:
        games = self.games
        return card_from(self.rules, self.states.open[game], games.entries[game], games.yahtzee_bonuses[game])

    def _states(self, which: Ints | None) -> States:
        return self.states if which is None else self.states.take(which)
