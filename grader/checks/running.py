"""Takes one submission's answers through the cases, in a worker."""

from collections.abc import Sequence
from typing import Any

from grader import limits
from grader.checks import faults
from grader.checks.evidence import Evidence, Fault, Trial
from grader.sandbox import wire
from grader.sandbox.harnesses import WrongForm
from grader.sandbox.requests import load_request
from grader.sandbox.worker import Launcher, Stopped, Worker
from grader.suites.model import Case, Exercise, Suite
from grader.suites.outputs import read_outputs
from grader.text import plain_text

FORGED = (TypeError, KeyError, ValueError, AttributeError)  # from a reply of the wrong structure


class Session:
    """One submission's worker, started again whenever an answer ends it."""

    def __init__(self, launcher: Launcher, tensors: bool) -> None:
        self.launcher, self.tensors, self.limits = launcher, tensors, launcher.limits
        self.worker: Worker | None = None
        self.load_faults: dict[str, Fault | None] = {}  # for the exercises loaded in this worker
        self.hidden = False

    def run(self, suites: Sequence[Suite], answers: Sequence[Evidence]) -> None:
        # Every public case comes before any hidden one. From the first hidden input on, nothing
        # that a worker writes is shown, so an answer cannot save an input and print it later.
        for suite in suites:
            self.hidden = self.hidden or suite.hidden
            for exercise, evidence in zip(suite.exercises, answers, strict=True):
                for case, request in zip(exercise.cases, exercise.requests, strict=True):
                    if evidence.halt:
                        break
                    if _worth_running(evidence, case, last_suite=suite is suites[-1]):
                        self.run_case(evidence, exercise, case, request)
                _share_halt(evidence, answers)

    def run_case(self, evidence: Evidence, exercise: Exercise, case: Case, request: bytes) -> None:
        reply = self.call(evidence, case, request)
        if reply is None:
            return
        trial = Trial(case, exercise, self.hidden)
        evidence.trials.append(trial)
        if isinstance(reply, Fault):
            trial.fault = reply
        elif case.memory and not (
            isinstance(reply.get("peak"), int) and reply["peak"] <= case.memory
        ):
            message = (
                f"It held more than {case.memory // 1024} kB at once {faults.during(case, False)}."
            )
            trial.fault = Fault("failed", message, kind="OverMemory")
        else:
            try:
                trial.outputs = read_outputs(evidence.suite, exercise, case, reply.get("value"))
            except WrongForm as problem:
                trial.fault = faults.wrong_form(str(problem), case, self.hidden)
            if any("returned" in invariant.parameters for invariant in exercise.invariants):
                trial.returned = None if trial.fault else reply["value"]

    def call(self, evidence: Evidence, case: Case, request: bytes) -> dict[str, Any] | Fault | None:
        """The reply, or the call's fault, or None if the exercise has been halted."""
        name = evidence.exercise.name
        if name not in self.load_faults:
            self._load(evidence)
        reply = None if evidence.halt else self._ask(evidence, case, request)
        if isinstance(reply, Fault) and reply.kind == "NameError":
            return self.load_faults[name] or reply  # the name is missing because its line failed
        return reply

    def _load(self, evidence: Evidence) -> None:
        exercise, request = evidence.exercise, loading(evidence, self.tensors, self.limits)
        reply = self._ask(evidence, None, wire.encode(request))
        if isinstance(reply, Fault):
            evidence.halt = reply
        elif reply is not None:
            first = self.load_faults[exercise.name] = reply["failures"]
            if reply.get("found") is not True:
                evidence.halt = first or Fault("error", f"{exercise.function} is not a function.")

    def _ask(self, evidence: Evidence, case: Case | None, request: bytes) -> Any:
        program, seconds = evidence.program, self.limits.seconds + (case.seconds if case else 0)
        assert program
        self.worker = self.worker or self.launcher.start(self.tensors)
        try:
            reply = self.worker.ask(request, seconds)
            try:
                outcome = self._interpret(reply, evidence, case)
            except FORGED:
                raise Stopped("garbled") from None
        except Stopped as stop:
            outcome = evidence.halt = faults.stopped(stop, program, case, seconds, self.limits)
        if isinstance(outcome, Fault) and outcome.status in ("forbidden", "out_of_memory"):
            evidence.halt = outcome
        if evidence.halt:
            self.close()
            return None
        return outcome

    def _interpret(self, reply: Any, evidence: Evidence, case: Case | None) -> Any:
        program = evidence.program
        assert program
        printed = plain_text(reply["printed"], limits.PRINTED_CHARACTERS)
        if not self.hidden and not evidence.printed:
            evidence.printed = printed
        if "forbidden" in reply:
            return faults.forbidden(reply["forbidden"], program)
        if "error" in reply:
            return faults.raised(reply["error"], program, case, self.hidden, self.limits)
        if case is None:
            failures = list(reply["failures"])[:1]
            found = (faults.raised(f, program, None, self.hidden, self.limits) for f in failures)
            reply["failures"] = next(found, None)
        return reply

    def close(self) -> None:
        worker, self.worker, self.load_faults = self.worker, None, {}
        if worker:
            worker.close()


def loading(evidence: Evidence, tensors: bool, allowed: limits.Limits) -> dict[str, Any]:
    """The request that loads this answer."""
    suite, exercise, program = evidence.suite, evidence.exercise, evidence.program
    assert program
    return load_request(
        exercise.name,
        program.main,
        exercise.function,
        program.marshalled(),
        [*allowed.libraries, *["torch"] * tensors],
        suite.given if tensors or exercise.harness else "",
        suite.worker_support,
        program.unchanged_given() if tensors else (),
        exercise.forbids,
    )


def _worth_running(evidence: Evidence, case: Case, last_suite: bool) -> bool:
    """The costly cases run only where they can still change the mark."""
    if case.role in ("ordinary", "hard"):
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
        if other.exercise.function == evidence.exercise.name and not other.halt:
            other.halt = evidence.halt
