"""A user's own parts of a run: finding them, keeping a copy in the run's folder, and naming them in errors.

The copies of a hook's files are in `hooks/KEY-HASH/`, where the hash is of its path as that was typed.
A hook that was given as an object is in `hooks/KEY.pickle`.
"""

import copy
import inspect
import re
import sys
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from yahtzee_agents.configuration.recipes import validated
from yahtzee_agents.configuration.references import OBJECT, is_file
from yahtzee_agents.configuration.run_files import CHECKPOINT, HOOKS
from yahtzee_agents.configuration.settings import NETWORK_HOOKS
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players.pickling import pickled, unpickled
from yahtzee_agents.players.user_code import Code
from yahtzee_env.errors import Argument, InputError, true_or_false
from yahtzee_env.support.files import expanded
from yahtzee_env.support.users_code import describe_exception, is_users

Files = dict[str, bytes]  # by their paths in a run's folder


class HookError(InputError):
    """A user's hook has raised, or has given something that cannot be used."""


@dataclass
class Hook:
    """What one config key names. None of its code runs until `thing` is first asked for."""

    key: str
    reference: str
    code: Code | None = None  # for a file or a module
    pickle: bytes | None = None  # for an object, if it can be pickled

    @cached_property
    def thing(self) -> Any:
        """The user's function, class or object."""
        with self.guard():
            if self.code:
                return self.code.get(self.reference.rpartition(":")[2])
            return unpickled(self.pickle or b"")

    def __call__(self, *arguments: Any) -> Any:
        if not callable(self.thing):
            raise self.fault(f"must be callable, not a {type(self.thing).__name__}")
        with self.guard():
            return self.thing(*arguments)

    @contextmanager
    def guard(self) -> Iterator[None]:
        """The context for running the hook's code. An exception becomes one line, with its file and line."""
        try:
            with self.code.running() if self.code else nullcontext():
                yield
        except HookError:
            raise
        except (Exception, SystemExit) as error:
            if "thing" not in vars(self) and isinstance(error, InputError):  # it could not be loaded
                raise HookError(f"Config key {self.key!r}: ", error) from error
            text = describe_exception(error)
            if re.search(r", line \d+\)$", text):
                raise HookError(f"The {self.key} hook {self.reference} raised {text}.") from error
            raise self.fault(f"raised {text}") from error

    def fault(self, problem: str, function: Any = None) -> HookError:
        """The error for something wrong with the hook. It gives the line of `function`, or else its own."""
        place = _place_of(function) or _place_of(vars(self).get("thing"))
        return HookError(f"The {self.key} hook {self.reference} {problem}{place}.")

    def files(self) -> Files:
        """What a run's folder keeps of the hook."""
        if not self.code:
            return {f"{HOOKS}/{self.key}.pickle": self.pickle} if self.pickle else {}
        files = {}
        for file, source in self.code.sources.items():
            if not file.is_relative_to(self.code.folder):
                raise self.fault(f"imports {file}, which must be in its own folder")
            files[
                f"{_folder_name(self.key, self.reference)}/{file.relative_to(self.code.folder).as_posix()}"
            ] = source
        return files


Hooks = dict[str, Hook]  # by config key
NO_HOOKS: Hooks = {}


def original_hooks(references: Mapping[str, str], folders: Sequence[Path] = ()) -> Hooks:
    """The hooks of these references. A file is looked for in `folders`, and then in the working one."""

    @cache  # hooks from one file share its variables
    def code_of(source: str) -> Code:
        if is_file(source):
            base = next((folder for folder in folders if (folder / expanded(source)).is_file()), Path())
            return Code(source, base, private=True)
        places = [*folders, Path(), *(Path(path) for path in sys.path if is_users(None, path))]
        candidates = (Code(source, place, private=True) for place in places)
        return next((code for code in candidates if code.sources), Code(source, private=True))

    hooks = {}
    for key, reference in references.items():
        source = reference.rpartition(":")[0]
        if source == OBJECT:
            raise InputError(
                f"Config key {key!r} was an object in Python. Give it again, or as file.py:name."
            )
        try:
            hooks[key] = Hook(key, reference, code_of(source))
        except InputError as error:
            raise InputError(f"Config key {key!r}: ", error) from None
    return hooks


def object_hook(key: str, reference: str, thing: Any) -> Hook:
    """The hook for an object. One that cannot be pickled still runs, unless it is part of the network."""
    hook = Hook(key, reference)
    hook.thing = thing
    try:
        hook.pickle = pickled(thing)
    except Exception as error:
        if key in NETWORK_HOOKS:
            raise hook.fault(f"cannot be pickled ({error}). Give it as file.py:name") from None
    return hook


def require_trust(references: Collection[str], folder: Path, trust: bool) -> None:
    if not true_or_false("trust", trust) and references:
        raise InputError(
            f"{folder} would run the code {', '.join(references)}. If you trust it, add ",
            Argument("trust", True),
            ".",
        )


def has_copy(folder: Path, key: str, reference: str) -> bool:
    """Whether a config in this folder is a run's or a sweep's own, whose hooks are the copies there."""
    copied = (folder / _folder_name(key, reference)).exists() or (folder / HOOKS / f"{key}.pickle").exists()
    return copied or (folder / CHECKPOINT).exists()


def kept_hooks(references: Mapping[str, str], folder: Path, trust: bool) -> Hooks:
    """The hooks whose copies are in a run's or a sweep's folder."""
    require_trust(references.values(), folder, trust)

    loaded: dict[Any, Code] = {}

    def code_of(key: str, reference: str) -> Code:
        """Hooks with the same files share them, and so their variables."""
        source = reference.rpartition(":")[0]
        name = re.split(r"[/\\]", source)[-1] if is_file(source) else source
        code = Code(name, folder / _folder_name(key, reference), private=True)
        return loaded.setdefault((source, *code.sources.values()), code)

    hooks = {}
    for key, reference in references.items():
        source = reference.rpartition(":")[0]
        try:
            if source == OBJECT:
                hooks[key] = Hook(key, reference, pickle=(folder / HOOKS / f"{key}.pickle").read_bytes())
            else:
                hooks[key] = Hook(key, reference, code_of(key, reference))
        except (InputError, FileNotFoundError):
            fix = "Leave weights in their run's folder" if key in NETWORK_HOOKS else "Give it again in Python"
            raise InputError(f"{folder / HOOKS} has no copy of the {key} hook {reference}. {fix}.") from None
    return hooks


def network_hooks(weights: Weights, trust: bool) -> Hooks:
    """The hooks that make the network of these weights, from the folder that they were loaded from."""
    references = validated(weights.header.config).hooks(NETWORK_HOOKS)
    return kept_hooks(references, weights.path.parent if weights.path else Path(), trust)


def fresh_copies(hooks: Hooks) -> Hooks:
    """The same hooks as if loaded anew, so that using them changes no state of the originals."""
    codes = {hook.code: copy.copy(hook.code) for hook in hooks.values()}
    return {
        key: replace(hook, code=codes[hook.code]) if hook.code or hook.pickle else hook
        for key, hook in hooks.items()
    }


def files_of(hooks: Hooks) -> Files:
    return {path: data for hook in hooks.values() for path, data in hook.files().items()}


def kept_files(references: Mapping[str, str], folder: Path) -> Files:
    """The copies of these hooks that a folder holds."""
    patterns = [*(f"{_folder_name(*hook)}/**/*.py" for hook in references.items()), f"{HOOKS}/*.pickle"]
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _folder_name(key: str, reference: str) -> str:
    return f"{HOOKS}/{key}-{zlib.crc32(reference.rpartition(':')[0].encode()):08x}"


def _place_of(thing: Any) -> str:
    """Where a user's function is defined, or the first method of a class or an object, for a message."""
    thing = getattr(thing, "func", thing)  # of a `partial`
    members = vars(thing if isinstance(thing, type) else type(thing)).values()
    for function in (thing, *members):
        if (inspect.isfunction(function) or inspect.ismethod(function)) and is_users(
            function.__module__, function.__code__.co_filename
        ):
            return f" ({function.__code__.co_filename}, line {function.__code__.co_firstlineno})"
    return ""
