from contextlib import contextmanager

import pytest

from tests.disks import posix
from tests.support import curves
from yahtzee_agents.training.recorder import Recorder


@contextmanager
def room_for(size):
    """Within the block, this process cannot take any file past this many bytes."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix
@pytest.mark.parametrize("spare_bytes", [0, 20])
def test_a_recorder_validates_again_once_a_full_disk_has_room(tmp_path, spare_bytes):
    with Recorder(tmp_path, "mini") as recorder:
        recorder.validate("greedy", 1, games=5)
        (file,) = (tmp_path / "tensorboard").iterdir()
        with pytest.raises(OSError, match="tensorboard"), room_for(file.stat().st_size + spare_bytes):
            recorder.validate("greedy", 2, games=5)
        recorder.validate("greedy", 3, games=5)
    assert [step for step, _ in curves(tmp_path)["validation/expected_score"]] == [1, 3]
