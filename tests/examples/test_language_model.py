"""The language model example, with its real model. It imports nothing from `tests`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.other_libraries, pytest.mark.slow]

SCRIPT = Path(__file__).parents[2] / "examples" / "language_model.py"


def test_a_small_model_finishes_its_games_and_every_reply_is_accounted_for(tmp_path):
    log = tmp_path / "moves.jsonl"
    done = subprocess.run([sys.executable, SCRIPT, "2", log], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    line = re.search(r"(\S+) \+/- \S+ of (\S+), with (\S+) illegal moves and (\S+) unreadable", done.stdout)
    score, optimum, illegal_moves, unreadable_replies = map(float, line.groups())
    moves = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()[1:]]
    assert score <= optimum
    assert {(move["game"], move["turn"]) for move in moves} == {
        (0, 1),
        (0, 2),
        (0, 3),
        (1, 1),
        (1, 2),
        (1, 3),
    }
    assert {len(move["replies"]) for move in moves} <= {1, 2}
    assert illegal_moves == sum(move["action"] == -1 for move in moves)
    assert unreadable_replies == sum(move["unreadable_replies"] for move in moves)
