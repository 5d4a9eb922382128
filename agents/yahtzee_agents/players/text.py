"""A language model as an agent."""

import copy
import inspect
from collections.abc import Callable, Sequence
from typing import Self, cast

import numpy as np

from yahtzee_agents.players.prompt import PROMPT_VERSION, prompt, retry_prompt
from yahtzee_env.agent.base import BaseAgent, Mode
from yahtzee_env.agent.functions import Cards, MoveByMoveAgent
from yahtzee_env.encoding.actions import FORFEIT
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import Argument, InputError, quoted, whole_number
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.support.users_code import describe_exception

MAX_BATCH = 4096  # evaluation plays no more games than this at once

Ask = Callable[[str], str] | Callable[[list[str]], Sequence[str]]


def text_agent(ask: Ask, retries: int = 1, batch_size: int | None = None) -> "AskingAgent":
    """Make an agent of a function from a prompt to a reply, such as a call to a language model.

    It plays under any rules. A move that has no legal reply after its retries is forfeited.

    Args:
        ask: Takes the prompt, which gives the rules, the goal, the position and the form of a reply.
        retries: How many more times to ask after a reply that gives no legal move.
        batch_size: If this is given, `ask` takes a list of up to that many prompts, each from another game.
            It returns a list of their replies, in the same order.
    """
    if not callable(ask):
        raise InputError(f"ask must be a function from a prompt to a reply, not {quoted(ask)}.")
    retries = whole_number("retries", retries, 0, 100)
    if batch_size is None:
        return TextAgent(ask, retries)
    return AskingAgent(ask, retries, whole_number("batch_size", batch_size, 1, MAX_BATCH))


class AskingAgent(BaseAgent):
    """Asks for its moves in words, a batch of prompts at a time. `text_agent` makes it."""

    mode = Mode(masked=False)
    unreadable_replies: int

    def __init__(self, ask: Ask, retries: int, batch_size: int = 1) -> None:
        super().__init__(Rules("official"))
        self.name = getattr(ask, "__name__", type(ask).__name__)
        self.ask = cast(Callable[[object], object], ask)
        self.retries = retries
        self.batch_size = batch_size
        self.unreadable_replies = 0
        self.replies: list[list[str]] = []  # for each position that it was last asked about

    @property
    def mode_name(self) -> str:
        return f"replies to prompt version {PROMPT_VERSION}, retries={self.retries}"

    def under(self, rules: Rules) -> Self:
        agent = copy.copy(self)
        agent.rules = rules
        return agent

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        return self._moves(list(positions))

    def _moves(self, positions: list[Position]) -> Ints:
        """Ask about every position, and then again about those whose replies gave no legal move."""
        actions = np.full(len(positions), FORFEIT)
        self.replies = [[] for _ in positions]
        questions = [prompt(position) for position in positions]
        for _ in range(1 + self.retries):
            unanswered = np.flatnonzero(actions == FORFEIT)
            for first in range(0, len(unanswered), self.batch_size):
                rows = unanswered[first : first + self.batch_size]
                replies = self._replies_to([questions[row] for row in rows], positions[rows[0]])
                for row, reply in zip(rows, replies, strict=True):
                    self.replies[row].append(reply if isinstance(reply, str) else repr(reply))
                    try:
                        actions[row] = positions[row].parse_move(cast(str, reply))
                    except InputError as problem:
                        self.unreadable_replies += 1
                        questions[row] = retry_prompt(positions[row], self.replies[row][-1], str(problem))
        return actions

    def _replies_to(self, questions: list[str], first: Position) -> Sequence[object]:
        replies = self._call(questions, f"a batch that begins with {first!r}")
        if not isinstance(replies, list | tuple) or len(replies) != len(questions):
            raise InputError(
                "With ",
                Argument("batch_size"),
                f", ask must return a list with a reply for each prompt. It was given {len(questions)}, "
                f"and returned {quoted(replies)}.",
            )
        return replies

    def _call(self, asked: str | list[str], place: str) -> object:
        try:
            answer = self.ask(copy.copy(asked))
        except Exception as error:  # a failed call says nothing of how the model plays
            raise InputError(f"The agent raised {describe_exception(error)}, in {place}.") from error
        if inspect.iscoroutine(answer):
            answer.close()
            raise InputError("ask must return the reply itself. Wrap an async call in asyncio.run.")
        return answer


class TextAgent(MoveByMoveAgent, AskingAgent):
    """Asks with one prompt at a time, and meets its games in order, since its `ask` may keep a history."""

    def move(self, position: Position, cards: Cards | None, total: int | None) -> int:
        return int(self._moves([position])[0])

    def _replies_to(self, questions: list[str], first: Position) -> Sequence[object]:
        return [self._call(questions[0], repr(first))]
