"""No table depends on one absent person, whoever comes and goes."""

import asyncio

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
DOINGS = (
    "open",
    "close",
    "wait",
    "join",
    "start",
    "remove",
    "hand_over",
    "take_back",
    "claim",
    "give",
    "turn",
)
COMMAND = TypeAdapter(GameCommand | SeatCommand)


@pytest.fixture(scope="module")
def roster():
    with Roster([], "mini", False) as made:
        yield made


class Evening:
    """One online table, with a clock that moves only when it is told to."""

    def __init__(self, roster, patch):
        self.now = 0.0
        patch.setattr(presence, "monotonic", lambda: self.now)
        self.roster = roster
        self.live = Live(NewTable(kind="online", seats=[{}]).room("ana", roster))

    def view(self, browser):
        return browser_views.table(self.live, browser)

    def send(self, browser, do, **fields):
        step = {"step": self.live.room.step} if do in ("start", "remove", "roll", "score") else {}
        self.live.saw(browser)
        command = COMMAND.validate_python({"do": do, **step, **fields})
        self.live.become(command.apply(self.live, browser, self.roster))
        while self.live.room.agent_to_move:
            table = self.live.room.table
            table = table if table.rolled else table.roll()
            self.live.become(self.live.room.moved(table.score(next(iter(table.choices)))))

    def take_turn(self, browser):
        if not self.view(browser)["rolled"]:
            self.send(browser, "roll")
        self.send(browser, "score", box=next(iter(self.view(browser)["choices"])))

    def happen(self, browser, doing, seat):
        pages = self.live.presence.viewers
        if doing == "open":
            pages.append(Viewer(browser, asyncio.Event()))
        elif doing == "close":
            pages[:] = [page for page in pages if page.browser != browser]
        elif doing == "wait":
            self.now += 25 * seat
        elif doing == "turn":
            self.take_turn(browser)
        elif doing == "give":
            for claim in self.view(browser)["claims"][:1]:
                self.send(browser, "answer_claim", code=claim["code"], allow=True)
        else:
            self.send(browser, doing, **({} if doing in ("join", "start") else {"seat": seat}))


@settings(max_examples=300)
@given(
    st.permutations(BROWSERS[1:]),
    st.integers(0, 3),
    st.lists(st.tuples(st.sampled_from(BROWSERS), st.sampled_from(DOINGS), st.integers(0, 3)), max_size=40),
    st.integers(0, 3),
)
def test_any_one_player_can_finish_the_game_with_what_their_page_offers(
    roster, guests, joined, events, which
):
    with pytest.MonkeyPatch.context() as patch:
        evening = Evening(roster, patch)
        for event in [*((guest, "join", 0) for guest in guests[:joined]), *events]:
            try:
                evening.happen(*event)
            except RefusedError:
                continue
        players = sorted(evening.live.room.members)
        assert set(players) == set(filter(None, evening.live.room.owners))
        last = players[which % len(players)]  # the others do nothing more, with or without a page open
        began = evening.now
        while not (view := evening.view(last))["over"]:
            mover = view["seats"][view["to_move"]]
            if view["waiting"]:
                evening.now += view["leads_in"]
                evening.send(last, "start")
            elif mover["mine"]:
                evening.take_turn(last)
            else:
                evening.now += mover["replaceable_in"]
                evening.send(last, "hand_over", seat=view["to_move"])
        assert evening.now - began <= IDLE_SECONDS * len(players)


def test_a_player_with_a_page_open_has_a_whole_wait_after_each_sign_of_life(roster, monkeypatch):
    evening = Evening(roster, monkeypatch)
    for event in (("ben", "join", 0), ("ben", "open", 0), ("ana", "start", 0)):
        evening.happen(*event)
    evening.now += 1000
    evening.take_turn("ana")
    for _ in range(3):
        evening.now += IDLE_SECONDS - 1
        assert evening.view("ben")["absent_in"] == 1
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
