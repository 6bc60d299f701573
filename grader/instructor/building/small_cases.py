"""Small versions of the public cases, for `--explain`. They carry no marks.

They make a suite of their own, so that no check ever builds or loads them. What only pictures need
is kept there too.
"""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from grader.grading.outputs import named_outputs
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.shrinking import Sizes, cut, ladder, shortened, traits
from grader.kinds.backward import Backward, direction, slopes
from grader.kinds.function import Function, call_with
from grader.suite.data import STANDARD, Case, Exercise, Suite, Targets, norm
from grader.suite.inputs import Array, Inputs, arrays_in, entries
from grader.worker import wire
from grader.worker.modules import run_source

PICKS = 3  # choices of which entries to keep, since the one that matters may be anywhere
MOST_ENTRIES = 400
FAINT = 0.02  # an output that falls to this share of its usual size has become a special case
STEP, SLACK = 1e-6, 1e-3  # of the central differences and the invariants


def build_small_suite(blueprint: Blueprint, public: Suite) -> Suite:
    suite = blueprint.outline()
    specs = blueprint.assignment.exercises
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        for spec, exercise, small in zip(specs, public.exercises, suite.exercises, strict=True):
            small.details = dict(slopes=_slopes(spec, exercise))
            for case in exercise.cases if spec.is_entrywise else ():
                small.cases += _Shrinker(blueprint, public, spec, exercise, case).small_cases()
    return suite


def _slopes(spec: Function, exercise: Exercise) -> dict[str, dict[str, Array]]:
    """For `grader plot`: central differences at many step sizes, by case and output."""
    if not isinstance(spec, Backward) or spec.is_statistical:
        return {}
    return {
        case.name: {
            name: slopes(*objective)
            for name in exercise.weights
            if (objective := spec.objective(case.inputs, name))
        }
        for case in exercise.cases
        if case.role != "large" and _is_true_gradient(spec, case)
    }


def _is_true_gradient(spec: Function, case: Case) -> bool:
    makers = (maker for maker in (*spec.cases, *spec.hard) if maker.__name__ == case.name)
    return all(getattr(maker, "gradcheck", True) for maker in makers)


class _Shrinker:
    def __init__(
        self, blueprint: Blueprint, suite: Suite, spec: Function, exercise: Exercise, case: Case
    ) -> None:
        self.suite, self.spec, self.exercise, self.case = suite, spec, exercise, case
        self.support = exercise.harness and run_source(
            suite.worker_support, solution=run_source(suite.given)
        )
        self.modules = {version.convention: version.module for version in blueprint.right_versions}
        # What follows from the other inputs is never cut, but worked out again.
        derived = call_with(spec.derive, case.inputs) if spec.derive else {}
        self.drawn = {name: value for name, value in case.inputs.items() if name not in derived}
        self.traits = traits(self.drawn)

    def small_cases(self) -> Iterator[Case]:
        whole = {size: size for array in arrays_in(self.drawn) for size in array.shape}
        rungs = [sizes for sizes in ladder(self.drawn, self._works) if sizes != whole]
        cuts = [cut(self.drawn, sizes, pick) for sizes in rungs for pick in range(PICKS)]
        number = 0
        for inputs in (*cuts, self.drawn):
            if entries(inputs) > MOST_ENTRIES:
                continue
            cases = (self._case(option, is_final=True) for option in (shortened(inputs), inputs))
            if case := next(filter(None, cases), None):
                number += 1
                yield replace(case, name=f"{self.case.name}/{number}")

    def _works(self, sizes: Sizes) -> bool:
        cuts = (cut(self.drawn, sizes, pick) for pick in range(PICKS))
        return any(self._case(inputs, is_final=False) for inputs in cuts)

    def _case(self, drawn: Inputs, is_final: bool) -> Case | None:
        """A case with its expected outputs, unless anything suggests that the inputs are bad."""
        if self.traits and not self.traits <= traits(drawn):
            return None
        old, fits = self.case, self.spec.has_its_shapes
        if fits and fits(self.drawn) and not fits(drawn):  # broadcasting may hide this
            return None
        try:
            inputs = self.spec.refitted(self.spec.with_derived(drawn))
            case = Case(
                old.name, old.description, old.role, inputs, old.arguments, old.tolerance, old.floor
            )
            returned, case.expected[STANDARD] = self._solve(case, STANDARD)
            values = {name: t.value for name, t in case.expected[STANDARD].items() if t}
            if not (self._is_typical(values) and self._invariants_hold(inputs, values, returned)):
                return None
            if is_final:
                if not self._gradients_agree(case, values):
                    return None
                for convention in list(old.expected)[1:]:
                    case.expected[convention] = self._solve(case, convention)[1]
        except Exception:  # the spec's code and the solution may refuse bad inputs in any way
            return None
        return case

    def _solve(self, case: Case, convention: str) -> tuple[Any, Targets]:
        call = copy.deepcopy(self.exercise.call(case))
        returned = wire.loads(
            wire.encode(self.exercise.run(self.modules[convention], self.support, call))
        )
        named = named_outputs(self.suite, self.exercise, case, returned)
        return returned, {
            name: self.spec.target(case, name, np.asarray_chkfinite(value, float))
            for name, value in self.spec.reference(case, named).items()
        }

    def _is_typical(self, values: dict[str, Array]) -> bool:
        """A row of two entries, once normalised, has no gradient to speak of."""
        for name, target in self.case.expected[STANDARD].items():
            assert target is not None
            usual = np.abs(target.value).mean()
            if usual > 1e-6 * self.case.floor and not np.abs(values[name]).max() > FAINT * usual:
                return False
        return True

    def _invariants_hold(self, inputs: Inputs, values: dict[str, Array], returned: Any) -> bool:
        known = {**inputs, **values, "returned": returned}
        size = sum(map(norm, values.values())) + self.case.floor
        for invariant in self.exercise.invariants:
            if self.case.name in invariant.cases:
                function = getattr(self.suite.support, invariant.name)
                left, right, *allowed = function(*(known[name] for name in invariant.parameters))
                if not norm(np.subtract(left, right, dtype=float)) <= max([SLACK * size, *allowed]):
                    return False
        return True

    def _gradients_agree(self, case: Case, values: dict[str, Array]) -> bool:
        """They do not if, say, a cache has stopped being true to the other inputs."""
        if not _is_true_gradient(self.spec, case):
            return True
        names = list(values)
        for name in dict.fromkeys([names[0], names[-1]]):
            if objective := self.spec.objective(case.inputs, name):
                point, summands = objective
                nudge = STEP * direction(point.shape)
                rise = (summands(point + nudge) - summands(point - nudge)).sum() / 2
                allowed = SLACK * norm(nudge) * (norm(values[name]) + case.floor)
                if not abs(rise - np.vdot(values[name], nudge)) <= allowed:
                    return False
        return True
