import pytest

from yahtzee_agents.training import run_folder
from yahtzee_env.errors import InputError


def test_a_folder_that_is_cleared_under_its_lock_stays_locked_and_is_then_free(tmp_path):
    folder = tmp_path / "run"
    with run_folder.claimed(folder):
        run_folder.write_files(folder, {"config.yaml": b""})
        run_folder.clear(folder)
        with pytest.raises(InputError, match="Another process is writing"), run_folder.claimed(folder):
            pass
    assert run_folder.is_free(folder)


def test_a_folder_that_nobody_holds_is_cleared_away(tmp_path):
    with run_folder.claimed(tmp_path / "run"):
        run_folder.write_files(tmp_path / "run", {"config.yaml": b""})
    run_folder.clear(tmp_path / "run")
    assert list(tmp_path.iterdir()) == []
