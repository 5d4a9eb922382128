"""No agent's result goes under another's name."""

import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import DATA
from yahtzee_agents import compare, duel, evaluate, load
from yahtzee_app.web.agents.workers import Source
from yahtzee_env import Rules

IMPORTS = {
    "in the function": ("policy.py", "def agent(p):\n    import policy\n    return policy.choose(p)"),
    "at the top": ("policy.py", "import policy\nagent = lambda p: policy.choose(p)"),
    "by name at the top": ("policy.py", "import importlib\nagent = importlib.import_module('policy').choose"),
    "in a helper's function": ("lib/policy.py", "from lib.go import go as agent"),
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
        write(f"{folder}/lib/go.py", "def go(p):\n    from . import policy\n    return policy.choose(p)")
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


def test_a_file_may_unpickle_a_class_from_its_own_folder():
    for folder, index in [("a", 0), ("b", -1)]:
        write(
            f"{folder}/policy.py", f"class Net:\n    def __call__(self, p): return p.legal_actions()[{index}]"
        )
        write(f"{folder}/agent.py", "import pickle\nagent = pickle.loads(b'cpolicy\\nNet\\n)R.')")
    assert score("a/agent.py:agent") == score(choosing(0))
    assert score("b/agent.py:agent") == score(choosing(-1))


def test_a_module_whose_name_no_other_agent_has_can_be_pickled():
    write(
        "a/only_net.py", "class Net:\n    def __call__(self, position): return position.legal_actions()[-1]"
    )
    write("a/agent.py", "from only_net import Net\nagent = Net()")
    write("b/agent.py", "agent = lambda position: 0")
    agent = load("a/agent.py:agent", "mini")
    load("b/agent.py:agent")
    assert score(pickle.loads(pickle.dumps(agent))) == score(choosing(-1))


def test_a_late_import_by_name_never_gives_another_agent_s_module():
    write("a/agent.py", "from twin import choose as agent")
    write("b/agent.py", "import importlib\nagent = lambda p: importlib.import_module('twin').choose(p)")
    for folder in "ab":
        write(f"{folder}/twin.py", helper(0))
    with pytest.raises(ValueError, match="No module named 'twin'"):
        compare(["a/agent.py:agent", "b/agent.py:agent"], 2, rules="mini")


def test_an_agent_that_is_loaded_again_runs_its_helper_as_it_is_now():
    write("agent.py", "from edited import choose as agent")
    for index in (0, -1):
        write("edited.py", helper(index))
        assert score("agent.py:agent") == score(choosing(index))


def test_python_s_import_machinery_is_left_alone_while_an_agent_plays():
    write("policy.py", helper(0))
    write(
        "agent.py",
        "import sys, policy\nseen = set()\n"
        "def agent(p):\n"
        f"    assert (sys.path, len(sys.meta_path)) == {(sys.path, len(sys.meta_path))}\n"
        "    return policy.choose(p)",
    )
    assert score("agent.py:agent") == score(choosing(0))


def test_a_log_is_refused_for_other_weights_or_code_of_the_same_name():
    def logged_then_changed(agent, change, rules="mini"):
        Path("moves.jsonl").unlink(missing_ok=True)
        assert "logged_moves" not in evaluate(agent, 2, rules=rules, log="moves.jsonl")
        again = evaluate(agent, 3, rules=rules, log="moves.jsonl", resume=True)
        assert again["logged_moves"] >= 6
        assert len(again["warnings"]) == 1  # of so few games
        change()
        with pytest.raises(ValueError, match="other weights or code"):
            evaluate(agent, 2, rules=rules, log="moves.jsonl", resume=True)

    write("agent.py", IMPORTS["in the function"][1])
    write("policy.py", helper(0))
    logged_then_changed("agent.py:agent", lambda: write("policy.py", helper(-1)))
    shutil.copy(DATA / "mlp-format-1.safetensors", "weights")
    other = DATA / "run-format-1" / "best.safetensors"
    logged_then_changed("weights", lambda: shutil.copy(other, "weights"), "official")


def test_a_log_that_has_moves_needs_resume_since_no_hash_can_see_every_change(yahtzee, monkeypatch):
    write("agent.py", "import os\nagent = lambda p: p.legal_actions()[int(os.environ['MODEL'])]")
    arguments = ["evaluate", "agent.py:agent", "--rules", "mini", "--games", 2, "--log", "moves.jsonl"]
    monkeypatch.setenv("MODEL", "not a number")
    assert yahtzee(*arguments)[0] == 2  # which leaves a log without moves
    monkeypatch.setenv("MODEL", "0")
    assert yahtzee(*arguments)[0] == 0
    logged = Path("moves.jsonl").read_bytes()
    monkeypatch.setenv("MODEL", "-1")
    code, _, err = yahtzee(*arguments)
    assert code == 2
    assert "add --resume" in err
    assert Path("moves.jsonl").read_bytes() == logged


@pytest.mark.parametrize("failing_call", [1, 2])
def test_after_one_failed_batch_later_ones_are_batches_again(failing_call):
    sizes = []

    class Flaky:
        def predict(self, observations, action_masks):
            sizes.append(np.ndim(observations))
            if len(sizes) == failing_call:
                raise ConnectionError("busy")
            return action_masks.argmax(axis=-1)

    assert score(Flaky(), 50) == score(choosing(0), 50)
    assert sizes.count(1) == 50


def test_weights_with_zeroed_bytes_are_refused():
    from yahtzee_agents.players.loading import weights_named

    weights_named("ppo", "official").save(path := Path("weights"))
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    with pytest.raises(ValueError, match="damaged"):
        load(path)
