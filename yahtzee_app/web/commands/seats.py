"""The requests that decide who sits where. Each gives the room as it should become, or raises."""

import secrets
from dataclasses import replace
from typing import Literal

from pydantic import StrictBool, StrictInt

from yahtzee_agents.tabletop.names import person_name
from yahtzee_agents.tabletop.saved import Frozen, Seat
from yahtzee_app.web.agents.roster import Roster
from yahtzee_app.web.commands.game import Stepped
from yahtzee_app.web.commands.new_tables import NewSeat
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.tables.live import Live
from yahtzee_app.web.tables.room import Claim, Room

STAND_IN = "optimal"  # so that nobody loses points by being away
MOST_CLAIMS = 20


class Here(Frozen):
    """A sign of life, which every command is too."""

    do: Literal["here"]

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        return live.room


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
    name: str = ""

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        _require_leader(live, browser, self.step)
        seat = NewSeat(name=self.name, agent=self.agent).seat(roster, live.room.table.game.rules)
        return live.room.with_seat_added(seat, None)


class Remove(Stepped):
    """Before the start, a player leaves, or whoever leads frees a seat."""

    do: Literal["remove"]
    seat: StrictInt

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        room.require_waiting(True)
        room.require_step(self.step)
        room.require_seat(self.seat)
        if room.owners[self.seat] != browser:
            _require_leader(live, browser, self.step)
        if room.members == {room.owners[self.seat]}:
            raise RefusedError(403, "The last person keeps a seat.")
        note = f"{room.name_of(browser)} removed you from the table."
        return _telling_who_lost_a_seat(room, room.with_seat_removed(self.seat), browser, note)


class Start(Stepped):
    do: Literal["start"]

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        _require_leader(live, browser, self.step)
        if live.presence.wait_for("come"):
            raise RefusedError(409, "A player has yet to come. Wait for them, or remove their seat.")
        return replace(live.room.moved(live.room.table), waiting=False)


class HandOver(Frozen):
    """Let an agent play for a person who is away, or in place of an agent that has failed."""

    do: Literal["hand_over"]
    seat: StrictInt
    agent: str = STAND_IN

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        room.require_seat(self.seat)
        agent = roster.checked(self.agent, room.table.game.rules, room.table.saved.target)
        if live.wait_to_hand_over(browser, self.seat) != 0:
            status = 409 if browser == room.host else 403
            raise RefusedError(status, "Only the seat of an absent player can go to an agent.")
        return room.with_seat_played_by(self.seat, agent, room.name_of(browser))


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


class ClaimSeat(Frozen):
    """An onlooker asks for the seat that they had in another browser."""

    do: Literal["claim"]
    seat: StrictInt

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        if not room.require_seat(self.seat).person or room.kind != "online" or browser in room.members:
            raise RefusedError(409, "An onlooker can ask for a person's seat at an online table.")
        owner = room.owners[self.seat] or ""
        if browser in room.claims and room.claims[browser].owner == owner:  # a repeat keeps its code
            return room
        room = room.told(browser, None)
        if len(room.claims) >= MOST_CLAIMS:
            raise RefusedError(429, "Too many onlookers are asking for seats.")
        return replace(room, claims=room.claims | {browser: Claim(owner, secrets.token_hex(2).upper())})


class Withdraw(Frozen):
    """An onlooker takes back their claim, or has read why they have no seat."""

    do: Literal["withdraw"]

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        return room.told(browser, None) if browser in room.claims or browser in room.notes else room


class AnswerClaim(Frozen):
    """A player gives a seat to the onlooker who shows this code, or refuses."""

    do: Literal["answer_claim"]
    code: str
    allow: StrictBool

    def apply(self, live: Live, browser: str, roster: Roster) -> Room:
        room = live.room
        claimant = next((one for one, claim in room.claims.items() if claim.code == self.code), None)
        if claimant is None:
            raise RefusedError(409, "Nobody is asking with that code.")
        if live.presence.wait_to_answer(room, browser, claimant) != 0:
            raise RefusedError(
                403, "Only a player can give a seat, and only their own or an absent player's."
            )
        name = room.name_of(browser)
        if not self.allow:
            return room.told(claimant, f"{name} refused your request for a seat.")
        given = room.with_seat_owned_by(room.owners.index(room.claims[claimant].owner), claimant)
        return _telling_who_lost_a_seat(room, given, browser, f"{name} gave your seat to another browser.")


def _telling_who_lost_a_seat(before: Room, after: Room, browser: str, note: str) -> Room:
    """The room `after`, with a note for anyone else whose seat this browser has taken."""
    for other in before.members - after.members - {browser}:
        after = after.told(other, note)
    return after


def _require_leader(live: Live, browser: str, step: int) -> None:
    if live.presence.wait_to_lead(live.room, browser) != 0:
        raise RefusedError(403, "Only the host can do that, or any player once the host is absent.")
    live.room.require_waiting(True)
    live.room.require_step(step)


SeatCommand = (
    Here | Join | AddAgent | Remove | Start | HandOver | TakeBack | ClaimSeat | Withdraw | AnswerClaim
)
