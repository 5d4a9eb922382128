"""The games on the learner's device are the compiled batch's, move for move."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from yahtzee_agents.ppo import make_vec_env
from yahtzee_agents.ppo.games import DeviceGames, HostGames, branch, spread_over_the_turns
from yahtzee_env import ArrayGame
from yahtzee_env.encoding import seeding


def started(n_envs, **arguments):
    env = make_vec_env(n_envs, 5, **arguments)
    env.reset()
    return env


@given(st.integers(0, 2**64 - 1), st.integers(0, 2**40))
def test_keys_branch_in_torch_as_they_do_in_python(key, index):
    signed = torch.from_numpy(np.array([key], np.uint64).astype(np.int64))
    assert branch(signed, torch.tensor([index])).item() % 2**64 == seeding.branch(key, index)


@pytest.mark.parametrize(
    "arguments", [{"rules": "official"}, {"rules": "maxi-yatzy"}, {"rules": "mini", "target": 9}]
)
def test_both_kinds_give_the_same_observations_rewards_and_episodes(arguments):
    on_host = HostGames(started(32, **arguments), "cpu")
    on_device = DeviceGames(
        started(32, **arguments), ArrayGame(**arguments, backend="torch", autoreset=True), 60
    )
    for games in (on_host, on_device):
        spread_over_the_turns(games, seed=1)
    torch.manual_seed(0)
    for _ in range(60):
        observations, masks = on_host.observe()
        torch.testing.assert_close(on_device.observe(), (observations, masks), rtol=0, atol=0)
        actions = (torch.rand(masks.shape) * (masks + 0.8) / 1.8 + torch.rand(masks.shape)).argmax(dim=1)
        torch.testing.assert_close(on_device.step(actions), on_host.step(actions), rtol=0, atol=0)
    episodes = on_device.episodes()
    assert len(episodes) > 32
    assert episodes == [{"r": each["r"], "l": each["l"]} for each in on_host.episodes()]


@pytest.mark.parametrize("arguments", [{}, {"opponent": None}], ids=["alone", "in a match"])
def test_spreading_leaves_an_equal_share_of_the_games_at_each_turn(arguments):
    games = HostGames(started(26, **arguments), "cpu")
    spread_over_the_turns(games, seed=0)
    open_boxes = games.observe()[0][:, :13].sum(dim=1)
    assert sorted(open_boxes.tolist()) == sorted([*range(1, 14)] * 2)
    assert (games.state()["length"] == 13 - open_boxes.numpy()).all()
