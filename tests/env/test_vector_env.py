import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

from tests.support import card_with_open, plain

LAST_TURN = {"card": card_with_open("chance"), "dice": "12346"}


def make(n=3, **arguments):
    return gymnasium.make_vec("Yahtzee-v0", n, **arguments)


@pytest.mark.parametrize("observation", ["vector", "dict"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_batch_matches_gymnasium_s_own_loop_over_single_games(mode, observation):
    arguments = {"rules": "mini", "observation": observation}
    ours = make(4, autoreset_mode=mode, **arguments)
    theirs = make(4, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **arguments)
    assert ours.metadata["autoreset_mode"] is mode
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    ours, theirs, rng, ends = DictInfoToList(ours), DictInfoToList(theirs), np.random.default_rng(0), 0
    assert plain(ours.reset(seed=[5, 1, 5, 9])) == plain(theirs.reset(seed=[5, 1, 5, 9]))
    for _ in range(100):
        actions = rng.integers(35, size=4)
        step = ours.step(actions)
        assert plain(step) == plain(theirs.step(actions))
        assert step[0] in ours.observation_space
        ends += step[2].sum()
        if mode is AutoresetMode.DISABLED and step[2].any():
            resets = [plain(env.reset(options={"reset_mask": step[2]})) for env in (ours, theirs)]
            assert resets[0] == resets[1]
    assert ends > 20


def test_a_slot_s_games_do_not_depend_on_the_batch_s_size():
    small, large = make(2), make(9)
    small.reset(seed=3)
    large.reset(seed=3)
    for step in range(100):
        assert small.step([step % 45] * 2)[0].tolist() == large.step([step % 45] * 9)[0][:2].tolist()


def test_a_seed_of_none_in_a_list_lets_that_slot_go_on():
    env, other = make(2), make(2)
    first, _ = env.reset(seed=[1, 2])
    other.reset(seed=[1, 2])
    assert env.reset(seed=[1, None])[0].tolist() == [first[0].tolist(), other.reset()[0][1].tolist()]


def test_gymnasium_s_statistics_see_whole_games():
    env, games = RecordEpisodeStatistics(make(rules="mini")), 0
    env.reset(seed=0)
    for _ in range(40):
        *_, ended, _, info = env.step(env.action_space.sample())
        if ended.any():
            assert info["episode"]["r"][ended].tolist() == info["score"][ended].tolist()
            games += 1
    assert games


def test_next_step_ignores_a_finished_game_s_action_and_starts_an_empty_card():
    env = make(on_illegal="raise")
    env.reset(options=LAST_TURN)
    assert env.step([44, 44, 0])[2].tolist() == [True, True, False]
    _, rewards, ended, _, info = env.step([0, 33, 0])
    assert rewards.tolist() == [0, 0, 0]
    assert not ended.any()
    assert not info["illegal_action"].any()
    assert [len(card.open_boxes) for card in env.cards] == [13, 13, 1]


def test_with_autoreset_disabled_a_finished_game_must_be_reset():
    env = make(autoreset_mode="disabled")
    env.reset(options=LAST_TURN)
    ended = env.step([0, 44, 0])[2]
    with pytest.raises(ResetNeeded, match="Game 1"):
        env.step([0, 0, 0])
    options = {"reset_mask": ended, "card": {"ones": 3}}
    env.reset(options=options)
    assert [len(card.open_boxes) for card in env.cards] == [1, 12, 1]
    assert "reset_mask" in options


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 44, 32], "Game 2: .*box is filled"),
        ([0, 0, 45], "Game 2: action 45"),
        ([0, -1, 0], "Game 1: action -1"),
        ([0, 0], "Expected 3"),
        ([0.0, 0.0, 0.5], "float64"),
    ],
)
def test_a_step_that_raises_changes_no_game(actions, message):
    env = make(on_illegal="raise")
    env.reset(seed=0, options=LAST_TURN)
    other = copy.deepcopy(env)
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    assert data_equivalence(env.step([0, 0, 0]), other.step([0, 0, 0]), exact=True)


def test_every_call_returns_new_arrays():
    env = make()
    kept = [env.reset(seed=0), env.step([0, 0, 32]), env.action_masks(), list(env.positions.states)]
    before = plain(kept)
    env.step([33, 33, 33])
    assert plain(kept) == before


def test_a_pickled_batch_plays_on_as_the_original_does():
    env = make(rules="mini")
    env.reset()
    other = pickle.loads(pickle.dumps(env))
    for _ in range(30):
        assert data_equivalence(env.step([1, 2, 33]), other.step([1, 2, 33]), exact=True)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: make(0), "num_envs"),
        (lambda: make(10**12), "needs about"),
        (lambda: make(autoreset_mode="samestp"), "Did you mean 'same-step'"),
        (lambda: make().reset(seed=[1, 2]), "each of 3"),
        (lambda: make().reset(seed=-1), "seed must be"),
        (lambda: make().reset(options={"reset_mask": [1, 0, 0]}), "3 booleans"),
    ],
)
def test_bad_arguments_are_refused(use, message):
    with pytest.raises(ValueError, match=message):
        use()


def test_a_step_before_the_first_reset_raises():
    with pytest.raises(ResetNeeded):
        make().step([0, 0, 0])


@pytest.mark.parametrize("name", ["action_masks", "position", "card", "rules", "action_space", "render"])
def test_call_answers_as_gymnasium_s_own_loop_does(name):
    envs = make(render_mode="ansi"), make(render_mode="ansi", vectorization_mode="sync")
    for env in envs:
        env.reset(seed=[1, 2, 3])
    assert plain(envs[0].call(name)) == plain(envs[1].call(name))
