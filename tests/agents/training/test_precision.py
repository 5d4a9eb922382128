"""bfloat16 is used only where the processor has it, is recorded, and never leaves an update."""

import signal

import pytest
import torch
from stable_baselines3.common.logger import Logger

from tests.support import tensors
from yahtzee_agents.configuration import settings
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.training.preflight import decided
from yahtzee_agents.training.signals import Stopped
from yahtzee_agents.training.tasks import task_for
from yahtzee_agents.training.train import begin, resume

SMALL = {"rules": "mini", "steps": 256, "n_envs": 16, "n_steps": 4, "batch_size": 32, "threads": 1}
FEW_GAMES = {"validations": 1, "validation_games": 20, "evaluation_games": 20}


def config(**changes):
    return read_config("default", (SMALL | FEW_GAMES | changes).items())


@pytest.fixture
def processor(monkeypatch):
    """torch can compute in bfloat16 on any processor, slowly, so these tests run everywhere."""
    return lambda **has: monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: has, raising=False)


@pytest.mark.parametrize(
    ("has", "changes", "chosen"),
    [
        ({"avx512_bf16": True}, {}, "bfloat16"),
        ({"avx512_bf16": False}, {}, "float32"),
        ({"bf16": True}, {}, "float32"),
        ({"bf16": True}, {"precision": "BFloat16"}, "bfloat16"),
        ({"avx512_bf16": True}, {"precision": "float32"}, "float32"),
        ({"avx512_bf16": True}, {"device": "cuda"}, "float32"),
        ({"avx512_bf16": True}, {"policy": "mlp", "average_rolls": False}, "float32"),
    ],
)
def test_the_choice_follows_the_processor(processor, has, changes, chosen):
    processor(**has)
    assert decided(config(**changes)).precision == chosen


@pytest.mark.parametrize(("has_cuda", "chosen"), [(True, "cuda"), (False, "cpu")])
def test_auto_takes_cuda_where_torch_has_it(monkeypatch, has_cuda, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    assert decided(config(device="Auto")).device == chosen
    assert decided(config()).device == chosen
    assert decided(config(device="cpu")).device == "cpu"


@pytest.mark.parametrize("on_host", [{"actor": "mine.py:Net"}, {"opponent": "self", "start_from": "ppo"}])
def test_a_run_that_needs_the_host_takes_cuda_only_if_it_asks(monkeypatch, on_host):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert decided(config(**on_host)).device == "cpu"
    assert decided(config(**on_host, device="cuda")).device == "cuda"


def test_a_run_from_before_the_setting_goes_on_in_float32(processor):
    processor(avx512_bf16=True)
    assert decided(config(), begun_with=config()).precision == "float32"


def test_a_processor_without_it_is_refused_before_anything_is_written(processor, tmp_path):
    processor(avx2=True)
    with pytest.raises(ValueError, match="Set precision to float32"):
        begin(config(precision="bfloat16"), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("cores", "threads"), [(1, 1), (2, 2), (64, 4)])
def test_auto_takes_a_thread_for_each_core_up_to_four(monkeypatch, cores, threads):
    monkeypatch.setattr(settings, "usable_cores", lambda: cores)
    assert settings.Config().threads == config(threads="Auto").threads == threads


@pytest.mark.slow
@pytest.mark.parametrize("task", [{}, {"target": 50}], ids=str)
def test_only_updates_compute_in_bfloat16_and_the_values_stay_float32(task):
    model = task_for(config(precision="bfloat16", device="cpu", **task)).make_learner()
    model.set_logger(Logger(None, []))
    seen = []
    model.policy.mlp_extractor.policy_net.register_forward_hook(
        lambda _, __, output: seen.append(output.dtype)
    )
    model.update()
    assert set(seen) == {torch.bfloat16}
    values = torch.tensor(model.rollout_buffer.values)
    assert (values.bfloat16() != values).float().mean() > 0.9
    model.predict(model._last_obs)
    assert seen[-1] == torch.float32


@pytest.mark.slow
def test_a_run_records_its_precision_and_resumes_in_it_exactly(processor, tmp_path):
    processor(avx512_bf16=True)
    begin(config(), tmp_path / "whole")
    begin(config(precision="float32"), tmp_path / "exact")
    with pytest.raises(Stopped):
        begin(config(), tmp_path / "stopped", lambda progress: signal.raise_signal(signal.SIGINT))
    resume(config(), tmp_path / "stopped")
    whole, exact, stopped = (
        tensors(tmp_path / run / "last.safetensors") for run in ("whole", "exact", "stopped")
    )
    assert stopped == whole
    assert whole != exact
    assert "precision: bfloat16" in (tmp_path / "whole" / "config.yaml").read_text()
    assert Weights.load(tmp_path / "whole" / "best.safetensors").header.config["precision"] == "bfloat16"
