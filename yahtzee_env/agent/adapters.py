"""A user's model or function, as an agent."""

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.agent.functions import FunctionAgent
from yahtzee_env.agent.models import ModelAgent
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.rules import Rules


def as_agent(agent: object, rules: Rules | None, seed: int | None = None) -> BaseAgent:
    """An agent itself, or one made of a model with `predict` or of a function."""
    if isinstance(agent, BaseAgent):
        return agent.under(rules or agent.rules)
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class. Give an instance of it, or a function.")
    if callable(getattr(agent, "predict", None)):
        return ModelAgent(agent, rules, seed)
    if callable(agent):
        return FunctionAgent(agent, rules or Rules())
    raise InputError(f"Expected an agent, its name, a model with predict or a function, not {quoted(agent)}.")
