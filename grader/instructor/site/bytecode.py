"""Bytecode for the modules that a check needs. Compiling them would double a page's start-up.

Only Pyodide's own Python can make it, so Deno runs that once for each version of the engine.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from grader.errors import GraderError
from grader.files import cache_folder, digest, write_atomically
from grader.instructor.publishing.engine import Files
from grader.instructor.sandbox.wasm.fetching import deno_program
from grader.instructor.site.vendor import unzipped, zipped

HERE = Path(__file__).resolve().parent
PROGRAMS = (HERE / "compiling" / "host.mjs", HERE / "compiling" / "guest.py")


def bytecode(runtime: Path, packages: Files) -> tuple[Files, Files]:
    """For the standard library's zip, and for these packages."""
    key = digest(runtime.name, *packages, *packages.values(), *map(Path.read_bytes, PROGRAMS))
    path = cache_folder() / "site-bytecode" / f"{key}.zip"
    if not path.is_file():
        compiled = _compile(runtime, packages)
        for stale in path.parent.glob("*.zip"):
            stale.unlink(missing_ok=True)
        write_atomically(path, compiled)
    files = unzipped(path.read_bytes())
    own = {name: data for name, data in files.items() if "__pycache__/" in name}
    return {name: data for name, data in files.items() if name not in own}, own


def _compile(runtime: Path, packages: Files) -> bytes:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        Path(scratch, "packages.zip").write_bytes(zipped(packages))
        options = ["--quiet", "--no-prompt", "--no-remote", "--no-npm", "--no-config", "--no-lock"]
        options += ["--allow-read", "--allow-write=.", "--v8-flags=--wasm-lazy-compilation"]
        done = subprocess.run(
            [deno_program(), "run", *options, PROGRAMS[0], runtime.as_uri(), runtime, PROGRAMS[1]],
            cwd=scratch,
            env=os.environ | {"DENO_DIR": scratch, "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-1500:]
            raise GraderError(f"The checker does not start in Pyodide.\n{said}")
        return Path(scratch, "bytecode.zip").read_bytes()
