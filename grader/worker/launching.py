"""The trusted side's view of a worker, and how worker processes are started."""

import json
import os
import re
import struct
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

from grader.files import PACKAGE
from grader.limits import MB, Limits
from grader.records import dataclass

ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Python and NumPy need these to start. Nothing else of the environment reaches a worker.
INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# A new worker spends most of its time on page faults. So on glibc, reuse freed memory, do not
# return it, and take more in huge pages.
FEWER_PAGE_FAULTS = {
    "MALLOC_MMAP_THRESHOLD_": str(4 * MB),
    "MALLOC_TRIM_THRESHOLD_": str(32 * MB),
    "MALLOC_TOP_PAD_": str(4 * MB),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
START_SECONDS = 120
NUMBER = struct.Struct("i")  # what a zygote reports: a process id, or an exit code
TRACE_BYTES = 16_384


class WorkerFailure(Exception):
    """Our machinery failed. This never costs a student marks."""


@dataclass
class Stopped(Exception):
    """The student's code ended its worker, or made us end it."""

    cause: Literal["timeout", "out_of_memory", "crashed", "exited", "garbled"]
    trace: str = ""  # what faulthandler wrote, innermost frame first

    def places(self, within: str = "") -> list[tuple[str, int]]:
        """The student's lines in the trace: all, or those of functions with this name."""
        found = re.findall(rf'File "(answer:[^"\n]*)", line (\d{{1,7}}) in {within}', self.trace)
        return [(filename, int(line)) for filename, line in found]


def start_failure(output: str, exit_code: int | None) -> WorkerFailure:
    """Why a worker did not start, from the last that it wrote."""
    said = " ".join(line.strip() for line in output.strip().splitlines()[-2:])[-500:]
    return WorkerFailure(f"a worker did not start: {said or f'it ended with status {exit_code}'}")


class Worker(ABC):
    @abstractmethod
    def ask(self, request: bytes, seconds: float) -> Any:
        """Send a request and return the decoded reply, or raise Stopped."""

    def send_ahead(self, requests: Sequence[bytes]) -> None:  # noqa: B027
        """These will be asked next, in this order. A worker may start on them now."""

    @abstractmethod
    def close(self) -> None: ...


class Launcher(ABC):
    """Starts workers, one at a time."""

    # Such a worker has a Python of its own, and no library but NumPy.
    is_webassembly = False

    def __init__(self, limits: Limits) -> None:
        self.limits = limits

    def prepare(self, modules: Sequence[str] = ()) -> None:  # noqa: B027
        """A worker will soon be wanted. A launcher may start on it now."""

    @abstractmethod
    def start(self, torch: bool) -> Worker: ...

    @abstractmethod
    def close(self) -> None: ...


def python_command(module: str, **settings: Any) -> list[str]:
    """Run `module.main(**settings)` in an interpreter that has loaded nothing else."""
    # The package's parent goes last: in a student's repository it also holds their own files.
    parent, here = str(PACKAGE.parent), os.getcwd()
    path = [entry for entry in map(os.path.abspath, sys.path) if entry not in (here, parent)]
    if os.path.isdir(os.path.join(parent, "numpy")):
        path.insert(0, parent)
    program = (
        "import gc, sys; gc.disable(); own = sys.path[1:]; sys.path[:] = own; import json; "
        "path, settings = json.loads(sys.argv.pop()); sys.path += [p for p in path if p not in own]"
        "; sys.path.insert(0, path[-1]); import grader; del sys.path[0]"  # and no other copy
        "; from grader.worker import scratch; scratch.install()"
        f"; from {module} import main; gc.freeze(); gc.enable(); main(**settings)"
    )
    return [sys.executable, "-S", "-s", "-c", program, json.dumps([[*path, parent], settings])]


def scrubbed_environment() -> dict[str, str]:
    names = (*INHERITED, "PATH") if sys.platform == "win32" else INHERITED
    kept = {name: os.environ[name] for name in names if name in os.environ}
    python = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONBREAKPOINT": "0"}
    return {**kept, **ONE_THREAD, **FEWER_PAGE_FAULTS, **python}
