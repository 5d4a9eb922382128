"""A user's own parts in a run."""

import asyncio
import importlib
import json
import shutil
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback

from tests.support import DATA, curves, python, tensors
from yahtzee_agents import evaluate, load
from yahtzee_agents.ppo import make_vec_env, train
from yahtzee_agents.tabletop.table import Table
from yahtzee_agents.training.run_plan import plan_run
from yahtzee_agents.training.signals import Stopped
from yahtzee_agents.training.train import carry_out
from yahtzee_app.terminal import seating
from yahtzee_app.web.agents.roster import Roster
from yahtzee_env import Card, Position

pytestmark = pytest.mark.slow

SMALL = {
    "rules": "mini",
    "steps": 64 * 8,
    "actor_layers": "16",
    "critic_layers": "16",
    "n_envs": 16,
    "n_steps": 4,
    "batch_size": 32,
    "validations": 2,
    "validation_games": 20,
    "evaluation_games": 20,
    "threads": 1,
}
FLAGS = [f"--set={key}={value}" for key, value in SMALL.items()]
LAYERS = """
from torch import nn


def block(inputs):
    return nn.Sequential(nn.Linear(inputs, 12), nn.BatchNorm1d(12), nn.Dropout(0.1), nn.Tanh())
"""
# Every hook here has state: in a global, an attribute, a closure's generator or Python's own.
PARTS = """
import random

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

import layers

calls = 0
weight = {"now": 1.0}


class Net(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.block = layers.block(inputs)
        self.unused = nn.Linear(3, 3)
        self.updates = 0
        self.generator = torch.Generator().manual_seed(1)

    def forward(self, x):
        self.updates += self.training
        x = x + self.training * torch.rand(x.shape, generator=self.generator)
        return self.block(x.mul_(2)) * (1 + self.training / (1 + self.updates))


class Policy(MaskableActorCriticPolicy):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, activation_fn=nn.ELU, **kwargs)


def reward(points, observations, actions, next_observations, done):
    global calls
    calls += 1
    return points * weight["now"] + calls % 3 + random.random() + np.random.randn()


class Starts:
    def __init__(self):
        self.rng = np.random.default_rng(5)

    def __call__(self, rng, progress):
        return {"rolls_left": int(self.rng.integers(3))}


starts = Starts()


class Anneal(BaseCallback):
    def _on_training_start(self):
        self.rollouts = 0
        self.model.vf_coef = 0.7
        self.model.clip_range = lambda remaining: 0.001
        self.model.policy.optimizer.param_groups[1]["weight_decay"] = 0.5
        self.model.policy.value_net.requires_grad_(False)

    def _on_step(self):
        return True

    def _on_rollout_end(self):
        self.rollouts += 1
        weight["now"] = 1 / self.rollouts
        self.logger.record("train/rollouts", self.rollouts)
        self.logger.record("train/histogram", torch.as_tensor(self.locals["rewards"]))
"""
ALL = {
    "actor": "parts.py:Net",
    "critic": "parts.py:Net",
    "reward": "parts.py:reward",
    "starts": "parts.py:starts",
    "callback": "parts.py:Anneal",
}
OWN_POLICY = {"policy": "parts:Policy", "average_rolls": False}


@pytest.fixture(autouse=True)
def _in_a_folder_with_hooks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("layers.py").write_text(LAYERS)
    Path("parts.py").write_text(PARTS)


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


@pytest.mark.parametrize("key", ALL)
def test_each_hook_changes_what_is_learned(key):
    train(out="plain", **SMALL)
    train(out="hooked", **SMALL, **{key: ALL[key]})
    assert tensors("hooked/last.safetensors") != tensors("plain/last.safetensors")


def test_hooks_that_change_nothing_give_the_weights_of_a_run_without_them():
    class Idle(BaseCallback):
        def _on_step(self):
            return True

    train(out="plain", **SMALL)
    train(out="hooked", **SMALL, reward=lambda points, *_: points, starts=lambda *_: None, callback=Idle)
    assert tensors("hooked/last.safetensors") == tensors("plain/last.safetensors")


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
    result = train(resume="run", trust=True)
    assert result["steps"] == 512
    if sys.version_info[:2] == (3, 11):  # which pickled its hooks' state
        assert len(result["warnings"]) == 1  # of so few games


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
        assert parts.calls == 8 * 4  # the trial before the run used a copy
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


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (
            "def reward(p, *_):\n    import layers\n    return p\nactor = lambda n: nn.Linear(n, 4)",
            "inside a function",
        ),
        (
            "noise = [0]\ndef reward(p, *_):\n    noise[0] += 1\n    return p\n"
            "class actor(nn.Linear):\n    def __init__(self, n):\n        super().__init__(n, 4)\n"
            "    def forward(self, x):\n        return super().forward(x) + self.training * noise[0]",
            "a variable that the network's code uses",
        ),
    ],
)
def test_state_that_a_checkpoint_would_miss_is_reported(code, reason):
    Path("mine.py").write_text("from torch import nn\n" + code)
    assert reason in stopped_run("run", actor="mine.py:actor", reward="mine.py:reward").__notes__[0]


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


def test_reward_gets_each_move_with_the_observation_that_it_led_to():
    steps = []

    def reward(*arrays):
        steps.append([array.copy() for array in arrays])
        arrays[1][:] = 0  # which must not reach the learner
        return arrays[0]

    train(out="run", **SMALL, reward=reward)
    train(out="plain", **SMALL)
    assert tensors("run/last.safetensors") == tensors("plain/last.safetensors")
    moves = list(zip(*map(np.concatenate, zip(*steps, strict=True)), strict=True))
    assert len(moves) == 512
    for points, before, action, after, done in moves:
        outcomes = Position.from_observation(before, "mini").outcomes(action)
        following = None if done else Position.from_observation(after, "mini")
        assert (points, following) in [outcome[1:] for outcome in outcomes]
        assert after[:3].any() != done  # a full card has no open box


def test_starts_begins_every_training_game_as_progress_runs_from_0_to_1_but_no_validation():
    shares = []
    seen = []

    def starts(rng, progress):
        shares.append(progress)
        return {"card": {"large_straight": 40}, "rolls_left": 0}

    def reward(points, observations, *_):
        seen.extend(Position.from_observation(row, "mini").open_boxes for row in observations)
        return points

    result = train(out="run", **SMALL, starts=starts, reward=reward)
    assert all("large_straight" not in boxes for boxes in seen)
    assert shares == sorted(shares)
    assert shares[0] == 0
    assert 0.9 < shares[-1] <= 1
    assert result["boxes"]["large_straight"]["mean_points"] < 20
    assert curves(Path("run"))["validation/expected_score"][-1][1] < 40


def test_a_callback_sees_one_run_and_may_end_it():
    events = []

    class Watcher(BaseCallback):
        def _on_training_start(self):
            events.append(("start", self.locals["total_timesteps"]))

        def _on_step(self):
            assert (
                len(self.locals["infos"]) == len(self.locals["rewards"]) == len(self.locals["new_obs"]) == 16
            )
            return self.num_timesteps < 100

        def _on_training_end(self):
            events.append(("end", self.model.num_timesteps))

    result = train(out="run", **SMALL, callback=Watcher())
    assert events == [("start", 512), ("end", 128)]
    assert result["steps"] == 128
    assert "ended the run after 128 steps" in result["warnings"][-1]
    assert train(resume="run", trust=True)["steps"] == 128


def test_a_callback_may_train_a_network_of_its_own_and_read_the_buffer_and_the_games():
    class Predictor(BaseCallback):
        def _on_training_start(self):
            self.network = torch.nn.Linear(58, 1)
            self.optimizer = torch.optim.SGD(self.network.parameters(), lr=0.01)
            self.losses = []

        def _on_step(self):
            scores = [card.total for card in self.training_env.get_attr("card")]
            loss = (self.network(torch.tensor(self.locals["new_obs"]))[:, 0] - torch.tensor(scores)).square()
            self.optimizer.zero_grad()
            loss.mean().backward()
            self.optimizer.step()
            self.losses.append(loss.mean().item())
            return True

        def _on_rollout_end(self):
            self.logger.record("train/mean_return", np.mean(self.model.rollout_buffer.returns))

    callback = Predictor()
    train(out="run", **SMALL, callback=callback)
    assert len(callback.losses) == 32
    assert callback.network.weight.grad.any()
    assert len(curves(Path("run"))["train/mean_return"]) == 8


def test_a_stock_callback_saves_models_that_the_stock_class_loads():
    train(out="run", **SMALL, actor=ALL["actor"], callback=CheckpointCallback(16, "zips"))
    remove_originals()
    model = MaskablePPO.load("zips/rl_model_512_steps.zip", make_vec_env(2, rules="mini"), batch_size=8)
    assert model.learn(8).num_timesteps == 8


def test_a_learned_value_is_in_points_whatever_the_network():
    train(out="run", **SMALL, critic=ALL["critic"], learning_rate=1e-9)
    position = Position.of(Card.of(rules="mini"), "12346")
    assert load("run", trust=True).value(position) == pytest.approx(45, abs=3)  # its first guess is 15 a turn


BAD = """import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

{}
"""
NETWORK = """class hook(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.layer, self.noise = nn.Linear(inputs, 8), torch.randn(8)
    def forward(self, x):
        return {}
"""


@pytest.mark.parametrize(
    ("key", "code", "line", "message"),
    [
        ("reward", "def hook(points, *_):\n    return points / np.nan", 6, "NaN"),
        ("reward", "def hook(points, *_):\n    return points[:, None]", 6, "shape (8,), not shape (8, 1)"),
        ("reward", "def hook(points, *_):\n    return 1.0", 6, "not shape ()"),
        ("reward", "def hook(points, *_):\n    points += 1", 6, "not None"),
        ("reward", "def hook(points):\n    return points", 6, "takes 1 positional argument"),
        ("reward", "def hook(p, o, a, n, done):\n    return p + 1 // int(not done.any())", 7, "ZeroDivision"),
        ("starts", "def hook(rng, progress):\n    return {'cards': {}}", 6, "Did you mean 'card'"),
        ("starts", "def hook(rng, progress):\n    return {'card': {'sixes': 31}}", 6, "No roll scores 31"),
        ("starts", "def hook(rng, progress):\n    return [{}][int(progress > 0.5)]", 7, "IndexError"),
        ("actor", NETWORK.format("self.layer(x).sum(1)"), 10, "to [2, width], not [2]"),
        ("actor", NETWORK.format("self.layer(x), x"), 10, "not a tuple"),
        ("actor", NETWORK.format("self.layer(x).double()"), 10, "torch.float32"),
        ("actor", NETWORK.format("self.layer(x[:, 1:])"), 11, "RuntimeError"),
        ("actor", NETWORK.format("self.layer(x) * self.noise"), 7, "plays differently"),
        ("critic", NETWORK.format("self.layer(x) / 0"), 10, "NaN"),
        ("critic", NETWORK.format("(self.layer(x) * 0).sqrt()"), 7, "gradients"),
        ("critic", "def hook(inputs):\n    return inputs", 6, "must return a torch module"),
        ("policy", "def hook():\n    pass", 6, "MaskableActorCriticPolicy"),
        ("callback", "def hook():\n    return 3", 6, "must be a Stable-Baselines3 callback"),
        (
            "callback",
            "class hook(BaseCallback):\n    def _on_step(self):\n        return {}[0]",
            8,
            "KeyError",
        ),
        ("callback", "def hook(:", 6, "SyntaxError"),
        ("reward", "import missing_module", 6, "missing_module"),
    ],
)
def test_a_faulty_hook_gets_one_line_with_its_place_and_leaves_no_folder(yahtzee, key, code, line, message):
    Path("bad.py").write_text(BAD.format(code))
    exit_code, _, err = yahtzee("train", *FLAGS, "--set", f"{key}=bad.py:hook", "--out", "run")
    assert exit_code == 2, err
    assert err.count("\n") == 1
    assert f"bad.py, line {line})" in err
    assert message in err
    assert key in err
    assert not Path("run").exists()


def test_a_faulty_object_is_named_by_its_own_file_and_line():
    def reward(points, *_):
        return {}[0]

    line = reward.__code__.co_firstlineno + 1
    with pytest.raises(ValueError, match=rf"KeyError.*test_hooks\.py, line {line}\)"):
        train(out="run", **SMALL, reward=reward)


def test_a_hook_that_fails_later_leaves_the_last_checkpoint():
    def reward(points, *_):
        reward.calls += len(points) == 16
        return points * (np.nan if reward.calls > 20 else 1)

    reward.calls = 0
    with pytest.raises(ValueError, match=r"NaN.*test_hooks\.py, line"):
        train(out="run", **SMALL, reward=reward)
    assert evaluate("run", 5)["games"] == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"actor": "parts.py"}, "file.py:name or module:name"),
        ({"actor": "nowhere.py:Net"}, "There is no file nowhere.py"),
        ({"actor": "parts.py:rewrd"}, "Did you mean 'reward'"),
        ({"actor": torch.nn.Linear(3, 3)}, "not a module itself"),
        ({"actor": ALL["actor"], "policy": "mlp", "average_rolls": False}, "not those of mlp"),
        ({"policy": "parts.py:Policy"}, "Set average_rolls to false"),
        ({"reward": ALL["reward"], "opponent": "greedy", "start_from": "ppo"}, "cannot go with opponent"),
        ({"algorithm": "dqn"}, "docs/recorder.md"),
        ({"observation": "dict"}, "docs/hooks.md"),
        ({"wrappers": "mine"}, "docs/hooks.md"),
        ({"n_timesteps": 5}, "Did you mean 'steps'"),
    ],
)
def test_what_cannot_work_is_refused_with_the_way_to_do_it(settings, message):
    with pytest.raises(ValueError, match=message):
        train(out="run", **SMALL | settings)
    assert not Path("run").exists()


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
