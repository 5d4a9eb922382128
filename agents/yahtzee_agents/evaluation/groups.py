"""Whom a comparison is of: named groups of agents and stored results."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from yahtzee_agents.evaluation.stored import Result, stored_result
from yahtzee_agents.players.loading import load_together, run_folder_named
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.support.files import expanded

MAX_AGENTS = 200


@dataclass
class Member:
    """One run or agent in a group. It has either an agent that is still to play, or a stored result."""

    name: str
    folder: Path | None = None  # if it is a run, which may have a learning curve
    agent: BaseAgent | None = None
    result: Result | None = None
    training_seed: int | None = None


Groups = dict[str, list[Member]]


def load_groups(
    agents: Any, rules: RulesLike | None, trust: bool, sample: bool, mask: bool | None, target: int | None
) -> Groups:
    """Load what `compare` was given. Without `rules`, those of the stored results hold for all."""
    sources = _by_name(agents)
    pairs = [(source, _member(source, target)) for group in sources.values() for source in group]
    stored = [(member.name, Rules(member.result.rules)) for _, member in pairs if member.result]
    live = [(source, member) for source, member in pairs if not member.result]
    shared = as_rules(rules) if rules is not None else next((theirs for _, theirs in stored), None)
    for name, theirs in stored:
        if theirs != shared:
            raise InputError(f"{name} was scored under {theirs}, and cannot be compared under {shared}.")
    loaded = load_together([source for source, _ in live], shared, trust, sample, mask)
    for (_, member), agent in zip(live, loaded, strict=True):
        member.agent = agent.aiming_at(target)
        member.training_seed = getattr(agent, "training_seed", None)
    members = (member for _, member in pairs)
    return {name: [next(members) for _ in group] for name, group in sources.items()}


def _member(source: Any, target: int | None) -> Member:
    member = Member(_name_of(source), run_folder_named(source) if _is_path(source) else None)
    if stored := stored_result(source, target):
        member.result, member.training_seed = stored
        if target not in (None, member.result.target):
            raise InputError(
                f"{member.name} was not scored for a target of {target}. Give its Recorder that target."
            )
    return member


def _by_name(agents: Any) -> dict[str, list[Any]]:
    """Each entry's agents, by its name. `NAME=PATTERN` is a group, and the same name again adds to it."""
    if _is_path(agents) or not isinstance(agents, Iterable) or not (agents := _pairs(agents)):
        raise InputError("Give the agents to compare as a list, or as a dict by name.")
    groups: dict[str, list[Any]] = {}
    for name, given in agents:
        if name is None:  # an object, whose name may be another's too
            names = (_name_of(given) + (f" {number}" if number > 1 else "") for number in count(1))
            name = next(name for name in names if name not in groups)
        group = groups.setdefault(name, [])
        for agent in _matches(given) if isinstance(given, str) else [given]:
            if any(_identity(agent) == _identity(other) for other in group):
                text = _name_of(agent)
                raise InputError(f"{text} is in {quoted(name)} twice. Give it once, or name each: a={text}")
            group.append(agent)
    if (total := sum(map(len, groups.values()))) > MAX_AGENTS:
        raise InputError(f"That is {total:,} agents. Compare up to {MAX_AGENTS}.")
    return groups


def _pairs(agents: Iterable[Any]) -> list[tuple[str | None, Any]]:
    """Each agent or pattern, with the name of its entry."""
    if not isinstance(agents, Mapping):
        return [_split(agent) if isinstance(agent, str) else (None, agent) for agent in agents]
    pairs: list[tuple[str | None, Any]] = []
    for name, given in agents.items():
        group = list(given) if isinstance(given, list | tuple | set | Iterator) else [given]
        if not group:
            raise InputError(f"The group {quoted(name)} is empty.")
        pairs += [(str(name), agent) for agent in group]
    return pairs


def _split(argument: str) -> tuple[str, str]:
    name, equals, pattern = argument.partition("=")
    file, ending, _ = argument.partition(".py:")
    if not equals or os.path.lexists(expanded(file + ending[:-1])):  # a path may have an equals sign
        name = pattern = argument
    if not (name.strip() and pattern.strip()):
        raise InputError(f"Write a group like mine=runs/mine-*, not {quoted(argument)}.")
    return name.strip(), pattern.strip()


def _matches(pattern: str) -> list[str]:
    """A pattern's paths. In `agents/*.py:name`, each file gives its `name`."""
    if os.path.lexists(expanded(pattern)) or not set(pattern) & set("*?["):
        return [pattern]
    files, ending, name = pattern.partition(".py:")
    found = sorted(glob.glob(os.fspath(expanded(files + ending[:-1]))))  # noqa: PTH207 (it may be absolute)
    if not found:
        raise InputError(f"Nothing matches {quoted(pattern)}.")
    return [f"{path}:{name}" if ending else path for path in found]


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _name_of(source: Any) -> str:
    if _is_path(source):
        return str(os.fspath(source))
    return (
        source.name if isinstance(source, BaseAgent) else getattr(source, "__name__", type(source).__name__)
    )


def _identity(source: Any) -> object:
    return os.path.realpath(expanded(source)) if _is_path(source) else id(source)
