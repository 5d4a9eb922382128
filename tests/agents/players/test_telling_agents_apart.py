"""No agent's result goes under another's name."""

import pickle
import random
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tests.support import DATA
from yahtzee_agents import compare, duel, evaluate, load
from yahtzee_app.web.agents.workers import Source
from yahtzee_env import Rules

IMPORTS = {
    "in the function": ("policy.py", "def agent(p):\n    import policy\n    return policy.choose(p)"),
    "by name": (
        "policy.py",
        "import importlib\nagent = lambda p: importlib.import_module('policy').choose(p)",
    ),
    "named like ours": ("yahtzee_policy.py", "from yahtzee_policy import choose as agent"),
    "in a package": (
        "lib/policy.py",
        "def agent(p):\n    from lib.policy import choose\n    return choose(p)",
    ),
    "on a path of its own": (
        "src/policy.py",
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/src')\n"
        "def agent(p):\n    import policy\n    return policy.choose(p)",
    ),
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def choosing(index):
    return lambda position: position.legal_actions()[index]


def helper(index):
    return f"choose = lambda position: position.legal_actions()[{index}]"


def score(agent, games=20, **keywords):
    return evaluate(agent, games, rules="mini", **keywords)["expected_score"]


@pytest.mark.parametrize("kind", IMPORTS)
def test_two_agents_each_get_their_own_helper(kind):
    file, code = IMPORTS[kind]
    for folder, index in [("a", 0), ("b", -1)]:
        write(f"{folder}/agent.py", code)
        write(f"{folder}/{file}", helper(index))
    paths = sys.path[:]
    result = compare(["a/agent.py:agent", "b/agent.py:agent"], 20, rules="mini")
    assert [entry["expected_score"] for entry in result["agents"]] == [
        score(choosing(0)),
        score(choosing(-1)),
    ]
    from_files = duel("a/agent.py:agent", "b/agent.py:agent", 20, rules="mini")
    assert from_files["mean_scores"] == duel(choosing(0), choosing(-1), 20, rules="mini")["mean_scores"]
    assert sys.path == paths


def test_an_agent_gets_its_helper_and_the_caller_keeps_a_module_of_the_same_name(monkeypatch):
    write("a/agent.py", IMPORTS["in the function"][1])
    write("a/policy.py", helper(0))
    write("policy.py", helper(-1))
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "policy", raising=False)
    import policy

    assert score("a/agent.py:agent") == score(choosing(0))
    assert sys.modules.pop("policy") is policy


def test_an_error_has_the_user_s_line_whatever_the_path():
    write("yahtzee_study/my-packages/agent.py", "def agent(position):\n    return {}[0]")
    with pytest.raises(ValueError, match=r"agent\.py, line 2\)"):
        score("yahtzee_study/my-packages/agent.py:agent")


def test_a_server_s_workers_play_the_code_that_it_began_with_and_refuse_other_weights():
    write("agent.py", IMPORTS["in the function"][1])
    write("policy.py", helper(0))
    name = f"{Path('agent.py').absolute()}:agent"
    source = pickle.dumps(Source.of(name, load(name, "mini"), trust=False))
    write("policy.py", helper(-1))
    write("agent.py", "agent = None")
    assert score(pickle.loads(source).load(Rules("mini"))) == score(choosing(0))
    shutil.copy(DATA / "mlp-format-1.safetensors", "weights")
    source = Source.of("weights", load("weights"), trust=False)
    shutil.copy(DATA / "run-format-1" / "best.safetensors", "weights")
    with pytest.raises(ValueError, match="has changed since the server started"):
        source.load(Rules())


def test_a_log_is_refused_for_other_weights_or_code_of_the_same_name():
    def logged_then_changed(agent, change, rules="mini"):
        Path("moves.jsonl").unlink(missing_ok=True)
        assert "logged_moves" not in evaluate(agent, 2, rules=rules, log="moves.jsonl")
        again = evaluate(agent, 3, rules=rules, log="moves.jsonl")
        assert again["logged_moves"] >= 6
        assert len(again["warnings"]) == 1  # of so few games
        with pytest.raises(ValueError, match="other weights or code"):
            evaluate(change() or agent, 2, rules=rules, log="moves.jsonl")

    write("agent.py", IMPORTS["in the function"][1])
    write("policy.py", helper(0))
    logged_then_changed("agent.py:agent", lambda: write("policy.py", helper(-1)))
    logged_then_changed(lambda p: p.legal_actions()[0], lambda: lambda p: p.legal_actions()[-1])
    shutil.copy(DATA / "mlp-format-1.safetensors", "weights")
    other = DATA / "run-format-1" / "best.safetensors"
    logged_then_changed("weights", lambda: shutil.copy(other, "weights") and None, "official")
    assert [path.name for path in Path().glob(".*")] == []


def test_a_log_warns_of_the_same_code_with_other_data_and_of_having_no_digest():
    class Linear:
        def __init__(self, seed):
            self.weights = np.random.default_rng(seed).random(35)

        def predict(self, observations, action_masks):
            return (action_masks * self.weights).argmax(axis=-1)

    @dataclass(slots=True)
    class Slotted:
        index: int

        def __call__(self, position):
            return position.legal_actions()[-self.index]

    def holding(thing):
        return lambda position: position.legal_actions()[thing is None]

    makers = [
        *(Linear, Slotted),
        lambda index: choosing(-index),
        lambda index: cache(choosing(-index)),
        lambda index: holding({index, "other"}),
        lambda index: holding(Path(f"weights-{index}")),
        lambda index: holding(load(["greedy", "optimal"][index], "mini")),
    ]
    for number, make in enumerate(makers):
        log = f"{number}.jsonl"
        evaluate(make(0), 2, rules="mini", log=log)
        assert len(evaluate(make(0), 2, rules="mini", log=log)["warnings"]) == 1
        assert "variables have changed" in evaluate(make(1), 3, rules="mini", log=log)["warnings"][-1]
        assert "may mix two agents" in " ".join(compare([log])["warnings"])

    def act(position):
        pytest.fail("asked")

    shutil.copy(DATA / "log-format-1.jsonl", "old.jsonl")
    assert "has no digest" in evaluate(act, 2, rules="mini", log="old.jsonl")["warnings"][-1]


def planner(pick):
    """An agent that picks a box at the first roll, and remembers it until the last."""
    plan = {}

    def agent(position):
        boxes = [action for action in position.legal_actions() if action >= 32]
        if position.rolls_left == 2:
            plan["box"] = pick(boxes, position)
        return 0 if position.rolls_left else plan["box"]

    return agent


@pytest.mark.parametrize(
    "pick",
    [lambda boxes, position: boxes[sum(position.dice) % len(boxes)], lambda boxes, _: random.choice(boxes)],
    ids=["repeatable", "random"],
)
def test_an_agent_that_remembers_is_noticed(pick):
    random.seed(0)
    assert "remember" in evaluate(planner(pick), 100, rules="mini")["warnings"][-1]
    assert "remember" in compare([planner(pick), "greedy"], 100, rules="mini")["warnings"][-1]
    assert "remember" in duel(planner(pick), "greedy", 1000, rules="mini")["warnings"][-1]


def test_one_that_only_counts_or_plays_at_random_is_not_suspected():
    rng = np.random.default_rng(0)
    calls = []
    table = defaultdict(int, dict.fromkeys(range(1000), 0))
    assert (
        len(evaluate(lambda p: table[p] + rng.choice(p.legal_actions()), 100, rules="mini")["warnings"]) == 1
    )
    for agent in (lambda p: rng.choice(p.legal_actions()), lambda p: calls.append(p) or p.legal_actions()[0]):
        assert len(evaluate(agent, 100, rules="mini")["warnings"]) == 1  # of so few games


@pytest.mark.parametrize("failing_call", [1, 2])
def test_one_failed_batch_is_reported_and_later_ones_are_batches_again(failing_call):
    sizes = []

    class Flaky:
        def predict(self, observations, action_masks):
            sizes.append(np.ndim(observations))
            if len(sizes) == failing_call:
                raise ConnectionError("busy")
            return action_masks.argmax(axis=-1)

    result = evaluate(Flaky(), 50, rules="mini")
    assert result["expected_score"] == score(choosing(0), 50)
    assert "ConnectionError: busy" in result["warnings"][0]
    assert sizes.count(1) == 50


def test_weights_with_zeroed_bytes_are_refused():
    from yahtzee_agents.players.loading import weights_named

    weights_named("ppo", "official").save(path := Path("weights"))
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    with pytest.raises(ValueError, match="damaged"):
        load(path)
