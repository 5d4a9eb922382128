"""`YahtzeeTarget-v0`."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from tests.support import plain
from yahtzee_agents import load


@pytest.mark.parametrize("observation", ["vector", "dict"])
def test_the_environment_is_solitaire_with_the_points_needed_and_one_reward(observation):
    check_env(gymnasium.make("YahtzeeTarget-v0", observation=observation).unwrapped, skip_render_check=True)
    arguments = {"rules": "mini", "observation": observation}
    solitaire = gymnasium.make("Yahtzee-v0", **arguments)
    single = gymnasium.make("YahtzeeTarget-v0", target=30, **arguments)
    batch = gymnasium.make_vec("YahtzeeTarget-v0", 1, target=30, **arguments)
    agent = load("greedy", "mini")
    outcomes = set()
    for seed in range(12):
        for env in (solitaire, single, batch):
            env.reset(seed=seed)
        over = False
        while not over:
            action = agent.predict(solitaire.position.observation())[0]
            usual, _, over, _, info = solitaire.step(action)
            seen, reward, *_ = single.step(action)
            rows, rewards, *_ = batch.step([action])
            needed = max(30 - info["score"], 0)
            if observation == "vector":
                assert seen.tolist() == rows[0].tolist() == pytest.approx([*usual, needed / 95])
            else:
                assert plain(seen) == plain(usual) | {"points_needed": [needed]}
                assert rows["points_needed"].tolist() == [[needed]]
            assert reward == rewards[0] == (over and not needed)
        outcomes.add(reward)
    assert outcomes == {0, 1}
