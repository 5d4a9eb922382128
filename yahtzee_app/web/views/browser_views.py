"""What one browser is told of the server: its start page, and its part in a table. No view has a token."""

import time
from collections.abc import Sequence

from yahtzee_agents.coach.review import Form
from yahtzee_app.cli import phrases
from yahtzee_app.web.storage.store import Summary
from yahtzee_app.web.tables.live import Live
from yahtzee_app.web.tables.room import Room
from yahtzee_app.web.views import catalog, game_views
from yahtzee_app.web.views.catalog import View


def home(offers: Sequence[View], listed: Sequence[Summary], browser: str) -> View:
    return catalog.LIMITS | {
        "rules": offers,
        "tables": [
            one.model_dump(exclude={"seats"})
            | {"seats": [s.model_dump(exclude={"owner"}) | {"mine": s.owner == browser} for s in one.seats]}
            for one in listed
        ],
    }


def table(live: Live, browser: str) -> View:
    room = live.room
    presence = live.presence
    sitters = [_sitter(live, number, browser) for number in range(len(room.owners))]
    return game_views.game(room.table, live.agent_move, live.analysis, sitters) | {
        "id": room.id,
        "kind": room.kind,
        "step": room.step,
        "serial": live.serial,
        "host": browser == room.host,
        "leads_in": presence.wait_to_lead(room, browser) if room.waiting else None,
        "waiting": room.waiting,
        "coach": room.coach,
        "seed": room.table.saved.seed if room.kind == "watch" else None,
        "can_undo": browser == room.host and room.kind == "local" and room.table.can_undo,
        "onlookers": sum(viewer.browser not in room.members for viewer in presence.viewers),
        "starts_in": presence.wait_for("come") or 0,
        "needed": _needed(live, browser) or (live.rematch and _needed(live.rematch, browser)),
        "claims": [
            {"seat": room.owners.index(claim.owner), "code": claim.code, "mine": claimant == browser}
            for claimant, claim in room.claims.items()
            if claimant == browser or presence.wait_to_answer(room, browser, claimant) == 0
        ],
        "note": room.notes.get(browser),
        "rematch_by": room.rematch_by,
        "rematch_news": room.rematch_by and _rematch_news(live, browser),
        "thinking": live.slow is not None,
        "slow": live.slow and {"work": live.slow.work, "seconds": time.monotonic() - live.slow.since},
        "trouble": live.trouble,
    }


def form(room: Room, number: int, listed: Sequence[Summary]) -> View:
    """A person's form, over the games that they finished on their own device under these rules."""
    seat = room.table.seats[number]
    who = room.owners[number]
    past = Form.of(
        [
            one.given_up
            for game in reversed(listed)
            for one in game.seats
            if game.rules == room.table.saved.rules and one.given_up is not None and one.unaided
            if (one.owner, one.name.casefold()) == (who, seat.name.casefold())
        ]
    )
    return {"games": past.games, "text": phrases.form(past), "counted": seat.unaided}


def _needed(live: Live, browser: str) -> View | None:
    """What a table needs of a browser most urgently, and the seconds until its person counts as away."""
    waits = [(left, need.to) for need, left in live.presence.waits().items() if need.browser == browser]
    if not waits:
        return None
    left, to = min(waits)
    return {"to": to, "away_in": left}


def _rematch_news(live: Live, browser: str) -> str:
    """What a browser that is still at a finished game should know of its rematch."""
    offer = f"{live.room.rematch_by} offers a rematch."
    if not live.rematch:
        return offer
    room = live.rematch.room
    if browser in room.notes:
        return f"At the rematch, {room.notes[browser]}"
    if browser in room.owners and (seat := room.table.seats[room.owners.index(browser)]).agent:
        return f"At the rematch, {seat.handed_by} handed your seat to an agent."
    return offer if room.waiting else "The rematch has begun."


def _sitter(live: Live, number: int, browser: str) -> View:
    room = live.room
    wait = live.wait_to_hand_over(browser, number)
    return {
        "mine": room.owners[number] == browser,
        "host": room.owners[number] == room.host,
        "present": any(one.presence.has_page(room.owners[number]) for one in (live, live.rematch) if one),
        "replaceable": wait == 0,
        "replaceable_in": wait if room.kind == "online" else None,
    }
