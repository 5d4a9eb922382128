"""`VersusBuffer`'s removal of the rival's luck, on one game of three steps that is worked by hand.

The critic here is a stand-in: a position's value is the player's lead in points, whatever the dice.

    step  our move     our total  rival's total  value before  value after  of which the rival's turn
    0     a hold       0          0              0             0            0
    1     20 in a box  20         30             0             -10          -30
    2     a hold       20         30             -10           -10          0

No step has a reward, so the temporal differences are 0, -10 and 0. Without the rival's turn, they are 0, 20
and 0. With a discount of 1 and a lambda of 0.5, each step also takes half of the next one's advantage.
"""

import gymnasium
import numpy as np
import pytest
import torch

from yahtzee_agents.ppo.versus import FrozenFeatures, VersusBuffer
from yahtzee_env.encoding.observation import Layout

ENV = gymnasium.make("YahtzeeVersus-v0", rules="mini", seat=0)
OUR_TOTAL, RIVAL_TOTAL = 58, -1  # their places in the vector
HOLD, BOX = 0, 32


class LeadCritic:
    layout = Layout.of(ENV.rules)

    def frozen_features(self, obs):
        return obs if isinstance(obs, FrozenFeatures) else FrozenFeatures(obs, obs, obs, obs)

    def predict_values(self, obs):
        vectors = self.frozen_features(obs).own
        return 100 * (vectors[:, OUR_TOTAL] - vectors[:, RIVAL_TOTAL])

    def values_and_averages(self, obs, odds, keeps):
        return self.predict_values(obs), self.predict_values(obs)


def observation(ours, theirs):
    vectors = ENV.reset(seed=0)[0][None]
    vectors[0, [OUR_TOTAL, RIVAL_TOTAL]] = ours / 100, theirs / 100
    return vectors


def finished_buffer(average_rolls, box_ends_the_game=False):
    buffer = VersusBuffer(
        3,
        ENV.observation_space,
        ENV.action_space,
        "cpu",
        gae_lambda=0.5,
        gamma=1,
        average_rolls=average_rolls,
    )
    steps = [((0, 0), HOLD, True), ((0, 0), BOX, False), ((20, 30), HOLD, box_ends_the_game)]
    for totals, action, starts_a_game in steps:
        seen, zero = observation(*totals), torch.zeros(1)
        buffer.policy_inputs(LeadCritic(), seen)
        buffer.add(seen, np.array([action]), np.zeros(1), np.array([starts_a_game]), zero, zero)
    buffer.finish(LeadCritic(), observation(20, 30), np.array([False]))
    return buffer


def test_the_rival_s_turn_is_left_out_of_the_advantages():
    assert finished_buffer(average_rolls=True).advantages[:, 0] == pytest.approx([10, 20, 0], abs=1e-4)


def test_without_average_rolls_it_stays_in():
    assert finished_buffer(average_rolls=False).advantages[:, 0] == pytest.approx([-5, -10, 0], abs=1e-4)


def test_the_critic_s_targets_keep_it():
    assert finished_buffer(average_rolls=True).returns[:, 0] == pytest.approx([-5, -10, -10], abs=1e-4)


def test_a_new_game_s_cards_are_not_taken_for_a_rival_s_turn():
    buffer = finished_buffer(average_rolls=True, box_ends_the_game=True)
    assert buffer.advantages[:, 0] == pytest.approx([0, 0, 0], abs=1e-4)


def test_a_minibatch_pairs_each_step_with_its_own_features():
    steps, games = 3, 2
    buffer = VersusBuffer(steps, ENV.observation_space, ENV.action_space, "cpu", n_envs=games)
    for numbers in np.arange(steps * games).reshape(steps, games):
        seen, zeros = np.vstack([observation(number, 0) for number in numbers]), torch.zeros(games)
        buffer.policy_inputs(LeadCritic(), seen)
        buffer.add(seen, numbers, np.zeros(games), np.zeros(games), zeros, zeros)
    buffer.finish(LeadCritic(), seen, np.zeros(games))
    (batch,) = buffer.get()
    assert 100 * batch.observations.own[:, OUR_TOTAL].numpy() == pytest.approx(batch.actions.numpy()[:, 0])
