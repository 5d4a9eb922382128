import json
import re

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tests.support import ROOT, TINY, curves, tensors
from yahtzee_agents import evaluate, ppo
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.ppo.games import DeviceGames
from yahtzee_agents.training.preflight import decided
from yahtzee_agents.training.tasks import task_for
from yahtzee_env import Position, solve
from yahtzee_env.solver import induction
from yahtzee_env.solver.judges import solution_for

pytestmark = pytest.mark.slow


def train(yahtzee, *arguments):
    code, out, err = yahtzee("train", *arguments, "--json")
    assert code == 0, err
    return json.loads(out)


def test_a_short_run_beats_the_best_published_agent_and_leaves_a_whole_folder(yahtzee, tmp_path):
    settings = ["--set", "threads=1", "--set", "validations=4", "--set", "evaluation_games=2000"]
    result = train(yahtzee, "--out", tmp_path, "--steps", "1M", *settings)
    assert result["expected_score"] > 245  # greedy has 217, and the best published agent 241.8
    assert result["steps"] == 999_424  # whole rollouts
    assert "n_envs: 1024\nn_steps: 8\nbatch_size: 1024\n" in (tmp_path / "config.yaml").read_text()
    assert result["expected_score"] == evaluate(tmp_path, result["games"], result["seed"])["expected_score"]
    overrides = [("steps", "1M"), ("threads", "1"), ("validations", "4"), ("evaluation_games", "2000")]
    assert read_config(str(tmp_path / "config.yaml")) == decided(read_config("default", overrides))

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


def test_every_preset_trains(yahtzee, tmp_path, quick_preset):
    result = train(yahtzee, "--rules", quick_preset, "--out", tmp_path, *TINY)
    assert result["rules"] == quick_preset
    assert result["steps"] == 256
    assert result["illegal_moves"] == 0


def test_runs_get_new_folders_and_the_seed_decides_the_weights(yahtzee, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [train(yahtzee, "--seed", seed, *TINY)["run"] for seed in (1, 1, 2)]
    assert [(tmp_path / folder).name for folder in folders] == ["default", "default-2", "default-3"]
    first, again, other = (
        Weights.load(tmp_path / f / "last.safetensors").tensors["action_net.weight"] for f in folders
    )
    assert first.tolist() == again.tolist() != other.tolist()


def test_how_often_a_run_is_validated_does_not_change_what_is_learned(yahtzee, tmp_path):
    for count in (1, 4):
        train(yahtzee, "--out", tmp_path / str(count), *TINY, "--set", f"validations={count}")
    assert tensors(tmp_path / "1" / "last.safetensors") == tensors(tmp_path / "4" / "last.safetensors")


def with_true_and_false_solvers(yahtzee, folder, monkeypatch, *arguments):
    """Train twice, the second time with a value table of noise. Returns each run's weights and result."""

    def noise(rules, shape):
        return np.random.default_rng(0).uniform(0, 300, shape)

    runs = []
    for name in ("true", "false"):
        try:
            result = train(yahtzee, *arguments, "--out", folder / name, *TINY, "--set", "validations=4")
        finally:
            solution_for.cache_clear()
        runs.append((tensors(folder / name / "last.safetensors"), result))
        monkeypatch.setenv("YAHTZEE_CACHE_DIR", str(folder / "cache"))
        monkeypatch.setattr(induction, "card_values", noise)
    return runs


@pytest.mark.parametrize("recipe", [["default"], ["baseline"], ["versus", "--set=opponent=self"]], ids=str)
def test_a_false_solver_changes_the_verdicts_and_nothing_that_is_learned(
    yahtzee, tmp_path, monkeypatch, recipe
):
    (weights, result), (other_weights, other) = with_true_and_false_solvers(
        yahtzee, tmp_path, monkeypatch, *recipe
    )
    assert result["optimal_score"] != other["optimal_score"]
    assert weights == other_weights


def test_that_check_catches_a_learner_that_is_rewarded_by_the_solver(yahtzee, tmp_path, monkeypatch):
    honest_step = DeviceGames.step

    def taught_step(games, actions):
        positions = [Position.from_observation(vector) for vector in games.observe()[0]]
        values = solve().action_values(positions)[np.arange(len(actions)), actions]
        rewards, dones = honest_step(games, actions)
        return rewards + torch.tensor(values).float() / 1000, dones

    monkeypatch.setattr(DeviceGames, "step", taught_step)
    (weights, _), (other_weights, _) = with_true_and_false_solvers(yahtzee, tmp_path, monkeypatch)
    assert weights != other_weights


@pytest.mark.parametrize("recipe", ["default", "baseline", "versus"])
def test_a_changed_activation_stops_the_run_before_any_weights_are_saved(
    yahtzee, tmp_path, monkeypatch, recipe
):
    for activation in (torch.nn.SiLU, torch.nn.Tanh):
        monkeypatch.setattr(activation, "forward", lambda module, x: x.relu())
    code, _, err = yahtzee("train", recipe, "--out", tmp_path, *TINY)
    assert code == 2
    assert "NumPy copy no longer agrees" in err
    assert [path.name for path in tmp_path.glob("*.safetensors")] == ["checkpoint.safetensors"]


def test_validation_plays_the_torch_policy(monkeypatch):
    task = task_for(Config(rules="mini", n_envs=8, batch_size=8, validation_games=50, device="cpu"))
    model = task.make_learner()
    before = task.validate(model)["validation/expected_score"]
    last_action_first = torch.arange(35.0)
    monkeypatch.setattr(model.policy, "_logits", lambda seen: last_action_first.expand(len(seen.rolls), -1))
    assert task.validate(model)["validation/expected_score"] != before


@pytest.mark.parametrize(
    ("recipe", "odds"), [("default", "used the odds"), ("model-free", "did not use the odds")]
)
def test_the_output_says_which_weights_were_scored_and_whether_they_used_the_odds(
    yahtzee, tmp_path, recipe, odds
):
    trained = yahtzee("train", recipe, "--out", tmp_path, *TINY)[1]
    best, last = (
        yahtzee("evaluate", agent, "--games", 2)[1] for agent in (tmp_path, tmp_path / "last.safetensors")
    )
    compared = yahtzee("compare", "random", tmp_path, "--games", 2)[1]
    for out in (trained, best, compared):
        assert "the run's best by validation" in out
    assert "the run's last, after 256 steps" in last
    for out in (trained, best, last, compared):
        assert f"{odds} of the dice" in out
        assert "Regret is the expected points" in out


def test_progress_goes_to_standard_error_and_the_next_steps_to_standard_output(yahtzee, tmp_path):
    _, out, err = yahtzee("train", "--rules", "mini", "--out", tmp_path / "my run", *TINY)
    assert "256 of 256 steps, score " in err
    assert f'yahtzee watch "{(tmp_path / "my run").as_posix()}"\n' in out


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
    assert called.keys() == typed.keys()
    assert called["expected_score"] == typed["expected_score"]
    with pytest.raises(ValueError, match="Did you mean 'learning_rate'"):
        ppo.train(lr=1)


def test_tensorboard_gets_the_settings_and_the_curves_that_the_docs_explain(yahtzee, tmp_path):
    train(yahtzee, "--out", tmp_path, *TINY, "--steps", "1024", "--set", "gamma=0.75")
    manual = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8").partition("## TensorBoard")[2]
    assert set(curves(tmp_path)) == set(re.findall(r"`((?:validation|train|rollout|time)/\w+)`", manual))
    start = EventAccumulator(str(tmp_path / "tensorboard")).Reload().PluginTagToContent("hparams")
    settings = HParamsPluginData.FromString(start["_hparams_/session_start_info"]).session_start_info.hparams
    assert settings.keys() == Config.model_fields.keys()
    assert settings["gamma"].number_value == 0.75
