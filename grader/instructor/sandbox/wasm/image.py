"""What every worker starts from: the files that it sees, and a snapshot of a warmed-up Python.

The snapshot takes the place of a fork. It is made once for each version of the engine, by a
process that has never seen a solution, a spec, the secret or a submission.
"""

import json
import os
import shutil
import subprocess
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from grader.files import PACKAGE, digest, engine_digest, engine_paths, write_atomically
from grader.instructor.sandbox.wasm.fetching import (
    NUMPY_WHEEL,
    PYTHON,
    deno_program,
    runtime_folder,
)
from grader.limits import MB
from grader.worker.launching import start_failure

HERE = Path(__file__).resolve().parent
SITE_PACKAGES = f"/lib/python{PYTHON}/site-packages"
UNUSED_SECONDS = 7 * 24 * 3600  # after which another version's image is deleted
PAGE_BYTES, MOST_PAGES = 65_536, 65_536  # of WebAssembly's memory
# V8 compiles a function anew, and better, after so many of its bytes have run. With the default,
# a worker spends a quarter of its time on code that it does not live to use.
TIERING_BUDGET = 1_000_000_000


class Image:
    def __init__(self) -> None:
        self.deno, self.runtime = deno_program(), runtime_folder()
        self.cache = self.runtime.parent
        self.folder = self.cache / f"wasm-{digest(engine_digest(), self.runtime.name)}"
        self.snapshot = self.folder / "snapshot"
        with FileLock(self.cache / "wasm.lock"):
            if not self.snapshot.exists():
                self._delete_unused()
                self._make()
            os.utime(self.folder)

    def start_worker(self, memory_mb: int) -> "subprocess.Popen[bytes]":
        pages = (self.snapshot.stat().st_size + memory_mb * MB) // PAGE_BYTES
        return self._start("serve", min(pages, MOST_PAGES))

    def _start(self, mode: str, pages: int) -> "subprocess.Popen[bytes]":
        """A Deno that may read the runtime and this image, and has no other permission."""
        readable = [self.runtime.name, self.folder.name]
        command = [
            *(self.deno, "run", "--quiet", "--no-prompt", "--no-remote", "--no-npm"),
            *("--no-config", "--no-lock", f"--allow-read={','.join(readable)}"),
            f"--v8-flags=--wasm-max-mem-pages={pages},--wasm-tiering-budget={TIERING_BUDGET}",
            *(f"{self.folder.name}/host.mjs", mode, *readable),
        ]
        # Deno's web storage needs no permission, and would outlast a worker. It is kept in these
        # folders, so they lie beneath a file, where no folder can be made.
        nowhere = str(self.folder / "host.mjs" / "nowhere")
        environment = dict.fromkeys(("DENO_DIR", "TMPDIR", "TMP", "TEMP"), nowhere)
        environment |= {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
        environment |= {"DENO_NO_UPDATE_CHECK": "1", "DENO_NO_PACKAGE_JSON": "1", "NO_COLOR": "1"}
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self.cache,
            env=environment,
            # Away from the terminal and its Ctrl-C, on either kind of system.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _make(self) -> None:
        files = dict(self._files())
        sizes = {f"{SITE_PACKAGES}/{name}": len(data) for name, data in files.items()}
        write_atomically(self.folder / "sizes.json", json.dumps(sizes))
        write_atomically(self.folder / "contents", b"".join(files.values()))
        write_atomically(self.folder / "host.mjs", (HERE / "host.mjs").read_bytes())
        process = self._start("make", MOST_PAGES)
        snapshot, said = process.communicate()
        if process.returncode:
            raise start_failure(said.decode(errors="replace"), process.returncode)
        write_atomically(self.snapshot, snapshot)

    def _files(self) -> Iterator[tuple[str, bytes]]:
        """NumPy without its tests, and the part of the engine that students have anyway."""
        with zipfile.ZipFile(self.runtime / NUMPY_WHEEL) as wheel:
            for name in wheel.namelist():
                is_test = "/tests/" in name or "_tests." in name
                if name.endswith((".py", ".so")) and not is_test:
                    yield name, wheel.read(name)
        for path in engine_paths():
            is_public = PACKAGE / "instructor" not in path.parents
            if path.suffix == ".py" and (is_public or path == HERE / "guest.py"):
                yield path.relative_to(PACKAGE.parent).as_posix(), path.read_bytes()

    def _delete_unused(self) -> None:
        for folder in self.cache.glob("wasm-*"):
            if time.time() - folder.stat().st_mtime > UNUSED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
