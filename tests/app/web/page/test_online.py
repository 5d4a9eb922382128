"""Online tables, with people who come and go."""

import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PRELUDE = "from yahtzee_app.web.tables import presence; presence.IDLE_SECONDS = 12"


def lobby(phone, *guests):
    ana = phone(reduced_motion="reduce")
    ana.begin("Play online", rules="mini", go="Make the table")
    others = [phone(ana.page.url, reduced_motion="reduce") for _ in guests]
    for other, name in zip(others, guests, strict=True):
        other.page.get_by_label("Your name").fill(name)
        other.tap("Join")
        expect(ana.button(f"Remove {name}")).to_be_attached()
    return ana, *others


def take_turn(one):
    one.roll()
    one.score()


def test_a_game_goes_on_while_its_host_idles_and_another_player_has_left(phone):
    ana, ben, cleo = lobby(phone, "Ben", "Cleo")
    ana.tap("Start the game")
    take_turn(ana)
    ben.page.goto("about:blank")
    cleo.sees("Ben has left.")
    cleo.tap("Let an agent play for Ben")
    cleo.confirm("Hand over")
    take_turn(cleo)
    cleo.tap("Let an agent play for Ana")
    cleo.confirm("Hand over")
    for _ in range(2):
        take_turn(cleo)
    cleo.sees("Game over")


def test_a_lobby_whose_host_has_left_can_start(phone):
    ana, ben = lobby(phone, "Ben")
    ana.show_life()
    ana.page.goto("about:blank")
    ben.sees(re.compile(r"you can in \d+ s"))
    ben.tap("Remove Ana")
    ben.confirm("Remove")
    ben.sees("you · host")
    ben.tap("Start the game", "Start anyway")
    ben.roll()


def test_taps_count_as_presence_and_an_idle_player_is_warned_and_told_who_replaced_them(phone):
    ana, ben = lobby(phone, "Ben")
    ana.tap("Start the game")
    take_turn(ana)
    ben.roll()
    for _ in range(14):  # for longer than the wait
        ben.offers.first.tap()
        ben.page.wait_for_timeout(1000)
        assert ana.button("Let an agent play").count() == 0
    ben.sees(re.compile(r"Still there\? Tap anywhere. In \d+ s the others can hand your seat"))
    ana.sees(re.compile(r"Ben is idle. An agent can take over in \d+ s"))
    ana.tap("Let an agent play for Ben")
    expect(ana.sheet.get_by_role("combobox")).to_have_count(0)
    ana.confirm("Hand over")
    ben.sees("Ana handed your seat to the agent optimal.")


def test_any_player_offers_a_rematch_and_it_seats_the_same_people(phone):
    ana, ben = lobby(phone, "Ben")
    ana.tap("Add$", "Start the game")
    for _ in range(3):
        take_turn(ana)
        take_turn(ben)
    ben.tap("Play again")
    ana.sees("Ben offers a rematch.")
    ana.tap("Join the rematch")
    ana.sees("Seated: Ana, Ben, Medium")
    ben.tap("Start the game")
    take_turn(ana)
    ben.roll()


def test_nothing_in_the_lobby_moves_or_acts_under_a_finger(phone):
    (ana,) = lobby(phone)
    controls = [ana.button(name) for name in ("Start the game", "Add$", "Copy")]
    places = [control.bounding_box() for control in controls]
    ana.tap("Start the game")
    ana.sees("Nobody else has joined yet.")
    ana.confirm("Cancel")
    ben = phone(ana.page.url)
    join = ben.button("Join").bounding_box()
    for _ in range(2):
        ana.show_life()
        ben.page.touchscreen.tap(join["x"] + 20, join["y"] + 20)
        ben.sees("You have a seat.")
    ana.sees("Seated: Ana, Player")
    assert [control.bounding_box() for control in controls] == places
    expect(ben.sheet).to_be_hidden()
    assert len(ana.stored()["seats"]) == 2


def test_a_seat_is_given_back_to_a_player_in_another_browser(phone):
    ana, ben = lobby(phone, "Ben")
    ana.tap("Start the game")
    take_turn(ana)
    ben.page.goto("about:blank")
    ben = phone(ana.page.url)
    ben.tap("I had a seat")
    ben.confirm("Ben")
    code = ben.page.locator(".code").inner_text()
    ana.tap("Agree")
    expect(ana.sheet).to_contain_text(f"has told you the code {code}.")
    ana.confirm("Give the seat")
    expect(ben.sheet).to_be_hidden()
    take_turn(ben)


def test_an_agent_goes_on_by_itself_after_the_database_was_locked(phone, server):
    with server.started_with("--delay", "1"):
        ana = phone()
        ana.begin(rules="mini", agents=["greedy"])
        take_turn(ana)
        with closing(sqlite3.connect(server.folder / "tables.sqlite")) as other:
            other.execute("BEGIN IMMEDIATE")
            ana.sees("database is locked")
        ana.sees("Turn 2 of 3")
