"""From evidence to checks and points.

Each output has its share of the points, split over the checks that look at it. It earns none of
them unless its values are right on every ordinary case: zeros satisfy most invariants.
Credit for near misses comes on top, in credit.py.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import field

import numpy as np

from grader.feedback import Check
from grader.grading.evidence import Evidence, Trial
from grader.grading.outputs import MISSING, NOT_FINITE
from grader.records import dataclass
from grader.suite.data import STANDARD, Invariant, miss, norm

SHARES = {"values": 0.5, "gradcheck": 0.1, "invariant": 0.1, "hard": 0.3}
INVARIANT_SLACK = 10  # an identity sums the errors of many entries
RUNS = "The function is written by hand, loads and runs."


@dataclass
class Finding:
    """A check, before it is given points."""

    name: str
    description: str
    group: str | None = None  # a key of SHARES
    outputs: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # output -> why
    ran: bool = True


@dataclass
class Tally:
    """The checks, and the same points seen by output."""

    checks: list[Check]
    worth: dict[str, dict[str, float]]  # output -> check -> points
    earned: dict[str, float]
    earning: set[str]  # the outputs that are right on the ordinary cases, and count

    def worth_of(self, name: str) -> float:
        return sum(self.worth[name].values())


def mark(evidence: Evidence) -> list[Check]:
    return _mark_run(evidence) if evidence.exercise.is_run else tally(evidence).checks


def tally(evidence: Evidence) -> Tally:
    findings, gate = list(_findings(evidence)), _gate(evidence)
    right = set() if evidence.halt else _earning(evidence)
    worth = {name: _worth(evidence, findings, name) for name in evidence.exercise.weights}
    marks = Tally([gate], worth, dict.fromkeys(worth, 0.0), right)
    for finding in findings:
        # Of an output whose values are wrong, later checks have nothing new to say.
        basic = finding.group in (None, "values", "invariant")
        failed = [why for name, why in finding.failed.items() if basic or name in right]
        counted = [name for name in finding.outputs if name in right and finding.ran]
        most = sum(worth[name][finding.name] for name in finding.outputs)
        check = Check(finding.name, finding.description, "passed", 0.0, round(most, 6))
        for name in counted:
            if not finding.failed.keys() & {name, evidence.kind.key_output}:
                check.score += worth[name][finding.name]
                marks.earned[name] += worth[name][finding.name]
        check.score = round(check.score, 6)
        if gate.status == "failed" and not counted:
            check.status, check.message = "skipped", "It counts once the function runs."
        elif failed:
            check.status, check.message = "failed", failed[0]
        elif len(counted) < len(finding.outputs):
            check.status, check.message = "skipped", _why_skipped(evidence, finding, counted)
        marks.checks.append(check)
    return marks


def _why_skipped(evidence: Evidence, finding: Finding, counted: list[str]) -> str:
    wrong = list(evidence.failures(evidence.ordinary))
    waiting = [name for name in finding.outputs if name in wrong] or wrong
    if not waiting:
        return "It was not run."
    names = ", ".join(waiting) if len(waiting) <= 5 else f"{len(waiting)} more outputs"
    verb = "is" if len(waiting) == 1 else "are"
    return f"It counts{' in full' if counted else ''} once {names} {verb} right."


def _gate(evidence: Evidence) -> Check:
    fault = evidence.halt or next((t.fault for t in evidence.ordinary if t.fault), None)
    if fault:
        return Check("runs", RUNS, "failed", message=fault.message)
    return Check("runs", RUNS, "passed")


def _earning(evidence: Evidence) -> set[str]:
    """The outputs that earn marks. An output that is always 0 earns only beside real work."""
    right = set(evidence.exercise.weights) - set(evidence.failures(evidence.ordinary))
    if len(right) == len(evidence.exercise.weights):
        return right
    if evidence.kind.key_output not in (None, *right):
        return set()
    case = evidence.exercise.cases[0]
    real = {n for n, t in case.expected[STANDARD].items() if t and miss(0 * t.value, t) > 1} & right
    # A reshaped constant "follows" from itself, so one such step alone shows nothing.
    return right if real - evidence.followed or len(real) > 1 else set()


def most_for_hard_cases(weights: list[float | None]) -> float:
    """The largest share of an output's points that hard cases with these weights can carry."""
    pool = SHARES["hard"] / (SHARES["hard"] + SHARES["values"])
    return sum(weight or pool / len(weights) for weight in weights)


def _worth(evidence: Evidence, findings: list[Finding], name: str) -> dict[str, float]:
    """One output's points, by check. What the hard cases leave goes to the other checks."""
    own = [finding for finding in findings if finding.group and name in finding.outputs]
    counts = Counter(str(finding.group) for finding in own)
    total = sum(SHARES[group] for group in counts)
    usual = {f.name: SHARES[str(f.group)] / total / counts[str(f.group)] for f in own}
    cases = (case for case in evidence.exercise.cases if case.role != "ordinary")
    hard = {case.name: case.weight or usual[case.name] for case in cases}
    scale = (1 - sum(hard.values())) / sum(usual[check] for check in usual if check not in hard)
    points = evidence.exercise.points * evidence.exercise.weights[name]
    return {check: points * hard.get(check, scale * share) for check, share in usual.items()}


def _findings(evidence: Evidence) -> Iterator[Finding]:
    exercise, outputs = evidence.exercise, list(evidence.exercise.weights)

    def symptoms(failures: dict[str, Trial]) -> dict[str, str]:
        return {name: evidence.symptom(t, name) for name, t in failures.items()}

    failures = evidence.failures(evidence.ordinary)
    wrong = symptoms(failures)
    problems = {name: trial.outputs.problems.get(name) for name, trial in failures.items()}
    misshapen = {n: wrong[n] for n, p in problems.items() if p not in (None, MISSING, NOT_FINITE)}
    yield Finding("shape", "The results have the right shapes.", failed=misshapen)
    infinite = {name: wrong[name] for name, problem in problems.items() if problem == NOT_FINITE}
    yield Finding("finite", "The results are finite.", failed=infinite)
    for name in outputs:
        failed = {name: wrong[name]} if name in wrong else {}
        yield Finding(f"values_{name}", f"Right values for {name}.", "values", [name], failed)
    if exercise.cases[0].numeric:
        failed = {
            name: f"{name} disagrees with central differences."
            for trial in evidence.ordinary
            for name, target in trial.case.numeric.items()
            if name not in evidence.followed and miss(trial.outputs.values.get(name), target) > 1
        }
        text = "The gradient agrees with float64 central differences."
        yield Finding("gradcheck", text, "gradcheck", outputs, failed)
    for invariant in exercise.invariants:
        failed = {}
        if invariant_miss(evidence, invariant) > 1:
            # The blame goes to the outputs that are wrong, if some are.
            blamed = [n for n in invariant.outputs if n in wrong or n in evidence.followed]
            message = f"This should hold, and does not: {invariant.description}"
            failed = dict.fromkeys(blamed or invariant.outputs, message)
        yield Finding(invariant.name, invariant.description, "invariant", invariant.outputs, failed)
    for case in exercise.cases:
        if case.role != "ordinary":
            trials = [trial for trial in evidence.trials if trial.case.name == case.name]
            text, failed = f"Right for {case.description}.", symptoms(evidence.failures(trials))
            ran = bool(trials) or bool(evidence.followed)
            yield Finding(case.name, text, "hard", outputs, failed, ran)


def invariant_miss(evidence: Evidence, invariant: Invariant) -> float:
    """The worst violation, in units of the tolerance."""
    worst = 0.0
    for trial in evidence.trials:
        values = trial.outputs.values
        if trial.case.name in invariant.cases and all(name in values for name in invariant.outputs):
            known = {**trial.case.inputs, **values, "returned": trial.returned}
            function = getattr(evidence.suite.support, invariant.name)
            left, right, *allowed = function(*(known[name] for name in invariant.parameters))
            size = sum(norm(values[name]) for name in invariant.outputs) + norm(right)
            default = INVARIANT_SLACK * trial.case.tolerance * (size + trial.case.floor)
            error = norm(np.subtract(left, right, dtype=float)) / (allowed or [default])[0]
            worst = max(worst, error if error >= 0 else math.inf)
    return worst


def _mark_run(evidence: Evidence) -> list[Check]:
    """All or nothing. Where the long run is not among the cases, the short one stands for it."""
    checks = [_gate(evidence)]
    for case in (evidence.trials[-1] if evidence.trials else evidence).exercise.cases:
        trials = [trial for trial in evidence.trials if trial.case.role == case.role]
        failures = evidence.failures(trials)
        parts = {case.name: f"The parameters track the reference run for {case.description}."}
        if case.role == "long":
            parts["final_loss"] = "The final training and validation losses match the reference."
        for name, text in parts.items():
            own = [n for n in failures if (n == "loss") == (name == "final_loss")]
            check = Check(
                name, text, "passed" if trials and checks[0].status == "passed" else "skipped"
            )
            if own and check.status == "passed":
                first = min(own, key=lambda n: failures[n].hidden)
                check.status, check.message = "failed", evidence.symptom(failures[first], first)
            checks.append(check)
    checks[-1].max_score = evidence.exercise.points
    if all(check.status == "passed" for check in checks):
        checks[-1].score = evidence.exercise.points
    return checks
