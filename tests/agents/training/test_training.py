import json
import re

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tests.support import ROOT, TINY, curves
from yahtzee_agents import evaluate, ppo
from yahtzee_agents.config import Config
from yahtzee_agents.recipes import read_config
from yahtzee_agents.weights import Weights


def train(yahtzee, *arguments):
    code, out, err = yahtzee("train", *arguments, "--json")
    assert code == 0, err
    return json.loads(out)


def test_a_short_run_beats_the_best_published_agent_and_leaves_a_whole_folder(yahtzee, tmp_path):
    result = train(
        yahtzee, "--out", tmp_path, "--steps", "1M", "--set", "threads=1", "--set", "validations=4"
    )
    assert result["expected_score"] > 245  # greedy has 217, and the best published agent 241.8
    assert result["steps"] == 999_424  # whole rollouts
    assert result["expected_score"] == evaluate(tmp_path, result["games"], result["seed"])["expected_score"]
    overrides = [("steps", "1M"), ("threads", "1"), ("validations", "4")]
    assert read_config(str(tmp_path / "config.yaml")) == read_config("default", overrides)

    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    curve = events.Scalars("validation/expected_score")
    assert len(curve) == 4
    assert curve[-1].step == result["steps"] == Weights.load(tmp_path / "last.safetensors").header.steps
    assert (
        max(curve, key=lambda point: point.value).step
        == Weights.load(tmp_path / "best.safetensors").header.steps
    )
    assert events.Scalars("rollout/ep_rew_mean")[-1].value > 200
    assert min(point.value for point in events.Scalars("train/learning_rate")) > 0


@pytest.mark.parametrize("recipe", ["model-free", "baseline", "yatzy"])
def test_every_recipe_learns(yahtzee, tmp_path, recipe):
    quick = ["--set", "threads=1", "--set", "validations=1", "--set", "evaluation_games=500"]
    result = train(yahtzee, recipe, "--out", tmp_path, "--steps", "150k", *quick)
    assert result["expected_score"] > 120  # random has under 50


def test_a_run_shorter_than_a_rollout_gets_one_shorter_rollout(yahtzee, tmp_path):
    assert train(yahtzee, "--out", tmp_path, *TINY, "--steps", "40")["steps"] == 32


def test_every_preset_trains(yahtzee, tmp_path, preset):
    result = train(yahtzee, "--rules", preset, "--out", tmp_path, *TINY)
    assert (result["rules"], result["steps"], result["illegal_moves"]) == (preset, 256, 0)


def test_runs_get_new_folders_and_the_seed_decides_the_weights(yahtzee, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [train(yahtzee, "--seed", seed, *TINY)["run"] for seed in (1, 1, 2)]
    assert [(tmp_path / folder).name for folder in folders] == ["default", "default-2", "default-3"]
    first, again, other = (
        Weights.load(tmp_path / f / "last.safetensors").tensors["action_net.weight"] for f in folders
    )
    assert first.tolist() == again.tolist() != other.tolist()


def test_the_solver_s_verdicts_do_not_change_what_is_learned(yahtzee, tmp_path):
    for count in (1, 4):
        train(yahtzee, "--out", tmp_path / str(count), *TINY, "--set", f"validations={count}")
    rarely, often = (Weights.load(tmp_path / name / "last.safetensors").tensors for name in "14")
    assert all(rarely[name].tolist() == often[name].tolist() for name in rarely)


def test_progress_goes_to_standard_error_and_the_next_steps_to_standard_output(yahtzee, tmp_path):
    _, out, err = yahtzee("train", "--rules", "mini", "--out", tmp_path / "my run", *TINY)
    assert "256 of 256 steps, score " in err
    assert f'yahtzee watch "{(tmp_path / "my run").as_posix()}" --rules mini' in out


def test_the_folder_may_be_at_home_or_share_a_built_in_agent_s_name(yahtzee, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert train(yahtzee, "--out", "~/run", *TINY)["run"] == str(tmp_path / "home" / "run")
    assert "yahtzee evaluate ./optimal\n" in yahtzee("train", "--out", "optimal", *TINY)[1]


def test_a_diverging_run_stops_with_a_message(yahtzee, tmp_path):
    code, _, err = yahtzee("train", "--out", tmp_path, *TINY, "--set", "learning_rate=1e30")
    assert code == 2
    assert "Lower learning_rate" in err


def test_python_trains_as_the_command_does(yahtzee, tmp_path):
    typed = train(yahtzee, "--out", tmp_path / "typed", *TINY)
    called = ppo.train(tmp_path / "typed" / "config.yaml", tmp_path / "called", evaluation_games=20)
    assert (called.keys(), called["expected_score"]) == (typed.keys(), typed["expected_score"])
    with pytest.raises(ValueError, match="Did you mean 'learning_rate'"):
        ppo.train(lr=1)


def test_tensorboard_gets_the_settings_and_the_curves_that_the_docs_explain(yahtzee, tmp_path):
    train(yahtzee, "--out", tmp_path, *TINY, "--steps", "1024", "--set", "gamma=0.75")
    manual = (ROOT / "docs" / "training.md").read_text(encoding="utf-8").partition("## TensorBoard")[2]
    assert set(curves(tmp_path)) == set(re.findall(r"`((?:validation|train|rollout|time)/\w+)`", manual))
    start = EventAccumulator(str(tmp_path / "tensorboard")).Reload().PluginTagToContent("hparams")
    settings = HParamsPluginData.FromString(start["_hparams_/session_start_info"]).session_start_info.hparams
    assert (settings.keys(), settings["gamma"].number_value) == (Config.model_fields.keys(), 0.75)
