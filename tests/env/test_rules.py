import dataclasses
import pickle

import gymnasium
import pytest

from tests.support import LOWER, box_action
from yahtzee_env import Card, Game, Position, Rules

ALL_LOWER = dict.fromkeys(LOWER, 0) | {"chance": 5}

CASES = [
    ("official", {}, "22332", "full_house", 25),
    ("official", {}, "63654", "small_straight", 30),
    ("official", {}, "62543", "large_straight", 40),
    ("official", {}, "12334", "small_straight", 30),
    ("official", {}, "55521", "three_of_a_kind", 18),
    ("official", {}, "44441", "full_house", 0),
    ("official", {}, "33333", "large_straight", 0),
    ("official", {}, "33333", "full_house", 0),
    ("official", {}, "12356", "small_straight", 0),
    ("official", {}, "44441", "four_of_a_kind", 17),
    ("official", {"yahtzee": 50}, "44444", "fours", 120),
    ("official", {"yahtzee": 0}, "44444", "fours", 20),
    ("official", {"yahtzee": 0, "fours": 8}, "44444", "large_straight", 40),
    ("official", {"yahtzee": 50, "fours": 8, **ALL_LOWER}, "44444", "ones", 100),
    ("official", {"fours": 16, "fives": 20, "sixes": 24}, "11123", "ones", 38),
    ("official", {"fours": 16, "fives": 20, "sixes": 24}, "11223", "ones", 2),
    ("official", {"fours": 20, "fives": 20, "sixes": 24}, "11123", "ones", 3),
    ("official", {"yahtzee": 50}, "11111", "ones", 105),  # the 100 does not count toward the 63
    ("official,full_house=30", {"yahtzee": 0, "fours": 8}, "44444", "full_house", 30),
    ("free-joker", {"yahtzee": 50}, "44444", "large_straight", 100),
    ("free-joker", {"yahtzee": 50, "fours": 8}, "44444", "large_straight", 140),
    ("no-joker", {"yahtzee": 50, "fours": 8}, "44444", "large_straight", 100),
    ("mohtzee", {}, "22332", "full_house", 35),
    ("mohtzee,full_house=25", {}, "22332", "full_house", 25),
    ("mohtzee", {"yahtzee": 50, "fours": 8}, "44444", "full_house", 100),
    ("yatzy", {}, "33555", "one_pair", 10),
    ("yatzy", {}, "33555", "two_pairs", 16),
    ("yatzy", {}, "33555", "three_of_a_kind", 15),
    ("yatzy", {}, "33555", "full_house", 21),
    ("yatzy", {}, "12222", "two_pairs", 0),
    ("yatzy", {}, "12222", "four_of_a_kind", 8),
    ("yatzy", {}, "23456", "small_straight", 0),
    ("yatzy", {}, "23456", "large_straight", 20),
    ("yatzy", {}, "12345", "small_straight", 15),
    ("yatzy", {"yahtzee": 50}, "44444", "full_house", 0),
    ("yatzy", {"fours": 16, "fives": 20, "sixes": 24}, "11123", "ones", 53),
    ("mini", {}, "66666", "sixes", 30),
]


@pytest.mark.parametrize(("rules", "filled", "dice", "box", "gain"), CASES)
def test_each_engine_scores_the_worked_case(rules, filled, dice, box, gain):
    card, action, options = Card.of(filled, rules), box_action(box, rules), {"card": filled, "dice": dice}
    position = Position.of(card, dice)
    single = gymnasium.make("Yahtzee-v0", rules=rules, on_illegal="raise")
    batch = gymnasium.make_vec("Yahtzee-v0", 1, rules=rules, on_illegal="raise")
    single.reset(options=options)
    batch.reset(options=options)
    assert card.fill(box, position.dice).total - card.total == gain
    assert {reward for _, reward, _ in position.outcomes(action)} == {gain}
    assert single.step(action)[1] == gain
    assert batch.step([action])[1].tolist() == [gain]


@pytest.mark.parametrize(
    ("filled", "legal"),
    [
        ({"yahtzee": 50}, {"fours"}),
        ({"yahtzee": 0}, {"fours"}),
        ({"yahtzee": 0, "fours": 8}, set(LOWER)),
        ({"yahtzee": 50, "fours": 8, **ALL_LOWER}, {"ones", "twos", "threes", "fives", "sixes"}),
        ({"fours": 8}, set(Rules().boxes) - {"fours"}),
    ],
)
def test_the_forced_joker_limits_the_boxes_but_not_the_holds(filled, legal):
    card = Card.of(filled)
    actions = Position.of(card, "44444").legal_actions()
    assert set(card.choices((4,) * 5)) == legal
    assert actions == [0, 1, 3, 7, 15, *sorted(map(box_action, legal))]


def test_a_turn_of_two_holds_ends_in_a_full_house():
    game = Game()
    for faces, move in [("22356", "keep 2 2"), ("412", "keep 2 2 2"), ("33", "full house")]:
        game.roll(faces)
        gained = game.play(game.position.parse_move(move))
    assert gained == 25


def best_game(rules, turns):
    game = Game(rules)
    for dice, box in turns:
        game.roll(dice)
        game.play(box_action(box, rules))
    assert game.over
    return game.cards[0].total


UPPER_FIVES = [(str(face) * 5, box) for face, box in enumerate(Rules().boxes[:6], 1)]


def test_the_highest_official_score_is_1575():
    assert best_game("official", [("66666", "yahtzee"), *UPPER_FIVES, *(("66666", b) for b in LOWER)]) == 1575


def test_the_highest_yatzy_score_is_374():
    dice = ["66666", "55666", "66666", "66666", "12345", "23456", "55666", "66666", "66666"]
    assert best_game("yatzy", [*UPPER_FIVES, *zip(dice, Rules("yatzy").boxes[6:], strict=True)]) == 374


def test_mini_has_three_boxes():
    assert Rules("mini").boxes == ("sixes", "full_house", "large_straight")


def test_rules_with_the_same_sheet_and_switches_are_equal_however_spelt():
    assert Rules(" MohtZee , Full-House = 25 ,") == Rules("mohtzee", full_house=25)
    assert len({Rules("official,joker=free"), Rules("free_joker"), Rules(joker="free")}) == 1
    assert Rules("mohtzee") != Rules("no-joker")
    assert Rules("mohtzee") != Rules("no-joker,full_house=35")  # they play alike, but a box's label differs


def test_rules_are_frozen_and_survive_spelling_pickling_and_replacing(preset):
    rules = Rules(preset)
    assert Rules(str(rules)) == pickle.loads(pickle.dumps(rules)) == dataclasses.replace(rules) == rules
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.joker = "free"


def test_the_spelling_names_the_switches_that_differ():
    assert str(Rules("mohtzee,joker=none,full_house=25")) == "mohtzee,full_house=25"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("oficial", "Did you mean 'official'"),
        ("Yahtzee", "Did you mean 'official'"),
        ("joker=free", "Did you mean 'official,joker=free'"),
        ("", "Choose from: official"),
        ("official,jokr=free", "Did you mean 'joker'"),
        ("official,joker=force", "Did you mean 'forced'"),
        ("official,joker", "has no value"),
        ("official,full_house=1001", "from 0 to 1,000"),
        ("official,yahtzee_bonus=-1", "from 0 to 1,000"),
        ("official,upper_bonus=3.5", "whole number"),
        ("official,upper_threshold=0", "from 1 to 105"),
        ("official,upper_threshold=106", "from 1 to 105"),
        ("official,full_house=1,full_house=2", "twice"),
        ("yatzy,full_house=25", "It takes: upper_bonus, upper_threshold"),
        ("mini,joker=free", "It takes: full_house"),
        (None, "preset's name"),
    ],
)
def test_bad_rules_are_refused_by_name(text, message):
    with pytest.raises(ValueError, match=message):
        Rules(text)


def test_rules_survive_gymnasium_s_json_spec(preset):
    rules = Rules(preset, rolls=2, boxes=Rules(preset).boxes[1:])
    spec = gymnasium.make("Yahtzee-v0", rules=rules).spec
    assert gymnasium.make(type(spec).from_json(spec.to_json())).rules == rules


def test_rules_can_start_from_other_rules():
    assert Rules(Rules("yatzy,rolls=2"), upper_bonus=0) == Rules("yatzy", rolls=2, upper_bonus=0)
