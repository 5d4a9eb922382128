"""The published figures are credited in docs/solver.md."""

import os

import gymnasium
import numba
import numpy as np
import pytest

from tests.env.solver import brute_force
from tests.support import SWITCHED, card_with_open, python
from yahtzee_env import Card, Position, Rules, solve
from yahtzee_env.encoding.tables import upper_section
from yahtzee_env.solver import disk_cache, induction
from yahtzee_env.solver.solution import value_table


@pytest.mark.parametrize(
    ("rules", "published"),
    [
        ("official", "254.5877287"),
        ("free-joker", "254.5896095"),
        ("no-joker", "253.9702412"),
        ("no-joker,yahtzee_bonus=0", "245.8707745"),
        ("free-joker,upper_bonus=0", "237.8425"),
        ("yatzy", "248.4399894"),
        ("yatzy,rolls=2", "180.2614666"),
        ("yacht-dice", "191.774369"),
        ("upper", "71.9515297"),
    ],
)
def test_the_optimum_is_the_published_one_to_its_last_digit(rules, published):
    assert f"{solve(rules).expected_score:.{len(published.partition('.')[2])}f}" == published


@pytest.mark.parametrize(
    ("dice", "rolls_left", "move", "published"),
    [
        ("11666", 2, "keep 6 6 6", "265.12"),
        ("11666", 2, "full_house", "253.91"),
        ("11346", 1, "keep 3 4", "245.17"),
        ("11346", 1, "keep 1 1", "245.14"),
        ("16666", 0, "sixes", "268.23"),
    ],
)
def test_moves_have_verhoeff_s_values(dice, rolls_left, move, published):
    position = Position.of(Card.of(rules="free-joker"), dice, rolls_left)
    assert f"{solve('free-joker').action_values(position)[position.parse_move(move)]:.2f}" == published


def test_the_published_number_of_states_is_reachable():
    lower_states = 2**6 * 3  # the yahtzee box is open, 0 or 50
    assert upper_section(Rules("free-joker")).possible.sum() * lower_states == 536_448


@pytest.mark.slow
def test_brute_force_finds_the_same_optimum_for_mini():
    assert solve("mini").expected_score == pytest.approx(
        brute_force.to_come(Card.of(rules="mini")), abs=1e-10
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "card",
    [
        Card.of(rules="mini"),
        Card.of("sixes=12", "mini,full_house=1000"),
        card_with_open("fours", "large_straight", yahtzee=50, fives=25, sixes=24),
        card_with_open("ones", "twos", yahtzee=50, fours=12, fives=20, sixes=24),
        card_with_open("threes", "full_house", "yahtzee", fours=20, fives=20, sixes=24),
        card_with_open("twos", "small_straight", yahtzee=0),
        card_with_open("sixes", "full_house", rules="free-joker", yahtzee=50, fours=20, fives=25),
        card_with_open("yahtzee", "full_house", rules="no-joker"),
        card_with_open("chance", "full_house", rules="mohtzee", yahtzee=50),
        card_with_open("fives", "two_pairs", "yahtzee", rules="yatzy", fours=20, sixes=24),
        *(card_with_open("ones", "full_house", rules=rules, yahtzee=50) for rules in SWITCHED),
    ],
    ids=lambda card: f"{card.rules}:{'+'.join(card.open_boxes)}",
)
def test_brute_force_gives_every_move_the_same_value(card):
    cases = [(dice, rolls_left) for dice, _ in brute_force.throws(5) for rolls_left in range(3)]
    expected = np.full((len(cases), 32 + len(card.entries)), -np.inf)
    for row, case in zip(expected, cases, strict=True):
        for action, value in brute_force.move_values(card, *case).items():
            row[action] = value
    values = solve(card.rules).action_values([Position.of(card, *case) for case in cases])
    assert values.dtype == np.float64
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-10)


def mid_game(n):
    env, rng = gymnasium.make_vec("Yahtzee-v0", n), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(30):
        env.step(rng.integers(45, size=n))
    return env.positions


def test_a_batch_gets_the_values_of_its_positions_one_by_one():
    solution, positions = solve(), mid_game(200)
    assert solution.action_values(positions).tolist() == [
        solution.action_values(p).tolist() for p in positions
    ]
    assert solution.action_values([]).shape == (0, 45)


def test_results_do_not_depend_on_the_thread_count(monkeypatch):
    positions, results = mid_game(5000), []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        solution = solve(cache=False)
        results.append(value_table(solution).tobytes() + solution.action_values(positions).tobytes())
    assert results[0] == results[1]


def test_a_position_under_other_rules_is_refused():
    with pytest.raises(ValueError, match="under official, not mini"):
        solve("mini").action_values(Position.of(Card.of(), "11666"))
    with pytest.raises(ValueError, match="Expected a Position"):
        solve("mini").action_values(np.zeros(58))


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_can_solve_after_their_parent_has():
    code = """
import multiprocessing, gymnasium, yahtzee_env
def optimum(_): return yahtzee_env.solve(cache=False).expected_score
first = optimum(0)
with multiprocessing.get_context("fork").Pool(1) as pool: assert pool.map(optimum, [0]) == [first]
envs = gymnasium.make_vec("Yahtzee-v0", 2, "async", {"context": "fork"})
print(envs.reset(seed=0)[0].shape)
envs.close()
"""
    assert python("-c", code).stdout.strip() == b"(2, 78)"


class TestCache:
    @pytest.fixture(autouse=True)
    def solves(self, monkeypatch, tmp_path):
        monkeypatch.setenv("YAHTZEE_CACHE_DIR", str(tmp_path / "cache"))
        calls, real = [], induction.card_values
        monkeypatch.setattr(induction, "card_values", lambda *a: calls.append(a) or real(*a))
        return calls

    def test_each_set_of_rules_is_solved_once(self, solves, tmp_path):
        scores = [solve(rules).expected_score for rules in ["mini", "mini,full_house=26"] * 2]
        assert scores[0] == scores[2] < scores[1] == scores[3]
        assert len(solves) == len(list((tmp_path / "cache").iterdir())) == 2

    def test_it_can_be_switched_off(self, tmp_path):
        solve("mini", cache=False)
        assert not (tmp_path / "cache").exists()

    def test_every_switch_changes_the_key(self):
        switches = [
            "joker=free",
            "joker=none",
            "yahtzee_bonus=1",
            "upper_bonus=1",
            "upper_threshold=1",
            "full_house=1",
        ]
        assert len({disk_cache.path_of(Rules(f"official,{switch}")) for switch in ["", *switches]}) == 7

    @pytest.mark.parametrize(
        "damage",
        [
            lambda data: b"",
            lambda data: data[:-8],
            lambda data: data[:-2] + b"\x55" + data[-1:],
            lambda data: data * 2,
        ],
    )
    def test_a_damaged_table_is_solved_again_and_mended(self, solves, damage):
        expected, path = solve("mini").expected_score, disk_cache.path_of(Rules("mini"))
        path.write_bytes(damage(path.read_bytes()))
        assert solve("mini").expected_score == solve("mini").expected_score == expected
        assert len(solves) == 2

    def test_another_rule_s_table_is_not_believed(self):
        expected, other = solve("mini").expected_score, solve("mini,full_house=99").rules
        disk_cache.path_of(other).replace(disk_cache.path_of(Rules("mini")))
        assert solve("mini").expected_score == expected

    def test_an_unwritable_folder_is_no_failure(self, tmp_path):
        (tmp_path / "cache").write_text("a file where the folder should be")
        assert solve("mini").expected_score == solve("mini", cache=False).expected_score

    def test_a_failed_write_leaves_nothing_behind(self, monkeypatch, tmp_path):
        def full_disk(_):
            raise OSError(28, "No space left on device")

        monkeypatch.setattr(os, "fsync", full_disk)
        assert solve("mini").expected_score > 0
        assert list((tmp_path / "cache").iterdir()) == []
