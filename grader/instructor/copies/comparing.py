"""From the submissions for one assignment to the pairs of students that are listed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from grader.instructor.copies.pairing import Entrant, similar
from grader.instructor.copies.pairs import SOLUTION, Pair
from grader.instructor.copies.reasons import reason
from grader.instructor.copies.submissions import Submission
from grader.instructor.copies.traits import NAME, WRONG, Passage, unpacked
from grader.instructor.copies.weighing import parts_of


def compare(submissions: Sequence[Submission], solution: list[Passage]) -> list[Pair]:
    """The strongest first. Of two students' attempts, the most alike stand for the rest."""
    authors = authors_of(submissions)
    handed_in: dict[tuple[int, str], list[Submission]] = defaultdict(list)  # by a group's members
    for submission in submissions:
        handed_in[authors[submission.student], submission.traits].append(submission)
    entrants = [Entrant(author, parts_of(unpacked(traits))) for author, traits in handed_in]
    members, of_solution = list(handed_in.values()), parts_of(solution)
    found: list[Pair] = []
    for first, second, likeness in similar(entrants, of_solution):
        other = of_solution if second is None else entrants[second].parts
        why, evidence = reason(likeness, entrants[first].parts, other), round(likeness.surprise, 1)
        marks = {
            trait: "rare" if likeness.is_rare(count) else "same"
            for part, counts in likeness.shared.items()
            if part not in (NAME, WRONG)
            for trait, count in sorted(counts.items())
        }
        for own, theirs in _sides(members[first], None if second is None else members[second]):
            name, source = (theirs.student, theirs.source) if theirs else (SOLUTION, None)
            found.append(
                Pair(own.assignment, own.student, name, evidence, why, own.source, source, marks)
            )
    best: dict[tuple[str, str, bool], Pair] = {}
    for pair in sorted(found, key=lambda pair: (-pair.evidence, pair.student, pair.other)):
        best.setdefault((pair.student, pair.other, pair.theirs is None), pair)
    return list(best.values())


def _sides(
    some: list[Submission], others: list[Submission] | None
) -> Iterator[tuple[Submission, Submission | None]]:
    if others is None:
        yield from ((own, None) for own in some)
    for one, other in product(some, others or ()):
        yield (one, other) if one.student < other.student else (other, one)


def authors_of(submissions: Sequence[Submission]) -> dict[str, int]:
    """A number for each student, which is the same for all whom a group ties together."""
    members: dict[str, list[str]] = defaultdict(list)
    groups = {submission.student: submission.groups for submission in submissions}
    for student, own in groups.items():
        for group in own:
            members[group].append(student)
    authors: dict[str, int] = {}
    for number, first in enumerate(groups):
        pending = [first]
        while pending:
            if (student := pending.pop()) not in authors:
                authors[student] = number
                pending += [other for group in groups[student] for other in members.pop(group, ())]
    return authors
