"""Chooses the stored results that go into a gradebook."""

from dataclasses import replace
from datetime import datetime, timezone

from grader.classroom.policy import apply_policy
from grader.classroom.store import Store
from grader.course.catalog import Course
from grader.errors import GraderError
from grader.results import Result
from grader.text import known_name


def results_to_export(
    store: Store, chosen: list[str] | None
) -> tuple[dict[str, list[Result]], list[str]]:
    """The results by assignment, and remarks on those that are left out."""
    if not (paths := store.paths()):
        raise GraderError(f"{store.folder} holds no results. First run: grader grade")
    graded = sorted({path.stem for path in paths})
    results: dict[str, list[Result]] = {
        known_name(name, graded, "graded assignment"): [] for name in chosen or graded
    }
    for path in (path for path in paths if path.stem in results):
        if not (result := store.load(path)):
            raise GraderError(f"{path} is damaged. Run `grader grade` again.")
        result.code = []  # no gradebook holds these, and a class has many
        result.exercises = [replace(exercise, checks=[]) for exercise in result.exercises]
        results[path.stem].append(result)
    _refuse_outdated(store, results)

    remarks = []
    for name in [name for name in results if not chosen and len(results) > 1]:
        if _is_ahead(results[name]) and any(map(_is_blank, results[name])):
            results[name] = [result for result in results[name] if not _is_blank(result)]
            remarks.append(
                f"{name}: it seems not to be due, so untouched stubs get no 0. To give them one, "
                f"pass --assignment {name}"
            )
    if not any(results.values()):
        raise GraderError("\n".join(["There is nothing to export.", *remarks]))
    return {name: marks for name, marks in results.items() if marks}, remarks


def _is_blank(result: Result) -> bool:
    return result.untouched and not result.override


def _is_ahead(results: list[Result]) -> bool:
    """Students who hand in a whole repository hand in the stubs of later weeks too."""
    if due := results[0].due:
        return datetime.fromisoformat(due) > datetime.now(timezone.utc)
    return 2 * sum(map(_is_blank, results)) > sum(r.status == "graded" for r in results)


def _refuse_outdated(store: Store, results: dict[str, list[Result]]) -> None:
    """The gradebook must agree with course.toml, and with the students' feedback pages."""
    home = store.course_home()
    if not home or not (home / "course.toml").is_file():
        return
    settings = Course.open(home).settings
    unmet = {key for key in settings.overrides if key[1] in results}
    for result in (result for marks in results.values() for result in marks):
        apply_policy(now := replace(result), settings)
        key = (result.student, result.assignment)
        same = (now.score, now.max_score) == (result.score, result.max_score)
        (unmet.discard if same else unmet.add)(key)
    if unmet:
        raise GraderError(
            f"{home / 'course.toml'} has changed the mark of {' '.join(min(unmet))} since grading. "
            "Run `grader grade` again first."
        )
