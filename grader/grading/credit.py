"""Finds the near misses of a submission, and which of them only follow from another exercise's."""

from dataclasses import replace
from typing import NamedTuple

from grader.feedback import ExerciseResult, NearMiss
from grader.grading.diagnosis import known
from grader.grading.evidence import Evidence, callees_first
from grader.grading.marking import Tally, tally
from grader.grading.slips import Slips, by_repair, slips_at_edge, slips_in
from grader.shares import ONE_SLIP, scored


class Callee(NamedTuple):
    """An exercise that is a slip or two from right."""

    evidence: Evidence
    ids: set[str]
    fails_hard_cases: bool  # for some further reason, which its callers would then show too


def give_credit(results: list[ExerciseResult], answers: list[Evidence]) -> list[ExerciseResult]:
    """The results, with the marks that the spec's own shares give."""
    near: list[Callee] = []
    credited = {result.name: result for result in results}
    for evidence in callees_first(
        [e for e in answers if credited[e.exercise.name].status != "passed"]
    ):
        result = credited[evidence.exercise.name]
        if result.status in ("not_started", "forbidden") or evidence.exercise.is_run:
            continue
        callees = [callee for callee in near if evidence.calls(callee.evidence)]
        misses = _near_misses(evidence, result.diagnoses, callees)
        credited[result.name] = scored(replace(result, near_misses=misses), {})
        ids = {id for miss in misses for id in (*miss.slips, *miss.inherited)}
        if misses or (ids := _one_output_left_out(evidence, result)):
            near.append(Callee(evidence, ids, any(miss.mended < miss.worth for miss in misses)))
    return list(credited.values())


def _one_output_left_out(evidence: Evidence, result: ExerciseResult) -> set[str]:
    """What a known mistake leaves at 0 or hands back earns nothing, but it is only one slip."""
    ids = set(result.diagnoses) & set(evidence.suite.messages)
    is_one = len(evidence.failures(evidence.ordinary)) == 1 or (
        len(ids) == 1 and not result.feedback.unexplained
    )
    return ids if result.score and is_one else set()


def _near_misses(evidence: Evidence, diagnoses: list[str], callees: list[Callee]) -> list[NearMiss]:
    marks, outputs = tally(evidence), list(evidence.exercise.weights)
    wrong = set(outputs) if evidence.halt else set(evidence.failures(evidence.ordinary))
    at_edge = marks.earning & set(evidence.failures(evidence.trials))
    inheritable = sorted(id for callee in callees for id in callee.ids)
    misses: dict[str, NearMiss] = {}
    for name in outputs:
        spec_shares = evidence.suite.shares
        if name in at_edge:
            slips: Slips | None = slips_at_edge(evidence, name, [*inheritable, *diagnoses])
        elif name not in wrong:
            continue
        elif not (slips := slips_in(evidence, name, diagnoses)):
            slips = _only_exposed(evidence, name, diagnoses)
            spec_shares = dict.fromkeys(diagnoses, 0.0) | spec_shares
        if slips:
            miss = NearMiss(
                (name,),
                marks.worth_of(name),
                marks.earned[name],
                _mended(marks, name, slips),
                slips.ids,
                {id: spec_shares[id] for id in slips.ids if id in spec_shares},
                is_at_edge=name in at_edge,
            )
            misses[name] = _following(miss, evidence, marks, callees)
    _add_dependents(misses, evidence, marks, wrong)
    return _merged(list(misses.values()), len(outputs))


def _only_exposed(evidence: Evidence, name: str, diagnoses: list[str]) -> Slips | None:
    """Wrong only on the case that exposes a mistake. That has no share unless it is given one."""
    if evidence.halt or (id := known.exposed(evidence)) not in diagnoses:
        return None
    others = [trial for trial in evidence.ordinary if trial.case.exposes != id]
    is_right_otherwise = others and name not in evidence.failures(others)
    return Slips((str(id),), frozenset()) if is_right_otherwise else None


def _mended(marks: Tally, name: str, slips: Slips) -> float:
    lost = sum(marks.worth[name].get(case, 0.0) for case in slips.failing)
    return max(marks.worth_of(name) - lost, ONE_SLIP * marks.worth_of(name))


def _following(miss: NearMiss, evidence: Evidence, marks: Tally, callees: list[Callee]) -> NearMiss:
    """Take out the slips that lie in an exercise that this one calls."""
    (name,), repair = miss.outputs, evidence.repair
    repaired = by_repair(evidence, name, ())
    if repair and repaired and (repair.is_whole or not miss.is_at_edge):
        edited = {c.evidence.exercise.name: repair.within & _charged_in(c) for c in callees}
        theirs = set[str]().union(*edited.values())
        if theirs:
            own = 0 if theirs == repair.within else 1
            callee = next(c for c in callees if edited[c.evidence.exercise.name])
            mended = max(miss.mended, _mended(marks, name, repaired))
            return replace(
                miss,
                mended=miss.worth if callee.fails_hard_cases else mended,
                slips=repaired.ids[:own],
                inherited=miss.slips[own:] or repaired.ids[own:],
                follows=callee.evidence.exercise.name,
            )
        if repair.within == {evidence.exercise.unit}:
            return miss  # the slip is its own, however like the other's it looks
    return _alike(miss, evidence, callees)


def _charged_in(callee: Callee) -> set[str]:
    """Its own function, and the helpers that its repair edits."""
    repair = callee.evidence.repair
    return {callee.evidence.exercise.unit, *(repair.within if repair else ())}


def _alike(miss: NearMiss, evidence: Evidence, callees: list[Callee]) -> NearMiss:
    """Without a repair, the sign is that both have the outputs of the same known mistake."""
    for callee in callees:
        shared = [id for id in miss.slips if id in callee.ids and id in evidence.suite.messages]
        if shared:
            own = tuple(id for id in miss.slips if id not in shared)
            follows = callee.evidence.exercise.name
            mended = miss.worth if callee.fails_hard_cases else miss.mended
            return replace(miss, mended=mended, slips=own, inherited=tuple(shared), follows=follows)
    return miss


def _add_dependents(
    misses: dict[str, NearMiss], evidence: Evidence, marks: Tally, wrong: set[str]
) -> None:
    """An output that is right, but earns only beside another, shares that other's lot."""
    key = evidence.kind.key_output
    leader = misses.get(key) if key else max(misses.values(), key=lambda m: m.worth, default=None)
    for name in evidence.exercise.weights if leader else ():
        if leader and name not in (*wrong, *misses) and (key or name not in marks.earning):
            worth = marks.worth_of(name)
            mended = worth * leader.mended / leader.worth
            misses[name] = replace(
                leader, outputs=(name,), worth=worth, checked=marks.earned[name], mended=mended
            )


def _merged(misses: list[NearMiss], outputs: int) -> list[NearMiss]:
    """One for all the outputs that fare alike."""
    groups: dict[object, list[NearMiss]] = {}
    for miss in misses:
        below_half = miss.checked < ONE_SLIP * miss.worth
        fate = miss.slips, miss.inherited, miss.follows, miss.is_at_edge, below_half
        groups.setdefault(fate, []).append(miss)
    return [
        replace(
            group[0],
            outputs=tuple(miss.outputs[0] for miss in group) if len(group) < outputs else (),
            worth=round(sum(miss.worth for miss in group), 6),
            checked=round(sum(miss.checked for miss in group), 6),
            mended=round(sum(miss.mended for miss in group), 6),
        )
        for group in groups.values()
    ]
