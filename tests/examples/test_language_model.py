"""The language model example, and our reward in TRL's own trainer. It imports nothing from `tests`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from yahtzee_agents import compare
from yahtzee_agents.language import problems, reward, trl_reward

pytestmark = [pytest.mark.other_libraries, pytest.mark.slow]

SCRIPT = Path(__file__).parents[2] / "examples" / "language_model.py"
STAGES = ["before", "warm-up", "grpo"]


def test_a_short_warm_up_makes_replies_readable_and_each_stage_is_recorded(tmp_path):
    command = [sys.executable, SCRIPT, "400", "--grpo", "8", "--games", "16", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    lines = re.findall(r"(?m)^(\S+): (\S+) \+/- .* with (\d+) of (\d+) replies unreadable", done.stdout)
    assert [line[0] for line in lines] == STAGES
    before, *trained = (int(unreadable) / int(replies) for _, _, unreadable, replies in lines)
    assert max(trained) < 0.5 < before
    recorded = compare([tmp_path / stage for stage in STAGES], 16)["agents"]
    assert [f"{entry['expected_score']:.2f}" for entry in recorded] == [line[1] for line in lines]
    assert "GRPO adds" in done.stdout


@pytest.mark.parametrize("as_chat", [False, True])
def test_trl_s_trainer_gets_each_completion_s_reward(as_chat, tmp_path, monkeypatch):
    import torch
    from datasets import Dataset
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes))
    (problem,) = problems(1, "mini")
    replies = [f"Let me think.\n{problem['answer']}", "score large_straight", "keep none", "Hello!"]

    def generate(input_ids, **others):
        ended = [reply + tokenizer.eos_token for reply in replies]
        tokens = tokenizer(ended, padding=True, padding_side="right", return_tensors="pt")["input_ids"]
        return torch.cat([input_ids, tokens], dim=1)

    monkeypatch.setattr(model, "generate", generate)
    chat = {"prompt": [{"role": "user", "content": problem["prompt"]}]} if as_chat else {}
    settings = GRPOConfig(
        tmp_path, max_steps=1, num_generations=4, per_device_train_batch_size=4, use_cpu=True, logging_steps=1
    )
    trainer = GRPOTrainer(
        model, trl_reward, settings, Dataset.from_list([problem | chat]), processing_class=tokenizer
    )
    trainer.train()
    expected = [reward(problem["position"], reply) for reply in replies]
    assert len(set(expected)) == 4
    assert trainer.state.log_history[0]["reward"] == pytest.approx(sum(expected) / 4, abs=1e-4)
