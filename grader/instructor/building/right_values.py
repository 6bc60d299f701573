"""Every value that right answers work out on the public cases, for finding a wrong one's line."""

import ast
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grader.grading.finding.listing import Listing
from grader.grading.finding.tracing import Trace, fingerprint
from grader.kinds.function import kind_of
from grader.suite.data import STANDARD, Case, Exercise
from grader.suite.inputs import float_arrays
from grader.worker import wire
from grader.worker.modules import run_source

CASES_WITH_VALUES = 2  # the others keep only fingerprints


class RightAnswers:
    def __init__(self, sources: Sequence[str], given: str) -> None:
        self.trace, self.modules = Trace(), []
        for source in sources:
            traced = self.trace.instrumented(Listing(ast.unparse(ast.parse(source))))
            with contextlib.suppress(Exception):  # `verify` is what objects to a broken one
                self.modules.append(run_source(f"{given}\n{traced}", **self.trace.hooks))

    def record(
        self,
        exercise: Exercise,
        run: Callable[[Any, Case], Any],
        matter: Callable[[Case], list[str]],
    ) -> None:
        """`run` calls a module's answer on a case."""
        numbers = {key: str(number) for number, key in enumerate(self.trace.keys)}
        kept: dict[bytes, Any] = {}
        small = [case for case in exercise.cases if case.role in ("ordinary", "hard")]
        for position, case in enumerate(small):
            self.trace.clear()
            for module in self.modules:
                with contextlib.suppress(Exception):
                    run(module, kind_of(exercise).shortened(case))
            floats = {
                key: values
                for key, values in self.trace.values.items()
                if all(value is not None and value.dtype.kind == "f" for value in values)
            }
            if position == 0:
                kept = {
                    b"".join(v.tobytes() for v in values): key for key, values in floats.items()
                }
            arrays = [value for values in floats.values() for value in values]
            arrays += [target.value for target in case.expected[STANDARD].values() if target]
            arrays += [array for _, array in float_arrays(case.inputs)]
            distinct = {array.tobytes(): array for array in arrays}.values()
            has_values = position < CASES_WITH_VALUES and case.role == "ordinary"
            values = {numbers[key]: floats[key] for key in kept.values() if key in floats}
            stored = dict(
                fingerprints=np.array([fingerprint(array) for array in distinct]).reshape(-1, 4),
                values=wire.encode(values) if has_values else b"",
                matter=matter(case),
            )
            case.right_values = wire.encode(stored)  # packed, as right answers never need it
