"""Runs the chosen statements of a student's files as modules, and decides what they import."""

import builtins
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

STUDENT_CODE = "answer:"  # how the file name of every code object from a submission starts


class NotAvailable(ImportError):
    """An import of something that answers may not use."""


class Modules:
    """A fresh set of modules. A statement that fails is recorded, and the rest still run."""

    def __init__(self, code: dict[str, list[CodeType]], libraries: Sequence[str]) -> None:
        self.code = code
        self.allowed = {"numpy", *libraries, *sys.stdlib_module_names}
        self.loaded: dict[str, ModuleType] = {}
        self.failures: list[BaseException] = []

    def load(self, name: str) -> ModuleType:
        if name in self.loaded:
            return self.loaded[name]
        # Dataclasses look their module up in sys.modules.
        module = self.loaded[name] = sys.modules[f"_{name}_"] = ModuleType(f"_{name}_")
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
        for statement in self.code.get(name, []):
            try:
                exec(statement, vars(module))
            except BaseException as error:
                self.failures.append(error)
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(self.load(parent), child, module)
        return module

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if top in self.allowed:
            return __import__(name, globals, locals, fromlist)
        prefix = f"{name}." if name else ""
        children = [child for child in fromlist or () if prefix + child in self.code]
        if name not in self.code and not children:
            raise NotAvailable(f"`{name}` cannot be imported here", name=name)
        module = self.load(name)
        for child in children:
            setattr(module, child, self.load(prefix + child))
        return module if fromlist else self.load(top)


def run_source(source: str, **names: Any) -> ModuleType:
    """A module made from the course's own source text, never from a student's."""
    module = ModuleType("course_code")
    vars(module).update(names)
    exec(compile("from __future__ import annotations\n" + source, "<course>", "exec"), vars(module))
    return module
