import os
import signal
from pathlib import Path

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

# The workers take whole files, these first. The first solves the table of chances that servers need, which
# they would do slowly, at a low priority. Then the longest alternate between computing and mostly waiting.
FIRST = (
    "agents/players/test_to_win.py",
    "app/web/page/test_online.py",
    "agents/training/test_training.py",
    "app/web/page/test_conformance.py",
    "app/web/page/test_offline.py",
    "app/commands/test_sweep_on_ray.py",
    "test_benchmarks.py",
    "app/web/page/test_page.py",
    "agents/training/test_stored_hooks.py",
    "app/commands/test_sweep.py",
    "app/web/page/test_watching.py",
    "app/web/page/test_both_back_ends.py",
    "test_installing.py",
    "app/web/page/test_playing.py",
)


def pytest_configure(config):
    """The tests expect the CPU's results, so every GPU is hidden from all but those of `make test-gpu`."""
    if config.option.markexpr != "gpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files without slow tests come last, so that the workers end together."""
    first = {Path(__file__).parent / name: place for place, name in enumerate(FIRST)}
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (first.get(item.path, len(first)), item.path not in slow))


@pytest.fixture(scope="session", autouse=True)
def _private_cache(request, tmp_path_factory):
    """One cache for a run, with all its workers and their processes. The tests never touch the user's."""
    own = tmp_path_factory.getbasetemp()
    run = own.parent if hasattr(request.config, "workerinput") else own
    os.environ["YAHTZEE_CACHE_DIR"] = str(run / "solver-cache")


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
