"""The files in which a learner works on drills. No work in them is ever lost."""

from functools import cached_property
from pathlib import Path

from grader.drills import BACKWARD, NAME
from grader.drills.drill import Drill
from grader.drills.file import drill_file, read_drill
from grader.errors import Unreadable
from grader.files import digest, write_atomically
from grader.results import Judgement
from grader.student.practice import STATE
from grader.student.workspace import Workspace
from grader.submission.candidates import SubmittedFile, answer_files

USUAL = f"{NAME}.py"
SPARE = "practice.py"  # for when the usual one holds work that a course will mark


class DrillFile:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self.name, self.path = workspace, name, workspace.home / name
        self.exists = self.path.exists()
        self.data = self.path.read_bytes() if self.exists else b""
        self.drill: Drill | None = None
        self.problem = ""  # why it holds no drill
        try:
            self.drill = read_drill(name, self.data)
        except Unreadable as problem:
            self.problem = str(problem)

    @cached_property
    def holds_work(self) -> bool:
        """Anything at all that we did not write, be it only a comment."""
        written = drill_file(self.drill).encode() if self.drill else b""
        return self.data.split() != written.split()

    @cached_property
    def result(self) -> Judgement:
        """Of this file, whatever other drills lie beside it."""
        files = [file for file in self.workspace.files() if file.name != self.name]
        others = [f for f in files if not answer_files([f], NAME, (NAME,), [BACKWARD])]
        return self.workspace.check(NAME, [SubmittedFile(self.name, self.data), *others]).judgement

    @property
    def is_finished(self) -> bool:
        if not (self.drill and self.holds_work):
            return False
        return [exercise.status for exercise in self.result.exercises] == ["passed"]

    def replace_with(self, drill: Drill) -> Path | None:
        """Returns where the work that it held is now kept."""
        kept = None
        if self.holds_work:
            level = f"level{self.drill.level}" if self.drill else self.path.stem
            kept = self.workspace.home / STATE / "drills" / f"{level}-{digest(self.data)[:8]}.py"
            write_atomically(kept, self.data)
        write_atomically(self.path, drill_file(drill))
        for tally in (self.workspace.home / STATE).glob(f"hints-{NAME}-{BACKWARD}*"):
            tally.unlink()
        return kept
