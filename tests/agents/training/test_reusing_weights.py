"""A trained agent as the start of a new run, and as a Stable-Baselines3 model."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from tests.support import DATA, TINY
from yahtzee_agents import evaluate, load
from yahtzee_agents.configuration.recipes import read_config, validated
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.ppo import make_vec_env
from yahtzee_agents.ppo.policies import load_weights
from yahtzee_agents.training.tasks import task_for

pytestmark = pytest.mark.slow

RUN, MLP = DATA / "run-format-1", DATA / "mlp-format-1.safetensors"


@pytest.mark.parametrize(("average_rolls", "agent"), [(True, RUN), (True, "ppo"), (False, MLP)])
def test_a_new_run_takes_an_agent_s_network_and_weights(yahtzee, tmp_path, average_rolls, agent):
    gently = ["--set", f"start_from={agent}", "--set", "learning_rate=1e-9"]
    code, _, err = yahtzee("train", f"--set=average_rolls={average_rolls}", "--out", tmp_path, *TINY, *gently)
    assert code == 0, err
    assert evaluate(tmp_path, 50)["expected_score"] == pytest.approx(evaluate(agent, 50)["expected_score"])
    assert read_config(str(tmp_path / "config.yaml")).start_from == str(agent)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["start_from=optimal"], "'start_from': optimal has no weights"),
        (["start_from=runs/nowhere"], "'start_from': Unknown agent"),
        ([f"start_from={RUN}", "rules=yatzy"], "whose card differs"),
        ([f"start_from={RUN}", "actor_layers=32"], "'actor_layers': the weights in start_from have [16, 8]"),
    ],
)
def test_a_start_that_cannot_work_is_refused_before_anything_is_written(yahtzee, tmp_path, settings, message):
    code, _, err = yahtzee("train", "--out", tmp_path / "run", *(f"--set={setting}" for setting in settings))
    assert code == 2, err
    assert message in err, err
    assert not (tmp_path / "run").exists()


def test_a_run_whose_start_has_changed_before_its_first_checkpoint_says_so(yahtzee, tmp_path):
    (tmp_path / "config.yaml").write_text("start_from: ppo\nactor_layers: [256, 256]\nsteps: 256")
    code, _, err = yahtzee("train", "--resume", tmp_path)
    assert code == 2, err
    assert "start_from has changed" in err


@pytest.mark.parametrize("source", [RUN / "best.safetensors", MLP], ids=["yahtzee", "mlp"])
def test_an_export_opens_in_the_stock_class_plays_alike_and_learns_on(yahtzee, tmp_path, source):
    assert yahtzee("export", source, tmp_path / "model.zip")[0] == 0
    env = make_vec_env(8, 0)
    model = MaskablePPO.load(tmp_path / "model.zip", env, n_steps=8)
    assert evaluate(model, 50) == evaluate(load(source), 50)

    weights = Weights.load(source)
    original, observations = (
        task_for(validated(weights.header.config)).make_learner(),
        torch.tensor(env.reset()),
    )
    load_weights(original.policy, weights.tensors)
    with torch.no_grad():
        points = original.policy.predict_values(observations) / original.config.reward_scale
        np.testing.assert_allclose(model.policy.predict_values(observations), points, rtol=1e-4, atol=1e-3)
    assert model.learn(64).num_timesteps == 64


def test_an_export_overwrites_nothing(yahtzee, tmp_path):
    (tmp_path / "model.zip").write_text("mine")
    code, _, err = yahtzee("export", RUN, tmp_path / "model.zip")
    assert code == 2
    assert "exists" in err
    assert (tmp_path / "model.zip").read_text() == "mine"
    assert "name a .zip file" in yahtzee("export", RUN, tmp_path / "model.pt")[2]
