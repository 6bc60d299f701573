"""Pictures drawn from the student's own code."""

import inspect
import io
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from grader.checks.evidence import Evidence
from grader.checks.running import loading
from grader.grading import Graded
from grader.limits import Limits
from grader.sandbox.executor import Executor
from grader.suites.model import STANDARD, Suite


@dataclass
class Picture:
    name: str
    png: bytes | None  # None if it cannot be drawn yet
    reason: str = ""


def draw(name: str, caption: str, paint: Callable[[Figure], None]) -> Picture:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    figure.suptitle(textwrap.fill(" ".join(caption.split()), 105), fontsize=11)
    with np.errstate(all="ignore"):
        paint(figure)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100)
    return Picture(name, png.getvalue())


def pictures(suite: Suite, graded: Graded, limits: Limits) -> Iterator[Picture]:
    for evidence in graded.evidence:
        yield from _error_map(evidence)
    yield from _step_sizes(graded.evidence)

    # These run in this process, so only functions that the checks saw return are called.
    runs = {
        e.exercise.name: e for e in graded.evidence if not e.halt and e.trials[0].outputs.values
    }
    executor = Executor(graded.tensors)
    for name in suite.pictures:
        paint = getattr(suite.support, name)
        needed = list(inspect.signature(paint).parameters)[1:]
        if waiting := [function for function in needed if function not in runs]:
            yield Picture(name, None, f"it needs a working {' and '.join(waiting)}")
            continue
        for function in needed:
            executor.handle(loading(runs[function], graded.tensors, limits))
        answers = [executor.answers[function][0] for function in needed]
        try:
            yield draw(name, paint.__doc__ or name, lambda figure: paint(figure, *answers))  # noqa: B023
        except Exception as error:
            yield Picture(name, None, f"drawing it raised {type(error).__name__}: {error}")


def _error_map(evidence: Evidence) -> Iterator[Picture]:
    if evidence.exercise.kind in ("initialiser", "training"):
        return
    for name, trial in evidence.failures(evidence.trials).items():
        found, target = trial.outputs.values.get(name), trial.case.expected[STANDARD][name]
        if found is not None and target and found.size > 1:
            break
    else:
        return
    panels = {"yours": found, "expected": target.value, "yours - expected": found - target.value}

    def paint(figure: Figure) -> None:
        for axes, (title, values) in zip(figure.subplots(1, 3), panels.items(), strict=True):
            limit = np.abs(values).max() or 1
            grid = values.reshape(-1, values.shape[-1])
            image = axes.imshow(grid, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
            axes.set(title=title)
            axes.locator_params(integer=True, min_n_ticks=1)
            figure.colorbar(image, location="bottom", ticks=[-limit, 0, limit], format="%.2g")

    caption = (
        f"{name} from {evidence.exercise.name}, for {trial.case.description}. Does the error "
        "follow rows, columns, or the expected values?"
    )
    yield draw(f"error_map_{evidence.exercise.name}", caption, paint)


def _step_sizes(answers: list[Evidence]) -> Iterator[Picture]:
    curves = {}
    for evidence in answers:
        trial, output = next(iter(evidence.trials), None), next(iter(evidence.exercise.weights))
        if trial and (slopes := trial.case.slopes) and output in trial.outputs.values:
            claimed = np.vdot(trial.outputs.values[output], slopes["direction"])
            gaps = np.abs(slopes["estimates"] - claimed) / np.abs(slopes["estimates"][16])
            curves[f"{evidence.exercise.name}: {output}"] = slopes["steps"], np.maximum(gaps, 1e-16)

    def paint(figure: Figure) -> None:
        axes: Any = figure.subplots()
        for label, curve in curves.items():
            axes.loglog(*curve, ".-", label=label)
        axes.set(xlabel="step size h", ylabel="relative gap to your gradient")
        figure.legend(loc="outside right center", fontsize="small")

    if curves:
        caption = (
            "Central differences against your gradient. Rounding spoils small steps and curvature "
            "big ones, so a right gradient makes a V. A wrong one stays flat."
        )
        yield draw("finite_differences", caption, paint)
