"""The wider family of games: more presets, their switches, and cards of one's own."""

import logging
import pickle
import re

import gymnasium
import pytest

from tests.env.solver import brute_force
from tests.support import ROOT, card_with_open, python
from yahtzee_agents import evaluate, load
from yahtzee_env import Box, Card, Position, Rules, register_rules, solve
from yahtzee_env.rules import REGISTERED, sheet
from yahtzee_env.solver import induction, sizes


@pytest.fixture(autouse=True)
def _forgetting_registered_rules():
    yield
    REGISTERED.clear()


@pytest.mark.parametrize(
    ("rules", "dice", "expected"),
    [
        (
            "maxi-yatzy",
            "225555",
            {"two_pairs": 14, "three_pairs": 0, "full_house": 19, "tower": 24, "villa": 0},
        ),
        ("maxi-yatzy", "333666", {"full_house": 24, "villa": 27, "three_of_a_kind": 18, "tower": 0}),
        ("maxi-yatzy", "113366", {"one_pair": 12, "two_pairs": 18, "three_pairs": 20}),
        ("maxi-yatzy", "123456", {"small_straight": 15, "large_straight": 20, "full_straight": 21}),
        ("maxi-yatzy", "444444", {"yahtzee": 100, "five_of_a_kind": 20, "two_pairs": 0, "villa": 0}),
        ("yacht", "66666", {"four_of_a_kind": 24, "full_house": 0, "yahtzee": 50, "chance": 30}),
        ("yacht", "12345", {"small_straight": 30, "large_straight": 0}),
        ("yacht", "22555", {"full_house": 19}),
        ("yacht-dice", "66666", {"four_of_a_kind": 30, "full_house": 30}),
        ("yacht-dice", "23456", {"small_straight": 15, "large_straight": 30}),
    ],
)
def test_worked_cases(rules, dice, expected):
    assert Card.of(rules=rules).choices(dice).items() >= expected.items()


def test_switches_set_the_sizes():
    rules = Rules("official,boxes=Chance+fives+6s,rolls=5")
    assert rules.boxes == ("fives", "sixes", "chance")
    assert str(rules) == "official,rolls=5,boxes=fives+sixes+chance"
    assert rules.n_actions == 35
    assert (rules.joker, rules.yahtzee_bonus) == ("none", 0)
    assert Rules("upper,dice=2").n_actions == 10
    assert Rules("maxi-yatzy").n_actions == 84
    assert Rules("official", boxes=Rules().boxes) == Rules()
    assert pickle.loads(pickle.dumps(rules)) == rules


def test_a_box_that_is_left_out_counts_as_filled_for_the_joker():
    card = Card.of("yahtzee=50", "official,boxes=ones+large_straight+yahtzee")
    assert card.choices("44444") == {"large_straight": 40}
    assert card.choices("11111") == {"ones": 5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("official,dice=6", "has no switch 'dice'"),
        ("upper,dice=7", "from 2 to 6"),
        ("official,rolls=0", "from 1 to 5"),
        ("official,boxes=", "one box or more"),
        ("official,boxes=villa", "Unknown box 'villa'"),
        ("official,boxes=ones+aces", "twice"),
        ("official,boxes=ones,twos", "boxes=fives+sixes"),
        ("mine", "register_rules"),
    ],
)
def test_bad_switches_are_refused(text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Rules(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        "maxi-yatzy,boxes=sixes+tower,upper_threshold=18",
        "upper,dice=2,upper_threshold=20",
        "upper,dice=3,rolls=5,boxes=ones+sixes",
        "yacht,rolls=1,boxes=twos+full_house+chance",
        "official,rolls=2,boxes=fours+full_house+yahtzee",
    ],
)
def test_the_solver_agrees_with_brute_force_and_evaluation_with_the_solver(rules):
    optimum = brute_force.to_come(Card.of(rules=rules))
    assert solve(rules).expected_score == pytest.approx(optimum, abs=1e-9)
    assert evaluate("optimal", rules=rules, exact=True)["mean_score"] == pytest.approx(optimum, abs=1e-9)
    sampled = evaluate("greedy", 4000, rules=rules)
    exact = evaluate("greedy", rules=rules, exact=True)["mean_score"]
    assert sampled["expected_score"] == pytest.approx(exact, abs=4 * sampled["expected_score_error"] + 1e-9)
    assert len(sampled["regret_by_decision"]) == Rules(rules).rolls


@pytest.mark.slow
def test_the_docs_house_rules_have_their_published_optima():
    page = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", page, re.S) if "register_rules" in block]
    exec(code, {})
    assert f"{solve('yatzy-full-house').expected_score:.7f}" == "248.4680909"
    assert f"{solve('yatzy-two-pairs').expected_score:.7f}" == "248.6440589"


def test_a_card_with_17_boxes_and_no_upper_section_keeps_them_all():
    rules = register_rules("flat", [Box(f"box_{n}", lambda dice, n=n: n) for n in range(17)], dice=2, rolls=1)
    env = gymnasium.make("Yahtzee-v0", rules="flat")
    observation, _ = env.reset(seed=0)
    assert env.observation_space.contains(observation)
    assert solve(rules).expected_score == pytest.approx(sum(range(17)))
    assert evaluate("random", 10, rules="flat")["mean_score"] == sum(range(17))


def test_a_reply_may_name_a_box_of_one_s_own():
    rules = register_rules(
        "mine", [Box(name, sum) for name in ("full_house_plus", "in_a_row", "run_1_5", "roll")], like="mini"
    )
    position = Position.of(Card.of(rules=rules), "11666")
    for name in rules.boxes:
        action = position.parse_move(f"Let me think.\nMove: **score {name}**")
        assert position.format_move(action).split()[1] == name


def sum_of(face):
    return lambda dice: face * dice.count(face)


@pytest.mark.parametrize(("like", "total"), [("yatzy", 125), ("official", 110), ("yacht", 75)])
@pytest.mark.parametrize(("name", "face"), [("sixes", 6), ("fours", 4)])
def test_a_replaced_upper_box_still_counts_towards_the_bonus(like, total, name, face):
    rules = register_rules("mine", [Box(name, sum_of(face))], like=like)
    assert Card.of("sixes=30,fives=25,fours=20", rules).total == total
    assert sheet(rules)[name].description == f"Any dice. Scores the sum of the {face}s."


def test_a_box_that_is_named_as_an_upper_box_counts_towards_the_bonus():
    boxes = [Box("fives", sum_of(5), face=5), Box("sixes", sum_of(6))]
    rules = register_rules("mine", boxes, upper_bonus=10, upper_threshold=33)
    assert Card.of("fives=15,sixes=18", rules).total == 43


def test_an_upper_box_may_score_otherwise_on_a_card_with_no_bonus():
    rules = register_rules("mine", [Box("sixes", sum_of(5))], like="mini")
    assert Card.of(rules=rules).choices("55566")["sixes"] == 15


@pytest.mark.parametrize(("given", "label"), [("", "MohtZee"), ("Yahtzee", "Yahtzee")])
def test_a_replaced_yahtzee_box_keeps_its_label_and_its_bonus_but_not_its_description(given, label):
    box = Box("yahtzee", lambda dice: 60, lambda dice: len(set(dice)) == 1, given)
    rules = register_rules("mine", [box], like="mohtzee")
    assert sheet(rules)["yahtzee"].label == label
    assert sheet(rules)["yahtzee"].description == ""
    assert Card.of("yahtzee=60", rules).fill("ones", "11111").total == 60 + 5 + 100


def test_a_joker_scores_a_replaced_box_s_points():
    box = Box("large_straight", lambda dice: 45, lambda dice: len(set(dice)) == 5)
    rules = register_rules("mine", [box], like="official")
    assert Card.of("fours=8,yahtzee=50", rules).choices("44444")["large_straight"] == 45


def test_registering_a_name_again_never_meets_the_old_tables():
    for points in (3, 4):
        register_rules("Mine", [Box("only", lambda dice, points=points: points)])
        assert solve("mine").expected_score == pytest.approx(points)
        assert Card.of(rules="mine").choices("12345") == {"only": points}


@pytest.mark.parametrize(
    ("boxes", "keywords", "message"),
    [
        ([], {}, "1 to 20 boxes, not 0"),
        ([Box(f"b{n}", sum) for n in range(21)], {}, "1 to 20 boxes, not 21"),
        ([Box("a_b", sum), Box("ab", sum)], {}, "twice"),
        ([Box("Two words", sum)], {}, "lower-case"),
        ([Box("a", sum, label="x" * 16)], {}, "up to 15"),
        (["chance"], {}, "must be a Box"),
        ([Box("a", lambda dice: -1)], {}, "scores -1"),
        ([Box("a", lambda dice: 0.5)], {}, "scores 0.5"),
        ([Box("a", lambda dice: dice[5])], {}, r"IndexError.*test_family\.py"),
        ([Box("a", sum, face=2)], {}, "sum of the 2s"),
        ([Box("a", sum), Box("ones", lambda dice: dice.count(1), face=1)], {}, "must come first"),
        ([Box("a", sum)], {"upper_bonus": 35, "upper_threshold": 63}, "boxes with a face"),
        ([Box("a", sum)], {"dice": 7}, "from 2 to 6"),
        ([Box("sixes", sum)], {"like": "yatzy"}, "sum of the 6s"),
        ([Box("fives", sum_of(5))], {"like": "yatzy,boxes=sixes+chance"}, "must come first"),
        ([Box("fullhouse", sum)], {"like": "yatzy"}, "full_house twice"),
        ([Box("large_straight", lambda dice: 45 * (len(set(dice)) == 5))], {"like": "official"}, "`needs`"),
        ([], {"like": "official", "dice": 6}, "needs five dice"),
    ],
)
def test_a_card_that_cannot_work_is_refused(boxes, keywords, message):
    with pytest.raises(ValueError, match=message):
        register_rules("mine", boxes, **keywords)
    assert not REGISTERED


@pytest.mark.slow
def test_a_run_under_rules_that_are_not_registered_says_so(yahtzee, tmp_path):
    from tests.support import TINY

    register_rules(
        "mine", [Box("evens", sum, lambda dice: all(die % 2 == 0 for die in dice))], like="upper,dice=3"
    )
    assert yahtzee("train", *TINY, "--rules", "mine", "--out", tmp_path)[0] == 0
    assert evaluate(tmp_path, 5)["rules"] == "mine"
    REGISTERED.clear()
    for command in (["evaluate", tmp_path], ["train", "--resume", tmp_path]):
        code, _, err = yahtzee(*command)
        assert code == 2
        assert "register_rules" in err


def test_what_does_not_fit_maxi_yatzy_is_refused_without_a_solve(yahtzee, monkeypatch):
    monkeypatch.setattr(induction, "card_values", lambda *_: pytest.fail("it was solved"))
    for command in (
        ["evaluate", "optimal", "--exact"],
        ["evaluate", "to-win"],
        ["advise", "--dice", "123456", "--rival", "ones=1"],
    ):
        code, _, err = yahtzee(*command, "--rules", "maxi-yatzy")
        assert code == 2
        assert "too many" in err
    with pytest.raises(ValueError, match="GB"):
        solve("maxi-yatzy", target=400)


@pytest.mark.slow
def test_the_single_environment_plays_maxi_yatzy_without_numba_or_a_solve():
    code = (
        "import gymnasium, sys; env = gymnasium.make('yahtzee_env:Yahtzee-v0', rules='maxi-yatzy')\n"
        "env.reset(seed=0); env.step(83); assert 'numba' not in sys.modules"
    )
    assert python("-c", code).returncode == 0


def test_a_long_solve_says_so_first_and_shows_its_progress(caplog, monkeypatch):
    assert sizes.is_slow_to_solve(Rules("maxi-yatzy"))
    with caplog.at_level(logging.WARNING):
        solve("yatzy,boxes=ones+chance", cache=False)
        assert caplog.messages == []
        monkeypatch.setattr(sizes, "LONG_SECONDS", 0)
        monkeypatch.setattr(sizes, "PROGRESS_SECONDS", -1)
        solve("yatzy,boxes=ones+chance", cache=False)
    assert "takes about" in caplog.messages[0]
    assert caplog.messages[-1].endswith("100%")


def test_an_agent_is_refused_other_dice_or_rolls_on_its_boxes():
    with pytest.raises(ValueError, match="has learned the cards of"):
        load("ppo", "official,rolls=2")


def test_a_position_begins_with_all_but_the_first_roll_left():
    assert Position.of(card_with_open("ones", rules="upper,rolls=5"), "12345").rolls_left == 4
