"""What each key does, and how agents take their turns."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from threading import Thread

from yahtzee_agents.tabletop.agent_move import AgentMove, ask_for_move
from yahtzee_agents.tabletop.files import GameFile
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli import phrases
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.errors import InputError

BOX_KEYS = "abcdefghijklmnopstvw"  # for up to 20 boxes; q, r and u quit, roll and undo
DIE_KEYS = "123456"


class Controls:
    """The game, and what is on the screen beside it. A refused move only sets `message`."""

    def __init__(self, file: GameFile, agents: Mapping[str, BaseAgent], message: str = "") -> None:
        self.file = file
        self.message = message
        self._agents = agents
        self.all_cards = False
        self.agent_move: AgentMove | None = None  # an agent's move, shown before it is made
        self._picked: str | None = None
        self._typed: str | None = None
        self._coached: set[int] = set()  # the seats that have the coach open

    @property
    def table(self) -> Table:
        return self.file.table

    @property
    def person_to_move(self) -> bool:
        return not self.table.game.over and self.table.mover.agent is None

    @property
    def shown(self) -> tuple[tuple[int, ...], str | None]:
        """The places held and the box picked."""
        return (
            self.table.holds_or_box(self.agent_move.action)
            if self.agent_move
            else (self.table.held, self._picked)
        )

    @property
    def typed(self) -> str | None:
        """The faces so far, while a roll is being typed."""
        due = self.person_to_move and self.table.types_dice and not self.table.rolled
        return "" if due and self._typed is None else self._typed

    @property
    def coaching(self) -> bool:
        return self.person_to_move and self.table.rolled and self.table.game.seat in self._coached

    def press(self, key: str) -> None:
        self.message = ""
        try:
            if key == "tab":
                self.all_cards = not self.all_cards
            elif key == "u":
                self._make(self.table.undo())
            elif self.typed is not None and not (key in list(BOX_KEYS) and self.table.rolled):
                self._type(key, self.typed)
            elif self.person_to_move:
                self._move(key)
        except InputError as error:
            self.message = str(error)

    async def play_agents(self, delay: float, redraw: Callable[[], None]) -> None:
        """Play agents' turns until a person is to move. An undo may change the table during any wait."""
        while not (table := self.table).game.over and (name := table.mover.agent):
            await asyncio.sleep(delay)
            if not table.rolled:
                after = table.roll()
            else:
                move = await _ask_agent(self._agents[name], table)
                self.agent_move = move if table is self.table else None
                redraw()
                await asyncio.sleep(delay)
                after = table.play(*move)
            if table is self.table:
                self._make(after)
                redraw()

    def _move(self, key: str) -> None:
        table = self.table
        boxes = dict(zip(BOX_KEYS, self.table.game.rules.boxes, strict=False))
        self.all_cards = False
        if key in ("space", "r") or (key == "enter" and not table.rolled):
            self._roll()
        elif key in list(DIE_KEYS[: table.game.rules.dice]):
            self._make(table.hold(set(table.held) ^ {DIE_KEYS.index(key)}))
        elif self._picked and (key == "enter" or boxes.get(key) == self._picked):
            self._make(table.score(self._picked))
        elif key in boxes:
            self._pick(boxes[key])
        elif key in ("up", "down") and (legal := list(table.choices)):
            step = 1 if key == "down" else -1
            self._pick(
                legal[(legal.index(self._picked) + step if self._picked else min(step, 0)) % len(legal)]
            )
        elif key in ("escape", "backspace"):
            self._picked = None
        elif key == "?":
            self._toggle_coach()
        elif key == "enter":
            self.message = "Pick a box first, by its letter."
            if table.game.rolls_left:
                self.message += " Space rolls."

    def _roll(self) -> None:
        if self.table.types_dice:
            self.table.require_roll()
            self._typed = ""
            self._picked = None
        else:
            self._make(self.table.roll())

    def _pick(self, box: str) -> None:
        table = self.table
        self._picked = None
        self._typed = None
        if not table.rolled:
            raise InputError("Roll the dice first.")
        if box not in table.choices:
            why = "is filled" if box in table.game.card.filled else "cannot take this joker"
            raise InputError(f"{phrases.label(table.game.rules, box)} {why}.")
        self._picked = box

    def _type(self, key: str, typed: str) -> None:
        if key == "enter":
            self._make(self.table.roll(typed))
        elif key == "escape":
            self._typed = None
        elif key == "backspace":
            self._typed = typed[:-1]
        elif key in list("123456") and len(typed) < 2 * self.table.game.rules.dice:
            self._typed = typed + key
        elif key not in ("space", ",", "-"):
            raise InputError("Type each face, from 1 to 6, and then Enter.")

    def _toggle_coach(self) -> None:
        seat = self.table.game.seat
        if not self.table.rolled:
            raise InputError("Roll the dice first.")
        self.file.save(self.table.with_seat(seat, hinted=True))
        self._coached ^= {seat}

    def _make(self, after: Table) -> None:
        self.file.save(after)
        self._picked = self._typed = self.agent_move = None


async def _ask_agent(agent: BaseAgent, table: Table) -> AgentMove:
    """Ask for a move on a thread that a quit does not wait for, as it would for an executor's."""
    future: Future[AgentMove] = Future()

    def work() -> None:
        try:
            future.set_result(ask_for_move(agent, table.game, table.draws()))
        except Exception as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)
