"""One pytest item for each check."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from grader.grading.evidence import Evidence, Fault
from grader.grading.marking import mark
from grader.results import Judgement
from grader.student.workspace import Workspace
from grader.suite.data import Suite


def as_test(suite: Suite, grade: Callable[[], Judgement]) -> Any:
    """A test over a suite's checks. `grade` is called once, by the first item that runs."""
    graded = cache(grade)
    if suite.setter:
        return _as_one_test(graded)
    unrun = [Evidence(suite, e, halt=Fault("not_started", "")) for e in suite.exercises]
    pairs = [(evidence.exercise.name, check.name) for evidence in unrun for check in mark(evidence)]

    @pytest.mark.parametrize(("exercise", "check"), pairs)
    def test(exercise: str, check: str) -> None:
        result = graded()
        if result.status != "graded":
            if check == "runs":
                pytest.fail(result.message, pytrace=False)
            pytest.skip(result.message)
        (entry,) = [entry for entry in result.exercises if entry.name == exercise]
        found = next((one for one in entry.checks if one.name == check), None)
        if found is None or found.status == "skipped":
            pytest.skip("waits for an earlier check")
        if found.status == "failed":
            first = next(one for one in entry.checks if one.status == "failed")
            pytest.fail(entry.in_full if found is first else found.message, pytrace=False)

    return test


def _as_one_test(graded: Callable[[], Judgement]) -> Any:
    """Where the file sets its own problem, the checks are not known beforehand."""

    def test() -> None:
        result = graded()
        if result.status != "graded":
            pytest.fail(result.message, pytrace=False)
        for exercise in result.exercises:
            if exercise.status != "passed":
                pytest.fail(exercise.in_full, pytrace=False)

    return test


def public_checks(name: str, test_file: str) -> Any:
    """The test for an assignment whose answer lies beside `test_file`."""
    workspace = Workspace(Path(test_file).parent)
    return as_test(workspace.suite(name), lambda: workspace.check(name).judgement)
