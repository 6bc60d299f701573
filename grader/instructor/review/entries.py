"""What the lists need to know of each result. A term's ledgers would not fit in memory."""

from dataclasses import dataclass

from grader.feedback import ExerciseResult
from grader.files import digest
from grader.instructor.copies.submissions import lacks_traits
from grader.instructor.marks.class_tables import attempt_rows
from grader.instructor.marks.hand import Hand
from grader.instructor.marks.policy import Standing
from grader.instructor.marks.record import Place
from grader.instructor.marks.store import folder_name, row_of
from grader.instructor.reports.class_report import Row
from grader.results import Result


@dataclass(frozen=True, slots=True)
class Wrong:
    """How an answer fails. Those with the same `key` are marked together."""

    key: str
    has_outputs: bool  # else only the message is the same
    diagnoses: tuple[str, ...]
    summary: str
    score: float  # by the checks

    @classmethod
    def of(cls, exercise: ExerciseResult) -> "Wrong":
        feedback = exercise.feedback
        summary = " ".join(filter(None, (cause.summary for cause in feedback.causes)))
        return cls(
            exercise.wrong_outputs or digest(exercise.status, exercise.message)[:12],
            bool(exercise.wrong_outputs),
            tuple(exercise.diagnoses),
            summary or feedback.symptom or exercise.message,
            exercise.score,
        )


@dataclass(frozen=True, slots=True)
class Held:
    attempt: str
    raw_score: float | None
    sign: str  # why it seems late


@dataclass(slots=True, eq=False)
class Entry:
    place: Place
    row: Row
    hand: Hand
    version: str  # of the work
    code_version: str  # of the work without its documents
    has_work: bool
    held: list[Held]
    wrongs: dict[str, Wrong]  # by exercise
    attempts: list[list[object]]  # its rows of attempts.csv
    people: tuple[str, ...]
    lacks_traits: bool  # so it is left out of copy detection

    @classmethod
    def of(cls, standing: Standing, result: Result, people: tuple[str, ...]) -> "Entry":
        ledger, counted = standing.ledger, standing.counted
        waiting = standing.waiting if result.policy.held else []
        held = {m.attempt.id: Held(m.attempt.id, m.raw_score, m.late_sign) for m in waiting}
        wrongs = {
            exercise.name: Wrong.of(exercise)
            for exercise in (counted.judgement.exercises if counted else ())
            if exercise.status not in ("passed", "not_started")
            if exercise.name in result.judgement.worth
        }
        return cls(
            (folder_name(ledger.student), ledger.assignment),
            row_of(result),
            standing.hand,
            ledger.version(),
            ledger.version(with_documents=False),
            bool(standing.marks) or standing.hand_score is not None or bool(ledger.documents),
            list(held.values()),
            wrongs,
            attempt_rows(standing),
            people,
            lacks_traits(result.judgement),
        )

    @property
    def student(self) -> str:
        return self.row.student

    @property
    def assignment(self) -> str:
        return self.row.assignment

    def seen(self, item: str) -> str:
        """A form sends this back, so that nobody marks over what they have not seen."""
        lines = (line for each in self.hand.opinions.get(item, ()) for line in each.lines)
        return digest(self.version, *(cell for n in lines for cell in (n.marker, *n.cells)))[:8]
