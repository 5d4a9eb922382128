"""What a page may ask for. Each request gives the room as it should become, or raises."""

import base64
import hashlib
import secrets
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, StrictBool, StrictInt

from yahtzee_agents.tabletop.names import distinct, person_name
from yahtzee_agents.tabletop.saved import Frozen, Place, Saved, Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.live import Live
from yahtzee_app.web.room import STALE, Kind, Room
from yahtzee_app.web.roster import Roster
from yahtzee_env.errors import InputError
from yahtzee_env.game import MAX_PLAYERS
from yahtzee_env.rules import MAX_DICE

Places = Annotated[list[Place], Field(max_length=MAX_DICE)]


class NewSeat(Frozen):
    name: str = ""
    agent: str | None = None


class NewTable(Frozen):
    """A request for a new table."""

    kind: Kind = "local"
    seats: list[NewSeat] = Field(min_length=1, max_length=MAX_PLAYERS)
    rules: str | None = None
    real_dice: StrictBool = False
    coach: StrictBool = False
    key: str = Field(default_factory=secrets.token_hex)  # a repeat with the same key makes no second table

    def room(self, browser: str, roster: Roster) -> Room:
        rules = roster.rules_named(self.rules)
        seats = list[Seat]()
        for new in self.seats:
            name = person_name(new.name) if new.agent is None else roster.checked(new.agent, rules)
            name = distinct(name, (seat.name for seat in seats))
            seats.append(Seat(name=name, person=new.agent is None, agent=new.agent))
        people = sum(seat.person for seat in seats)
        if not {"local": people > 0, "online": people == 1, "watch": people == 0}[self.kind]:
            raise InputError("A game needs a person, an online table starts with one, and a watch has none.")
        if self.real_dice and self.kind != "local":
            raise InputError("Real dice are for a game on one device. Elsewhere the server rolls.")
        digest = hashlib.sha256(f"{browser}:{self.key}".encode(errors="replace")).digest()
        return Room(
            id=base64.b32encode(digest[:10]).decode().lower(),
            kind=self.kind,
            host=browser,
            owners=tuple(browser if seat.person else None for seat in seats),
            coach_allowed=self.coach,
            waiting=self.kind == "online",
            step=0,
            table=Table(Saved(rules=str(rules), real_dice=self.real_dice, seats=tuple(seats))),
        )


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
        live.room.require_host(browser)
        live.room.require_step(self.step)
        return live.room.moved(live.room.table.undo())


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
        table = live.room.table.play(live.agent_move.action, live.agent_move.forfeit)
        return live.room.moved(table if table.rolled or table.game.over else table.roll())


class Join(Frozen):
    do: Literal["join"]
    name: str = ""

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        if browser in live.room.owners:
            return live.room
        live.room.require_waiting(True)
        return live.room.with_seat_added(Seat(name=person_name(self.name)), browser)


class AddAgent(Stepped):
    do: Literal["add_agent"]
    agent: str

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_host(browser)
        live.room.require_waiting(True)
        live.room.require_step(self.step)
        name = roster.checked(self.agent, live.room.table.game.rules)
        return live.room.with_seat_added(Seat(name=name, person=False, agent=name), None)


class Remove(Stepped):
    """Before the start, a guest leaves, or the host frees a seat."""

    do: Literal["remove"]
    seat: StrictInt

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        room.require_waiting(True)
        room.require_step(self.step)
        room.require_seat(self.seat)
        if room.owners[self.seat] == room.host:
            raise RefusedError(403, "The host keeps a seat.")
        if room.owners[self.seat] != browser:
            room.require_host(browser)
        return room.with_seat_removed(self.seat)


class Start(Stepped):
    do: Literal["start"]

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        live.room.require_host(browser)
        live.room.require_waiting(True)
        live.room.require_step(self.step)
        return replace(live.room.moved(live.room.table), waiting=False)


class HandOver(Frozen):
    """Let an agent play for an absent person, or in place of an agent that has failed."""

    do: Literal["hand_over"]
    seat: StrictInt
    agent: str

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        room.require_seat(self.seat)
        agent = roster.checked(self.agent, room.table.game.rules)
        if not live.may_hand_over(browser, self.seat):
            room.require_host(browser)
            raise RefusedError(409, "Only the seat of an absent player can go to an agent.")
        return room.with_seat_played_by(self.seat, agent)


class TakeBack(Frozen):
    """A person returns to a seat that was handed over."""

    do: Literal["take_back"]
    seat: StrictInt

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        seat = room.require_seat(self.seat)
        if room.owners[self.seat] != browser:
            raise RefusedError(403, "That seat is not yours.")
        return room.with_seat_played_by(self.seat, None) if seat.agent and not room.table.game.over else room


Command = Hold | Roll | Score | Undo | Next | Join | AddAgent | Remove | Start | HandOver | TakeBack
