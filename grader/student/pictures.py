"""Pictures drawn from the student's own code."""

import contextlib
import inspect
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from grader.grading.evidence import Evidence, Fault
from grader.grading.grade import Graded
from grader.grading.running import Session
from grader.kinds.backward import STEP_SIZES, direction
from grader.suite.data import STANDARD, Case, Suite, norm
from grader.suite.shelf import Shelf
from grader.worker.drawing import draw
from grader.worker.messages import Draw, encode_request
from grader.worker.portable import PortableLauncher

PICTURE_SECONDS = 20.0  # on top of the limit for one call, since a picture makes many


@dataclass
class Picture:
    name: str
    png: bytes | None  # None if it cannot be drawn yet
    reason: str = ""


def pictures(suite: Suite, graded: Graded, shelf: Shelf) -> Iterator[Picture]:
    limits = shelf.limits(suite.name)
    libraries = (*limits.libraries, "matplotlib", draw.__module__)
    launcher = PortableLauncher(replace(limits, libraries=libraries))
    with contextlib.closing(launcher):
        if suite.pictures:
            launcher.prepare()  # it loads Matplotlib while the first pictures are drawn here
        for evidence in graded.evidence:
            yield from _error_map(evidence)
        yield from _step_sizes(graded.evidence, shelf.small(suite.name))
        runs = [replace(e) for e in graded.evidence if not e.halt and e.trials[0].outputs.values]
        with contextlib.closing(Session(launcher, runs)) as session:
            for name in suite.pictures:
                yield _drawn_in_worker(suite, name, runs, session)


def _drawn_in_worker(suite: Suite, name: str, runs: list[Evidence], session: Session) -> Picture:
    needed = list(inspect.signature(getattr(suite.support, name)).parameters)[1:]
    working = {evidence.exercise.name: evidence for evidence in runs if not evidence.halt}
    # A class works once all of its exercises do.
    unready = {exercise.function for exercise in suite.exercises if exercise.name not in working}
    working = {e.exercise.function: e for e in runs if e.exercise.function not in unready} | working
    if waiting := [function for function in needed if function not in working]:
        return Picture(name, None, f"it needs a working {' and '.join(waiting)}")
    for function in needed:
        session.load(working[function])
    evidence = working[needed[0]] if needed else Evidence(suite, suite.exercises[0])
    case = Case(name, "this picture", "ordinary", {}, [], 0, 0, seconds=PICTURE_SECONDS)
    exercises = [working[function].exercise.name for function in needed]
    request = Draw(name, exercises, suite.given, suite.judge_support)
    reply: Any = session.ask(evidence, case, encode_request(request)) or evidence.halt
    if isinstance(reply, Fault):
        return Picture(name, None, reply.message.rstrip("."))
    return Picture(name, reply.value.tobytes())


def _error_map(evidence: Evidence) -> Iterator[Picture]:
    if not evidence.kind.is_entrywise:
        return
    for name, trial in evidence.failures(evidence.trials).items():
        found, target = trial.outputs.values.get(name), trial.target(evidence.convention, name)
        if found is not None and found.size > 1:
            break
    else:
        return
    values = {"yours": found, "expected": target.value}

    def paint(figure: Figure) -> None:
        *left, right = figure.subplots(1, 3)
        _on_one_scale(figure, left, values)
        _on_one_scale(figure, [right], {"yours - expected": found - target.value})

    caption = (
        f"{name} from {evidence.exercise.name}, for {trial.case.description}. Does the error "
        "follow rows, columns, or the expected values?"
    )
    yield Picture(f"error_map_{evidence.exercise.name}", draw(caption, paint))


def _on_one_scale(figure: Figure, panels: list[Any], arrays: dict[str, np.ndarray]) -> None:
    """So that equal values have equal colours."""
    limit = max(np.abs(array).max() for array in arrays.values()) or 1
    for axes, (title, array) in zip(panels, arrays.items(), strict=True):
        grid = array.reshape(-1, array.shape[-1])
        image = axes.imshow(grid, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
        axes.set(title=title)
        axes.locator_params(integer=True, min_n_ticks=1)
    bar: Any = dict(ticks=[-limit, 0, limit], format="%.2g", aspect=20 * len(panels))
    figure.colorbar(image, ax=panels, location="bottom", **bar)


def _step_sizes(answers: list[Evidence], small: Suite) -> Iterator[Picture]:
    curves = [
        _gaps(evidence, stored)
        for evidence, exercise in zip(answers, small.exercises, strict=False)
        if evidence.trials and (stored := exercise.details.get("slopes"))
    ]

    def paint(figure: Figure) -> None:
        axes: Any = figure.subplots()
        for label, gaps in curves:
            label = textwrap.fill(label, 40)
            if gaps is None:
                axes.plot([], [], " ", label=label)
            else:
                axes.loglog(STEP_SIZES, gaps, ".-", label=label)
        axes.set(xlabel="step size h", ylabel="relative gap to your gradient")
        if axes.get_ylim()[0] > 1e-10:  # magnified, a flat line's wobble could pass for a V
            axes.set_ylim(1e-10, 10 * axes.get_ylim()[1])
        figure.legend(loc="outside right center", fontsize="small")

    if any(gaps is not None for _, gaps in curves):
        caption = (
            "Central differences against your gradient. Rounding spoils small steps and curvature "
            "big ones, so a right gradient makes a V. A wrong one stays flat."
        )
        yield Picture("finite_differences", draw(caption, paint))


def _gaps(evidence: Evidence, stored: dict[str, Any]) -> tuple[str, np.ndarray | None]:
    """A label and a curve. An answer that is wrong anywhere is drawn where it is wrong."""
    exercise, wrong = evidence.exercise, evidence.failures(evidence.trials)
    choices = wrong or {next(iter(exercise.weights)): evidence.trials[0]}
    for name, trial in choices.items():
        estimates = stored.get(trial.case.name, {}).get(name)
        if estimates is not None and name in trial.outputs.values and not evidence.halt:
            found, right = trial.outputs.values[name], trial.target(STANDARD, name).value
            gaps = np.abs(estimates - np.vdot(found, direction(found.shape)))
            where = f", for {trial.case.description}" if wrong else ""
            relative = gaps / (norm(right) + trial.case.floor)
            return f"{exercise.name}: {name}{where}", np.maximum(relative, 1e-16)
    return f"{exercise.name}: fails its checks, in a way that cannot be drawn", None
