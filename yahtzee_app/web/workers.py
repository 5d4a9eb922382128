"""Processes for one agent. Each thinks for one table at a time, and is killed if that table stops waiting."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

from yahtzee_agents.loading import load
from yahtzee_agents.thinking import Thought, think
from yahtzee_env import Game, Rules
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.errors import InputError
from yahtzee_env.luck import Draws

PROCESSES = 8  # further tables with this agent wait for one of them
THINKING_SECONDS = 300


class Workers:
    def __init__(self, source: str, trust: bool) -> None:
        self._source, self._trust = source, trust
        self._slots, self._threads = asyncio.Semaphore(PROCESSES), ThreadPoolExecutor(PROCESSES)
        self._idle: list[_Worker] = []

    async def think(self, game: Game, draws: Draws, with_probabilities: bool) -> Thought:
        async with self._slots:
            worker = self._idle.pop() if self._idle else _Worker(self._source, self._trust)
            try:
                async with asyncio.timeout(THINKING_SECONDS):
                    asked = self._threads.submit(worker.ask, game, draws, with_probabilities)
                    answer = await asyncio.wrap_future(asked)
            except TimeoutError:
                raise InputError(f"It made no move in {THINKING_SECONDS} seconds.") from None
            except (EOFError, OSError):
                raise InputError("Its process died.") from None
            else:
                self._idle.append(worker)
            finally:
                if worker not in self._idle:
                    worker.kill()
        if isinstance(answer, InputError):
            raise answer
        return answer

    def close(self) -> None:
        for worker in self._idle:
            worker.kill()
        self._threads.shutdown()


class _Worker:
    def __init__(self, source: str, trust: bool) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, source, trust))
        with theirs:
            self._process.start()

    def ask(self, *question: object) -> Thought | InputError:
        self._pipe.send(question)
        answer: Thought | InputError = self._pipe.recv()
        return answer

    def kill(self) -> None:
        self._process.kill()


def _serve(pipe: Any, source: str, trust: bool) -> None:
    """It gives way to the server, and ends when the server does, however that ends."""

    def end_with_the_server() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    @cache
    def agent(rules: Rules) -> BaseAgent:
        return load(source, rules, trust=trust)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    if sys.platform != "win32":
        os.nice(10)
    threading.Thread(target=end_with_the_server, daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            game, draws, with_probabilities = pipe.recv()
            try:
                pipe.send(think(agent(game.rules), game, draws, with_probabilities))
            except InputError as error:
                pipe.send(error)
