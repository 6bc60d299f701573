"""The two requests that a worker understands."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def load_request(
    exercise: str,
    main: str,
    function: str,
    modules: bytes,
    libraries: Sequence[str] = (),
    given: str = "",
    support: str = "",
    unchanged: Sequence[str] = (),
    forbids: Sequence[str] = (),
) -> dict[str, Any]:
    """Run `modules` (marshalled code, by module name) and keep `main.function` for `exercise`.

    `given` is the stub's ready-made code and `support` the spec's harnesses. `unchanged` names
    the given functions that the student has left as they were.
    """
    return dict(
        exercise=exercise,
        main=main,
        function=function,
        modules=np.frombuffer(modules, np.uint8),
        libraries=list(libraries),
        given=given,
        support=support,
        unchanged=list(unchanged),
        forbids=list(forbids),
    )


def call_request(
    exercise: str,
    inputs: dict[str, Any],
    harness: str | None = None,
    helpers: Sequence[str] = (),
    watch: bool = False,
    guard: bool = True,
    measure_memory: bool = False,
) -> dict[str, Any]:
    """Call a loaded answer with the inputs in order, or hand it and them to a harness.

    `watch` looks for numerical differentiation, and `guard` inspects each tensor operation.
    """
    return dict(
        exercise=exercise,
        inputs=inputs,
        harness=harness,
        helpers=list(helpers),
        watch=watch,
        guard=guard,
        measure_memory=measure_memory,
    )
