import importlib.util
import os
import shutil
import sys

import numba
import pytest

from tests.disks import no_space
from tests.support import ROOT
from yahtzee_env.kernels.jit import source_stamp


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(
        ROOT / "yahtzee_env", tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__")
    )


@pytest.mark.parametrize("name", ["boxes.py", "kernels/turn.py", "encoding/tables.py", "encoding/actions.py"])
def test_a_change_in_compiled_source_gives_the_kernels_new_cache_names(package, name):
    before = source_stamp(package)
    with (package / name).open("a") as file:
        file.write("# changed\n")
    assert source_stamp(package) != before


def test_a_source_file_that_has_moved_is_an_error(package):
    (package / "encoding" / "tables.py").unlink()
    with pytest.raises(FileNotFoundError, match=r"tables\.py"):
        source_stamp(package)


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """A function that gives a small kernel as a new process would find it. It doubles a number."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    source = tmp_path / "doubling.py"
    source.write_text("from yahtzee_env.kernels.jit import kernel\n@kernel\ndef double(x): return 2 * x\n")

    def load():
        spec = importlib.util.spec_from_file_location("doubling", source)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        return module.double

    return load


def compilations(kernel):
    return kernel.stats.cache_misses.total()


DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "garbage": lambda data: bytes(reversed(data)),
    "zeroed within": lambda data: data[:100] + bytes(len(data[100:1500])) + data[1500:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_file_is_compiled_again_and_mended(fresh_kernel, tmp_path, suffix, damage):
    fresh_kernel()(1)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    damaged, mended = fresh_kernel(), fresh_kernel()
    assert damaged(21) == 42
    assert compilations(damaged) == 1
    assert mended(21) == 42
    assert compilations(mended) == 0


def test_a_full_cache_disk_is_no_failure(fresh_kernel, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", no_space)
    assert fresh_kernel()(21) == 42
    assert list(tmp_path.glob("cache/*/*")) == []


def test_a_cache_folder_that_can_no_longer_be_written_is_no_failure(fresh_kernel, tmp_path):
    double = fresh_kernel()
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").touch()
    assert double(21) == 42


def test_an_index_written_without_its_data_does_not_lead_to_another_signature_s_code(fresh_kernel, tmp_path):
    fresh_kernel()(1)
    (data,) = tmp_path.rglob("*.nbc")
    for_whole_numbers = data.read_bytes()
    next(tmp_path.rglob("*.nbi")).unlink()
    fresh_kernel()(0.25)
    data.write_bytes(for_whole_numbers)
    assert fresh_kernel()(0.25) == 0.5
