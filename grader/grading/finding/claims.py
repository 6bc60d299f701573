"""Reads a search's reply, on the trusted side: where it points, and what it claims to mend."""

from dataclasses import dataclass, replace
from typing import Any

from grader.grading.evidence import Evidence, Lead
from grader.grading.finding import wording
from grader.grading.finding.findings import Findings, Mark, Mismatch
from grader.grading.finding.listing import every_node
from grader.grading.slips import UNNAMED
from grader.submission.program import Program
from grader.submission.statements import Statement, parse_statements
from grader.submission.units import edited_units, owner, unit_at, with_edits

LONGEST = 20_000  # characters of code that are searched
Searched = list[tuple[str, int, Statement]]  # each with its module, and its position there


@dataclass(frozen=True)
class Mending:
    """Edited statements, each under the one that it replaces. A worker's claim, not yet graded."""

    statements: dict[Statement, Statement]
    slips: int

    def __bool__(self) -> bool:
        return bool(self.statements)

    def __add__(self, other: "Mending") -> "Mending":
        statements = other.statements | self.statements
        for old in self.statements.keys() & other.statements.keys():
            statements[old] = with_edits(old, self.statements[old], other.statements[old])
        if self.units <= other.units or other.units <= self.units:  # one has the other in it
            return Mending(statements, max(self.slips, other.slips))
        return Mending(statements, self.slips + other.slips)

    @property
    def units(self) -> set[str]:
        return {unit for old, new in self.statements.items() for unit in edited_units(old, new)}

    def applied_to(self, program: Program) -> Program:
        statements = {
            module: [self.statements.get(statement, statement) for statement in own]
            for module, own in program.statements.items()
        }
        return replace(program, statements=statements)


def mending_in(findings: Findings, searched: Searched, program: Program) -> Mending:
    statements = {}
    for number, source in findings.repaired:
        module, position, _ = searched[number]
        old = program.statements[module][position]
        (new,) = parse_statements(old.filename, source[: 2 * LONGEST])
        statements[old] = with_edits(old, new)
    return Mending(statements, 0 if not statements else 1 if findings.slips == 1 else 2)


def lead_in(findings: Findings, evidence: Evidence, searched: Searched) -> Lead | None:
    def place(mark: Any) -> wording.Spot:
        listing, position, sort = Mark(*mark)
        statement = searched[listing][2]
        assert statement.node
        node: Any = every_node(statement.node)[position - 1]  # the worker's tree has a root
        if not (excerpt := evidence.program.excerpt(statement.filename, node)):
            raise LookupError
        return wording.Spot(*excerpt, owner(unit_at(statement, node), evidence.suite.units), sort)

    marks, rivals = [*map(place, findings.marks[:5])], [*map(place, findings.rivals[:3])]
    causes = [
        wording.no_effect(name)
        for name in findings.inert
        if name in evidence.exercise.cases[0].arguments
    ]
    if findings.mismatch:
        mismatch = Mismatch(*findings.mismatch)
        at, maker = place(mismatch.at), place(mismatch.maker) if mismatch.maker else None
        odd_one = (marks[0] if marks and not rivals else maker) if at.sort == "clash" else None
        case = evidence.exercise.cases[mismatch.case]
        causes.append(wording.mismatch(mismatch, at, odd_one, evidence, case))
        if not marks:
            return Lead(tuple(causes), *(odd_one or at)[:3])
    if not marks:
        return Lead(tuple(causes)) if causes else None
    slip = wording.one_of([marks[0], *rivals]) if rivals else wording.slip(marks)
    if causes and slip.id == UNNAMED:  # it is the same mistake, and that has a name
        slip = replace(causes[0], text=slip.text)
    return Lead((*causes, slip)) if rivals else Lead((*causes, slip), *marks[0][:3])
