"""grader export"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from grader.classroom.gradebooks import fill
from grader.classroom.store import Store
from grader.errors import GraderError
from grader.files import write_atomically
from grader.reports.class_report import Row
from grader.results import Result
from grader.text import known_name, plain_text


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, metavar="RESULTS", help="the folder that `grade --out` wrote")
    add(
        "gradebook",
        type=Path,
        metavar="GRADEBOOK",
        help="a Canvas or Moodle CSV, or nbgrader's gradebook.db",
    )
    add("--out", type=Path, metavar="FILE", help="default: the CSV's name with -filled added")
    add("--assignment", action="append", metavar="NAME", help="default: all that were graded")
    add(
        "--column",
        metavar="HEADING",
        help="the column to fill, if its name is not the assignment's",
    )


def run(arguments: Namespace) -> int:
    store, book = Store(arguments.results), arguments.gradebook
    if not (paths := store.paths()):
        raise GraderError(f"{arguments.results} holds no results. First run: grader grade")
    graded = sorted({path.stem for path in paths})
    names = [
        known_name(name, graded, "graded assignment") for name in arguments.assignment or graded
    ]

    def results(name: str) -> Iterator[Result]:
        for path in (path for path in paths if path.stem == name):
            if not (result := store.load(path)):
                raise GraderError(f"{path} is damaged. Run `grader grade` again.")
            yield result

    if not book.is_file():
        raise GraderError(f"{book} is not a file.")
    if book.suffix == ".db":
        from grader.classroom.nbgrader_gradebook import fill_nbgrader

        filled, out = fill_nbgrader(book, (r for name in names for r in results(name))), book
    else:
        marks = {name: [Row.of(result, "") for result in results(name)] for name in names}
        filled = fill(book, marks, arguments.column)
        out = arguments.out or book.with_name(f"{book.stem}-filled.csv")
        write_atomically(out, filled.text)
    lines = [f"Wrote {filled.marks} marks for {filled.platform} to {out}", *filled.remarks]
    print(plain_text("\n".join(lines)))
    return 0
