"""What 0.1.0 stored still opens, and plays on as it did then. tests/data/README.md lists the samples."""

import json
import pickle
import shutil
import sys

import gymnasium
import pytest
import safetensors.numpy
from gymnasium.envs.registration import EnvSpec

from tests.released import playing_on
from tests.support import DATA, curves, plain
from yahtzee_agents import load
from yahtzee_env import Card, Position, Rules

PLAYED_ON = json.loads((DATA / "played-on.json").read_bytes())
EXPORTS = [("solitaire", {}), ("versus", {"opponent": None}), ("target", {"target": 40})]


def unpickled(name):
    return pickle.loads((DATA / "pickles-format-1" / f"{name}.pickle").read_bytes())


def test_pickled_rules_cards_and_positions_equal_new_ones():
    stored, rules = unpickled("plain"), Rules("mohtzee", full_house=25)
    card = Card.of("fours=8,yahtzee=50", rules)
    assert stored["rules"] == rules
    assert str(stored["rules"]) == "mohtzee,full_house=25"
    assert stored["card"] == card
    assert stored["q_table"][Position.of(card, "11666", 1)] == 1.5


def test_a_pickled_game_plays_on():
    assert playing_on.play_game(unpickled("plain")["game"]) == PLAYED_ON["game"]


def test_a_pickled_solution_values_pickled_positions():
    stored = unpickled("plain")
    values = stored["solution"].action_values(stored["positions"])
    assert values.max(axis=1) == pytest.approx(PLAYED_ON["positions"], abs=1e-6)


@pytest.mark.parametrize("name", PLAYED_ON["environments"])
def test_a_pickled_environment_plays_on_from_mid_game(name):
    assert playing_on.play_environment(unpickled(name)) == PLAYED_ON["environments"][name]


@pytest.mark.parametrize("name", PLAYED_ON["specs"])
def test_a_spec_makes_the_same_environment(name):
    spec = EnvSpec.from_json((DATA / "specs-format-1" / f"{name}.json").read_text())
    env = gymnasium.make_vec(spec) if name == "batch" else gymnasium.make(spec)
    env.reset(seed=1)
    assert playing_on.play_environment(env) == PLAYED_ON["specs"][name]


@pytest.mark.parametrize("opened_by", ["MaskablePPO.load", "load"])
@pytest.mark.parametrize(("name", "env_arguments"), EXPORTS)
def test_an_exported_zip_plays_the_same_moves(name, env_arguments, opened_by):
    from sb3_contrib import MaskablePPO

    from yahtzee_agents.ppo import make_vec_env

    path = DATA / "exports-format-1" / f"{name}.zip"
    model = load(path, "mini") if opened_by == "load" else MaskablePPO.load(path)
    env = make_vec_env(4, 0, rules="mini", **env_arguments)
    assert playing_on.moves_in_whole_games(model, env) == PLAYED_ON["exports"][name]


def test_a_run_against_its_past_selves_goes_on_from_its_games_to_its_end(yahtzee, tmp_path, monkeypatch):
    from yahtzee_agents.training.learner_state import state_of
    from yahtzee_agents.training.trainer import Trainer

    run = shutil.copytree(DATA / "versus-run-format-1", tmp_path / "run")
    stored = safetensors.numpy.load_file(run / "checkpoint.safetensors")
    states = []
    update = Trainer.update
    monkeypatch.setattr(
        Trainer, "update", lambda t: states.append(plain(state_of(t.model) | t.task.state())) or update(t)
    )
    result = json.loads(yahtzee("train", "--resume", run, "--json")[1])
    assert states[0] == plain(stored)
    assert result["steps"] == PLAYED_ON["versus-run"]["steps"]


def test_a_run_for_a_target_goes_on_to_its_end_on_the_same_frozen_policy(yahtzee, tmp_path):
    run = shutil.copytree(DATA / "target-run-format-1", tmp_path / "run")
    before = safetensors.numpy.load_file(run / "checkpoint.safetensors")
    result = json.loads(yahtzee("train", "--resume", run, "--json")[1])
    after = safetensors.numpy.load_file(run / "checkpoint.safetensors")
    assert result["steps"] == 512
    assert result["target"] == 40
    assert after["policy/action_net.own"].tolist() == before["policy/action_net.own"].tolist()
    assert before["optimizer/race_curve_net.bias/step"] == 10
    assert after["optimizer/race_curve_net.bias/step"] == 16


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="Python 3.11 pickled the callback")
def test_a_run_s_callback_goes_on_with_its_state(yahtzee, tmp_path):
    run = shutil.copytree(DATA / "callback-run-format-1", tmp_path / "run")
    assert yahtzee("train", "--resume", run, "--trust")[0] == 0
    logged = curves(run)
    assert logged["train/rollouts"] == [(384, 6), (448, 7), (512, 8)]
    assert logged["train/calls"][-1] == (512, 32)
    assert logged["train/clip_range"][-1] == (512, 0.125)
