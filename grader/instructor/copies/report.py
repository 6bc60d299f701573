"""similarity.csv and its pages. An assignment is compared again only when its work has changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from grader.files import digest
from grader.instructor.copies.pairs import FOLDER, Comparison, Pair, page_name, stored_comparison
from grader.instructor.copies.submissions import Submission
from grader.instructor.course.catalog import Course
from grader.instructor.course.solution import make_stub
from grader.instructor.marks.record import encode
from grader.instructor.marks.store import Store
from grader.instructor.reports.class_report import csv_text
from grader.student.html import render

COLUMNS = "assignment student other evidence reason attempt other_attempt".split()  # noqa: SIM905
PAIRS_A_PAGE = 100  # about 1 MB


def report_copies(store: Store, course: Course, submissions: Iterable[Submission]) -> list[Pair]:
    """`submissions` are those of the whole term."""
    by_name = defaultdict(list)
    for submission in sorted(submissions, key=attrgetter("assignment", "student")):
        by_name[submission.assignment].append(submission)
    pairs = [pair for name, own in by_name.items() for pair in _pairs(store, course, name, own)]
    with_pages = {_page_of(pair).removesuffix(".html") for pair in pairs}
    for suffix, wanted in (("json", by_name), ("html", with_pages)):
        for path in store.folder.glob(f"{FOLDER}/*.{suffix}"):
            if path.stem not in wanted:
                path.unlink()
    store.write("similarity.csv", csv_text(COLUMNS, map(_cells, pairs)))
    return pairs


def _page_of(pair: Pair) -> str:
    return page_name(pair.assignment, pair.page)


def _cells(pair: Pair) -> list[object]:
    attempts = [pair.own.attempt, pair.theirs and pair.theirs.attempt]
    return [pair.assignment, pair.student, pair.other, pair.evidence, pair.reason, *attempts]


def _pairs(store: Store, course: Course, name: str, submissions: list[Submission]) -> list[Pair]:
    about = (f"{s.student} {s.groups} {vars(s.source)} {s.traits}{s.problem}" for s in submissions)
    fingerprint = digest(course.fingerprint(name) if name in course.all_names else "", *about)
    stored = stored_comparison(store.folder, name)
    pages = set(map(_page_of, stored.pairs if stored else ()))
    lacks_page = not all((store.folder / FOLDER / page).exists() for page in pages)
    if stored and stored.fingerprint == fingerprint and not lacks_page:
        return stored.pairs

    from grader.instructor.copies.comparing import compare
    from grader.instructor.copies.reading import passages_of_file
    from grader.instructor.copies.same_problems import same_problems
    from grader.instructor.copies.sides import sides, solution_of

    solution = solution_of(course, name)
    if any(submission.problem for submission in submissions):
        pairs = same_problems(submissions)  # answers to different drills are alike by nature
    else:
        of_solution = passages_of_file("", solution, solution)
        pairs = compare(submissions, of_solution, _given(course, name, solution))
    pairs = [replace(pair, page=1 + number // PAIRS_A_PAGE) for number, pair in enumerate(pairs)]
    names = list(dict.fromkeys(map(_page_of, pairs)))
    for page, own in groupby(pairs, _page_of):
        shown = ((pair, sides(store.folder, solution, pair)) for pair in own)
        text = render("similarity.html", assignment=name, pairs=shown, page=page, pages=names)
        store.write(f"{FOLDER}/{page}", text)
    store.write(f"{FOLDER}/{name}.json", encode(Comparison(fingerprint, pairs)).decode())
    return pairs


def _given(course: Course, name: str, solution: str) -> str:
    """The stub, the handout, and the spec with its hints and messages."""
    paths = (course.folder(name) / file for file in ("handout.md", "spec.py"))
    texts = (path.read_text("utf-8", "replace") for path in paths if path.is_file())
    return "\n".join([make_stub(solution), *texts])
