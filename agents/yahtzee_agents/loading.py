"""From a name to an agent. Every command's AGENT comes through here."""

import os
from collections.abc import Callable
from pathlib import Path

from yahtzee_agents.base import BaseAgent
from yahtzee_agents.baselines import BestMoveAgent, RandomAgent
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.weights import BEST, LAST, Weights
from yahtzee_env.errors import InputError, quoted, unknown
from yahtzee_env.files import expanded
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.solver.solution import solve, this_turn_only

BUILT_IN: dict[str, Callable[[Rules, int | None], BaseAgent]] = {
    "random": RandomAgent,
    "greedy": lambda rules, seed: BestMoveAgent(this_turn_only(rules)),
    "optimal": lambda rules, seed: BestMoveAgent(solve(rules)),
}
PPO = "ppo"
PRETRAINED = {
    rules: Path(__file__).parent / "pretrained" / f"{rules}.safetensors" for rules in ("official", "yatzy")
}


def load(name: str | os.PathLike[str], rules: RulesLike = "official", seed: int | None = None) -> BaseAgent:
    """The agent `random`, `greedy`, `optimal` or `ppo`, or the one in a run folder or a weights file.

    A built-in name wins over a path. `seed` drives any chance in the agent's `predict`.
    """
    rules = as_rules(rules)
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent's name must be text or a path, not {quoted(name)}.")
    if isinstance(name, str) and name in BUILT_IN:
        return BUILT_IN[name](rules, seed)
    return LearnedAgent(weights_named(name, rules), rules, seed)


def weights_named(name: str | os.PathLike[str], rules: RulesLike) -> Weights:
    """A learned agent's weights. The rules only choose among the pretrained ones."""
    if isinstance(name, str) and name in BUILT_IN:
        raise InputError(f"{name} has no weights. Give {PPO}, a run folder or a weights file.")
    if name != PPO:
        return Weights.load(_weights_file(name))
    if not (path := pretrained_file(rules)):
        raise InputError(
            f"{PPO} has learned the cards of {' and '.join(PRETRAINED)}, not that of {rules}. "
            f"Train an agent with: yahtzee train --rules {rules}"
        )
    return Weights.load(path)


def pretrained_file(rules: RulesLike) -> Path | None:
    """The shipped weights that have these rules' boxes."""
    boxes = as_rules(rules).boxes
    return next((path for learned, path in PRETRAINED.items() if Rules(learned).boxes == boxes), None)


def _weights_file(name: str | os.PathLike[str]) -> Path:
    path = expanded(name)
    if not name or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a very long name)
        neighbours = [str(run.parent) for run in sorted(path.parent.glob(f"*/{BEST}"))] if name else []
        error = unknown("agent", os.fspath(name), [*BUILT_IN, PPO, *neighbours])
        raise InputError(f"{error} A run folder or a weights file works too.")
    if not path.is_dir():
        return path
    for file in (path / BEST, path / LAST):  # a run has no best until its first validation
        if file.exists():
            return file
    runs = sorted(path.glob(f"*/{BEST}"))
    fix = f"Did you mean {runs[-1].parent}?" if runs else "Give a folder that `yahtzee train` made."
    raise InputError(f"The folder {path} has no {BEST}. {fix}")
