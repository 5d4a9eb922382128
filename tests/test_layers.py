"""What is public, and what may import what. import-linter holds the static half, in pyproject.toml."""

import importlib

import pytest

from tests.support import python


@pytest.mark.parametrize(
    ("package", "names"),
    [
        ("yahtzee_env", ["Card", "Game", "Position", "Rules", "Solution", "solve"]),
        ("yahtzee_env.wrappers", ["mask_in_observation", "regret_in_info", "reward_at_end"]),
        ("yahtzee_env.multiplayer", ["env"]),
        ("yahtzee_agents", ["evaluate", "load"]),
        ("yahtzee_agents.ppo", ["YahtzeePolicy", "make_vec_env", "train"]),
        ("yahtzee_app", []),
    ],
)
def test_the_public_names_are_these(package, names):
    module = importlib.import_module(package)
    assert module.__all__ == names
    assert all(hasattr(module, name) for name in names)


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


def test_a_trained_agent_plays_without_torch():
    modules = imported_by("from yahtzee_app.main import main; main(['watch'])")
    assert modules & {"safetensors", "torch", "stable_baselines3"} == {"safetensors"}
