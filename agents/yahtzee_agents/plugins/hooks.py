"""A user's own parts of a run: finding them, keeping a copy in the run's folder, and trusting that copy.

The copies of a hook's files are in `hooks/KEY-HASH/`, where the hash is of its path as that was typed.
A hook that was given as an object is in `hooks/KEY.pickle`.
"""

import re
import sys
import zlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from yahtzee_agents.configuration.references import OBJECT, is_file
from yahtzee_agents.configuration.run_files import HOOKS
from yahtzee_agents.configuration.settings import NETWORK_HOOKS
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.plugins.code import Code, digest_of
from yahtzee_agents.plugins.faults import HookError, blamed, fault
from yahtzee_env.errors import Argument, InputError, true_or_false
from yahtzee_env.support.files import expanded
from yahtzee_env.support.users_code import is_users

Files = dict[str, bytes]  # by their paths in a run's folder


@dataclass
class Hook:
    """What one config key names. None of its code runs until `thing` is first asked for."""

    key: str
    reference: str
    code: Code | None = None  # for a file or a module
    pickle: bytes | None = None  # for an object, if it can be pickled

    def __str__(self) -> str:
        return f"The {self.key} hook {self.reference}"

    @cached_property
    def thing(self) -> Any:
        """The user's function, class or object."""
        if self.code is None:
            from yahtzee_agents.plugins.pickling import unpickled  # it needs the `train` extra

            with blamed(str(self), None):
                return unpickled(self.pickle or b"")
        try:
            return self.code.get(self.reference.rpartition(":")[2])
        except InputError as error:
            raise HookError(f"Config key {self.key!r}: ", error) from error

    def __call__(self, *arguments: object) -> Any:
        with self.guard():
            return self.thing(*arguments)

    def guard(self) -> AbstractContextManager[None]:
        """The context for running the hook's code."""
        return blamed(str(self), self.thing)

    def fault(self, problem: str) -> HookError:
        return fault(str(self), problem, self.thing)

    def files(self) -> Files:
        """What a run's folder keeps of the hook."""
        if not self.code:
            return {f"{HOOKS}/{self.key}.pickle": self.pickle} if self.pickle else {}
        folder = self.code.folder
        for file in self.code.sources:
            if not file.is_relative_to(folder):
                raise self.fault(f"imports {file}, which must be in its own folder")
        name = _folder_name(self.key, self.reference)
        return {
            f"{name}/{file.relative_to(folder).as_posix()}": data for file, data in self.code.sources.items()
        }


Hooks = dict[str, Hook]  # by config key
NO_HOOKS: Hooks = {}


def original_hooks(references: Mapping[str, str], folders: Sequence[Path] = ()) -> Hooks:
    """The hooks of these references. A file is looked for in `folders`, and then in the working one."""

    @cache  # hooks from one file share its variables
    def code_of(source: str) -> Code:
        if source == OBJECT:
            raise InputError("it was an object in Python. Give it again, or as file.py:name.")
        if is_file(source):
            base = next((folder for folder in folders if (folder / expanded(source)).is_file()), Path())
            return Code(source, base, private=True)
        places = [*folders, Path(), *(Path(path) for path in sys.path if is_users(None, path))]
        candidates = (Code(source, place, private=True) for place in places)
        return next((code for code in candidates if code.sources), Code(source, private=True))

    hooks = {}
    for key, reference in references.items():
        try:
            hooks[key] = Hook(key, reference, code_of(reference.rpartition(":")[0]))
        except InputError as error:
            raise InputError(f"Config key {key!r}: ", error) from None
    return hooks


def object_hook(key: str, reference: str, thing: object) -> Hook:
    """The hook for an object. One that cannot be pickled still runs, unless it is part of the network."""
    from yahtzee_agents.plugins.pickling import pickled

    hook = Hook(key, reference)
    hook.thing = thing
    try:
        hook.pickle = pickled(thing)
    except Exception as error:
        if key in NETWORK_HOOKS:
            raise hook.fault(f"cannot be pickled ({error}). Give it as file.py:name") from None
    return hook


def require_trust(references: Collection[str], folder: Path, trust: bool) -> None:
    """Raise if a folder names code to run, unless the caller trusts it."""
    if not true_or_false("trust", trust) and references:
        raise InputError(
            f"{folder} would run the code {', '.join(references)}. If you trust it, add ",
            Argument("trust", True),
            ".",
        )


def kept_hooks(
    references: Mapping[str, str], folder: Path, trust: bool, digests: Mapping[str, str] = {}
) -> Hooks:
    """The hooks that a run's or a sweep's folder keeps. A copy must match any hash in `digests`."""
    require_trust(references.values(), folder, trust)
    hooks = {}
    shared: dict[object, Code] = {}  # hooks with the same files share their variables
    for key, reference in references.items():
        source = reference.rpartition(":")[0]
        files = kept_files({key: reference}, folder)
        if not files and (source == OBJECT or is_file(source)):
            fix = "Leave weights in their run's folder" if key in NETWORK_HOOKS else "Give it again in Python"
            raise InputError(f"{folder / HOOKS} has no copy of the {key} hook {reference}. {fix}.")
        if digests.get(key) not in (None, digest_of(files.values())):
            raise InputError(
                f"The copy of the {key} hook in {folder / HOOKS} is damaged, or has been edited. Put it back."
            )
        if source == OBJECT:
            hooks[key] = Hook(key, reference, pickle=files.popitem()[1])
        else:
            name = re.split(r"[/\\]", source)[-1]
            code = Code(name, folder / _folder_name(key, reference), private=True)
            hooks[key] = Hook(key, reference, shared.setdefault((source, *files.values()), code))
    return hooks


def network_hooks(weights: Weights, trust: bool) -> Hooks:
    """The hooks that make the network of these weights, from the folder that they were loaded from."""
    config = weights.header.config
    references = {key: config[key] for key in NETWORK_HOOKS if ":" in config.get(key, "")}
    return kept_hooks(
        references, weights.path.parent if weights.path else Path(), trust, weights.header.hooks
    )


def run_files_of(hooks: Hooks) -> None:
    """Run each hook's file, so that it sets up whatever it needs, and shows all that it imports."""
    for hook in hooks.values():
        hook.thing  # noqa: B018


def files_of(hooks: Hooks) -> Files:
    return {path: data for hook in hooks.values() for path, data in hook.files().items()}


def kept_files(references: Mapping[str, str], folder: Path) -> Files:
    """The copies of these hooks that a folder holds."""
    patterns = [
        f"{HOOKS}/{key}.pickle" if reference.startswith(OBJECT) else f"{_folder_name(key, reference)}/**/*.py"
        for key, reference in references.items()
    ]
    names = sorted(path.relative_to(folder).as_posix() for one in patterns for path in folder.glob(one))
    return {name: (folder / name).read_bytes() for name in names}


def digests_in(folder: Path, references: Mapping[str, str]) -> dict[str, str]:
    """A hash of the folder's copy of each of these hooks."""
    return {key: digest_of(kept_files({key: one}, folder).values()) for key, one in references.items()}


def digest_of_copies(folder: Path) -> str:
    """One hash of all the files that a sweep's folder keeps of its hooks."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.glob(f"{HOOKS}/**/*.py"))
    return digest_of((folder / name).read_bytes() for name in names)


def _folder_name(key: str, reference: str) -> str:
    return f"{HOOKS}/{key}-{zlib.crc32(reference.rpartition(':')[0].encode()):08x}"
