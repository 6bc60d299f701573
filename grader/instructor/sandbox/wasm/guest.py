"""The program that Pyodide runs: `prepare` before the snapshot, and `main` in every worker."""

import faulthandler
import gc
import importlib
import os
import pkgutil
import signal
import sys
from typing import Any

from grader import kinds
from grader.worker import integers
from grader.worker.executor import Executor, serve
from grader.worker.frames import STUDENT_CODE
from grader.worker.house_rules import HouseRules
from grader.worker.runtime import warm_up

# Whatever is not in the snapshot is compiled anew by each worker that imports it.
PRELOADED = """
    js numpy.random numpy.typing numpy.testing numpy.ma copy dataclasses decimal fractions logging
    statistics grader.worker.threads grader.grading.finding.search
""".split()  # noqa: SIM905


def prepare() -> Executor:
    every_kind = (module.name for module in pkgutil.iter_modules(kinds.__path__, "grader.kinds."))
    for name in (*PRELOADED, *every_kind):
        importlib.import_module(name)
    executor = Executor(HouseRules(warm_up(False, []), enforce=True))
    integers.install()
    gc.freeze()
    return executor


class Whereabouts:
    """Keeps saying where the student's code is, since nothing outside can ask.

    Each report starts with a zero byte, and replaces the one before.
    """

    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.is_blank = descriptor, True

    def report(self, text: str) -> None:
        os.write(self.descriptor, f"\0{text}".encode(errors="replace"))
        self.is_blank = not text

    def clear(self) -> None:
        if not self.is_blank:
            self.report("")

    def on_signal(self, *_: Any) -> None:
        self.report("\n")
        faulthandler.dump_traceback(self.descriptor, all_threads=False)

    def on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Each statement is announced, since no signal gets through while C code runs."""
        if event == "exec" and (code := arguments[0]).co_filename.startswith(STUDENT_CODE):
            line = next((line for *_, line in code.co_lines() if line), 0)
            self.report(f'File "{code.co_filename}", line {line} in <module>\n')


def main(executor: Executor) -> None:
    # Move the pipes off descriptors 0 to 2, where the student's code could write by accident.
    reader, writer = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    whereabouts, nowhere = Whereabouts(os.dup(2)), os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    signal.signal(signal.SIGUSR1, whereabouts.on_signal)
    sys.addaudithook(whereabouts.on_event)
    executor.move_in()
    serve(reader, writer, executor, whereabouts.clear)
