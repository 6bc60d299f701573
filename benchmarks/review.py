"""How long the pages of `grader review` take for a large class."""

import io
import re
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from functools import partial
from html import unescape
from pathlib import Path
from typing import Any

from benchmarks.classes import write_class
from benchmarks.measure import heading, row
from grader.instructor.commands.grade import Options, grade_class
from grader.instructor.course.catalog import BUILT_IN, Course
from grader.instructor.marks.store import Store
from grader.instructor.review.app import create_app
from grader.instructor.review.desk import Desk
from grader.instructor.review.keeper import Keeper
from grader.instructor.running.tasks import Task
from grader.results import Judgement

NAME, STUDENTS, JUDGED, REPEATS = "layernorm", 3000, 30, 5
MARKERS = ["ta1", "ta2", "ta3", "ta4"]
SETTINGS = f"[[assignments.{NAME}.written]]\nname = 'proof'\npoints = 5\nmarkers = {MARKERS}\n"
ABOUT = f"assignment={NAME}&item=proof"


def pages(scratch: Path) -> None:
    with redirect_stdout(io.StringIO()):
        out = _large_class(scratch)
    time_pages(out)


def _large_class(scratch: Path) -> Path:
    """A few notebooks are judged, and each stands for many students. Most have a hand mark."""
    (scratch / "course.toml").write_text(SETTINGS)
    course, sample = Course(BUILT_IN, scratch), write_class(scratch / "sample", NAME, JUDGED)
    grade_class(course, Options(sample, scratch / "judged"))
    store, files = Store(scratch / "judged"), sorted(sample.glob("*/*"))
    opened = filter(None, (store.open((file.parent.name, NAME)) for file in files))
    known = [next(iter(each.ledger.judged.values())).judgements for each in opened]
    for n in range(STUDENTS):
        (folder := scratch / "class" / f"{n:04}").mkdir(parents=True)
        (folder / files[0].name).hardlink_to(files[n % JUDGED])
    (scratch / "out" / "reviews").mkdir(parents=True)
    for first, marker in enumerate(MARKERS):
        marked = range(100 + first, STUDENTS, len(MARKERS))
        rows = "".join(f"{n:04},{NAME},proof,{n % 6},Why is ∂μ/∂x {n % 40}?\n" for n in marked)
        text = f"student,assignment,item,points,comment\n{rows}"
        (scratch / "out" / "reviews" / f"{marker}.csv").write_text(text, "utf-8")

    def replay(tasks: Iterable[Task]) -> Iterator[tuple[Task, list[Judgement]]]:
        return ((task, known[int(task.student) % JUDGED]) for task in tasks)

    grade_class(course, Options(scratch / "class", scratch / "out"), replay)
    return scratch / "out"


def time_pages(out: Path) -> None:
    heading(f"Review, at {STUDENTS:,} students", "Step", "First, CPU ms", "Median, CPU ms")
    desk = Desk(out)
    _report("Start", [desk.refresh])
    client, keeper = create_app(desk, "token", MARKERS[0]).test_client(), Keeper(desk)
    client.get("/?token=token")

    def get(address: str) -> str:
        response = client.get(address, follow_redirects=True)
        assert response.status_code == 200, address
        return response.text

    def link(address: str, target: str) -> str:
        return unescape(re.findall(rf'href="(/{target}\?[^"]*)"', get(address))[0])

    def saving(address: str, item: str) -> Callable[[], None]:
        seen = re.findall(r'name="seen" value="([^"]*)"', get(address))
        form = dict(
            assignment=NAME, item=item, marker=MARKERS[0], points="1", comment="", seen=seen
        )

        def save() -> None:
            response = client.post("/mark", data=form, headers={"Origin": "http://localhost"})
            assert response.status_code == 200, response.text

        return save

    for title, address in [
        ("The queue", "/"),
        ("Students", "/students"),
        ("A search", "/students?q=no_mean"),
        ("A student", f"/student?{ABOUT}&student=0002"),
        ("Written parts", "/written"),
        ("A share's papers", f"/papers?{ABOUT}&share=ta1"),
        ("The next paper", f"/next?{ABOUT}"),
        ("Groups", "/groups"),
    ]:
        _report(title, [partial(get, address)] * REPEATS)
    group = link("/groups", "group")
    _report("A group", [partial(get, group)] * REPEATS)
    _report("A pair", [partial(get, link("/?kind=similar", "pair"))] * REPEATS)
    papers = [f"/paper?{ABOUT}&student={n:04}" for n in range(REPEATS)]
    _report("Saving a mark", [saving(paper, "proof") for paper in papers])
    _report("Writing results and tables", [keeper.write])
    members = get(group).count('name="seen"')
    exercise = re.findall(r"exercise=(\w+)", group)[0]
    _report(f"Saving a group of {members}", [saving(group, exercise)])


def _report(title: str, steps: list[Any]) -> None:
    costs = []
    for step in steps:
        started = time.process_time()
        step()
        costs.append(1000 * (time.process_time() - started))
    row(title, f"{costs[0]:.0f}", f"{statistics.median(costs):.0f}")
