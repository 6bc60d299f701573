"""The long training run, with the student's backward pass and, to compare, with autograd."""

import contextlib
import importlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np

from grader.errors import INSTALL_TORCH, GraderError
from grader.grading.evidence import Evidence, Fault
from grader.grading.grade import Graded
from grader.grading.running import Session
from grader.kinds.training import batches, run_inputs
from grader.student.console import paragraph, progress_bar
from grader.suite.corpus import Corpus, mean_loss
from grader.worker.launching import Launcher
from grader.worker.messages import Reply, encode_request

Params = dict[str, np.ndarray]
Pieces = Iterator[tuple[int, Params]]  # the steps done so far, and the parameters after them
PIECES = 50  # the run stops this often, to move the progress bar and the curve
CURVE_ROWS = 2048


@dataclass
class Outcome:
    params: Params
    seconds: float
    curve: list[tuple[int, float, float]]  # step, train, validation
    train: float
    validation: float


class Run:
    def __init__(self, evidence: Evidence, words: str | None, steps: int | None, seed: int) -> None:
        self.evidence, self.details = evidence, evidence.exercise.details
        words = self.details["words"] if words is None else words
        self.corpus = Corpus(words, self.details["context"])
        self.steps, self.seed = steps or self.details["steps"], seed
        params = self._support("initial")(np.random.default_rng(seed), len(self.corpus.symbols))
        self.inputs = run_inputs(self.details, params, self.corpus.train, seed, self.steps)

    def _support(self, role: str) -> Any:
        return getattr(self.evidence.suite.support, self.details[role])

    def by_hand(self, launcher: Launcher, advance: Callable[[int], None]) -> Outcome:
        return self._outcome(self.pieces_by_hand(launcher), advance)

    def pieces_by_hand(self, launcher: Launcher) -> Pieces:
        exercise, short = self.evidence.exercise, self.evidence.exercise.cases[0]
        # The allowance grows with the steps, and with the network for a bigger alphabet.
        size, usual = (sum(map(np.size, x["params"].values())) for x in (self.inputs, short.inputs))
        per_step = short.seconds * size / usual / short.inputs["stops"][-1]

        def piece(params: Params, start: int, stop: int) -> Params:
            inputs = {**self.inputs, "params": params, "start": start, "stops": [stop]}
            seconds, steps = per_step * (stop - start), f"steps {start + 1} to {stop}"
            case = replace(short, role="long", inputs=inputs, seconds=seconds, description=steps)
            reply = session.call(self.evidence, case, encode_request(exercise.call(case)))
            if not isinstance(reply, Reply):
                fault: Fault | None = reply or self.evidence.halt
                raise GraderError(f"Training stopped. {fault and fault.message}")
            return {name: snapshots[0] for name, snapshots in reply.value.items()}

        with contextlib.closing(Session(launcher, [self.evidence])) as session:
            yield from self._in_pieces(piece)

    def with_autograd(self, advance: Callable[[int], None]) -> Outcome:
        import torch

        torch.set_num_threads(1)
        loss_of = self._support("autograd_loss")
        schedule = [self.inputs[name] for name in ("x", "y", "seed", "batch", "rates")]

        def piece(params: Params, start: int, stop: int) -> Params:
            leaves = {name: torch.tensor(params[name], requires_grad=True) for name in params}
            for _, x, y, rate in batches(*schedule, start, stop):  # type: ignore[call-arg]
                loss_of(leaves, torch.from_numpy(x), torch.from_numpy(y)).backward()
                for leaf in leaves.values():
                    leaf.data.add_(leaf.grad, alpha=-float(rate))
                    leaf.grad = None
            return {name: leaf.detach().numpy() for name, leaf in leaves.items()}

        return self._outcome(self._in_pieces(piece), advance)

    def _in_pieces(self, piece: Callable[[Params, int, int], Params]) -> Pieces:
        params = self.inputs["params"]
        stops = sorted({self.steps * part // PIECES for part in range(PIECES + 1)})
        for start, stop in pairwise(stops):
            params = piece(params, start, stop)
            yield stop, params

    def _outcome(self, pieces: Pieces, advance: Callable[[int], None]) -> Outcome:
        started, done = time.monotonic(), 0
        # While a worker trains, this process has time to evaluate and to load Matplotlib.
        with ThreadPoolExecutor(1) as meanwhile:
            meanwhile.submit(importlib.import_module, "grader.worker.drawing")
            points = []
            for stop, params in pieces:
                points.append((stop, meanwhile.submit(self.losses, params, CURVE_ROWS)))
                advance(stop - done)
                done = stop
        curve = [(stop, *losses.result()) for stop, losses in points]
        train, validation = self.losses(params, self.details["rows"])
        return Outcome(params, time.monotonic() - started, curve, train, validation)

    def losses(self, params: Params, rows: int | None) -> tuple[float, float]:
        train, validation = self.corpus.train, self.corpus.validation
        predict = self._support("predictor")(params, train[0][:rows])
        return mean_loss(predict, train, rows), mean_loss(predict, validation, rows)

    def samples(self, params: Params, count: int = 12) -> list[str]:
        predict = self._support("predictor")(params, self.corpus.train[0])
        return self.corpus.sample(predict, count, self.seed)


def require_torch() -> None:
    if not find_spec("torch"):
        raise GraderError(f"Training with autograd needs PyTorch. Run: {INSTALL_TORCH}")


def train_and_report(
    graded: Graded,
    launcher: Launcher,
    words: str | None,
    steps: int | None,
    seed: int,
    autograd: bool,
) -> bytes | None:
    """Train, print the outcome and return the loss plot; or say why not, and return None."""
    from grader.student.terminal import show_exercise  # a browser has no terminal

    results = {result.name: result for result in graded.judgement.exercises}
    evidence = next(e for e in graded.evidence if e.exercise.is_run)
    if results[evidence.exercise.name].status != "passed":
        for name in (evidence.exercise.function, evidence.exercise.name):
            show_exercise(results[name])
        paragraph(f"\nThe long run can start once {evidence.exercise.function} is right.")
        return None

    # A worker starts while the words are read.
    launcher.prepare([*evidence.suite.worker_imports, "numpy.random"])
    run = Run(evidence, words, steps, seed)
    with progress_bar("Your backward pass", run.steps) as advance:
        outcomes = {"by hand": run.by_hand(launcher, advance)}
    if autograd:
        with progress_bar("loss.backward()", run.steps) as advance:
            outcomes["autograd"] = run.with_autograd(advance)
    for label, outcome in outcomes.items():
        paragraph(
            f"{label:<9} train {outcome.train:.4f}   validation {outcome.validation:.4f}   "
            f"{run.steps:,} steps in {outcome.seconds:.1f} s"
        )
    paragraph("\nSampled: " + " ".join(run.samples(outcomes["by hand"].params)))
    return _loss_plot(outcomes)


def _loss_plot(outcomes: dict[str, Outcome]) -> bytes:
    from grader.worker.drawing import draw

    def paint(figure: Any) -> None:
        axes = figure.subplots()
        for (label, outcome), style in zip(outcomes.items(), ("-", "k:"), strict=False):
            steps, train, validation = zip(*outcome.curve, strict=True)
            axes.plot(steps, train, style, label=f"train, {label}")
            axes.plot(steps, validation, style, label=f"validation, {label}")
        axes.set(xlabel="step", ylabel="loss")
        axes.legend()

    return draw(f"The loss during training, on {CURVE_ROWS:,} examples of each split.", paint)
