"""A copy of an environment plays on as the original would, unless it is given a new `np_random`."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

from tests.released.playing_on import play_environment
from yahtzee_env import multiplayer
from yahtzee_env.env import YahtzeeEnv

KINDS = {
    "single": lambda: gymnasium.make("Yahtzee-v0", rules="mini"),
    "target": lambda: gymnasium.make("YahtzeeTarget-v0", rules="mini", target=30, observation="dict"),
    "versus": lambda: gymnasium.make("YahtzeeVersus-v0", rules="mini", reward="points"),
    "wrapped": lambda: gymnasium.make("Yahtzee-v0", rules="mini", max_episode_steps=99),
    "batch": lambda: gymnasium.make_vec("Yahtzee-v0", 3, rules="mini", max_episode_steps=5),
    "target batch": lambda: gymnasium.make_vec("YahtzeeTarget-v0", 3, rules="mini", target=30),
    "versus batch": lambda: gymnasium.make_vec("YahtzeeVersus-v0", 3, rules="mini", seat=1),
    "pettingzoo": lambda: multiplayer.env(3, rules="mini"),
}


def in_mid_game(kind):
    env = KINDS[kind]()
    env.reset(seed=3)
    for action in (32, 1):
        env.step(np.full(3, action) if "batch" in kind else action)
    return env


def next_dice(env, kind):
    if kind == "pettingzoo":
        env.step(0)
        return env.position.dice
    return str(env.step(np.zeros(3, int) if "batch" in kind else 0)[4]["dice"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_or_a_pickle_plays_on_as_the_original_does(kind):
    env = in_mid_game(kind)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    assert [play_environment(one) for one in copies] == [play_environment(env)] * 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickle_names_none_of_the_environment_s_private_parts(kind):
    data = pickle.dumps(in_mid_game(kind))
    assert b"yahtzee_env.simulation" not in data
    assert b"yahtzee_env.encoding" not in data
    pickle.loads(pickle.dumps(KINDS[kind]())).reset()  # before any game, too


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_generator_gives_a_copy_other_dice_from_the_very_next_roll(kind):
    env = in_mid_game(kind)

    def with_generator(seed):
        one = copy.deepcopy(env)
        one.np_random = np.random.default_rng(seed)
        return one

    assert len({next_dice(with_generator(seed), kind) for seed in range(20)}) > 12
    assert play_environment(with_generator(0)) == play_environment(with_generator(0))
    assert play_environment(with_generator(0)) != play_environment(with_generator(1))


@pytest.mark.parametrize("kind", KINDS)
def test_the_same_generator_gives_the_same_game_whatever_came_before(kind):
    env = KINDS[kind]()
    traces = []
    for _ in range(3):
        env.np_random = np.random.default_rng(5)
        env.reset()
        traces.append(play_environment(env))
    assert traces[1:] == traces[:-1]


def test_a_new_generator_changes_the_opponent_s_dice_too():
    env = gymnasium.make("YahtzeeVersus-v0", rules="mini", seat=0, opponent=lambda p: p.legal_actions()[-3])
    env.reset(seed=0)
    scores = set()
    for seed in range(20):
        one = copy.deepcopy(env)
        one.np_random = np.random.default_rng(seed)
        scores.add(one.step(32)[4]["rival_score"])
    assert len(scores) > 1


class Counting(YahtzeeEnv):
    def __init__(self, bonus):
        super().__init__("mini")
        self._bonus = bonus


def test_a_subclass_keeps_its_own_arguments_and_attributes():
    env = Counting(7)
    env.reset(seed=0)
    again = pickle.loads(pickle.dumps(env))
    assert again._bonus == 7
    assert again.position == env.position
