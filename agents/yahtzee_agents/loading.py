"""From a name to an agent. Every command's AGENT comes through here."""

import os
from collections.abc import Callable
from pathlib import Path

from yahtzee_agents.base import BaseAgent
from yahtzee_agents.baselines import BestMoveAgent, RandomAgent
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.weights import BEST, Weights
from yahtzee_env.errors import InputError, quoted, unknown
from yahtzee_env.files import expanded
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.solver.solution import solve, this_turn_only

BUILT_IN: dict[str, Callable[[Rules, int | None], BaseAgent]] = {
    "random": RandomAgent,
    "greedy": lambda rules, seed: BestMoveAgent(this_turn_only(rules)),
    "optimal": lambda rules, seed: BestMoveAgent(solve(rules)),
}


def load(name: str | os.PathLike[str], rules: RulesLike = "official", seed: int | None = None) -> BaseAgent:
    """The agent `random`, `greedy` or `optimal`, or the one in a run folder or a weights file.

    A built-in name wins over a path. `seed` drives any chance in the agent's `predict`.
    """
    rules = as_rules(rules)
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent's name must be text or a path, not {quoted(name)}.")
    if isinstance(name, str) and name in BUILT_IN:
        return BUILT_IN[name](rules, seed)
    return LearnedAgent(Weights.load(_weights_file(name)), rules, seed)


def _weights_file(name: str | os.PathLike[str]) -> Path:
    path = expanded(name)
    if not name or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a very long name)
        neighbours = [str(run.parent) for run in sorted(path.parent.glob(f"*/{BEST}"))] if name else []
        error = unknown("agent", os.fspath(name), [*BUILT_IN, *neighbours])
        raise InputError(f"{error} A run folder or a weights file works too.")
    if path.is_dir() and not (path / BEST).exists():
        runs = sorted(path.glob(f"*/{BEST}"))
        fix = f"Did you mean {runs[-1].parent}?" if runs else "Give a folder that `yahtzee train` made."
        raise InputError(f"The folder {path} has no {BEST}. {fix}")
    return path / BEST if path.is_dir() else path
