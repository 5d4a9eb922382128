"""A mistake in a user's part of a run gets one line that says where it is."""

from pathlib import Path

import numpy as np
import pytest
import torch

from tests.agents.training.hook_files import ALL, FLAGS, SMALL
from yahtzee_agents import evaluate
from yahtzee_agents.ppo import train

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_a_folder_with_hooks")]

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
        ("reward", "def hook(points, *_):\n    return points[:, None]", 6, "shape (16,), not shape (16, 1)"),
        ("reward", "def hook(points, *_):\n    return 1.0", 6, "not shape ()"),
        ("reward", "def hook(points, *_):\n    points += 1", 6, "not None"),
        ("reward", "def hook(points):\n    return points", 6, "takes 1 positional argument"),
        ("reward", "def hook(p, o, a, n, done):\n    return p + 1 // int(not done.any())", 7, "ZeroDivision"),
        ("starts", "def hook(rng, progress):\n    return {'cards': {}}", 6, "Did you mean 'card'"),
        ("starts", "def hook(rng, progress):\n    return {'card': {'sixes': 31}}", 6, "No roll scores 31"),
        ("starts", "def hook(rng, progress):\n    return [{}][int(rng.random() > 0.5)]", 7, "IndexError"),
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
    with pytest.raises(ValueError, match=rf"KeyError.*test_faulty_hooks\.py, line {line}\)"):
        train(out="run", **SMALL, reward=reward)


def test_a_hook_that_fails_later_leaves_the_last_checkpoint():
    def reward(points, *_):
        reward.calls += len(points) == 16
        return points * (np.nan if reward.calls > 20 else 1)

    reward.calls = 0
    with pytest.raises(ValueError, match=r"NaN.*test_faulty_hooks\.py, line"):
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
        ({"starts": ALL["starts"], "opponent": "greedy", "start_from": "ppo"}, "cannot go with opponent"),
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
