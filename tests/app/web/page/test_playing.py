"""Playing on one device, as a newcomer or a family would."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.web.page.games import entered
from tests.support import played_out, table_of, wait_until

pytestmark = pytest.mark.slow


def test_the_rules_are_explained_and_everything_has_a_player_s_name(phone):
    ana = phone()
    ana.tap("How to play")
    for text in (
        "up to three rolls in all",
        "Scores 25.",
        "35 points for 63 or more in Ones to Sixes",
        "must go in the upper",
    ):
        expect(ana.sheet).to_contain_text(text)
    ana.tap("Close", "Play Alone", "Add an agent")
    opponents = ana.page.get_by_label("Seat 2", exact=True).locator("option")
    expect(opponents).to_have_text(["Easy", "Medium", "Hard", "Hard rival", "Perfect", "Perfect rival"])
    ana.sees("greedy · thinks only of this turn")
    ana.page.get_by_label("Rules", exact=True).select_option(label="MohtZee")
    ana.tap("Start")
    ana.sees("Turn 1 of 13")  # the start page has a button "How to play" too
    ana.tap("How to play")
    for text in ("another face. Scores 35.", "MohtZee bonus", "JokerThere is none."):
        expect(ana.sheet).to_contain_text(text)
    assert ana.stored()["seats"][1] == {"name": "Medium", "person": False, "agent": "greedy"}


def test_closing_a_sheet_presses_nothing_under_it_and_back_closes_it(phone):
    ana = phone()
    ana.load(entered("66612 sixes", "11222 full_house", then="12345", rules="mini"))
    ana.ready()
    ana.score()
    undo = ana.button("Undo").bounding_box()
    ana.tap("Menu")
    ana.button("Close").tap(trial=True)
    for _ in range(2):  # a double tap
        ana.page.touchscreen.tap(undo["x"] + 20, undo["y"] + 20)
    expect(ana.sheet).to_be_hidden()
    table = ana.page.url
    ana.tap("Review")
    ana.page.go_back()
    expect(ana.sheet).to_be_hidden()
    assert ana.page.url == table
    assert ana.stored()["throws"][-1]["box"] == "large_straight"

    ana.tap("Undo")
    ana.score()
    ana.tap("Undo")
    ana.page.wait_for_timeout(2000)
    expect(ana.sheet).to_be_hidden()
    ana.page.go_back()
    ana.sees("Continue")


def test_a_family_keeps_the_score_and_corrects_one_box_turns_later(phone):
    ana = phone()
    ana.begin("Real dice", rules="mini", agents=["random"])
    expect(ana.button("Coach")).to_have_count(0)
    ana.tap("Enter dice")
    ana.enter("11111")
    ana.tap("Change dice")
    ana.enter("66612")
    ana.tap("Sixes, would score 18", "Score 18", "Enter dice")
    ana.enter("12345")
    ana.tap("Large straight", "Score 40")
    expect(ana.button("Enter dice")).to_be_enabled()
    before = ana.stored()["throws"]

    ana.tap("Sixes, filled with 18")
    ana.page.get_by_label("They go in").select_option("full_house")
    ana.enter("66622")
    expect(ana.button("Full house, filled with 25")).to_be_visible()
    assert ana.stored()["throws"] == [{"dice": [6, 6, 6, 2, 2], "box": "full_house"}, *before[1:]]
    ana.tap("Enter dice")
    ana.enter("66112")
    ana.score()
    expect(ana.page.get_by_role("list", name="Standings")).to_contain_text("Ana77")
    expect(ana.button("Review")).to_have_count(0)
    ana.page.get_by_label("Start page").tap()
    expect(ana.page.locator("section", has_text="Results").last).not_to_contain_text("Gave up")


def test_on_a_stalled_line_the_page_waits_in_sight_and_the_latest_holds_arrive(phone):
    ana = phone()
    ana.begin()
    ana.roll()
    stalled = []
    ana.page.route("**/tables/*", lambda route: stalled.append(route))
    ana.tap("Die 1", "Die 2", "Die 1", "Die 4")
    ana.sees("Waiting… Your last tap is not saved yet.")
    expect(ana.button("Die 4")).to_contain_text("saving")
    stalled[0].fetch()  # the first hold gets through, and its answer does not
    ana.page.unroute("**/tables/*")
    ana.sees("Tap dice to hold them")
    assert ana.stored()["throws"] == [{"dice": [face for face, _ in ana.dice()], "held": [1, 3]}]


def test_a_roll_whose_answer_is_lost_is_made_once_and_blamed_on_nothing(phone):
    ana = phone()
    muted = []

    def relay(line):
        line.connect_to_server().on_message(lambda view: muted or line.send(view))

    ana.page.route_web_socket("**/live", relay)
    ana.page.reload()
    ana.begin()
    expect(ana.button("Roll")).to_be_enabled()
    muted.append(True)
    ana.page.route("**/tables/*", lambda route: (route.fetch(), route.abort()), times=1)
    ana.roll()
    assert len(ana.stored()["throws"]) == 1
    expect(ana.page.locator("#toast")).to_be_empty()


def test_a_late_answer_from_before_a_restart_cannot_bring_back_old_dice(phone, server):
    ana = phone()
    ana.begin()
    ana.roll()
    for _ in range(10):
        ana.tap("Die 1")
    wait_until(lambda: "held" not in ana.stored()["throws"][-1])
    # This page is patient for as long as it takes, and the answer to its next hold is kept back.
    ana.page.evaluate("""() => {
      const usual = fetch;
      window.fetch = async (address, { signal, ...rest }) => {
        window.fetch = usual;
        const answer = await usual(address, rest);
        await new Promise((resolve) => (window.deliver = resolve));
        return answer;
      };
    }""")
    ana.tap("Die 2")
    ana.page.wait_for_function("() => window.deliver")
    server.kill()
    server.start()
    ana.roll()
    ana.page.evaluate("deliver()")
    ana.tap("Die 3")
    wait_until(lambda: ana.stored()["throws"][-1].get("held") == [1, 2])
    ana.sees("roll 2 of 3")


def test_the_coach_warns_first_leaves_the_card_in_view_and_says_what_a_box_would_bring_later(phone):
    ana = phone()
    table = entered(then="11346")
    ana.load(table.hold(range(4)).roll("6").hold(range(4)).roll("6"))
    ana.tap("Coach")
    ana.sees("A game with hints is left out of your progress.")
    ana.confirm("Cancel")
    assert ana.stored()["seats"] == [{"name": "Ana"}]
    ana.tap("Coach", "Show hints")
    expect(ana.page.locator(".explained")).to_contain_text(["Best: 2 in Ones"])
    ana.tap("Chance, would score 15")
    ones, chance = (
        float(re.search(r"bring later\s+([\d.]+)", text)[1])
        for text in ana.page.locator(".explained").all_inner_texts()
    )
    assert chance - ones > 15 - 2
    ana.fits()

    ana.tap("Score 15", "Roll")
    ana.enter("12346")
    ana.sees("Hold dice or pick a box, to compare.")
    expect(ana.page.get_by_text("Yours")).to_have_count(0)


def test_a_yahtzee_each_bonus_and_a_win_get_their_moment(phone):
    ana = phone()
    cheer = ana.page.locator("#cheer")
    ana.load(entered("66661 sixes", "55551 fives", then="44444"))
    ana.tap("Yahtzee, would", "Score 50")
    expect(cheer).to_have_text("Yahtzee!")
    ana.tap("Roll")
    ana.enter("44444")
    ana.score()
    expect(cheer.locator("p")).to_have_text(["Yahtzee bonus: +100!", "Upper bonus: +35!"])
    ana.sees("Ana scored 20 in Fours. Yahtzee bonus: +100!")

    turns = ["11224 sixes", "66661 sixes", "11224 full_house", "11222 full_house", "11224 large_straight"]
    ana.load(entered(*turns, names=("Ben", "Ana"), then="12345", rules="mini"))
    ana.sees("Turn 3 of 3")
    ana.score()
    expect(cheer).to_have_text("Ana wins!")
    expect(ana.page.get_by_role("list", name="Standings").get_by_role("listitem")).to_have_text(
        ["1.Ana89", "2.Ben0"]
    )
    expect(ana.sheet).to_be_hidden()
    ana.tap("Play again")
    ana.sees("Ben to roll")


def test_the_start_page_has_continue_first_and_each_player_s_records(phone):
    ana = phone()
    games = [played_out(table_of("Ana", "greedy", rules="mini", seed=seed)) for seed in range(3)]
    for game in [*games, table_of("Ana")]:
        ana.load(game)
        expect(ana.button("Menu")).to_be_visible()
    ana.page.get_by_label("Start page").tap()
    scores = [game.game.cards[0].total for game in games]
    wins = sum(0 in game.game.winners for game in games)
    figures = ana.page.get_by_role("row").filter(has_text="Ana").get_by_role("cell")
    expect(figures).to_have_text(["3", str(max(scores)), f"{sum(scores) / 3:.0f}", f"{wins}/3"])
    assert ana.page.get_by_text("Continue").bounding_box()["y"] < ana.button("Play Alone").bounding_box()["y"]


def test_my_seat_and_my_turn_are_marked_and_an_agent_s_turn_can_be_skipped(phone, server):
    with server.started_with("--delay", "60"):
        ana = phone()
        ana.page.evaluate("""() => {
          window.notes = 0;
          OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => notes++;
        }""")
        ana.begin(agents=["greedy"])
        expect(ana.button("Ana 0 points, to move, you")).to_contain_text("You")
        ana.tap("Medium 0 points")
        expect(ana.page.locator(".total .label")).to_contain_text("Medium")
        ana.roll()
        ana.score()
        assert ana.page.evaluate("notes") == 0
        ana.tap("Menu")
        ana.page.get_by_label("Sound").check()
        ana.tap("Close")
        ana.page.evaluate("notes = 0")
        expect(ana.page.locator(".calling")).to_have_count(0)
        ana.tap("Skip")
        expect(ana.page.locator(".calling .headline")).to_have_text("Your turn", timeout=30_000)
        assert ana.page.evaluate("notes") > 0


def test_set_up_remembers_the_family_and_long_names_stay_distinct(phone):
    names = [f"Grandmother {name}" for name in ("Ana", "Bea", "Cleo", "Dora")]
    ana = phone()
    ana.tap("Play Alone", *["Add a person"] * 3)
    fields = ana.sheet.get_by_role("listitem").locator("input")
    for field, name in zip(fields.all(), names, strict=True):
        field.fill(name)
    ana.tap("Start")
    endings = ana.page.locator(".seat .name > :last-child")
    expect(endings).to_have_text(["Ana", "Bea", "Cleo", "Dora"])
    assert endings.evaluate_all("all => all.every((one) => one.clientWidth >= 16)")
    ana.page.get_by_label("Start page").tap()
    ana.page.reload()
    ana.tap("Play Alone")
    assert fields.evaluate_all("all => all.map((one) => one.value)") == names


def test_no_field_is_small_enough_to_make_a_phone_zoom(phone):
    ana = phone()
    smallest = """() => {
      const fields = [...document.querySelectorAll("input, select")];
      return Math.min(...fields.map((one) => parseFloat(getComputedStyle(one).fontSize)));
    }"""
    ana.tap("Watch an agent")
    assert 16 <= ana.page.evaluate(smallest) < 30
    ana.tap("Close")
    ana.begin("Play online", go="Make the table")
    ana.sees("Invite")
    assert 16 <= ana.page.evaluate(smallest) < 30


def test_the_page_needs_nothing_that_safari_15_lacks_to_reach_the_server(phone):
    ana = phone()
    ana.page.add_init_script(
        "delete AbortSignal.timeout; delete AbortSignal.any; delete Array.prototype.toSorted"
    )
    ana.page.reload()
    ana.begin()
    ana.roll()
