"""Chooses the stored results that go into a gradebook."""

from datetime import datetime, timezone
from pathlib import Path
from urllib.parse import unquote

from grader.errors import GraderError
from grader.instructor.course.settings import Settings
from grader.instructor.intake.arrivals import moment_of
from grader.instructor.marks.class_tables import is_ahead
from grader.instructor.marks.composing import compose
from grader.instructor.marks.policy import standings
from grader.instructor.marks.reviews import Reviews
from grader.instructor.marks.store import Store, by_person, parsed, row_of
from grader.instructor.reports.class_report import Marks, Row
from grader.text import known_name, number, plural


def results_to_export(store: Store, chosen: list[str] | None) -> tuple[Marks, list[str]]:
    """The results by assignment, and remarks on those that are left out or held."""
    if not (paths := store.paths()):
        raise GraderError(f"{store.folder} holds no results. First run: grader grade")
    graded = sorted({path.stem for path in paths})
    results: Marks = {
        known_name(name, graded, "graded assignment"): [] for name in chosen or graded
    }
    for path in (path for path in paths if path.stem in results):
        if not (result := parsed(path.read_bytes())):
            raise GraderError(f"{path} is damaged. Repair it: grader grade --out {store.folder}")
        results[path.stem].append(row_of(result))
    remarks = _refuse_outdated(store, results)
    for name, rows in results.items():
        if unmarked := sum(bool(row.policy.unmarked) for row in rows):
            remarks.append(
                f"{name}: hand marks are still needed for {plural(unmarked, 'result')}, whose "
                f"cells are left alone. See: grader review {store.folder}"
            )
    remarks += [_about_held(r) for marks in results.values() for r in marks if r.policy.held]
    for name in [name for name in results if not chosen and len(results) > 1]:
        rows = results[name]
        begun, due = [row for row in rows if not row.is_blank], moment_of(rows[0].policy.due)
        if len(begun) < len(rows) and is_ahead(due, rows, datetime.now(timezone.utc)):
            results[name] = begun
            remarks.append(
                f"{name}: it seems not to be due, so untouched stubs get no 0. To give them one, "
                f"pass --assignment {name}"
            )
    if not any(results.values()):
        raise GraderError("\n".join(["There is nothing to export.", *remarks]))
    return {name: marks for name, marks in results.items() if marks}, remarks


def _about_held(result: Row) -> str:
    score = result.policy.score
    fate = "is left alone" if score is None else f"gets {number(score)} for now"
    return f"{result.assignment}: {result.student} {fate}. {result.policy.held}"


def page_of(store: Store, mark: Row) -> bytes:
    path = store.folder / unquote(mark.link)
    if not path.is_file():
        raise GraderError(f"{path} is missing. Run `grader grade` again.")
    return path.read_bytes()


def _refuse_outdated(store: Store, results: Marks) -> list[str]:
    """The gradebook must agree with course.toml, the hand marks and the feedback pages.

    Returns what is wrong with the hand marks.
    """
    facts, on_record, settings = store.facts(), store.assignments_by_folder(), store.settings()
    reviews = Reviews.read(store.folder, [(f, name) for f in on_record for name in on_record[f]])
    stored = {(r.student, r.assignment): r for marks in results.values() for r in marks}
    has_hand_marks = reviews.by_place or any(row.policy.hand_marks for row in stored.values())
    if not settings and not has_hand_marks:
        return reviews.strays
    # Without the course.toml that the marks followed, only the hand marks can be compared.
    knows_settings = bool(settings) or not facts.has_settings
    settings, to_mend = settings or Settings(unlisted=facts.listed), list(reviews.strays)
    path = Path(store.course_home() or "", "course.toml")
    unmet = {key: path for key in settings.overrides if key[1] in results and key not in stored}
    for folders in by_person(on_record, facts):
        places = [(folder, name) for folder in folders for name in on_record[folder]]
        opened = filter(None, map(store.open, places))
        for standing in standings([each.ledger for each in opened], settings, reviews.of):
            if not (result := stored.get(key := standing.ledger.key)):
                continue
            now, then = compose(standing, settings).policy, result.policy
            to_mend += [f"{key[1]}: {key[0]}: {line}" for line in standing.hand.to_mend]
            if knows_settings and now.max_score != then.max_score:
                unmet[key] = path
            elif now.hand_marks != then.hand_marks:
                unmet[key] = store.folder / "reviews"
            elif knows_settings and now.score != then.score:
                review = standing.hand.review
                unmet[key] = store.folder / "reviews" if review.decisions else path
    if unmet:
        raise GraderError(
            f"{unmet[min(unmet)]} has changed the mark of {' '.join(min(unmet))} since grading. "
            f"First run: grader grade --out {store.folder}"
        )
    return to_mend
