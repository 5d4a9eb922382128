"""A user's function, as an agent. Whatever it does wrong is reported with the position."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from operator import index

import numpy as np

from yahtzee_env.agent.base import BaseAgent, Mode
from yahtzee_env.card import Card
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import Argument, InputError, quoted
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.support.users_code import describe_exception

Cards = Callable[[], Sequence[Card]]  # gives the player's whole card, and then each rival's

# Advice for an agent that cannot make a game's first move.
GIVEN_A_POSITION = (
    " A function is given a Position. If this one is a network, or needs an observation,"
    " give an object with predict(observations, action_masks) instead."
)
OTHER_RULES = (" If it learned other rules, give them as ", Argument("rules"), ".")


class NoActionError(InputError):
    """A user's agent gave something that is not an action."""


class MoveByMoveAgent(BaseAgent):
    """An agent that is asked about one position at a time, and may remember those that came before."""

    mode = Mode(masked=False)
    may_remember = True

    @abstractmethod
    def move(self, position: Position, cards: Cards | None, total: int | None) -> int:
        """The action in one position. The whole cards, and the points so far, come where they are known."""

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        cards = positions.cards
        totals = [None] * len(positions) if positions.totals is None else positions.totals.tolist()
        moves = [
            self.move(position, partial(cards, row) if cards else None, totals[row])
            for row, position in enumerate(positions)
        ]
        return np.array(moves, np.int64)


class FunctionAgent(MoveByMoveAgent):
    """An agent made of a function from a `Position` to an action.

    A function with an argument `card` also gets its own whole card, one with `rivals` gets theirs,
    and one with `needed` gets the points that its target still needs.
    """

    mode_name = "as the function returns"

    def __init__(self, function: Callable[..., object], rules: Rules) -> None:
        super().__init__(rules)
        self._function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        self._asks_for: tuple[str, ...] = ()
        with suppress(ValueError):  # a compiled function may have no signature
            after_position = list(inspect.signature(function).parameters)[1:]
            self._asks_for = tuple(name for name in ("card", "rivals", "needed") if name in after_position)
        self.watches_rivals = "rivals" in self._asks_for

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        if not positions.cards and ("card" in self._asks_for or (self.watches_rivals and positions.rivals)):
            raise InputError(
                f"{self.name} asks for whole cards, which neither an observation nor exact evaluation has. "
                "Let it play games, in evaluate or duel, or as an environment's opponent."
            )
        return super().choose(positions, mask, draws)

    def move(self, position: Position, cards: Cards | None, total: int | None) -> int:
        known: dict[str, object] = {}
        if "needed" in self._asks_for:
            known["needed"] = int(self.points_needed(total))
        if "card" in self._asks_for and cards:
            known["card"] = cards()[0]
        if "rivals" in self._asks_for:
            known["rivals"] = tuple(cards()[1:]) if cards else ()
        call = partial(self._function, position, **known)
        return checked_call(position, call, GIVEN_A_POSITION, *OTHER_RULES)


def checked_call(position: Position, call: Callable[[], object], *advice: str | Argument) -> int:
    """Call a user's code for its action. If it raises or gives no action, the error names the position.

    `advice` is added if it raises in a game's first position, where it may not be playing this game at all.
    """
    try:
        result = call()
    except (Exception, SystemExit) as error:
        rules = position.rules
        is_first = position.open_boxes == rules.boxes and position.rolls_left == rules.rerolls
        cause = f"The agent raised {describe_exception(error)}, in {position!r}."
        raise InputError(cause, *(advice if is_first else ())) from error
    try:
        number = result if isinstance(result, int) else np.squeeze(np.asarray(result))
        action = -1 if isinstance(result, bool) else index(number)
    except (TypeError, ValueError):
        action = -1
    last = position.rules.n_actions - 1
    if not 0 <= action <= last:
        fix = " position.parse_move(text) turns words into one." if isinstance(result, str) else ""
        raise NoActionError(
            f"The agent must give one whole-number action from 0 to {last}, "
            f"but gave {quoted(result)} in {position!r}.{fix}"
        )
    return action
