"""Exact Yahtzee: the rules, the Gymnasium environment and the solver."""

import sys

import gymnasium

from yahtzee_env.array_game import ArrayGame
from yahtzee_env.boxes import Box
from yahtzee_env.card import Card
from yahtzee_env.game import Game
from yahtzee_env.migrations import MovedModules
from yahtzee_env.own_rules import register_rules
from yahtzee_env.position import Position
from yahtzee_env.rules import Rules
from yahtzee_env.solver import Solution, solve

__version__ = "0.3.0"
__all__ = ["ArrayGame", "Box", "Card", "Game", "Position", "Rules", "Solution", "register_rules", "solve"]

sys.meta_path.append(MovedModules())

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
gymnasium.register(
    "YahtzeeTarget-v0",
    entry_point="yahtzee_env.target:TargetEnv",
    vector_entry_point="yahtzee_env.target_vector_env:TargetVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
