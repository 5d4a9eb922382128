"""A language model as an agent."""

import copy
import inspect
from collections.abc import Callable
from typing import Self

from yahtzee_agents.players.prompt import PROMPT_VERSION, prompt, retry_prompt
from yahtzee_env.agent.functions import Cards, MoveByMoveAgent
from yahtzee_env.encoding.actions import FORFEIT
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.position import Position
from yahtzee_env.rules import Rules
from yahtzee_env.support.users_code import describe_exception


def text_agent(ask: Callable[[str], str], retries: int = 1) -> "TextAgent":
    """Make an agent of a function from a prompt to a reply, such as a call to a language model.

    It plays under any rules. A move that has no legal reply after its retries is forfeited.

    Args:
        ask: Takes the prompt, which gives the rules, the goal, the position and the form of a reply.
        retries: How many more times to ask after a reply that gives no legal move.
    """
    if not callable(ask):
        raise InputError(f"ask must be a function from a prompt to a reply, not {quoted(ask)}.")
    return TextAgent(ask, whole_number("retries", retries, 0, 100))


class TextAgent(MoveByMoveAgent):
    """Asks for each move in words. `text_agent` makes it."""

    unreadable_replies: int

    def __init__(self, ask: Callable[[str], str], retries: int) -> None:
        super().__init__(Rules("official"))
        self.name = getattr(ask, "__name__", type(ask).__name__)
        self.ask = ask
        self.retries = retries
        self.unreadable_replies = 0
        self.replies: list[str] = []  # for its latest move

    @property
    def mode_name(self) -> str:
        return f"replies to prompt version {PROMPT_VERSION}, retries={self.retries}"

    def under(self, rules: Rules) -> Self:
        agent = copy.copy(self)
        agent.rules = rules
        return agent

    def move(self, position: Position, cards: Cards | None, total: int | None) -> int:
        self.replies = []
        question = prompt(position)
        for _ in range(1 + self.retries):
            try:
                reply = self.ask(question)
            except Exception as error:  # a failed call says nothing of how the model plays
                raise InputError(f"The agent raised {describe_exception(error)}, in {position!r}.") from error
            if inspect.iscoroutine(reply):
                reply.close()
                raise InputError("ask must return the reply itself. Wrap an async call in asyncio.run.")
            self.replies.append(reply if isinstance(reply, str) else repr(reply))
            try:
                return position.parse_move(reply)
            except InputError as problem:
                self.unreadable_replies += 1
                question = retry_prompt(position, self.replies[-1], str(problem))
        return FORFEIT
