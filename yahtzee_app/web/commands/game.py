"""The requests that play a game. Each gives the room as it should become, or raises."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, StrictInt

from yahtzee_agents.tabletop.corrections import corrected, with_dice_changed
from yahtzee_agents.tabletop.saved import Frozen, Place
from yahtzee_app.web.agents.roster import Roster
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.tables.live import Live
from yahtzee_app.web.tables.room import STALE, Room
from yahtzee_env.errors import InputError
from yahtzee_env.rules import MAX_DICE

Places = Annotated[list[Place], Field(max_length=MAX_DICE)]


class Stepped(Frozen):
    """A request that names the step that the page showed, so that a repeated or stale one is refused."""

    step: StrictInt


class Hold(Stepped):
    do: Literal["hold"]
    held: Places
    was: Places  # holds do not count as steps, so this tells a stale one

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_turn(browser, self.step)
        if set(self.was) != set(live.room.table.held):
            raise RefusedError(409, STALE)
        return replace(live.room, table=live.room.table.hold(self.held))


class Roll(Stepped):
    do: Literal["roll"]
    held: Places | None = None  # by default, those already held
    faces: str | None = Field(None, max_length=100)

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_turn(browser, self.step)
        table = live.room.table
        if table.saved.scores_only and table.rolled:  # these dice replace those entered before
            return live.room.moved(with_dice_changed(table, self.faces))
        if self.held or (self.held is not None and table.rolled):
            table = table.hold(self.held)
        return live.room.moved(table.roll(self.faces))


class Score(Stepped):
    do: Literal["score"]
    box: str

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_turn(browser, self.step)
        return live.room.moved(live.room.table.score(self.box))


class Undo(Stepped):
    do: Literal["undo"]

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_scorekeeper(browser, self.step)
        return live.room.moved(live.room.table.undo())


class Correct(Stepped):
    """With real dice, change the dice that a box was filled with, or the box that they went in."""

    do: Literal["correct"]
    seat: StrictInt
    box: str
    faces: str = Field(max_length=100)
    to: str | None = None  # by default, the same box

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        room.require_scorekeeper(browser, self.step)
        room.require_seat(self.seat)
        return room.moved(corrected(room.table, self.seat, self.box, self.faces, self.to or self.box))


class Ask(Stepped):
    """A request for hints. The seat is marked as having had help before they are given."""

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        table = live.room.table
        room.require_turn(browser, self.step)
        if not room.coach:
            raise RefusedError(403, "The coach is off at this table.")
        if not table.rolled:
            raise InputError("Roll the dice first.")
        return (
            room if table.mover.hinted else replace(room, table=table.with_seat(table.game.seat, hinted=True))
        )


class Next(Stepped):
    """In a watch, let the agent make the move that it has shown."""

    do: Literal["next"]

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_host(browser)
        live.room.require_step(self.step)
        if live.room.kind != "watch" or live.agent_move is None:
            raise RefusedError(409, "No agent's move is waiting.")
        table = live.room.table.play(*live.agent_move)
        return live.room.moved(
            table if table.rolled or table.game.over or not table.mover.agent else table.roll()
        )


class Skip(Frozen):
    """Let the agents move without pauses, until a person is to move."""

    do: Literal["skip"]

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_player(browser)
        if live.room.agent_to_move:
            live.hurry.set()
        return live.room


class Retry(Frozen):
    """Ask an agent that has failed for its move again."""

    do: Literal["retry"]

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_player(browser)
        return live.room.moved(live.room.table) if live.trouble else live.room


GameCommand = Hold | Roll | Score | Undo | Correct | Next | Skip | Retry
