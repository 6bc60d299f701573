"""An answer's time is counted, so the same course always gives the same files."""

import numpy as np
import pytest
from helpers import contents, grader

from grader.instructor.building.allowance import Work, counting
from grader.instructor.course.solution import as_module

SOLUTION = """
import numpy as np

def sums(x):
    for _ in range(3):
        x = np.roll(x, 1)
    return x, x.sum(axis=0)
"""


def test_the_solutions_own_lines_and_arrays_are_counted():
    solution = as_module(SOLUTION)
    with counting(solution) as work:
        solution.sums(np.ones((10, 5)))
    assert work == Work(lines=4 + 3 + 1, entries=50 + 5, entered={4})


def test_only_a_training_run_gets_more_than_half_a_minute():
    work = Work(lines=250_000)
    assert work.allowance(is_training=False) == 30
    assert work.allowance(is_training=True) == pytest.approx(100)


@pytest.mark.slow
def test_the_same_course_releases_the_same_bytes(tmp_path, monkeypatch):
    for run in "12":
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"cache{run}"))
        monkeypatch.setenv("PYTHONHASHSEED", run)
        grader("release", f"{run}/repository", "--assignment", "adamw")
        grader("nbgrader", f"{run}/nbgrader", "--assignment", "adamw")
        grader("gradescope", "adamw", "--out", f"{run}/adamw.zip")
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
