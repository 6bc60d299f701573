"""Runs a learner's file from top to bottom, as `python FILE` would, for what it prints."""

import ast
import contextlib
from collections.abc import Sequence

from grader import limits
from grader.feedback import Location
from grader.student.browser.presenting import Json
from grader.submission.candidates import SubmittedFile, stem
from grader.worker.frames import STUDENT_CODE, Place
from grader.worker.launching import Launcher, Stopped
from grader.worker.messages import Load, encode_request, read_reply
from grader.worker.modules import MAIN, Source, pack_modules
from grader.worker.trees import Tree, as_code, pack_nodes

ALLOWANCE = 1.2  # seconds, which the launcher stretches: an experiment may train a small model
EXPERIMENT = "the lesson's code"
STOPS = {
    "timeout": "It ran for too long, and was stopped. Is there a loop that never ends?",
    "out_of_memory": "It needed too much memory, and was stopped.",
}


def run_script(
    main: str, files: Sequence[SubmittedFile], experiment: str, launcher: Launcher
) -> Json:
    """`experiment` is more code, which runs below that of the file `main`."""
    sources = {}
    for file in files:
        try:
            if file.name == main:
                parts = _tree(file.data, main), _tree(experiment, EXPERIMENT)
                sources[MAIN] = Source(main, [[code] for code in parts])
            else:
                sources[stem(file.name)] = Source(file.name, [[_tree(file.data, file.name)]])
        except SyntaxError as error:
            if file.name == main:
                place = (error.filename or "", error.lineno or 1)
                return _outcome("", f"SyntaxError: {error.msg}", place)
    request = Load("", "", pack_modules(sources, {}), as_script=True)
    with contextlib.closing(launcher.start(torch=False)) as worker:
        try:
            seconds = launcher.limits.seconds + ALLOWANCE
            reply = read_reply(worker.ask(encode_request(request), seconds))
        except Stopped as stop:
            problem = STOPS.get(stop.cause, "It ended Python.")
            return _outcome("", problem, next(iter(stop.places()), None))
    if not (raised := reply.error or next(iter(reply.failures), None)):
        return _outcome(reply.printed)
    problem = f"{raised.exception}: {raised.text}".removesuffix(": ")
    if raised.exception == "NotImplementedError":
        problem = "It calls a function that you have not written yet."
    return _outcome(reply.printed, problem, raised.place)


def _tree(source: str | bytes, name: str) -> Tree:
    """The worker compiles it, with wider integers. Raises SyntaxError if it could not."""
    tree = pack_nodes(ast.parse(source, STUDENT_CODE + name)), STUDENT_CODE + name, 0
    as_code(tree)
    return tree


def _outcome(printed: str, problem: str = "", place: Place | None = None) -> Json:
    if len(printed) >= limits.PRINTED_CHARACTERS:
        printed += f"\n... Only the first {limits.PRINTED_CHARACTERS:,} characters are shown."
    location = Location(place[0].removeprefix(STUDENT_CODE), place[1]) if place else None
    return dict(printed=printed, problem=problem, location=location and vars(location))
