"""Runs in Pyodide: imports the checker, and compiles every module that this has loaded."""

import importlib
import marshal
import sys
import sysconfig
import zipfile
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path

IMPORTED = ("grader.student.browser.actions", "grader.grading.finding.search", "numpy.random")
# PEP 552: bytecode that is not compared with its source, which needs no file's time.
HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def compiled(source: str | bytes, filename: str) -> bytes:
    return HEADER + marshal.dumps(compile(source, filename, "exec", dont_inherit=True))


def main() -> None:
    packages = Path(sysconfig.get_path("purelib"))
    zipfile.ZipFile("packages.zip").extractall(packages)
    for name in IMPORTED:
        importlib.import_module(name)
    loaded = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    loaded.update(map(str, packages.glob("grader/**/*.py")))
    standard = zipfile.ZipFile(next(entry for entry in sys.path if entry.endswith(".zip")))
    with zipfile.ZipFile("bytecode.zip", "w") as archive:
        for path in sorted(path for path in loaded if path.endswith(".py")):
            if Path(path).is_relative_to(packages):
                name = Path(cache_from_source(path)).relative_to(packages).as_posix()
                archive.writestr(name, compiled(Path(path).read_bytes(), path))
            elif (name := path.removeprefix(f"{standard.filename}/")) != path:
                archive.writestr(f"{name}c", compiled(standard.read(name), path))
