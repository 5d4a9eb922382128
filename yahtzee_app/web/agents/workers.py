"""Processes for one agent. Each thinks for one table at a time, and is killed if that table stops waiting."""

import asyncio
import os
import sys
from dataclasses import dataclass
from typing import NamedTuple

from yahtzee_agents.players.loading import agent_in, identity_of, load
from yahtzee_agents.plugins.code import Code
from yahtzee_agents.tabletop.agent_move import AgentMove, ask_for_move
from yahtzee_env import Game, Rules
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.agent.functions import NoActionError
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.errors import InputError
from yahtzee_env.support.processes import ProcessPool, WorkerDiedError

PROCESSES = 8  # further tables with this agent wait for one of them
THINKING_SECONDS = 300


@dataclass
class FailedError(Exception):
    """An agent made no move."""

    kind: str  # what any page may be told, worded to follow the agent's name
    details: str  # for the server's console alone

    @classmethod
    def of(cls, error: Exception) -> "FailedError":
        if isinstance(error, cls):
            return error
        if isinstance(error, NoActionError):
            return cls("gave something that is not an action", str(error))
        if isinstance(error, InputError) and not error.__cause__:
            return cls("cannot play here", str(error))
        return cls(f"raised {type(error.__cause__ or error).__name__}", str(error))


class Source(NamedTuple):
    """What a process needs to load the very agent that the server began with, and no later version."""

    name: str
    trust: bool = False
    code: Code | None = None  # for `file.py:name`, the files as they were
    digest: str | None = None  # for any other, whose files must not have changed

    @classmethod
    def of(cls, name: str, agent: BaseAgent, trust: bool) -> "Source":
        if agent.sources:
            return cls(name, trust, code=Code(name.rpartition(":")[0]))
        return cls(name, trust, digest=identity_of(agent))

    def load(self, rules: Rules) -> BaseAgent:
        if self.code:
            return agent_in(self.code, self.name, rules)
        agent = load(self.name, rules, trust=self.trust)
        if self.digest not in (None, identity_of(agent)):
            raise InputError(
                f"{self.name} has changed since the server started. Restart it to play the new one."
            )
        return agent


class Question(NamedTuple):
    """What an agent is asked for a move."""

    game: Game
    draws: Draws
    target: int | None
    with_probabilities: bool

    def put_to(self, agent: BaseAgent) -> AgentMove:
        return ask_for_move(agent.aiming_at(self.target), self.game, self.draws, self.with_probabilities)


class Workers:
    """Asks an agent for moves, without holding up the server."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._slots = asyncio.Semaphore(PROCESSES)
        self._pool = ProcessPool(give_way_to_the_server)

    async def ask(self, question: Question) -> AgentMove:
        async with self._slots:
            call = self._pool.submit(_move_in_worker, self._source, question)
            try:
                async with asyncio.timeout(THINKING_SECONDS):
                    return await asyncio.wrap_future(call)
            except TimeoutError:
                raise FailedError(f"made no move in {THINKING_SECONDS} seconds", "It timed out.") from None
            except WorkerDiedError as error:
                raise FailedError("crashed: its process died", str(error)) from None
            finally:
                self._pool.kill(call)  # if it is still thinking, nobody is waiting any more

    def close(self) -> None:
        self._pool.close()


def give_way_to_the_server() -> None:
    """Prepare a worker's process: it prints on standard error, and has a low priority."""
    sys.stdout = sys.stderr
    if sys.platform != "win32":
        os.nice(10)


_loaded: dict[Rules, BaseAgent] = {}  # in a worker, which only ever plays one agent


def _move_in_worker(source: Source, question: Question) -> AgentMove:
    rules = question.game.rules
    try:
        if rules not in _loaded:
            _loaded[rules] = source.load(rules)
        return question.put_to(_loaded[rules])
    except Exception as error:  # here, since the way back to the server would lose its cause
        raise FailedError.of(error) from None
