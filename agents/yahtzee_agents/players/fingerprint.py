"""Hashes that tell one agent from another of the same name, or from itself after a change."""

import hashlib
import random
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.support.users_code import is_users

LENGTH = 16  # of a digest, in hexadecimal digits
MAX_OBJECTS = 1_000_000  # that are looked at among an agent's variables
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


def digest(agent: BaseAgent) -> str:
    """A hash of an agent's weights and code. If it differs, so does the agent."""
    code: list[Any]
    if agent.code:
        code = [source.replace(b"\r\n", b"\n") for source in agent.code.sources.values()]
    else:
        thing = agent.users_object()
        function = getattr(thing, "predict", thing)
        code = (
            list(_instructions(function.__code__))
            if is_users_object(function) and hasattr(function, "__code__")
            else []
        )
    return _hashed([agent.weights_digest(), *code])


def reachable_digest(thing: Any, largest: int = MAX_OBJECTS) -> str:
    """A hash of the data and functions that can be reached from a user's object.

    If an agent's differs, it may have other weights, or may only have counted its calls. Containers with
    over `largest` items, and random generators, are left out.
    """
    return _hashed(islice(_values_within(thing, largest), MAX_OBJECTS))


def _hashed(values: Any) -> str:
    total = hashlib.sha256()
    for value in values:
        total.update(value if isinstance(value, bytes) else repr(value).encode())
    return total.hexdigest()[:LENGTH]


def _values_within(root: Any, largest: int) -> Iterator[Any]:
    """The plain values that can be reached from an object, in an order that is the same in every process."""
    waiting = deque([root])
    seen: dict[int, Any] = {}  # it keeps each object alive, so that no id is used twice
    while waiting:
        thing = waiting.popleft()
        if thing is None or isinstance(thing, str | bytes | int | float | np.generic):
            yield thing
        elif id(thing) not in seen:
            seen[id(thing)] = thing
            with suppress(Exception):  # an object that cannot be read is left out
                if not (isinstance(thing, dict | list | set | deque) and len(thing) > largest):
                    waiting.extend(_contents(thing))


def _contents(thing: Any) -> list[Any]:
    if isinstance(thing, np.ndarray):
        return list(thing.flat) if thing.dtype == object else [thing.tobytes()]
    if isinstance(thing, dict):
        return [*thing.keys(), *thing.values()]
    if isinstance(thing, list | tuple | deque):
        return list(thing)
    if isinstance(thing, set | frozenset):
        return [sum(int(_hashed(_values_within(item, MAX_OBJECTS)), 16) for item in thing)]  # in any order
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, BaseAgent):
        return [
            thing.name,
            thing.mode_name,
            thing.weights_digest(),
            thing.users_object(),
            *_attributes(thing),
        ]
    if hasattr(type(thing), "detach"):  # a tensor
        return [thing.detach().cpu().float().numpy()]
    if hasattr(type(thing), "state_dict"):  # a torch module
        return [thing.state_dict(), *_attributes(thing)]
    if hasattr(type(thing), "get_parameters"):  # a Stable-Baselines3 model
        return [thing.policy]
    if isinstance(thing, FunctionType) and is_users_object(thing):
        instructions = list(_instructions(thing.__code__))
        names = [name for name in instructions if isinstance(name, str) and name in thing.__globals__]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        defaults = thing.__defaults__, thing.__kwdefaults__
        return [*instructions, *(thing.__globals__[name] for name in names), *cells, *defaults, vars(thing)]
    if isinstance(thing, _GENERATORS):
        return []
    if hasattr(thing, "cache_info"):  # what it has cached changes nothing
        return [thing.__wrapped__]
    if isinstance(thing, type | ModuleType | FunctionType | BuiltinFunctionType):
        return [thing.__name__, *_attributes(thing)]
    if hasattr(thing, "__dict__") and is_users_object(thing):
        return _attributes(thing)
    return [type(thing), *thing.__reduce_ex__(4)[1:3]]  # what a pickle would hold


def _attributes(thing: Any) -> list[Any]:
    """What an object, class or module holds, if it is a user's own."""
    if not is_users_object(thing):
        return []
    values = [value for name, value in vars(thing).items() if not name.startswith("__") or name == "__call__"]
    return [*(thing.__bases__ if isinstance(thing, type) else [type(thing)]), *values]


def _instructions(code: CodeType) -> Iterator[Any]:
    """What a function does, without its file and line numbers."""
    yield code.co_code
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
        else:
            yield sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


def is_users_object(thing: Any) -> bool:
    """Whether a function, module or class, or an object's class, is from a user's own code."""
    if isinstance(thing, FunctionType | MethodType):
        return is_users(thing.__module__, thing.__code__.co_filename)
    if isinstance(thing, ModuleType):
        return is_users(thing.__name__, getattr(thing, "__file__", None))
    name = (thing if isinstance(thing, type) else type(thing)).__module__
    return name == "__main__" or name not in sys.modules or is_users_object(sys.modules[name])
