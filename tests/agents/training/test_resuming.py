"""However a run is stopped, it goes on to the weights and curves of one that never was."""

import errno
import json
import os
import shutil
import signal
import sys
import time
from itertools import count
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch

from tests.support import DATA, curves, launched, tensors, wait_until
from yahtzee_agents import evaluate, ppo
from yahtzee_agents.configuration.recipes import as_yaml, read_config
from yahtzee_agents.network.checkpoints import Checkpoint
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.training.signals import Stopped, StopRequest
from yahtzee_agents.training.train import begin, resume

pytestmark = pytest.mark.slow

SETTINGS = {
    "rules": "mini",
    "steps": 64 * 8,
    "actor_layers": [16, 16],
    "critic_layers": [16, 16],
    "table_width": 2,
    "n_envs": 16,
    "n_steps": 4,
    "batch_size": 32,
    "validations": 2,
    "validation_games": 20,
    "evaluation_games": 20,
    "threads": 1,
}
MLP = {"policy": "mlp", "average_rolls": False, "optimizer": "adam", "ent_coef": 0.1}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def config(**settings):
    return read_config("default", (SETTINGS | settings).items())


def outcome(folder):
    """All that a run leaves, but for its speed and the averages of recent games, which start afresh."""
    learning = {tag: points for tag, points in curves(folder).items() if tag.startswith(("train/", "valid"))}
    return tensors(folder / "best.safetensors"), tensors(folder / "last.safetensors"), learning


def saved_steps(folder):
    path = folder / "checkpoint.safetensors"
    return Checkpoint.load(path).progress.steps if path.exists() else -1


def stop_at(steps):
    return lambda progress: progress.steps == steps and signal.raise_signal(signal.SIGINT)


@pytest.fixture
def stopped(tmp_path):
    with pytest.raises(Stopped):
        begin(config(), tmp_path / "run", stop_at(192))
    return tmp_path / "run"


@posix
def test_a_real_process_is_interrupted_terminated_and_killed_and_loses_nothing(yahtzee, tmp_path):
    long, run = config(steps=64 * 150, validations=10), tmp_path / "run"
    (tmp_path / "long.yaml").write_text(as_yaml(long))
    often = ["--resume", run, "--set", "checkpoint_seconds=0"]  # so a kill is likely to land in a write
    for arguments, number, code in [
        ([tmp_path / "long.yaml", "--out", run], signal.SIGINT, 130),
        (often, signal.SIGKILL, -signal.SIGKILL),
        (["--resume", run], signal.SIGTERM, 143),
    ]:
        before = max(saved_steps(run), 0)
        with launched("train", *arguments) as process:
            wait_until(lambda before=before: saved_steps(run) > before, process)
            process.send_signal(signal.SIGSTOP)  # so that it cannot finish while a second one tries
            refusal = yahtzee("train", "--resume", run)
            process.send_signal(number)
            process.send_signal(signal.SIGCONT)
            errors = process.communicate(timeout=60)[1]
        assert refusal[0] == 2
        assert "Another process is writing" in refusal[2]
        assert process.returncode == code
        assert "Traceback" not in errors
        assert ("yahtzee train --resume" in errors) == (code > 0)
        assert before < saved_steps(run) < long.steps
    code, out, _ = yahtzee("train", "--resume", run, "--json")
    whole = begin(long, tmp_path / "whole")
    assert outcome(run) == outcome(tmp_path / "whole")
    assert code == 0
    assert json.loads(out)["expected_score"] == whole["expected_score"]
    assert not list(run.glob(".*.tmp"))


@pytest.mark.parametrize(
    "settings",
    [{}, {"rules": "official", "steps": 64 * 12, "threads": 2}, MLP],
    ids=["mini", "official", "mlp"],
)
def test_a_run_stopped_after_every_update_is_the_same(tmp_path, settings):
    chosen = config(**settings)
    begin(chosen, tmp_path / "whole")
    for steps in range(64, chosen.steps + 1, 64):
        with pytest.raises(Stopped):
            (begin if steps == 64 else resume)(chosen, tmp_path / "run", stop_at(steps))
        assert saved_steps(tmp_path / "run") == steps
    assert resume(chosen, tmp_path / "run")["steps"] == chosen.steps
    assert outcome(tmp_path / "run") == outcome(tmp_path / "whole")


def test_a_full_disk_at_any_write_loses_nothing(tmp_path, monkeypatch):
    begin(config(), tmp_path / "whole")
    for failing in count():
        run, writes = tmp_path / str(failing), count(-1)  # the first is the config

        def fsync(descriptor, failing=failing, writes=writes):
            if next(writes) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)
        try:
            begin(config(), run)
            break
        except ValueError as error:
            message = str(error)
        assert "No space left on device" in message
        resume(config(), run)
        assert outcome(run) == outcome(tmp_path / "whole")
    assert failing >= 6


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.parametrize("room", [3_000, 50_000], ids=["in the log", "in the weights"])
def test_a_write_that_the_system_really_cuts_short_loses_nothing(stopped, tmp_path, room):
    process, limit = psutil.Process(), psutil.RLIMIT_FSIZE
    before, longer = process.rlimit(limit), config()
    try:
        process.rlimit(limit, (room, before[1]))
        with pytest.raises(ValueError, match=r"File too large.*resume="):
            resume(longer, stopped)
    finally:
        process.rlimit(limit, before)
    assert saved_steps(stopped) == 192
    resume(longer, stopped)
    begin(longer, tmp_path / "whole")
    assert outcome(stopped) == outcome(tmp_path / "whole")


@pytest.mark.parametrize("settings", [{}, MLP], ids=["yahtzee", "mlp"])
def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path, monkeypatch, settings):
    update = YahtzeePPO.train

    def poisoned(model):
        if model.num_timesteps == 384:
            model.rollout_buffer.returns[0, 0] = np.nan
        update(model)

    monkeypatch.setattr(YahtzeePPO, "train", poisoned)
    with pytest.raises(ValueError, match=r"diverged at step 384.*last good checkpoint"):
        begin(config(checkpoint_seconds=0, **settings), tmp_path)
    checkpoint = Checkpoint.load(tmp_path / "checkpoint.safetensors")
    assert checkpoint.progress.steps == Weights.load(tmp_path / "last.safetensors").header.steps == 320
    assert all(np.isfinite(array).all() for array in checkpoint.arrays.values())


def test_the_best_score_is_remembered(stopped):
    checkpoint = Checkpoint.load(stopped / "checkpoint.safetensors")
    checkpoint.progress.best_score = 1000.0
    checkpoint.save(stopped / "checkpoint.safetensors")
    resume(config(), stopped)
    assert not (stopped / "best.safetensors").exists()


def test_a_run_stopped_before_its_first_validation_plays_its_latest_weights(stopped):
    assert evaluate(stopped, 20, rules="mini") == evaluate(stopped / "last.safetensors", 20, rules="mini")


def test_python_resumes_as_the_command_does(stopped, tmp_path):
    begin(config(), tmp_path / "whole")
    assert ppo.train(resume=stopped)["steps"] == 512
    assert outcome(stopped) == outcome(tmp_path / "whole")


@posix
def test_in_a_terminal_the_message_after_ctrl_c_has_a_line_of_its_own(tmp_path):
    import pexpect
    import pyte

    (tmp_path / "long.yaml").write_text(as_yaml(config(steps=10**9)))
    command = ["-m", "yahtzee_app", "train", "long.yaml", "--out", "run"]
    env = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    with pexpect.spawn(sys.executable, command, cwd=tmp_path, env=env, timeout=200) as child:
        child.expect("of 1,000,000,000 steps")
        child.sendintr()
        screen = pyte.Screen(80, 24)
        pyte.ByteStream(screen).feed(child.before + child.after + child.read())
    assert any(line.startswith("Stopped and saved.") for line in screen.display), screen.display


def test_resuming_a_finished_run_changes_nothing(yahtzee, tmp_path):
    first = begin(config(), tmp_path)
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert json.loads(yahtzee("train", "--resume", tmp_path, "--json")[1]) == first
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == files


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[-5] ^= 1
    path.write_bytes(data)


def replace_in(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (None, ["--steps", "1M"], "began with steps: 512, and cannot go on with 1000000"),
        (None, ["--out", "elsewhere"], "Leave out --out"),
        (lambda run: replace_in(run / "config.yaml", b"seed: 0", b"seed: 1"), [], "began with seed: 0"),
        (lambda run: (run / "config.yaml").unlink(), [], "nothing to resume"),
        (lambda run: (run / "checkpoint.safetensors").unlink(), [], "--set start_from="),
        (lambda run: flip_a_bit(run / "checkpoint.safetensors"), [], "damaged"),
        (lambda run: os.truncate(run / "checkpoint.safetensors", 2000), [], "damaged"),
        (lambda run: shutil.copy(run / "last.safetensors", run / "checkpoint.safetensors"), [], "damaged"),
        (lambda run: replace_in(run / "checkpoint.safetensors", b'at\\":2', b'at\\":3'), [], "from a newer"),
    ],
)
def test_what_cannot_be_resumed_is_refused_and_left_alone(yahtzee, stopped, change, flags, message):
    if change:
        change(stopped)
    files = {path: path.read_bytes() for path in stopped.rglob("*.*")}
    code, _, err = yahtzee("train", "--resume", stopped, *flags)
    assert code == 2
    assert err.count("\n") == 1
    assert message in err
    assert {path: path.read_bytes() for path in stopped.rglob("*.*")} == files


def test_a_run_of_format_1_resumes(yahtzee, tmp_path):
    run = Path(shutil.copytree(DATA / "run-format-1", tmp_path / "run"))
    assert saved_steps(run) == 163_840
    code, out, _ = yahtzee("train", "--resume", run, "--json")
    assert code == 0
    assert json.loads(out)["steps"] == 196_608
    assert json.loads(out)["expected_score"] > 220  # from new weights, these last steps reach under 100


def test_a_run_of_format_2_resumes(tmp_path):
    run = Path(shutil.copytree(DATA / "checkpoint-format-2", tmp_path / "run"))
    assert saved_steps(run) == 192
    assert ppo.train(resume=run)["steps"] == 512
    assert Checkpoint.load(run / "checkpoint.safetensors").arrays["optimizer/points_weight/step"] == 16


def test_an_echo_of_ctrl_c_is_ignored_but_a_second_one_ends_the_wait(monkeypatch):
    with StopRequest() as request:
        for _ in range(2):
            signal.raise_signal(signal.SIGINT)
        assert request.stop.exit_code == 130
        later = time.monotonic() + 2
        monkeypatch.setattr(time, "monotonic", lambda: later)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.fixture(autouse=True)
def _one_thread_afterwards():
    yield
    torch.set_num_threads(1)
