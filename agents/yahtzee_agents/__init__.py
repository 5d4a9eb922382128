"""Yahtzee players, and their evaluation against perfect play. Training is in `yahtzee_agents.ppo`."""

from yahtzee_agents.evaluation import evaluate
from yahtzee_agents.loading import load

__all__ = ["evaluate", "load"]
