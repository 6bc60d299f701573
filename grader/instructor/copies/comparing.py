"""From the submissions for one assignment to the pairs of students that are listed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from grader.instructor.copies.pairing import similar
from grader.instructor.copies.pairs import SOLUTION, Pair
from grader.instructor.copies.reasons import Reason
from grader.instructor.copies.submissions import Submission
from grader.instructor.copies.traits import (
    COMMENT,
    Passage,
    comment_trait,
    size_of,
    unpacked,
    words_in,
)
from grader.instructor.copies.weighing import Census, Entrant, Parts, parts_of

SHORTEST_QUOTATION = 4  # words. A shorter comment counts for little anyway


def compare(submissions: Sequence[Submission], solution: list[Passage], given: str) -> list[Pair]:
    """The strongest first. Of two students' attempts, the most alike stand for the rest.

    `given` is text that every student has, and may quote in a comment.
    """
    authors = authors_of(submissions)
    handed_in: dict[tuple[int, str], list[Submission]] = defaultdict(list)  # by a group's members
    for submission in submissions:
        handed_in[authors[submission.student], submission.traits].append(submission)
    every = [parts_of(solution), *(parts_of(unpacked(traits)) for _, traits in handed_in)]
    _drop_quotations(every, given)
    numbers = [0, *(author for author, _ in handed_in)]
    of_solution, *entrants = map(Entrant, numbers, every)
    members, census = list(handed_in.values()), Census(entrants, of_solution)
    found: list[Pair] = []
    for first, second, likeness in similar(entrants, census):
        other = of_solution if second is None else entrants[second]
        reason = Reason(likeness, entrants[first].parts, other.parts, census)
        evidence, why, marks = round(likeness.surprise, 1), reason.words(), reason.marks()
        for own, theirs in _sides(members[first], None if second is None else members[second]):
            name, source = (theirs.student, theirs.source) if theirs else (SOLUTION, None)
            found.append(
                Pair(own.assignment, own.student, name, evidence, why, own.source, source, marks)
            )
    best: dict[tuple[str, str, bool], Pair] = {}
    for pair in sorted(found, key=lambda pair: (-pair.evidence, pair.student, pair.other)):
        best.setdefault((pair.student, pair.other, pair.theirs is None), pair)
    return list(best.values())


def _drop_quotations(every: list[Parts], given: str) -> None:
    """Only comments that occur twice can count, so only their lengths are looked for."""
    counts = Counter(comment for parts in every for comment in parts.get(COMMENT, ()))
    sizes = {size_of(comment) for comment, count in counts.items() if count > 1}
    words = words_in(given) if sizes else []
    quotations = {
        comment_trait(words[start : start + size])
        for size in sizes
        if size >= SHORTEST_QUOTATION
        for start in range(len(words) - size + 1)
    }
    for parts in every:
        if own := parts.pop(COMMENT, frozenset()) - quotations:
            parts[COMMENT] = own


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
