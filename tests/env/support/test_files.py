import errno
import os
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

from tests.disks import no_space
from yahtzee_env.errors import InputError
from yahtzee_env.support import files
from yahtzee_env.support.files import locked, write_atomically


@pytest.fixture
def path(tmp_path):
    (tmp_path / "result").write_bytes(b"old")
    return tmp_path / "result"


def held_open(monkeypatch, times):
    """Refuse that many renames, as Windows does while a scanner has the file. Returns the pauses taken."""
    pauses = []
    replace = os.replace

    def refusing(source, target):
        if len(pauses) < times:
            raise PermissionError(errno.EACCES, "Access is denied", source)
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=pauses.append))
    return pauses


def test_a_full_disk_names_the_file_and_leaves_it_as_it_was(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OSError, match="No space left") as raised:
        write_atomically(path, b"new")
    assert raised.value.errno == errno.ENOSPC
    assert raised.value.filename == str(path)
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def test_an_error_keeps_its_class_and_does_not_name_the_temporary_file(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        write_atomically(tmp_path / "gone" / "result", b"new")
    assert raised.value.filename == str(tmp_path / "gone" / "result")


def test_a_file_that_is_held_for_a_moment_is_replaced(path, monkeypatch):
    held_open(monkeypatch, times=3)
    write_atomically(path, b"new")
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_held_is_named_after_two_seconds(path, monkeypatch):
    pauses = held_open(monkeypatch, times=1000)
    with pytest.raises(PermissionError) as raised:
        write_atomically(path, b"new")
    assert raised.value.filename == str(path)
    assert sum(pauses) == pytest.approx(2, abs=0.1)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("supported", [True, False])
def test_on_macos_the_drive_s_cache_is_flushed_before_the_file_is_replaced(path, monkeypatch, supported):
    calls = []

    def fcntl(descriptor, command):
        calls.append((command, os.fstat(descriptor).st_size, path.read_bytes()))
        if not supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=51))
    write_atomically(path, b"newer")
    assert calls == [(51, 5, b"old")]
    assert path.read_bytes() == b"newer"


@pytest.mark.parametrize("name", [".", "result", "not-yet-written"])
def test_a_lock_keeps_a_second_writer_out_until_its_block_ends_even_by_an_error(path, name):
    target = path.parent / name
    with suppress(KeyError), locked(target):
        with pytest.raises(InputError) as raised, locked(target):
            pass
        raise KeyError
    assert str(raised.value) == f"Another process is writing {target}. Stop it, or wait until it ends."
    with locked(target):
        assert path.read_bytes() == b"old"
