"""Fetches Pyodide and what goes with it, once, and refuses any file but the pinned ones.

Deno fetches npm's packages, and pip fetches wheels. So each follows the user's own choice of
mirror. Nothing that they fetch is run here.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import GraderError
from grader.files import cache_folder, digest, write_atomically

INSTALL = 'pip install ".[wasm]"'
PYODIDE, PYTHON, NUMPY = "314.0.7", "3.14", "2.6.0"
PLATFORM = "pyemscripten_2026_0_wasm32"
NUMPY_WHEEL = f"numpy-{NUMPY}-cp314-cp314-{PLATFORM}.whl"
SHA256 = {
    "pyodide.mjs": "6f1d60f7bf529beb300f0f47983c921d3982363640ba20af0e38efdddbc66109",
    "pyodide.asm.mjs": "f7cdc8ece80678ceb712f8e65ebe6d3a83203a180c399865f49612a051693635",
    "pyodide.asm.wasm": "cc36e3cab04fdfc9a63ff13eb52eae2b911bf46c025cc7b281f394bd3de1d5e6",
    "pyodide-lock.json": "5dc2fc119108bc148c7457dc86e7675b5c87e1cafd420b9c34c1eaef7b36c010",
    "python_stdlib.zip": "fa1957e5777068fc4f7437f96d860ae2fbe9c19732ba06c84e004ec16dd7dd7a",
    NUMPY_WHEEL: "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
}


@dataclass(frozen=True)
class Pinned:
    """Some packages, and those of their files that are used."""

    name: str  # of its folder in the cache
    what: str  # in words
    npm: Sequence[str]  # each as name@version
    wheels: Sequence[str]  # each as name==version, for Pyodide's Python
    sha256: Mapping[str, str]  # by path, in which a wheel lies at the top
    within: str = ""  # the folder of node_modules at which the paths start


def deno_program() -> str:
    try:
        from deno import find_deno_bin

        return find_deno_bin()
    except (ImportError, FileNotFoundError):
        message = f"This needs Deno. In the grader's own folder, run: {INSTALL}"
        raise GraderError(message) from None


def runtime_folder() -> Path:
    """A folder in the user's cache that holds just the files in `SHA256`."""
    what = f"Pyodide {PYODIDE} and its NumPy (12 MB)"
    npm, wheels = [f"pyodide@{PYODIDE}"], [f"numpy=={NUMPY}"]
    return pinned_folder(Pinned(f"pyodide-{PYODIDE}", what, npm, wheels, SHA256, "pyodide"))


def pinned_folder(pinned: Pinned) -> Path:
    """A folder in the user's cache that holds just these files, each checked afresh."""
    from filelock import FileLock

    folder = cache_folder() / f"{pinned.name}-{digest(*pinned.sha256.values())[:8]}"
    with FileLock(f"{folder}.lock"):
        if _not_as_pinned(pinned, folder):
            _fetch(pinned, folder)
    return folder


def _not_as_pinned(pinned: Pinned, folder: Path) -> list[str]:
    def sha256(path: Path) -> str:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""

    return [name for name, wanted in pinned.sha256.items() if sha256(folder / name) != wanted]


def _fetch(pinned: Pinned, folder: Path) -> None:
    deno = deno_program()
    print(f"Fetching {pinned.what}, this once.", file=sys.stderr)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        options = ["--quiet", "--no-config", "--no-lock", "--node-modules-dir=auto"]
        packages = [f"npm:{package}" for package in pinned.npm]
        _run_client(pinned.what, [deno, "cache", *options, *packages], scratch)
        top = scratch / "node_modules" / pinned.within
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", f"--dest={top}"]
        wheel = ["--only-binary=:all:", f"--platform={PLATFORM}", f"--python-version={PYTHON}"]
        _run_client(pinned.what, [*pip, *wheel, *pinned.wheels], scratch)
        if wrong := _not_as_pinned(pinned, top):
            raise GraderError(
                f"The {wrong[0]} that was fetched does not have the pinned hash, so it is not "
                "used. Check which mirrors your pip and npm settings name."
            )
        for name in pinned.sha256:
            write_atomically(folder / name, (top / name).read_bytes())


def _run_client(what: str, command: Sequence[str], scratch: Path) -> None:
    settings = {"DENO_DIR": str(scratch / "deno"), "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
    certificates = {"DENO_TLS_CA_STORE": "system,mozilla"}  # a campus proxy has its own
    environment = certificates | dict(os.environ) | settings
    done = subprocess.run(
        command, cwd=scratch, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-600:]
        raise GraderError(f"{what} could not be fetched. That needs the network, once.\n{said}")
