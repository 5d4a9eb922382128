"""What a user's `predict` is given, and what a user is told who gives a network instead."""

import gymnasium
import numpy as np
import pytest
import torch

from yahtzee_agents import duel, evaluate, load, text_agent
from yahtzee_agents.tabletop.judged_game import play_judged_game
from yahtzee_env import solve


def by_the_card(position, card):
    """Takes the first legal action when its score is even, and else the last."""
    return position.legal_actions()[-(card.total % 2)]


class ByScores:
    """The same, for a batch."""

    def predict(self, observations, action_masks, scores):
        assert scores.shape == (len(observations),)
        last = action_masks.shape[1] - 1 - action_masks[:, ::-1].argmax(axis=1)
        return np.where(scores % 2, last, action_masks.argmax(axis=1))


class OneAtATime:
    def predict(self, observation, scores, positions):
        return positions.legal_actions()[-(int(scores) % 2)]


class Remembering(ByScores):
    def predict(self, observations, action_masks, scores, state):
        return super().predict(observations, action_masks, scores), "a state"


@pytest.mark.parametrize("model", [ByScores, OneAtATime, Remembering])
@pytest.mark.parametrize("keywords", [{}, {"start": {"card": "full_house=25"}}, {"target": 40}])
def test_predict_gets_each_game_s_score_so_far(model, keywords):
    ours, expected = (
        evaluate(one, 40, 0, "mini", per_game=True, **keywords) for one in (model(), by_the_card)
    )
    assert ours["scores"] == expected["scores"]


def test_predict_gets_its_own_scores_in_a_match():
    def played(agent):
        env = gymnasium.make("YahtzeeVersus-v0", rules="mini", opponent=agent)
        rival_scores = []
        for seed in range(8):
            env.reset(seed=seed)
            rival_scores += [env.step(box)[-1]["rival_score"] for box in (32, 33, 34)]
        watched = play_judged_game([load("greedy", "mini"), load(agent, "mini")], 0)
        return (
            rival_scores,
            [move.action for move in watched],
            duel(agent, "greedy", 20, 0, "mini")["mean_scores"],
        )

    assert played(ByScores()) == played(by_the_card)


def test_where_no_score_is_known_none_is_made_up():
    with pytest.raises(ValueError, match="plays by its score so far"):
        evaluate(ByScores(), rules="mini", exact=True)
    observation, _ = gymnasium.make("YahtzeeTarget-v0", rules="mini", target=40).reset(seed=0)
    with pytest.raises(ValueError, match="An observation has no score"):
        load(ByScores(), "mini").predict(observation)


def test_predict_gets_the_positions_that_its_observations_show():
    class Asking:
        def predict(self, observations, positions):
            assert np.array_equal(observations[-1], positions[-1].observation())
            return solve("mini").best_action(positions)

    result = evaluate(Asking(), rules="mini", exact=True)
    assert result["mean_score"] == pytest.approx(result["optimal_score"])


def test_our_own_keywords_go_neither_to_kwargs_nor_to_the_observations_place():
    greedy = load("greedy", "mini")

    class PassingOn:
        def predict(self, positions, **keywords):
            return greedy.predict(positions, **keywords)

    assert evaluate(PassingOn(), 9, rules="mini")["mean_score"] == evaluate(greedy, 9)["mean_score"]


@pytest.mark.parametrize(
    "agent", [torch.nn.Linear(78, 45), lambda observation: (observation @ np.ones((78, 45))).argmax()]
)
def test_a_network_or_a_function_of_observations_is_told_what_to_give(agent):
    with pytest.raises(ValueError, match=r"give an object with predict\(observations, action_masks\)"):
        evaluate(agent, 2)


class ForMini:
    def predict(self, observations, action_masks):
        return np.where(action_masks, observations @ np.ones((58, 35)), -1).argmax(axis=-1)


@pytest.mark.parametrize(
    "agent", [ForMini(), lambda position: ForMini().predict(position.observation(), True)]
)
def test_a_network_for_another_card_is_pointed_to_rules(agent):
    with pytest.raises(ValueError, match=r"matmul.*If it learned other rules, give them as `rules`"):
        evaluate(agent, 2)
    assert evaluate(agent, 2, rules="mini")["games"] == 2


def test_an_agent_that_has_made_moves_gets_no_advice_with_its_exception():
    with pytest.raises(ValueError, match=r"ZeroDivisionError.*yahtzee_bonus=False\)\.$"):
        evaluate(lambda position: 0 // position.rolls_left, 2)


@pytest.mark.parametrize("exact", [False, True])
def test_many_forfeits_are_pointed_to_the_mask(exact):
    def about_masks(agent):
        return [text for text in evaluate(agent, 9, rules="mini", exact=exact)["warnings"] if "mask" in text]

    (warning,) = about_masks(lambda position: 0)
    assert "forfeits 100% of its turns" in warning
    assert "action_masks" in warning
    assert about_masks(ForMini()) == []


def test_a_language_model_has_no_mask_to_be_pointed_to():
    result = evaluate(text_agent(lambda prompt: "?"), 2, rules="mini")
    assert result["illegal_moves"] == 6
    assert "mask" not in str(result["warnings"])
