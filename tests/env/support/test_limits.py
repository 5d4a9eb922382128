"""A container's limits, from files laid out as the kernel's documentation of control groups has them."""

from types import SimpleNamespace

import gymnasium
import numba
import psutil
import pytest

from yahtzee_agents.training.sweeps.pools import local_pool
from yahtzee_env.errors import InputError
from yahtzee_env.solver.induction import split_among_threads
from yahtzee_env.support import limits

GB = 10**9
VERSION_1 = "5:pids:/other\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n2:cpuset:/other\n0::/\n"
VERSION_2 = "0::/pods/one\n"
NO_LIMIT = 2**63 - 4096  # of memory, in version 1


@pytest.fixture
def confine(tmp_path, monkeypatch):
    """Puts this process in control groups with the given files, on a machine of 64 GB and 16 cores."""
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GB))
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: list(range(16)), raising=False)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 16)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)

    def write(membership, files):
        limits.MEMBERSHIP.write_text(membership)
        for name, content in files.items():
            (limits.CGROUPS / name).parent.mkdir(parents=True, exist_ok=True)
            (limits.CGROUPS / name).write_text(f"{content}\n")

    limits.within_cpu_quota.cache_clear()
    yield write
    limits.within_cpu_quota.cache_clear()


def test_a_system_without_control_groups_has_the_whole_machine(confine):
    assert limits.usable_memory() == 64 * GB
    assert limits.usable_cores() == 16


@pytest.mark.parametrize(
    ("membership", "files", "gigabytes"),
    [
        ("0::/\n", {"memory.max": 2 * GB}, 2),
        (VERSION_2, {"pods/one/memory.max": "max"}, 64),
        (VERSION_2, {"pods/one/memory.max": 100 * GB}, 64),
        (VERSION_2, {"pods/one/memory.max": 3 * GB, "pods/memory.max": 8 * GB}, 3),
        (VERSION_2, {"pods/one/memory.max": 8 * GB, "pods/memory.max": 3 * GB}, 3),
        (VERSION_2, {"pods/two/memory.max": GB}, 64),
        ("0::/a:b\n", {"memory.max": 2 * GB}, 2),
        (VERSION_1, {"memory/memory.limit_in_bytes": 2 * GB}, 2),
        (VERSION_1, {"memory/docker/abc/memory.limit_in_bytes": 2 * GB}, 2),
        (VERSION_1, {"memory/docker/abc/memory.limit_in_bytes": NO_LIMIT}, 64),
        (VERSION_1, {"memory/other/memory.limit_in_bytes": GB}, 64),
    ],
)
def test_memory_is_the_lowest_limit_on_the_group_or_above_it(confine, membership, files, gigabytes):
    confine(membership, files)
    assert limits.usable_memory() == gigabytes * GB


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/\n", {"cpu.max": "400000 100000"}, 4),
        (VERSION_2, {"pods/one/cpu.max": "max 100000"}, 16),
        (VERSION_2, {"pods/one/cpu.max": "150000 100000"}, 2),
        (VERSION_2, {"pods/one/cpu.max": "10000 100000"}, 1),
        (VERSION_2, {"pods/one/cpu.max": "3200000 100000"}, 16),
        (VERSION_2, {"pods/one/cpu.max": "800000 100000", "pods/cpu.max": "150000 50000"}, 3),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": 300_000, "cpu/cpu.cfs_period_us": 100_000}, 3),
        (VERSION_1, {"cpu/docker/cpu.cfs_quota_us": 100_000, "cpu/docker/cpu.cfs_period_us": 50_000}, 2),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000}, 16),
    ],
)
def test_cores_are_the_lowest_quota_rounded_up(confine, membership, files, cores):
    confine(membership, files)
    assert limits.usable_cores() == cores


def test_a_batch_that_fits_the_machine_but_not_the_container_is_refused(confine):
    confine(VERSION_2, {"pods/memory.max": 50 * 10**6})
    with pytest.raises(InputError, match=r"needs about [1-9][\d,]+ MB, and only 50 MB can be used here"):
        gymnasium.make_vec("Yahtzee-v0", num_envs=500_000)


@pytest.mark.parametrize(
    ("files", "workers", "threads", "size"),
    [
        ({}, None, 1, 16),
        ({"cpu.max": "400000 100000"}, None, 1, 4),
        ({"cpu.max": "400000 100000"}, None, 2, 2),
        ({"cpu.max": "100000 100000"}, None, 2, 1),
        ({"memory.max": 3 * GB // 2}, None, 1, 2),
        ({"memory.max": GB // 2}, None, 1, 1),
        ({"cpu.max": "100000 100000", "memory.max": GB}, 5, 1, 5),
    ],
)
def test_a_local_sweep_starts_the_workers_that_fit_unless_told(confine, files, workers, threads, size):
    confine(VERSION_2, files)
    with local_pool(workers, threads) as pool:
        assert pool.size == size


def parts_of_the_solver_s_work():
    parts = []
    split_among_threads(lambda *part: parts.append(part), 100_000)
    return len(parts)


def test_the_solver_starts_no_more_threads_than_the_quota(confine):
    confine(VERSION_2, {"cpu.max": "300000 100000"})
    assert parts_of_the_solver_s_work() == 3


def test_the_user_s_number_of_threads_overrides_the_quota(confine, monkeypatch):
    confine(VERSION_2, {"cpu.max": "300000 100000"})
    monkeypatch.setenv("NUMBA_NUM_THREADS", "16")
    assert parts_of_the_solver_s_work() == 16
