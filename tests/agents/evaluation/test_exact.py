"""Exact evaluation, against a plain recursion, published figures, and played games."""

import random
from collections import Counter
from functools import cache

import numpy as np
import pytest

from tests.support import DATA
from yahtzee_agents import evaluate, load
from yahtzee_env import Card, Position, solve
from yahtzee_env.dice import KEEP_NONE, dice_tables


def whimsical(position):
    """Any action, legal or not, fixed by the position."""
    return hash((position.dice, position.rolls_left, len(position.open_boxes[0]))) % 35


def by_recursion(agent, rules):
    """The distribution of the score, from `Position.outcomes` alone."""

    @cache
    def to_come(position):
        action = agent(position)
        if action not in position.legal_actions(distinct_holds=False):
            boxes = [a for a in position.legal_actions() if a >= 32]
            action = min(boxes, key=lambda a: position.outcomes(a)[0][1])
        shares = np.zeros(96)
        for odds, reward, after in position.outcomes(action):
            shares += odds * np.roll(to_come(after) if after else np.eye(96)[0], int(reward))
        return shares

    starts = (Position.of(Card.of(rules=rules), roll) for roll in dice_tables(5).rolls)
    return sum(
        odds * to_come(start) for odds, start in zip(dice_tables(5).odds[KEEP_NONE], starts, strict=True)
    )


@pytest.mark.slow
def test_the_distribution_is_that_of_a_plain_recursion():
    result, expected = evaluate(whimsical, rules="mini", exact=True), by_recursion(whimsical, "mini")
    assert result["distribution"] == pytest.approx(np.trim_zeros(expected, "b").tolist(), abs=1e-12)
    assert result["mean_score"] == pytest.approx(expected @ np.arange(96))
    assert result["expected_score"] == pytest.approx(result["mean_score"])
    assert result["games"] is None
    assert result["seed"] is None
    assert result["expected_score_error"] == 0


@pytest.mark.slow
def test_perfect_play_has_the_published_distribution():
    """Verhoeff's figures. Equally good moves can differ in spread, so the deviation's last digit is free."""
    result = evaluate("optimal", rules="free-joker", exact=True)
    shares = np.array(result["distribution"])
    assert round(result["mean_score"], 7) == 254.5896095
    assert result["standard_deviation"] == pytest.approx(59.6117, abs=0.0005)
    assert result["median_score"] == 248
    assert len(shares) - 1 == 1575
    assert round(shares.sum(), 12) == 1
    rates = result["upper_bonus_rate"], result["yahtzee_rate"], shares[250:].sum(), shares[300:].sum()
    assert np.round(rates, 4).tolist() == [0.6812, 0.3374, 0.4837, 0.1433]
    assert round(result["yahtzee_bonus_rate"], 5) == 0.08245


@pytest.mark.slow
@pytest.mark.parametrize("name", ["greedy", "optimal"])
def test_the_short_cut_for_built_in_agents_plays_their_moves(name):
    agent = load(name, "mini")
    asked = evaluate(lambda p: agent.predict(p.observation())[0], rules="mini", exact=True)
    assert evaluate(agent, exact=True) | {"mode": ""} == asked | {"mode": ""}


def first_box(position):
    return 32 + position.rules.boxes.index(position.open_boxes[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "rules"),
    [(whimsical, "mini"), ("greedy", "mini"), (first_box, "official"), (first_box, "yatzy")],
)
def test_every_figure_agrees_with_played_games(agent, rules):
    games = 4000
    exact, played = evaluate(agent, rules=rules, exact=True), evaluate(agent, games, 1, rules)
    for key in ("mean_score", "expected_score"):
        assert played[key] == pytest.approx(exact[key], abs=4 * played[f"{key}_error"])
    margin = 5 * played["expected_score_error"] + 0.1
    for key in ("regret_by_turn", "regret_by_decision"):
        assert played[key] == pytest.approx(exact[key], abs=margin)
    for name, box in exact["boxes"].items():
        assert played["boxes"][name]["mean_regret"] == pytest.approx(box["mean_regret"], abs=margin)
        assert played["boxes"][name]["mean_points"] == pytest.approx(box["mean_points"], abs=1.3)
        assert played["boxes"][name]["scored_rate"] == pytest.approx(box["scored_rate"], abs=0.032)
    assert played["illegal_moves"] / games == pytest.approx(exact["illegal_moves"], abs=0.06)
    gap = solve(rules).expected_score - exact["mean_score"]
    assert sum(box["mean_regret"] for box in exact["boxes"].values()) == pytest.approx(gap)


def remembering():
    seen = Counter()

    def agent(position):
        seen[position.dice] += 1
        return position.legal_actions()[-1 if seen[position.dice] > 2 else 0]

    return agent


def rarely_random():
    rng = random.Random(0)
    return lambda position: position.legal_actions()[-1 if rng.random() < 0.01 else 0]


@pytest.mark.parametrize(
    ("agent", "keywords"),
    [
        ("random", {}),
        (DATA / "run-format-1", {"sample": True, "rules": "official"}),
        (remembering(), {}),
        (rarely_random(), {}),
    ],
)
def test_an_agent_that_depends_on_more_than_the_position_is_refused(agent, keywords):
    with pytest.raises(ValueError, match="depends on the position alone"):
        evaluate(agent, exact=True, **{"rules": "mini"} | keywords)


def test_rules_whose_scores_would_not_fit_are_refused_at_once():
    with pytest.raises(ValueError, match="under 4 GB"):
        evaluate("greedy", rules="official,yahtzee_bonus=1000", exact=True)


def test_progress_rises_to_one():
    shares = []
    evaluate("greedy", rules="mini", exact=True, progress=shares.append)
    assert shares == sorted(set(shares))
    assert shares[-1] == 1


def test_the_command_prints_the_exact_figures(yahtzee):
    result = evaluate("greedy", rules="mini", exact=True)
    out = yahtzee("evaluate", "greedy", "--rules", "mini", "--exact")[1]
    assert f"{result['mean_score']:.4f}" in out
    assert f"median {result['median_score']}, deviation {result['standard_deviation']:.2f}" in out
