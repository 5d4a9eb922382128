"""The game as pure functions of arrays, for NumPy, torch and JAX. docs/arrays.md is its manual."""

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import is_torch_array

from yahtzee_env.dice import KEEP_NONE, dice_tables
from yahtzee_env.encoding.arrays import Array, lookup, whole
from yahtzee_env.encoding.observation import encoder
from yahtzee_env.encoding.states import States, action_masks, after_forfeits
from yahtzee_env.encoding.tables import tables
from yahtzee_env.errors import InputError, one_of, quoted, true_or_false
from yahtzee_env.goals import TargetLike, goal_of
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.support.extras import MissingExtraError

NAMESPACES = {"numpy": "numpy", "torch": "array_api_compat.torch", "jax": "jax.numpy"}


class GameState(NamedTuple):
    """Games in which a move is to be made. Each field is an integer array, with an item for each game."""

    open: Array  # bit `b` is set while box `b` is open; 0 once the game is over
    upper: Array  # the points in the upper boxes, capped at the upper bonus's threshold
    bonus: Array  # 1 while five alike would earn a Yahtzee bonus
    roll: Array  # the number of the dice on the table
    rolls_left: Array
    total: Array  # the score so far


class Afterstate(NamedTuple):
    """Games in which a move has been made, and the dice are not yet rolled. The fields are a state's."""

    open: Array
    upper: Array
    bonus: Array
    keep: Array  # the number of the dice that stay on the table; 0 is none
    rolls_left: Array  # once the coming roll is made
    total: Array


class ArrayGame:
    """Solitaire Yahtzee as pure functions of arrays, for planners and for learners on any device.

    It holds no games and no randomness. A state has any shape, none included, and is never changed in place.
    Actions and draws have the shape of the state. Every method but `positions` and `state_of` can be traced.

    Args:
        rules: A preset's name, a name with switches, or a `Rules`.
        target: A score to reach. The observations and rewards are then those of `YahtzeeTarget-v0`.
        backend: `"numpy"`, `"torch"` or `"jax"`.
        device: Where the arrays and the lookup tables lie, as that library names it.
        autoreset: Whether the step that ends a game starts the next.

    Attributes:
        n_draws: A draw is a uniform integer below this, which stands for a face of every die.
    """

    def __init__(
        self,
        rules: RulesLike = "official",
        target: TargetLike = None,
        backend: str = "numpy",
        device: object = None,
        autoreset: bool = False,
    ) -> None:
        self.rules = as_rules(rules)
        self.target = target
        self.backend = one_of("backend", backend, NAMESPACES)
        self.device = _checked_device(backend, device)
        self.autoreset = true_or_false("autoreset", autoreset)
        self._goal = goal_of(target)
        self._tables = tables(self.rules)
        self._dice = dice_tables(self.rules.dice)
        self.n_draws = self._dice.n_draws

    def init(self, draws: Array) -> GameState:
        """A new game for each draw, after its first roll."""
        draws = self._integers("draws", draws)
        fields = (self._xp.full_like(draws, value) for value in self._empty_card)
        return self.roll(Afterstate(*fields), draws)

    def observe(self, state: GameState) -> tuple[Array, Array]:
        """The environment's float32 vectors, as [..., feature], and its boolean masks, as [..., action]."""
        states = _without_total(state)
        vectors = self._goal.observe(self.rules, encoder(self.rules).encode(states), state.total)
        return vectors, action_masks(self.rules, states)

    def step(self, state: GameState, actions: Array, draws: Array) -> tuple[GameState, Array, Array]:
        """Make a move and roll the dice. Returns the next state, the rewards, and whether each game is over.

        This is `afterstate` and then `roll`.
        """
        after, rewards, done = self.afterstate(state, actions)
        return self.roll(after, draws), rewards, done

    def afterstate(self, state: GameState, actions: Array) -> tuple[Afterstate, Array, Array]:
        """Make a move, and leave the dice unrolled. Returns the afterstate, the rewards and `done`.

        An illegal action is forfeited, as in the environment. One that is out of range is an error in NumPy.
        In torch and JAX, where looking at it would stop the device, it is forfeited too.
        A finished game ignores its action, and earns 0.
        """
        where = self._xp.where
        layout = self._tables.actions
        states = _without_total(state)
        playing = state.open != 0
        actions = self._integers("actions", actions, state.open.shape)
        self._require_below(layout.size, "An action", actions, playing)
        played = after_forfeits(self.rules, states, actions)
        fills = playing & layout.is_box(played)
        points, open_, upper, bonus = self._filled(state, layout.box_of(played).clip(min=0), fills)
        done = open_ == 0
        after = Afterstate(
            open=open_,
            upper=upper,
            bonus=bonus,
            # A finished game keeps every die, so it goes on showing its last roll.
            keep=where(done, self._dice.first_roll + state.roll, layout.keep_of(state.roll, played)),
            rolls_left=where(done, 0, where(fills, self.rules.rerolls, state.rolls_left - 1)),
            total=state.total + points,
        )
        rewards = self._goal.reward(points, playing & done, after.total)
        if self.autoreset:
            after = Afterstate(*(where(done, *pair) for pair in zip(self._empty_card, after, strict=True)))
        return after, self._xp.astype(rewards, self._xp.float32), done

    def roll(self, after: Afterstate, draws: Array) -> GameState:
        """The state that follows when the dice that were not kept show the faces of a draw.

        A draw that is out of range is an error in NumPy. In torch and JAX, it is taken modulo `n_draws`.
        """
        _require_kind(after, Afterstate)
        dice = self._dice
        draws = self._integers("draws", draws, after.open.shape)
        self._require_below(self.n_draws, "A draw", draws)
        new_faces = draws % self.n_draws // lookup(dice.unused_draws, after.keep)
        roll = lookup(dice.outcome, lookup(dice.first_outcome, after.keep) + new_faces)
        return GameState(after.open, after.upper, after.bonus, roll, after.rolls_left, after.total)

    def outcomes(self, after: Afterstate) -> tuple[GameState, Array]:
        """Every state that a roll could give, and its probability, with a new last axis over all the rolls.

        A roll that lacks the kept dice has probability 0.
        """
        _require_kind(after, Afterstate)
        probabilities = lookup(self._dice.odds, after.keep)
        open_, upper, bonus, _, rolls_left, total = (field[..., None] for field in after)
        every_roll = self._xp.arange(self._dice.n_rolls, device=self.device)
        fields = (open_, upper, bonus, every_roll, rolls_left, total)
        return GameState(*(self._xp.broadcast_to(f, probabilities.shape) for f in fields)), probabilities

    def dice(self, state: GameState | Afterstate) -> Array:
        """A state's dice or an afterstate's kept dice, sorted, as [..., die]. A die to be rolled is 0."""
        if isinstance(state, Afterstate):
            return lookup(self._dice.keep_dice, state.keep)
        return lookup(self._dice.roll_dice, _without_total(state).roll)

    def state_of(self, positions: Position | Iterable[Position], total: Array = 0) -> GameState:
        """The state of one position, or of many.

        Args:
            positions: One position, a list of them, or a batch's `positions`.
            total: The score so far, which a position does not hold: one number, or one for each position.
        """
        states = Positions.one_or_many(self.rules, positions).states
        which = 0 if isinstance(positions, Position) else slice(None)
        fields = [self._integers("positions", np.array(field[which])) for field in states]
        totals = self._integers("total", total, fields[0].shape if np.ndim(total) else ())
        return GameState._make([*fields, totals + self._xp.zeros_like(fields[0])])

    def positions(self, state: GameState) -> Position | Positions:
        """The `Position` of a state without axes, or else a flat sequence of them, to give to the solver."""
        _require_kind(state, GameState)
        on_host = (field.cpu() if is_torch_array(field) else field for field in state)
        *fields, totals = (np.asarray(field).astype(np.int64).ravel() for field in on_host)
        positions = Positions(self.rules, States(*fields), totals=totals)
        return positions if state.open.shape else positions[0]

    def __repr__(self) -> str:
        names = ("rules", "target", "backend", "device", "autoreset")
        return f"ArrayGame({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def _xp(self) -> ModuleType:
        """The backend's array functions. This is a property, since a module cannot be pickled."""
        return import_module(NAMESPACES[self.backend])

    @property
    def _empty_card(self) -> Afterstate:
        """A game before its first roll, as plain numbers."""
        every_box = 2 ** len(self.rules.boxes) - 1
        return Afterstate(every_box, upper=0, bonus=0, keep=KEEP_NONE, rolls_left=self.rules.rerolls, total=0)

    def _filled(self, state: GameState, box: Array, fills: Array) -> tuple[Array, Array, Array, Array]:
        """The points gained, and the new `open`, `upper` and `bonus`, where the dice go in a box.

        This is `tables.score` without its branches. Where `fills` is false, nothing changes.
        """
        t = self._tables
        where = self._xp.where
        alike = lookup(t.alike, state.roll)
        entry = fills * lookup(t.points, lookup(t.joker, state.open, alike), state.roll, box)
        upper = (state.upper + entry * (lookup(t.face, box) > 0)).clip(max=t.upper_threshold)
        makes_upper_bonus = (state.upper < upper) & (upper == t.upper_threshold)
        makes_yahtzee_bonus = fills & (alike > 0) & (state.bonus == 1)
        points = entry + t.upper_bonus * makes_upper_bonus + t.yahtzee_bonus * makes_yahtzee_bonus
        open_ = where(fills, state.open ^ (1 << box), state.open)
        return points, open_, upper, where((box == t.bonus_box) & (entry > 0), 1, state.bonus)

    def _integers(self, name: str, given: object, shape: tuple[int, ...] | None = None) -> Array:
        """Make this backend's array of a caller's numbers. Raise unless they are integers of this shape."""
        xp = self._xp
        try:
            array = xp.asarray(given, device=self.device)
            are_integers = xp.isdtype(array.dtype, "integral")
        except (OverflowError, RuntimeError, TypeError, ValueError):
            raise InputError(f"{name} must be an array of integers, not {quoted(given)}.") from None
        if not are_integers:
            raise InputError(f"{name} must be integers, not {array.dtype}.")
        if shape is not None and array.shape != shape:
            raise InputError(f"{name} must have the games' shape, {tuple(shape)}, not {tuple(array.shape)}.")
        return whole(array)

    def _require_below(self, limit: int, one: str, numbers: Array, counted: Array = True) -> None:
        """In NumPy, raise if any of the numbers that are `counted` is out of range."""
        if self.backend == "numpy" and (wrong := counted & ((numbers < 0) | (numbers >= limit))).any():
            raise InputError(f"{one} must be from 0 to {limit - 1}, not {numbers[wrong][0]}.")


def _without_total(state: GameState) -> States:
    _require_kind(state, GameState)
    return States(*state[: len(States._fields)])


def _require_kind(given: object, kind: type) -> None:
    if not isinstance(given, kind):
        source = "init, step or roll" if kind is GameState else "afterstate"
        raise InputError(f"Expected the {kind.__name__} that {source} gives, not {type(given).__name__}.")


def _checked_device(backend: str, device: object) -> Any:
    """Return the device in the backend's own form, after checking that an array can be made on it."""
    if find_spec(backend) is None:
        raise MissingExtraError(f"This backend is not installed. Run: pip install {backend}")
    try:
        if backend == "jax" and isinstance(device, str):
            device = import_module("jax").devices(device)[0]
        import_module(NAMESPACES[backend]).zeros(1, device=device)
    except Exception:  # the error differs with the library and the kind of device
        raise InputError(f"{backend} cannot use the device {quoted(device)} here.") from None
    return device
