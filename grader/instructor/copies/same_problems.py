"""Students whose files set the same problem, where each should have one of their own."""

from collections import defaultdict
from collections.abc import Sequence

from grader.instructor.copies.comparing import authors_of
from grader.instructor.copies.pairs import Pair
from grader.instructor.copies.submissions import Submission

EVIDENCE = 99.0  # `grader drill` gives no two students the same seed by chance


def same_problems(submissions: Sequence[Submission]) -> list[Pair]:
    """Each is paired with the first that has it, so a seed that a class shares is a short list."""
    authors = authors_of(submissions)
    sharing: dict[str, dict[str, Submission]] = defaultdict(dict)
    for submission in submissions:
        sharing[submission.problem].setdefault(submission.student, submission)
    pairs: dict[tuple[str, str], Pair] = {}
    for problem, by_student in sharing.items():
        first, *rest = by_student.values()
        reason = f"They have the same drill: {problem}."
        for other in (each for each in rest if authors[each.student] != authors[first.student]):
            names, sources = (first.student, other.student), (first.source, other.source)
            pairs.setdefault(names, Pair(first.assignment, *names, EVIDENCE, reason, *sources, {}))
    return list(pairs.values())
