"""Language models as agents."""

import json
import re
from itertools import cycle

import gymnasium
import pytest

from yahtzee_agents import compare, duel, evaluate, load, text_agent
from yahtzee_agents.tabletop.judged_game import play_judged_game


def first_box(prompt):
    return "Let me think.\n**" + re.search(r"Moves: (score \w+)", prompt)[1] + "**"


def same_as_a_function(position):
    return next(action for action in position.legal_actions() if action >= 32)


@pytest.mark.parametrize("rules", ["mini", "yatzy"])
def test_it_plays_the_moves_that_the_replies_name_under_any_rules(rules):
    result = evaluate(text_agent(first_box), 5, rules=rules, per_game=True)
    assert result["scores"] == evaluate(same_as_a_function, 5, rules=rules, per_game=True)["scores"]
    assert result["unreadable_replies"] == 0
    assert "prompt version 2" in result["mode"]


def test_a_bad_reply_is_retried_with_the_reason_and_counted():
    def second_try(prompt):
        return first_box(prompt) if '"keep ..."' in prompt else "keep ..."

    result = evaluate(text_agent(second_try), 4, rules="mini")
    assert result["unreadable_replies"] == 4 * 3
    assert result["illegal_moves"] == 0


@pytest.mark.parametrize("retries", [0, 2])
def test_a_model_that_never_gives_a_move_forfeits_every_turn_and_stops_nothing(retries):
    replies = cycle([None, "", "keep 9", 42, "\ud800" + "x" * 200_000, {"move": []}])
    result = evaluate(text_agent(lambda prompt: next(replies), retries), 2, rules="mini")
    assert result["illegal_moves"] == 2 * 3
    assert result["unreadable_replies"] == 2 * 3 * (1 + retries)


def test_a_forfeit_fills_the_box_with_the_fewest_points_wherever_the_agent_plays():
    mute = load(text_agent(lambda prompt: "?", retries=0), "mini")
    assert duel(mute, "greedy", 4)["illegal_moves"] == [4 * 3, 0]
    for move in play_judged_game([mute], 0):
        choices = move.card.choices(move.position.dice)
        assert move.illegal
        assert move.card_after.total - move.card.total == min(choices.values())
    env = gymnasium.make("Yahtzee-v0", rules="mini")
    observation, _ = env.reset(seed=0)
    fewest = min(env.card.choices(env.position.dice).values())
    assert env.step(mute.predict(observation)[0])[1] == fewest


def test_the_log_keeps_raw_replies_and_gives_the_same_counts_without_asking_again(tmp_path):
    log = tmp_path / "moves.jsonl"
    asked = []

    def ask(prompt):
        asked.append(prompt)
        return first_box(prompt) if len(asked) % 3 == 0 else "Hmm\n" + "é" * 150_000

    result = evaluate(text_agent(ask), 2, rules="mini", log=log)
    moves = [json.loads(line) for line in log.read_text().splitlines()[1:]]
    assert moves[0]["replies"] == ["Hmm\n" + "é" * 150_000] * 2
    assert moves[0]["action"] == -1
    assert result["unreadable_replies"] == 6
    again = evaluate(text_agent(ask), 2, rules="mini", log=log, resume=True)
    assert again["unreadable_replies"] == 6
    assert again["illegal_moves"] == result["illegal_moves"] == 3
    assert compare([log])["agents"][0]["expected_score"] == result["expected_score"]
    assert len(asked) == 9


def test_a_failed_call_stops_the_evaluation_and_exact_evaluation_is_refused():
    with pytest.raises(ValueError, match=r"ZeroDivisionError.*test_text\.py"):
        evaluate(text_agent(lambda prompt: 1 / 0), 1)

    async def later(prompt):
        return first_box(prompt)

    with pytest.raises(ValueError, match=r"asyncio\.run"):
        evaluate(text_agent(later), 1)
    with pytest.raises(ValueError, match="millions of questions"):
        evaluate(text_agent(first_box), rules="mini", exact=True)
