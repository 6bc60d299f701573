"""A student's results in the terminal."""

import math
from collections.abc import Sequence

from grader.feedback import FOLLOWS, Excerpt, ExerciseResult
from grader.results import Judgement
from grader.shares import account
from grader.student.advice import Advice
from grader.student.console import paragraph, say, styled, terminal_width
from grader.text import number

COLOURS = {
    "passed": "green",
    "not_started": "dim",
    "right": "green",
    "follows": "cyan",
    "missing": "dim",
}
INDENT, GAP = 4, 3  # spaces before an exercise's details, and between columns


def _indented(text: str, style: str = "") -> None:
    paragraph(text, style, INDENT)


def _coloured(text: str, status: str) -> str:
    return styled(text, COLOURS.get(status, "bold red"))


def show_result(result: Judgement, advice: Advice) -> None:
    show_verdicts(result, advice.workspace.suite(result.assignment).title)
    if result.score is not None:
        say("", *advice.closing(result))
    _show_corrections(result, advice)


def show_verdicts(result: Judgement, title: str) -> None:
    source = ", ".join(filter(None, [result.file, result.problem]))
    print(styled(title, "bold"), styled(source, "dim"), sep="  ")
    for line in filter(None, [result.message, *result.notes]):
        _indented(line, "yellow")
    for exercise in result.exercises:
        show_exercise(exercise)


def show_exercise(exercise: ExerciseResult) -> None:
    status = _coloured(exercise.status.replace("_", " ").ljust(12), exercise.status)
    points = f"{number(exercise.score)}/{number(exercise.max_score)}"
    causes = f"  [{', '.join(exercise.diagnoses)}]" if exercise.diagnoses else ""
    print(f"{status} {styled(exercise.name, 'bold')}  {points}{styled(causes, 'magenta')}")
    if exercise.status == "not_started" and exercise.location:
        return
    if exercise.excerpt:
        _show_excerpt(exercise.excerpt, str(exercise.location))
    if exercise.message:
        _indented(exercise.message)
    if exercise.steps and exercise.status != "passed":
        _show_steps(exercise.steps)
    if exercise.location and not exercise.excerpt:
        _indented(str(exercise.location), "dim")
    for sentence in account(exercise):
        _indented(sentence, "dim")
    for note in exercise.notes:
        _indented(f"Note: {note}", "yellow")
    if exercise.printed.strip():
        _indented(f"It printed:\n{exercise.printed.rstrip()}", "dim")


def _show_excerpt(excerpt: Excerpt, place: str) -> None:
    _indented(place, "dim")
    line, marks = str(excerpt).rsplit("\n", 1)
    width = max(20, terminal_width() - 8)  # a long line is folded, each piece over its own marks
    for start in range(0, len(line), width):
        _indented(f"  {line[start : start + width]}")
        if under := marks[start : start + width].rstrip():
            _indented(f"  {under}", "bold red")


def _show_steps(steps: dict[str, str]) -> None:
    """In as many columns as fit, to be read downwards."""
    names, verdicts = max(map(len, steps)) + 1, max(map(len, steps.values())) + GAP
    cells = [
        name.ljust(names) + _coloured(verdict.ljust(verdicts), verdict)
        for name, verdict in steps.items()
    ]
    across = max(1, (terminal_width() - INDENT) // (names + verdicts))
    down = math.ceil(len(cells) / across)
    print()
    for row in range(down):
        print(" " * INDENT + "".join(cells[row::down]).rstrip())
    print()
    if "follows" in steps.values():
        _indented(FOLLOWS, "dim")


def _show_corrections(result: Judgement, advice: Advice) -> None:
    for notice, code in advice.corrections(result):
        paragraph(f"\n{notice}\n", "yellow")
        say(code)  # as it is, so that it can be pasted


def show_progress(results: Sequence[Judgement], advice: Advice) -> None:
    """One line for each assignment, then the exercise to work on next."""
    width = max(len(result.assignment) for result in results)
    for result in results:
        points = f"{number(result.score or 0):>5}/{number(result.max_score)}"
        line = f"{result.assignment:<{width}}  {_signs(result)}{points}"
        if listed := advice.listed(result.assignment):
            line += styled(f"  {listed}", "dim")
        print(line)
    paragraph("# passed   x not yet right   . not started\n", "dim")
    paragraph(advice.standing(results))
    if upcoming := next_exercise(results):
        result, exercise = upcoming
        paragraph(f"\nNext: {exercise.name}, in {result.file}")
        if exercise.status != "not_started":
            show_exercise(exercise)
        elif lesson := advice.lesson(result.assignment):
            paragraph(lesson)
        paragraph(f"Run `grader check {result.assignment}` as you go, and `grader hint` if stuck.")
    for result in results:
        if result.status in ("unreadable", "ambiguous"):
            paragraph(result.message, "red")
        if result.status == "missing" and advice.workspace.suite(result.assignment).setter:
            paragraph(str(advice.workspace.no_work(result.assignment)))
        _show_corrections(result, advice)


def _signs(result: Judgement, width: int = 12) -> str:
    if not result.exercises:
        state = "no file" if result.status == "missing" else result.status
        return styled(state.ljust(width), "dim")
    signs = {"passed": "#", "not_started": "."}
    shown = [_coloured(signs.get(each.status, "x"), each.status) for each in result.exercises]
    return "".join(shown) + " " * (width - len(shown))


def next_exercise(results: Sequence[Judgement]) -> tuple[Judgement, ExerciseResult] | None:
    """The first one that has been started and fails, else the first one still to do."""
    unfinished = [(r, e) for r in results for e in r.exercises if e.status != "passed"]
    return min(unfinished, key=lambda pair: pair[1].status == "not_started", default=None)
