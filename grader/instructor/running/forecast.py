"""How long a class's long runs will take."""

import math
import time
from collections import Counter
from collections.abc import Sequence

from grader.instructor.course.catalog import Course
from grader.text import plural


class Forecast:
    """`assignments` has an entry for each run. A cluster's `processes` are not known."""

    def __init__(self, course: Course, assignments: Sequence[str], processes: int | None) -> None:
        self.runs, self.processes = len(assignments), processes
        counts = Counter(assignments)
        self.seconds = sum(_solution_seconds(course, name) * counts[name] for name in counts)
        self.started = time.monotonic()

    def at_first(self) -> str:
        if self.processes:
            length = _duration(self.seconds / self.runs * math.ceil(self.runs / self.processes))
        else:
            length = f"{_duration(self.seconds)} on one core"
        return (
            f"{plural(self.runs, 'long training run')} to do, which should take {length} at the "
            "solution's speed. Results are written as they come in."
        )

    def after(self, done: int) -> str:
        """From the pace so far."""
        processes = self.processes or 1
        rounds = math.ceil(done / processes)  # runs that start together end nearly together
        to_go = (self.runs - done) / processes
        left = _duration((time.monotonic() - self.started) / rounds * to_go)
        return f"Long runs done: {done} of {self.runs}. The rest should take {left}."


def _solution_seconds(course: Course, name: str) -> float:
    """For an assignment's long runs here and now, from the time that its short ones take."""
    from grader.instructor.building.blueprint import Blueprint
    from grader.instructor.building.shelf import CourseShelf
    from grader.worker.modules import run_source

    suite, seconds = CourseShelf(course).hidden(name), 0.0
    solution = Blueprint(course, name).right_versions[0].module
    support = run_source(suite.worker_support, solution=solution)
    for exercise in (each for each in suite.exercises if each.is_run):
        short, long = exercise.cases[0], exercise.cases[-1]
        exercise.run(solution, support, exercise.call(short))  # the first also imports
        started = time.perf_counter()
        exercise.run(solution, support, exercise.call(short))
        # A case's allowance is in proportion to its work.
        seconds += (time.perf_counter() - started) * long.seconds / short.seconds
    return seconds


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"about {plural(math.ceil(seconds), 'second')}"
    return f"about {round(seconds / 60)} minutes"
