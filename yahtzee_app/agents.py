"""An AGENT argument."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import TYPE_CHECKING, Any

from yahtzee_app.console import say

if TYPE_CHECKING:
    from yahtzee_env.base_agent import BaseAgent


def load_agents(
    names: Sequence[str], rules: str, trust: bool, sample: bool, mask: bool | None
) -> "list[BaseAgent]":
    """A mode goes to each agent that has it, and is refused if none has. The output names each one's."""
    from yahtzee_agents import load

    agents = [load(name, rules, trust=trust) for name in names]
    for agent in agents:
        learned = getattr(agent, "trained_under", agent.rules)
        if learned != agent.rules:
            note = f"{agent.name} learned {learned}, and plays {agent.rules} here. --rules changes that."
            say(f"Note: {note}", stderr=True)
    samplers, maskers = any(a.can_sample for a in agents), any(a.can_change_mask for a in agents)
    return [
        agent.in_mode(
            sample and (agent.can_sample or not samplers),
            mask if agent.can_change_mask or not maskers else None,
        )
        for agent in agents
    ]


def running_agents() -> AbstractContextManager[Any]:
    """What a user's agent prints goes to standard error, and leaves the result whole."""
    return redirect_stdout(sys.stderr)
