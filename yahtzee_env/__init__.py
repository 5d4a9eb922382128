"""Exact Yahtzee: the rules, the Gymnasium environment and the solver."""

import gymnasium

from yahtzee_env.card import Card
from yahtzee_env.game import Game
from yahtzee_env.position import Position
from yahtzee_env.rules import Rules
from yahtzee_env.solver import Solution, solve

__all__ = ["Card", "Game", "Position", "Rules", "Solution", "solve"]

# The environment checks its own order of calls, and the tests run the checkers, so `make` adds no wrapper.
gymnasium.register(
    "Yahtzee-v0",
    entry_point="yahtzee_env.env:YahtzeeEnv",
    vector_entry_point="yahtzee_env.vector_env:YahtzeeVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
gymnasium.register(
    "YahtzeeVersus-v0",
    entry_point="yahtzee_env.versus:VersusEnv",
    vector_entry_point="yahtzee_env.versus:VersusVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
