import gymnasium
import numpy as np
import pytest
from scipy import stats

from tests.support import DATA, card_with_open
from yahtzee_agents import load
from yahtzee_env import Card, Position

RUN = DATA / "run-format-1"


def observed(rules="official", **options):
    return gymnasium.make("Yahtzee-v0", rules=rules).reset(seed=0, options=options)


def test_optimal_looks_ahead_and_greedy_does_not():
    observation, _ = observed(dice="16666", rolls_left=0)
    assert load("optimal").predict(observation) == (32 + 5, None)  # sixes, for 24 and the upper bonus
    assert load("greedy").predict(observation) == (32 + 6, None)  # the first of three boxes that give 25


def test_greedy_rolls_again_when_that_scores_more_this_turn():
    observation, _ = observed(card=card_with_open("chance"), dice="12456")
    assert load("greedy").predict(observation)[0] == 0b11000  # with two rolls left, a die is worth 4.25


def test_among_equal_moves_the_lowest_action_wins():
    observation, _ = observed(card=card_with_open("yahtzee"), dice="12345")
    assert load("optimal").predict(observation)[0] == 0  # keeping any one die is as good as keeping none


def test_random_plays_each_legal_action_equally_and_follows_its_seed():
    observation, info = observed(dice="11666")
    batch = np.tile(observation, (5000, 1))
    actions, _ = load("random", seed=1).predict(batch)
    counts = np.bincount(actions, minlength=45)
    assert np.flatnonzero(counts).tolist() == np.flatnonzero(info["action_mask"]).tolist()
    assert stats.chisquare(counts[counts > 0]).pvalue > 1e-3
    assert actions.tolist() == load("random", seed=1).predict(batch)[0].tolist()


@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize("name", ["random", "greedy", "optimal", RUN])
def test_predict_works_out_the_mask_through_whole_games(name, deterministic):
    agent, env = load(name, seed=0), gymnasium.make_vec("Yahtzee-v0", 50)
    observations, info = env.reset(seed=0)
    for _ in range(60):
        actions, _ = agent.predict(observations, deterministic=deterministic)
        assert info["action_mask"][np.arange(50), actions].all()
        observations, *_, info = env.step(actions)


@pytest.mark.parametrize("name", ["random", "greedy", "optimal", RUN])
def test_predict_keeps_to_a_given_mask_and_suits_the_single_environment(name):
    env = gymnasium.make("Yahtzee-v0", on_illegal="raise")
    action, _ = load(name).predict(env.reset(seed=0)[0], action_masks=np.arange(45) == 43)
    env.step(action)
    assert list(env.card.filled) == ["yahtzee"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"observation": observed("yatzy")[0]}, "environment's rules"),
        ({"observation": observed()[0] - 0.5}, "Do not normalise"),
        ({"observation": Position.of(Card.of(), "11666")}, "position.observation"),
        ({"observation": observed()}, "unpack reset"),
        ({"observation": observed()[0], "action_masks": np.ones(47)}, "must have shape"),
        ({"observation": observed()[0], "action_masks": np.zeros(45)}, "allows no action"),
    ],
)
def test_predict_refuses_what_does_not_fit(arguments, message):
    with pytest.raises(ValueError, match=message):
        load("greedy").predict(**arguments)
