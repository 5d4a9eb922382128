"""The server under load: each table has its own browser and live line, and moves once a second.

The peer is a FastAPI route that does nothing, under the same requests. A move's time runs from when it was
due, so a server that falls behind cannot hide it.

Afterwards the server is killed and restarted, and each confirmed move is checked against what it stored.
It uses one core at most, which agents' turns nearly fill, so their tail follows the machine's load.
"""

import asyncio
import random
import socket
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np

from benchmarks.measuring import Row, require
from tools.server import Server

View = dict[str, Any]
Step = Callable[["Player"], Awaitable[object]]

SLOW_SECONDS, SLOW_TABLES = 2, 4
MOVES_A_GAME = 46  # about, at the pace of `Player`


def slow(position: Any) -> int:
    """An agent that holds the interpreter while it thinks."""
    end = time.monotonic() + SLOW_SECONDS
    while time.monotonic() < end:
        pass
    return int(position.legal_actions()[0])


class Player:
    """A browser. It notes each throw and box that the server confirms."""

    def __init__(self, url: str, seats: list[View], seed: int) -> None:
        self.api, self.seats, self.choose = f"{url}api/v1", seats, random.Random(seed)
        self.http = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True), raise_for_status=True)
        self.confirmed: dict[str, dict[int, View]] = {}  # by table and throw
        self.view: View = {}
        self._news = asyncio.Event()
        self._line: asyncio.Task[None] | None = None

    async def ask(self, path: str, body: View | None = None) -> View:
        async with self.http.request("POST" if body else "GET", f"{self.api}/{path}", json=body) as response:
            return dict(await response.json())

    async def sit_down(self) -> None:
        await self.hang_up()
        await self.ask("home")
        self.view = await self.ask("tables", {"seats": self.seats})
        self.confirmed[self.view["id"]] = {}
        self._line = asyncio.create_task(self._listen())

    async def hang_up(self) -> None:
        if self._line:
            self._line.cancel()
            with suppress(asyncio.CancelledError):
                await self._line

    async def get_ready(self) -> None:
        """Wait for any agent's turn, and begin a new game if this one is over."""
        while not self.view["over"] and not self.view["seats"][self.view["to_move"]]["mine"]:
            self._news.clear()
            await self._news.wait()
        if self.view["over"]:
            await self.sit_down()

    async def move(self) -> None:
        view = self.view
        if view["rolled"] and (not view["rolls_left"] or self.choose.random() < 0.15):
            command: View = {"do": "score", "box": self.choose.choice(list(view["choices"]))}
        else:
            command = {"do": "roll", "held": self.choose.sample(range(5), 2 * view["rolled"])}
        after = await self.ask(f"tables/{view['id']}", command | {"step": view["step"]})
        require(after["step"] == view["step"] + 1, "a move was lost")
        self.confirmed[view["id"]][after["throws"] - 1] = {"dice": after["dice"], "box": command.get("box")}
        self._take(after)

    async def skip_ahead(self) -> None:
        """As on a real server, the games should be at every stage."""
        for _ in range(self.choose.randrange(MOVES_A_GAME)):
            await self.move()
            await self.get_ready()

    async def check(self) -> None:
        for table, throws in self.confirmed.items():
            stored = (await self.ask(f"tables/{table}/game.json"))["throws"]
            for number, throw in throws.items():
                require(len(stored) > number and stored[number]["dice"] == throw["dice"], "a roll was lost")
                require(stored[number].get("box") == throw["box"], "a box was lost")

    async def _listen(self) -> None:
        async with self.http.ws_connect(f"{self.api}/tables/{self.view['id']}/live") as line:
            async for message in line:
                self._take(message.json())
        require(False, "a live line was dropped")

    def _take(self, view: View) -> None:
        if view["serial"] >= self.view["serial"]:
            self.view = view
            self._news.set()


def rows(tiny: bool) -> Iterator[Row]:
    tables, seconds = (4, 2) if tiny else (200, 60)
    peer = asyncio.run(_bare(tables, seconds))
    ppo: list[View] = [{"agent": "ppo"}]
    loads = [
        ("alone", [], 0),
        (f"beside {SLOW_TABLES} tables whose agent thinks for {SLOW_SECONDS} s", [], SLOW_TABLES),
        ("each with ppo moving too", ppo, 0),
    ]
    for work, rivals, thinkers in [("with both kinds of agent", ppo, 1)] if tiny else loads:
        times = asyncio.run(_played(tables, seconds, rivals, thinkers))
        (middle, worst), theirs = np.percentile(times, [50, 99]), np.percentile(peer, 99)
        yield Row(
            f"{tables} tables {work}: 99th percentile of {len(times):,} moves, ms (bare FastAPI)",
            f"{worst:.1f} (median {middle:.1f})",
            f"{theirs:.1f}",
            f"{worst / theirs:.1f}x the time",
        )


async def _played(tables: int, seconds: int, rivals: list[View], thinkers: int) -> list[float]:
    agent = f"{__name__}:slow"
    with tempfile.TemporaryDirectory() as data, Server(Path(data), agent, "--delay", "0") as server:
        players = [Player(server.url, [{"name": "Load"}, *rivals], seed) for seed in range(tables)]
        waiting = [Player(server.url, [{"agent": agent}] * 7 + [{}], 0) for _ in range(thinkers)]
        for player in (*waiting, *players):
            await player.sit_down()
        await asyncio.gather(*(player.skip_ahead() for player in players))
        while not all(one.view["throws"] > 1 or one.view["trouble"] for one in waiting):
            await asyncio.sleep(0.1)
        times = await _paced(players, seconds, Player.move, Player.get_ready)
        require(not any(one.view["trouble"] for one in (*waiting, *players)), "an agent failed")
        for player in (*waiting, *players):
            await player.hang_up()
        server.kill()
        server.start()
        await asyncio.sleep(0.1)  # for the clients to see their old connections close
        for player in players:
            await player.check()
        for player in (*players, *waiting):
            await player.http.close()
    return times


async def _paced(players: list[Player], seconds: int, move: Step, between: Step | None = None) -> list[float]:
    """Milliseconds. Each mover has its own moment in the second, drawn at random."""
    times, began, draw = [], time.perf_counter() + 0.5, random.Random(0)

    async def keep_pace(player: Player, offset: float) -> None:
        for due in began + offset + np.arange(seconds):
            await asyncio.sleep(due - time.perf_counter())
            await move(player)
            times.append(1000 * float(time.perf_counter() - due))
            if between:
                await between(player)

    await asyncio.gather(*(keep_pace(player, draw.random()) for player in players))
    return times


async def _bare(tables: int, seconds: int) -> list[float]:
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen(2048)
        process = get_context("spawn").Process(target=_serve_nothing, args=[listener], daemon=True)
        process.start()
        players = [Player(f"http://127.0.0.1:{listener.getsockname()[1]}/", [], 0) for _ in range(tables)]
        await asyncio.gather(*map(_ask_nothing, players))
        times = await _paced(players, seconds, _ask_nothing)
        for player in players:
            await player.http.close()
        process.kill()
    return times


async def _ask_nothing(player: Player) -> None:
    await player.ask("nothing", {"step": 0})


def _serve_nothing(listener: socket.socket) -> None:
    import uvicorn
    from fastapi import FastAPI

    app = FastAPI()

    @app.post("/api/v1/nothing")
    async def echo(body: dict[str, int]) -> dict[str, int]:
        return body

    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
