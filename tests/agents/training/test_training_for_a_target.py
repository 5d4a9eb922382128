"""Runs with a `target`."""

import signal
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from tests.support import DATA, TINY, curves, tensors
from yahtzee_agents import evaluate, load

MINI = ["--rules", "mini"]
SAMPLE = DATA / "target-format-1.safetensors"


@pytest.mark.slow
def test_a_run_learns_to_beat_its_own_play_for_points(tmp_path):
    from yahtzee_agents.ppo import train

    small = {"n_envs": 256, "batch_size": 512, "threads": 1, "validations": 1, "evaluation_games": 4000}
    result = train(out=tmp_path, rules="mini", target=60, steps=120_000, **small)
    for_points = evaluate("optimal", rules="mini", target=60, exact=True)["chance"]
    assert result["chance"] - 4 * result["chance_error"] > for_points
    assert curves(tmp_path)["validation/chance"][0][1] == pytest.approx(result["chance"], abs=0.01)


@pytest.mark.slow
def test_a_run_resumes_exports_and_carries_its_target(yahtzee, tmp_path, monkeypatch):
    from yahtzee_agents.training.trainer import Trainer

    monkeypatch.chdir(tmp_path)
    flags = ["train", *TINY, *MINI, "--target", 60, "--set=checkpoint_seconds=0"]
    assert yahtzee(*flags, "--out", "whole")[0] == 0
    update = Trainer.update
    with monkeypatch.context() as patch:
        patch.setattr(
            Trainer, "update", lambda t: 1 / 0 if t.config.target and t.progress.steps else update(t)
        )
        with pytest.raises(ZeroDivisionError):
            yahtzee(*flags, "--out", "halves")
    assert yahtzee("train", "--resume", "halves")[0] == 0
    assert tensors(Path("halves/last.safetensors")) == tensors(Path("whole/last.safetensors"))
    assert yahtzee("export", "whole", "whole.zip")[0] == 0
    assert evaluate("whole.zip", 50) == evaluate("whole", 50)
    assert evaluate("whole", 5)["target"] == 60
    assert "learned a target of 60, and plays for 40" in evaluate("whole.zip", 5, target=40)["warnings"][0]
    observations, _ = gymnasium.make_vec("YahtzeeTarget-v0", 4, rules="mini", target=60).reset()
    assert np.array_equal(load("whole").predict(observations)[0], load("whole.zip").predict(observations)[0])


@pytest.mark.slow
def test_a_run_that_is_stopped_in_its_first_phase_goes_on_from_there(yahtzee, tmp_path, monkeypatch):
    from yahtzee_agents.training.trainer import Trainer

    monkeypatch.chdir(tmp_path)
    flags = ["train", *TINY, *MINI, "--target", 60, "--steps", 4096]
    assert yahtzee(*flags, "--out", "whole")[0] == 0
    update = Trainer.update
    begun_at = []
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "update", lambda t: signal.raise_signal(signal.SIGINT) or update(t))
        assert "Stopped and saved" in yahtzee(*flags, "--out", "halves")[2]
    monkeypatch.setattr(Trainer, "update", lambda t: begun_at.append(t.progress.steps) or update(t))
    assert yahtzee("train", "--resume", "halves")[0] == 0
    assert begun_at[0] == 2048
    assert tensors(Path("halves/last.safetensors")) == tensors(Path("whole/last.safetensors"))
    assert {path.parent for path in Path("halves").rglob("events.*")} == {Path("halves/tensorboard")}


@pytest.mark.slow
def test_a_run_shorter_than_the_smallest_automatic_batch_still_gets_its_first_phase(yahtzee, tmp_path):
    code, out, err = yahtzee("train", *TINY, *MINI, "--target", 60, "--steps", 128, "--out", tmp_path)
    assert code == 0, err
    assert "Trained for 128 steps" in out


@pytest.mark.slow
def test_learned_factors_that_have_grown_huge_overflow_nothing():
    import torch

    from yahtzee_agents.network.weights import Weights
    from yahtzee_agents.training.export import as_sb3_model

    weights = Weights.load(SAMPLE)
    weights.tensors["race_action_net.bias"][-1] = 200  # the log of the logits' sharpness
    weights.tensors["race_curve_net.bias"][3:6] = 200  # the logs of the curves' slopes
    policy = as_sb3_model(weights).policy
    observations, _ = gymnasium.make_vec("YahtzeeTarget-v0", 4, rules="mini", target=60).reset(seed=0)
    values, log_probabilities, _ = policy.evaluate_actions(torch.tensor(observations), torch.zeros(4).long())
    (values + log_probabilities).sum().backward()
    assert all(
        parameter.grad.isfinite().all() for parameter in policy.parameters() if parameter.requires_grad
    )
