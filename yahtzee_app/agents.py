"""An AGENT argument."""

import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import TYPE_CHECKING, Any

from yahtzee_app.console import say

if TYPE_CHECKING:
    from yahtzee_agents.base import BaseAgent


def load_agent(name: str, rules: str, trust: bool, sample: bool, mask: bool | None) -> "BaseAgent":
    """The agent, with a note if it learned other rules than those it is about to play."""
    from yahtzee_agents import load

    agent = load(name, rules, trust=trust).in_mode(sample, mask)
    learned = getattr(agent, "trained_under", agent.rules)
    if learned != agent.rules:
        say(
            f"Note: {name} learned {learned}, and plays {agent.rules} here. --rules changes that.",
            stderr=True,
        )
    return agent


def running_agents() -> AbstractContextManager[Any]:
    """What a user's agent prints goes to standard error, and leaves the result whole."""
    return redirect_stdout(sys.stderr)
