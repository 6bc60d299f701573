"""Tries single edits of the student's own code, the likeliest places first."""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from grader.grading.finding.additions import additions
from grader.grading.finding.bench import OutOfWork, Wrong
from grader.grading.finding.changes import changes
from grader.grading.finding.edits import Edit, Editor
from grader.grading.finding.failure import Failure
from grader.grading.finding.listing import Step
from grader.grading.finding.tracing import as_array
from grader.grading.finding.values import Suspect

# No right answer needs these undone, so they are the slip wherever else a change would serve.
CERTAIN = ("integer_division", "xor_for_power", "keepdims", "repeats")
CLEAREST = (*CERTAIN, "axis", "sign", "literal", "bracket")  # of several hits in one step
NEARBY_RUNS = 60  # for checking a hit, once the search has had its share
Try = Sequence[Edit]
EditsOf = Callable[[Step], list[Edit]]


@dataclass
class Hit:
    edits: Try
    left: Wrong  # what is still wrong with it
    restores: bool  # it turns a value that no right answer has into one that some do

    @property
    def step(self) -> Step:
        return self.edits[0].step

    @property
    def is_on_a_copy(self) -> bool:
        return isinstance(self.step.value, ast.Name) and bool(self.step.targets)


class Repairs:
    def __init__(self, failure: Failure) -> None:
        self.failure, self.bench = failure, failure.bench
        self.suspect = Suspect(failure)
        self.hits: list[Hit] = []
        self.tried: set[tuple[Edit, ...]] = set()
        functions = [name for listing in failure.listings for name in listing.functions]
        editor = cache(lambda step: Editor(step, failure.trace, functions))
        self.written: EditsOf = cache(lambda step: _plainest_first(changes(editor(step))))
        self.added: EditsOf = cache(lambda step: _plainest_first(additions(editor(step))))

    def likeliest(self) -> tuple[Hit | None, list[Edit]]:
        """The hit, and the edits on other lines that are just as likely."""
        with suppress(OutOfWork):
            self._search()
        if not self.hits:
            return None, []
        # Of a step's hits, the plainest; of steps whose values are all right, the last.
        self.hits.sort(
            key=lambda hit: (hit.edits[0].sort not in CLEAREST, -self.failure.ran.index(hit.step))
        )
        best = max(self.hits, key=self._likelihood)
        alike = [hit for hit in self.hits if self._likelihood(hit) == self._likelihood(best)]
        if best.edits[0].adds:
            elsewhere = self._same_addition_nearby(best)
            # A change to what is written is likelier, and `u = dy` has probably lost something.
            if plainer := [hit for hit in elsewhere if not hit.edits[0].adds or hit.is_on_a_copy]:
                best, alike = plainer[0], plainer
            else:
                alike += elsewhere
        steps = {edit.step for edit in best.edits}
        rivals = {hit.step: hit.edits[0] for hit in alike if hit.step not in steps}
        # Where the values are still right, anything put in may only make up for a later slip.
        is_guess = (best.edits[0].adds and not best.is_on_a_copy) or len(best.edits) > 1
        if is_guess and not self.failure.departs(best.step):
            for step in self.failure.first[:1]:
                rivals.setdefault(step, Edit(step, step.value, "formula", ()))
        return best, list(rivals.values())

    def _same_addition_nearby(self, best: Hit) -> list[Hit]:
        """What is missing from a step may as well be missing from the one before or after it."""
        failure, sort = self.failure, best.edits[0].sort
        near = failure.makers(best.step)
        # A helper's result seldom needs mending, so there anything nearby is as likely.
        if is_call := isinstance(getattr(best.edits[0].node, "func", None), ast.Name):
            near += [step for step in failure.ran if best.step in failure.makers(step)]
        near = [step for step in near if step.function == best.step.function and sort != "spread"]
        self.bench.work = max(self.bench.work, NEARBY_RUNS * self.bench.cost)
        found = []
        with suppress(OutOfWork):
            for step in near:
                self._try([e] for e in (*self.written(step), *self.added(step)) if e.sort == sort)
            for hit in self.hits:
                is_same = hit.step in near and (hit.left, hit.edits[0].sort) == (best.left, sort)
                if is_same and (is_call or self._gives_a_right_value(hit.edits)):
                    found.append(hit)
        return found

    def _likelihood(self, hit: Hit) -> tuple[int, ...]:
        edit = hit.edits[0]
        return (
            -len(hit.left),
            edit.sort in CERTAIN,
            hit.step.function not in self.bench.cleared,
            self._mends_a_count(hit),
            hit.restores and self.failure.starts_from_known(hit.step),
            # Downstream of a wrong value, an edit that restores none may only make up for it.
            hit.restores
            or not self.failure.departs(hit.step)
            or self.failure.starts_from_known(hit.step),
            not edit.adds,
            -len(hit.edits),
            self.failure.departs(hit.step),
            # `u = dy` has probably lost something, but `return dx` only hands a value on.
            isinstance(hit.step.value, ast.Name) * (1 if hit.step.targets else -1),
        )

    def _mends_a_count(self, hit: Hit) -> bool:
        """A count that can be mended where it is made is wrong there, and not where it is used."""
        return self._makes_a_count(hit.step) and not hit.edits[0].adds

    def _makes_a_count(self, step: Step) -> bool:
        if any(type(getattr(part, "value", None)) is int for part in step.results):
            return bool(step.targets)  # a literal, such as a counter's start in a dict
        values = map(self.failure.trace.first, step.results)
        return bool(step.targets) and all(
            value is not None and value.dtype.kind == "i" and not value.ndim for value in values
        )

    def _search(self) -> None:
        failure, first = self.failure, self.failure.first[:1]
        steps, written = failure.by_suspicion, self.written
        # The search widens: the first step to depart, what feeds it, and then the rest.
        checked = {*self.bench.exercise.partners, *self.bench.cleared}  # by other exercises
        counts = [s for s in steps if self._makes_a_count(s) and s.function not in checked]
        self._settles(failure.carriers, written, together=True)
        if self._settles(early := [*first, *counts], written):
            return
        early += [*failure.first[1:2], *(maker for step in first for maker in failure.makers(step))]
        early += failure.makers(failure.raised_in) if failure.raised_in else []
        if self._settles(early, written, together=True):
            return
        if self._settles([*first, *counts], self.added):
            return
        if suspect := self.suspect.step:
            steps = [suspect, *failure.makers(suspect)]
        self._settles(steps, written, together=True)
        if all(hit.left for hit in self.hits):
            for step in steps:
                if self._settles([step], self.added):
                    return
            self._settles(steps, self.added, together=True)

    def _settles(self, steps: list[Step], edits_of: EditsOf, together: bool = False) -> bool:
        """Tries these steps' edits: each alone, and with `together` also with its twins."""
        for step in steps:
            self._try([edit] for edit in edits_of(step))
        if together:
            wider = dict.fromkeys([*steps, *filter(self.failure.departs, self.failure.ran)])
            everywhere = [edit for step in wider for edit in edits_of(step)]
            self._try(self._twins(everywhere, [edit for step in steps for edit in edits_of(step)]))
        return self._is_settled()

    def _is_settled(self) -> bool:
        """Whether a hit mends all that it could, at the very place where the values depart."""
        goal = self.failure.goal
        return any(hit.restores and all(name != goal for _, name in hit.left) for hit in self.hits)

    def _twins(self, edits: list[Edit], among: list[Edit]) -> Iterator[Try]:
        """The same edit wherever it fits, only where values depart, and within one step."""
        groups: dict[str, list[Edit]] = defaultdict(list)
        for edit in edits:
            for key in edit.twins:
                groups[key].append(edit)
        ran = self.failure.ran
        for key in dict.fromkeys(key for edit in among for key in edit.twins):
            group = sorted(groups[key], key=lambda edit: ran.index(edit.step))
            departing = [edit for edit in group if self.failure.departs(edit.step)]
            by_step = (list(own) for _, own in groupby(departing, lambda edit: edit.step))
            yield from (part for part in (group, departing, *by_step) if len(part) > 1)

    def _try(self, tries: Iterable[Try]) -> None:
        """A hit mends the first wrong output on every case of its sort, and spoils nothing."""
        failure = self.failure
        for edits in tries:
            if tuple(edits) in self.tried or all(
                e.node in failure.idle_parts(e.step) for e in edits
            ):
                continue
            self.tried.add(tuple(edits))
            if not self.bench.apply(edits) or self.bench.wrong(failure.probe, [failure.goal]):
                continue
            left = self.bench.all_wrong(at_most=failure.wrong)
            mended = (case for case in self.bench.exercise.cases if case.role == "ordinary")
            if left < failure.wrong and all((case, failure.goal) not in left for case in mended):
                self.hits.append(hit := Hit(edits, left, self._restores(edits)))
                if hit.restores and not left and [hit.step] == failure.first[:1]:
                    return  # no later edit of this step could be likelier

    def _restores(self, edits: Try) -> bool:
        step = edits[0].step
        if not self.failure.departs(step):
            return False
        if step.changed or not isinstance(edits[0].node, ast.expr):
            return True
        return self._gives_a_right_value(edits)

    def _gives_a_right_value(self, edits: Try) -> bool:
        value = self.bench.value_of(edits[0].step, edits, self.failure.probe)
        parts = value if isinstance(value, tuple | list) else [value]
        return all(self.failure.is_right_value(as_array(part)) for part in parts)


def _plainest_first(found: Iterable[Edit]) -> list[Edit]:
    """And then the sorts with the fewest edits, or a long list of sizes could use up the work."""
    edits = list(found)
    many = Counter(edit.sort for edit in edits)
    return sorted(
        edits, key=lambda e: (e.sort not in CERTAIN, e.adds, e.sort not in CLEAREST, many[e.sort])
    )
