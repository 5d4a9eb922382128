"""Intervals cover the truth, though a strong agent's regret is mostly a few rare blunders."""

import numpy as np
import pytest
from scipy import stats

from yahtzee_agents import compare, evaluate
from yahtzee_agents.evaluation.statistics import Variance, decimals, skewed_interval, student_quantile
from yahtzee_env import solve
from yahtzee_env.goals import POINTS
from yahtzee_env.simulation.observations import decoded


def test_student_s_quantile_is_scipy_s_from_one_degree_of_freedom_to_infinity():
    freedoms = [*np.linspace(1, 10, 91), *np.geomspace(10, 1e18, 200), np.inf]
    ours = [student_quantile(float(freedom)) for freedom in freedoms]
    assert ours == pytest.approx(stats.t.ppf(0.975, freedoms), abs=1e-6)


@pytest.mark.parametrize(("rate", "size"), [(0.001, 2.0), (0.02, 1.0), (0.5, 1.0)])
def test_an_interval_covers_a_mean_that_rare_blunders_make(rate, size):
    rng = np.random.default_rng(0)
    truth = rate * size + 0.05 * 0.02
    covered = []
    for _ in range(400):
        regrets = (rng.random(1000) < rate) * rng.exponential(size, 1000) + (rng.random(1000) < 0.05) * 0.02
        low, high = skewed_interval(-regrets.mean(), Variance.on_the_same_dice([(1, regrets)], blunder=1))
        covered.append(low <= -truth <= high)
    assert np.mean(covered) >= 0.92


def test_where_regret_is_not_skewed_the_interval_is_hardly_wider_than_student_s():
    regrets = np.random.default_rng(0).normal(30, 5, 10_000)
    low, high = skewed_interval(0, Variance.on_the_same_dice([(1, regrets)], blunder=1))
    assert high - low == pytest.approx(2 * 1.96 * 5 / 100, rel=0.04)


@pytest.mark.slow
def test_compare_covers_the_exact_score_of_a_strong_agent_on_92_percent_of_seeds():
    solution = solve("mini")

    class Strong:
        """Perfect, but for noise on each move's value, which mostly makes slips and sometimes a blunder."""

        noise = np.random.default_rng(0).standard_t(2, (4096, 35)) * 0.01

        def predict(self, observations, action_masks):
            positions = decoded(POINTS, solution.rules, observations)
            states = positions.states
            values = (
                solution.action_values(positions)
                + self.noise[(states.roll * 16 + states.open * 2 + states.rolls_left) % 4096]
            )
            return np.where(action_masks, values, -np.inf).argmax(axis=1)

    exact = evaluate(Strong(), rules="mini", exact=True)["expected_score"]
    results = [compare(["optimal", Strong()], 1000, seed, "mini") for seed in range(150)]
    for intervals, truth in [
        ([result["agents"][1]["interval"] for result in results], exact),
        ([result["differences"][0]["interval"] for result in results], exact - solution.expected_score),
    ]:
        assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.92


@pytest.mark.parametrize(
    ("error", "digits"), [(None, 2), (0.0, 2), (5.0, 2), (0.01, 2), (0.004, 3), (0.0003, 4), (1e-9, 5)]
)
def test_a_score_has_the_decimals_that_show_its_error(error, digits):
    assert decimals(error) == digits
