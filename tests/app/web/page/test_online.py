"""Online tables, with people who come and go."""

import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PRELUDE = (
    "from yahtzee_app.web.tables import presence; presence.IDLE_SECONDS = 12; presence.DROPPED_SECONDS = 6"
)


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
    height = cleo.button("Ben 0").bounding_box()["height"]
    cleo.sees("Ben is offline.")
    assert cleo.button("Ben 0").bounding_box()["height"] == height
    cleo.tap("Let an agent play for Ben")
    cleo.confirm("Hand over")
    take_turn(cleo)
    cleo.tap("Let an agent play for Ana")
    cleo.confirm("Hand over")
    for _ in range(2):
        take_turn(cleo)
    cleo.sees("Game over")


def test_the_host_hands_an_absent_seat_to_an_agent_until_its_player_returns(phone):
    ana = phone()
    ana.begin("Play online", rules="mini", go="Make the table")
    ben = phone(ana.page.url)
    ben.tap("Join")
    expect(ana.button("Remove Player")).to_be_visible()
    ben.page.goto("about:blank")
    ana.tap("Start the game")
    ana.roll()
    ana.score()
    ana.tap("Let an agent play for Player")
    ana.confirm("Hand over")
    ana.sees("Turn 2 of 3")
    ben.page.goto(ana.page.url)
    ben.tap("Take my seat back")
    expect(ben.button("Roll")).to_be_visible()
    ana.roll()
    ana.score()
    ben.roll()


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


def claim(one, name):
    one.tap("I had a seat")
    one.confirm(name)
    return one.page.locator(".code").inner_text()


def finished_game(phone):
    ana, ben = lobby(phone, "Ben")
    ana.tap("Start the game")
    for _ in range(3):
        take_turn(ana)
        take_turn(ben)
    return ana, ben


def test_a_request_for_a_seat_outlives_its_page_and_is_refused_or_withdrawn_in_sight(phone):
    ana, ben = lobby(phone, "Ben")
    other = phone(ana.page.url)
    code = claim(other, "Ben")
    other.page.reload()
    phone(ana.page.url).tap("Join")
    ana.sees("Seated: Ana, Ben, Player")
    other.tap(f"Your code: {code}")
    ben.tap("Refuse")
    expect(other.sheet).to_contain_text("Ben refused your request for a seat.")

    other.confirm("Ben")
    ben.sees("Someone asks for your seat.")
    other.confirm("Withdraw the request")
    expect(ben.button("Refuse")).to_have_count(0)


def test_a_seat_in_a_finished_game_moves_to_another_browser_with_its_result(phone):
    _, ben = finished_game(phone)
    other = phone(ben.page.url)
    code = claim(other, "Ben")
    ben.tap("Agree")
    expect(ben.sheet).to_contain_text(f"has told you the code {code}.")
    ben.confirm("Give the seat")
    expect(other.sheet).to_be_hidden()
    other.page.get_by_label("Start page").tap()
    expect(other.page.locator(".records")).to_contain_text("Ben")


def test_a_rival_can_give_a_seat_away_only_after_its_holder_has_been_warned_for_a_whole_wait(phone):
    ana, ben = lobby(phone, "Ben")
    ana.tap("Start the game")
    other = phone(ana.page.url)
    ben.page.wait_for_timeout(12_500)  # he has waited for his turn for longer than a wait
    claim(other, "Ben")
    ben.sees(re.compile(r"In \d+ s the others can give your seat away."))
    ben.sees("Someone asks for your seat.")
    ben.button("Ana 0 points").tap(trial=True)  # the request covers no player
    assert ana.page.request.get(ana.route).json()["claims"] == []
    ana.tap("Agree")
    ana.confirm("Give the seat")
    ben.sees("Ana gave your seat to another browser.")
    take_turn(ana)
    take_turn(other)


def test_a_rematch_waits_for_a_friend_who_is_reading_and_tells_them_when_it_has_begun(phone):
    ana, ben = finished_game(phone)
    ana.tap("Review")
    ben.tap("Play again")
    expect(ben.button("Waiting for everyone")).to_be_disabled()
    expect(ana.sheet).to_contain_text("Ben offers a rematch.")
    for _ in range(14):  # she reads for longer than the wait
        ana.sheet.locator(".terms").tap()
        ana.page.wait_for_timeout(1000)
        assert ben.button("Start the game").count() == 0
    expect(ana.sheet).to_contain_text(re.compile(r"In \d+ s the others can start the rematch without you."))
    ben.tap("Start the game")
    ben.sees(re.compile(r"An agent can take over in \d+ s"))
    assert ben.button("Let an agent play").count() == 0
    expect(ana.sheet).to_contain_text("The rematch has begun.")
    expect(ana.sheet).to_contain_text(re.compile(r"In \d+ s the others can hand your seat"))
    ana.page.keyboard.press("Escape")
    ana.tap("Join the rematch")
    take_turn(ana)


def test_neither_a_sheet_a_dropped_line_nor_an_outage_costs_a_player_their_seat(phone, server):
    ana, ben, cleo = lobby(phone, "Ben", "Cleo")
    ana.tap("Remove Cleo")
    ana.confirm("Remove")
    cleo.page.reload()
    cleo.sees("Ana removed you from the table.")
    cleo.tap("OK")
    expect(cleo.page.locator(".request")).to_have_count(0)

    ana.tap("Start the game")
    take_turn(ana)
    ben.page.context.set_offline(True)
    ben.sees("Reconnecting")
    view = ana.page.request.get(ana.route).json()
    assert view["seats"][1]["present"] is True
    assert view["seats"][1]["replaceable"] is False
    ben.page.context.set_offline(False)

    ben.tap("How to play")
    warning = ben.sheet.get_by_text("Still there?")
    warning.tap(trial=True)  # nothing covers it
    ana.tap("Let an agent play for Ben")
    server.kill()
    ana.sees("Reconnecting")
    expect(ana.button("Let an agent play")).to_have_count(0)
    ana.confirm("Hand over")
    with ana.page.expect_response(lambda answer: "hand_over" in (answer.request.post_data or "")) as queued:
        server.start()
    assert queued.value.status == 409
    assert ana.stored()["seats"][1] == {"name": "Ben"}


def test_an_agent_goes_on_by_itself_after_the_database_was_locked(phone, server):
    with server.started_with("--delay", "1"):
        ana = phone()
        ana.begin(rules="mini", agents=["greedy"])
        take_turn(ana)
        with closing(sqlite3.connect(server.folder / "tables.sqlite")) as other:
            other.execute("BEGIN IMMEDIATE")
            ana.sees("database is locked")
        ana.sees("Turn 2 of 3")
