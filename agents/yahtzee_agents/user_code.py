"""The object that `file.py:name` or `module:name` names. Getting it runs that code."""

import hashlib
import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from yahtzee_env.adapters import described
from yahtzee_env.errors import InputError, unknown
from yahtzee_env.files import expanded

_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_neighbours: set[str] = set()  # the modules that users' files have imported from their own folders


def is_reference(text: str) -> bool:
    return re.fullmatch(rf"(?i)(.+\.py|{_DOTTED}):{_DOTTED}", text) is not None


def referenced(text: str) -> Any:
    source, _, name = text.rpartition(":")
    is_file = source.lower().endswith(".py")
    if is_file and not expanded(source).is_file():
        raise InputError(f"There is no file {source}.")
    try:
        found: Any = _run(expanded(source).resolve()) if is_file else _import(source)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {source}: {described(error)}.") from error
    for part in name.split("."):
        if not hasattr(found, part):
            names = [n for n in dir(found) if n[0] != "_" and not isinstance(getattr(found, n), ModuleType)]
            raise InputError(f"In {source}: {unknown('name', part, names[:50])}")
        found = getattr(found, part)
    return found


def _run(path: Path) -> ModuleType:
    """Two agents' folders may each have an `agent.py` and a `network.py`, and each must get its own."""
    for name in _neighbours:
        if any((path.parent / (name.partition(".")[0] + end)).exists() for end in ("", ".py")):
            sys.modules.pop(name, None)
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}".replace(".", "_")
    module = sys.modules[name] = ModuleType(name)
    module.__file__, before = str(path), set(sys.modules)
    with _searching(path.parent):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    _neighbours.update(name for name in sys.modules.keys() - before if _is_from(path.parent, name))
    return module


def _import(name: str) -> ModuleType:
    with _searching(Path.cwd()):
        return importlib.import_module(name)


def _is_from(folder: Path, name: str) -> bool:
    top = name.partition(".")[0]
    file = Path(getattr(sys.modules[name], "__file__", None) or folder / top)
    return not top.startswith("yahtzee_") and (
        file == folder / f"{top}.py" or file.is_relative_to(folder / top)
    )


@contextmanager
def _searching(folder: Path) -> Iterator[None]:
    """Imports look there first, as under `python file.py`, and afterwards last, so that it hides nothing."""
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
