"""From a name to an agent. Every command's AGENT comes through here."""

import copy
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from yahtzee_agents.baselines import BestMoveAgent
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.to_win import ToWinAgent
from yahtzee_agents.user_code import is_reference, referenced
from yahtzee_agents.weights import BEST, LAST, Weights
from yahtzee_env import adapters
from yahtzee_env.base_agent import BaseAgent, RandomAgent
from yahtzee_env.errors import InputError, quoted, unknown
from yahtzee_env.files import expanded
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.solver.solution import solve, this_turn_only

BUILT_IN: dict[str, Callable[[Rules, int | None], BaseAgent]] = {
    "random": RandomAgent,
    "greedy": lambda rules, seed: BestMoveAgent(this_turn_only(rules)),
    "optimal": lambda rules, seed: BestMoveAgent(solve(rules)),
    "to-win": lambda rules, seed: ToWinAgent(solve(rules)),
}
PPO = "ppo"
PRETRAINED = {  # each name's files in `pretrained/`, by the rules that they learned
    PPO: {"official": "official", "yatzy": "yatzy"},
    "ppo-to-win": {"official": "versus"},
}


def load(
    name: str | os.PathLike[str],
    rules: RulesLike = "official",
    seed: int | None = None,
    *,
    trust: bool = False,
) -> BaseAgent:
    """The agent `random`, `greedy`, `optimal`, `to-win`, `ppo` or `ppo-to-win`, or the one in a run folder,
    a weights file, a Stable-Baselines3 `.zip`, `file.py:name` or `module:name`.

    A built-in name wins over a path. `seed` drives any chance in the agent's `predict`. `trust` lets a
    `.zip` be unpickled, which can run any code, if it cannot be rebuilt without.
    """
    rules = as_rules(rules)
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent's name must be text or a path, not {quoted(name)}.")
    agent: BaseAgent
    if isinstance(name, str) and name in BUILT_IN:
        agent = BUILT_IN[name](rules, seed)
    elif archive := _archive(name):
        from yahtzee_agents.ppo.archives import model_in

        agent = adapted(model_in(archive, rules, trust), rules, seed)
    elif isinstance(name, str) and is_reference(name) and not _exists(expanded(name)):
        agent = copy.copy(adapted(referenced(name), rules, seed))
    else:
        agent = LearnedAgent(weights_named(name, rules), rules, seed)
    agent.name = os.fspath(name)
    return agent


def adapted(agent: Any, rules: Rules, seed: int | None = None) -> BaseAgent:
    """A user's model or function, as an agent."""
    if any(kind.__module__.startswith("stable_baselines3.") for kind in type(agent).__mro__):
        from yahtzee_agents.ppo.models import StockAgent

        return StockAgent(agent, rules, seed)
    return adapters.adapted(agent, rules, seed)


def weights_named(name: str | os.PathLike[str], rules: RulesLike) -> Weights:
    """A learned agent's weights. The rules only choose among the pretrained ones."""
    if (isinstance(name, str) and name in BUILT_IN) or _archive(name):
        raise InputError(f"{name} has no weights in our format. Give {PPO}, a run folder or a weights file.")
    if not isinstance(name, str) or name not in PRETRAINED:
        return Weights.load(_weights_file(name))
    if not (path := pretrained_file(name, rules)):
        raise InputError(
            f"{name} has learned the cards of {' and '.join(PRETRAINED[name])}, not that of {rules}. "
            f"Train an agent with: yahtzee train {'' if name == PPO else 'versus '}--rules {rules}"
        )
    return Weights.load(path)


def pretrained_file(name: str, rules: RulesLike) -> Path | None:
    """The shipped weights of that name that have these rules' boxes."""
    for learned, stem in PRETRAINED[name].items():
        if Rules(learned).boxes == as_rules(rules).boxes:
            return Path(__file__).parent / "pretrained" / f"{stem}.safetensors"
    return None


def run_folder(name: str) -> Path | None:
    """The folder that an agent's name means, if it means one."""
    return expanded(name) if name not in (*BUILT_IN, *PRETRAINED) and os.path.isdir(expanded(name)) else None  # noqa: PTH112


def located(name: str) -> str:
    """An agent's name with any path made absolute, so that it loads from another working folder."""
    source, _, attribute = name.rpartition(":")
    if name in (*BUILT_IN, *PRETRAINED):
        return name
    if _archive(name) or (name and _exists(expanded(name))):
        return str(expanded(name).absolute())
    if is_reference(name) and source.lower().endswith(".py"):
        return f"{expanded(source).absolute()}:{attribute}"
    return name


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on a very long name)


def _archive(name: str | os.PathLike[str]) -> Path | None:
    """The `.zip` that a name means. Stable-Baselines3 adds the ending on saving, so it may be left off."""
    path = expanded(name)
    if name in PRETRAINED or (_exists(path) and path.is_dir()):
        return None
    if _exists(path):
        return path if path.suffix.lower() == ".zip" or zipfile.is_zipfile(path) else None
    return Path(f"{path}.zip") if _exists(Path(f"{path}.zip")) else None


def _weights_file(name: str | os.PathLike[str]) -> Path:
    path = expanded(name)
    if path.suffix.lower() == ".py" and _exists(path):
        raise InputError(f"Name the function or model in that file too: {name}:NAME")
    if not name or not _exists(path):
        neighbours = [str(run.parent) for run in sorted(path.parent.glob(f"*/{BEST}"))] if name else []
        error = unknown("agent", os.fspath(name), [*BUILT_IN, *PRETRAINED, *neighbours])
        raise InputError(f"{error} A run folder, a weights file, a .zip or file.py:name works too.")
    if not path.is_dir():
        return path
    for file in (path / BEST, path / LAST):  # a run has no best until its first validation
        if file.exists():
            return file
    runs = sorted(path.glob(f"*/{BEST}"))
    fix = f"Did you mean {runs[-1].parent}?" if runs else "Give a folder that `yahtzee train` made."
    raise InputError(f"The folder {path} has no {BEST}. {fix}")
