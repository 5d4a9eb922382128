"""Seeded, so each p-value is fixed. With some thirty of them, a sound generator stays above 1e-4."""

from collections import Counter
from itertools import product

import gymnasium
import numpy as np
import pytest
from scipy import stats

from yahtzee_env import Rules
from yahtzee_env.encoding import seeding

LEVEL = 1e-4
N = 100_000


def test_branch_is_splitmix64():
    # The first outputs for the seed 1234567: the algorithm's usual test vector.
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [seeding.branch(1234567, index) for index in range(3)] == expected
    assert seeding.branches(1234567, 0, 3).tolist() == expected


def rolls(seed, turns=2, games=1):
    """[game, turn, roll, slot, die], with no die held."""
    env, seen = gymnasium.make_vec("Yahtzee-v0", N), []
    for game in range(games):
        info = env.reset(seed=None if game else seed)[1]
        for turn in range(turns):
            for action in (0, 0, 32 + turn):
                seen.append(info["dice"])
                info = env.step(np.full(N, action))[-1]
    return np.reshape(seen, (games, turns, 3, N, 5))


@pytest.fixture(scope="module")
def dice():
    return rolls(0, games=2)


def independence(first, second):
    """The p-value for two lists of rolls, by their sums and by their middle dice."""
    tables = (
        stats.contingency.crosstab(feature(first), feature(second)).count
        for feature in (lambda d: d.sum(axis=-1).clip(11, 24), lambda d: d[:, 2])
    )
    return min(stats.chi2_contingency(table).pvalue for table in tables)


@pytest.mark.slow
def test_each_of_the_252_rolls_comes_as_often_as_it_should(dice):
    ways = Counter(tuple(sorted(faces)) for faces in product(range(1, 7), repeat=5))
    for sample in (dice[0, 0, 0], dice[1, 1, 2], dice.reshape(-1, 5)[:400_000]):
        seen = Counter(map(tuple, sample.tolist()))
        expected = [count / 6**5 * len(sample) for count in ways.values()]
        assert stats.chisquare([seen[roll] for roll in ways], expected).pvalue > LEVEL


def test_the_five_draws_of_a_roll_are_uniform_together():
    seen = Counter(seeding.faces(Rules(), key, turn=3, roll=1) for key in seeding.branches(0, 0, N).tolist())
    assert stats.chisquare([seen[faces] for faces in product(range(1, 7), repeat=5)]).pvalue > LEVEL


@pytest.mark.slow
def test_dice_are_independent_across_slots_rolls_turns_and_games(dice):
    first = dice[0, 0, 0]
    assert independence(first[::2], first[1::2]) > LEVEL
    for other in (dice[0, 0, 1], dice[0, 0, 2], dice[0, 1, 0], dice[1, 0, 0]):
        assert independence(first, other) > LEVEL
    assert independence(dice[0, 0, 2], dice[0, 1, 0]) > LEVEL
    assert independence(dice[1, 0, 0, :-1], first[1:]) > LEVEL


@pytest.mark.slow
def test_neighbouring_seeds_share_nothing(dice):
    first, other = dice[0, 0, 0], rolls(1, turns=1)[0, 0, 0]
    assert independence(first, other) > LEVEL
    assert independence(first[1:], other[:-1]) > LEVEL  # what `seed + slot` would get wrong
    env = gymnasium.make("Yahtzee-v0")
    by_seed = np.array([env.reset(seed=seed)[1]["dice"] for seed in range(20_000)])
    assert independence(by_seed[::2], by_seed[1::2]) > LEVEL


def test_seats_and_purposes_have_dice_of_their_own():
    def first_rolls(purpose, seat):
        return np.sort(
            [
                seeding.faces(Rules(), k, 0, 0, seat)
                for k in seeding.branches(seeding.seed_key(0, purpose), 0, 10_000).tolist()
            ]
        )

    base = first_rolls(seeding.Purpose.EVALUATION, 0)
    assert independence(base, first_rolls(seeding.Purpose.EVALUATION, 1)) > LEVEL
    assert independence(base, first_rolls(seeding.Purpose.VALIDATION, 0)) > LEVEL
    assert independence(base, first_rolls(seeding.Purpose.ENVIRONMENT, 0)) > LEVEL


def test_two_agents_on_one_seed_meet_the_same_luck():
    def after(actions):
        env = gymnasium.make("Yahtzee-v0")
        env.reset(seed=4, options={"dice": "66666"})
        return Counter([env.step(action) for action in actions][-1][-1]["dice"].tolist())

    assert after([0b11]) - Counter({6: 2}) <= after([0])  # three draws are among the five
    assert after([32]) == after([0, 5, 44])  # the next turn does not depend on this one
