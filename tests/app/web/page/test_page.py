"""The page in real Chromium, at 360 by 640 unless a test says otherwise."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.web.page.phone import Phone
from tests.support import wait_until

pytestmark = pytest.mark.slow


def test_a_whole_game_on_a_phone_with_no_scrolling(phone):
    ana = phone()
    ana.begin()
    ana.sees("Turn 1 of 13")
    ana.roll()
    ana.tap("Die 2", "Die 5")
    before = ana.dice()
    ana.roll()
    assert [ana.dice()[place] for place in (1, 4)] == [(before[place][0], True) for place in (1, 4)]
    entries = dict([ana.score()])
    for turn in range(2, 14):
        ana.sees(f"Turn {turn} of 13")
        ana.roll()
        ana.fits()
        entries.update([ana.score()])
    ana.tap("Review")
    review = ana.sheet
    expect(review).to_contain_text("in your one game so far")
    optimum, luck, lost, score = (
        float(text.replace("\u2212", "-")) for text in review.locator("dd").all_inner_texts()
    )
    assert len(entries) == 13
    assert score == pytest.approx(optimum + luck + lost, abs=0.2)
    assert score - sum(entries.values()) in (0, 35, 100, 135)
    ana.tap("Close")
    ana.fits()
    ana.page.get_by_label("Start page").tap()
    expect(ana.page.locator("section", has_text="Results")).to_contain_text(f"Ana {score:.0f}")


def test_six_dice_and_four_rolls_come_from_the_rules(phone, server):
    with server.started_with("--rules", rules := "maxi-yatzy,rolls=4,boxes=sixes+villa"):
        ana = phone()
        ana.begin(rules=rules)
        ana.roll()
        ana.sees("roll 1 of 4")
        ana.tap("Die 6")
        last = ana.dice()[5]
        for _ in range(3):
            ana.roll()
        ana.sees("roll 4 of 4")
        assert ana.dice()[5][0] == last[0]
        ana.fits(boxes=2)
        ana.score()
        ana.sees("Turn 2 of 2")


def test_two_browsers_and_an_agent_finish_a_game_while_a_third_watches(phone):
    ana, sly = phone(reduced_motion="reduce"), "<img src=x>&amp;"
    ana.begin("Play online", agents=["ppo"], go="Make the table")
    link = ana.page.get_by_label("The table's link").input_value()
    ben = phone(link, color_scheme="dark", reduced_motion="reduce")
    ben.page.get_by_label("Your name").fill(sly)
    ben.tap("Join")
    ana.sees(sly)
    ana.tap("Start the game")
    onlooker = phone(link, reduced_motion="reduce")
    onlooker.sees("You are watching.")
    ben.sees("Coach off")
    for turn in range(13):
        for mover, other in ((ana, ben), (ben, ana)):
            mover.roll()
            if not turn:
                expect(other.button("Roll")).to_be_disabled()
                expect(other.button("Coach")).to_have_count(0)
                mover.tap("Die 3")
                expect(other.button("Die 3")).to_have_attribute("aria-pressed", "true")
                assert other.dice() == mover.dice()
                other.fits()
            mover.score()
    results = set()
    for one in (ana, ben, onlooker):
        results.add(one.page.get_by_role("list", name="Standings").inner_text())
        one.tap("Review")
        expect(one.sheet).to_contain_text("Given up")
        assert one.page.locator("img").count() == 0
    assert len(results) == 1
    assert sum("box" in throw for throw in ben.stored()["throws"]) == 39


def test_a_reload_a_lost_signal_and_a_killed_server_in_mid_turn_lose_nothing(phone, server):
    ana = phone()
    ana.begin(agents=["ppo"])
    ana.roll()
    ana.score()
    ana.roll()
    ana.tap("Die 1", "Die 4")
    wait_until(lambda: ana.stored()["throws"][-1].get("held") == [0, 3])
    before = ana.state()
    ana.page.reload()
    assert ana.state() == before

    ana.page.context.set_offline(True)
    ana.sees("Reconnecting")
    ana.page.context.set_offline(False)
    assert ana.state() == before

    server.kill()
    ana.sees("Reconnecting")
    expect(ana.button("Roll")).to_be_disabled()
    server.start()
    assert ana.state() == before

    context = ana.page.context
    ana.page.close()
    ana = Phone(context.new_page(), server.url)
    ana.page.get_by_role("link", name=re.compile("Ana.*Turn 2")).tap()
    assert ana.state() == before
    ana.roll()
    ana.score()
    ana.sees("Turn 3 of 13")


def test_a_slip_of_the_thumb_fills_no_box_and_wastes_no_roll(phone):
    ana = phone()
    ana.begin()
    expect(ana.button("Roll")).to_be_enabled()
    # The second tap lands just after the answer to the first.
    ana.button("Roll").evaluate("""(roll) => {
      new MutationObserver((_, watcher) => (watcher.disconnect(), setTimeout(() => roll.click())))
        .observe(document.querySelector(".place"), { attributeFilter: ["aria-label"] });
      roll.click();
      roll.click();
    }""")
    ana.ready()
    ana.tap("Chance", "Chance", "Chance")
    ana.roll()
    assert [sorted(throw) for throw in ana.stored()["throws"]] == [["dice"], ["dice"]]
    expect(ana.button("Score")).to_be_disabled()
    ana.tap("Coach", "Show hints", "Yahtzee, would")
    expect(ana.button("Score")).to_be_enabled()


def test_real_dice_the_coach_a_joker_and_undo_by_keyboard_alone(phone):
    ana = phone(viewport={"width": 1280, "height": 720}, is_mobile=False, has_touch=False)
    keys, coach = ana.page.keyboard, ana.page.get_by_role("region", name="Coach")

    def tab_to(name):
        expect(ana.button(name)).to_be_enabled()
        for _ in range(40):
            if ana.button(name).evaluate("(node) => node === document.activeElement"):
                return keys.press("Enter")
            keys.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    def enter(faces):
        expect(ana.button("Roll")).to_be_enabled()
        keys.type(f"r{faces}\n")
        expect(ana.page.get_by_role("dialog")).to_be_hidden()
        ana.ready()

    tab_to("Real dice")
    ana.page.get_by_label("Enter", exact=True).press("ArrowDown")
    tab_to("Start")
    enter("41442")
    expect(ana.page.get_by_role("status")).to_contain_text("4, 1, 4, 4, 2. Rolls left: 2")
    keys.type("c")
    tab_to("Show hints")
    keys.type("1")
    expect(coach).to_contain_text(
        re.compile(r"Best: Keep 4 4 4.*Fours.*%.*Upper bonus\d+%Yours: Keep 4\u2212.*The turn")
    )
    ana.fits()
    keys.type("34")
    expect(coach).to_contain_text("That is your move.")
    enter("44")
    tab_to("Yahtzee, would score 50")
    keys.press("s")
    ana.sees("Turn 2 of 13")
    enter("44444")
    ana.sees("five 4s must go in Fours")
    expect(ana.offers).to_have_count(1)
    keys.press("u")
    expect(ana.offers).to_have_count(0)
    assert ana.stored()["throws"][-1]["box"] == "yahtzee"


def test_watching_pauses_steps_and_plays_on_at_speed(phone):
    ana = phone()
    ana.watch("optimal", rules="mini")
    expect(ana.page.get_by_role("row").filter(has_text="its choice")).to_contain_text(
        re.compile(r"100%\d+\.\d\dbest")
    )
    thrown = len(ana.stored()["throws"])
    ana.page.wait_for_timeout(2200)  # longer than a move takes while it plays
    ana.tap("Step$")
    wait_until(lambda: len(ana.stored()["throws"]) > thrown)
    assert len(ana.stored()["throws"]) == thrown + 1
    ana.fits(boxes=3)
    ana.page.get_by_label("Speed").select_option("8")
    ana.tap("Play")
    ana.sees("Game over")


def test_eight_seats_and_the_longest_card_fit_in_light_and_dark(phone):
    ana = phone(color_scheme="dark")
    ana.begin(name="W" * 20, rules="yatzy", people=7)
    ana.roll()
    ana.fits(boxes=15)
    body = ana.page.locator("body")
    expect(body).to_have_css("background-color", "rgb(16, 22, 20)")
    ana.tap("Menu", "Switch light and dark")
    ana.page.reload()
    expect(body).to_have_css("background-color", "rgb(241, 236, 224)")
    ana.ready()
    for width, height in ((740, 360), (1024, 640), (1920, 1080)):
        ana.page.set_viewport_size({"width": width, "height": height})
        ana.fits(boxes=15)
