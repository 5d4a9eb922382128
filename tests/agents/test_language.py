"""Problems and rewards for training language models."""

import json

import pytest

from yahtzee_agents import Recorder, evaluate
from yahtzee_agents.language import problems, reward, trl_reward
from yahtzee_agents.players.prompt import prompt
from yahtzee_env import Card, Position

# One roll is left, and only the large straight is open. Keeping 2 3 4 5 makes it with a 1 or a 6.
LAST_TURN = Position.of(Card.of("sixes=18,full_house=25", "mini"), "23455", rolls_left=1)
BEST = 40 * 2 / 6


def positions_in(found):
    return [Position.from_json(problem["position"]) for problem in found]


def recording_in(seen):
    def agent(position):
        seen.append(position)
        return position.legal_actions()[-1 if 6 in position.dice else 0]

    return agent


@pytest.mark.parametrize("rules", ["mini", "official", "upper,dice=3,rolls=1"])
def test_a_problem_is_plain_text_and_its_answer_gives_up_nothing(rules):
    found = problems(60, rules, agent="random")
    assert len(found) == 60
    assert json.loads(json.dumps(found)) == found
    for problem, position in zip(found, positions_in(found), strict=True):
        assert problem.keys() == {"prompt", "position", "answer"}
        assert problem["prompt"] == prompt(position)
        assert position.parse_move(problem["answer"]) in position.legal_actions()
        assert reward(problem["position"], problem["answer"]) == 0


def test_problems_are_the_agent_s_positions_in_order_and_it_plays_no_game_too_many():
    seen = []
    assert positions_in(problems(50, "mini", recording_in(seen))) == seen[:50]
    assert len(seen) < 50 + 9


def test_the_seed_alone_decides_the_problems():
    assert problems(100, "mini", "random")[:7] == problems(7, "mini", "random")
    assert problems(7, "mini", seed=1) != problems(7, "mini")
    assert problems(0, "mini") == []


def test_problems_have_other_dice_than_evaluation_and_validation(tmp_path):
    evaluated, validated = [], []
    evaluate(recording_in(evaluated), 20, rules="mini")
    with Recorder(tmp_path / "run", "mini") as run:
        run.validate(recording_in(validated), 0, games=20)
    ours = positions_in(problems(60, "mini", recording_in([])))
    for held_out in (evaluated, validated):
        assert sum(one == other for one, other in zip(ours, held_out, strict=False)) < 5


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I need a 1 or a 6.\n**keep 2 3 4 5**", 0),
        ("keep none", 40 * 240 / 6**5 - BEST),
        ("keep 2 3 4 5 5", -BEST),
        ("score large_straight", -BEST),
        ("score sixes", -BEST - 1),
        ("keep 6", -BEST - 1),
        ("", -BEST - 1),
    ],
)
def test_the_reward_is_minus_the_regret(reply, expected):
    assert reward(LAST_TURN, reply) == pytest.approx(expected)
    assert reward(LAST_TURN.to_json(), reply) == pytest.approx(expected)


def test_no_move_gets_less_than_any_legal_one():
    for position in positions_in(problems(80, agent="random")):
        legal = [reward(position, position.format_move(action)) for action in position.legal_actions(False)]
        assert reward(position, "pass") < min(legal)


def said(content, role="assistant"):
    return {"role": role, "content": content}


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        ("keep 2 3 4 5", 0),
        ([said("keep 2 3 4 5")], 0),
        ([said("keep 2 3 4 5") | {"reasoning_content": "score large_straight"}], 0),
        ([said([{"type": "text", "text": "keep 2 3 4 5"}, {"type": "image"}])], 0),
        ([said("keep none"), said("1/3", "tool"), said("keep 2 3 4 5")], 0),
        ([said("Let me look."), said("keep 2 3 4 5", "tool")], -BEST - 1),
        ([{"role": "assistant", "tool_calls": []}], -BEST - 1),
        ([said(None)], -BEST - 1),
        ([], -BEST - 1),
    ],
)
def test_trl_s_completions_are_read_as_text_and_as_chats(completion, expected):
    others = {"prompts": ["?"] * 2, "completion_ids": [[1]] * 2, "answer": ["?"] * 2, "trainer_state": None}
    rewards = trl_reward(completions=[completion, "keep all"], position=[LAST_TURN.to_json()] * 2, **others)
    assert rewards == pytest.approx([expected, -BEST])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: problems(-1), "count must be"),
        (lambda: problems(10**9), "count must be"),
        (lambda: problems(1, seed=None), "seed must be"),
        (lambda: reward("Dice: 2 3 4 5 5", "keep none"), "Expected a position's JSON"),
        (lambda: reward(LAST_TURN, [said("keep none")]), "use trl_reward"),
        (lambda: reward(LAST_TURN.to_json().replace('"large_straight"', ""), "keep none"), "game is over"),
        (lambda: trl_reward(["keep none"] * 2, [LAST_TURN]), "the position of each"),
        (lambda: trl_reward(["keep none"], LAST_TURN), "the position of each"),
        (lambda: trl_reward([[1, 2]], [LAST_TURN]), "text or a list of chat messages"),
    ],
)
def test_a_caller_s_mistake_is_an_error_and_never_a_low_reward(call, message):
    with pytest.raises(ValueError, match=message):
        call()
