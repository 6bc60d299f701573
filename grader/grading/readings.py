"""Runs each function's slice and, where that fails in public, the whole file. The better counts."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from grader.grading.evidence import Evidence, Fault
from grader.grading.lacking import refuse_if_unfair
from grader.grading.long_runs import LongRuns
from grader.grading.marking import mark
from grader.grading.running import Session
from grader.submission.own_files import OwnFiles
from grader.submission.program import Program, whole
from grader.submission.reach import whole_may_differ
from grader.submission.statements import Statement
from grader.suite.data import Suite
from grader.worker.launching import Launcher

MOST_RUNAWAYS = 4  # statements that hang or crash, and are left out one by one
UNWRITTEN = ("NameError", "NotImplementedError")
# At home these would not have stopped the cell.
OUR_DOING = ("NotAvailable", "NoTorch", "PermissionError", "FileNotFoundError", "EOFError")
Standing = tuple[float, int]


def run_best_reading(
    suites: Sequence[Suite],
    slices: list[Evidence],
    own: OwnFiles,
    launcher: Launcher,
    long_runs: LongRuns,
) -> list[Evidence]:
    with contextlib.closing(_Readings(suites, slices, launcher, long_runs)) as readings:
        readings.run_slices()
        if doubtful := [e for e in readings.in_public.values() if _whole_may_differ(e, own)]:
            program, failed = readings.run_whole(whole(own), doubtful)
            still = [e for e in doubtful if e.exercise.name in readings.in_public]
            if still and (unreached := _never_reached(program, failed)):
                readings.run_whole(program.without(unreached), still)
        readings.search()
    for evidence in slices:
        refuse_if_unfair(readings.best[evidence.exercise.name], evidence.program, launcher)
    return list(readings.best.values())


def _whole_may_differ(evidence: Evidence, own: OwnFiles) -> bool:
    fault = evidence.first_fault
    raised = fault is not None and fault.status == "error"
    return whole_may_differ(evidence.program, own, evidence.exercise.needs, raised)


class _Readings:
    def __init__(
        self,
        suites: Sequence[Suite],
        slices: list[Evidence],
        launcher: Launcher,
        long_runs: LongRuns,
    ) -> None:
        self.suites, self.launcher, self.long_runs = suites, launcher, long_runs
        self.best = {evidence.exercise.name: evidence for evidence in slices}
        # For those that fail, the evidence as it was before any hidden case.
        self.in_public: dict[str, Evidence] = {}
        self.session: Session | None = None
        self.is_clean = False  # its worker has seen no hidden input, and run no scratch work

    def _new_session(self, answers: list[Evidence]) -> Session:
        self.close()
        self.session = Session(self.launcher, answers, self.long_runs)
        return self.session

    def close(self) -> None:
        if self.session:
            self.session.close()

    def run_slices(self) -> None:
        answers = list(self.best.values())
        session = self._new_session(answers)
        session.run(self.suites[0], answers, is_last=len(self.suites) == 1)
        self._adopt(answers, session)
        self.is_clean = not session.hidden

    def search(self) -> None:
        if not self.in_public:
            return
        from grader.grading.finding.leads import find_leads, is_worth_searching

        if failing := list(filter(is_worth_searching, self.best.values())):
            reused = self.session if self.is_clean else None
            find_leads(
                self.suites, failing, self.best.values(), reused or self._new_session(failing)
            )

    def run_whole(
        self, program: Program, failing: list[Evidence]
    ) -> tuple[Program, dict[Statement, Fault]]:
        """Returns what could be run of the program, and its statements that raised."""
        for _ in range(MOST_RUNAWAYS + 1):
            answers = [
                Evidence(e.suite, e.exercise, program, relies_on=e.relies_on) for e in failing
            ]
            session, self.is_clean = self._new_session(answers), False
            session.load(answers[0])
            if not session.stop:
                session.run(self.suites[0], answers, is_last=len(self.suites) == 1)
                self._adopt(self._better(answers), session)
                return program, session.failed
            places = session.stop.places(within="<module>")
            if not (runaway := places and program.statement_at(*places[0])):
                break
            program = program.without({runaway})
        return program, {}

    def _better(self, answers: list[Evidence]) -> list[Evidence]:
        return [e for e in answers if _standing(e) > _standing(self.in_public[e.exercise.name])]

    def _adopt(self, answers: list[Evidence], session: Session) -> None:
        for evidence in answers:
            name, convention = evidence.exercise.name, evidence.best_convention()
            self.best[name] = evidence
            self.in_public.pop(name, None)
            if evidence.halt or any(trial.wrong(convention) for trial in evidence.trials):
                self.in_public[name] = replace(evidence, trials=list(evidence.trials))
        for suite in self.suites[1:]:
            session.run(suite, answers, is_last=suite is self.suites[-1])


def _standing(evidence: Evidence) -> Standing:
    """The points and then, for the sake of the feedback, how far the answer got."""
    points = round(sum(check.score for check in mark(replace(evidence))), 6)
    if not (fault := evidence.first_fault):
        return points, 2
    if evidence.exercise.binding and fault.status == "error" and not fault.location:
        return points, 0  # the class lacks what the harness asks of it
    return points, int(fault.status != "not_started" and fault.exception not in UNWRITTEN)


def _never_reached(program: Program, failed: dict[Statement, Fault]) -> set[Statement]:
    """What follows an error in its script or cell, and all of a cell that does not parse."""
    broken = {statement.filename for statement in program if statement.code is None}
    stopped = {filename for filename in broken if not filename.endswith(":0")}
    unreached, withheld = set(), set[str]()
    for statement in program:
        if statement.filename in stopped and statement.code:
            unreached.add(statement)
        elif statement in failed:
            if failed[statement].exception in OUR_DOING or statement.names.used & withheld:
                withheld |= statement.names.bound
            else:
                stopped.add(statement.filename)
    return unreached
