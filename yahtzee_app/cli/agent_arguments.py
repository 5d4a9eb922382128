"""Loading the agents that a command's arguments name."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import TYPE_CHECKING

from yahtzee_app.cli.console import print_warnings

if TYPE_CHECKING:
    from yahtzee_env.agent.base import BaseAgent
    from yahtzee_env.goals import TargetLike


def load_agents(
    names: Sequence[str],
    rules: str | None,
    trust: bool,
    sample: bool,
    mask: bool | None,
    target: "TargetLike" = None,
) -> "list[BaseAgent]":
    """Load these agents for the same rules, and print what is doubtful about any of them."""
    from yahtzee_agents.players.loading import load_together

    agents = [agent.aiming_at(target) for agent in load_together(names, rules, trust, sample, mask)]
    print_warnings(dict.fromkeys(warning for agent in agents for warning in agent.warnings()))
    return agents


def running_agents() -> AbstractContextManager[object]:
    """Send what a user's agent prints to standard error, so that it leaves the command's result whole."""
    return redirect_stdout(sys.stderr)
