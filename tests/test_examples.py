"""Each example, briefly. It imports nothing from `tests`, since `make examples` installs less."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from yahtzee_agents import evaluate

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("script", "size", "rules"),
    [
        ("q_learning", 10_000, "mini"),
        ("tree_search", 2, "official"),
        ("masked_ppo", 150_000, "official"),
        pytest.param("rllib_ppo", 40_000, "official", marks=pytest.mark.rllib),
    ],
)
def test_an_example_clearly_beats_random_with_legal_moves(script, size, rules, tmp_path):
    # Ray must stay on this machine. The file stops it from asking cloud metadata servers where it is.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    private = {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    command = [sys.executable, EXAMPLES / f"{script}.py", str(size)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | private, timeout=400)
    assert done.returncode == 0, done.stderr
    line = re.search(r"(\S+) \+/- (\S+) of (\S+), with (\S+) illegal moves", done.stdout)
    score, error, optimum, illegal_moves = map(float, line.groups())
    random = evaluate("random", 2000, rules=rules)
    assert score - 4 * error > 2 * random["expected_score"]
    assert (optimum, illegal_moves) == (round(random["optimal_score"], 2), 0)
