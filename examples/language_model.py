"""A small instruction model from Hugging Face plays a few games of `mini`, on the CPU.

python examples/language_model.py [GAMES] [LOG]
yahtzee evaluate examples/language_model.py:agent --rules mini --games 5 --log moves.jsonl
"""

import sys
from functools import cache
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer

from yahtzee_agents import evaluate, text_agent

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPENING = "Move:"  # the reply is begun for the model, which otherwise chats until its tokens run out
MAX_NEW_TOKENS = 16  # room for a move, but not for reasoning; a larger model deserves far more


@cache
def tokenizer_and_model() -> tuple[Any, Any]:
    """The model, loaded at the first question, so that reading a finished log needs no download."""
    return AutoTokenizer.from_pretrained(MODEL), AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")


def ask(prompt: str) -> str:
    """The model's reply, taking the most likely token each time."""
    tokenizer, model = tokenizer_and_model()
    chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": OPENING}]
    inputs = tokenizer.apply_chat_template(
        chat, continue_final_message=True, return_dict=True, return_tensors="pt"
    )
    tokens = model.generate(**inputs, max_new_tokens=MAX_NEW_TOKENS, do_sample=False)[0]
    prompt_length = inputs["input_ids"].shape[1]
    return OPENING + str(tokenizer.decode(tokens[prompt_length:], skip_special_tokens=True))


agent = text_agent(ask, retries=1)

if __name__ == "__main__":
    games = int(sys.argv[1]) if sys.argv[1:] else 5
    log = sys.argv[2] if sys.argv[2:] else None
    result = evaluate(agent, games, rules="mini", log=log, resume=log is not None)
    error = result["expected_score_error"]  # one game has none
    print(f"{result['expected_score']:.2f} +/- {float('nan') if error is None else error:.2f}", end=" ")
    print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves", end=" ")
    print(f"and {result['unreadable_replies']} unreadable replies")
