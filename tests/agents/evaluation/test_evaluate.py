import math
from types import SimpleNamespace

import numpy as np
import pytest

from yahtzee_agents import evaluate, load
from yahtzee_agents.evaluation import rollouts
from yahtzee_agents.tabletop.judged_game import play_judged_game
from yahtzee_env import solve


@pytest.mark.slow
def test_optimal_has_no_regret_and_a_raw_mean_within_four_errors_of_the_optimum(quick_preset):
    result = evaluate("optimal", games=4000, seed=1, rules=quick_preset)
    assert result["expected_score"] == result["optimal_score"]
    assert result["expected_score_error"] == result["illegal_moves"] == 0
    assert abs(result["mean_score"] - result["optimal_score"]) < 4 * result["mean_score_error"]


@pytest.mark.slow
def test_optimal_s_deviation_and_rates_are_the_published_ones():
    games = 20_000
    result = evaluate("optimal", games, seed=2, rules="free-joker")
    assert result["standard_deviation"] == pytest.approx(59.6117, abs=2)  # four errors, given the skew
    for name, rate in [("upper_bonus", 0.6812), ("yahtzee", 0.3374), ("yahtzee_bonus", 0.08245)]:
        assert result[f"{name}_rate"] == pytest.approx(rate, abs=4 * math.sqrt(rate * (1 - rate) / games))


def test_greedy_is_near_the_reference():
    result = evaluate("greedy", games=10_000, seed=3)
    margin = 4 * result["expected_score_error"]
    assert 217.3 - margin < result["expected_score"] < 219.1 + margin


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_the_breakdowns_add_up_and_both_means_agree(name):
    result = evaluate(name, games=5000, seed=4)
    regret, boxes = result["optimal_score"] - result["expected_score"], result["boxes"].values()
    assert sum(box["mean_regret"] for box in boxes) == pytest.approx(regret)
    assert sum(result["regret_by_decision"].values()) == pytest.approx(regret)
    bonuses = (
        result["mean_score"] - sum(box["mean_points"] for box in boxes) - 35 * result["upper_bonus_rate"]
    )
    assert 100 * result["yahtzee_bonus_rate"] - 1e-9 <= bonuses <= 130 * result["yahtzee_bonus_rate"] + 1e-9
    errors = result["mean_score_error"] + result["expected_score_error"]
    assert abs(result["mean_score"] - result["expected_score"]) < 4 * errors


def test_one_game_is_the_game_that_watch_shows():
    result, moves = evaluate("greedy", games=1, seed=5), play_judged_game([load("greedy")], 5)
    card, by_turn = moves[-1].card_after, {}
    for move in moves:
        by_turn.setdefault(move.card.open_boxes, []).append(move)
    lost = {card.rules.boxes[turn[-1].action - 32]: sum(m.regret for m in turn) for turn in by_turn.values()}
    assert result["mean_score"] == card.total
    assert {name: box["mean_points"] for name, box in result["boxes"].items()} == card.filled
    assert {name: box["mean_regret"] for name, box in result["boxes"].items()} == pytest.approx(lost)
    assert result["mean_score_error"] is None


def test_the_error_is_the_standard_error_of_the_games_played():
    totals = [n * evaluate("greedy", n, seed=6)["mean_score"] for n in range(1, 6)]
    scores = np.diff(totals, prepend=0)  # each longer evaluation adds one game to the same ones
    assert evaluate("greedy", 5, seed=6)["mean_score_error"] == pytest.approx(scores.std(ddof=1) / 5**0.5)


@pytest.mark.parametrize("name", ["greedy", "random"])
def test_the_games_do_not_depend_on_the_batch_size(monkeypatch, name):
    whole = evaluate(name, games=100, seed=7)
    monkeypatch.setattr(rollouts, "CHUNK", 7)
    pieces = evaluate(name, games=100, seed=7)
    for key in ("mean_score", "expected_score", "expected_score_error"):
        assert pieces[key] == pytest.approx(whole[key], abs=1e-9)


def test_a_seed_fixes_even_the_random_agent():
    assert (
        evaluate("random", 50, seed=8)
        == evaluate(load("random"), 50, seed=8)
        != evaluate("random", 50, seed=9)
    )


def test_a_function_and_a_model_are_judged_like_the_agent_that_they_copy():
    greedy = load("greedy", "mini")
    expected = evaluate(greedy, 20)
    assert evaluate(SimpleNamespace(predict=greedy.predict), 20, rules="mini") == expected
    function = evaluate(lambda position: greedy.predict(position.observation())[0], 20, rules="mini")
    assert function == expected | {"mode": "as the function returns"}


def test_illegal_moves_are_counted_and_charged_as_their_forfeits():
    result = evaluate(lambda position: 0, games=2000, rules="mini")
    assert result["illegal_moves"] == 3 * 2000
    assert result["expected_score"] < solve("mini").expected_score - 20
    errors = result["mean_score_error"] + result["expected_score_error"]
    assert abs(result["mean_score"] - result["expected_score"]) < 4 * errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games must be"),
        ({"seed": -1}, "seed must be"),
        ({"rules": "yatzy"}, "loaded for official, not yatzy"),
        ({"agent": 3}, "Expected an agent"),
        ({"agent": lambda position: "keep 6"}, "one whole-number action"),
        ({"agent": lambda position: 45}, "from 0 to 44"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        evaluate(**{"agent": load("random")} | arguments)
