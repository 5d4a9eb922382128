"""Pickles that hold a user's functions and classes whole, so that they load without the user's files."""

import io
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pickle import Unpickler
from types import CodeType
from typing import Any

import cloudpickle

from yahtzee_env.support.users_code import is_users


def pickled(thing: Any, left_out: Mapping[str, Any] = {}) -> bytes:
    """Pickle an object. Wherever it refers to one of `left_out`, the pickle holds only that one's name."""
    names = {id(value): name for name, value in left_out.items()}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: Any) -> str | None:
            return names.get(id(value))

        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, CodeType):  # cloudpickle leaves out the file's name, which errors need
                make, fields = self.dispatch_table[CodeType](value)
                return make, tuple(value.co_filename if f == "<dynamic-code>" else f for f in fields)
            reduced = super().reducer_override(value)
            if isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2:
                # With its tracking id, loading a class in this process would overwrite the user's original.
                make, (*arguments, _, extra), *rest = reduced
                return make, (*arguments, None, extra), *rest
            return reduced

    data = io.BytesIO()
    with users_code_by_value():
        Pickler(data).dump(thing)
    return data.getvalue()


def unpickled(data: bytes, left_out: Mapping[str, Any] = {}) -> Any:
    """Undo `pickled`, with these objects in the place of those that it left out. This can run any code."""

    class Loader(Unpickler):
        def persistent_load(self, name: str) -> Any:
            return left_out[name]

    return Loader(io.BytesIO(data)).load()


@contextmanager
def users_code_by_value() -> Iterator[None]:
    """Within this block, cloudpickle stores the code of a user's modules, rather than their names."""
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in already
        and (found := getattr(module, "__dict__", {})).get("__name__") == name
        and is_users(name, found.get("__file__"))
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
