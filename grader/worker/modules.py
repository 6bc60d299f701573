"""Runs the statements of a student's files as modules, and decides what they import."""

import __future__

import ast
import builtins
import marshal
import os
import posixpath
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from grader.worker.frames import Place, student_place
from grader.worker.guard import PROBES
from grader.worker.messages import Load
from grader.worker.scratch import ROOT, scratch
from grader.worker.stand_ins import AUTOGRAD_LIBRARIES, DISPLAY_LIBRARIES, Autograd, Display
from grader.worker.trees import Tree, as_code, pack_nodes

MAIN = "__answer__"  # the module that holds the graded functions
COURSE_CODE = "course_code"  # the name of each module that is made from a spec or a stub
REAL_IMPORT = builtins.__import__
THREADING = ("threading", "concurrent", "multiprocessing")


class NotAvailable(ModuleNotFoundError):
    """An import of something that answers may not use."""


class NoTorch(NotAvailable):
    """An import of PyTorch, in a worker that does not have it."""


class Source(NamedTuple):
    path: str  # within the submission
    statements: list[list[CodeType | Tree]]  # each in one or more versions, to try in turn


def pack_modules(sources: dict[str, Source], files: dict[str, bytes]) -> bytes:
    """`files` are those that the code may open."""
    return marshal.dumps(({name: tuple(source) for name, source in sources.items()}, files))


def load_source(source: str, filename: str, function: str) -> Load:
    """A request to load a function of our own, as the exercise of the same name."""
    main = Source(filename, [[(pack_nodes(ast.parse(source)), filename, 0)]])
    return Load(function, function, pack_modules({MAIN: main}, {}))


def package_of(module: str, path: str) -> str:
    return module if posixpath.basename(path) == "__init__.py" else module.rpartition(".")[0]


def absolute_name(name: str, level: int, package: str) -> str:
    """What `from ..name` means in a package. Dots past the top stay at the top."""
    parents = package.split(".")[::-1][level - 1 :][::-1] if level else []
    return ".".join(filter(None, [*parents, name]))


class Modules:
    """A fresh set of modules. A statement that fails is recorded, and the rest still run."""

    current: "Modules | None" = None

    def __init__(self, packed: bytes, libraries: Sequence[str], as_script: bool) -> None:
        sources, self.files = marshal.loads(packed)
        self.sources = {name: Source(*source) for name, source in sources.items()}
        self.as_script = as_script
        self.missed_import: Place | None = None
        self.allowed = {
            "numpy",
            *(n.partition(".")[0] for n in libraries),
            *sys.stdlib_module_names,
        }
        self.loaded: dict[str, ModuleType] = {}
        self.displaced: dict[str, ModuleType | None] = {}  # from sys.modules, by ours
        self.failures: list[tuple[BaseException, tuple[str, int]]] = []  # module, position

    def start(self) -> ModuleType:
        path = self.sources[MAIN].path
        scratch.begin(posixpath.dirname(path), self.files)
        sys.argv[:] = [posixpath.basename(path)]
        self.activate()
        return self.load(MAIN)

    def activate(self) -> None:
        """Make these the modules that `sys.modules`, and so pickle and dataclasses, know."""
        if (other := Modules.current) is self:
            return
        if other:
            sys.meta_path.remove(other)
            for name, module in other.displaced.items():
                sys.modules.pop(name, None)
                sys.modules.update({name: module} if module else {})
        Modules.current = self
        sys.meta_path.insert(0, self)
        for module in self.loaded.values():
            self._register(module)

    def _register(self, module: ModuleType) -> None:
        # A student's own statistics.py is theirs alone: libraries still get the real one.
        if (name := module.__name__) == "__main__" or name.partition(".")[0] not in self.allowed:
            self.displaced.setdefault(name, sys.modules.get(name))
            sys.modules[name] = module

    def load(self, name: str) -> ModuleType:
        parent, _, child = name.rpartition(".")
        package = self.load(parent) if parent else None  # it may import this module itself
        if name not in self.loaded:
            script = name == MAIN and self.as_script
            module = self.loaded[name] = ModuleType("__main__" if script else name)
            if self._is_package(name):
                module.__path__ = []
            self._register(module)
            self._execute(name, vars(module))
            if package:
                setattr(package, child, module)
        return self.loaded[name]

    def _execute(self, name: str, scope: dict[str, Any]) -> None:
        path, statements = self.sources.get(name, (f"{name}/__init__.py", []))
        scope.update(__modules__=self, __run__=self._run, __package__=package_of(name, path))
        scope.setdefault("__file__", os.path.join(ROOT, *path.split("/")))
        if ".ipynb" in path:
            scope["get_ipython"] = Display()
        for position, versions in enumerate(statements):
            for code in versions:
                try:
                    exec(as_code(code), scope)
                    break
                except BaseException as error:
                    if code is versions[-1]:
                        self.failures.append((error, (name, position)))

    def _is_package(self, name: str) -> bool:
        return any(other.startswith(f"{name}.") for other in self.sources)

    def _has(self, name: str) -> bool:
        return name in self.sources or self._is_package(name)

    def import_for(self, scope: dict[str, Any], name: str, fromlist: Any, level: int) -> Any:
        name = absolute_name(name, level, scope.get("__package__") or "")
        top, prefix = name.partition(".")[0], f"{name}." if name else ""
        if self._has(name) or not name:
            module = self.load(name) if name else ModuleType("")
            for child in fromlist or ():
                if not hasattr(module, child) and self._has(prefix + child):
                    setattr(module, child, self.load(prefix + child))
            return module if fromlist else self.load(top)
        if top in AUTOGRAD_LIBRARIES and not self.as_script:
            return (
                Autograd()
            )  # the whole file sees it missing, and so takes any fallback that it has
        if top in DISPLAY_LIBRARIES and top not in self.allowed:
            return Display()
        if top in AUTOGRAD_LIBRARIES or top not in (*self.allowed, "__main__"):
            self.missed_import = student_place(sys._getframe())
            refusal = NoTorch if top == "torch" else NotAvailable
            raise refusal(f"`{name}` cannot be imported here", name=name)
        if top in THREADING:
            from grader.worker import threads

            threads.install()
        return REAL_IMPORT(name, fromlist=fromlist)

    def _run(self, name: str, interactive: bool, scope: dict[str, Any]) -> None:
        """IPython's %run."""
        own = scope if interactive else {"__name__": "__main__"}
        self._execute(name, own)
        scope.update({key: value for key, value in own.items() if not key.startswith("__")})

    # With these three, `importlib` finds the student's files too.

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not self._has(name) or name.partition(".")[0] in self.allowed:
            return None
        return ModuleSpec(name, self, is_package=self._is_package(name))  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.load(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    scope = globals or sys._getframe(1).f_globals
    if modules := scope.get("__modules__"):
        return modules.import_for(scope, name, fromlist, level)
    return REAL_IMPORT(name, globals, locals, fromlist, level)


def extend_builtins() -> None:
    """With our import, the guard's probes, and what `site` and IPython would have added."""
    vars(builtins).update(PROBES, __import__=_import)
    vars(builtins).update(exit=sys.exit, quit=sys.exit, display=print, help=print)


def run_source(source: str, filename: str = "<course>", **names: Any) -> ModuleType:
    """A module made from the course's own source text, never from a student's."""
    module = ModuleType(COURSE_CODE)
    vars(module).update(names)
    sys.modules.setdefault(COURSE_CODE, ModuleType(COURSE_CODE))  # a dataclass looks it up
    exec(compile(source, filename, "exec", __future__.annotations.compiler_flag), vars(module))
    return module
