"""What is said about one exercise. It stays data until a front end puts it into words."""

from dataclasses import field
from typing import Any, Literal

from grader.records import dataclass

ExerciseStatus = Literal[
    "passed", "failed", "not_started", "error", "timeout", "out_of_memory", "forbidden"
]
CheckStatus = Literal["passed", "failed", "skipped"]
FrontEnd = Literal["terminal", "notebook", "site"]
STILL_TO_COME = "The long run of {2:,} steps is still to come."
FOLLOWS = (
    '"follows" means that the step is worked correctly from an earlier one that is wrong. '
    "It keeps its marks, so mend the first wrong step."
)
HOW_TO = {
    ("explain", "terminal"): "For a small failing case, run: grader check {0} --explain {1}",
    ("explain", "notebook"): 'For a small failing case, run: explain("{0}", "{1}")',
    ("train", "terminal"): STILL_TO_COME + " Try it with: grader train {0}",
    ("train", "notebook"): STILL_TO_COME + ' Try it with: train("{0}")',
    ("explain", "site"): "To follow your values on a small case, choose Step through.",
    ("train", "site"): STILL_TO_COME + " Try it under Training.",
}


@dataclass
class Location:
    """A line of the student's code. In a notebook, lines count from the start of the cell."""

    file: str
    line: int
    cell: int | None = None

    def __str__(self) -> str:
        cell = f", cell {self.cell}" if self.cell else ""
        return f"{self.file}{cell}, line {self.line}"


@dataclass
class Check:
    name: str
    description: str
    status: CheckStatus
    score: float = 0.0
    max_score: float = 0.0
    message: str = ""


@dataclass(frozen=True)
class NearMiss:
    """Outputs that are wrong, but close to right. `grader.shares` says what they earn."""

    outputs: tuple[str, ...]  # none are named if it is all of them
    worth: float
    checked: float  # what their checks give
    mended: float  # what they would earn without the slips
    slips: tuple[str, ...]  # a diagnosis for each
    spec_shares: dict[str, float] = field(default_factory=dict)
    is_at_edge: bool = False  # they are right on the ordinary cases
    follows: str = ""  # an exercise that this one calls
    inherited: tuple[str, ...] = ()  # the slips that lie in that exercise
    credit: float = 0.0  # the points on top of `checked`, under the shares in force


@dataclass(frozen=True)
class Cause:
    id: str
    summary: str  # the same for everyone who makes this mistake
    text: str  # for this student; empty if the rest of the feedback says it


@dataclass(frozen=True)
class Excerpt:
    """A line of the student's code, with a part of it marked."""

    line: str
    start: int
    end: int

    @property
    def parts(self) -> tuple[str, str, str]:
        return self.line[: self.start], self.line[self.start : self.end], self.line[self.end :]

    def __str__(self) -> str:
        return f"{self.line}\n{' ' * self.start}{'^' * (self.end - self.start)}"


@dataclass(frozen=True)
class Upstream:
    """Another exercise, which this one relies on and which does not pass."""

    name: str
    is_written: bool
    is_only_cause: bool = False


@dataclass(frozen=True)
class NextStep:
    action: Literal["explain", "train"]
    assignment: str
    exercise: str
    steps: int = 0  # of the run to train


@dataclass(frozen=True)
class Feedback:
    symptom: str = ""  # what was seen to be wrong
    causes: tuple[Cause, ...] = ()
    unexplained: str = ""  # a wrong output that the causes do not account for
    clues: tuple[str, ...] = ()  # worth saying where there is no cause
    is_cause_unknown: bool = False
    upstream: Upstream | None = None
    next_step: NextStep | None = None

    def words(self, front_end: FrontEnd = "terminal") -> str:
        lines = []
        if self.upstream:
            state = "fails its own checks" if self.upstream.is_written else "is not written yet"
            lines.append(f"This relies on {self.upstream.name}, which {state}. Start there.")
            if self.upstream.is_only_cause:
                lines[-1] += " This function is wrong only because of that."
        lines += [cause.text for cause in self.causes]
        if self.unexplained:  # so that nobody takes one mistake's numbers as evidence for another
            lines.append(
                f"That may not be all: it does not account for what is wrong in {self.unexplained}."
            )
        lines += [self.symptom, *self.clues]
        last = ["Cause unknown."] if self.is_cause_unknown else []
        if step := self.next_step:
            how = HOW_TO[step.action, front_end]
            last.append(how.format(step.assignment, step.exercise, step.steps))
        return "\n".join(filter(None, [*lines, " ".join(last)]))


@dataclass
class ExerciseResult:
    name: str
    status: ExerciseStatus
    score: float
    max_score: float
    feedback: Feedback = Feedback()
    checks: list[Check] = field(default_factory=list)
    caused_by: str | None = None  # the exercise at the start of the chain that this one relies on
    location: Location | None = None
    excerpt: Excerpt | None = None  # of that line, where it is the one that went wrong
    notes: list[str] = field(default_factory=list)
    printed: str = ""  # on public cases only
    steps: dict[str, str] = field(default_factory=dict)  # stepwise exercises: step -> verdict
    near_misses: list[NearMiss] = field(default_factory=list)
    wrong_outputs: str | None = None  # equal for answers with the same ones on the public cases

    @property
    def message(self) -> str:
        return self.feedback.words()

    @property
    def in_full(self) -> str:
        """The message and its place, for where there is only plain text."""
        shown = (self.location, self.excerpt, self.message)
        return "\n".join(str(part) for part in (shown if self.excerpt else shown[::-1]) if part)

    @property
    def diagnoses(self) -> list[str]:
        return list(dict.fromkeys(cause.id for cause in self.feedback.causes))

    @property
    def diagnosis(self) -> str | None:
        return next(iter(self.diagnoses), None)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {n: getattr(self, n) for n in ("diagnosis", "message", "diagnoses")}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "ExerciseResult":
        import msgspec

        # An earlier release kept only the words.
        causes = [Cause(id, "", "") for id in fields["diagnoses"]]
        worded = dict(symptom=fields["message"], causes=causes)
        return msgspec.convert({"feedback": worded} | fields, cls)
