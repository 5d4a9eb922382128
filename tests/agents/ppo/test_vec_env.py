import gymnasium
import numpy as np
import pytest
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from tests.support import plain
from yahtzee_agents import load
from yahtzee_agents.ppo import make_vec_env


@pytest.mark.parametrize("observation", ["vector", "dict"])
def test_it_matches_stable_baselines_own_loop_over_a_single_game(observation):
    arguments = {"rules": "mini", "observation": observation}
    ours = make_vec_env(1, seed=3, **arguments)
    theirs = DummyVecEnv([lambda: Monitor(gymnasium.make("Yahtzee-v0", **arguments))])
    theirs.seed(3)
    assert plain(ours.reset()) == plain(theirs.reset())
    games = 0
    for actions in np.random.default_rng(0).integers(35, size=(60, 1)):
        assert get_action_masks(ours).tolist() == get_action_masks(theirs).tolist()
        steps = ours.step(actions), theirs.step(actions)
        for *_, (info,) in steps:
            assert info.pop("TimeLimit.truncated", False) is False
            games += info.get("episode", {}).pop("t", None) is not None
        assert plain(steps[0]) == plain(steps[1])
        assert plain(ours.reset_infos) == plain(theirs.reset_infos)
    assert games > 10


@pytest.mark.parametrize("observation", ["vector", "dict"])
def test_stable_baselines_checker_passes_the_single_environment_without_a_warning(preset, observation):
    check_env(gymnasium.make("Yahtzee-v0", rules=preset, observation=observation).unwrapped)


def test_a_seed_gives_the_games_of_the_gymnasium_batch_once():
    env = make_vec_env(5, seed=7)
    first = env.reset().tolist()
    assert first == gymnasium.make_vec("Yahtzee-v0", 5).reset(seed=7)[0].tolist() != env.reset().tolist()


def test_each_finished_game_gets_its_own_episode():
    env, rng = make_vec_env(16, seed=0, rules="mini"), np.random.default_rng(0)
    env.reset()
    totals = np.zeros(16)
    for _ in range(30):
        _, rewards, dones, infos = env.step(rng.integers(35, size=16))
        totals += rewards
        assert [info["score"] for info in infos] == totals.tolist()
        assert [info["episode"]["r"] for info in infos if "episode" in info] == totals[dones].tolist()
        totals[dones] = 0


def test_options_apply_to_all_games_or_to_each_and_to_one_reset():
    env = make_vec_env(2, seed=0)
    env.set_options({"dice": np.array([6, 6, 6, 6, 6])})
    env.reset()
    assert [position.dice for position in env.get_attr("position")] == [(6,) * 5] * 2
    env.set_options([{"card": "ones=3"}, {"card": "twos=4"}])
    env.reset()
    assert [card.total for card in env.get_attr("card")] == [3, 4]
    env.reset()
    assert [card.total for card in env.get_attr("card", 1)] == [0]


def test_attributes_and_methods():
    env = make_vec_env(3, render_mode="rgb_array")
    env.reset()
    assert is_masking_supported(env)
    assert env.get_attr("action_space", [0]) == [gymnasium.spaces.Discrete(45)]
    assert np.shape(env.env_method("action_masks", indices=[0, 2])) == (2, 45)
    assert env.render().shape == (2 * 448, 2 * 768, 3)
    assert not env.has_attr("nothing")
    for use in (env.get_attr, env.env_method, lambda name: env.set_attr(name, 1)):
        with pytest.raises(AttributeError, match="nothing"):
            use("nothing")


def test_sb3_s_evaluation_gives_our_agents_true_scores_under_reward_scaling():
    env = VecNormalize(make_vec_env(100, seed=0), norm_obs=False)
    mean, deviation = evaluate_policy(load("optimal"), env, n_eval_episodes=400)
    assert mean == pytest.approx(254.59, abs=4 * deviation / 400**0.5)
