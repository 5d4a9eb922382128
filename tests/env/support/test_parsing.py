import numpy as np
import pytest

from yahtzee_env import Card, Position, Rules
from yahtzee_env.support.parsing import read_box, read_dice


@pytest.mark.parametrize(
    "dice",
    [
        "11666",
        "1,1,6,6,6",
        "6 1 6 1 6",
        " [1, 1, 6, 6, 6]\r\n",
        "1-1-6-6-6",
        "1;1;6;6;6",
        "\uff11\uff11666",
        "\u2680\u2680\u2685\u2685\u2685",
        (6, 6, 6, 1, 1),
        np.array([1, 6, 1, 6, 6]),
    ],
)
def test_dice_are_read_as_people_type_them(dice):
    assert read_dice(dice, 5) == (1, 1, 6, 6, 6)


@pytest.mark.parametrize(
    ("dice", "message"),
    [
        ("1166", "has 4"),
        ("116666", "has 6"),
        ("", "has 0"),
        ("11667", "from 1 to 6, not 7"),
        ("01666", "from 1 to 6, not 0"),
        ("-1 1 6 6 6", "not '-'"),
        ("1.1.6", "not '.'"),
        ([1.5, 1, 6, 6, 6], "not 1.5"),
        ([True, 1, 6, 6, 6], "not True"),
        (11666, "text or a list"),
    ],
)
def test_impossible_dice_are_refused(dice, message):
    with pytest.raises(ValueError, match=message):
        read_dice(dice, 5)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Full House", "full_house"),
        ("full-house", "full_house"),
        ("aces", "ones"),
        ("6's", "sixes"),
        ("3 of a kind", "three_of_a_kind"),
        ("Four-of-a-Kind", "four_of_a_kind"),
        ("Sm. Straight", "small_straight"),
        ("MohtZee", "yahtzee"),
        ("YATZY", "yahtzee"),
        ("two pair", "two_pairs"),
    ],
)
def test_boxes_are_read_as_people_type_them(text, name):
    assert read_box(text, Rules("yatzy").boxes) == name


@pytest.mark.parametrize(
    "text",
    [
        "ones=3,three_of_a_kind=18,yahtzee=50",
        "Aces: 3; 3 of a kind: 18; Yahtzee: 50",
        "aces 3 3 of a kind 18 yahtzee 50",
        "aces 3, 3 of a kind 18, yahtzee 50,",
        "ones=3 3 of a kind=18 yahtzee = 50",
        '{"ones": 3, "three_of_a_kind": 18, "yahtzee": 50}',
        "\ufeffones=3\r\nthree of a kind=18\r\nyahtzee=50\r\n",
    ],
)
def test_cards_are_read_as_people_type_them(text):
    assert Card.of(text).filled == {"ones": 3, "three_of_a_kind": 18, "yahtzee": 50}


def test_yahtzee_bonuses_count_toward_the_total():
    assert Card.of("yahtzee=50,fours=20,yahtzee_bonuses=1").total == 170


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ("ful house=25", "Did you mean 'full_house'"),
        ("one_pair=4", "These rules have no box 'one_pair'"),
        ("chance=0", "No roll scores 0 in chance. The nearest possible entry is 5"),
        ("fours=9", "nearest possible entry is 8"),
        ("full_house=35", "nearest possible entry is 25"),
        ("fours=-4", "fours must be a whole number"),
        ("fours=eight", "not 'eight'"),
        ("fours", "has no points"),
        ("full house", "has no points"),
        ("fours=", "has no points"),
        ("ones=1,aces=2", "ones twice"),
        ("yahtzee=0,fours=20,yahtzee_bonuses=1", "needs 50 in the yahtzee box"),
        ("yahtzee=50,fours=20,yahtzee_bonuses=2", "allows 1"),
        ("yahtzee=50,ones=1,chance=21,yahtzee_bonuses=1", "allows 0"),
        ({"fours": 8.5}, "not 8.5"),
        (["fours"], "must map boxes to points"),
    ],
)
def test_impossible_cards_are_refused(card, message):
    with pytest.raises(ValueError, match=message):
        Card.of(card)


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("keep 6 6 6", 28),
        ("Hold 666.", 28),
        ("keep: 6, 1", 5),
        ("keep none", 0),
        ("reroll all", 0),
        ("keep all", 31),
        ("score Full House", 40),
        ("score in aces", 32),
        ("chance", 44),
    ],
)
def test_moves_are_read_as_people_type_them(text, action):
    assert Position.of(Card.of(), "11666").parse_move(text) == action


@pytest.mark.parametrize(
    ("text", "rolls_left", "message"),
    [
        ("keep 1 1 1", 2, "the dice are 1 1 6 6 6"),
        ("keep 6", 0, "no rolls are left"),
        ("reroll", 2, "Name each die to keep"),
        ("fours", 2, "that box is filled"),
        ("score chanse", 2, "Did you mean 'chance'"),
    ],
)
def test_impossible_moves_are_refused(text, rolls_left, message):
    with pytest.raises(ValueError, match=message):
        Position.of(Card.of("fours=8"), "11666", rolls_left).parse_move(text)


def test_a_card_reads_and_checks_the_dice_and_the_box_that_it_is_given():
    assert Card.of().fill("Full House", "32323").total == 25
    with pytest.raises(ValueError, match="not 9"):
        Card.of().fill("chance", (9,) * 5)
    with pytest.raises(ValueError, match="Expected a Card"):
        Position.of({"fours": 8}, "11666")
