"""Whose move it is, and whose result. Each test runs on the server's page and on the offline page."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.web.page.games import entered
from tests.app.web.page.phone import DESKTOP
from tests.support import played_out, table_of
from tools.tables import played_by
from yahtzee_agents import load
from yahtzee_agents.coach.review import reviews

pytestmark = pytest.mark.slow

PRELUDE = 'from yahtzee_app.web.offline import contents; contents.USUAL_RULES = ("official", "mini", "yatzy")'
CUT_TEXT = """() => [...document.querySelectorAll(".coach, .coach .pair, .explained")]
  .filter((one) => one.scrollHeight > one.clientHeight + 1 || one.scrollWidth > one.clientWidth + 1)
  .length"""


@pytest.fixture(params=["", "offline/"], ids=["server", "offline"])
def either(request, phone, server):
    """Makes phones that open the page of one back end."""
    usual = {"service_workers": "block", "reduced_motion": "reduce"}
    return lambda **options: phone(server.url + request.param, **usual | options)


def cell(one, label, seat):
    return one.button(label).locator(".cell").nth(seat)


def entered_dice(one):
    return one.sheet.locator(".typed").get_by_role("img")


def abandoned_watch():
    """A watch of two turns of random moves, by an agent that no back end has."""
    table = table_of("random", rules="mini", seed=2).with_seat(0, name="gone", agent="gone")
    return played_by([load("random", "mini")], table, 2)


def test_on_a_wide_screen_a_tap_acts_on_its_own_cell_and_a_correction_is_undone(either):
    ana = either(**DESKTOP)
    turns = ["44412 fours", "44123 fours", "11123 ones", "22213 twos"]
    ana.load(table := entered(*turns, names=("Ana", "Ben"), then="33322"))
    ana.ready()
    cell(ana, "Threes", 1).tap()
    expect(ana.button("Threes")).to_have_attribute("aria-pressed", "false")
    for label in ("Twos", "Fours"):
        cell(ana, label, 1).tap()
        expect(ana.sheet.get_by_role("heading")).to_have_text(f"Correct Ben's {label}")
        if label == "Twos":
            ana.confirm("Close")
    expect(entered_dice(ana)).to_have_accessible_name("Dice 4 4 1 2 3")
    ana.confirm("Erase")
    ana.confirm("4")
    ana.sees("12 points in Fours, for a total of 18.")
    ana.confirm("Done")
    expect(cell(ana, "Fours", 1)).to_have_text("12")

    address = ana.page.url
    ana.load(table)  # the file from before the correction
    ana.page.wait_for_url(address)
    ana.tap("Undo")
    expect(cell(ana, "Fours", 1)).to_have_text("8")
    assert [face for face, _ in ana.dice()] == [3, 3, 3, 2, 2]
    cell(ana, "Twos", 0).tap()
    expect(ana.button("Score 4")).to_be_enabled()


def test_changed_dice_start_from_those_entered_and_an_undo_brings_those_back(either):
    ana = either()
    ana.load(entered(then="66612", scores_only=True))
    ana.tap("Change dice")
    expect(entered_dice(ana)).to_have_accessible_name("Dice 6 6 6 1 2")
    ana.enter("66662")
    expect(ana.button("Sixes, would score 24")).to_be_visible()
    ana.tap("Undo")
    expect(ana.button("Sixes, would score 18")).to_be_visible()


def test_a_watch_without_its_agent_opens_on_its_moves_and_those_stay_that_agent_s(either):
    table = abandoned_watch()
    lost = reviews(table)[0].given_up
    assert lost > 1
    ana = either()
    ana.load(table, "Watch it")
    ana.sees("gone · roll 1 of 3")
    ana.page.keyboard.press("End")
    ana.sees(re.compile("(started without|does not have) gone"))
    expect(ana.button("Step back")).to_be_enabled()
    expect(ana.button("Moves so far")).to_be_enabled()
    ana.fits(boxes=3)

    ana.tap("Other agent")
    ana.page.get_by_label("Agent", exact=True).select_option("optimal")
    ana.tap("Hand over the seat")
    ana.sees("optimal has given up 0.00 points")
    ana.sees(re.compile("^gone scored"))
    ana.tap("Step back")
    ana.sees(re.compile(r"^gone · roll \d of 3"))
    ana.sees(f"gone has given up {lost:.2f} points")


def test_a_game_counts_once_however_often_it_is_loaded_and_not_at_all_with_a_stand_in(either):
    own = played_out(table_of("Ana", "random", rules="mini", seed=1), "random")
    stood_in = played_out(table_of("Ana", "random", rules="mini", seed=2).with_seat(0, agent="optimal"))
    ana = either()
    ana.tap("Load a game")
    file = {"name": "game.json", "mimeType": "application/json", "buffer": own.saved.as_bytes()}
    ana.page.get_by_label("The saved game").set_input_files(file)
    ana.button("Play on$").evaluate("(play) => (play.click(), play.click())")
    ana.sees("Game over")
    ana.load(own)
    ana.sees("That game was on your list already.")
    ana.tap("Review")
    ana.sees("in your one game so far")
    ana.tap("Close")
    ana.load(stood_in)
    ana.sees("Game over")
    ana.page.get_by_label("Start page").tap()
    results = ana.page.locator("section", has_text="Results").get_by_role("listitem")
    expect(results).to_have_count(2)
    expect(results.first).to_contain_text("An agent stood in")
    score = str(own.game.cards[0].total)
    figures = ana.page.get_by_role("row").filter(has_text="Ana").get_by_role("cell")
    expect(figures).to_have_text(["1", score, score, f"{int(0 in own.game.winners)}/1"])


def test_the_departures_of_an_agent_that_played_to_win_are_no_mistakes_even_where_it_is_missing(either):
    matches = (
        played_out(table_of("to-win", "to-win", rules="mini", seed=seed), "to-win") for seed in range(99)
    )
    match = next(one for one in matches if reviews(one)[0].mistakes)
    ana = either()
    ana.load(match.with_seat(0, name="gone", agent="gone"), "Watch it")
    ana.tap("Moves so far")
    expect(
        ana.sheet.get_by_role("listitem").filter(has_text="gone").filter(has_text="Departs")
    ).not_to_have_count(0)
    expect(ana.sheet.locator(".loss")).to_have_count(0)


def test_a_loaded_game_keeps_its_coach_off(either):
    ana, ben = either(), either()
    ana.begin(people=1)
    ana.roll()
    ben.load(ana.download().read_bytes())
    ben.sees("Coach off")
    expect(ben.button("Coach")).to_have_count(0)


def test_every_quick_step_is_taken_and_one_too_many_starts_nothing(either):
    ana = either()
    ana.watch("ppo")
    expect(ana.page.locator("tr.chosen")).to_be_visible()
    address = ana.page.url
    step = ana.button("Step$").bounding_box()
    for _ in range(8):
        ana.page.keyboard.press("PageDown")
    ana.tap("Moves so far")
    expect(ana.sheet.get_by_role("listitem")).to_have_count(8)
    ana.tap("Close")
    for _ in range(40):
        ana.page.keyboard.press("PageDown")
    ana.sees("Game over")
    assert ana.button("Step$").bounding_box() == step
    expect(ana.button("Step$")).to_be_disabled()
    ana.fits()
    assert ana.page.url == address


def test_a_move_reads_the_same_live_and_later(either):
    ana = either()
    ana.watch("ppo")
    panel = ana.page.locator(".analysis:not(.stale) tbody")
    live = []
    for number in range(12):
        expect(panel).not_to_have_text(live[-1] if number else "")
        live.append(panel.text_content())
        ana.page.keyboard.press("PageDown")
    for text in reversed(live):
        ana.page.keyboard.press("PageUp")
        expect(panel).to_have_text(text)


def test_play_again_takes_a_numbered_name_and_asks_for_an_agent_that_is_gone(either):
    name = "W" * 20
    ana = either()
    ana.load(played_out(table_of(name, f"{name} 2", rules="mini", seed=1)))
    ana.tap("Play again")
    ana.sees("Turn 1 of 3")
    expect(ana.button(f"{name} 2 0 points")).to_be_visible()

    ana.load(played_out(table_of("Ana", "random", rules="mini", seed=1)).with_seat(1, agent="gone"))
    ana.tap("Play again")
    ana.sees("gone cannot play this game.")
    ana.page.get_by_label("Seat 2", exact=True).select_option("greedy")
    ana.tap("Start")
    ana.sees("Turn 1 of 3")


@pytest.mark.parametrize(("rules", "boxes"), [("official", 13), ("yatzy", 15)])
def test_on_a_small_phone_the_coach_s_reasons_are_whole_and_the_rows_can_be_tapped(either, rules, boxes):
    ana = either()
    ana.load(entered(names=("Ana", "Ben"), then="33456", rules=rules))
    ana.tap("Coach", "Show hints", "Die 5")
    expect(ana.page.locator(".explained")).to_have_count(2)
    ana.fits(boxes)
    assert ana.page.evaluate(CUT_TEXT) == 0


def test_how_to_play_on_the_start_page_has_a_choice_of_rules(either):
    ana = either()
    ana.tap("How to play")
    ana.sheet.get_by_label("Rules").select_option("yatzy")
    expect(ana.sheet).to_contain_text("Two pairs")
