"""The shipped agents, and what the README says of them."""

import re

import pytest

from tests.support import ROOT
from yahtzee_agents import evaluate, load
from yahtzee_agents.loading import PRETRAINED
from yahtzee_agents.ppo import make_vec_env
from yahtzee_agents.ppo.exporting import stock_model
from yahtzee_agents.recipes import read_config, validated
from yahtzee_agents.weights import Weights

RECIPES = {"official": "champion", "yatzy": "yatzy"}


@pytest.mark.parametrize(
    ("rules", "row", "floor"), [("official", "`ppo`:", 254.3), ("yatzy", "`ppo` under", 247.84)]
)
def test_the_readme_s_score_is_true(rules, row, floor):
    lines = (ROOT / "README.md").read_text(encoding="utf-8").splitlines()
    (claimed,) = (float(re.search(r"([\d.]+) ±", line)[1]) for line in lines if line.startswith(f"| {row}"))
    result = evaluate("ppo", 20_000, seed=1, rules=rules)
    assert result["expected_score_error"] < 0.01
    assert result["expected_score"] == pytest.approx(claimed, abs=3 * result["expected_score_error"])
    assert claimed >= floor


@pytest.mark.parametrize("rules", PRETRAINED)
def test_the_file_is_small_and_says_how_it_was_made(rules):
    header, recipe = Weights.load(PRETRAINED[rules]).header, read_config(RECIPES[rules])
    assert PRETRAINED[rules].stat().st_size < 5_000_000
    assert validated(header.config) == recipe
    assert recipe.start_from == ""
    assert 0.9 * recipe.steps < header.steps <= recipe.steps
    assert re.fullmatch("[0-9a-f]{40}", header.commit)


@pytest.mark.parametrize("rules", PRETRAINED)
def test_numpy_picks_the_moves_of_the_torch_policy(rules):
    model, twin = stock_model(Weights.load(PRETRAINED[rules])), load("ppo", rules)
    env = make_vec_env(128, 0, rules=rules)
    observations = env.reset()
    for _ in range(45):
        actions, _ = model.predict(observations, deterministic=True, action_masks=env.action_masks())
        assert twin.predict(observations)[0].tolist() == actions.tolist()
        observations = env.step(actions)[0]


def test_the_rules_boxes_choose_the_weights():
    assert str(load("ppo", "free-joker").trained_under) == "official"
    assert str(load("ppo", "yatzy,upper_bonus=0").trained_under) == "yatzy"
    with pytest.raises(ValueError, match="yahtzee train --rules mini"):
        load("ppo", "mini")
