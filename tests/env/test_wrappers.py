import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from tests.support import plain
from yahtzee_env import solve
from yahtzee_env.wrappers import mask_in_observation, regret_in_info, reward_at_end

ID = "Yahtzee-v0"


def wrapped(env):
    return mask_in_observation(reward_at_end(regret_in_info(env)), "observations", "mask")


@pytest.mark.parametrize("observation", ["vector", "dict"])
def test_a_game_through_all_three(observation):
    env, bare = (
        wrapped(gymnasium.make(ID, observation=observation)),
        gymnasium.make(ID, observation=observation),
    )
    assert env.reset(seed=1)[1]["regret"] == 0
    bare.reset(seed=1)
    rng, over = np.random.default_rng(0), False
    while not over:
        action, values = int(rng.integers(45)), solve().action_values(bare.position)
        was_open = bare.position.open_boxes
        seen, reward, over, _, info = env.step(action)
        expected, _, _, _, bare_info = bare.step(action)
        if bare_info["illegal_action"]:
            (box,) = set(was_open) - set(bare.position.open_boxes)
            action = 32 + bare.rules.boxes.index(box)
        assert plain(seen) == plain({"observations": expected, "mask": bare_info["action_mask"]})
        assert seen in env.observation_space
        assert reward == over * bare.card.total
        assert info["regret"] == pytest.approx(values.max() - values[action], abs=1e-8)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_a_wrapped_environment_passes_the_checker_and_can_be_copied_and_made_again():
    env = wrapped(gymnasium.make(ID, rules="mini"))
    check_env(env)
    env.reset(seed=0)
    other, again = copy.deepcopy(env), gymnasium.make(env.spec)
    again.reset(seed=0)
    assert plain(env.step(33)) == plain(other.step(33)) == plain(again.step(33))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("inner", ["compiled", "sync"])
def test_a_wrapped_batch_is_a_batch_of_wrapped_games(mode, inner):
    def sync(*wrappers):
        return gymnasium.make_vec(ID, 6, "sync", {"autoreset_mode": mode}, wrappers, rules="mini")

    batch = sync() if inner == "sync" else gymnasium.make_vec(ID, 6, rules="mini", autoreset_mode=mode)
    ours, theirs, rng = wrapped(batch), sync(wrapped), np.random.default_rng(0)
    assert ours.observation_space == theirs.observation_space
    seeds, paid = list(range(6)), 0
    assert plain(ours.reset(seed=seeds)) == plain(theirs.reset(seed=seeds))
    for step in range(60):
        actions = rng.integers(28, 35, 6)
        (*got, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        assert plain(got) == plain(expected)
        assert info["regret"].tolist() == their_info["regret"].tolist()
        for game in np.flatnonzero(their_info.get("_final_obs", [])):
            assert plain(info["final_obs"][game]) == plain(their_info["final_obs"][game])
            assert info["final_info"]["regret"][game] == their_info["final_info"]["regret"][game]
        paid += got[1].sum()
        again = got[2] * (mode is AutoresetMode.DISABLED) | (np.arange(6) == step % 11)
        if again.any():
            first, second = (env.reset(options={"reset_mask": again})[0] for env in (ours, theirs))
            assert plain(first) == plain(second)
    assert paid > 0


def test_misuse_is_named():
    with pytest.raises(ValueError, match="must differ"):
        mask_in_observation(gymnasium.make(ID), "x", "x")
    with pytest.raises(ValueError, match="Expected an environment"):
        reward_at_end(ID)
