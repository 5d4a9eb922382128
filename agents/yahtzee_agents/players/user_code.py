"""The object that `file.py:name` or `module:name` names. Getting it runs that code.

Two agents' folders may each have a `policy.py`, and either may import its own at any time. So the modules
that a piece of code imports from its folder belong to it alone, and make way while other code is running.
"""

import ast
import hashlib
import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar

from yahtzee_agents.configuration.references import is_file
from yahtzee_env.errors import InputError, unknown
from yahtzee_env.support.files import expanded
from yahtzee_env.support.users_code import OUR_PACKAGES, describe_exception, is_users

Sources = dict[Path, bytes]


class Code:
    """A user's file or module, and the files beside it that it imports, as they were when this was made.

    A relative path, or a module that is not installed, is looked for in `base`. With `private`, its modules
    cannot be imported once it has stopped running, which suits a stored copy of the user's files.
    """

    _running: ClassVar["Code | None"] = None
    _latest: ClassVar["Code | None"] = None  # its modules stay importable until other code runs

    def __init__(self, source: str, base: Path = Path(), private: bool = False) -> None:
        self._private = private
        self.source = source
        self.file = (base / expanded(source)).resolve() if is_file(source) else None
        if self.file and not self.file.is_file():
            raise InputError(f"There is no file {source}.")
        self.folder = self.file.parent if self.file else base.resolve()
        self.sources: Sources = {}
        self._read_with_imports([self.file] if self.file else _files_of(self.folder, source.split(".")))
        self._paths = [str(self.folder)]  # and any that the code adds
        self._modules: dict[str, ModuleType | None] = {}
        self._main: ModuleType | None = None
        self._at_first: set[str] | None = None  # the modules that running it imported

    def get(self, name: str) -> Any:
        """Run the code, unless that has been done, and return its object of this name."""
        try:
            found: Any = self._main or self._run()
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {self.source}: {describe_exception(error)}.") from error
        if self._at_first is None:
            self._at_first = set(self._modules)
        for part in name.split("."):
            if not hasattr(found, part):
                names = [
                    n for n in dir(found) if n[0] != "_" and not isinstance(getattr(found, n), ModuleType)
                ]
                raise InputError(f"In {self.source}: {unknown('name', part, names[:50])}")
            found = getattr(found, part)
        return found

    @property
    def imported_late(self) -> list[str]:
        """The modules of its own that one of its functions has imported."""
        return [] if self._at_first is None else sorted(self._modules.keys() - self._at_first)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Within this block, imports search the code's folder first, as under `python file.py`."""
        outer = Code._running
        Code._running = self
        Code._make_latest(self)
        namesakes = {name: sys.modules.pop(name) for name in self._namesakes()}
        sys.modules.update({name: module for name, module in self._modules.items() if module})
        self._other_paths = sys.path[:]
        sys.path[:0] = self._paths
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._paths = self._own_paths()
            added_by_libraries = [path for path in sys.path if path not in self._other_paths + self._paths]
            sys.path[:] = self._other_paths + added_by_libraries
            self._modules = {name: sys.modules.get(name) for name in self._modules}
            Code._running = outer
            if outer or self._private:
                Code._make_latest(outer)
            sys.modules.update(namesakes)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        """Python calls this for each new import. It claims the modules that are in the code's own folders."""
        package = name.rpartition(".")[0]
        if Code._running is not self or name in OUR_PACKAGES or (package and package not in self._modules):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or not (package or self._is_in_own_folder(spec)):
            return None
        if spec.origin and is_file(spec.origin):
            file = Path(spec.origin).resolve()
            spec.loader = _AsFirstRead(name, file, self.sources.setdefault(file, file.read_bytes()))
        self._modules[name] = None  # until the block ends
        return spec

    def __getstate__(self) -> dict[str, Any]:
        """Modules cannot be pickled. A copy imports its own, from the same sources."""
        return vars(self) | {"_modules": {}, "_main": None, "_at_first": None}

    def _run(self) -> ModuleType:
        importlib.invalidate_caches()
        with self.running():
            if self.file is None:
                self._main = importlib.import_module(self.source)
                return self._main
            name = f"{self.file.stem}_{hashlib.sha256(bytes(self.file)).hexdigest()[:8]}".replace(".", "_")
            module = sys.modules[name] = ModuleType(name)
            if self._private:
                self._modules[name] = module
            module.__file__ = str(self.file)
            exec(compile(self.sources[self.file], self.file, "exec"), vars(module))
        self._main = module
        return module

    @staticmethod
    def _make_latest(code: "Code | None") -> None:
        """Put this code's modules in `sys.modules`, in place of those of the code that ran last."""
        if (last := Code._latest) and last is not code:
            for name, module in last._modules.items():
                if module is None or sys.modules.get(name) is module:
                    last._modules[name] = sys.modules.pop(name, None)
        for name, module in code._modules.items() if code else ():
            if module:
                sys.modules.setdefault(name, module)
        Code._latest = code

    def _namesakes(self) -> list[str]:
        """The user's modules from elsewhere that are imported under the names of this code's files."""
        names = []
        for file in self.sources:
            if file.is_relative_to(self.folder):
                name = ".".join(file.relative_to(self.folder).with_suffix("").parts).removesuffix(".__init__")
                theirs = getattr(sys.modules.get(name), "__file__", None)
                if theirs and Path(theirs) != file and is_users(name, theirs):
                    names.append(name)
        return names

    def _own_paths(self) -> list[str]:
        added = [path for path in sys.path if path not in self._other_paths and is_users(None, str(path))]
        return list(dict.fromkeys([*added, *self._paths]))

    def _is_in_own_folder(self, spec: ModuleSpec) -> bool:
        place = next(iter(spec.submodule_search_locations or [spec.origin or ""]))
        return is_users(spec.name, place) and Path(place).parent.resolve() in {
            Path(path).resolve() for path in self._own_paths()
        }

    def _read_with_imports(self, files: list[Path]) -> None:
        """Read these files, and those in the folder that any of their import statements name."""
        for file in files:
            if file not in self.sources:
                self.sources[file] = file.read_bytes()
                with suppress(SyntaxError, ValueError):  # running it will say what is wrong
                    for node in ast.walk(ast.parse(self.sources[file])):
                        self._read_with_imports(_imported_files(self.folder, file, node))


class _AsFirstRead(SourceFileLoader):
    """Loads a module from the bytes that it had when they were read, whatever the file holds now."""

    def __init__(self, name: str, file: Path, source: bytes) -> None:
        super().__init__(name, str(file))
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec")


def _imported_files(folder: Path, file: Path, node: ast.AST) -> list[Path]:
    """The files in `folder` that a statement in `file` imports."""
    if isinstance(node, ast.Import):
        return [path for alias in node.names for path in _files_of(folder, alias.name.split("."))]
    if not isinstance(node, ast.ImportFrom) or node.level > len(file.parents):
        return []
    base = file.parents[node.level - 1] if node.level else folder
    package = node.module.split(".") if node.module else []
    return [path for alias in node.names for path in _files_of(base, [*package, alias.name])]


def _files_of(folder: Path, parts: list[str]) -> list[Path]:
    """The files in `folder` that make up the module with this dotted name, its packages' included."""
    if parts[0] in OUR_PACKAGES:
        return []
    places = [folder.joinpath(*parts[:count]) for count in range(1, len(parts) + 1)]
    files = [file for place in places for file in (place / "__init__.py", Path(f"{place}.py"))]
    return [file for file in files if file.is_file()]
