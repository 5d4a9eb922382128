"""What `compare` is given, as lists of agents by name. `NAME=PATTERN` is a group of the paths that match."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import TypeGuard

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.support.files import expanded

MAX_AGENTS = 200


def by_name(agents: object) -> dict[str, list[object]]:
    """Each entry's agents, by its name. `NAME=PATTERN` is a group, and the same name again adds to it."""
    if is_path(agents) or not isinstance(agents, Iterable) or not (pairs := _pairs(agents)):
        raise InputError("Give the agents to compare as a list, or as a dict by name.")
    groups: dict[str, list[object]] = {}
    for name, given in pairs:
        if name is None:  # an object, whose name may be another's too
            names = (name_of(given) + (f" {number}" if number > 1 else "") for number in count(1))
            name = next(name for name in names if name not in groups)
        group = groups.setdefault(name, [])
        for agent in _matches(given) if isinstance(given, str) else [given]:
            if any(_identity(agent) == _identity(other) for other in group):
                text = name_of(agent)
                raise InputError(f"{text} is in {quoted(name)} twice. Give it once, or name each: a={text}")
            group.append(agent)
    if (total := sum(map(len, groups.values()))) > MAX_AGENTS:
        raise InputError(f"That is {total:,} agents. Compare up to {MAX_AGENTS}.")
    return groups


def _pairs(agents: Iterable[object]) -> list[tuple[str | None, object]]:
    """Each agent or pattern, with the name of its entry."""
    if not isinstance(agents, Mapping):
        return [_split(agent) if isinstance(agent, str) else (None, agent) for agent in agents]
    pairs: list[tuple[str | None, object]] = []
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


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def name_of(source: object) -> str:
    if is_path(source):
        return str(os.fspath(source))
    return (
        source.name if isinstance(source, BaseAgent) else getattr(source, "__name__", type(source).__name__)
    )


def _identity(source: object) -> object:
    return os.path.realpath(expanded(source)) if is_path(source) else id(source)
