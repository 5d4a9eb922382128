"""`YahtzeeVersus-v0`."""

import hashlib
import pickle
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from tests.support import plain
from yahtzee_agents import load
from yahtzee_env import multiplayer
from yahtzee_env.wrappers import mask_in_observation, regret_in_info

ID = "YahtzeeVersus-v0"


@pytest.mark.parametrize("observation", ["vector", "dict"])
def test_it_passes_gymnasium_s_checker(preset, observation):
    check_env(gymnasium.make(ID, rules=preset, observation=observation), skip_render_check=preset != "mini")


@pytest.mark.slow
@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(("reward", "observation"), [("outcome", "vector"), ("points", "dict")])
def test_it_is_one_seat_of_the_pettingzoo_game(preset, seat, reward, observation):
    greedy, rng = load("greedy", preset), np.random.default_rng(0)
    arguments = {"rules": preset, "reward": reward, "observation": observation}
    env, table = gymnasium.make(ID, opponent=greedy, seat=seat, **arguments), multiplayer.env(**arguments)
    for seed in (3, None):
        (seen, info), earned, over = env.reset(seed=seed), 0, False
        table.reset(seed=seed)
        for agent in table.agent_iter():
            theirs, paid, done, _, _ = table.last()
            if agent != f"player_{seat}":
                table.step(None if done else greedy.predict(table.position.observation())[0])
                continue
            assert plain([seen, info["action_mask"], earned, over]) == plain([*theirs.values(), paid, done])
            assert seen in env.observation_space
            assert info["rival_score"] == table.cards[1 - seat].total
            table.step(action := None if done else rng.integers(env.action_space.n))
            if not done:
                seen, earned, over, _, info = env.step(action)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_batch_plays_as_single_environments_do(mode):
    ours = gymnasium.make_vec(ID, 5, rules="mini", autoreset_mode=mode)
    theirs = gymnasium.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, rules="mini")
    rng, seats = np.random.default_rng(0), set()
    assert plain(ours.reset(seed=[1, 2, 3, 4, 5])) == plain(theirs.reset(seed=[1, 2, 3, 4, 5]))
    for _ in range(40):
        actions = rng.integers(29, 35, 5)
        (*got, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        assert plain([got, info["seat"], info["rival_score"]]) == plain(
            [expected, their_info["seat"], their_info["rival_score"]]
        )
        assert plain(info.get("final_obs", [None])[0]) == plain(their_info.get("final_obs", [None])[0])
        seats |= set(info["seat"])
        if mode is AutoresetMode.DISABLED and got[2].any():
            for env in (ours, theirs):
                env.reset(options={"reset_mask": got[2]})
    assert seats == {0, 1}


def test_seats_alternate_and_the_second_finds_the_first_turn_played():
    env = gymnasium.make(ID, observation="dict")
    starts = [env.reset(seed=0)[0], env.reset()[0], env.reset()[0]]
    assert [(seen["seat"], seen["rival_open_boxes"].sum()) for seen in starts] == [(0, 13), (1, 12), (0, 13)]


def test_the_opponent_is_asked_about_all_its_games_at_once():
    greedy, sizes = load("greedy"), []

    def predict(observations):
        sizes.append(len(observations))
        return greedy.predict(observations)

    env = gymnasium.make_vec(ID, 500, opponent=SimpleNamespace(predict=predict), seat=0)
    env.reset(seed=0)
    env.step(np.full(500, 44))
    assert len(sizes) == 3
    assert sizes[0] == 500


def test_any_agent_can_be_the_opponent_and_one_with_the_long_observation_gets_it():
    greedy, shapes = load("greedy", "mini"), set()

    def predict(observations):
        shapes.add(observations.shape[1:])
        return greedy.predict(observations)

    def first_turn(opponent):
        return gymnasium.make(ID, rules="mini", opponent=opponent, seat=1).reset(seed=4)[0].tolist()

    space = gymnasium.make(ID, rules="mini").observation_space
    assert first_turn(SimpleNamespace(predict=predict, observation_space=space)) == first_turn(greedy)
    assert first_turn(lambda position: greedy.predict(position.observation())[0]) == first_turn(greedy)
    assert shapes == {space.shape}


def test_a_pickle_plays_on_alike_and_the_wrappers_fit():
    env = mask_in_observation(
        regret_in_info(gymnasium.make(ID, rules="mini", opponent=load("to-win", "mini")))
    )
    env.reset(seed=0)
    other = pickle.loads(pickle.dumps(env))
    assert [plain(env.step(action)) for action in (0, 32, 33)] == [plain(other.step(a)) for a in (0, 32, 33)]


def test_it_draws_both_cards():
    env = gymnasium.make(ID, render_mode="ansi", seat=1)
    env.reset(seed=0)
    drawn = env.render()
    assert drawn.count("Total") == 2
    assert drawn.index("Opponent") < drawn.index("> You")


def test_version_0_is_frozen():
    env, digest = gymnasium.make_vec(ID, 4), hashlib.sha256()
    observations, info = env.reset(seed=0)
    for step in range(120):
        actions = [np.flatnonzero(mask)[step * 7 % mask.sum()] for mask in info["action_mask"]]
        observations, rewards, _, _, info = env.step(actions)
        digest.update(
            np.rint(observations * 10_000).astype("<i4").tobytes() + rewards.astype("<i4").tobytes()
        )
    assert digest.hexdigest()[:16] == "f32ee888206e7ade"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seat": 2}, "'alternate', 0 or 1"),
        ({"reward": "win"}, "outcome, points"),
        ({"opponent": "optimal"}, "yahtzee_agents.load"),
        ({"opponent": load("random", "yatzy")}, "loaded for yatzy"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(ID, **arguments)
