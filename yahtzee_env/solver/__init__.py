"""Perfect solitaire play, by backward induction over every card, in float64."""

from typing import TYPE_CHECKING, overload

from yahtzee_env.errors import true_or_false
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.solver.solution import Solution, solve_for_points

if TYPE_CHECKING:
    from yahtzee_env.solver.target import TargetSolution

__all__ = ["Solution", "solve"]


@overload
def solve(rules: RulesLike = "official", cache: bool = True, *, target: None = None) -> Solution: ...
@overload
def solve(rules: RulesLike = "official", cache: bool = True, *, target: int) -> "TargetSolution": ...
def solve(rules: RulesLike = "official", cache: bool = True, *, target: int | None = None) -> Solution:
    """Compute the solitaire play with the highest expected score.

    Args:
        rules: A preset's name, a name with switches, or a `Rules`.
        cache: Whether to keep the value table in the user's cache folder, and read it from there.
        target: A score to reach. The solution then also has `chance` and `action_chances`, for the play that
            is most likely to reach it.
    """
    cache = true_or_false("cache", cache)
    if target is None:
        return solve_for_points(as_rules(rules), cache)
    from yahtzee_env.solver.target import TargetSolution  # it imports Numba

    return TargetSolution(as_rules(rules), target, cache)
