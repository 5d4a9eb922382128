"""Each example, briefly. It imports nothing from `tests`, since `make examples` installs less."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from yahtzee_agents import evaluate
from yahtzee_env import Rules, Solution

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
OTHER_LIBRARY = pytest.mark.other_libraries


def python(*arguments, folder):
    """Run Python with `folder` as its working and home folder, and return what it prints."""
    # Ray must stay on this machine. The file stops it from asking cloud metadata servers where it is.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    private = {
        "HOME": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=folder, env=os.environ | private, timeout=400
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def validation_curve(run):
    (events,) = {path.parent for path in run.rglob("events.out.tfevents.*")}
    points = EventAccumulator(str(events)).Reload().Scalars("validation/expected_score")
    return {point.step: point.value for point in points}


@pytest.mark.parametrize(
    ("script", "size", "rules", "validations"),
    [
        ("q_learning", 10_000, "mini", 10),
        ("planner", "30_000 --games 200", "official", 5),
        ("masked_dqn", 150_000, "official", 10),
        ("masked_ppo", 150_000, "official", 10),
        pytest.param("jax_ppo", "200_000 --seeds 2", "official", 10, marks=OTHER_LIBRARY),
        pytest.param("rllib_ppo", 40_000, "official", 10, marks=OTHER_LIBRARY),
        pytest.param("tianshou_dqn", 20_000, "official", 10, marks=OTHER_LIBRARY),
        pytest.param("torchrl_ppo", 40_000, "official", 10, marks=OTHER_LIBRARY),
    ],
)
def test_an_example_clearly_beats_random_with_legal_moves(script, size, rules, validations, tmp_path):
    printed = python(EXAMPLES / f"{script}.py", *str(size).split(), folder=tmp_path)
    lines = re.findall(r"(\S+) \+/- (\S+) of (\S+), with (\S+) illegal moves", printed)
    assert len(set(lines)) == (2 if "--seeds" in str(size) else 1)
    random = evaluate("random", 2000, rules=rules)
    for seed, line in enumerate(lines):
        score, error, optimum, illegal_moves = map(float, line)
        assert score - 4 * error > 2 * random["expected_score"]
        assert optimum == round(random["optimal_score"], 2)
        assert illegal_moves == 0
        run = tmp_path / "runs" / f"{script.replace('_', '-')}-{seed}"
        assert len(validation_curve(run)) == validations


def test_the_planner_s_search_is_exact_in_a_last_turn_and_its_training_never_meets_the_solver(monkeypatch):
    example = runpy.run_path(str(EXAMPLES / "planner.py"))
    only_chance_open = {"card": dict.fromkeys(set(Rules().boxes) - {"chance"}, 0)}
    result = evaluate(example["Planner"](width=4), 50, start=only_chance_open)
    assert result["expected_score"] == pytest.approx(70 / 3, abs=1e-4)

    monkeypatch.setattr(Solution, "action_values", None)
    run = Mock(**{"validate.return_value": {"expected_score": 0}})
    example["train"](example["Settings"](steps=1, games=10), 0, run)
    assert run.validate.call_count == 5


@OTHER_LIBRARY
def test_the_docs_zoo_command_records_a_run_and_saves_a_model_that_beats_random(tmp_path):
    page = (ROOT / "docs" / "other-libraries.md").read_text(encoding="utf-8")
    words = shlex.split(re.search(r"(?m)^python (examples/zoo_train.py .*)", page)[1])
    arguments = [ROOT / word if word.startswith("examples/") else word for word in words]
    python(*arguments, "--n-timesteps", 60_000, folder=tmp_path)
    bar = 2 * evaluate("random", 2000)["expected_score"]
    result = evaluate(str(tmp_path / re.search(r"yahtzee evaluate (\S+\.zip)", page)[1]), 1000)
    assert result["expected_score"] - 4 * result["expected_score_error"] > bar
    assert result["illegal_moves"] == 0
    assert max(validation_curve(tmp_path / "runs" / "zoo-ppo").values()) > bar
