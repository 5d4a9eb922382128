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
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.machinery import ModuleSpec
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

from tests.support import DATA, ROOT, curves, launched, python, tensors, wait_until
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.training.sweeps import pools
from yahtzee_agents.training.sweeps.record import Record
from yahtzee_agents.training.sweeps.segments import Segment, train_segment
from yahtzee_agents.training.train import begin
from yahtzee_env.errors import InputError

pytestmark = pytest.mark.slow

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
BOOTSTRAP = "provider: {type: local}"
NO_REPORTS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # or it would report that statistics are off
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="Ray supports clusters on Linux alone")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def write(folder, text, steps=4096):
    (folder / "sweep.yaml").write_text(text + SMALL.format(steps=steps))
    return folder / "sweep.yaml"


@pytest.fixture
def inline(monkeypatch):
    """Segments run in this process, which spares the start of a worker."""

    def submit(segment):
        future = Future()
        try:
            future.set_result(train_segment(segment))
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


def segments_done(folder):
    trials = Record.load(folder).trials if (folder / "sweep.json").exists() else []
    return sum(len(run.curve) for trial in trials for run in trial.runs)


def test_a_search_ranks_prunes_records_failures_and_writes_the_best_config(yahtzee, tmp_path, inline):
    search = "search: {learning_rate: [3e-3, 1e30, 3e-2, 1e-2, 1e-9]}"
    file = write(tmp_path, f"seeds: [0, 1]\nprune: true\n{search}", 8192)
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
    assert best.learning_rate == 3e-2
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
        (lambda text: text.replace('"format": 1', '"format": 2', 1), [], "from a newer"),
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


def test_an_address_where_nothing_listens_is_refused_before_anything_is_written(yahtzee, tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        code, _, err = yahtzee("sweep", "seeds", "--out", tmp_path / "out", "--ray", address)
    assert code == 2
    assert "No Ray cluster answers" in err
    assert not (tmp_path / "out").exists()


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


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def node(host, folder, environment, *flags):
    """One `ray start`, with a working folder and a solver's cache of its own."""
    folder.mkdir()
    small = ["--object-store-memory=80000000", "--min-worker-port=0", "--max-worker-port=0"]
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


@contextmanager
def head_node(host, folder, *flags, **settings):
    """A new cluster's first node. It yields the cluster's address, and the environment of its members."""
    # Without this file, Ray would ask cloud metadata servers where it is.
    (folder / "ray_bootstrap_config.yaml").write_text(BOOTSTRAP)
    port = free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:  # their paths must be short
        environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
        environment |= NO_REPORTS | settings
        environment |= {"HOME": str(folder), "RAY_AUTH_TOKEN": secrets.token_hex(32), "RAY_TMPDIR": sockets}
        head = [f"--port={port}", "--head", "--include-dashboard=false", f"--temp-dir={sockets}"]
        with node(host, folder / "head", environment, *head, *flags):
            yield f"{host}:{port}", environment


@linux
def test_two_ray_nodes_train_without_the_driver_s_files(tmp_path):
    out = tmp_path / "driver" / "out"
    out.parent.mkdir()
    file = write(tmp_path, "seeds: [0, 1]\nsearch: {learning_rate: [1e30, 1e-2]}")
    # With several nodes, Ray would swap 127.0.0.1 for the machine's outer address.
    with (
        head_node("127.0.0.2", tmp_path, "--num-cpus=1") as (address, environment),
        node("127.0.0.3", tmp_path / "second", environment, f"--address={address}", "--num-cpus=1"),
    ):
        # The folder is given relative to the driver's own, so no worker could find it.
        flags = ["--out", "out", "--ray", address, "--json"]
        with launched("sweep", file, *flags, cwd=out.parent, env=environment) as driver:
            output, errors = driver.communicate(timeout=300)
        assert driver.returncode == 0, errors
    for name in ("head", "second"):
        assert list((tmp_path / name / "cache").iterdir()), "this node trained nothing"
    good, bad = json.loads(output)["trials"]
    assert good["state"] == "complete"
    assert bad["state"] == "failed"
    assert bad["error"][:17] == "Training diverged"
    assert not list(tmp_path.glob("[hs]*/out"))
    assert_as_if_trained_alone(out / "trial-1" / "seed-1", tmp_path / "alone")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """One node that listens on 127.0.0.1 alone. It claims two CPUs and a GPU, which Ray takes on trust."""
    folder = tmp_path_factory.mktemp("cluster")
    resources = ["--num-cpus=2", "--num-gpus=1"]
    with head_node("127.0.0.1", folder, *resources, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0") as started:
        yield started


@linux
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "it has no token"),
        # That client gives up by itself. These two ask, so it is the cluster that must refuse.
        ({"RAY_AUTH_MODE": "disabled"}, "token is missing or incorrect"),
        ({"RAY_AUTH_TOKEN": "0" * 64}, "token is missing or incorrect"),
    ],
)
def test_a_client_without_the_cluster_s_token_is_refused(cluster, tmp_path, settings, message):
    address, environment = cluster
    stranger = {name: value for name, value in environment.items() if name != "RAY_AUTH_TOKEN"}
    flags = ["--out", tmp_path / "out", "--ray", address]
    with launched("sweep", write(tmp_path, ""), *flags, env=stranger | settings) as driver:
        errors = driver.communicate(timeout=100)[1]
    assert driver.returncode == 2, errors
    assert message in errors.splitlines()[-1]
    assert "Traceback" not in errors
    assert not (tmp_path / "out").exists()


@linux
def test_hooks_travel_to_ray_s_workers(cluster, tmp_path):
    address, environment = cluster
    (tmp_path / "widths.py").write_text("NARROW = 5")
    (tmp_path / "nets.py").write_text(
        "import torch, widths\nactor = lambda n: torch.nn.Linear(n, widths.NARROW)"
    )
    file = write(tmp_path, "search: {actor: [nets.py:actor]}", steps=256)
    with launched("sweep", file, "--out", "out", "--ray", address, cwd=tmp_path, env=environment) as driver:
        errors = driver.communicate(timeout=200)[1]
    assert driver.returncode == 0, errors
    weights = Weights.load(tmp_path / "out" / "trial-0" / "seed-0" / "best.safetensors")
    assert len(weights.tensors["mlp_extractor.policy_net.module.bias"]) == 5


@linux
def test_a_run_on_cuda_is_given_a_gpu_and_the_pool_counts_them(cluster, tmp_path):
    address, environment = cluster
    code = f"""
from pathlib import Path
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.training.sweeps import pools

pools.train_segment = lambda segment: len(__import__("ray").get_gpu_ids())
for device in ("cpu", "cuda"):
    config = read_config("default", [("threads", 1), ("device", device)])
    segment = pools.Segment.next_in(Path("trial-0", "seed-0"), config)
    with pools.ray_pool({address!r}, None, 1, device) as pool:
        print(device, "runs:", pool.size, "GPUs each:", pool.submit(segment).result())
"""
    lines = python("-c", code, env=environment, cwd=tmp_path).stdout.decode().splitlines()
    assert lines == ["cpu runs: 2 GPUs each: 0", "cuda runs: 1 GPUs each: 1"]


@pytest.fixture
def false_ray(monkeypatch):
    """A stand-in for Ray, for the address `auto`. It has the given nodes, and records how it was joined."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    monkeypatch.setattr(os, "environ", environment)
    ray = Mock(__spec__=ModuleSpec("ray", None))
    ray.init.side_effect = lambda *_, **__: setattr(ray, "environment", dict(os.environ))
    monkeypatch.setitem(sys.modules, "ray", ray)

    def with_nodes(*resources):
        dead = {"Alive": False, "Resources": {"CPU": 64, "GPU": 8}}
        ray.nodes.return_value = [dead, *({"Alive": True, "Resources": each} for each in resources)]
        return ray

    return with_nodes


@pytest.mark.parametrize(
    ("threads", "device", "size"), [(1, "cpu", 19), (4, "cpu", 4), (1, "cuda", 5), (4, "cuda:0", 2)]
)
def test_a_run_s_cpus_and_gpu_must_be_on_one_node(false_ray, threads, device, size):
    false_ray({"CPU": 8}, {"CPU": 8, "GPU": 2}, {"CPU": 3, "GPU": 4})
    with pools.ray_pool("auto", None, threads, device) as pool:
        assert pool.size == size


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"threads": 3}, "CPUs for threads: 3"),
        ({"device": "cuda"}, "a GPU for device: cuda"),
        ({"device": "cuda:1"}, "Ray chooses each run's GPU"),
    ],
)
def test_a_trial_that_no_node_can_run_is_refused_and_not_left_waiting(false_ray, tmp_path, setting, message):
    false_ray({"CPU": 2})
    segment = Segment.next_in(tmp_path, read_config("default", setting.items()))
    with pools.ray_pool("auto", None, 1) as pool, pytest.raises(InputError, match=message):
        pool.submit(segment)


def test_the_driver_has_ray_report_nothing_and_seek_no_outer_address(false_ray):
    ray = false_ray({"CPU": 1})
    with pools.ray_pool("auto", None, 1):
        assert ray.environment.items() >= NO_REPORTS.items()
        assert ray.environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"


def test_the_driver_never_starts_a_cluster(false_ray, yahtzee, tmp_path):
    ray = false_ray({"CPU": 1})
    os.environ["RAY_ADDRESS"] = "local"
    assert "not 'local'" in yahtzee("sweep", "seeds", "--out", tmp_path / "out", "--ray", "auto")[2]
    assert not ray.init.called


def test_a_ray_that_ignores_the_token_is_refused(false_ray, yahtzee, tmp_path, monkeypatch):
    ray = false_ray({"CPU": 1})
    monkeypatch.setattr(pools, "version", lambda _: "2.60.1")
    assert "2.60.1 is too old" in yahtzee("sweep", "seeds", "--out", tmp_path / "out", "--ray", "auto")[2]
    assert not ray.init.called


def test_without_ray_a_sweep_runs_locally_and_a_cluster_names_the_extra(
    yahtzee, tmp_path, inline, monkeypatch
):
    monkeypatch.setitem(sys.modules, "ray", None)
    file = write(tmp_path, "", steps=256)
    assert yahtzee("sweep", file, "--out", tmp_path / "local")[0] == 0
    assert '".[ray]"' in yahtzee("sweep", file, "--out", tmp_path / "out", "--ray", "auto")[2]


def test_the_docs_start_a_cluster_with_the_settings_of_these_tests():
    page = (ROOT / "docs" / "ray.md").read_text(encoding="utf-8")
    before = page[: page.index("ray start --head")]
    assert f"echo '{BOOTSTRAP}' > ~/ray_bootstrap_config.yaml" in before
    for name, value in NO_REPORTS.items():
        assert f"export {name}={value}\n" in before


def test_the_rllib_example_starts_ray_with_the_settings_of_these_tests(tmp_path):
    # A stand-in takes the place of Ray, and ends the example at the moment that Ray would start.
    code = """
import json, os, runpy, sys
from pathlib import Path
from unittest.mock import MagicMock

def init(address, **_):
    settings = {name: value for name, value in os.environ.items() if name.startswith("RAY_")}
    print(json.dumps([address, settings, (Path.home() / "ray_bootstrap_config.yaml").read_text()]))
    sys.exit()

for name in [name for name in os.environ if name.startswith("RAY_")]:
    del os.environ[name]
example = sys.argv.pop()
ray = MagicMock(init=init, TorchRLModule=type("A", (), {}), ValueFunctionAPI=type("B", (), {}))
modules = [line.split()[1] for line in Path(example).read_text().splitlines() if line.startswith("from ray")]
sys.modules.update(dict.fromkeys(["ray", *modules], ray))
runpy.run_path(example)
"""
    done = python("-c", code, ROOT / "examples" / "rllib_ppo.py", env={"HOME": str(tmp_path)}, cwd=tmp_path)
    address, environment, bootstrap = json.loads(done.stdout)
    assert address == "local"
    assert environment == NO_REPORTS | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    assert bootstrap == BOOTSTRAP
    assert not (tmp_path / "ray_bootstrap_config.yaml").exists()
