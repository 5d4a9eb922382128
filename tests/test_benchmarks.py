"""The benchmarks check their own results. Here they run at a tiny size, and no time is asserted."""

import pytest

from tests.support import ROOT, python

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("part", "rows"),
    [
        ("environments", 4),
        ("solver", 4),
        ("commands", 6),
        ("training", 2),
        ("arrays", 2),
        ("gpu", 1),
        ("cores", 3),
        ("pretrained", 2),
        ("evaluation", 4),
        ("serving", 1),
        ("offline_page", 4),
    ],
)
def test_each_benchmark_gets_right_results(part, rows):
    table = python("-m", "benchmarks", part, "--tiny", cwd=ROOT).stdout.decode()
    assert sum(line.startswith("|") for line in table.splitlines()) == 2 + rows


@pytest.mark.slow
def test_the_ladder_scores_our_recipes_and_a_user_s_agents(tmp_path):
    flags = ["--tasks", "mini", "upper", "--steps", 16_384, "--games", 50, "--out", tmp_path]
    agents = ["optimal", tmp_path / "16384" / "default-{task}", "ppo"]
    rows = python("-m", "benchmarks.ladder", *agents, *flags, cwd=ROOT).stdout.decode().splitlines()[2:]
    assert len(rows) == 2
    for row in rows:
        *_, default, optimal, by_pattern, unfit = (cell.strip() for cell in row.strip("| ").split("|"))
        assert optimal.startswith("0.000")
        assert by_pattern == default
        assert unfit == "cannot play"
