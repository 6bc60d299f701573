"""Fetches every attempt, with its time, into a folder that `grade` reads."""

import re
from dataclasses import dataclass, field
from datetime import timezone
from pathlib import Path
from typing import Any

from grader import limits
from grader.errors import GraderError
from grader.files import write_atomically
from grader.instructor.canvas.client import Connection, Refused
from grader.instructor.course.settings import parse_moment
from grader.instructor.intake.documents import SUFFIXES
from grader.instructor.intake.layouts import canvas_pull
from grader.instructor.intake.layouts.canvas_pull import FILES, LIST, Attachment, Attempt
from grader.student.console import progress_bar
from grader.submission.folders import is_data, is_wanted


@dataclass
class Pulled:
    attempts: int = 0
    fetched: int = 0
    remarks: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def pull(canvas: Connection, assignments: list[Any], out: Path) -> Pulled:
    pulled, attempts = Pulled(), _earlier_attempts(canvas, out)
    urls: dict[int, str] = {}
    for assignment in assignments:
        submissions = canvas.submissions(assignment, "submission_history")
        with canvas.asking(f"read the submissions to {assignment.name}"):
            fresh = [a for s in submissions for a in _attempts(assignment.id, vars(s), urls)]
        attempts = [attempt for attempt in attempts if attempt.assignment != assignment.id] + fresh
        pulled.attempts += sum(attempt.submitted_at is not None for attempt in fresh)
        pulled.remarks += _own_deadlines(assignment, submissions)
    # The list goes first. `grade` then knows of each file that an interrupted pull lacks.
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(out / LIST, canvas_pull.to_json(canvas.course_url, attempts))
    wanted = {
        file.id: (attempt.student, file)
        for attempt in attempts
        for file in attempt.attachments
        if file.id in urls and _is_useful(file) and not _path(out, file).exists()
    }
    with progress_bar("Fetching", len(wanted)) as advance:
        for student, file in wanted.values():
            try:
                write_atomically(_path(out, file), _fetch(canvas, student, file, urls[file.id]))
                pulled.fetched += 1
            except Refused as refusal:
                pulled.failures.append(str(refusal))
            advance(1)
    return pulled


def _earlier_attempts(canvas: Connection, out: Path) -> list[Attempt]:
    if not (out / LIST).exists():
        if out.exists() and any(p.name != FILES and p.name[0] != "." for p in out.iterdir()):
            raise GraderError(f"{out} holds other files. Give the pull a folder of its own.")
        return []
    course_url, attempts = canvas_pull.from_json((out / LIST).read_bytes())
    if course_url != canvas.course_url:
        raise GraderError(f"{out} holds a pull from {course_url}. Give this one another folder.")
    return attempts


def _attempts(assignment: int, submission: dict[str, Any], urls: dict[int, str]) -> list[Attempt]:
    """Adds to `urls`, which are not stored: each opens its file for anyone."""
    student = str(submission.get("user_id") or submission["anonymous_id"])
    name = (submission.get("user") or {}).get("name") or ""
    group = (submission.get("group") or {}).get("name") or ""
    current = {**submission, "attachments": [vars(file) for file in submission["attachments"]]}
    versions = [*(submission.get("submission_history") or []), current]
    attempts = {}
    for version in (version for version in versions if version.get("submitted_at")):
        time = parse_moment(version["submitted_at"], timezone.utc, "submitted_at").isoformat()
        files = []
        for file in version.get("attachments") or []:
            label = re.sub(r"[/\\]", "_", file.get("display_name") or file["filename"])
            files.append(Attachment(int(file["id"]), label, int(file.get("size") or 0)))
            urls[int(file["id"])] = file.get("url") or ""
        late = bool(version.get("late"))
        attempts[version.get("attempt"), time] = Attempt(
            assignment, student, name, group, time, late, files
        )
    return list(attempts.values()) or [Attempt(assignment, student, name, group, None, False, [])]


def _own_deadlines(assignment: Any, submissions: list[Any]) -> list[str]:
    usual = getattr(assignment, "due_at", None)
    own = [
        f"{getattr(submission, 'user_id', '?')} ({due})"
        for submission in submissions
        if (due := getattr(submission, "cached_due_date", None)) and due != usual
    ]
    if not usual or not own:
        return []
    return [
        f"{assignment.name}: these have their own deadlines in Canvas, which count only as "
        f"[[extensions]] in course.toml: {', '.join(own)}"
    ]


def _is_useful(file: Attachment) -> bool:
    is_code = is_wanted(file.name) and file.size <= limits.FILE_BYTES
    is_document = file.name.lower().endswith(SUFFIXES) and file.size <= limits.DOCUMENT_BYTES
    return is_code or is_document or is_data(file.name, file.size)


def _path(out: Path, file: Attachment) -> Path:
    """The name is only for people who look. The list holds the real one."""
    return out / FILES / str(file.id) / re.sub(r"^\W|[^\w. ()-]", "_", file.name[-50:])


def _fetch(canvas: Connection, student: str, file: Attachment, url: str) -> bytes:
    purpose = f"fetch {file.name} for {student}"
    if not url:
        raise Refused(f"Could not {purpose}. Canvas gives no address for it.")
    with canvas.asking(purpose):
        data: bytes = canvas.requester.request("GET", _url=url).content
    if file.size and len(data) != file.size:
        raise Refused(f"Could not {purpose}. It came with {len(data)} of {file.size} bytes.")
    return data
