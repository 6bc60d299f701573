"""What follows a check: where the student stands, what the course says, and what to do next."""

from collections.abc import Iterator, Sequence

from grader.feedback import FrontEnd
from grader.records import dataclass
from grader.results import Judgement
from grader.student.corrections import outdated
from grader.student.workspace import Workspace
from grader.suite.shelf import Listing
from grader.text import number


def call(front_end: FrontEnd, action: str, *names: str, hidden: bool = False) -> str:
    """What to type."""
    if front_end == "terminal":
        return " ".join(["grader", action, *names]) + (" --hidden" if hidden else "")
    arguments = ", ".join(f'"{name}"' for name in names)
    return f"{action}({arguments}{', hidden=True' if hidden else ''})"


def _totals(results: Sequence[Judgement]) -> tuple[str, str]:
    earned = sum(result.score or 0 for result in results)
    return number(earned), number(sum(result.max_score for result in results))


def standing(results: Sequence[Judgement]) -> str:
    earned, total = _totals(results)
    return (
        f"Public checks: {earned} of {total} points. Your mark comes from hidden checks of the "
        f"same kinds: {total} hidden points are still to be decided."
    )


@dataclass
class Advice:
    workspace: Workspace
    front_end: FrontEnd = "terminal"
    hidden: bool = False  # the results are from the hidden checks too

    def standing(self, results: Sequence[Judgement]) -> str:
        if not self.workspace.shelf.is_for_study:
            return standing(results)
        earned, total = _totals(results)
        if self.hidden:
            return f"Your mark, from the public and the hidden checks: {earned} of {total} points."
        if not any(result.score for result in results):
            return f"Public checks: {earned} of {total} points."
        names = [results[0].assignment] if len(results) == 1 else []
        mark = call(self.front_end, "check", *names, hidden=True)
        return f"Public checks: {earned} of {total} points. For your mark, run: {mark}"

    def listed(self, name: str) -> str:
        """The course's points and due date, as in "worth 20 points, due ...", if it sets any."""
        listing = self.workspace.shelf.listing(name)
        if listing == Listing():
            return ""
        parts = [f"worth {number(listing.worth(self.workspace.suite(name)))} points"]
        if listing.dropped:
            parts.append(f"not counting {' or '.join(listing.dropped)}")
        if listing.due:
            parts.append(f"due {listing.due}")
        return ", ".join(parts)

    def lesson(self, name: str) -> str:
        handout = self.workspace.home / "handouts" / f"{name}.md"
        if not handout.is_file():
            return ""
        if not (self.workspace.home / "notebooks" / f"{name}.ipynb").is_file():
            return f"The lesson is in handouts/{name}.md."
        return f"The lesson is in handouts/{name}.md, and in notebooks/{name}.ipynb."

    def closing(self, result: Judgement) -> list[str]:
        """The lines under one assignment's result."""
        if self.workspace.shelf.is_for_practice:
            return ["This is practice. Once it is right, `grader drill` sets the next one."]
        name, lines = result.assignment, [self.standing([result])]
        if listed := self.listed(name):
            lines.append(f"In your course, {name} is {listed}.")
        if self.front_end == "terminal":  # a notebook has these under each exercise
            lines += self._next_steps(result)
        return lines

    def _next_steps(self, result: Judgement) -> Iterator[str]:
        passed = [exercise.name for exercise in result.exercises if exercise.status == "passed"]
        if passed and (offer := self.walkthrough(result.assignment, passed[-1])):
            yield offer
        if not self.workspace.shelf.is_for_study:
            return
        if left := [exercise.name for exercise in result.exercises if exercise.name not in passed]:
            hint = call(self.front_end, "hint", result.assignment, left[0])
            yield f"Next: {left[0]}. If you are stuck, run: {hint}"
        else:
            yield "For the next assignment, run: grader check"

    def walkthrough(self, name: str, passed: str) -> str:
        if passed not in self.workspace.shelf.walkthroughs(name):
            return ""
        walkthrough = call(self.front_end, "walkthrough", name, passed)
        return f"To compare your working with ours, run: {walkthrough}"

    def corrections(self, result: Judgement) -> list[tuple[str, str]]:
        """For each piece of given code that is out of date, a notice and the code to put there."""
        suite = self.workspace.suite(result.assignment)
        return [
            (
                f"The course has corrected the given code of {name}, and the copy in "
                f"{result.file} differs from it. Replace yours with this:",
                code,
            )
            for name, code in outdated(
                result, suite.given, self.workspace.shelf.corrected(suite)
            ).items()
        ]
