"""The shipped agents, and what the README says of them."""

import re

import pytest

from tests.support import ROOT
from yahtzee_agents import evaluate, load
from yahtzee_agents.configuration.recipes import read_config, validated
from yahtzee_agents.evaluation.duels import play_duel
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players.loading import pretrained_file
from yahtzee_agents.ppo import make_vec_env
from yahtzee_agents.training.export import as_sb3_model
from yahtzee_agents.training.warm_start import with_network_of

SHIPPED = [
    ("ppo", "official", "gpu", {}),
    ("ppo", "yatzy", "gpu", {"steps": "1000M", "actor_layers": "256,256", "critic_layers": "256,256"}),
    ("ppo", "maxi-yatzy", "gpu", {"actor_layers": "384,256", "critic_layers": "384,256"}),
    ("ppo-to-win", "official", "versus", {}),
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "row", "floor"), [("official", "`ppo`:", 254.55), ("yatzy", "`ppo` under `yatzy`", 248.4)]
)
def test_the_readme_s_score_is_true(rules, row, floor):
    lines = (ROOT / "README.md").read_text(encoding="utf-8").splitlines()
    (claimed,) = (float(re.search(r"([\d.]+) ±", line)[1]) for line in lines if line.startswith(f"| {row}"))
    result = evaluate("ppo", 5000, seed=1, rules=rules)
    assert result["expected_score_error"] < 0.003
    assert result["expected_score"] == pytest.approx(claimed, abs=3 * result["expected_score_error"])
    assert claimed >= floor


@pytest.mark.parametrize(("name", "rules", "recipe_name", "settings"), SHIPPED)
def test_the_file_is_small_and_says_how_it_was_made(name, rules, recipe_name, settings):
    path = pretrained_file(name, rules)
    recipe = read_config(recipe_name, [("rules", rules), *settings.items()])
    header = Weights.load(path).header
    assert path.stat().st_size < 6_000_000
    # The file records what `auto` chose. Muon's momentum was 0.95 before it became a setting.
    automatic = {"threads", "precision", "device"} - recipe.model_fields_set
    stored = validated({"momentum": 0.95} | header.config | dict.fromkeys(automatic, "auto"))
    # `ppo-to-win` began from an earlier `ppo`, whose network it keeps.
    assert stored == with_network_of(Weights.load(path) if recipe.start_from else None, recipe).sized()
    assert stored.start_from == ("ppo" if name == "ppo-to-win" else "")
    assert 0.9 * recipe.steps < header.steps <= recipe.steps
    assert re.fullmatch("[0-9a-f]{40}", header.commit)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "rules"), [shipped[:2] for shipped in SHIPPED])
def test_numpy_picks_the_moves_of_the_torch_policy(name, rules):
    model, copy = as_sb3_model(Weights.load(pretrained_file(name, rules))), load(name, rules)
    env = make_vec_env(128, 0, rules=rules, **({"opponent": load("optimal")} if name == "ppo-to-win" else {}))
    observations = env.reset()
    for _ in range(45):
        actions, _ = model.predict(observations, deterministic=True, action_masks=env.action_masks())
        assert copy.predict(observations)[0].tolist() == actions.tolist()
        observations = env.step(actions)[0]


def test_the_rules_boxes_choose_the_weights():
    assert str(load("ppo", "free-joker").trained_under) == "official"
    assert str(load("ppo", "yatzy,upper_bonus=0").trained_under) == "yatzy"
    with pytest.raises(ValueError, match="train with rules='mini'"):
        load("ppo", "mini")
    with pytest.raises(ValueError, match=r"train with rules='yatzy', and then .* versus .* start_from="):
        load("ppo-to-win", "yatzy")


@pytest.mark.slow
def test_ppo_to_win_plays_for_points_alone_and_gives_up_points_to_win_in_a_match():
    alone = evaluate("ppo-to-win", 2000)
    assert alone["expected_score"] == pytest.approx(254.476, abs=3 * alone["expected_score_error"])
    ours, theirs = play_duel(load("ppo-to-win"), load("ppo"), 2000, seed=1)["mean_scores"]
    assert theirs - 10 < ours < theirs
