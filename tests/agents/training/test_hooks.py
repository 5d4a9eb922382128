"""What each of a user's hooks is given, and what it changes in a run."""

from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback

from tests.agents.training.hook_files import ALL, SMALL
from tests.support import curves, tensors
from yahtzee_agents import duel, load
from yahtzee_agents.ppo import train
from yahtzee_env import Card, Position

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_a_folder_with_hooks")]


@pytest.mark.parametrize("key", ALL)
def test_each_hook_changes_what_is_learned(key):
    train(out="plain", **SMALL)
    train(out="hooked", **SMALL, **{key: ALL[key]})
    assert tensors("hooked/last.safetensors") != tensors("plain/last.safetensors")


def test_hooks_that_change_nothing_give_the_weights_of_a_run_without_them():
    class Idle(BaseCallback):
        def _on_step(self):
            return True

    train(out="plain", **SMALL)
    train(out="hooked", **SMALL, reward=lambda points, *_: points, starts=lambda *_: None, callback=Idle)
    assert tensors("hooked/last.safetensors") == tensors("plain/last.safetensors")


def test_a_run_to_win_builds_on_a_network_of_its_own_and_takes_a_reward():
    alone = train(out="first", **SMALL, actor=ALL["actor"])
    settings = SMALL | {"start_from": "first", "opponent": "self", "trust": True}
    plain = train(out="plain", **settings)
    train(out="shaped", **settings, reward=lambda outcomes, *_: -outcomes)
    assert tensors("shaped/last.safetensors") != tensors("plain/last.safetensors")
    assert plain["expected_score"] == alone["expected_score"]
    assert duel("plain", "first", 20, trust=True)["games"] == 20


def test_reward_gets_each_move_with_the_observation_that_it_led_to():
    steps = []

    def reward(*arrays):
        steps.append([array.copy() for array in arrays])
        arrays[1][:] = 0  # which must not reach the learner
        return arrays[0]

    train(out="run", **SMALL, reward=reward)
    train(out="plain", **SMALL)
    assert tensors("run/last.safetensors") == tensors("plain/last.safetensors")
    moves = list(zip(*map(np.concatenate, zip(*steps, strict=True)), strict=True))
    assert len(moves) == 512
    for points, before, action, after, done in moves:
        outcomes = Position.from_observation(before, "mini").outcomes(action)
        following = None if done else Position.from_observation(after, "mini")
        assert (points, following) in [outcome[1:] for outcome in outcomes]
        assert after[:3].any() != done  # a full card has no open box


def test_starts_begins_every_training_game_as_progress_runs_from_0_to_1_but_no_validation():
    shares = []
    seen = []

    def starts(rng, progress):
        shares.append(progress)
        return {"card": {"large_straight": 40}, "rolls_left": 0}

    def reward(points, observations, *_):
        seen.extend(Position.from_observation(row, "mini").open_boxes for row in observations)
        return points

    result = train(out="run", **SMALL, starts=starts, reward=reward)
    assert all("large_straight" not in boxes for boxes in seen)
    assert shares == sorted(shares)
    assert shares[0] == 0
    assert 0.9 < shares[-1] <= 1
    assert result["boxes"]["large_straight"]["mean_points"] < 20
    assert curves(Path("run"))["validation/expected_score"][-1][1] < 40


def test_a_callback_sees_one_run_and_may_end_it():
    events = []

    class Watcher(BaseCallback):
        def _on_training_start(self):
            events.append(("start", self.locals["total_timesteps"]))

        def _on_step(self):
            assert (
                len(self.locals["infos"]) == len(self.locals["rewards"]) == len(self.locals["new_obs"]) == 16
            )
            return self.num_timesteps < 100

        def _on_training_end(self):
            events.append(("end", self.model.num_timesteps))

    result = train(out="run", **SMALL, callback=Watcher())
    assert events == [("start", 512), ("end", 128)]
    assert result["steps"] == 128
    assert "ended the run after 128 steps" in result["warnings"][-1]
    assert train(resume="run", trust=True)["steps"] == 128


def test_a_callback_may_train_a_network_of_its_own_and_read_the_buffer_and_the_games():
    class Predictor(BaseCallback):
        def _on_training_start(self):
            self.network = torch.nn.Linear(58, 1)
            self.optimizer = torch.optim.SGD(self.network.parameters(), lr=0.01)
            self.losses = []

        def _on_step(self):
            scores = [card.total for card in self.training_env.get_attr("card")]
            loss = (self.network(torch.tensor(self.locals["new_obs"]))[:, 0] - torch.tensor(scores)).square()
            self.optimizer.zero_grad()
            loss.mean().backward()
            self.optimizer.step()
            self.losses.append(loss.mean().item())
            return True

        def _on_rollout_end(self):
            self.logger.record("train/mean_return", np.mean(self.model.rollout_buffer.returns))

    callback = Predictor()
    train(out="run", **SMALL, callback=callback)
    assert len(callback.losses) == 32
    assert callback.network.weight.grad.any()
    assert len(curves(Path("run"))["train/mean_return"]) == 8


def test_a_learned_value_is_in_points_whatever_the_network():
    train(out="run", **SMALL, critic=ALL["critic"], learning_rate=1e-9)
    position = Position.of(Card.of(rules="mini"), "12346")
    assert load("run", trust=True).value(position) == pytest.approx(45, abs=3)  # its first guess is 15 a turn
