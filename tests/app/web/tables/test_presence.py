"""No table depends on one absent person, and nobody is taken for away too soon, whoever comes and goes."""

import asyncio
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tests.app.web.visitor import refusal
from yahtzee_app.web.agents.roster import Roster
from yahtzee_app.web.commands.game import GameCommand
from yahtzee_app.web.commands.new_tables import NewTable
from yahtzee_app.web.commands.seats import SeatCommand
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.tables import presence
from yahtzee_app.web.tables.live import Live
from yahtzee_app.web.tables.presence import IDLE_SECONDS, Viewer
from yahtzee_app.web.views import browser_views

BROWSERS = ("ana", "ben", "cleo", "dan")
COMMANDS = ("join", "start", "remove", "hand_over", "take_back", "claim", "withdraw", "here")
DOINGS = (*COMMANDS, "open", "close", "wait", "give", "turn", "restart", "rematch")
COMMAND = TypeAdapter(GameCommand | SeatCommand)


@pytest.fixture(scope="module")
def roster():
    with Roster([], "mini", False) as made:
        yield made


class Evening:
    """One online table, with a clock that moves only when it is told to.

    Apart from the server, it keeps for how long each browser has been silent while its view warned it.
    """

    def __init__(self, roster, patch):
        self.now = 0.0
        patch.setattr(presence, "monotonic", lambda: self.now)
        self.roster = roster
        self.invited = set()  # to a rematch, and yet to come
        self.begin(NewTable(kind="online", seats=[{}]).room("ana", roster))
        self.live.saw("ana")

    def begin(self, room):
        self.live = Live(room)
        self.warned = dict.fromkeys(BROWSERS, 0.0)

    def wait(self, seconds):
        for browser in BROWSERS:
            self.warned[browser] = self.warned[browser] + seconds if self.view(browser)["needed"] else 0.0
        self.now += seconds

    def passed_over(self, browser, do, before):
        """The others whose part a command has just taken from them, which only their being away allows."""
        room = self.live.room
        if do == "hand_over":
            return {before.owners[before.table.game.seat]}
        if do == "answer_claim":
            return before.members - room.members - {browser}
        if do == "start":
            return {before.host, *(self.invited & before.members)} - {browser}
        return {before.host} - {browser} if do == "remove" and browser in room.members else set()

    def view(self, browser):
        return browser_views.table(self.live, browser)

    def send(self, browser, do, **fields):
        step = {"step": self.live.room.step} if do in ("start", "remove", "roll", "score") else {}
        self.live.saw(browser)
        self.warned[browser] = 0.0
        self.invited.discard(browser)
        before = self.live.room
        command = COMMAND.validate_python({"do": do, **step, **fields})
        self.live.become(command.apply(self.live, browser, self.roster))
        for other in self.passed_over(browser, do, before):
            assert self.warned[other] >= IDLE_SECONDS
        for claimant in before.claims.keys() - self.live.room.claims.keys() - {browser}:
            assert claimant in self.live.room.members or self.view(claimant)["note"]
        while self.live.room.agent_to_move:
            table = self.live.room.table
            table = table if table.rolled else table.roll()
            self.live.become(self.live.room.moved(table.score(next(iter(table.choices)))))

    def take_turn(self, browser):
        if not self.view(browser)["rolled"]:
            self.send(browser, "roll")
        self.send(browser, "score", box=next(iter(self.view(browser)["choices"])))

    def happen(self, browser, doing, seat):
        room = self.live.room
        pages = self.live.presence
        if doing == "open":
            if not pages.has_page(browser):
                self.warned[browser] = 0.0
                self.invited.discard(browser)
            pages.open(Viewer(browser, asyncio.Event()))
        elif doing == "close":
            for page in [page for page in pages.viewers if page.browser == browser]:
                pages.close(page)
        elif doing == "wait":
            self.wait(25 * seat + 1)
        elif doing == "restart":
            self.now += 50 * seat  # while the server is down
            self.begin(room)
        elif doing == "rematch":
            self.finish(sorted(room.members)[0])
            self.begin(self.live.room.rematch(browser))
            self.invited = room.members - {browser}
            self.live.saw(browser)
        elif doing == "turn":
            self.take_turn(browser)
        elif doing == "give":
            for claim in self.view(browser)["claims"][:1]:
                self.send(browser, "answer_claim", code=claim["code"], allow=True)
        else:
            takes_seat = doing in ("remove", "hand_over", "take_back", "claim")
            self.send(browser, doing, **({"seat": seat} if takes_seat else {}))

    def finish(self, last):
        """One player plays to the end, with what their page offers. The others do nothing more."""
        while not (view := self.view(last))["over"]:
            mover = view["seats"][view["to_move"]]
            if view["waiting"]:
                self.wait(max(view["leads_in"], view["starts_in"]))
                self.send(last, "start")
            elif mover["mine"]:
                self.take_turn(last)
            else:
                self.wait(mover["replaceable_in"])
                self.send(last, "hand_over", seat=view["to_move"])


@settings(max_examples=300)
@given(
    st.permutations(BROWSERS[1:]),
    st.integers(0, 3),
    st.booleans(),
    st.lists(
        st.tuples(st.sampled_from(BROWSERS), st.sampled_from(DOINGS), st.integers(0, 3)),
        min_size=20,
        max_size=60,
    ),
    st.integers(0, 3),
)
def test_any_one_player_can_finish_the_game_and_nobody_is_passed_over_before_a_whole_warned_wait(
    roster, guests, joined, started, events, which
):
    with pytest.MonkeyPatch.context() as patch:
        evening = Evening(roster, patch)
        opening = [*((guest, "join", 0) for guest in guests[:joined]), *[("ana", "start", 0)] * started]
        for event in [*opening, *events]:
            with suppress(RefusedError):
                evening.happen(*event)
        players = sorted(evening.live.room.members)
        assert set(players) == set(filter(None, evening.live.room.owners))
        began = evening.now
        evening.finish(players[which % len(players)])
        assert evening.now - began <= IDLE_SECONDS * len(players)


def ben_to_move(roster, patch):
    evening = Evening(roster, patch)
    for event in (("ben", "join", 0), ("ana", "open", 0), ("ben", "open", 0), ("ana", "start", 0)):
        evening.happen(*event)
    evening.now += 1000
    evening.take_turn("ana")
    return evening


@pytest.mark.parametrize(("gap", "left"), [(2, 8), (30, 60)])
def test_a_line_that_flickers_changes_nothing_and_a_real_return_begins_the_wait_again(
    roster, monkeypatch, gap, left
):
    evening = ben_to_move(roster, monkeypatch)
    evening.now += 50
    evening.happen("ben", "close", 0)
    evening.now += gap
    assert evening.view("ana")["seats"][1]["present"] is (gap == 2)
    evening.happen("ben", "open", 0)
    assert evening.view("ana")["seats"][1]["replaceable_in"] == left


def test_time_in_which_nobody_could_reach_the_table_is_not_counted(roster, monkeypatch):
    evening = ben_to_move(roster, monkeypatch)
    for browser in ("ana", "ben"):
        evening.happen(browser, "close", 0)
    evening.now += 1000
    evening.happen("ana", "open", 0)
    assert evening.view("ana")["seats"][1]["replaceable_in"] == IDLE_SECONDS


def test_a_player_with_a_page_open_has_a_whole_wait_after_each_sign_of_life(roster, monkeypatch):
    evening = ben_to_move(roster, monkeypatch)
    for _ in range(3):
        evening.now += IDLE_SECONDS - 1
        assert evening.view("ben")["needed"] == {"to": "move", "away_in": 1}
        with pytest.raises(RefusedError, match="absent player"):
            evening.send("ana", "hand_over", seat=1)
        evening.send("ben", "here")


def test_a_seat_goes_to_an_onlooker_only_with_a_player_s_word_and_never_from_under_its_holder(browser):
    ana, ben, other = browser(), browser(), browser()
    table = ana.make("Ana", kind="online")
    ben.do(table, "join", name="Ben")
    with ana.follow(table) as line:
        line.receive_json()
        (claim,) = other.do(table, "claim", seat=0)["claims"]
        answer = {"code": claim["code"], "allow": True}
        assert ben.look(table)["claims"] == browser().look(table)["claims"] == []
        for one in (other, ben):
            assert "403 Only a player can give" in refusal(one.attempt(table, "answer_claim", **answer))
        ana.do(table, "answer_claim", **answer)
    assert other.look(table)["host"] is True
    assert [len(one.get("home")["tables"]) for one in (ana, other)] == [0, 1]
    assert "403" in refusal(ana.attempt(table, "start"))


def test_a_claim_outlives_a_restart_and_a_change_of_seats(serving):
    with serving() as browser:
        ana, ben, cleo, other = (browser() for _ in range(4))
        table = ana.make("Ana", kind="online")
        ben.do(table, "join", name="Ben")
        cleo.do(table, "join", name="Cleo")
        (claim,) = other.do(table, "claim", seat=2)["claims"]
        ben.do(table, "remove", seat=1)
    with serving() as browser:
        assert browser(other.token).look(table)["claims"] == [claim | {"seat": 1}]


def test_a_rematch_is_one_table_whoever_asks(browser):
    ana, ben = browser(), browser()
    table = ana.make("Ana", kind="online", rules="mini")
    ben.do(table, "join", name="Ben")
    ana.do(table, "start")
    assert "409 A rematch follows" in refusal(ben.ask(f"tables/{table}/rematch", {}))
    for one in (ana, ben) * 3:
        one.take_turn(table)
    assert browser().ask(f"tables/{table}/rematch", {}).status_code == 403
    first, second = (one.get(f"tables/{table}/rematch", {}) for one in (ben, ana))
    assert first["id"] == second["id"] != table
    assert [seat["mine"] for seat in second["seats"]] == [True, False]
    assert ana.look(table)["rematch_by"] == "Ben"
    assert ana.look(table)["rematch_news"] == "Ben offers a rematch."
    ben.do(first["id"], "remove", seat=0)
    assert ana.look(table)["rematch_news"] == "At the rematch, Ben removed you from the table."
