"""Takes one submission's answers through the cases, in a worker."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from grader import limits
from grader.grading import faults
from grader.grading.evidence import Evidence, Fault, Trial
from grader.grading.long_runs import LongRuns, passing_trial, run_key
from grader.grading.outputs import read_outputs
from grader.submission.statements import Statement
from grader.suite.data import Case, Exercise, Suite
from grader.text import plain_text
from grader.worker.harnesses import WrongForm
from grader.worker.launching import Launcher, Stopped, Worker
from grader.worker.messages import Import, Load, Reply, Search, encode_request, read_reply

FORGED = (TypeError, LookupError, ValueError, AttributeError)  # from a reply of the wrong structure
ALWAYS_RUN = ("ordinary", "hard")
LIBRARY_SECONDS = 60
SEARCH_SECONDS = 20  # far more than its count of work takes
NUMERICAL_ROUTINES = (
    "scipy.differentiate",
    "scipy.optimize.approx_fprime",
    "scipy.misc.derivative",
)


class Session:
    """The worker for one reading of a submission, started again whenever an answer ends it."""

    def __init__(
        self, launcher: Launcher, answers: Sequence[Evidence], long_runs: LongRuns | None = None
    ) -> None:
        self.launcher, self.limits = launcher, launcher.limits
        self.long_runs = long_runs or LongRuns()
        wanted = any(evidence.program.wants_torch for evidence in answers if not evidence.halt)
        self.torch = wanted and not launcher.is_webassembly and find_spec("torch") is not None
        self.worker: Worker | None = None
        self.loaded: dict[str, Evidence] = {}  # by exercise, the answers that this worker holds
        self.load_faults: dict[str, Fault | None] = {}
        self.failed: dict[Statement, Fault] = {}  # while loading
        self.stop: Stopped | None = None  # how the last worker ended
        self.hidden = False

    def run(self, suite: Suite, answers: Sequence[Evidence], is_last: bool) -> None:
        # Every public case comes before any hidden one. From the first hidden input on, nothing
        # that a worker writes is shown, so an answer cannot save an input and print it later.
        self.hidden = self.hidden or suite.hidden
        exercises = {exercise.name: exercise for exercise in suite.exercises}
        for evidence in answers:
            exercise = exercises[evidence.exercise.name]
            if not evidence.halt:
                self.load(evidence)
            if self.worker and not evidence.halt:
                always = sum(case.role in ALWAYS_RUN for case in exercise.cases)  # these come first
                self.worker.send_ahead(exercise.requests[:always])
            for case, request in zip(exercise.cases, exercise.requests, strict=True):
                if evidence.halt:
                    break
                if _worth_running(evidence, case, is_last):
                    run = self._run_long if case.role == "long" else self.run_case
                    run(evidence, exercise, case, request)
            _share_halt(evidence, answers)

    def _run_long(self, evidence: Evidence, exercise: Exercise, case: Case, request: bytes) -> None:
        """In a worker of its own, so that nothing but what its key covers can affect it."""
        self.close()
        key = run_key(evidence, exercise, case, self._loading(evidence), self.launcher)
        convention = evidence.best_convention()
        if self.long_runs.may_skip(key):
            evidence.trials.append(passing_trial(evidence, exercise, case, self.hidden))
        else:
            self.run_case(evidence, exercise, case, request)
            self.close()
        if not (
            evidence.halt or evidence.trials[-1].fault or evidence.trials[-1].wrong(convention)
        ):
            self.long_runs.passed.append(key)

    def run_case(self, evidence: Evidence, exercise: Exercise, case: Case, request: bytes) -> None:
        reply = self.call(evidence, case, request)
        if reply is None:
            return
        trial = Trial(case, exercise, self.hidden)
        evidence.trials.append(trial)
        if isinstance(reply, Fault):
            trial.fault = reply
            if evidence.kind.has_steps and isinstance(reply.finished, dict):
                trial.outputs = read_outputs(evidence.suite, exercise, case, reply.finished)
        elif case.memory and not (isinstance(reply.peak, int) and reply.peak <= case.memory):
            message = (
                f"It held more than {case.memory // 1024} kB at once {faults.during(case, False)}."
            )
            trial.fault = Fault("failed", message, exception="OverMemory")
        else:
            try:
                trial.outputs = read_outputs(evidence.suite, exercise, case, reply.value)
            except WrongForm as problem:
                trial.fault = faults.wrong_form(str(problem), case, self.hidden)
            if any("returned" in invariant.parameters for invariant in exercise.invariants):
                trial.returned = None if trial.fault else reply.value

    def call(self, evidence: Evidence, case: Case, request: bytes) -> Reply | Fault | None:
        """The reply, or the call's fault, or None if the exercise has been halted."""
        name = evidence.exercise.name
        self.load(evidence)
        reply = None if evidence.halt else self.ask(evidence, case, request)
        if isinstance(reply, Fault) and reply.exception == "NameError":
            # The name is missing because its line failed.
            return replace(self.load_faults[name] or reply, finished=reply.finished)
        return reply

    def load(self, evidence: Evidence) -> None:
        exercise = evidence.exercise
        if self.loaded.get(exercise.name) is evidence:
            return
        self._import_libraries(evidence)
        reply = self.ask(evidence, None, encode_request(self._loading(evidence)))
        if isinstance(reply, Fault):
            evidence.halt = reply
        elif reply is not None:
            # In a whole file, the first statement to fail is most likely scratch work.
            failures = (
                self.failed.get(s) for s in evidence.program if not evidence.program.is_whole
            )
            first = self.load_faults[exercise.name] = next(filter(None, failures), None)
            self.loaded[exercise.name] = evidence
            evidence.uses_tensors = reply.uses_tensors is True
            if reply.found is not True:
                message = f"{exercise.function} is not a function or a class."
                evidence.halt = first or Fault("error", message, exception="NameError")

    def search(
        self, evidence: Evidence, function: str, places: list[tuple[str, int]], arguments: list[Any]
    ) -> Reply | Fault | None:
        self._import_libraries(evidence)
        self.loaded.pop(evidence.exercise.name, None)  # the search loads its own versions
        request = Search(function, self._loading(evidence), places, arguments)
        case = Case("search", "a search", "ordinary", {}, [], 0, 0, seconds=SEARCH_SECONDS)
        return self.ask(evidence, case, encode_request(request))

    def _import_libraries(self, evidence: Evidence) -> None:
        """The time that a listed library takes to load is not the student's."""
        listed = {name.partition(".")[0] for name in self.limits.libraries}
        entries = (entry for s in evidence.program for entry in s.names.imports)
        names = {f"{e.module}.{e.name or ''}".strip(".*") for e in entries if e.top in listed}
        if names:
            self.worker = self.worker or self.launcher.start(self.torch)
            try:
                self.worker.ask(encode_request(Import(sorted(names))), LIBRARY_SECONDS)
            except Stopped:  # the load that follows will meet the same end, and report it
                self.close()

    def _loading(self, evidence: Evidence) -> Load:
        suite, exercise, program = evidence.suite, evidence.exercise, evidence.program
        routines = dict.fromkeys(exercise.forbids, "routine")
        if not exercise.numerical:
            routines |= dict.fromkeys(NUMERICAL_ROUTINES, "numerical")
        # Watching a routine means importing it, which is slow for one that the code never names.
        importable = {"numpy", *(name.partition(".")[0] for name in self.limits.libraries)}
        forbids = [
            (name, reason)
            for name, reason in routines.items()
            if (self.torch and name.startswith("torch."))
            or (
                name.partition(".")[0] in importable
                and name.rpartition(".")[2] in program.mentioned
            )
        ]
        return Load(
            exercise.name,
            exercise.function,
            program.packed_as_trees if self.launcher.is_webassembly else program.packed,
            program.is_whole,
            self.limits.libraries,
            suite.given if self.torch or exercise.harness else "",
            suite.worker_support,
            program.unchanged_given() if self.torch else (),
            forbids,
            seed=self.torch or "random" in program.mentioned,
            binding=exercise.binding,
            partners=exercise.partners,
        )

    def ask(self, evidence: Evidence, case: Case | None, request: bytes) -> Reply | Fault | None:
        seconds = self.limits.seconds + (case.seconds if case else 0)
        self.worker = self.worker or self.launcher.start(self.torch)
        try:
            reply = self.worker.ask(request, seconds)
            try:
                outcome = self._interpret(read_reply(reply), evidence, case)
            except FORGED:
                raise Stopped("garbled") from None
        except Stopped as stop:
            self.stop = stop
            outcome = evidence.halt = faults.stopped(stop, evidence, case, seconds, self.limits)
        if isinstance(outcome, Fault) and outcome.status in ("forbidden", "out_of_memory"):
            evidence.halt = outcome
        if evidence.halt:
            self.close()
            return None
        return outcome

    def _interpret(self, reply: Reply, evidence: Evidence, case: Case | None) -> Reply | Fault:
        program = evidence.program
        is_scratch = case is None and program.is_whole
        if not self.hidden and not evidence.printed and not is_scratch:
            evidence.printed = plain_text(reply.printed, limits.PRINTED_CHARACTERS)
        if reply.refused and not evidence.refusal:
            evidence.refusal = faults.refused(reply.refused, program)
        if reply.forbidden:
            return faults.forbidden(reply.forbidden, program)
        if reply.error:
            fault = faults.raised(reply.error, evidence, case, self.hidden, self.limits)
            return replace(fault, finished=reply.value)
        for failure in reply.failures if case is None else ():
            module, position = failure.statement or ("", 0)
            fault = faults.raised(failure, evidence, None, self.hidden, self.limits)
            self.failed[program.statements[module][position]] = fault
        return reply

    def close(self) -> None:
        worker, self.worker, self.loaded = self.worker, None, {}
        if worker:
            worker.close()


def _worth_running(evidence: Evidence, case: Case, last_suite: bool) -> bool:
    """The costly cases run only where they can still change the mark."""
    if case.role in ALWAYS_RUN:
        return True
    convention = evidence.best_convention()
    ordinary = (trial for trial in evidence.trials if trial.case.role == "ordinary")
    wrong = {name for trial in ordinary for name in trial.wrong(convention)}
    if case.role == "long":
        return not wrong
    return last_suite and len(wrong) < len(evidence.exercise.weights)


def _share_halt(evidence: Evidence, answers: Sequence[Evidence]) -> None:
    """Do not wait a second time for a function that has just hung or crashed."""
    for other in answers:
        if other.exercise.unit == evidence.exercise.name and not other.halt:
            other.halt = evidence.halt
