"""`yahtzee sweep --ray`, on a real Ray cluster and on a stand-in."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from unittest.mock import Mock

import psutil
import pytest

from tests.app.commands.sweeps import assert_as_if_trained_alone, write
from tests.support import ROOT, launched, python, wait_until
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.training.sweeps import pools
from yahtzee_agents.training.sweeps.segments import Segment
from yahtzee_env.errors import InputError

pytestmark = pytest.mark.slow

BOOTSTRAP = "provider: {type: local}"
NO_REPORTS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # or it would report that statistics are off
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="Ray supports clusters on Linux alone")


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
        theirs = ("RAY_", "CUDA_")  # Ray would not take a pretended GPU where all are hidden
        environment = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
        environment |= NO_REPORTS | settings
        environment |= {"HOME": str(folder), "RAY_AUTH_TOKEN": secrets.token_hex(32), "RAY_TMPDIR": sockets}
        head = [f"--port={port}", "--head", "--include-dashboard=false", f"--temp-dir={sockets}"]
        with node(host, folder / "head", environment, *head, *flags):
            yield f"{host}:{port}", environment


def test_an_address_where_nothing_listens_is_refused_before_anything_is_written(yahtzee, tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        code, _, err = yahtzee("sweep", "seeds", "--out", tmp_path / "out", "--ray", address)
    assert code == 2
    assert "No Ray cluster answers" in err
    assert not (tmp_path / "out").exists()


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
