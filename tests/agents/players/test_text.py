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


def fickle(prompt):
    """Keeps nothing or scores, by the dice. With a 1 it needs a retry, and with two it never gives a move."""
    dice = re.search(r"Dice: (.*)", prompt)[1]
    if dice.startswith("1 1") or (dice.startswith("1") and "# Try again" not in prompt):
        return "Hmm"
    return "keep none" if "Or roll again" in prompt and "6" not in dice else first_box(prompt)


class Batches:
    """An `ask` for batches that keeps them, and fails once, in the call of the number given."""

    __name__ = "fickle"

    def __init__(self, fails_in=None):
        self.batches = []
        self.fails_in = fails_in

    def __call__(self, prompts):
        if len(self.batches) == self.fails_in:
            self.fails_in = None
            raise ConnectionError
        self.batches.append(prompts)
        return [fickle(prompt) for prompt in prompts]


def lines_by_place(log):
    moves = [json.loads(line) for line in log.read_text().splitlines()[1:]]
    return sorted(moves, key=lambda move: (move["game"], move["turn"], -move["rolls_left"]))


def test_batches_give_the_result_of_single_prompts_and_count_every_reply():
    ask = Batches()
    result = evaluate(text_agent(ask, batch_size=8), 30, rules="mini", per_game=True)
    assert result == evaluate(text_agent(fickle), 30, rules="mini", per_game=True)
    sizes = [len(batch) for batch in ask.batches]
    assert sizes[:4] == [8, 8, 8, 6]
    assert max(sizes) == 8
    assert result["replies"] == sum(sizes)
    assert result["unreadable_replies"] == sum(fickle(one) == "Hmm" for batch in ask.batches for one in batch)
    assert 0 < result["illegal_moves"] < result["unreadable_replies"]


def test_a_batch_of_one_is_still_a_list_wherever_the_agent_plays():
    agent = load(text_agent(Batches(), batch_size=1), "mini")
    single = load(text_agent(fickle), "mini")
    assert duel(agent, "greedy", 6) == duel(single, "greedy", 6)
    assert play_judged_game([agent], 0) == play_judged_game([single], 0)
    with pytest.raises(ValueError, match="millions of questions"):
        evaluate(agent, exact=True)


@pytest.mark.parametrize("fails_in", [0, 1, 5, 17])
def test_a_log_takes_whole_batches_and_goes_on_with_any_other_size(tmp_path, fails_in):
    log, single = tmp_path / "batched.jsonl", tmp_path / "single.jsonl"
    expected = evaluate(text_agent(fickle), 11, rules="mini", log=single)
    first = Batches(fails_in)
    with pytest.raises(ValueError, match="ConnectionError"):
        evaluate(text_agent(first, batch_size=4), 6, rules="mini", log=log)
    assert [len(batch) for batch in first.batches[:1]] == [4][:fails_in]
    logged = lines_by_place(log)
    second = Batches()
    result = evaluate(text_agent(second, batch_size=5), 11, rules="mini", log=log, resume=True)
    assert lines_by_place(log) == lines_by_place(single)
    assert result.get("logged_moves", 0) == len(logged)
    assert sum(map(len, second.batches)) == expected["replies"] - sum(len(move["replies"]) for move in logged)
    for same in (result, compare([log])["agents"][0]["members"][0]):
        assert same["expected_score"] == pytest.approx(expected["expected_score"])
        assert same["unreadable_replies"] == expected["unreadable_replies"]


@pytest.mark.parametrize("replies", ["keep none", None, ["keep none"], ["keep none"] * 3])
def test_an_ask_that_does_not_answer_each_prompt_of_its_batch_is_refused(replies):
    with pytest.raises(ValueError, match=r"a reply for each prompt\. It was given 2"):
        evaluate(text_agent(lambda prompts: replies, batch_size=2), 2)


@pytest.mark.parametrize("size", [0, 1.5, True, "8", 10**6])
def test_a_batch_size_is_a_whole_number(size):
    with pytest.raises(ValueError, match="batch_size must be"):
        text_agent(fickle, batch_size=size)
