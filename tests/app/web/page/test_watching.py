"""Watching an agent, as a researcher would in a talk."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.web.page.games import entered
from tests.app.web.page.phone import DESKTOP
from tests.support import DATA, played_out, table_of
from yahtzee_agents import evaluate, load
from yahtzee_agents.tabletop.judged_game import play_judged_game
from yahtzee_env import Rules
from yahtzee_env.wording import move_for_players

pytestmark = pytest.mark.slow

# Time runs out sooner, and a table of chances takes a while even if it is small or in the cache.
PRELUDE = """
import asyncio
from yahtzee_app.web.agents import chance_tables
from yahtzee_app.web.agents import workers
workers.THINKING_SECONDS = 20
compute = chance_tables.ChanceTables._compute
async def slowly(tables, needed):
    await asyncio.gather(compute(tables, needed), asyncio.sleep(4 if needed.rules.preset == "upper" else 0))
chance_tables.ChanceTables._compute = slowly
"""
AGENTS = """
import os, pathlib, time
mended = pathlib.Path(__file__).with_name("mended")

def stubborn(position):
    return 2**5 + position.rules.boxes.index("chance")

def raises(position):
    if not mended.exists():
        raise KeyError(__file__)
    return position.legal_actions()[-1]

def babbles(position):
    return "sixes"

def dies(position):
    os._exit(1)

def sleeps(position):
    time.sleep(1000)

def tires(position):
    if len(position.open_boxes) < 13:
        raise RuntimeError
    return 2**5 + position.rules.boxes.index("yahtzee")
"""


def chosen(one):
    return one.page.locator("tr.chosen")


def match_to_win(rules="mini"):
    """A match of `to-win`, and its first move that gives up a point or more before the last turn."""
    for seed in range(100):
        moves = play_judged_game([load("to-win", rules)] * 2, seed)
        early = (n for n, move in enumerate(moves) if move.regret > 1 and len(move.card.open_boxes) > 1)
        if number := next(early, None):
            table = table_of("to-win", "to-win", rules=rules, seed=seed)
            return played_out(table, "to-win"), number, moves[number]
    raise AssertionError


def test_an_agent_that_plays_to_win_is_shown_beside_an_estimate_and_the_best_move_for_points(phone):
    match, number, move = match_to_win()
    ana = phone()
    ana.load(match, "Watch it")
    ana.tap("Moves so far")
    departure = ana.sheet.get_by_role("listitem").nth(number)
    expect(departure).to_contain_text(f"Departs from the best for points by {move.regret:.1f}")
    expect(ana.sheet.locator(".loss")).to_have_count(0)
    departure.tap()
    expect(ana.page.get_by_role("columnheader", name="Estimated win chance")).to_be_visible()
    expect(chosen(ana)).to_contain_text(re.compile(rf"\d\.\d%\u2212{move.regret:.1f}$"))
    for_points = ana.page.get_by_role("row").filter(has_text="best for points")
    expect(for_points).to_contain_text(move_for_players(move.card, move.position.dice, move.best_action))
    expect(for_points.locator("small")).to_be_in_viewport(ratio=1)
    ana.fits(boxes=3)
    ana.page.keyboard.press("End")
    ana.tap("Step back")
    expect(ana.page.get_by_role("columnheader", name="Chance to win")).to_be_visible()
    expect(chosen(ana)).to_contain_text(re.compile(r"\d\.\d%best$"))
    ana.page.locator(".seat").nth(move.seat).tap()
    ana.sees(re.compile(r"Given up so far: 0\.0% and [1-9]\d*\.\d\d points"))
    ana.page.keyboard.press("End")
    ana.tap("Review")
    ana.sheet.locator(".chip").nth(move.seat).tap()
    ana.sees("Departures from the best move")


def test_a_person_in_a_match_is_judged_by_points(phone):
    boxes = [
        box for box in Rules("official").boxes if box not in ("sixes", "three_of_a_kind", "large_straight")
    ]
    turns = [f"{faces} {box}" for box in boxes for faces in ("12246", "34456")]
    ana = phone()
    ana.load(entered(*turns, names=("Ana", "random"), then="33334"))
    ana.tap("Coach", "Show hints", "Sixes, would score 0")
    best, yours = ana.page.locator(".explained").first, ana.page.locator(".explained.mistake")
    expect(yours).to_contain_text(re.compile(r"^Yours: 0 in Sixes\u2212\d+\.\dExpected total"))
    expect(best).to_contain_text("Expected total")
    expect(ana.page.get_by_text("Chance to win", exact=True)).to_have_count(0)


def test_the_coach_counts_chances_in_the_last_turn_of_two(phone):
    # Ana needs 19 to win. Her four sixes make 24 for sure, and rolling all five would risk that.
    turns = [
        "12345 large_straight",
        "12345 large_straight",
        "11224 full_house",
        "11224 full_house",
        "66612 sixes",
    ]
    ana = phone()
    ana.load(entered(*turns, names=("Ben", "Ana"), then="66661", rules="mini"))
    ana.tap("Coach", "Show hints", "Sixes, would score 24")
    expect(ana.page.locator(".explained").last).to_contain_text("Yours: 24 in SixesChance to win100.0%")
    expect(ana.page.locator(".explained.mistake")).to_have_count(0)
    ana.tap("Die 5")
    expect(ana.page.locator(".explained.mistake")).to_contain_text(re.compile(r"Keep 1\u2212\d\d\.\d%"))
    ana.tap("Roll")
    ana.enter("1234")
    ana.score()
    ana.tap("Review")
    ana.sheet.get_by_role("button", name="Ana").tap()
    ana.sees("The last turn is judged by the chance to win")
    expect(ana.sheet.locator(".mistakes summary").first).to_contain_text(re.compile(r"Turn 3, roll 1.*%$"))


def test_a_target_is_judged_by_its_chance(phone, server):
    with server.started_with("--rules", "mini", "--target", "60"):
        ana = phone()
        ana.watch("to-target", rules="mini")
        ana.sees("Target 60")
        expect(ana.page.get_by_role("columnheader", name="Chance of target")).to_be_visible()
        expect(chosen(ana)).to_contain_text(re.compile(r"100%\d+\.\d%best$"))
        ana.page.get_by_label("Speed").select_option("8")
        ana.tap("Play")
        ana.sees(re.compile("60 is reached|short of 60"))
        ana.sees("Given up so far: 0.0%")
        ana.tap("Review")
        ana.sees("No mistakes: no move lowered the chance")


def test_an_illegal_move_is_shown_as_tried_and_forfeited(phone):
    ana = phone()
    ana.watch("mine.py:stubborn")
    ana.tap("Step$")
    ana.sees("mine.py:stubborn tried Chance, which the rules forbid. It forfeits the turn.")
    expect(ana.page.locator("tr.illegal")).to_have_text("Illegal: tried Chance100%")
    expect(chosen(ana)).to_contain_text(re.compile(r"^Forfeit: 0 in [A-Za-z ]+0%"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("babbles", "gave something that is not an action"),
        ("dies", "crashed: its process died"),
        ("sleeps", "made no move in 20 seconds"),
    ],
)
def test_each_kind_of_failure_is_named(phone, name, message):
    ana = phone()
    ana.watch(f"mine.py:{name}")
    if name == "sleeps":
        ana.sees(re.compile(r"Thinking… 0:0[2-9]"))
    ana.sees(f"mine.py:{name} {message}.")


def test_an_agent_that_has_raised_can_be_tried_again(phone, server):
    ana = phone()
    ana.watch("mine.py:raises")
    ana.sees("mine.py:raises raised KeyError.")
    ana.sees("To try an edited file, restart the server.")
    ana.fits()
    assert str(server.folder) not in ana.page.content()
    (server.folder / "mended").touch()
    ana.tap("Try again")
    expect(chosen(ana)).to_contain_text("in Chance")


def test_while_a_table_of_chances_is_computed_a_clock_runs_and_nothing_false_is_shown(phone):
    live, ana = phone(), phone()
    ana.load(played_out(table_of("to-win", "greedy", rules="upper", seed=1)), "Watch it")
    live.watch("to-win", "greedy", rules="upper")
    live.sees(re.compile(r"Computing the table of chances.* 0:\d\d"))
    assert "Game over" not in ana.page.locator("body").inner_text()
    ana.sees("Turn 1 of 6")
    expect(chosen(live)).to_be_visible()


def test_after_a_hand_over_each_agent_answers_for_its_own_moves(phone):
    ana = phone()
    ana.watch("mine.py:tires")
    ana.tap("Step$", "Other agent")
    ana.page.get_by_label("Agent", exact=True).select_option("optimal")
    ana.tap("Hand over the seat")
    expect(ana.sheet).to_be_hidden()
    ana.page.get_by_label("Speed").select_option("8")
    ana.tap("Play", "Review")
    shares = ana.sheet.locator(".shares li")
    expect(shares).to_have_text([re.compile(r"^mine.py:tires gave up \d"), "optimal gave up 0.0 points"])
    assert ana.stored()["throws"][0]["by"] == "mine.py:tires"


def test_a_demonstration_can_be_rehearsed(phone):
    moves = play_judged_game([load("greedy")], 7)
    ana = phone(**DESKTOP)
    keys = ana.page.keyboard

    def shows(number):
        lost = sum(move.regret for move in moves[: number + 1])
        ana.sees(f"Turn {len(moves[number].card.filled) + 1} of 13")
        ana.sees(f"roll {3 - moves[number].position.rolls_left} of 3")
        ana.sees(f"Given up so far: {lost:.2f} points")
        expect(ana.page.locator(".analysis:not(.stale)")).to_be_visible()
        expect(ana.page.locator(".rolling")).to_have_count(0)
        assert tuple(sorted(face for face, _ in ana.dice())) == moves[number].position.dice

    ana.tap("Watch an agent")
    ana.page.get_by_label("Seat 1", exact=True).select_option("greedy")
    ana.page.get_by_label("Seed").fill("7")
    ana.tap("Start")
    shows(0)
    expect(ana.button("Play")).to_be_visible()
    expect(ana.page.locator("tr.others")).to_contain_text(re.compile(r"\d+ other moves0%"))
    speed = ana.page.get_by_label("Speed")
    speed.focus()
    speed.select_option("8")
    for key, number in (
        ("ArrowRight", 1),
        ("PageDown", 2),
        ("ArrowDown", 3),
        ("ArrowLeft", 2),
        ("PageUp", 1),
        ("Home", 0),
    ):
        keys.press(key)
        shows(number)
    expect(speed).to_have_value("8")

    ana.tap("Explain")
    ana.sees("How likely the agent is to choose the move.")
    ana.tap("Close", "Moves so far")
    expect(ana.sheet.get_by_role("listitem")).to_have_count(3)
    ana.page.get_by_label("Pause on a mistake").check()
    ana.tap("Close", "Play")
    shows(next(n for n, move in enumerate(moves) if move.regret >= 0.1 and n > 0))
    expect(ana.button("Play")).to_be_visible()

    ana.load(ana.download().read_bytes(), "Watch it")
    expect(chosen(ana)).to_be_visible()
    keys.press("Home")
    shows(0)
    expect(chosen(ana)).to_contain_text("100%")


def test_watches_stay_listed_and_like_named_runs_are_told_apart(phone, server, tmp_path):
    for rate in ("lr3e-4", "lr1e-3"):
        (tmp_path / rate).mkdir()
        (tmp_path / rate / "seed0").symlink_to(DATA / "run-format-1")
    with server.started_with(str(tmp_path / "lr3e-4/seed0"), str(tmp_path / "lr1e-3/seed0")):
        ana = phone()
        ana.watch("lr1e-3/seed0")
        opened = ana.page.url
        for seed in range(4):
            ana.load(played_out(table_of("random", rules="mini", seed=seed)), "Watch it")
            expect(chosen(ana)).to_be_visible()
        ana.page.get_by_label("Start page").tap()
        watches = ana.page.locator("section", has_text="Watches").locator("li")
        expect(watches.filter(has_text="Finished")).to_have_count(4)
        expect(watches.filter(has_text="lr1e-3/seed0")).to_have_count(1)

        ana.tap("Watch an agent")
        seat = ana.page.get_by_label("Seat 1", exact=True)
        seat.select_option("lr3e-4/seed0")
        ana.page.get_by_label("Rules", exact=True).select_option("yatzy")
        ana.sees("lr3e-4/seed0 cannot play this game.")
        ana.tap("Start")
        ana.sees("lr3e-4/seed0 cannot play these rules.")
        expect(seat).to_have_value("lr3e-4/seed0")
        ana.page.goto(opened)
        expect(chosen(ana)).to_be_visible()


def test_the_report_says_what_an_illegal_move_tried(browser, tmp_path):
    def stubborn(position):
        return 2**5 + position.rules.boxes.index("sixes")

    evaluate(stubborn, 20, rules="mini", report=tmp_path / "report.html")
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))
        expect(page.get_by_text("Tried Sixes, which the rules forbid, so").first).to_be_visible()


def test_the_report_is_true_to_its_games_and_readable_on_a_phone(browser, tmp_path):
    result = evaluate("optimal", 200, rules="mini", report=tmp_path / "report.html")
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        page = context.new_page()
        page.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))
        expect(page.get_by_text("on the same 200 games' dice")).to_be_visible()
        expect(page.locator("dl div", has_text="Raw mean")).to_contain_text(
            f"Perfect play: {result['mean_score']:.1f}"
        )
        expect(page.locator("table", has_text="By the box").get_by_role("row")).to_have_count(3)
        # A chart's smallest text is 10 points, and it shrinks with the chart.
        sizes = page.locator("img").evaluate_all(
            """(charts) => Promise.all(charts.map(async (chart) => {
              await chart.decode();
              return ((10 * 96) / 72) * (chart.width / chart.naturalWidth);
            }))"""
        )
        assert min(sizes) > 10
        assert page.evaluate("document.documentElement.scrollWidth") == 360
