"""Copies of the engine, and the templates that go with them."""

import json
import re
from collections.abc import Collection
from importlib.metadata import requires
from pathlib import Path
from string import Template

from grader import __version__
from grader.errors import TORCH_INDEX
from grader.files import PACKAGE, engine_paths, write_atomically

Files = dict[str, bytes]  # by relative path, with forward slashes

FOR_LOADING = ("ipython", "nbformat", "numpy")
# pip's arguments for the CPU build alone. The next install finds it there, and takes what it
# needs from the usual index.
CPU_TORCH = f"--no-deps --index-url {TORCH_INDEX} torch"


def engine_files(for_students: bool) -> Files:
    """Students get all but the folder `instructor`."""
    names = {path.relative_to(PACKAGE.parent).as_posix(): path for path in engine_paths()}
    return {
        name: path.read_bytes()
        for name, path in names.items()
        if not (for_students and name.startswith("grader/instructor/"))
    }


def write_files(folder: Path, files: Files) -> None:
    """With a copy of the engine among them, which replaces any earlier copy whole."""
    for path in engine_paths(folder / "grader"):
        is_stale = path.relative_to(folder).as_posix() not in files
        if is_stale and path.resolve().is_relative_to(folder.resolve()):
            path.unlink()
    for name, data in files.items():
        if not (folder / name).is_file() or (folder / name).read_bytes() != data:
            write_atomically(folder / name, data)


def requirements(names: Collection[str] | None = None) -> list[str]:
    """The kit's own requirements, all or by name, so that versions are stated in one place."""
    own = [line for line in requires("backprop-grader") or [] if "extra ==" not in line]
    return [line for line in own if names is None or re.split(r"[^\w-]", line)[0] in names]


class _Template(Template):
    delimiter = "@@"  # $ belongs to the shell and to GitHub


def template(name: str, /, **values: str) -> bytes:
    text = (Path(__file__).with_name("templates") / name).read_text("utf-8")
    return _Template(text).substitute(values).encode()


def project_file(name: str, needed: list[str], rest: str = "") -> bytes:
    """A pyproject.toml that installs the copy of the engine beside it."""
    return template(
        "pyproject.toml.in",
        name=name,
        version=__version__,
        dependencies=json.dumps(needed),
        rest=rest,
    )
