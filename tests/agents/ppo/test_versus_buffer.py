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
import pytest
import torch

from yahtzee_agents.ppo.buffer import Step, Valued
from yahtzee_agents.ppo.policy import Features
from yahtzee_agents.ppo.versus_buffer import VersusBuffer
from yahtzee_env.encoding.observation import Layout

ENV = gymnasium.make("YahtzeeVersus-v0", rules="mini", seat=0)
OUR_TOTAL, RIVAL_TOTAL = 58, -1  # their places in the vector
HOLD, BOX = 0, 32


class LeadCritic:
    layout = Layout.of(ENV.rules)

    def values_and_averages(self, vectors, keeps=None):
        lead = 100 * (vectors[:, OUR_TOTAL] - vectors[:, RIVAL_TOTAL])
        return Valued(lead, lead)


def observation(ours, theirs):
    vectors = ENV.reset(seed=0)[0][None]
    vectors[0, [OUR_TOTAL, RIVAL_TOTAL]] = ours / 100, theirs / 100
    return torch.tensor(vectors)


def filled(seen, actions, dones, average_rolls):
    """A buffer with a step for each but the last of the observations that were `seen`."""
    buffer = VersusBuffer(gae_lambda=0.5, gamma=1, n_envs=len(seen[0]), average_rolls=average_rolls)
    zeros = torch.zeros(len(seen[0]))
    steps = [
        Step(Features(*[vectors] * 5), vectors, zeros, action, zeros, zeros, zeros, done)
        for vectors, action, done in zip(seen[:-1], actions, dones, strict=True)
    ]
    buffer.fill(LeadCritic(), steps, list(map(LeadCritic().values_and_averages, seen)), seen[-1])
    return buffer


def finished_buffer(average_rolls, box_ends_the_game=False):
    seen = [observation(*totals) for totals in ((0, 0), (0, 0), (20, 30), (20, 30))]
    dones = torch.tensor([[False], [box_ends_the_game], [False]])
    return filled(seen, torch.tensor([[HOLD], [BOX], [HOLD]]), dones, average_rolls)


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
    numbers = torch.arange(8).reshape(4, 2)
    seen = [torch.cat([observation(number, 0) for number in row]) for row in numbers.tolist()]
    batches = list(filled(seen, numbers[:3], torch.zeros(3, 2, dtype=bool), False).get(3))
    assert sorted(torch.cat([batch.actions for batch in batches]).tolist()) == [*range(6)]
    for batch in batches:
        assert (100 * batch.inputs.vectors[:, OUR_TOTAL]).tolist() == pytest.approx(batch.actions.tolist())
