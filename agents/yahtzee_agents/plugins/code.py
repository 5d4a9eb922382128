"""The object that `file.py:name` or `module:name` names. Getting it runs that code.

Two agents' folders may each have a `policy.py`. So a folder is on Python's path only while its code is
importing from it. Afterwards, a module stays in `sys.modules` only if no other agent's folder has its name.
"""

import ast
import builtins
import hashlib
import importlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import ClassVar

from yahtzee_agents.configuration.references import is_file
from yahtzee_env.errors import InputError, unknown
from yahtzee_env.support.files import expanded
from yahtzee_env.support.users_code import OUR_PACKAGES, describe_exception, is_users


class Code:
    """A user's file or module, and the files beside it that it imports, as they were when this was made.

    A relative path, or a module that is not installed, is looked for in `base`. With `private`, it shares no
    module with the caller, even one that the caller has imported from the same file.
    """

    _paths: ClassVar[dict[Path, list[str]]] = {}  # the `_path` of each folder that an agent came from
    _kept: ClassVar[dict[str, ModuleType]] = {}  # what was left in `sys.modules`

    def __init__(self, source: str, base: Path = Path(), private: bool = False) -> None:
        self.source = source
        self.file = (base / expanded(source)).resolve() if is_file(source) else None
        if self.file and not self.file.is_file():
            raise InputError(f"There is no file {source}.")
        self.folder = self.file.parent if self.file else base.resolve()
        self.sources: dict[Path, bytes] = {}
        self._read_with_imports([self.file] if self.file else _files_of(self.folder, source.split(".")))
        self._private = private
        self._path = [str(self.folder)]  # and any folders that the code adds to Python's path
        self._modules: dict[str, ModuleType | None] = {}
        self._main: ModuleType | None = None

    def get(self, name: str) -> object:
        """Run the code, unless that has been done, and return its object of this name."""
        try:
            found: object = self._main or self._run()
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {self.source}: {describe_exception(error)}.") from error
        for part in name.split("."):
            if not hasattr(found, part):
                names = [
                    n for n in dir(found) if n[0] != "_" and not isinstance(getattr(found, n), ModuleType)
                ]
                raise InputError(f"In {self.source}: {unknown('name', part, names[:50])}")
            found = getattr(found, part)
        return found

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Claim the modules in the code's folders. Within `_importing`, Python asks about each new one."""
        package = name.rpartition(".")[0]
        if name in OUR_PACKAGES or (package and package not in self._modules):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or not (package or self._is_own(spec)):
            return None
        if spec.origin and is_file(spec.origin):
            spec.loader = _AsFirstRead(name, Path(spec.origin).resolve(), self)
        self._modules[name] = None  # until it has run
        return spec

    def run_in(self, module: ModuleType, file: Path) -> None:
        """Run one of the files in its new module. Its import statements, however late, come to `_import`."""
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        source = self.sources[file] if file in self.sources else file.read_bytes()
        exec(compile(self.sources.setdefault(file, source), file, "exec"), vars(module))

    def __getstate__(self) -> dict[str, object]:
        """Modules cannot be pickled. A copy imports its own, from the same sources."""
        return vars(self) | {"_modules": {}, "_main": None}

    def _run(self) -> ModuleType:
        importlib.invalidate_caches()
        with self._importing():
            if self.file is None:
                module = importlib.import_module(self.source)
            else:
                name = f"{self.file.stem}_{hashlib.sha256(bytes(self.file)).hexdigest()[:8]}".replace(
                    ".", "_"
                )
                module = sys.modules[name] = ModuleType(name)
                module.__file__ = str(self.file)
                self._modules |= {name: module} if self._private else {}
                self.run_in(module, self.file)
        self._main = module
        return module

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        is_own = level or PathFinder.find_spec(name.partition(".")[0], self._path)
        with self._importing() if is_own and self not in sys.meta_path else nullcontext():
            return builtins.__import__(name, globals, locals, fromlist, level)

    @contextmanager
    def _importing(self) -> Iterator[None]:
        """Within this block, imports search the code's folder first, as under `python file.py`."""
        kept = {
            name: sys.modules.pop(name) for name, one in Code._kept.items() if sys.modules.get(name) is one
        }
        namesakes = {name: sys.modules.pop(name) for name in self._namesakes()}
        sys.modules.update({name: module for name, module in self._modules.items() if module})
        self._others = sys.path[:]
        sys.path[:0] = self._path
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._path = self._own_folders()
            sys.path[:] = self._others + [path for path in sys.path if path not in self._others + self._path]
            self._modules = {name: sys.modules.pop(name, None) for name in self._modules}
            sys.modules.update(namesakes)
            if not self._private:
                Code._paths[self.folder] = self._path
                kept |= {name: module for name, module in self._modules.items() if module}
            Code._kept = {
                name: one for name, one in kept.items() if name not in sys.modules and _is_unique(name)
            }
            sys.modules.update(Code._kept)

    def _namesakes(self) -> set[str]:
        """The names of the caller's own modules that would hide this code's files."""
        names = self._modules.keys() & sys.modules.keys()
        for file in self.sources:
            if file.is_relative_to(self.folder):
                name = ".".join(file.relative_to(self.folder).with_suffix("").parts).removesuffix(".__init__")
                theirs = getattr(sys.modules.get(name), "__file__", None)
                if theirs and is_users(name, theirs) and (self._private or Path(theirs) != file):
                    names.add(name)
        return names

    def _own_folders(self) -> list[str]:
        added = [path for path in sys.path if path not in self._others and is_users(None, str(path))]
        return list(dict.fromkeys([*added, *self._path]))

    def _is_own(self, spec: ModuleSpec) -> bool:
        place = next(iter(spec.submodule_search_locations or [spec.origin or ""]))
        folders = {Path(path).resolve() for path in self._own_folders()}
        return is_users(spec.name, place) and Path(place).parent.resolve() in folders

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

    def __init__(self, name: str, file: Path, code: Code) -> None:
        super().__init__(name, str(file))
        self._code = code

    def exec_module(self, module: ModuleType) -> None:
        self._code.run_in(module, Path(self.path))


def digest_of(sources: Iterable[bytes], weights: bytes = b"") -> str:
    """A hash of source files and any weights. Git's changes to line endings do not alter it."""
    return hashlib.sha256(weights + b"".join(sources).replace(b"\r\n", b"\n")).hexdigest()[:16]


def _is_unique(name: str) -> bool:
    """Whether no two agents' folders have a module or a package of this name."""
    found = (path for path in Code._paths.values() if PathFinder.find_spec(name.partition(".")[0], path))
    return len(list(islice(found, 2))) < 2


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
