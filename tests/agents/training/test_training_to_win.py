"""Runs with an `opponent`."""

import json
import signal

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from tests.support import DATA, TINY, curves, tensors
from yahtzee_agents import evaluate, load, ppo
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.evaluation.duels import play_duel
from yahtzee_agents.training.signals import Stopped
from yahtzee_agents.training.train import begin, resume

pytestmark = pytest.mark.slow

SMALL = {"rules": "mini", "threads": 1, "validations": 1, "validation_games": 20, "evaluation_games": 20}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    layers = {"actor_layers": [32, 32], "critic_layers": [32, 32], "n_envs": 256, "batch_size": 512}
    return ppo.train(out=tmp_path_factory.mktemp("start"), steps=150_000, **layers, **SMALL)["run"]


@pytest.fixture(scope="module")
def trained(start, tmp_path_factory):
    settings = {
        "opponent": "random",
        "steps": 150_000,
        "n_envs": 256,
        "batch_size": 1024,
        "temperature": 5,
        "final_temperature": 1,
    }
    return ppo.train("versus", tmp_path_factory.mktemp("versus"), start_from=start, **settings, **SMALL)[
        "run"
    ]


def test_it_learns_to_win_more_and_alone_plays_as_it_began(start, trained):
    """Against a weak rival, a few safe points beat the most points."""
    before, after = (
        play_duel(load(run, "mini"), load("random", "mini"), 40_000, 1) for run in (start, trained)
    )
    errors = np.hypot(before["win_share_error"], after["win_share_error"])
    assert after["win_share"] > before["win_share"] + 3 * errors
    assert evaluate(trained, 100, rules="mini") == evaluate(start, 100, rules="mini")


def test_numpy_and_the_export_play_as_the_torch_policy(yahtzee, trained, tmp_path):
    assert yahtzee("export", trained, tmp_path / "model.zip")[0] == 0
    env, copy = ppo.make_vec_env(200, 0, rules="mini", opponent=None), load(trained, "mini")
    model, rebuilt = (
        MaskablePPO.load(tmp_path / "model.zip", env, n_steps=2),
        load(tmp_path / "model.zip", "mini"),
    )
    observations = env.reset()
    for _ in range(20):
        actions, _ = model.predict(observations, deterministic=True, action_masks=env.action_masks())
        assert (
            copy.predict(observations)[0].tolist()
            == rebuilt.predict(observations)[0].tolist()
            == actions.tolist()
        )
        assert model.policy.predict_values(torch.tensor(observations)).abs().max() <= 1.0001
        observations, _, _, infos = env.step(actions)
    assert {"seat", "rival_score"} <= infos[0].keys()
    assert model.learn(400).num_timesteps == 400
    with pytest.raises(ValueError, match="games of 2 players"):
        evaluate(rebuilt, 2)


def test_the_shipped_recipe_runs_and_logs_its_win_share(yahtzee, tmp_path):
    code, out, err = yahtzee("train", "versus", "--out", tmp_path, *TINY, "--json")
    assert code == 0, err
    assert "win share" in err, err
    dueled = json.loads(yahtzee("duel", tmp_path, "optimal", "--games", 20, "--json")[1])
    assert json.loads(out)["win_share"] == dueled["win_share"]
    assert len(curves(tmp_path)["validation/win_share"]) == 1
    assert "Win share" in yahtzee("train", "--resume", tmp_path)[1]


@pytest.mark.parametrize("opponent", ["self", "random"])
def test_a_stopped_run_ends_with_the_same_weights(start, tmp_path, opponent):
    sizes = {"steps": 64 * 12, "n_envs": 16, "n_steps": 4, "batch_size": 32, "learning_rate": 0.05}
    ppo.train("versus", tmp_path / "whole", start_from=start, opponent=opponent, **SMALL, **sizes)
    config = read_config(str(tmp_path / "whole" / "config.yaml"))
    for stage, steps in ((begin, 64 * 3), (resume, 64 * 10)):
        with pytest.raises(Stopped):
            stage(
                config,
                tmp_path / "run",
                lambda p, at=steps: p.steps == at and signal.raise_signal(signal.SIGINT),
            )
    resume(config, tmp_path / "run")
    assert tensors(tmp_path / "run" / "last.safetensors") == tensors(tmp_path / "whole" / "last.safetensors")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["start_from="], "opponent needs start_from"),
        (["opponent=optimall"], "'opponent': Unknown agent"),
        ([f"start_from={DATA / 'mlp-format-1.safetensors'}"], "policy: yahtzee"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(yahtzee, tmp_path, settings, message):
    code, _, err = yahtzee("train", "versus", "--out", tmp_path / "run", *(f"--set={s}" for s in settings))
    assert code == 2
    assert message in err
    assert not (tmp_path / "run").exists()
