"""What the command says when it cannot write."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.disks import files_up_to, no_space, posix
from tests.support import TINY, launched
from yahtzee_agents.training.sweeps import pools, segments
from yahtzee_agents.training.sweeps.segments import SegmentResult, train_segment
from yahtzee_env.support.files import write_atomically

pytestmark = pytest.mark.slow

FULL = Path("/dev/full")
needs_dev_full = pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")
FIX = "Make room, or write to another disk."


def run(*arguments, unbuffered="", stdout, stderr=subprocess.PIPE):
    command = [sys.executable, "-m", "yahtzee_app", *arguments]
    env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    return subprocess.run(command, stdout=stdout, stderr=stderr, env=env, text=True, timeout=200)


@needs_dev_full
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "arguments", ["--version", "--help", "solve --rules mini", "solve --rules mini --json"]
)
def test_a_full_standard_output_gives_one_line(arguments, unbuffered):
    with FULL.open("w") as full:
        done = run(*arguments.split(), unbuffered=unbuffered, stdout=full)
    assert done.stderr == f"Error: Cannot write the output: No space left on device. {FIX}\n"
    assert done.returncode == 2


@needs_dev_full
def test_with_nowhere_to_say_so_the_exit_code_still_does():
    with FULL.open("w") as full:
        assert run("--version", stdout=full, stderr=full).returncode == 2


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", ["--version", "--help"])
def test_a_reader_that_has_gone_is_no_error_to_print(arguments, unbuffered):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        done = run(arguments, unbuffered=unbuffered, stdout=pipe)
    assert done.stderr == ""
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "name"), [("watch greedy --rules mini --gif", "game.gif"), ("export ppo", "model.zip")]
)
def test_a_result_that_does_not_fit_is_named(yahtzee, tmp_path, monkeypatch, arguments, name):
    monkeypatch.setattr(os, "fsync", no_space)
    code, _, error = yahtzee(*arguments.split(), tmp_path / name)
    assert error == f"Error: Cannot write {tmp_path / name}: No space left on device. {FIX}\n"
    assert code == 2
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def sweep(yahtzee, tmp_path, monkeypatch):
    """A function that runs a tiny sweep in a folder, and trains its segments in this process."""

    def submit(segment):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(train_segment, segment)

    monkeypatch.setattr(pools, "local_pool", lambda *_: nullcontext(pools.Pool(1, submit)))
    (plan := tmp_path / "plan.yaml").write_text("seeds: [0]\nset: {rules: mini, steps: 256}\n")
    return lambda out: yahtzee("sweep", plan, "--out", out, *TINY[2:])


def test_a_sweep_names_the_file_and_can_be_resumed(yahtzee, sweep, tmp_path, monkeypatch):
    def store(result, folder):
        patch.setattr(os, "fsync", no_space)
        write_atomically(out / "weights", b"")

    out = tmp_path / "sweep"
    with monkeypatch.context() as patch:
        patch.setattr(SegmentResult, "store", store)
        error = sweep(out)[2]
    assert error.endswith(f"{out / 'weights'}: No space left on device. Fix that, then use --resume {out}\n")
    assert yahtzee("sweep", "--resume", out)[0] == 0


def test_a_sweep_says_when_a_worker_s_disk_is_full_and_can_be_resumed(yahtzee, sweep, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(segments, "run_folder", SimpleNamespace(write_files=no_space))
        error = sweep(tmp_path / "sweep")[2]
    assert error.endswith("temporary folder: No space left on device. Make room, then resume the sweep.\n")
    assert yahtzee("sweep", "--resume", tmp_path / "sweep")[0] == 0


def test_a_sweep_that_saved_nothing_does_not_offer_to_resume(yahtzee, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", no_space)
    error = yahtzee("sweep", "seeds", "--out", tmp_path)[2]
    assert error.endswith(f"Cannot write {tmp_path / 'sweep.json'}: No space left on device. {FIX}\n")


@posix
def test_a_server_does_not_blame_its_database_for_a_full_disk(tmp_path):
    with launched("serve", "--port", 0, "--data", tmp_path, **files_up_to(1000)) as process:
        _, error = process.communicate(timeout=200)
    assert error.startswith(f"Error: Cannot write {tmp_path / 'tables.sqlite'}: ")
    assert error.endswith("Make room on its disk, or change --data.\n")
