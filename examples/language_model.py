"""Fine-tune a small language model to play `mini`, with TRL: a supervised warm-up, and then GRPO.

python examples/language_model.py [PROBLEMS] [--grpo N] [--games N] [--seed N] [--out FOLDER]

The solver teaches this learner: the warm-up imitates its moves, and GRPO's reward is minus the regret.
GRPO learns only where the replies to one prompt earn different rewards, so the warm-up must come first.
The model is scored before, between and after, on the same held-out dice.
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from yahtzee_agents import Recorder, compare, text_agent
from yahtzee_agents.language import problems, trl_reward

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RULES = "mini"
MAX_NEW_TOKENS = 14  # room for any move, but not for reasoning; a larger model deserves far more
GROUP = 4  # the replies that GRPO samples for each prompt
# On a processor without instructions for bfloat16, float32 is many times faster.
BFLOAT16 = torch.cuda.is_available() or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
# Only adapters in the top 18 of the 30 layers learn, so that the backward pass stops there.
ADAPTERS = LoraConfig(
    task_type="CAUSAL_LM",
    r=16,
    lora_alpha=32,
    target_modules=["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"],
    layers_to_transform=list(range(12, 30)),
)


def shortened(prompt: str) -> str:
    """The three lines of a prompt that tell `mini`'s positions apart, and a cue for the move.

    The rest is the same every time, and far longer. A model that is fine-tuned can do without it.
    """
    lines = [line for line in prompt.splitlines() if line.startswith(("Dice:", "Rolls left:", "Moves:"))]
    return "\n".join([*lines, "Move:"])


def dataset(count: int, seed: int) -> Any:
    """Problems in a random order. The warm-up learns `completion`, and GRPO's reward reads `position`."""
    rows = [
        {
            "prompt": shortened(problem["prompt"]),
            "completion": f" {problem['answer']}",
            "position": problem["position"],
        }
        for problem in problems(count, RULES, seed=seed)
    ]
    return Dataset.from_list(rows).shuffle(seed)


def warm_up(model: Any, tokenizer: Any, data: Any, shared: dict[str, object]) -> None:
    """Imitate the best moves."""
    settings = SFTConfig(**shared, learning_rate=1e-3, warmup_steps=10, gradient_accumulation_steps=2)
    SFTTrainer(model, settings, train_dataset=data, processing_class=tokenizer).train()


def grpo(model: Any, tokenizer: Any, data: Any, shared: dict[str, object]) -> None:
    """Sample a group of replies to each prompt, and favour those with the least regret."""
    settings = GRPOConfig(
        **shared,
        learning_rate=5e-5,
        num_generations=GROUP,
        gradient_accumulation_steps=8,  # so a step learns from eight prompts
        max_completion_length=MAX_NEW_TOKENS,
        scale_rewards="none",  # rewards are in points, so a blunder should count for more than a slip
    )
    GRPOTrainer(model, trl_reward, settings, train_dataset=data, processing_class=tokenizer).train()


def score(model: Any, tokenizer: Any, folder: Path, games: int, seed: int) -> None:
    """Play held-out games with the most likely replies, and record the result in the folder."""

    def ask(prompts: list[str]) -> list[str]:
        inputs = tokenizer([shortened(prompt) for prompt in prompts], padding=True, return_tensors="pt")
        tokens = model.generate(**inputs.to(model.device), max_new_tokens=MAX_NEW_TOKENS, use_cache=True)
        replies = tokens[:, inputs["input_ids"].shape[1] :]
        return list(tokenizer.batch_decode(replies, skip_special_tokens=True))

    model.eval()
    with Recorder(folder, RULES, seed, config={"model": MODEL}) as run:
        result = run.finish(text_agent(ask, retries=0, batch_size=16), games, seed=0)
    print(f"{folder.name}: {result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
    print(f"of {result['optimal_score']:.2f}, with {result['unreadable_replies']}", end=" ")
    print(f"of {result['replies']} replies unreadable", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fine-tune a language model, and score each stage.")
    parser.add_argument("problems", nargs="?", type=int, default=8000, help="The warm-up's problems.")
    parser.add_argument("--grpo", type=int, default=480, help="GRPO's problems, which are other ones.")
    parser.add_argument("--games", type=int, default=500, help="The games that score each stage.")
    parser.add_argument("--seed", type=int, default=0, help="The seed of the learner and its problems.")
    parser.add_argument("--out", help="The folder for the stages. The default is runs/language-model-SEED.")
    args = parser.parse_args()
    folder = Path(args.out or f"runs/language-model-{args.seed}")

    set_seed(args.seed)
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    dtype = "bfloat16" if BFLOAT16 else "float32"
    frozen = AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype, attn_implementation="eager")
    model = get_peft_model(frozen, ADAPTERS)
    data = dataset(args.problems + args.grpo, args.seed)
    shared = {
        "output_dir": str(folder / "trl"),
        "report_to": "tensorboard",
        "save_strategy": "no",
        "seed": args.seed,
        "num_train_epochs": 1,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": BFLOAT16,
        "per_device_train_batch_size": GROUP,
        "activation_checkpointing": False,
    }

    score(model, tokenizer, folder / "before", args.games, args.seed)
    warm_up(model, tokenizer, data.take(args.problems), shared)
    model.save_pretrained(folder / "adapters" / "warm-up")
    score(model, tokenizer, folder / "warm-up", args.games, args.seed)
    grpo(model, tokenizer, data.skip(args.problems), shared)
    model.save_pretrained(folder / "adapters" / "grpo")
    score(model, tokenizer, folder / "grpo", args.games, args.seed)

    (added,) = compare([folder / "warm-up", folder / "grpo"], args.games)["differences"]
    low, high = added["interval"]
    print(f"GRPO adds {added['difference']:+.2f}, with a 95% interval from {low:+.2f} to {high:+.2f}")


if __name__ == "__main__":
    main()
