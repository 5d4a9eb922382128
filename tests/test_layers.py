"""What is public, and what may import what. import-linter holds the static half, in pyproject.toml."""

import ast
import importlib
import re

import pytest

from tests.support import ROOT, TINY, python


@pytest.mark.parametrize(
    ("package", "names"),
    [
        (
            "yahtzee_env",
            ["ArrayGame", "Box", "Card", "Game", "Position", "Rules", "Solution", "register_rules", "solve"],
        ),
        ("yahtzee_env.wrappers", ["mask_in_observation", "regret_in_info", "reward_at_end"]),
        ("yahtzee_env.multiplayer", ["env"]),
        ("yahtzee_agents", ["Recorder", "compare", "duel", "evaluate", "load", "text_agent"]),
        ("yahtzee_agents.language", ["problems", "reward", "trl_reward"]),
        ("yahtzee_agents.ppo", ["RecorderCallback", "YahtzeePolicy", "make_vec_env", "train"]),
        ("yahtzee_app", []),
    ],
)
def test_the_public_names_are_these(package, names):
    module = importlib.import_module(package)
    assert module.__all__ == names
    assert all(hasattr(module, name) for name in names)


def test_only_the_app_names_flags():
    """The flags of other programs, git and Ray, are the exception."""
    files = [*(ROOT / "yahtzee_env").rglob("*.py"), *(ROOT / "agents").rglob("*.py")]
    named = [
        f"{file.name}: {flag}"
        for file in files
        if file.name != "provenance.py"
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", node.value.replace("ray start --head", ""))
    ]
    assert named == []


def imported_by(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    return set(python("-c", report + code).stderr.decode().split())


def test_help_imports_nothing_heavy():
    modules = imported_by("from yahtzee_app.main import main; main(['train', '--help'])")
    assert modules & {"typer", "numba", "torch", "numpy"} == {"typer"}


def test_the_single_environment_compiles_nothing():
    modules = imported_by(
        "import gymnasium; env = gymnasium.make('yahtzee_env:Yahtzee-v0', render_mode='rgb_array')\n"
        "env.reset(); env.step(0); env.step(40); env.position.outcomes(0)"
    )
    assert modules & {"yahtzee_env", "numba", "torch", "PIL"} == {"yahtzee_env"}


@pytest.mark.slow
def test_the_environment_s_tests_need_neither_torch_nor_tensorboard():
    modules = imported_by(f"import pytest; assert not pytest.main(['--collect-only', r'{ROOT}/tests/env'])")
    assert modules & {"yahtzee_env", "torch", "tensorboard"} == {"yahtzee_env"}


@pytest.mark.slow
def test_training_loads_neither_torch_s_compiler_nor_jax(tmp_path):
    modules = imported_by(
        f"from yahtzee_app.main import main; main({['train', '--out', str(tmp_path), *TINY]})"
    )
    assert modules & {"torch", "torch._dynamo", "jax"} == {"torch"}


@pytest.mark.slow
def test_a_trained_agent_plays_without_torch():
    modules = imported_by("from yahtzee_app.main import main; main(['watch'])")
    assert modules & {"safetensors", "torch", "stable_baselines3"} == {"safetensors"}
