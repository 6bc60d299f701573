"""Every assignment through every interface, in seconds."""

import json
import subprocess
import sys
import time
from pathlib import Path

from nbclient import NotebookClient
from nbformat import reads

from benchmarks.classes import answers, filled_in
from benchmarks.measure import GRADER, chosen, fastest, heading, measure, row
from grader.instructor.course.catalog import BUILT_IN, Course

STORED_OUTPUT = 30_000_000


def for_students(scratch: Path) -> None:
    repository = scratch / "released"
    measure(*GRADER, "release", repository)
    columns = (
        "check",
        "Against `import numpy`",
        "wrong",
        "notebook, 30 MB",
        "tensors",
        "watch",
        "pytest",
        "check cell",
    )
    heading(
        "Students' commands, in a released repository",
        "Assignment",
        *columns,
    )
    for name in chosen(Course(BUILT_IN, scratch).all_names):
        right, _, wrong = answers(name, 3)
        script, book = repository / f"{name}.py", repository / "notebooks" / f"{name}.ipynb"
        stub, blank = script.read_text(), book.read_text()
        tensors = (BUILT_IN / "assignments" / name / "answers" / "tensors.py").read_text()
        heavy = json.loads(filled_in(blank, right))
        heavy["cells"][-1]["outputs"] = [{"data": {"image/png": "A" * STORED_OUTPUT}}]

        script.write_text(right)
        book.write_text(blank)
        # In turns, because a shared machine's speed drifts.
        commands = (*GRADER, "check", name), (sys.executable, "-c", "import numpy")
        turns = [[fastest(*c, cwd=repository, runs=1) for c in commands] for _ in range(9)]
        check, numpy = map(min, zip(*turns, strict=True))
        times = [check]
        for source, notebook, runs in (
            (wrong, blank, 3),
            (stub, json.dumps(heavy), 2),
            (tensors, blank, 1),
        ):
            script.write_text(source)
            book.write_text(notebook)
            times.append(fastest(*GRADER, "check", name, cwd=repository, runs=runs))
        script.write_text(right)
        times.append(_watch(script, name))
        times.append(
            fastest(
                sys.executable,
                "-m",
                "pytest",
                f"test_course.py::test_{name}",
                cwd=repository,
                runs=1,
            )
        )
        times.append(_check_cell(filled_in(blank, right), book.parent, name))
        script.write_text(stub)
        row(name, f"{times[0]:.2f}", f"{times[0] / numpy:.1f}x", *(f"{t:.2f}" for t in times[1:]))


def _watch(script: Path, name: str) -> float:
    """From a save to the end of its feedback."""
    command = [*GRADER, "check", name, "--watch"]
    with subprocess.Popen(command, cwd=script.parent, stdout=subprocess.PIPE, text=True) as process:
        prompts = (line for line in process.stdout or () if line.startswith("Watching"))
        next(prompts)
        time.sleep(0.5)
        started = time.perf_counter()
        script.write_text(script.read_text() + "\n")
        next(prompts)
        process.kill()
        return time.perf_counter() - started


def _check_cell(text: str, folder: Path, name: str) -> float:
    """A check of the whole assignment, in a kernel that has run the answers."""
    book = reads(text, 4)
    book.cells = [
        cell for cell in book.cells if not cell.source.startswith(("check(", "train(", "plot("))
    ]
    timed = (
        f"import time; check({name!r}); time.sleep(0.5); t = time.perf_counter(); "
        f"check({name!r}); print(time.perf_counter() - t)"
    )
    book.cells.append(reads(text, 4).cells[-1])
    book.cells[-1].update(source=timed, id="timed")
    NotebookClient(book, resources={"metadata": {"path": folder}}).execute(
        stderr=subprocess.DEVNULL
    )
    return float(book.cells[-1].outputs[-1].text)


def for_instructors(scratch: Path) -> None:
    columns = (
        "grade 1, cold",
        "grade 1, suites cached",
        "grade 10 with tensors",
        "regrade",
        "export",
        "release",
        "verify",
    )
    heading("Instructors' commands", "Assignment", *columns)
    course = Course(BUILT_IN, scratch)
    for name in chosen(course.all_names):
        folder = scratch / f"one-{name}"
        sources = {"one/7": course.solution_path(name)}
        if name != "mlp":  # there, each answer with tensors is a long run of its own
            sources |= {f"ten/{n}": course.folder(name) / "answers/tensors.py" for n in range(10)}
        for student, path in sources.items():
            (folder / student).mkdir(parents=True)
            (folder / student / f"{name}.py").write_bytes(path.read_bytes())
        (folder / "book.csv").write_text(f"Student,ID,{name} (1)\nA,7,\n")
        commands = [
            "grade one --out first",
            "grade one --out second",
            "grade ten --out third" if name != "mlp" else "",
            "grade one --out first",
            "export first book.csv",
            f"release repository --assignment {name}",
            f"verify {name}",
        ]
        fresh = ("env", f"XDG_CACHE_HOME={folder / 'cache'}", *GRADER)
        row(
            name,
            *(c and f"{measure(*fresh, *c.split(), cwd=folder).seconds:.2f}" for c in commands),
        )
