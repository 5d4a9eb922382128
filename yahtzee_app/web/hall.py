"""All the tables. A change is made under its table's lock, stored, and only then shown to anyone."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from yahtzee_agents.coach.review import reviews
from yahtzee_app.web import limits
from yahtzee_app.web.agents.roster import Roster
from yahtzee_app.web.agents.turns import AgentStep, has_work
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.storage.store import Store
from yahtzee_app.web.tables.live import Live
from yahtzee_app.web.tables.presence import Viewer
from yahtzee_app.web.tables.room import Room

IN_MEMORY = 1000  # tables that nobody has open
GONE = "There is no such table. Check the link, or ask for a new one."


class Hall:
    """The one place where tables are found, made, changed and forgotten."""

    def __init__(self, store: Store, roster: Roster, delay: float) -> None:
        self.store = store
        self.roster = roster
        self._delay = delay
        # A table has one `Live` for as long as any request, page or agent uses it.
        self._live: WeakValueDictionary[str, Live] = WeakValueDictionary()
        self._recent: OrderedDict[str, Live] = OrderedDict()
        self._tasks: set[asyncio.Task[None]] = set()
        self._pages: Counter[str] = Counter()  # by address
        self._making = asyncio.Lock()

    async def open(self, table: str) -> Live:
        """The table of this id, linked to its rematch if it has one."""
        if not (live := await self._find(table)):
            raise RefusedError(404, GONE)
        if live.room.rematch_by and (rematch := await self._find(live.room.rematch_id)):
            live.rematch = rematch
            rematch.rematch_of = live
        return live

    async def make(self, room: Room, loaded: bool = False) -> Live:
        """Store a new table, or return the one that a repeated request has already made.

        A game that is `loaded` from a file gets no new table if its host's list has that game already.
        """
        async with self._making:
            listed = await self.store.listed_as(room) if loaded else None
            if live := await self._find(listed or room.id):
                return live
            await self._save(room, None)
            return self._remembered(self._live.setdefault(room.id, Live(room)))

    async def change(self, live: Live, make: Callable[[], Room]) -> Room:
        """Replace a table's room with the one that `make` gives. It may raise, and then nothing changes."""
        async with live.lock:
            if live.deleted:
                raise RefusedError(404, GONE)
            if (room := make()) is not live.room:
                await self._save(room, live.room)
                live.become(room)
            self._wake(live)
            return room

    async def forget(self, browser: str, table: str) -> None:
        """Take a table off a browser's list, and delete it if it is on no other."""
        live = self._live.get(table)
        async with live.lock if live else asyncio.Lock():
            if await self.store.forget(browser, table) and (live := self._live.pop(table, None)):
                self._recent.pop(table, None)
                live.delete()

    @contextmanager
    def viewing(self, live: Live, browser: str, address: str) -> Iterator[Viewer]:
        """Count a page as open at a table, within the limits. A full table never shuts out its players."""
        at_table = 0 if browser in live.room.members else len(live.presence.viewers)
        for count, most, where in (
            (at_table, limits.LIVE_A_TABLE, "at this table"),
            (self._pages[address], limits.LIVE_AN_ADDRESS, "from this address"),
            (self._pages.total(), limits.LIVE_IN_ALL, "on this server"),
        ):
            if count >= most:
                raise RefusedError(429, f"{most:,} pages are open {where}, which is the limit.")
        viewer = Viewer(browser, asyncio.Event())
        live.presence.open(viewer)
        self._pages[address] += 1
        live.publish()
        try:
            yield viewer
        finally:
            live.presence.close(viewer)
            self._pages -= Counter([address])
            live.publish()

    async def _save(self, room: Room, before: Room | None) -> None:
        judged = await self.roster.on_a_thread(lambda: reviews(room.table)) if room.table.game.over else []
        await self.store.save(room, before, [review.given_up for review in judged])

    async def _find(self, table: str) -> Live | None:
        live = self._live.get(table)
        if live is None and (room := await self.store.load(table)):
            live = self._live.setdefault(table, Live(room))
        return live and self._remembered(live)

    def _remembered(self, live: Live) -> Live:
        self._recent[live.room.id] = live
        self._recent.move_to_end(live.room.id)
        if len(self._recent) > IN_MEMORY:
            self._recent.popitem(last=False)
        self._wake(live)
        return live

    def _wake(self, live: Live) -> None:
        """Start the next step of the table's agent, if one is to move and is not at work already."""
        if has_work(live) and (live.agent_step is None or live.agent_step.done()):
            task = asyncio.create_task(AgentStep(live, self.roster, self._delay, self.change).take())
            live.agent_step = task
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
