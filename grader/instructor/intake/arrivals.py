"""Finds the attempts in a download, and puts their files on record."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import cache
from posixpath import basename

from grader.errors import Unreadable
from grader.files import digest
from grader.instructor.course.catalog import Course
from grader.instructor.course.settings import YEARS
from grader.instructor.intake.documents import documents_in, named_after
from grader.instructor.intake.download import HandIn, Piece
from grader.instructor.marks.attempts import Absence, Attempt, KeptDocument, attempt_id
from grader.submission.candidates import (
    SubmittedFile,
    answer_files,
    assignment_of,
    is_named,
    relevant_files,
)
from grader.submission.folders import Collector

EARLIEST = datetime.min.replace(tzinfo=timezone.utc)


@dataclass
class Arrival:
    """What a download holds for one student."""

    name: str = ""
    group: str = ""
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)  # by assignment
    absence: Absence = Absence()  # for the other assignments
    # By assignment, or under None if nothing tells which one they are for.
    documents: dict[str | None, list[KeptDocument]] = field(default_factory=dict)


@dataclass
class Upload:
    """Files that were handed in together."""

    submitted_at: datetime | None
    marked_late: bool
    files: list[SubmittedFile] = field(default_factory=list)


def moment_of(text: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat((text or "").replace("Z", "+00:00"))
    except ValueError:  # a commit can claim any date at all
        return None
    return moment if moment.tzinfo and moment.year in YEARS else None


class Intake:
    def __init__(
        self, course: Course, names: list[str], keep_file: Callable[[bytes], str], now: datetime
    ) -> None:
        self.all_names, self.keep_file, self.now = course.all_names, keep_file, now
        self.names, self.functions = names, cache(course.functions)
        self.arrivals: dict[str, Arrival] = defaultdict(Arrival)  # by student
        self.handed_in: set[str] = set()  # assignments, whether to be graded or not

    def read(self, hand_in: HandIn) -> None:
        arrival = self.arrivals[hand_in.student]
        arrival.name, arrival.group = hand_in.name or arrival.name, hand_in.group or arrival.group
        try:
            collector = hand_in.collect()
        except Unreadable as problem:
            arrival.absence = Absence(refusal=str(problem))
            return
        except Exception as error:  # whatever it is, it concerns this student alone
            arrival.absence = Absence(failure=f"The grader could not read this submission: {error}")
            return
        files = collector.files
        named = {file.name: assignment_of(file.name, self.all_names) for file in files}
        self.handed_in.update(filter(None, named.values()))
        # A file with one assignment's very name answers no other, which saves searching it.
        is_clear = all(name and is_named(path, name) for path, name in named.items())
        uploads, found = _uploads(hand_in, collector.with_data), False
        everything = digest(*(part for file in files for part in (file.name, file.data)))
        for name in self.names:
            if name in named.values() or not is_clear:
                for attempt in self._attempts(name, hand_in, uploads, everything):
                    arrival.attempts.setdefault(name, []).append(attempt)
                    found = True
        self._keep_documents(hand_in, collector, arrival)
        if hand_in.failure:
            arrival.absence = Absence(failure=hand_in.failure)
        elif not found and arrival.absence == Absence():
            strays = [*(file.name for file in files), *collector.others]
            arrival.absence = Absence(strays=tuple(strays[:5]))

    def _keep_documents(self, hand_in: HandIn, collector: Collector, arrival: Arrival) -> None:
        answers = {name for own in arrival.attempts.values() for one in own for name in one.files}
        for path, data in documents_in(collector, answers):
            if (named := named_after(path, self.all_names)) and named not in self.names:
                continue
            piece = _piece_of(hand_in, path)
            owners: list[str | None] = [named] if named else [*arrival.attempts]
            kept = "" if data is None else self.keep_file(data)
            time, is_shared = moment_of(piece.submitted_at), len(owners) > 1
            document = KeptDocument(path, kept, time, piece.marked_late, is_shared)
            for owner in owners or [None]:
                arrival.documents.setdefault(owner, []).append(document)

    def _attempts(
        self, name: str, hand_in: HandIn, uploads: list[Upload], everything: str
    ) -> Iterator[Attempt]:
        """One for each upload that brings an answer, or a file that the answer lacked."""
        answers: list[SubmittedFile] = []
        helpers: list[SubmittedFile] = []
        for upload in uploads:
            own = answer_files(upload.files, name, self.all_names, self.functions(name))
            if not own and not answers and upload is uploads[-1]:
                return
            had = {basename(file.name) for file in helpers}
            answers = own or answers
            helpers += [file for file in upload.files if file not in own]
            needed = relevant_files([*answers, *helpers], answers)
            if not own and all(basename(f.name) in had for f in needed if f not in answers):
                continue
            files = {file.name: self.keep_file(file.data) for file in needed}
            work = digest(*(part for pair in sorted(files.items()) for part in pair))
            dated = hand_in.last_changed
            yield Attempt(
                attempt_id(work, upload.submitted_at, hand_in.commit),
                work,
                files,
                everything,
                self.now,
                submitted_at=upload.submitted_at,
                marked_late=upload.marked_late,
                commit=hand_in.commit,
                committed_at=moment_of(dated(list(files))) if dated else None,
                group=hand_in.group,
                warning=_piece_of(hand_in, answers[0].name).warning,
            )


def _uploads(hand_in: HandIn, files: list[SubmittedFile]) -> list[Upload]:
    """From the earliest."""
    uploads: dict[tuple[str | None, bool], Upload] = {}
    for file in files:
        piece = _piece_of(hand_in, file.name)
        if (stamp := (piece.submitted_at, piece.marked_late)) not in uploads:
            uploads[stamp] = Upload(moment_of(piece.submitted_at), piece.marked_late)
        uploads[stamp].files.append(file)
    return sorted(uploads.values(), key=lambda up: (up.submitted_at or EARLIEST, up.marked_late))


def _piece_of(hand_in: HandIn, file: str) -> Piece:
    def closeness(piece: Piece) -> int:
        return len(piece.name) if f"{file}/".startswith(f"{piece.name}/") or not piece.name else -1

    return max(hand_in.pieces, key=closeness)
