"""A user's code as an AGENT."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from yahtzee_agents import evaluate, load
from yahtzee_env import Card
from yahtzee_env.encoding import seeding

CODE = """
import numpy as np

print("loading")


def last(position):
    print("thinking")
    return position.legal_actions()[-1]


class Model:
    def predict(self, observation, action_masks):
        return len(action_masks) - 1 - np.flatnonzero(action_masks[::-1])[0], None  # one at a time only


model = Model()


def stubborn(position):
    return 0


def broken(position):
    return 1 // (len(position.open_boxes) - 2)
"""
MINI = ["--rules", "mini"]


def last(position):
    return position.legal_actions()[-1]


@pytest.fixture(autouse=True)
def _in_a_folder_with_an_agent(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(CODE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "mine", raising=False)


@pytest.mark.parametrize("name", ["mine.py:last", "./mine.py:model", "mine:last", "mine:model"])
def test_files_and_modules_work_and_their_printing_leaves_the_json_whole(yahtzee, name):
    code, out, err = yahtzee("evaluate", name, *MINI, "--games", 30, "--json")
    assert code == 0
    assert "loading" in err
    assert json.loads(out)["boxes"] == evaluate(last, 30, rules="mini")["boxes"]


def test_every_command_takes_one_and_counts_its_illegal_moves(yahtzee):
    def run(*arguments):
        return json.loads(yahtzee(*arguments, "mine.py:stubborn", *MINI, "--json")[1])

    assert run("evaluate", "--games", 2)["illegal_moves"] == 6
    assert run("compare", "--games", 2)["agents"][0]["members"][0]["illegal_moves"] == 6
    assert run("record", "--games", 2, "--out", ".")["illegal_moves"] == 6
    watched = run("watch", "--seed", 0)
    assert watched["illegal_moves"] == [3]
    assert watched["scores"] == [run("evaluate", "--games", 1)["mean_score"]]
    assert yahtzee("watch", "mine.py:stubborn", *MINI)[1].count("forfeit ") == 3


def test_two_agents_each_get_their_own_neighbour_of_one_name(tmp_path):
    for folder, action in (("a", 32), ("b", 33)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "network.py").write_text(f"ACTION = {action}")
        (tmp_path / folder / "agent.py").write_text("import network\nact = lambda position: network.ACTION")
    agents, seen = [load(f"{f}/agent.py:act", "mini") for f in "ab"], np.zeros(58)
    assert [agent.predict(seen)[0] for agent in agents] == [32, 33]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["mine.py:broken"],
            "ZeroDivisionError: integer division or modulo by zero (mine.py, line 25), in Position(",
        ),
        (["mine.py:lats"], "Did you mean 'last'"),
        (["mine.py"], "mine.py:NAME"),
        (["mine.py:Model"], "is a class"),
        (["mine.py:np.pi"], "Expected an agent"),
        (["other.py:last"], "no file other.py"),
        (["other:last"], "No module named 'other'"),
        (["typo.py:last"], "SyntaxError"),
        (["quits.py:last"], "SystemExit"),
        (["mine.py:last", "--sample"], "no move probabilities. Leave out --sample."),
        (["mine.py:last", "--mask"], "takes no action_masks"),
        (["optimal", "--no-mask"], "Cannot use --no-mask: optimal needs its mask"),
        (["optimal", "--exact", "--log", "moves.jsonl"], "Leave one out"),
        (["optimal", "--log", "nowhere/moves.jsonl"], "a folder that exists"),
        (["optimal", "--report", "mine.py"], ".html"),
    ],
)
def test_a_mistake_is_named(yahtzee, tmp_path, arguments, message):
    (tmp_path / "typo.py").write_text("def last(:")
    (tmp_path / "quits.py").write_text("raise SystemExit(0)")
    code, out, err = yahtzee("evaluate", *arguments, *MINI, "--games", 5)
    assert code == 2
    assert out == ""
    assert message in err.splitlines()[-1].replace(f"{tmp_path}/", "")


def test_python_callers_are_told_of_arguments_and_not_flags():
    with pytest.raises(ValueError, match=r"Leave out sample=True\.$"):
        evaluate(last, rules="mini", sample=True)


def test_the_position_that_breaks_a_batch_is_the_one_named():
    def predict(observations):
        if (np.atleast_2d(observations)[:, 29] > 0).any():  # five ones
            raise KeyError("ones")
        return np.zeros(observations.shape[:-1], int)

    with pytest.raises(ValueError, match=r"KeyError.*dice=\(1, 1, 1, 1, 1\)"):
        evaluate(SimpleNamespace(predict=predict), 4000, rules="mini")


def test_few_games_get_a_warning(yahtzee):
    assert "errors may be too small" in yahtzee("evaluate", "greedy", *MINI, "--games", 999)[2]
    assert evaluate("greedy", 1000, rules="mini")["warnings"] == []


def test_an_agent_that_knows_the_dice_to_come_gets_a_warning():
    keys, game = seeding.branches(seeding.seed_key(0, seeding.Purpose.EVALUATION), 0, 60).tolist(), -1

    def peeks(position):
        nonlocal game
        turn = 3 - len(position.open_boxes)
        game += (turn, position.rolls_left) == (0, 2)
        if not position.rolls_left:
            return max(position.legal_actions(), key=lambda action: position.outcomes(action)[0][1])
        faces = seeding.faces(position.rules, seeding.branch(keys[game], 0), turn, 3 - position.rolls_left)

        def points(hold):
            dice = [*(die for i, die in enumerate(position.dice) if hold >> i & 1), *faces][:5]
            return max(map(Card.of(rules="mini").choices(dice).get, position.open_boxes))

        return max(range(32), key=points)

    assert "disagree" in evaluate(peeks, 60, rules="mini")["warnings"][-1]
