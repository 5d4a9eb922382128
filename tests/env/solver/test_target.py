"""Solving for a target score."""

import pytest

from tests.env.solver import brute_force
from yahtzee_env import Card, Position, solve


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "target"),
    [
        ("mini", 60),
        ("upper,dice=2,upper_threshold=20", 57),
        ("official,rolls=2,boxes=fours+full_house+yahtzee,upper_threshold=12", 160),
        ("maxi-yatzy,rolls=2,boxes=sixes+tower", 35),
    ],
)
def test_the_solver_agrees_with_brute_force(rules, target):
    solution = solve(rules, target=target)
    card = Card.of(rules=rules)
    assert solution.chance == pytest.approx(brute_force.chance(card, target), rel=1e-6)
    dice = (4, 4, 4, 4, 4, 6)[: card.rules.dice]
    for total in (0, target - 13, target):
        expected = brute_force.move_chances(card, target - total, dice, 1)
        found = solution.action_chances(Position.of(card, dice, 1), total)
        assert dict(enumerate(found)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.slow
def test_the_published_chances_on_a_whole_card():
    """The published figures for higher targets take longer, and `make bench` checks them."""
    assert solve("free-joker", target=150, cache=False).chance == pytest.approx(0.9979382, abs=1e-5)
