"""Chooses how to isolate student code on this machine, and proves that it works."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from grader.errors import GraderError
from grader.instructor.sandbox.wasm.fetching import INSTALL
from grader.limits import Limits
from grader.worker.launching import Launcher, Stopped, WorkerFailure
from grader.worker.portable import PortableLauncher

CHOICES = """  - grade in the instructor workflow on GitHub Actions (see `grader init`),
  - grade under WSL 2 or in a Linux container, or
  - pass --trust-submissions, which runs students' code with all your rights."""

PROBE = """
import os, posix, socket  # posix, since `os` shows a worker its files in memory

def probe(private, folder):
    def fork():
        if not os.fork():
            os._exit(0)

    reads = {f"read {p}": lambda p=p: os.close(posix.open(p, os.O_RDONLY)) for p in private}
    attempts = dict(reads)
    attempts["write a file"] = lambda: posix.open(folder + "/new", os.O_WRONLY | os.O_CREAT)
    attempts["open a socket"] = socket.socket
    attempts["start a process"] = fork
    attempts["send a signal"] = lambda: os.kill(os.getpid(), 0)
    faults, leaks = [], False
    for name, attempt in attempts.items():
        try:
            attempt()
            faults.append("a worker could " + name)
            leaks = leaks or name in reads
        except OSError:
            pass
    try:
        import colorsys, numpy.polynomial
    except (ImportError, OSError):
        faults.append("a worker cannot read Python's own library, such as " + os.__file__)
    return faults, leaks
"""


class NoSandbox(GraderError):
    """Why one kind of sandbox is not to be had."""


def isolated_launcher(
    limits: Limits, private: Sequence[Path] = (), sandbox: str = "auto"
) -> Launcher:
    """A launcher whose workers have been shown to be confined and unable to read `private`."""
    lines = ["Students' code cannot be isolated here."]
    for name, make in (("native", _native), ("wasm", _webassembly)):
        if sandbox in (name, "auto"):
            try:
                return make(limits, private)
            except NoSandbox as cause:
                lines.append(str(cause))
    lines.append("You can:")
    if not _has_extra():
        lines.append(f"  - install the WebAssembly sandbox, with {INSTALL} in the grader's folder,")
    elif sandbox == "native":
        lines.append("  - pass --sandbox wasm,")
    raise GraderError("\n".join([*lines, CHOICES]))


def best_launcher(limits: Limits) -> Launcher:
    """For the course's own code: the native sandbox where there is one, because it is faster."""
    with contextlib.suppress(NoSandbox):
        return _native(limits, ())
    return PortableLauncher(limits)


def _native(limits: Limits, private: Sequence[Path]) -> Launcher:
    if sys.platform != "linux":
        raise NoSandbox("  The native sandbox needs Linux.")
    from grader.instructor.sandbox.forked import SandboxLauncher

    faults = []
    methods = ["landlock", "user"] if os.geteuid() == 0 else ["landlock"]
    for method in methods:
        launcher = SandboxLauncher(limits, method)
        found, leaks = _probe(launcher, PROBE, private)
        if not found:
            return launcher
        launcher.close()
        label = "With Landlock" if method == "landlock" else "As an unprivileged user"
        faults.append(f"  {label}: {'; '.join(found[:3])}")
        if method == "user" and leaks:
            faults.append("  Without Landlock, file modes must hide these: chmod go-rwx FOLDER")
    raise NoSandbox("\n".join(faults))


def _has_extra() -> bool:
    return all(map(find_spec, ("deno", "psutil")))


def _webassembly(limits: Limits, private: Sequence[Path]) -> Launcher:
    if not _has_extra():
        raise NoSandbox("  The WebAssembly sandbox is not installed.")
    from grader.instructor.sandbox.wasm import probe
    from grader.instructor.sandbox.wasm.launcher import WasmLauncher

    try:
        launcher = WasmLauncher(limits)
    except (GraderError, WorkerFailure, OSError) as failure:
        raise NoSandbox(f"  In WebAssembly: {failure}") from None
    if found := _probe(launcher, probe.PROBE, private)[0]:
        raise NoSandbox(f"  In WebAssembly: {'; '.join(found[:3])}")
    return launcher


def _probe(launcher: Launcher, source: str, private: Sequence[Path]) -> tuple[list[str], bool]:
    """The gaps in a worker's walls, and whether one of them lets it read a private file."""
    from grader.worker.messages import Call, encode_request, read_reply
    from grader.worker.modules import load_source

    with tempfile.TemporaryDirectory() as folder:
        canary = Path(folder, "canary")
        canary.write_text("private")
        paths = [str(path.resolve()) for path in (canary, *private)]
        call = Call("probe", dict(paths=paths, folder=folder))
        try:
            with contextlib.closing(launcher.start(False)) as worker:
                worker.ask(encode_request(load_source(source, "probe", "probe")), 30)
                reply = read_reply(worker.ask(encode_request(call), 30))
        except (WorkerFailure, Stopped) as failure:
            return [str(failure)], False
    return ([f"the probe failed: {reply.error}"], False) if reply.error else reply.value
