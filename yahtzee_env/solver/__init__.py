"""Perfect solitaire play, by backward induction over every card, in float64."""

from yahtzee_env.solver.solution import Solution, solve

__all__ = ["Solution", "solve"]
