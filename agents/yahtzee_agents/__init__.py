"""Yahtzee agents, and their evaluation against perfect play. To train one, see `yahtzee_agents.ppo`."""

from yahtzee_agents.evaluation.comparison import compare
from yahtzee_agents.evaluation.duels import duel
from yahtzee_agents.evaluation.evaluate import evaluate
from yahtzee_agents.players.loading import load
from yahtzee_agents.players.text import text_agent
from yahtzee_agents.training.recorder import Recorder

__all__ = ["Recorder", "compare", "duel", "evaluate", "load", "text_agent"]
