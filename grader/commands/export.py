"""grader export"""

from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path

from grader.classroom.exporting import results_to_export
from grader.classroom.gradebooks import fill
from grader.classroom.store import Store
from grader.errors import GraderError
from grader.files import write_atomically
from grader.reports.class_report import Row
from grader.text import plain_text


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
    results, remarks = results_to_export(Store(arguments.results), arguments.assignment)
    if not (book := arguments.gradebook).is_file():
        raise GraderError(f"{book} is not a file.")
    if book.suffix == ".db":
        from grader.classroom.nbgrader_gradebook import fill_nbgrader

        filled, out = fill_nbgrader(book, chain.from_iterable(results.values())), book
    else:
        marks = {name: [Row.of(result, "") for result in results[name]] for name in results}
        filled = fill(book, marks, arguments.column)
        out = arguments.out or book.parent
        out = out / f"{book.stem}-filled.csv" if out.is_dir() else out
        write_atomically(out, filled.text)
    first = f"Wrote {filled.marks} marks for {filled.platform} to {out}"
    print(plain_text("\n".join([first, *remarks, *filled.remarks])))
    return 0
