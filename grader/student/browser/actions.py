"""What the page can ask for. Requests and replies are JSON."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.drills import LEVELS
from grader.drills import NAME as DRILL
from grader.drills.choosing import next_drill, weak_rules
from grader.drills.file import drill_file
from grader.drills.levels import make_drill
from grader.drills.rules import RULES
from grader.errors import GraderError
from grader.grading.grade import Graded
from grader.grading.lacking import BeyondWebAssembly
from grader.student.advice import Advice
from grader.student.browser.launcher import InlineLauncher, Interpreter, Watchdog
from grader.student.browser.presenting import Json, presented
from grader.student.browser.scripts import run_script
from grader.student.browser.uploads import uploaded_work
from grader.student.browser.workspace import PRACTICE, BrowserWorkspace, changed_notes, hold
from grader.student.drill_files import DrillFile
from grader.student.explain import literal, smallest_example
from grader.student.hints import hints_left, next_hints
from grader.student.practice import read_tries, write_tries
from grader.student.replay import replayed
from grader.student.training import CURVE_ROWS, Run
from grader.student.workspace import Workspace

INSTEAD = "Do without it here, or download your work and check it on your own machine."


class Checker:
    """`report` sends the page news of a request that is still going on."""

    def __init__(self, watchdog: Watchdog, report: Callable[[str], None]) -> None:
        launcher_for, self.report = partial(InlineLauncher, Interpreter(watchdog)), report
        self.course, self.practice = BrowserWorkspace(launcher_for), BrowserWorkspace(launcher_for)
        self.practice.practise()

    def answer(self, request: str) -> str:
        action, name, files, options = json.loads(request)
        hold(files)
        workspace, assignment = (self.practice, DRILL) if name == PRACTICE else (self.course, name)
        actions = Actions(workspace, assignment, f"{name}.py", self.report)
        try:
            reply = {"value": getattr(actions, action)(**options)}
        except BeyondWebAssembly as error:
            reply = {"refusal": f"{error.lack}, which a browser lacks. {INSTEAD}"}
        except GraderError as error:
            reply = {"refusal": str(error)}
        return json.dumps({**reply, "notes": changed_notes(files)})


@dataclass
class Actions:
    workspace: Workspace
    name: str  # of the assignment
    file: str
    report: Callable[[str], None]

    def _presented(self, graded: Graded) -> Json:
        return presented(graded.judgement, Advice(self.workspace).corrections(graded.judgement))

    def prepare(self) -> None:
        self.workspace.suite(self.name)

    def check(self) -> Json:
        return self._presented(self.workspace.check(self.name))

    def hint(self, exercise: str) -> Json:
        suite, graded = self.workspace.suite(self.name), self.workspace.check(self.name)
        own = (each.exercise for each in graded.evidence if each.exercise.name == exercise)
        wanted, home = next(own, suite.exercise(exercise)), self.workspace.home
        return dict(
            result=self._presented(graded),
            lines=next_hints(home, suite, wanted, graded).split("\n"),
            left=hints_left(home, suite, wanted),
        )

    def step_through(self, exercise: str) -> Json:
        graded = self.workspace.check(self.name)
        example = smallest_example(self.workspace, graded, exercise)
        function, case = example.evidence.exercise.name, example.trial.case
        inputs = (f"{n} = {literal(value, 0, len(n) + 3)}" for n, value in example.written.items())
        return dict(
            result=self._presented(graded),
            remarks=" ".join(example.remarks),
            inputs="\n".join(inputs),
            trace=replayed(self.workspace, graded, function, case.name, {}),
        )

    def run(self, experiment: str) -> Json:
        files, launcher = self.workspace.files(), self.workspace.launcher(self.name)
        return run_script(self.file, files, experiment, launcher)

    def train(self, steps: int) -> Json:
        graded = self.workspace.check(self.name)
        self.report(json.dumps({"result": self._presented(graded)}))
        evidence = next((e for e in graded.evidence if e.exercise.is_run), None)
        if not evidence:
            raise GraderError(graded.judgement.message)
        if graded.judgement.exercises[graded.evidence.index(evidence)].status != "passed":
            raise GraderError(f"Training can start once {evidence.exercise.function} is right.")
        run, started = Run(evidence, None, steps, seed=1), time.monotonic()
        self._report_point(run, 0, run.inputs["params"])
        for step, params in run.pieces_by_hand(self.workspace.launcher(self.name)):
            self._report_point(run, step, params)
        train, validation = run.losses(params, run.details["rows"])
        summary = (
            f"After {steps:,} steps in {time.monotonic() - started:.0f} s, the loss is "
            f"{train:.4f} in training and {validation:.4f} in validation."
        )
        return dict(summary=summary, samples=run.samples(params))

    def _report_point(self, run: Run, step: int, params: dict[str, Any]) -> None:
        self.report(json.dumps({"point": [step, *run.losses(params, CURVE_ROWS)]}))

    def new_drill(self, level: int, seed: str = "") -> Json:
        home, current = self.workspace.home, DrillFile(self.workspace, self.file)
        write_tries(home, tries := read_tries(home))  # from now on, checks are noted
        drill = make_drill(level, seed) if seed else next_drill(level, tries)
        about = f"A new drill on {LEVELS[level]}."
        if again := [RULES[rule].title for rule in weak_rules(tries) if rule in drill.rules]:
            about += f" It practises {'; '.join(again)}."
        replaces_work = current.holds_work
        current.replace_with(drill)  # for its hints to start again; the page decides about the text
        return dict(text=drill_file(drill), about=about, replaces_work=replaces_work)

    def drill_as_set(self) -> str:
        current = DrillFile(self.workspace, self.file)
        if not current.drill:
            raise GraderError("Your file no longer says which drill it is. Choose a new one.")
        return drill_file(current.drill)

    def read_upload(self, functions: dict[str, list[str]]) -> dict[str, str]:
        return uploaded_work(functions)
