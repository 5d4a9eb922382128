"""An AGENT argument."""

from typing import TYPE_CHECKING

from yahtzee_app.console import say

if TYPE_CHECKING:
    from yahtzee_env.agent import Agent


def load_agent(name: str, rules: str) -> "Agent":
    """The agent, with a note if it learned other rules than those it is about to play."""
    from yahtzee_agents import load

    agent = load(name, rules)
    learned = getattr(agent, "trained_under", agent.rules)
    if learned != agent.rules:
        say(
            f"Note: {name} learned {learned}, and plays {agent.rules} here. --rules changes that.",
            stderr=True,
        )
    return agent
