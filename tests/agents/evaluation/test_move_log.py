"""The log of an evaluation's moves."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import DATA, launched, wait_until
from yahtzee_agents import compare, evaluate

MINI = ["--rules", "mini"]


def last(position):
    return position.legal_actions()[-1]


@pytest.fixture(autouse=True)
def _in_a_folder_with_an_agent(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("def stubborn(position):\n    return 0\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def lines(path="moves.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize("agent", ["random", "greedy", "mine.py:stubborn"])
def test_a_log_changes_no_result_and_its_regrets_add_up(agent):
    result, plain = evaluate(agent, 10, 3, "mini", log="moves.jsonl"), evaluate(agent, 10, 3, "mini")
    moves = lines()[1:]
    assert (result["mean_score"], result["expected_score"]) == pytest.approx(
        (plain["mean_score"], plain["expected_score"])
    )
    assert sum(move["regret"] for move in moves) / 10 == pytest.approx(
        result["optimal_score"] - result["expected_score"]
    )
    assert sum(move["illegal"] for move in moves) == result["illegal_moves"]
    assert moves[-1]["game"] == 9


def test_no_move_is_asked_for_twice_whatever_stops_the_evaluation():
    asked = []

    def costly(position):
        asked.append(position)
        if len(asked) in (7, 20):
            raise KeyboardInterrupt if len(asked) == 7 else ConnectionError
        return position.legal_actions()[-1 if position.rolls_left < 2 else 1]

    for stop in (KeyboardInterrupt, ValueError):
        with pytest.raises(stop):
            evaluate(costly, 4, rules="mini", log="moves.jsonl", resume=True)
    with Path("moves.jsonl").open("a") as file:
        file.write('{"game": 3, "tu')
    for games in (4, 2, 6):
        result = evaluate(costly, games, rules="mini", log="moves.jsonl", resume=True)
    assert len(asked) - 2 == len(lines()) - 1 == 6 * 6
    assert result["mean_score"] == evaluate(costly, 6, rules="mini")["mean_score"]


@pytest.mark.slow
def test_a_killed_evaluation_goes_on_and_a_second_one_is_kept_out(yahtzee):
    Path("slow.py").write_text(
        "import os, time\nact = lambda p: time.sleep(0.1 * ('SLOW' in os.environ)) or p.legal_actions()[-1]"
    )
    arguments = [
        "evaluate",
        "slow.py:act",
        *MINI,
        "--games",
        200,
        "--log",
        "moves.jsonl",
        "--resume",
        "--json",
    ]
    with launched(*arguments, env=os.environ | {"SLOW": "1"}) as process:
        wait_until(
            lambda: Path("moves.jsonl").exists() and Path("moves.jsonl").stat().st_size > 1000, process
        )
        assert "Another process" in yahtzee(*arguments)[2]
    assert json.loads(yahtzee(*arguments)[1])["mean_score"] == evaluate(last, 200, rules="mini")["mean_score"]
    assert len(lines()) == 1 + 200 * 3


def test_a_log_of_format_1_opens_as_saved_on_windows_too():
    def act(position):
        pytest.fail("asked again")

    text = (DATA / "log-format-1.jsonl").read_bytes()
    for data in (text, b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n").rstrip()):
        Path("moves.jsonl").write_bytes(data)
        assert evaluate(act, 2, rules="mini", log="moves.jsonl", resume=True)["mean_score"] == 38.5


def test_a_log_of_format_1_with_its_games_mixed_opens():
    (result,) = compare([DATA / "batched-log-format-1.jsonl"])["agents"][0]["members"]
    assert result["mean_score"] == 12.0
    assert result["replies"] == 16


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"seed": 0', '"seed": 1', "Its seed is 1, not 0"),
        ('"mini"', '"official"', "Its rules is 'official'"),
        ('"act"', '"other"', "Its agent is 'other'"),
        ('"format": 1', '"format": 2', "newer version"),
        ('"turn": 2', '"turn": 3', "does not follow"),
        ('"game": 1', '"game": [1]', "does not follow"),
        ('"game": 1', '"game": 0', "does not follow"),
        ('"turn": 2', "turn", "not a JSON object"),
        ('{"kind"', "my notes", "Line 1 is not"),
    ],
)
def test_another_log_is_refused_and_left_alone(old, new, message):
    def act(position):
        pytest.fail("asked")

    shutil.copy(DATA / "log-format-1.jsonl", path := Path("moves.jsonl"))
    path.write_text(text := path.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=message):
        evaluate(act, 2, rules="mini", log=path, resume=True)
    assert path.read_text() == text


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_log_on_a_full_disk_is_named_and_goes_on_later(yahtzee):
    import resource

    arguments = [
        "evaluate",
        "mine.py:stubborn",
        *MINI,
        "--games",
        20,
        "--log",
        "moves.jsonl",
        "--resume",
        "--json",
    ]
    with launched(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    ) as process:
        err = process.communicate()[1]
    assert process.returncode == 2
    assert "Cannot write moves.jsonl: File too large" in err
    result = json.loads(yahtzee(*arguments)[1])
    assert result["logged_moves"] > 10
    assert result["mean_score"] == evaluate("mine.py:stubborn", 20, rules="mini")["mean_score"]
