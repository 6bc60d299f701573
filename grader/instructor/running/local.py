"""Grades tasks on this machine's cores."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from grader.grading import grade as grading  # noqa: F401  (loaded before the fork, once for all processes)
from grader.instructor.building.shelf import CourseShelf
from grader.instructor.copies import reading  # noqa: F401  (likewise)
from grader.instructor.course.catalog import Course
from grader.instructor.parallel import process_pool, usable_cores
from grader.instructor.running.tasks import RunSetup, Task, judge_task
from grader.results import Judgement
from grader.suite.data import Suite

WAITING_PER_PROCESS = 3  # enough that none idles, and few enough that memory stays flat


@lru_cache(maxsize=32)
def _suites(course: Course, name: str) -> list[Suite]:
    shelf = CourseShelf(course)
    return [shelf.public(name), shelf.hidden(name)]


def _build(course: Course, name: str, pool: Executor) -> None:
    """The two suites side by side. If the pool is broken, they are built when they are needed."""
    with suppress(BrokenExecutor):
        hidden = pool.submit(_build_hidden, course, name)
        CourseShelf(course).public(name)
        hidden.result()


def _build_hidden(course: Course, name: str) -> None:
    CourseShelf(course).hidden(name)


def _prove_isolation(setup: RunSetup, is_first: bool) -> None:
    if setup.launcher().is_webassembly and is_first and setup.sandbox == "auto":
        print("There is no native sandbox here, so answers run in WebAssembly.", flush=True)


def _grade(task: Task, course: Course, setup: RunSetup) -> list[Judgement]:
    return judge_task(task, _suites(course, task.assignment), setup)


def run_locally(
    course: Course, setup: RunSetup, jobs: int | None, tasks: Iterable[Task]
) -> Iterator[tuple[Task, list[Judgement]]]:
    jobs, upcoming, built = jobs or usable_cores(), iter(tasks), set()
    pool = process_pool(jobs)
    running: dict[Future[list[Judgement]], Task] = {}
    try:
        for number in range(jobs):  # the sandboxes start while the first suites are built
            pool.submit(_prove_isolation, setup, number == 0)
        while True:
            suspects: list[Task] = []
            for task in islice(upcoming, WAITING_PER_PROCESS * jobs - len(running)):
                if task.assignment not in built:  # here, once: the processes find them in the cache
                    _build(course, task.assignment, pool)
                    built.add(task.assignment)
                try:
                    running[pool.submit(_grade, task, course, setup)] = task
                except BrokenExecutor:
                    suspects.append(task)
            if not running and not suspects:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                if isinstance(future.exception(), BrokenExecutor):
                    suspects.append(running.pop(future))
                else:
                    yield running.pop(future), future.result()
            if suspects:  # a process died, and took the pool with it
                pool.shutdown()
                for task in (*suspects, *running.values()):
                    yield task, _alone(task, course, setup)
                pool, running = process_pool(jobs), {}
    finally:
        for process in list((pool._processes or {}).values()):  # do not wait out a training run
            process.kill()
        pool.shutdown(cancel_futures=True)


def _alone(task: Task, course: Course, setup: RunSetup) -> list[Judgement]:
    try:
        with process_pool(1) as pool:
            return pool.submit(_grade, task, course, setup).result()
    except BrokenExecutor:
        if task.failure:
            raise
        failure = "A grading process died on this submission."
        return _alone(replace(task, failure=failure), course, setup)
