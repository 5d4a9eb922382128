"""The benchmarks check their own results. Here they run at a tiny size, and no time is asserted."""

import pytest

from tests.support import ROOT, python


@pytest.mark.parametrize(
    ("part", "rows"),
    [("environments", 4), ("solver", 4), ("commands", 6), ("training", 5), ("evaluation", 4), ("serving", 1)],
)
def test_each_benchmark_gets_right_results(part, rows):
    table = python("-m", "benchmarks", part, "--tiny", cwd=ROOT).stdout.decode()
    assert sum(line.startswith("|") for line in table.splitlines()) == 2 + rows
