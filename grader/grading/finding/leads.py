"""Has a worker search each failing answer, and then grades every repair afresh."""

import ast
import contextlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from grader.grading.diagnosis.diagnose import diagnose
from grader.grading.evidence import Evidence, Repair, callees_first
from grader.grading.finding.claims import LONGEST, Mending, Searched, lead_in, mending_in
from grader.grading.finding.findings import Findings
from grader.grading.running import ALWAYS_RUN, FORGED, Session
from grader.submission.units import is_untouched, methods, owner
from grader.suite.data import Exercise, Suite
from grader.worker.messages import Reply

SEARCH = "grader.grading.finding.search:search"
# Evaluations of an array for one exercise, by how many known mistakes it shows. Those have
# their name and their credit already, and no single edit mends two.
WORK = (120_000, 40_000, 8_000)
_packed: WeakKeyDictionary[Exercise, bytes] = WeakKeyDictionary()


def is_worth_searching(evidence: Evidence) -> bool:
    if evidence.halt or evidence.refusal or evidence.exercise.is_run or evidence.program.is_whole:
        return False
    if not any(len(case.right_values) for case in evidence.exercise.cases):
        return False
    public = [t for t in evidence.trials if not t.hidden and t.case.role in ALWAYS_RUN]
    convention = evidence.best_convention()
    is_unwritten = any(s.is_stub and s.names.bound & evidence.relies_on for s in evidence.program)
    return not is_unwritten and any(trial.wrong(convention) for trial in public)


def find_leads(
    suites: Sequence[Suite],
    answers: Sequence[Evidence],
    everything: Collection[Evidence],
    session: Session,
) -> None:
    """Every search comes before the first hidden input, which only a repair's grading needs.

    `everything` has the answers that pass too. Each graded unit is searched only for its own
    exercise, so a caller is searched after what it calls, and with that one's repair in place.
    """
    found: dict[Evidence, Mending] = {}
    waiting, doubted = callees_first(answers), set[Evidence]()
    while waiting:
        evidence = waiting.pop(0)
        callees = [other for other in answers if evidence.calls(other)]
        unmended = [other for other in callees if other not in found]
        # An edit of the caller could then only make up for the other's slip.
        if any(other.failures(other.ordinary) for other in unmended) or (
            unmended and not evidence.failures(evidence.ordinary)
        ):
            continue
        theirs = Mending({}, 0)
        for other in (other for other in callees if other in found):
            theirs += found[other]
        if theirs.slips and not is_worth_searching(_run(evidence, theirs, suites[:1], session)):
            found[evidence], evidence.lead = theirs, None
        elif mending := theirs + _search(evidence, theirs, everything, session):
            # Two methods may each be checked through the other. The edit that mends both is the
            # likelier, and its method then counts as the callee.
            mutual = _mutual(evidence, answers) if mending.slips > theirs.slips else []
            rivals = [other for other in mutual if other in waiting and evidence not in doubted]
            if any(is_worth_searching(_run(o, mending, suites[:1], session)) for o in rivals):
                doubted.add(evidence)
                waiting.insert(waiting.index(max(rivals, key=waiting.index)) + 1, evidence)
            else:
                found[evidence] = mending
                evidence.relies_on = evidence.relies_on - {o.exercise.unit for o in mutual}
                waiting[:0] = [other for other in mutual if other not in (*found, *waiting)]
    for evidence, mending in found.items():
        evidence.repair = _graded_afresh(evidence, mending, suites, session)


def _mutual(evidence: Evidence, answers: Sequence[Evidence]) -> list[Evidence]:
    reliers = (o for o in answers if o is not evidence and evidence.exercise.unit in o.relies_on)
    return [o for o in reliers if o.exercise.reaches and o.exercise.unit in evidence.relies_on]


def _to_search(evidence: Evidence, theirs: Mending, others: set[str]) -> tuple[Searched, list[str]]:
    """The statements, with the callees' repairs in place, and the methods to pass over in them."""
    searched, skipped = [], list[str]()
    for module, position, old in evidence.program.students_own():
        statement = theirs.statements.get(old, old)
        settled = [
            unit
            for unit, method in methods(statement.node).items()
            if owner(unit, evidence.suite.units) in others
            or unit in theirs.units
            or is_untouched(unit, method, evidence.suite.stub)
        ]
        if len(settled) < len(methods(statement.node)) or (
            not settled and statement is old and others.isdisjoint(statement.names.bound)
        ):
            searched.append((module, position, statement))
            skipped += settled
    return searched, skipped


def _search(
    evidence: Evidence, theirs: Mending, everything: Collection[Evidence], session: Session
) -> Mending:
    """Gives the evidence its lead."""
    own = {evidence.exercise.unit, *evidence.exercise.partners}  # a slip may lie in what is cached
    searched, skipped = _to_search(evidence, theirs, {e.exercise.unit for e in everything} - own)
    try:
        sources = [ast.unparse(statement.node or ast.Pass()) for _, _, statement in searched]
    except RecursionError:
        return Mending({}, 0)
    if sum(map(len, sources)) > LONGEST or not any(s.names.computes for _, _, s in searched):
        return Mending({}, 0)
    places = [(module, position) for module, position, _ in searched]
    cleared = sorted(
        {name for e in filter(_passes_in_public, everything) for name in e.relies_on} - own
    )
    arguments = [_small_cases(evidence), sources, _work_for(evidence), skipped, cleared]
    mended = replace(evidence, program=theirs.applied_to(evidence.program))
    if isinstance(reply := session.search(mended, SEARCH, places, arguments), Reply):
        with contextlib.suppress(*FORGED, RecursionError):
            findings = Findings(*reply.value)
            evidence.lead = lead_in(findings, evidence, searched)
            return mending_in(findings, searched, evidence.program)
    evidence.search_failed = True
    return Mending({}, 0)


def _passes_in_public(evidence: Evidence) -> bool:
    public = [trial for trial in evidence.trials if not trial.hidden]
    return bool(public) and not evidence.halt and not evidence.failures(public)


def _work_for(evidence: Evidence) -> int:
    known = {cause.id for cause in diagnose(evidence)[0]} & evidence.suite.messages.keys()
    return WORK[min(len(known), 2)] // (2 if evidence.uses_tensors else 1)


def _small_cases(evidence: Evidence) -> bytes:
    """A suite with just this exercise's small public cases, packed once for the whole class."""
    if (exercise := evidence.exercise) not in _packed:
        small = (case for case in exercise.cases if case.role in ALWAYS_RUN)
        cases = [replace(case, mistakes={}, terms={}, links={}, numeric={}) for case in small]
        alone = replace(exercise, cases=cases, mistakes={})
        _packed[exercise] = replace(evidence.suite, exercises=[alone], messages={}).to_bytes()
    return _packed[exercise]


def _run(
    evidence: Evidence, mending: Mending, suites: Sequence[Suite], session: Session
) -> Evidence:
    again = Evidence(evidence.suite, evidence.exercise, mending.applied_to(evidence.program))
    for suite in suites:
        session.run(suite, [again], is_last=False)
    return again


def _graded_afresh(
    evidence: Evidence, mending: Mending, suites: Sequence[Suite], session: Session
) -> Repair | None:
    again = _run(evidence, mending, suites, session)
    outputs = frozenset(evidence.exercise.weights).difference(again.failures(again.ordinary))
    if again.halt or not outputs:
        return None
    edited = frozenset(owner(unit, evidence.suite.units) for unit in mending.units)
    return Repair(mending.slips, edited, outputs, not again.failures(again.trials))
