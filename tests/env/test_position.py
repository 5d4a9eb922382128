import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support import box_action, card_with_open, starts
from yahtzee_env import Card, Game, Position


def test_positions_with_the_same_future_are_equal():
    one, other = (
        Position.of(Card.of(f"chance={n},ones=2"), dice) for n, dice in [(5, "11666"), (30, "61616")]
    )
    assert len({one, other, pickle.loads(pickle.dumps(one))}) == 1
    assert one != Position.of(Card.of("chance=5,ones=3"), "11666")
    with pytest.raises(AttributeError):
        one.rules = None


def test_keeping_four_has_six_outcomes():
    outcomes = Position.of(Card.of(), "16666").outcomes(0b11110)
    assert [(p, reward, after.dice, after.rolls_left) for p, reward, after in outcomes] == [
        (1 / 6, 0.0, (face, 6, 6, 6, 6), 1) for face in range(1, 7)
    ]


def test_a_box_leads_to_the_next_turn_s_first_roll():
    outcomes = Position.of(Card.of(), "66666").outcomes(box_action("yahtzee"))
    odds = {after.dice: p for p, _, after in outcomes}
    assert len(odds) == 252
    assert odds[1, 2, 3, 4, 5] == 120 / 7776
    assert all(after.yahtzee_bonus and "yahtzee" not in after.open_boxes for _, _, after in outcomes)


def test_the_last_box_ends_the_game():
    position = Position.of(card_with_open("chance"), "12346")
    assert position.outcomes(44) == [(1.0, 16.0, None)]
    assert position.sample(44, np.random.default_rng(0)) == (16.0, None)


def test_samples_follow_the_odds():
    position, rng = Position.of(Card.of(), "11666"), np.random.default_rng(0)
    seen = Counter(position.sample(28, rng)[1] for _ in range(3600))
    counts, expected = zip(*((seen[after], 3600 * p) for p, _, after in position.outcomes(28)), strict=True)
    assert stats.chisquare(counts, expected).pvalue > 1e-3


@given(data=st.data(), rules=st.sampled_from(["official", "yatzy", "mini"]))
def test_every_legal_move_has_whole_odds_and_survives_being_put_in_words(data, rules):
    start = data.draw(starts(rules))
    position = Position.of(Card.of(start["card"], rules), start["dice"], start["rolls_left"])
    for action in position.legal_actions():
        assert position.parse_move(position.format_move(action)) == action
        assert sum(p for p, _, _ in position.outcomes(action)) == pytest.approx(1)


def test_an_action_may_be_the_array_that_predict_returns():
    position = Position.of(Card.of(), "11666")
    assert position.format_move(np.array(28)) == "keep 6 6 6"
    assert position.outcomes(np.array(28)) == position.outcomes(28)
    game = Game()
    game.roll([1, 1, 6, 6, 6])
    assert game.play(np.array(37)) == 18


@pytest.mark.parametrize("action", [np.array([28, 29]), np.array(28.0), 28.0, "28", True, np.True_])
def test_an_action_is_one_whole_number(action):
    with pytest.raises(ValueError, match="action must be a whole number from 0 to 44"):
        Position.of(Card.of(), "11666").format_move(action)


def test_the_description_gives_all_that_a_text_agent_needs():
    text = Position.of(card_with_open("fours", "chance", yahtzee=50, sixes=24), "44444", 1).describe()
    assert "Dice: 4 4 4 4 4\nRolls left: 1\nOpen boxes: fours, chance\n" in text
    assert "39 more points" in text
    assert "Yahtzee bonus of 100" in text
    assert "Moves: score fours (+120)\n" in text
