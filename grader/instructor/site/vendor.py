"""Other people's files in a site: Python, NumPy, the editor and the typesetter, with licences."""

import io
import json
import zipfile
from pathlib import Path
from typing import NamedTuple

from grader.instructor.publishing.engine import Files
from grader.instructor.sandbox.wasm import fetching
from grader.instructor.sandbox.wasm.fetching import NUMPY_WHEEL, Pinned, pinned_folder

PINS = json.loads(Path(__file__).with_name("pins.json").read_bytes())
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
# All of IPython that it takes to read a file with a line such as `%matplotlib inline`.
IPYTHON_FILES = ("IPython/core/inputtransformer2.py", "IPython/utils/tokenutil.py")


class Notice(NamedTuple):
    name: str
    version: str
    source: str
    licence: str


class Vendor:
    """Making one fetches whatever the user's cache lacks."""

    def __init__(self) -> None:
        self.runtime = fetching.runtime_folder()
        what = "the editor and the typesetter"
        self.folder = pinned_folder(
            Pinned("editor", what, PINS["npm"], PINS["wheels"], PINS["sha256"])
        )
        # Some static hosts do not know that .mjs is JavaScript, and a browser then refuses it.
        self.modules = {name: _as_js(path) for name, path in PINS["modules"].items()}

    def plain_files(self) -> Files:
        """Those that a browser gets as they are."""
        paths = (path for path in PINS["sha256"] if not path.endswith((".whl", "LICENSE")))
        return {
            **{_as_js(path): (self.folder / path).read_bytes() for path in paths},
            **{f"pyodide/{_as_js(n)}": (self.runtime / n).read_bytes() for n in PYODIDE_FILES},
        }

    def standard_library(self) -> Files:
        return unzipped((self.runtime / "python_stdlib.zip").read_bytes())

    def libraries(self) -> Files:
        """NumPy without its tests, and the part of IPython."""
        numpy, ipython = self._wheel("numpy"), self._wheel("ipython")
        used = (name for name in numpy if "/tests/" not in name and "_tests." not in name)
        return {
            **{name: numpy[name] for name in used if name.endswith((".py", ".so"))},
            **{name: ipython[name] for name in IPYTHON_FILES},
        }

    def notices(self) -> list[Notice]:
        # Pyodide's package holds no licence, so its own and Python's come from two small wheels.
        ipython = next(w for w in PINS["wheels"] if w.startswith("ipython")).partition("==")[2]
        in_wheels = [
            ("Pyodide", fetching.PYODIDE, "https://github.com/pyodide/pyodide", "micropip"),
            ("Python", fetching.PYTHON, "https://github.com/python/cpython", "typing_extensions"),
            ("NumPy", fetching.NUMPY, "https://github.com/numpy/numpy", "numpy"),
            ("IPython", ipython, "https://github.com/ipython/ipython", "ipython"),
        ]
        notices = [
            Notice(name, version, source, self._licences_in(wheel))
            for name, version, source, wheel in in_wheels
        ]
        for package in PINS["npm"]:
            name, _, version = package.rpartition("@")
            notices.append(Notice(name, version, "", (self.folder / name / "LICENSE").read_text()))
        return notices

    def _wheel(self, name: str) -> Files:
        (path,) = [self.runtime / NUMPY_WHEEL] if name == "numpy" else self.folder.glob(f"{name}-*")
        return unzipped(path.read_bytes())

    def _licences_in(self, wheel: str) -> str:
        texts = (data for n, data in self._wheel(wheel).items() if ".dist-info/licenses/" in n)
        return b"\n\n".join(texts).decode(errors="replace")


def _as_js(path: str) -> str:
    return path.replace(".mjs", ".js")


def unzipped(data: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def zipped(files: Files) -> bytes:
    """With no times in it, so that equal files give an equal zip."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return packed.getvalue()
