"""A run whose update is recorded once and replayed, as on a GPU, is the same as a plain one."""

import signal
from functools import partial

import pytest
import torch

from tests.agents.training import replay
from tests.support import curves, tensors
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.configuration.yaml_files import shipped
from yahtzee_agents.ppo import train
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.ppo.games import DeviceGames
from yahtzee_agents.training import capturing
from yahtzee_agents.training.signals import Stopped
from yahtzee_agents.training.tasks import task_for
from yahtzee_agents.training.train import begin, resume

pytestmark = pytest.mark.slow

SMALL = {
    "steps": 64 * 5,
    "n_envs": 16,
    "n_steps": 4,
    "batch_size": 32,
    "validations": 2,
    "validation_games": 5,
    "evaluation_games": 2,
    "threads": 1,
    "device": "cpu",
}
NARROW = {"actor_layers": [32, 16], "critic_layers": [32, 16]}  # since bfloat16 may be emulated, and slow
QUICK_TO_SOLVE = {"maxi-yatzy": "maxi-yatzy,boxes=fives+sixes+villa+yahtzee", "target": "mini"}
SOLITAIRE = [name for name in shipped() if not read_config(name).opponent]


@pytest.fixture(autouse=True)
def _any_processor_computes_in_bfloat16(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True}, raising=False)


@pytest.fixture
def start_replaying(monkeypatch):
    return partial(monkeypatch.setitem, capturing.RECORDERS, "cpu", replay.record)


def small(recipe="default", **settings):
    rules = {"rules": QUICK_TO_SOLVE[recipe]} if recipe in QUICK_TO_SOLVE else {}
    target = {"target": 30} if recipe == "target" else {}
    return read_config(recipe, (SMALL | NARROW | rules | target | settings).items())


def outcome(folder):
    """The run's whole state, and every curve but its speed."""
    return tensors(folder / "checkpoint.safetensors"), curves(folder) | {"time/fps": None}


@pytest.mark.parametrize("recipe", SOLITAIRE)
def test_replayed_updates_give_the_weights_and_curves_of_plain_ones(
    recipe, tmp_path, start_replaying, monkeypatch
):
    begin(small(recipe), tmp_path / "plain")
    start_replaying()
    calls = []
    learn = YahtzeePPO.train
    monkeypatch.setattr(YahtzeePPO, "train", lambda model: calls.append(model.config.goal) or learn(model))
    begin(small(recipe), tmp_path / "replayed")
    assert calls.count(small(recipe).goal) == 2  # to set up and to record, and for none of the five updates
    assert outcome(tmp_path / "replayed") == outcome(tmp_path / "plain")


def test_a_replayed_run_resumes_exactly(tmp_path, start_replaying):
    config = small(rules="mini")
    begin(config, tmp_path / "whole")
    start_replaying()
    with pytest.raises(Stopped):
        begin(config, tmp_path / "halves", lambda p: p.steps == 128 and signal.raise_signal(signal.SIGINT))
    resume(config, tmp_path / "halves")
    assert outcome(tmp_path / "halves")[0] == outcome(tmp_path / "whole")[0]


@pytest.mark.parametrize(
    "fault",
    [
        lambda rewards: rewards + 0 * rewards.sum().item(),
        lambda rewards: rewards if rewards.isfinite().all() else 0 * rewards,
        lambda rewards: rewards + 0 * rewards[rewards > 0].sum(),
        lambda rewards: rewards * rewards.new_tensor([1.0]),
    ],
    ids=["item", "if", "mask", "new tensor"],
)
def test_that_check_catches_a_use_of_the_host(fault, tmp_path, start_replaying, monkeypatch):
    step = DeviceGames.step

    def faulty_step(games, actions):
        rewards, dones = step(games, actions)
        return fault(rewards), dones

    monkeypatch.setattr(DeviceGames, "step", faulty_step)
    start_replaying()
    with pytest.raises(replay.NotCapturableError):
        begin(small(rules="mini"), tmp_path)


def test_that_check_catches_a_schedule_that_is_a_python_number(tmp_path, start_replaying, monkeypatch):
    policy_loss = YahtzeePPO._policy_loss

    def faulty_loss(model, batch, log_probs):
        return policy_loss(model, batch, log_probs) * (1 + model.ent_coef)

    monkeypatch.setattr(YahtzeePPO, "_policy_loss", faulty_loss)
    config = small(rules="mini", ent_coef=0.5)
    begin(config, tmp_path / "plain")
    start_replaying()
    begin(config, tmp_path / "replayed")
    assert outcome(tmp_path / "replayed")[0] != outcome(tmp_path / "plain")[0]


@pytest.mark.parametrize(
    ("recipe", "settings", "key"),
    [("default", {"reward": lambda points, *_: points}, "reward"), ("versus", {}, "opponent")],
)
def test_a_run_that_needs_the_host_is_not_captured_and_says_so(
    recipe, settings, key, tmp_path, start_replaying, caplog
):
    start_replaying()
    assert train(recipe, tmp_path, **SMALL, **settings)["steps"] == 320
    assert f"needs the host for its {key}, so it is not captured" in caplog.text


def test_deterministic_algorithms_are_on_for_cuda_and_only_within_the_run(monkeypatch):
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    for device, expected in (("cuda", True), ("cpu", False)):
        with capturing.deterministic(torch.device(device)):
            assert torch.are_deterministic_algorithms_enabled() == expected
        assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("recipe", ["default", "baseline", "target"])
def test_an_update_uses_no_tensor_of_another_device(recipe, monkeypatch):
    """torch's `meta` device has shapes but no numbers. As on CUDA, it cannot mix with the CPU's tensors."""
    config = small(recipe, rules="mini", precision="float32", device="meta")
    model = task_for(config).make_learner()
    monkeypatch.setattr("yahtzee_agents.ppo.optimizer.adamw", lambda **_: None)  # it has no fused step there
    model.play_and_learn()
    assert {tensor.device.type for tensor in model.rollout_buffer.tensors.values()} == {"meta"}
