import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

from tests.support import box_action, card_with_open


def make(**arguments):
    return gymnasium.make("yahtzee_env:Yahtzee-v0", **arguments).unwrapped


@pytest.mark.parametrize("observation", ["vector", "dict"])
def test_gymnasium_s_checker_passes_without_a_warning(preset, observation):
    # Warnings are errors throughout these tests.
    check_env(make(rules=preset, observation=observation))


def test_the_vector_has_the_documented_features():
    card = {"fours": 16, "sixes": 18, "yahtzee": 50}
    vector, _ = make().reset(options={"card": card, "dice": "22333", "rolls_left": 1})
    expected = [
        *[1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0, 1],  # open boxes
        *[10 / 13, 1, 29 / 63, 0, 1],  # turns left; Yahtzee bonus; upper needed, made, contested
        *[1] * 9, *[0] * 5,  # a lead of 4
        *[0, 1, 0],  # rolls left
        *[0] * 5, *[1, 1, 0, 0, 0], *[1, 1, 1, 0, 0], *[0] * 15,  # faces
        *[0, 0.4, 0.6, 0, 0, 0, 13 / 30, 0, 1, 0, 0, 0, 13 / 30],  # points
    ]  # fmt: skip
    assert vector.tolist() == pytest.approx(expected)


def test_info_has_the_same_keys_and_types_on_reset_and_step():
    env = make()
    first, (_, reward, ended, truncated, second) = env.reset(seed=0)[1], env.step(0)
    for info in (first, second):
        types = {key: getattr(value, "dtype", type(value)) for key, value in info.items()}
        assert types == {
            "action_mask": np.int8,
            "dice": np.int64,
            "rolls_left": int,
            "score": int,
            "illegal_action": bool,
        }
    assert type(reward) is float
    assert ended is False
    assert truncated is False
    assert env.action_masks().dtype == bool
    assert env.action_masks().tolist() == second["action_mask"].astype(bool).tolist()


def test_changing_what_was_returned_changes_nothing_inside():
    for kind in ("vector", "dict"):
        env = make(observation=kind)
        first = env.reset(seed=0)
        expected = copy.deepcopy(first)
        arrays = [first[0]] if kind == "vector" else [first[0]["dice"], first[0]["open_boxes"]]
        for array in [*arrays, first[1]["dice"], first[1]["action_mask"], env.action_masks()]:
            array[:] = 0
        assert env.action_masks().any()
        assert data_equivalence(env.reset(seed=0), expected, exact=True)


def test_step_takes_every_hold_though_the_mask_has_each_keep_once():
    env = make(on_illegal="raise")
    _, info = env.reset(options={"dice": "66666"})
    assert np.flatnonzero(info["action_mask"][:32]).tolist() == [0, 1, 3, 7, 15]
    info = env.step(31)[-1]
    assert info["dice"].tolist() == [6] * 5
    assert info["rolls_left"] == 1
    assert info["illegal_action"] is False


def test_an_illegal_move_is_forfeited_into_the_cheapest_legal_box_with_its_bonus():
    env = make()
    env.reset(options={"card": {"yahtzee": 50, "fours": 8}, "dice": "44444", "rolls_left": 0})
    _, reward, _, _, info = env.step(0)
    assert reward == 120
    assert info["illegal_action"] is True
    assert env.card.filled["three_of_a_kind"] == 20  # the first of three boxes that give 20


@pytest.mark.parametrize(
    ("action", "message"), [(0, "no rolls are left"), (43, "box is filled"), (44, "forced joker.*fours")]
)
def test_an_illegal_move_can_raise_and_then_changes_nothing(action, message):
    env = make(on_illegal="raise")
    env.reset(options={"card": {"yahtzee": 50}, "dice": "44444", "rolls_left": 0})
    before = env.position, env.card
    with pytest.raises(ValueError, match=message):
        env.step(action)
    assert (env.position, env.card) == before


@pytest.mark.parametrize("action", [-1, 45, 1.0, "1", None, np.array([1, 2])])
def test_an_action_outside_the_space_always_raises(action):
    env = make()
    env.reset()
    with pytest.raises(ValueError, match="from 0 to 44"):
        env.step(action)


def test_the_end_shows_the_full_card_and_the_last_dice():
    env = make(observation="dict")
    env.reset(options={"card": card_with_open("chance"), "dice": "12346"})
    observation, _, ended, _, info = env.step(box_action("chance"))
    assert ended is True
    assert observation["dice"].tolist() == [1, 2, 3, 4, 6]
    assert observation["rolls_left"] == 0
    assert not observation["open_boxes"].any()
    assert np.flatnonzero(info["action_mask"]).tolist() == [0]
    assert env.position.legal_actions() == []
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(
    "use", [lambda e: e.step(0), lambda e: e.action_masks(), lambda e: e.position, lambda e: e.render()]
)
def test_nothing_works_before_the_first_reset(use):
    with pytest.raises(ResetNeeded):
        use(make(render_mode="ansi"))


def test_a_start_counts_its_card_in_the_score_and_the_next_game_starts_empty():
    env = make()
    card = {"yahtzee": 50, "fours": 20, "fives": 25, "sixes": 18, "yahtzee_bonuses": 2}
    assert env.reset(options={"card": card})[1]["score"] == 113 + 35 + 200
    assert env.reset()[1]["score"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"card": card_with_open()}, "card is full"),
        ({"card": {"chance": 0}}, "chance"),
        ({"card": {"sevens": 7}}, "sevens"),
        ({"dice": [1, 2, 3, 4, 7]}, "not 7"),
        ({"rolls_left": 3}, "rolls_left"),
    ],
)
def test_a_bad_start_raises_and_changes_nothing(options, message):
    env, other = make(), make()
    env.reset(seed=1)
    other.reset(seed=1)
    with pytest.raises(ValueError, match=message):
        env.reset(seed=2, options=options)
    assert data_equivalence(env.reset(), other.reset(), exact=True)


def test_an_unknown_option_warns():
    with pytest.warns(UserWarning, match="Did you mean 'dice'"):
        make().reset(options={"dise": "11666"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"observation": "vectr"}, "Did you mean 'vector'"),
        ({"on_illegal": "ignore"}, "forfeit, raise"),
        ({"distinct_holds": "no"}, "True or False"),
        ({"rules": "yahtzy"}, "Did you mean 'yatzy'"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**arguments)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_as_the_original_does(clone):
    env = make()
    env.reset()
    env.step(3)
    other = clone(env)
    for action in (0, 40, 1, 2, 3):
        assert data_equivalence(env.step(action), other.step(action), exact=True)
    assert data_equivalence(env.reset(), other.reset(), exact=True)
    assert len(pickle.dumps(env)) < 20_000  # the tables are shared, not copied
