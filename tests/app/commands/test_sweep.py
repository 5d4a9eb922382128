"""`yahtzee sweep`, on real processes and on a real Ray cluster."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from tests.support import DATA, curves, launched, tensors, wait_until
from yahtzee_agents.ppo.training import begin
from yahtzee_agents.recipes import read_config
from yahtzee_agents.sweeps import pools
from yahtzee_agents.sweeps.legs import Leg, train_leg
from yahtzee_agents.sweeps.record import Record

SMALL = """
set:
  rules: mini
  steps: {steps}
  actor_layers: [16]
  critic_layers: [16]
  table_width: 0
  n_envs: 64
  n_steps: 4
  batch_size: 128
  validations: 4
  validation_games: 100
  evaluation_games: 100
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def write(folder, text, steps=4096):
    (folder / "sweep.yaml").write_text(text + SMALL.format(steps=steps))
    return folder / "sweep.yaml"


@pytest.fixture
def inline(monkeypatch):
    """Legs run in this process, which spares the start of a worker."""

    def submit(leg):
        future = Future()
        try:
            future.set_result(train_leg(leg))
        except Exception as error:
            future.set_exception(error)
        return future

    monkeypatch.setattr(pools, "local_pool", contextmanager(lambda *_: (yield pools.Pool(1, submit))))


def assert_as_if_trained_alone(run, scratch):
    begin(read_config(str(run / "config.yaml")), scratch)
    for name in ("best.safetensors", "last.safetensors"):
        assert tensors(run / name) == tensors(scratch / name)
    assert curves(run)["validation/expected_score"] == curves(scratch)["validation/expected_score"]


def states(folder):
    return [trial.state for trial in Record.load(folder).trials]


def legs_done(folder):
    trials = Record.load(folder).trials if (folder / "sweep.json").exists() else []
    return sum(len(run.curve) for trial in trials for run in trial.runs)


def test_a_search_ranks_prunes_records_failures_and_writes_the_best_config(yahtzee, tmp_path, inline):
    file = write(tmp_path, "seeds: [0, 1]\nsearch: {learning_rate: [3e-3, 1e30, 3e-2, 1e-2, 1e-9]}", 8192)
    code, out, _ = yahtzee("sweep", file, "--out", tmp_path / "out", "--json")
    trials = json.loads(out)["trials"]
    assert code == 0
    assert [(trial["settings"]["learning_rate"], trial["state"]) for trial in trials] == [
        (3e-2, "complete"),
        (1e-2, "complete"),
        (3e-3, "complete"),
        (1e-9, "pruned"),
        (1e30, "failed"),
    ]
    assert "diverged" in trials[-1]["error"]
    assert trials[0]["interval"][0] < trials[0]["expected_score"] < trials[0]["interval"][1]
    assert len(curves(Path(trials[3]["runs"][0]["run"]))["validation/expected_score"]) == 2
    best = read_config(json.loads(out)["best_config"])
    assert (best.learning_rate, best.seed, best.rules) == (3e-2, 2, "mini")

    _, table, _ = yahtzee("sweep", "--resume", tmp_path / "out")
    assert f"{trials[0]['expected_score']:.2f}" in table.splitlines()[3]
    assert "Trial 1 failed: Training diverged" in table


def test_seeds_are_ranked_and_may_start_from_an_agent(yahtzee, tmp_path, inline):
    start = [
        "--set",
        f"start_from={DATA / 'run-format-1'}",
        "--rules",
        "official",
        "--set",
        "learning_rate=1e-4",
    ]
    shape = ["--set", "actor_layers=16,8", "--set", "critic_layers=8", "--set", "table_width=1"]
    code, out, err = yahtzee(
        "sweep", write(tmp_path, "seeds: [4, 5]", 256), "--out", tmp_path / "out", *start, *shape
    )
    assert code == 0, err
    first, second, mean = (float(line.split()[-4]) for line in out.splitlines()[3:6])
    assert first > mean > second > 180


def test_a_sweep_whose_every_trial_fails_says_why(yahtzee, tmp_path, inline):
    code, _, err = yahtzee(
        "sweep", write(tmp_path, "search: {n_epochs: [1], final_temperature: [9]}"), "--out", tmp_path / "out"
    )
    assert (code, "Every trial failed. The first: final_temperature" in err) == (2, True)


def test_a_sweep_of_format_1_resumes(yahtzee, tmp_path, inline):
    folder = Path(shutil.copytree(DATA / "sweep-format-1", tmp_path / "sweep"))
    first = Record.load(folder).trials[0]
    assert states(folder) == ["complete", "running"]
    assert yahtzee("sweep", "--resume", folder)[0] == 0
    assert (states(folder), Record.load(folder).trials[0]) == (["complete"] * 3, first)


@pytest.mark.parametrize(
    ("record", "flags", "message"),
    [
        (lambda text: text[:-20], [], "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2', 1), [], "from a newer"),
        (str, ["--set", "steps=1M"], "goes on as it began"),
        (str, ["seeds"], "goes on as it began"),
        (str, ["--ray", "nonsense"], "HOST:PORT"),
    ],
)
def test_what_cannot_be_resumed_is_refused_and_left_alone(yahtzee, tmp_path, record, flags, message):
    (tmp_path / "sweep.json").write_text(text := record((DATA / "sweep-format-1" / "sweep.json").read_text()))
    code, _, err = yahtzee("sweep", "--resume", tmp_path, *flags)
    assert (code, message in err, (tmp_path / "sweep.json").read_text()) == (2, True, text)


def test_a_worker_of_another_version_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Install the same everywhere"):
        train_leg(replace(Leg.next_in(tmp_path, read_config()), version="0.0.1"))


def test_an_address_where_nothing_listens_is_refused_before_anything_is_written(yahtzee, tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        code, _, err = yahtzee("sweep", "seeds", "--out", tmp_path / "out", "--ray", address)
    assert (code, "No Ray cluster answers" in err, (tmp_path / "out").exists()) == (2, True, False)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@posix
def test_local_workers_outlast_a_crash_and_end_with_a_stopped_or_killed_driver(yahtzee, tmp_path, inline):
    out, file = (
        tmp_path / "out",
        write(tmp_path, "prune: false\nsearch: {gamma: [1, 0.9, 0.8]}", steps=25_600),
    )
    with launched("sweep", file, "--out", out, "--workers", 1, start_new_session=True) as driver:
        wait_until(lambda: legs_done(out) > 0, driver)
        (worker,) = (
            child for child in psutil.Process(driver.pid).children() if "spawn_main" in str(child.cmdline())
        )
        worker.kill()
        wait_until(lambda: legs_done(out) > 4, driver)
        children = psutil.Process(driver.pid).children()
        os.killpg(driver.pid, signal.SIGINT)  # as a terminal does
        errors = driver.communicate(timeout=60)[1]
    assert (driver.returncode, "Traceback" in errors, "yahtzee sweep --resume" in errors) == (
        130,
        False,
        True,
    )
    assert states(out)[0] == "failed"

    before = legs_done(out)
    with launched("sweep", "--resume", out, "--workers", 1) as driver:
        wait_until(lambda: legs_done(out) > before, driver)
        children += psutil.Process(driver.pid).children()
        driver.kill()
    wait_until(lambda: all(map(is_gone, children)))

    assert yahtzee("sweep", "--resume", out)[0] == 0
    assert states(out) == ["complete"] * 3
    for trial in "01":
        assert_as_if_trained_alone(out / f"trial-{trial}" / "seed-0", tmp_path / trial)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def node(host, folder, environment, *flags):
    """One `ray start`, with a working folder and a solver's cache of its own."""
    folder.mkdir()
    small = ["--num-cpus=1", "--object-store-memory=80000000", "--min-worker-port=0", "--max-worker-port=0"]
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", f"--node-ip-address={host}"]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [*command, *small, *flags],
            cwd=folder,
            env=environment | {"YAHTZEE_CACHE_DIR": str(folder / "cache"), "PYTHONUNBUFFERED": "1"},
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    try:
        wait_until(lambda: b"Ray runtime started" in (folder / "log").read_bytes(), process)
        yield
    finally:
        family = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        for member in [*family, process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@pytest.mark.skipif(sys.platform != "linux", reason="Ray supports clusters on Linux alone")
def test_two_ray_nodes_train_without_the_driver_s_files(tmp_path):
    # Ray must stay on the loopback network. It would swap 127.0.0.1 for the machine's outer address, and
    # without this file it would ask cloud metadata servers where it is.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    private = {
        "HOME": str(tmp_path),
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # or it would report that statistics are off
    }
    environment, port = os.environ | private, free_port()
    address, out = f"127.0.0.2:{port}", tmp_path / "driver" / "out"
    out.parent.mkdir()
    file = write(tmp_path, "seeds: [0, 1]\nsearch: {learning_rate: [1e30, 1e-2]}")
    with ExitStack() as stack:
        sockets = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))  # their paths must be short
        head = [f"--port={port}", "--head", "--include-dashboard=false", f"--temp-dir={sockets}"]
        environment["RAY_TMPDIR"] = sockets
        stack.enter_context(node("127.0.0.2", tmp_path / "head", environment, *head))
        stack.enter_context(node("127.0.0.3", tmp_path / "second", environment, f"--address={address}"))
        # The folder is given relative to the driver's own, so no worker could find it.
        flags = ["--out", "out", "--ray", address, "--json"]
        stranger = {name: value for name, value in environment.items() if name != "RAY_AUTH_TOKEN"}
        with launched("sweep", file, *flags, cwd=out.parent, env=stranger) as driver:
            errors = driver.communicate(timeout=100)[1]
        assert (driver.returncode, "token" in errors, "Traceback" in errors) == (2, True, False), errors
        with launched("sweep", file, *flags, cwd=out.parent, env=environment) as driver:
            output, errors = driver.communicate(timeout=300)
        assert driver.returncode == 0, errors
    for name in ("head", "second"):
        assert list((tmp_path / name / "cache").iterdir()), "this node trained nothing"
    good, bad = json.loads(output)["trials"]
    assert (good["state"], bad["state"], bad["error"][:17]) == ("complete", "failed", "Training diverged")
    assert not list(tmp_path.glob("[hs]*/out"))
    assert_as_if_trained_alone(out / "trial-1" / "seed-1", tmp_path / "alone")
