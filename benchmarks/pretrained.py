"""The shipped agents, on held-out games, beside perfect play."""

from collections.abc import Iterator

from benchmarks.measuring import Row, require
from yahtzee_agents import duel, evaluate
from yahtzee_app.cli.console import with_error

DICE = 2026  # the seed of the held-out games
MOST_GIVEN_UP = {"official": 0.04, "yatzy": 0.05, "maxi-yatzy": 0.11}


def rows(tiny: bool) -> Iterator[Row]:
    for rules in ("official",) if tiny else MOST_GIVEN_UP:
        result = evaluate("ppo", 1000 if tiny else 100_000, DICE, rules)
        score, optimum = result["expected_score"], result["optimal_score"]
        require(optimum - score < MOST_GIVEN_UP[rules], f"ppo scores {score} under {rules}")
        ours = with_error(score, result["expected_score_error"])
        yield Row(f"ppo under {rules}, expected score (optimal)", ours, f"{optimum:.3f}")
    match = duel("ppo-to-win", "optimal", 200 if tiny else 200_000, DICE)
    ours = f"{match['win_share']:.2%} +/- {match['win_share_error']:.2%}"
    yield Row("ppo-to-win against optimal, win share", ours)
