"""A position as JSON text."""

import json

import numpy as np
import pytest

from tests.support import DATA
from yahtzee_env import ArrayGame, Card, Position

SAMPLE = (DATA / "position-format-1.json").read_text(encoding="utf-8")
POSITION = Position.of(Card.of("fours=8,yahtzee=50", "official,joker=free"), "11666", 1)


def changed(**fields):
    return json.dumps(json.loads(SAMPLE) | fields)


def test_every_position_of_random_games_comes_back_from_its_json(preset):
    game, rng = ArrayGame(preset), np.random.default_rng(0)
    state = game.init(rng.integers(game.n_draws, size=3))
    while state.open.any():
        masks = game.observe(state)[1]
        actions = (masks * rng.random(masks.shape)).argmax(axis=1)
        state, _, _ = game.step(state, actions, rng.integers(game.n_draws, size=3))
        for position in game.positions(state):
            assert Position.from_json(position.to_json()) == position


def test_format_1_opens_and_is_what_is_written():
    assert Position.from_json(SAMPLE) == POSITION
    assert POSITION.to_json() == SAMPLE.strip()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(json.loads(SAMPLE), indent=2, sort_keys=True).replace("\n", "\r\n"),
        "\ufeff" + SAMPLE,
        SAMPLE.encode("utf-16"),
        SAMPLE.replace('"format": 1, ', ""),
        changed(dice="61616"),
        changed(open_boxes=POSITION.open_boxes[::-1]),
    ],
)
def test_json_as_people_save_or_type_it_gives_the_same_position(text):
    assert Position.from_json(text) == POSITION


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE[:-9], "Expected a position's JSON"),
        ("[1]", "Expected a position's JSON"),
        (None, "Expected a position's JSON"),
        ("[" * 100_000, "Expected a position's JSON"),
        ("{}", "lacks rules, rolls_left, dice"),
        (changed(format=2), "newer version"),
        (changed(upper=8), "Did you mean 'upper_total'"),
        (changed(rules="chess"), "Unknown preset"),
        (changed(dice=[1, 2, 3]), "A roll has 5 dice"),
        (changed(rolls_left=3), "rolls_left must be"),
        (changed(open_boxes="chance"), "must be a list"),
        (changed(open_boxes=["pair"]), "Unknown box"),
        (changed(upper_total=7), "cannot make an upper_total of 7"),
        (changed(upper_total=64), "from 0 to 63"),
        (changed(yahtzee_bonus="false"), "must be True or False"),
        (changed(open_boxes=["yahtzee"]), "a filled yahtzee box"),
        (changed(rules="official,yahtzee_bonus=0"), "rules that have that bonus"),
    ],
    ids=lambda given: str(given)[:30],
)
def test_json_of_no_possible_position_is_refused_with_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        Position.from_json(text)
