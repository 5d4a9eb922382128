"""On a real GPU, a seed gives one run: captured or not, on one stream or several, whole or resumed."""

import signal

import pytest
import torch

from tests.support import tensors
from yahtzee_agents import evaluate
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.ppo import train
from yahtzee_agents.ppo.threads import Helper, StreamHelper
from yahtzee_agents.training import capturing
from yahtzee_agents.training.signals import Stopped
from yahtzee_agents.training.train import begin, resume
from yahtzee_agents.training.warm_start import starting_weights, with_network_of

pytestmark = pytest.mark.gpu

FEW_GAMES = {"validations": 2, "validation_games": 20, "evaluation_games": 20}
CAPTURED = {
    "default": {"steps": "200k", "batch_size": 2048},
    "gpu": {"steps": "2M"},
    "model-free": {"steps": "100k", "n_epochs": 2},
    "baseline": {"steps": "100k"},
    "target": {"steps": "100k", "rules": "upper", "target": 80},
}
ON_THE_HOST = {"versus": {"steps": "20k", "device": "cuda"}}


def short(recipe):
    config = read_config(recipe, (FEW_GAMES | (CAPTURED | ON_THE_HOST)[recipe]).items())
    return with_network_of(starting_weights(config), config)


def state(folder):
    return tensors(folder / "checkpoint.safetensors")


@pytest.mark.parametrize("recipe", CAPTURED)
def test_a_graph_with_branches_gives_the_run_of_plain_updates_on_one_stream(recipe, tmp_path, monkeypatch):
    begin(short(recipe), tmp_path / "captured")
    monkeypatch.delitem(capturing.RECORDERS, "cuda")
    monkeypatch.setattr(StreamHelper, "start", Helper.start)
    begin(short(recipe), tmp_path / "plain")
    assert "random/cuda" in state(tmp_path / "captured")
    assert state(tmp_path / "captured") == state(tmp_path / "plain")


@pytest.mark.parametrize("recipe", CAPTURED | ON_THE_HOST)
def test_a_run_resumes_exactly(recipe, tmp_path):
    config = short(recipe)
    begin(config, tmp_path / "whole")
    with pytest.raises(Stopped):
        begin(config, tmp_path / "parts", lambda _: signal.raise_signal(signal.SIGINT))
    resume(config, tmp_path / "parts")
    assert state(tmp_path / "parts") == state(tmp_path / "whole")


@pytest.mark.parametrize(("first", "then"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_run_goes_on_with_another_device(first, then, tmp_path):
    config = read_config(
        "default", (FEW_GAMES | {"rules": "upper", "steps": "200k", "device": first}).items()
    )
    with pytest.raises(Stopped):
        begin(config, tmp_path, lambda p: p.steps > 100_000 and signal.raise_signal(signal.SIGINT))
    train(resume=tmp_path, device=then)
    assert evaluate(tmp_path, 2000)["expected_score"] > 70


def test_a_network_and_a_reward_of_your_own_learn_there(tmp_path):
    def body(inputs):
        return torch.nn.Sequential(torch.nn.Linear(inputs, 64), torch.nn.SiLU())

    hooks = {"actor": body, "critic": body, "reward": lambda points, *_: points}
    result = train(out=tmp_path, rules="mini", steps="100k", device="cuda", **hooks)
    assert "random/cuda" in state(tmp_path)
    assert result["expected_score"] > 42


def test_the_games_on_the_device_are_those_of_the_compiled_batch(tmp_path):
    settings = FEW_GAMES | {"steps": "50k", "device": "cuda"}
    train(out=tmp_path / "device", **settings)
    train(out=tmp_path / "host", reward=lambda points, *_: points, **settings)
    assert tensors(tmp_path / "device/last.safetensors") == tensors(tmp_path / "host/last.safetensors")
