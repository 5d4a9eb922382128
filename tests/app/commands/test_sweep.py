"""`yahtzee sweep`, on this machine's own processes."""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from tests.app.commands.sweeps import assert_as_if_trained_alone, run_segments_in_this_process, write
from tests.support import DATA, curves, launched, wait_until
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.training.sweeps.record import Record
from yahtzee_agents.training.sweeps.segments import Segment, train_segment

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def inline(monkeypatch):
    run_segments_in_this_process(monkeypatch)


def states(folder):
    return [trial.state for trial in Record.load(folder).trials]


def segments_done(folder):
    trials = Record.load(folder).trials if (folder / "sweep.json").exists() else []
    return sum(len(run.curve) for trial in trials for run in trial.runs)


@pytest.mark.parametrize(
    ("settings", "key"),
    [({"target": 40}, "chance"), ({"opponent": "greedy", "start_from": "first"}, "win_share")],
    ids=["target", "opponent"],
)
def test_a_sweep_ranks_by_its_goal_s_own_figure(yahtzee, tmp_path, monkeypatch, settings, key):
    from tests.agents.training.hook_files import SMALL
    from yahtzee_agents.ppo import train

    monkeypatch.chdir(tmp_path)
    train(out="first", **SMALL)
    (tmp_path / "sweep.yaml").write_text(json.dumps({"set": SMALL | settings, "seeds": [0, 1]}))
    code, out, err = yahtzee("sweep", "sweep.yaml", "--out", "sweep", "--workers", 1, "--json")
    assert code == 0, err
    (trial,) = json.loads(out)["trials"]
    alone = [train("default", f"run-{seed}", **SMALL | settings, seed=seed)[key] for seed in (0, 1)]
    assert [run[key] for run in trial["runs"]] == sorted(alone, reverse=True)
    assert f"{trial[key]:.2%}" in yahtzee("sweep", "--resume", "sweep")[1]


def test_a_search_ranks_prunes_records_failures_and_writes_the_best_config(yahtzee, tmp_path, inline):
    search = "search: {learning_rate: [1e-3, 1e30, 1e-2, 3e-3, 1e-9]}"
    file = write(tmp_path, f"seeds: [0, 1]\nprune: true\n{search}", 8192)
    code, out, _ = yahtzee("sweep", file, "--out", tmp_path / "out", "--json")
    trials = json.loads(out)["trials"]
    assert code == 0
    assert [(trial["settings"]["learning_rate"], trial["state"]) for trial in trials] == [
        (1e-2, "complete"),
        (3e-3, "complete"),
        (1e-3, "complete"),
        (1e-9, "pruned"),
        (1e30, "failed"),
    ]
    assert "diverged" in trials[-1]["error"]
    assert trials[0]["interval"][0] < trials[0]["expected_score"] < trials[0]["interval"][1]
    assert len(curves(Path(trials[3]["runs"][0]["run"]))["validation/expected_score"]) == 2
    best = read_config(json.loads(out)["best_config"])
    assert best.learning_rate == 1e-2
    assert best.seed == 2
    assert best.rules == "mini"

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
    assert code == 2
    assert "Every trial failed. The first: final_temperature" in err


def test_a_sweep_of_format_1_resumes(yahtzee, tmp_path, inline):
    folder = Path(shutil.copytree(DATA / "sweep-format-1", tmp_path / "sweep"))
    first = Record.load(folder).trials[0]
    assert states(folder) == ["complete", "running"]
    assert yahtzee("sweep", "--resume", folder)[0] == 0
    assert states(folder) == ["complete"] * 3
    assert Record.load(folder).trials[0] == first


@pytest.mark.parametrize(
    ("record", "flags", "message"),
    [
        (lambda text: text[:-20], [], "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 3', 1), [], "from a newer"),
        (str, ["--set", "steps=1M"], "goes on as it began"),
        (str, ["seeds"], "goes on as it began"),
        (str, ["--ray", "nonsense"], "HOST:PORT"),
    ],
)
def test_what_cannot_be_resumed_is_refused_and_left_alone(yahtzee, tmp_path, record, flags, message):
    (tmp_path / "sweep.json").write_text(text := record((DATA / "sweep-format-1" / "sweep.json").read_text()))
    code, _, err = yahtzee("sweep", "--resume", tmp_path, *flags)
    assert code == 2
    assert message in err
    assert (tmp_path / "sweep.json").read_text() == text


def test_a_worker_of_another_version_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Install the same everywhere"):
        train_segment(replace(Segment.next_in(tmp_path, read_config()), version="0.0.1"))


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
        wait_until(lambda: segments_done(out) > 0, driver)
        (worker,) = (
            child for child in psutil.Process(driver.pid).children() if "spawn_main" in str(child.cmdline())
        )
        worker.kill()
        wait_until(lambda: segments_done(out) > 4, driver)
        children = psutil.Process(driver.pid).children()
        os.killpg(driver.pid, signal.SIGINT)  # as a terminal does
        errors = driver.communicate(timeout=60)[1]
    assert driver.returncode == 130
    assert "Traceback" not in errors
    assert "yahtzee sweep --resume" in errors
    assert states(out)[0] == "failed"

    before = segments_done(out)
    with launched("sweep", "--resume", out, "--workers", 1) as driver:
        wait_until(lambda: segments_done(out) > before, driver)
        children += psutil.Process(driver.pid).children()
        driver.kill()
    wait_until(lambda: all(map(is_gone, children)))

    assert yahtzee("sweep", "--resume", out)[0] == 0
    assert states(out) == ["complete"] * 3
    for trial in "01":
        assert_as_if_trained_alone(out / f"trial-{trial}" / "seed-0", tmp_path / trial)


def test_without_ray_a_sweep_runs_locally_and_a_cluster_names_the_extra(
    yahtzee, tmp_path, inline, monkeypatch
):
    monkeypatch.setitem(sys.modules, "ray", None)
    file = write(tmp_path, "", steps=256)
    assert yahtzee("sweep", file, "--out", tmp_path / "local")[0] == 0
    assert '".[ray]"' in yahtzee("sweep", file, "--out", tmp_path / "out", "--ray", "auto")[2]
