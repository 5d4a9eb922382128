"""When a stored table is out of date, and who shares one. `TestCache` in `test_solver.py` has damage."""

import gc
import shutil
import weakref

import grimp
import pytest

from tests.support import ROOT, python
from yahtzee_env import Rules, solve
from yahtzee_env.solver import disk_cache
from yahtzee_env.solver.solution import value_table

MINI = Rules("mini")
PACKAGE = ROOT / "yahtzee_env"


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("YAHTZEE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "factor"),
    [
        ("encoding/tables.py", "return entry, gained,", "return entry, 2 * gained,", 2),
        ("solver/induction.py", "(share)\n    return values", "(share)\n    return 3 * values", 3),
    ],
    ids=["score", "induction"],
)
def test_a_corrected_rule_does_not_meet_the_old_table(tmp_path, name, old, new, factor):
    before = solve(MINI).expected_score
    copy = shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / name).write_text((copy / name).read_text("utf-8").replace(old, new), "utf-8")
    after = python("-c", "import yahtzee_env as y; print(y.solve('mini').expected_score)", cwd=tmp_path)
    assert float(after.stdout) == pytest.approx(factor * before)


@pytest.mark.parametrize("kind", [disk_cache.VALUES, disk_cache.OUTLOOK])
def test_the_number_of_rolls_and_the_source_change_the_key(monkeypatch, kind):
    before = disk_cache.path_of(MINI, kind)
    assert disk_cache.path_of(Rules("mini,rolls=4"), kind) != before
    monkeypatch.setattr(disk_cache, "_STAMP", "other")
    assert disk_cache.path_of(MINI, kind) != before


def test_the_key_covers_every_module_that_the_tables_are_computed_by():
    graph = grimp.build_graph("yahtzee_env", cache_dir=None)
    used = graph.find_upstream_modules("yahtzee_env.solver.chances") | {"yahtzee_env.solver.chances"}
    files = {ROOT / f"{module.replace('.', '/')}.py" for module in used}
    covered = {file for pattern in disk_cache.SOURCES for file in PACKAGE.glob(pattern)}
    # These check input, word moves, and carry positions for callers.
    others = ("support/*.py", "errors.py", "card.py", "position*.py", "wording.py", "move_reading.py")
    harmless = {file for pattern in others for file in PACKAGE.glob(pattern)}
    assert set(filter(lambda file: file.exists(), files)) - covered - harmless == set()


def test_a_new_table_replaces_the_one_from_other_source_and_no_other(cache, monkeypatch):
    other = solve("mini,full_house=1").rules
    kept = disk_cache.path_of(other)
    solve(MINI)
    monkeypatch.setattr(disk_cache, "_STAMP", "other")
    solve(MINI)
    assert set(cache.iterdir()) == {kept, disk_cache.path_of(MINI)}


def test_solutions_share_a_table_that_was_computed():
    assert value_table(solve(MINI)) is value_table(solve("mini"))


def test_solutions_share_a_table_that_was_read():
    solve(MINI)
    assert value_table(solve(MINI)) is value_table(solve("mini"))


def test_solutions_share_a_table_that_could_not_be_stored(cache):
    cache.write_text("a file where the folder should be")
    assert value_table(solve(MINI)) is value_table(solve("mini"))


@pytest.mark.parametrize("stored", [False, True])
def test_a_shared_table_cannot_be_changed(stored):
    if stored:
        solve(MINI)
    with pytest.raises(ValueError, match="read-only"):
        value_table(solve(MINI))[-1] = 0


def test_without_the_cache_nothing_is_shared():
    assert value_table(solve(MINI)) is not value_table(solve(MINI, cache=False))


def test_another_cache_folder_gets_a_table_of_its_own(monkeypatch, tmp_path):
    first = solve(MINI)
    monkeypatch.setenv("YAHTZEE_CACHE_DIR", str(tmp_path / "other"))
    assert value_table(solve(MINI)) is not value_table(first)
    assert len(list((tmp_path / "other").iterdir())) == 1


def test_a_table_that_nobody_uses_is_freed():
    table = weakref.ref(value_table(solve(MINI)))
    gc.collect()
    assert table() is None
