"""Pickles of users' objects, by cloudpickle. Loading one can run any code.

A pickle holds the code of a hook's own files, and of modules from the working folder or the script's.
It only names all other modules, which must be there when it is loaded.

That code is bytecode, which another minor version of Python would misread. So the version follows the pickle,
where `pickle.load` ignores it. Those of yahtzee-env 0.1.0 have none, and are taken to be this Python's.
"""

import io
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pickle import STOP, Unpickler

import cloudpickle

from yahtzee_env.errors import InputError
from yahtzee_env.support.users_code import is_users

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
BEFORE_VERSION = b"\nPython "


def pickled(thing: object, left_out: Mapping[str, object] = {}) -> bytes:
    """Pickle an object. Wherever it refers to one of `left_out`, the pickle holds only that one's name."""
    names = {id(value): name for name, value in left_out.items()}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> str | None:
            return names.get(id(value))

    data = io.BytesIO()
    with own_modules_by_value():
        Pickler(data).dump(thing)
    return data.getvalue() + BEFORE_VERSION + PYTHON.encode()


def unpickled(data: bytes, left_out: Mapping[str, object] = {}) -> object:
    """Undo `pickled`, with these objects in the place of those that it left out."""
    made_by = PYTHON if data.endswith(STOP) else data.rpartition(BEFORE_VERSION)[2].decode()
    if made_by != PYTHON:
        raise InputError(f"Python {made_by} pickled this, and Python {PYTHON} cannot run its code")

    class Loader(Unpickler):
        def persistent_load(self, name: str) -> object:
            return left_out[name]

    # cloudpickle would load a class over one that it has met before, and so change another run's network.
    cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID.clear()
    return Loader(io.BytesIO(data)).load()


@contextmanager
def own_modules_by_value() -> Iterator[None]:
    """Within this block, cloudpickle stores the code of modules from the working folder or the script's."""
    script = getattr(sys.modules["__main__"], "__file__", "in a notebook")
    folders = {Path.cwd(), Path(script).resolve().parent}
    with ExitStack() as undo:
        for name in sys.modules.keys() - cloudpickle.list_registry_pickle_by_value():
            file = getattr(module := sys.modules[name], "__dict__", {}).get("__file__", "")
            if "." not in name and is_users(name, file) and module.__name__ == name:
                place = Path(file).resolve()
                if (place.parents[1] if place.stem == "__init__" else place.parent) in folders:
                    cloudpickle.register_pickle_by_value(module)  # which covers a package's modules too
                    undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
