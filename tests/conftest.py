import os
import signal

import pytest
from hypothesis import settings

from yahtzee_app.main import main
from yahtzee_env.rules import PRESETS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The tests run side by side, and idle threads that spin would starve each other.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # for a recipe that sets its own threads

# Tests press Ctrl-C, which a process ignores if a shell has started it in the background.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """The tests never touch the user's cache."""
    os.environ["YAHTZEE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=PRESETS)
def preset(request):
    return request.param


@pytest.fixture
def quick_preset(preset):
    """Every preset, but for Maxi Yatzy just a part of its card, which solves at once."""
    return "maxi-yatzy,boxes=fives+sixes+villa+yahtzee" if preset == "maxi-yatzy" else preset


@pytest.fixture
def yahtzee(capsys):
    """Runs the command in this process, and returns its exit code, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
