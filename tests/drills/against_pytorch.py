"""Holds drills against PyTorch. The tests take a few seeds; for more, run this with a count.

Any further arguments are levels.
"""

import sys
import time
from types import SimpleNamespace

import numpy as np
import torch

from grader.drills import LEVELS
from grader.drills.levels import make_drill
from grader.drills.outline import outline
from grader.drills.suites import suite_for
from grader.grading.evidence import Evidence, Trial
from grader.grading.outputs import read_outputs
from grader.grading.verdicts import judge
from grader.submission.document import Document
from grader.suite.data import STANDARD, miss

AS_NUMPY = SimpleNamespace(
    **{name: getattr(torch, name) for name in "abs cos exp log mean sin sum tanh tril".split()},  # noqa: SIM905
    sqrt=lambda value: value**0.5,
    maximum=lambda one, other: torch.maximum(one, torch.as_tensor(other)),
)
NO_FILE = Document("drill.py", "drill", [])


def gradients(drill, case, slip=None, dtype=torch.float64):
    """`slip` is a value, one of its readers, and what that reader gets in the value's place."""
    values = {
        n: torch.tensor(case.inputs[n], dtype=dtype, requires_grad=True) for n in drill.inputs
    }
    for step in drill.steps:
        scope = dict(values)
        if slip and slip[1] == step.name:
            scope[slip[0]] = slip[2](values[slip[0]], case.inputs[step.name].shape)
        values[step.name] = eval(step.code, {"np": AS_NUMPY}, scope)
    wanted = [values[name] for name in drill.gradients]
    found = torch.autograd.grad(values["loss"], wanted, allow_unused=True, materialize_grads=True)
    return {name: each.numpy() for name, each in zip(drill.gradients, found, strict=True)}


def dropped(value, shape):
    return value.detach() + 0 * value


def first_copy_only(value, shape):
    """A missing sum that leaves the shape right: only one of the copies sends a gradient back."""
    sizes = (1,) * (len(shape) - value.ndim) + tuple(value.shape)
    is_first = torch.zeros(shape, dtype=torch.bool)
    is_first[tuple(map(slice, sizes))] = True
    return torch.where(is_first, value, value.detach())


def verdict(suite, answer):
    """`answer` gives what is returned for a case."""
    (exercise,) = suite.exercises
    evidence = Evidence(suite, exercise)
    for case in exercise.cases:
        outputs = read_outputs(suite, exercise, case, answer(case))
        evidence.trials.append(Trial(case, exercise, suite.hidden, outputs))
    return judge(evidence, NO_FILE), evidence


def fails_only_at(name, suite, answer):
    result, evidence = verdict(suite, answer)
    verdicts, position = list(result.steps.values()), list(result.steps).index(name)
    assert verdicts[: position + 1] == ["right"] * position + ["first wrong"], result.steps
    # Behind a maximum, a slip can leave only zeros, and nothing follows from those.
    values = [trial.outputs.values.get(name) for trial in evidence.trials]
    if any(value is None or value.any() for value in values):
        assert set(verdicts[position + 1 :]) <= {"right", "follows"}, result.steps


def prove(level, number):
    """Gives the largest error of float64 and of float32, and the smallest of a dropped path.

    All are in tolerances. Even numbers use the public cases, and odd ones hidden cases.
    """
    drill = make_drill(level, str(number))
    suite = suite_for(drill, outline(secret="a secret" if number % 2 else None))
    (exercise,) = suite.exercises
    right = {case: gradients(drill, case) for case in exercise.cases}
    result, evidence = verdict(suite, right.get)
    assert result.status == "passed" and set(result.steps.values()) == {"right"}, drill
    exact = max(max(trial.misses(STANDARD).values()) for trial in evidence.trials)
    case = exercise.cases[0]
    single = gradients(drill, case, dtype=torch.float32)
    rough = max(miss(single[name], target) for name, target in case.expected[STANDARD].items())

    def slipping(name, reader, change):
        return lambda case: gradients(drill, case, (name, reader.name, change))

    paths = [(name, step) for name in drill.gradients for step in drill.readers(name)]
    forks = [(name, step) for name, step in paths if len(drill.readers(name)) > 1]
    name, reader = forks[number // 2 % len(forks)]
    fails_only_at(name, suite, slipping(name, reader, dropped))

    if sums := [(name, step) for name, step in paths if "broadcast" in step.reads[name]]:
        name, reader = sums[number // 2 % len(sums)]
        fails_only_at(name, suite, slipping(name, reader, first_copy_only))
        unsummed = lambda c: right[c] | {name: right[c][name] + 0 * c.inputs[reader.name]}  # noqa: E731
        fails_only_at(name, suite, unsummed)

    faintest = min(
        max(miss(c.mistakes[key][name].value, c.expected[STANDARD][name]) for c in exercise.cases)
        for key, known in exercise.mistakes.items()
        for name in known.plain
    )
    return exact, rough, faintest


if __name__ == "__main__":
    torch.set_num_threads(1)
    for level in map(int, sys.argv[2:] or LEVELS):
        start = time.process_time()
        found = np.array([prove(level, number) for number in range(int(sys.argv[1]))])
        print(
            f"Level {level}: {len(found)} seeds in {time.process_time() - start:.0f} s. In "
            f"tolerances, PyTorch is off by at most {found[:, 0].max():.1g} (in float32 "
            f"{found[:, 1].max():.1g}), and a dropped path by at least {found[:, 2].min():.1f}.",
            flush=True,
        )
