"""The result record, from which every output is made."""

import json
from dataclasses import field
from typing import Any, Literal

from grader.errors import GraderError
from grader.feedback import ExerciseResult
from grader.records import dataclass

FORMAT = 1
JSON_FIELDS = """student assignment status score max_score exercise_points exercises message notes
file code raw_score penalty lateness override name submitted_at marked_late commit committed_at
warning doubt points due override_only review fingerprint group attempt held slip_days
hand_marks unmarked imported
""".split()  # noqa: SIM905

SubmissionStatus = Literal[
    "graded", "held", "unmarked", "missing", "unreadable", "ambiguous", "grader_error"
]


@dataclass(frozen=True)
class Judgement:
    """What the checks found in one answer. No deadline, points or override has a say in it."""

    status: SubmissionStatus
    worth: dict[str, float]  # each exercise's points
    exercises: list[ExerciseResult] = field(default_factory=list)
    message: str = ""
    notes: list[str] = field(default_factory=list)
    file: str | None = None
    code: list[tuple[int | None, str]] = field(default_factory=list)  # (cell, text)
    doubt: str = ""  # why the instructor should look
    assignment: str = ""
    imported: dict[str, list[tuple[int | None, str]]] = field(default_factory=dict)  # other files
    traits: str = ""  # for copy detection. Only the record keeps them, and no result
    long_runs: tuple[str, ...] = ()  # likewise: the keys of those that it counts as passed
    problem: str = ""  # which one the file set itself, where no two students should have the same

    @property
    def score(self) -> float | None:
        """Only a `graded` submission earns one."""
        if self.status != "graded":
            return None
        return round(sum(exercise.score for exercise in self.exercises), 2)

    @property
    def max_score(self) -> float:
        return round(sum(self.worth.values()), 2)  # as a score is, or 10/3 could never be reached

    @property
    def worked(self) -> bool:
        return any(exercise.status != "not_started" for exercise in self.exercises)

    @property
    def untouched(self) -> bool:
        return bool(self.exercises) and not self.worked

    def to_json(self) -> str:
        """As the result of no student in particular, under no policy."""
        points = self.max_score
        policy = Policy(self.status, self.score, points, points, raw_score=self.score)
        return Result("", self.assignment, self, Origin(), policy).to_json()


@dataclass(frozen=True)
class Origin:
    """Where and when the work came from."""

    name: str = ""
    group: str = ""  # its name, where the platform says that a group handed this in
    override_only: bool = False  # the student was in no download
    attempt: str | None = None  # the id of the attempt that counts
    submitted_at: str | None = None  # by the platform's clock
    marked_late: bool = False  # by a platform that gives no time
    commit: str | None = None
    committed_at: str | None = None  # by the student's own clock
    warning: str = ""  # from reading the download
    fingerprint: str = ""  # of the work, and of the checks that judged it


@dataclass(frozen=True)
class HandMark:
    """What the markers give for one item."""

    item: str
    kind: str  # "written", "exercise" or "adjust"
    points: float | None  # None until it is marked, or if there is only a comment
    max_points: float
    comment: str = ""


@dataclass(frozen=True)
class Policy:
    """What course.toml and the hand marks make of a judgement and its origin."""

    status: SubmissionStatus  # the judgement's, or `held` or `unmarked`
    score: float | None  # after the late penalty, or the manual override
    max_score: float
    exercise_points: float  # what the exercises add up to, before course.toml scales the total
    raw_score: float | None = None
    penalty: float = 0.0
    lateness: str = ""
    slip_days: int = 0  # spent on this assignment
    override: str | None = None  # the instructor's comment, when the score was set by hand
    points: float | None = None  # this and `due` are as course.toml last listed them
    due: str | None = None
    review: list[str] = field(default_factory=list)  # why the instructor should look
    held: str = ""  # why an attempt that could change the mark does not count yet
    hand_marks: list[HandMark] = field(default_factory=list)
    unmarked: str = ""  # why the mark waits for a marker; `raw_score` is what it has so far

    @property
    def written_points(self) -> float:
        return sum(mark.max_points for mark in self.hand_marks if mark.kind == "written")

    @property
    def is_by_hand(self) -> bool:
        """Whether a person gave any of the points."""
        return bool(self.override) or any(mark.points is not None for mark in self.hand_marks)


@dataclass(frozen=True)
class Result:
    """One student's result on one assignment. Its JSON is flat."""

    student: str
    assignment: str
    judgement: Judgement  # as the student is shown it, in which a dropped exercise is worth 0
    origin: Origin
    policy: Policy

    def to_json(self) -> str:
        flat = vars(self.judgement) | vars(self.origin) | vars(self.policy) | vars(self)
        flat["exercises"] = [exercise.as_json() for exercise in self.judgement.exercises]
        fields = {name: flat[name] for name in JSON_FIELDS}
        return json.dumps({"format": FORMAT, **fields}, default=vars, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Result":
        flat = json.loads(text)
        if (found := flat["format"]) != FORMAT:
            raise GraderError(f"A stored result has format {found}. Upgrade the grader to read it.")

        def part(kind: type, **changed: Any) -> Any:
            stored = {name: flat[name] for name in kind.__annotations__ if name in flat}
            return kind(**stored | changed)

        exercises = [ExerciseResult.from_json(entry) for entry in flat["exercises"]]
        worth = {exercise.name: exercise.max_score for exercise in exercises}
        judgement = part(
            Judgement,
            status=_status_of_judgement(flat),
            worth=worth or {"": flat["exercise_points"]},
            exercises=exercises,
            code=[tuple(cell) for cell in flat["code"]],
            imported={n: list(map(tuple, code)) for n, code in flat.get("imported", {}).items()},
        )
        policy = part(Policy, hand_marks=[HandMark(**mark) for mark in flat.get("hand_marks", ())])
        return cls(flat["student"], flat["assignment"], judgement, part(Origin), policy)


def _status_of_judgement(flat: dict[str, Any]) -> str:
    if flat["status"] in ("held", "unmarked"):
        return "graded" if flat["file"] or flat["exercises"] else "missing"
    return flat["status"]
