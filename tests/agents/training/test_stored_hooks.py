"""How a run keeps its hooks, asks for trust to run them, and resumes with their state."""

import asyncio
import importlib
import json
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import CheckpointCallback

from tests.agents.training.hook_files import ALL, FLAGS, LAYERS, OWN_POLICY, SMALL
from tests.support import DATA, curves, python, tensors
from yahtzee_agents import evaluate, load
from yahtzee_agents.plugins import pickling
from yahtzee_agents.ppo import make_vec_env, train
from yahtzee_agents.tabletop.table import Table
from yahtzee_agents.training.run_plan import plan_run
from yahtzee_agents.training.signals import Stopped
from yahtzee_agents.training.train import carry_out
from yahtzee_app.terminal import seating
from yahtzee_app.web.agents.roster import Roster

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_a_folder_with_hooks")]


def remove_originals():
    Path("layers.py").unlink()
    Path("parts.py").write_text("raise SystemExit('the original was run')")


def stopped_run(folder, **settings):
    def stop(progress):
        if progress.steps == 192:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(Stopped) as stop_info:
        carry_out(plan_run(None, folder, None, (SMALL | settings).items()), stop)
    return stop_info.value


def outcome(folder):
    learning = {
        tag: points for tag, points in curves(Path(folder)).items() if tag.startswith(("train/", "valid"))
    }
    return tensors(f"{folder}/last.safetensors"), learning


@pytest.mark.parametrize("hooks", [ALL, OWN_POLICY], ids=["five hooks", "policy"])
def test_a_run_resumes_exactly_in_another_process_without_the_original_files(hooks):
    whole = train(out="whole", **SMALL | hooks)
    stopped_run("halves", **hooks)
    remove_originals()
    Path("elsewhere").mkdir()
    done = python("-m", "yahtzee_app", "train", "--resume", "../halves", "--trust", "--json", cwd="elsewhere")
    assert outcome("halves") == outcome("whole")
    assert json.loads(done.stdout)["warnings"] == whole["warnings"]


@pytest.mark.parametrize("hooks", [ALL, OWN_POLICY], ids=["five hooks", "policy"])
def test_a_run_with_its_own_network_works_in_every_command_but_only_with_trust(yahtzee, hooks):
    trained = train(out="run", **SMALL | hooks)
    remove_originals()
    commands = [
        ["evaluate", "run", "--games", 20],
        ["evaluate", "run/last.safetensors", "--exact"],
        ["compare", "run", "greedy", "--games", 20],
        ["duel", "run", "greedy", "--games", 20],
        ["watch", "run"],
        ["export", "run", "run.zip"],
        ["train", "--resume", "run"],
        ["train", "run/config.yaml", "--out", "again"],
        ["train", *FLAGS, "--set=start_from=run", "--set=average_rolls=false", "--out", "further"],
    ]
    for command in commands:
        code, _, err = yahtzee(*command)
        assert code == 2, command
        assert "add --trust" in err
        code, _, err = yahtzee(*command, "--trust")
        assert code == 0, err
    assert tensors("again/last.safetensors") == tensors("run/last.safetensors")
    assert evaluate("run", 20, trust=True)["expected_score"] == trained["expected_score"]
    assert "add --trust" in yahtzee("evaluate", "run.zip")[2]
    shutil.rmtree("run")
    exported = python("-m", "yahtzee_app", "evaluate", "run.zip", "--games", 20, "--trust", "--json")
    assert json.loads(exported.stdout)["expected_score"] == trained["expected_score"]


def test_no_stored_code_runs_without_trust_and_none_is_needed_to_play_our_own_network():
    Path("loud.py").write_text(
        "open('ran', 'a').close()\nfrom torch import nn\nreward = lambda p, *_: p\n" + LAYERS
    )
    train(out="shaped", **SMALL, reward="loud.py:reward")
    train(out="own", **SMALL, actor="loud.py:block")
    Path("ran").unlink()
    evaluate("shaped", 5)
    for refused in (lambda: load("own"), lambda: train(resume="shaped"), lambda: load("own", trust="false")):
        with pytest.raises(ValueError, match="trust"):
            refused()
    assert not Path("ran").exists()


def test_the_sample_of_format_1_plays_and_resumes():
    shutil.copytree(DATA / "hooks-run-format-1", "run")
    assert evaluate("run", 20, trust=True)["mean_score"] == 13.45
    if sys.version_info[:2] == (3, 11):  # which pickled its hooks' state
        result = train(resume="run", trust=True)
        assert result["steps"] == 512
        assert len(result["warnings"]) == 1  # of so few games


@pytest.mark.parametrize("ending", [b"", b"\nPython 3.11"], ids=["0.1.0", "0.3.0"])
def test_a_stored_pickle_opens_with_or_without_its_python(ending, monkeypatch):
    monkeypatch.setattr(pickling, "PYTHON", "3.11")
    assert pickling.unpickled(b"\x80\x04K\x07." + ending) == 7


def test_another_python_never_runs_a_pickle_s_code(monkeypatch):
    stopped_run("file", reward=ALL["reward"])
    train(out="object", **SMALL, actor=lambda inputs: torch.nn.Linear(inputs, 8))
    reason = f"Python {pickling.PYTHON} pickled this, and Python 3.99 cannot run its code"
    monkeypatch.setattr(pickling, "PYTHON", "3.99")
    assert reason in train(resume="file", trust=True)["warnings"][-1]
    with pytest.raises(ValueError, match=reason):
        load("object", trust=True)


def test_a_run_with_its_own_network_sits_at_a_table_and_is_served_under_its_own_rules():
    train(out="run", **SMALL, actor=ALL["actor"])
    remove_originals()
    table = Table(seating.Request.of(["run"], None, False, 0).as_saved(0, trust=True))
    assert str(table.game.rules) == "mini"
    assert len(seating.agents_of(table, trust=True)) == 1
    with pytest.raises(ValueError, match="trust"):
        Roster(["run"], None, trust=False)
    with Roster(["run"], None, trust=True) as roster:
        move = asyncio.run(roster.ask_for_move("run", rolled := table.roll(), with_probabilities=True))
    assert move.action == load("run", trust=True).action_probabilities(rolled.game.position).argmax()


def test_weights_that_are_parted_from_their_code_say_so():
    train(out="run", **SMALL, actor=ALL["actor"])
    shutil.copy("run/best.safetensors", "alone.safetensors")
    with pytest.raises(ValueError, match="no copy of the actor hook"):
        load("alone.safetensors", trust=True)


def test_objects_are_used_as_they_are_and_kept_without_their_module(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    parts = importlib.import_module("parts")
    callback = parts.Anneal()
    objects = {"actor": parts.Net, "reward": parts.reward, "callback": callback}
    try:
        trained = train(out="whole", **SMALL | objects)
        assert callback.rollouts == 8
        assert parts.calls == 8 * 4
        assert parts.Net.forward.__globals__ is vars(parts)
        parts.calls = 0
        parts.weight["now"] = 1.0
        stopped_run("halves", **objects | {"callback": parts.Anneal()})
    finally:
        del sys.modules["parts"], sys.modules["layers"]
    remove_originals()
    done = python("-m", "yahtzee_app", "train", "--resume", "halves", "--trust", "--json")
    assert outcome("halves") == outcome("whole")
    assert json.loads(done.stdout)["expected_score"] == trained["expected_score"]


def test_a_hook_whose_state_cannot_be_saved_says_so_on_stopping_and_on_resuming():
    Path("lazy.py").write_text("sizes = (n for n in range(10**6))\nreward = lambda p, *_: p + next(sizes)")
    stop = stopped_run("run", reward="lazy.py:reward")
    assert "cannot be resumed exactly" in stop.__notes__[0]
    assert "generator" in stop.__notes__[0]
    assert "was not resumed exactly" in train(resume="run", trust=True)["warnings"][-1]


def test_a_hook_s_file_runs_once_in_a_run_and_again_on_resuming_and_a_library_keeps_its_own_state(
    monkeypatch,
):
    """A tracker's callback is like this: its file starts the tracker, which is not the user's to pickle."""
    Path("site").mkdir()
    Path("site/tracker.py").write_text(
        "from stable_baselines3.common.callbacks import BaseCallback\nlog = None\n"
        "def init():\n    global log\n    log = open('log', 'a')\n    log.write('init ')\n"
        "class Callback(BaseCallback):\n    def _on_step(self): return True\n"
        "    def _on_training_end(self):\n        log.write(f'end {self.n_calls}')\n        log.close()"
    )
    Path("tracked.py").write_text("import tracker\ntracker.init()\ncallback = tracker.Callback()")
    monkeypatch.syspath_prepend(Path("site").absolute())
    assert not hasattr(stopped_run("run", callback="tracked.py:callback"), "__notes__")
    sys.modules.pop("tracker").log.close()
    assert len(train(resume="run", trust=True)["warnings"]) == 1  # of so few games
    del sys.modules["tracker"]
    assert Path("log").read_text() == "init init end 32"


def test_two_runs_of_one_class_each_keep_the_variables_that_it_had():
    scale = {"now": 1.0}

    class Scaled(torch.nn.Linear):
        def __init__(self, inputs):
            super().__init__(inputs, 8)

        def forward(self, x):
            return super().forward(x) * scale["now"]

    scores = []
    for name, scale["now"] in [("up", 1.0), ("down", -1.0)]:
        scores.append(train(out=name, **SMALL, actor=Scaled)["expected_score"])
    agents = [load(name, trust=True) for name in ("up", "down")]
    assert [evaluate(agent, 20)["expected_score"] for agent in agents] == scores
    assert Scaled.forward.__closure__[1].cell_contents is scale


def test_a_changed_copy_of_a_hook_is_refused():
    stopped_run("run", actor=ALL["actor"], reward=ALL["reward"])
    for key, use in [
        ("reward", lambda: train(resume="run", trust=True)),
        ("actor", lambda: load("run", trust=True)),
    ]:
        (copy,) = Path("run/hooks").glob(f"{key}-*/layers.py")
        copy.write_text(LAYERS.replace("Tanh", "ReLU"))
        with pytest.raises(ValueError, match=f"copy of the {key} hook .* is damaged"):
            use()
    with pytest.raises(ValueError, match="is damaged"):
        train("run/config.yaml", "again", trust=True)


def test_the_code_that_a_folder_names_as_its_opponent_needs_trust_too():
    train(out="first", **SMALL)
    Path("rival.py").write_text("open('ran', 'a').close()\nagent = lambda p: p.legal_actions()[-1]")
    stopped_run("run", start_from="first", opponent="rival.py:agent")
    Path("ran").unlink()
    for again in ({"resume": "run"}, {"config": "run/config.yaml", "out": "again"}):
        with pytest.raises(ValueError, match=r"would run the code rival\.py:agent"):
            train(**again)
        assert not Path("ran").exists()
    assert train(resume="run", trust=True)["steps"] == 512
    Path("run/checkpoint.safetensors").unlink()
    with pytest.raises(ValueError, match="would run the code"):
        train("run/config.yaml", "again")


def test_a_run_for_a_target_takes_every_hook_and_resumes_exactly(yahtzee):
    trained = train("default", "whole", **SMALL | ALL, target=40)
    plan = plan_run("default", "halves", None, (SMALL | ALL | {"target": 40}).items())
    with pytest.raises(Stopped):
        carry_out(plan, lambda progress: progress.steps == 192 and signal.raise_signal(signal.SIGINT))
    train(resume="halves", trust=True)
    assert outcome("halves") == outcome("whole")
    assert evaluate("whole", 20, trust=True)["chance"] == trained["chance"]
    assert yahtzee("export", "whole", "whole.zip", "--trust")[0] == 0
    assert evaluate("whole.zip", 20, trust=True)["chance"] == trained["chance"]


def test_a_new_run_may_take_one_hook_from_a_run_s_copy_and_another_from_the_edited_file():
    code = "from torch import nn\nactor = lambda n: nn.Linear(n, {})\nreward = lambda points, *_: {} * points"
    Path("mine.py").write_text(code.format(4, 1))
    train(out="first", **SMALL, actor="mine.py:actor", reward="mine.py:reward")
    Path("mine.py").write_text(code.format(5, -1))
    train("first/config.yaml", "second", reward="mine.py:reward", trust=True)
    first, second = (tensors(f"{run}/last.safetensors") for run in ("first", "second"))
    assert first != second
    assert [len(tensor) for tensor in first.values()] == [len(second[name]) for name in first]


def test_an_object_that_cannot_be_pickled_trains_and_must_be_given_again():
    lock = threading.Lock()

    def reward(points, *_):
        with lock:
            return points

    stopped_run("run", reward=reward)
    with pytest.raises(ValueError, match="Give it again"):
        train(resume="run", trust=True)
    assert train(resume="run", trust=True, reward=reward)["steps"] == 512


def test_a_stock_callback_saves_models_that_the_stock_class_loads():
    train(out="run", **SMALL, actor=ALL["actor"], callback=CheckpointCallback(16, "zips"))
    remove_originals()
    model = MaskablePPO.load("zips/rl_model_512_steps.zip", make_vec_env(2, rules="mini"), batch_size=8)
    assert model.learn(8).num_timesteps == 8


def test_a_config_finds_a_hook_beside_it_and_a_repeat_takes_an_edited_one_only_if_it_is_named():
    Path("study").mkdir()
    Path("study/shaping.py").write_text("reward = lambda points, *_: points > 20")
    Path("study/config.yaml").write_text("reward: shaping.py:reward")
    train("study/config.yaml", "first", **SMALL)
    Path("shaping.py").write_text("reward = lambda points, *_: -points")
    train("first/config.yaml", "repeat", trust=True)
    train("first/config.yaml", "edited", reward="shaping.py:reward")
    assert tensors("repeat/last.safetensors") == tensors("first/last.safetensors")
    assert tensors("edited/last.safetensors") != tensors("first/last.safetensors")


def test_a_grid_over_hooks_scores_every_cell_with_the_weights_of_plain_runs(yahtzee):
    sweep = {
        "set": SMALL | {"validations": 4},
        "search": {"actor": ["", ALL["actor"]], "reward": ["", ALL["reward"], "layers.py:nothing"]},
    }
    Path("layers.py").write_text(LAYERS + "nothing = lambda points, *_: -points")
    Path("grid.yaml").write_text(json.dumps(sweep))
    code, out, err = yahtzee("sweep", "grid.yaml", "--out", "grid", "--workers", 1, "--json")
    assert code == 0, err
    assert [trial["state"] for trial in json.loads(out)["trials"]] == ["complete"] * 6
    train(out="plain", **SMALL | {"validations": 4}, actor=ALL["actor"], reward=ALL["reward"])
    remove_originals()
    assert tensors("grid/trial-4/seed-0/last.safetensors") == tensors("plain/last.safetensors")
    assert evaluate("grid/trial-4/seed-0", 20, trust=True) == evaluate("plain", 20, trust=True)
    assert "add --trust" in yahtzee("sweep", "--resume", "grid")[2]
    assert yahtzee("train", "grid/best.yaml", "--out", "best", "--trust")[0] == 0
    next(Path("grid/hooks").rglob("layers.py")).write_text("")
    assert "has been edited" in yahtzee("sweep", "--resume", "grid", "--trust")[2]
