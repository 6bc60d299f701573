"""Caches of the student's own design, random layers, and several upstream gradients."""

import contextlib
import re

import pytest
from helpers import ROOT, edited, grader, line_of, statuses, write
from layers_course import LAYERS, answer, files

from grader.errors import GraderError
from grader.grading.grade import grade
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.build import build_suite
from grader.instructor.course.catalog import Course
from grader.limits import Limits
from grader.submission.candidates import SubmittedFile
from grader.worker.portable import PortableLauncher


def suites_of(folder, name, *edits):
    content = files(name)
    spec = f"assignments/{name}/spec.py"
    write(folder, content | {spec: edited(content[spec], *edits)})
    blueprint = Blueprint(Course(folder, folder), name)
    without = () if name == "affine" else ["search"]  # which takes most of the time
    return [build_suite(blueprint, secret, without) for secret in (None, "a secret")]


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """Grades a layer's solution with some edits in it."""
    built = {}

    def marked(name, *edits):
        if name not in built:
            built[name] = suites_of(tmp_path_factory.mktemp(name), name)
        submitted = [SubmittedFile(f"{name}.py", edited(answer(name), *edits).encode())]
        return grade(built[name], submitted, (name,), launcher).judgement

    with contextlib.closing(PortableLauncher(Limits())) as launcher:
        yield marked


@pytest.mark.slow(but_one_in=7)
@pytest.mark.parametrize("name", LAYERS)
def test_standard_layers_need_no_wrapper(name, marked):
    assert set(statuses(marked(name))) == {"passed"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["affine", "words", "sampling"])
def test_verify_proves_them(name, tmp_path):
    write(tmp_path, files(name))
    assert f"{name} is verified" in grader("verify", name, "--jobs", "1")


@pytest.mark.slow
def test_the_manuals_examples_build(tmp_path):
    page = (ROOT / "docs" / "layers.md").read_text()
    write(tmp_path, dict(re.findall(r"`([\w/]+\.py)`:\n\n```python\n(.*?)```", page, re.DOTALL)))
    for name in ("affine", "dropout"):
        suite = build_suite(Blueprint(Course(tmp_path, tmp_path), name), None)
        assert suite.exercises[1].partners == [f"{name}_forward"]


def test_a_cache_may_be_any_object(marked):
    endless = "    cache = [Saved(x, w), iter(int, 1)]\n    cache.append(cache)\n    return x.re"
    edits = ["    return x.re", endless, "b, Saved(x, w)", "b, cache", "cache.", "cache[0]."]
    edits += ["cache[0].append", "cache.append"]
    assert statuses(marked("affine", *edits)) == ["passed", "passed"]


@pytest.mark.slow
def test_a_cache_of_tensors_and_arrays_is_handed_on_as_it_is(marked):
    edits = [
        "import numpy as np",
        'import torch\nARRAYS = "torch"',
        "Saved(x, w)",
        "(x, w.numpy())",
    ]
    edits += ["cache.x, cache.w", "cache[0], torch.from_numpy(cache[1])"]
    assert statuses(marked("affine", *edits)) == ["passed", "passed"]


def test_a_global_in_place_of_the_cache_costs_a_tenth(marked):
    edits = ["self.x, self.w = x, w", "Saved.x, Saved.w = x, w"]
    forward, backward = marked("affine", *edits).exercises
    assert (forward.score, backward.score) == (1, pytest.approx(0.93, abs=0.04))
    assert "runs again" in backward.message


@pytest.mark.slow
def test_a_slip_in_what_is_cached_is_shown_in_the_forward_pass(marked):
    forward, backward = marked("affine", "b, Saved(x, w)", "b, Saved(x, 2 * w)").exercises
    assert forward.status == "passed"
    assert backward.location.line == line_of(answer("affine"), "b, Saved(x, w)")


def test_wrong_outputs_do_not_cost_the_backward_pass(marked):
    assert statuses(marked("affine", "@ w + b", "@ w")) == ["failed", "passed"]


def test_a_forward_pass_that_returns_no_cache_is_told_so(marked):
    forward, backward = marked("affine", "b, Saved(x, w)", "b").exercises
    assert "it should return 2 values (out, cache)" in forward.message
    assert backward.caused_by == "affine_forward"


@pytest.mark.slow
def test_each_upstream_gradient_counts(marked):
    assert statuses(marked("gated", "dnext_c + dnext_h", "dnext_h")) == ["passed", "failed"]


DRAW = "(np.random.rand(*x.shape) < p)"


@pytest.mark.slow(but_one_in=4)
@pytest.mark.parametrize(
    "draw",
    [
        "np.random.binomial(1, p, x.shape)",
        "(np.random.rand(*x.shape[::-1]).T > 1 - p)",
        "np.random.choice([0, 1], x.shape, p=[1 - p, p]).astype('float32')",
        "np.reshape([__import__('random').random() < p for _ in x.flat], x.shape)",
    ],
)
def test_any_right_way_of_drawing_passes(draw, marked):
    assert statuses(marked("dropout", DRAW, draw)) == ["passed", "passed"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "wrong", "said"),
    [
        ("dropout", "< p) / p", "> p) / p", 0, r"(69|70|71)% of the entries of out are 0"),
        ("dropout", "< p) / p", "< p) * 1.0", 0, r"out is 0\.(69|7|71) times"),
        ("dropout", "< p) / p", "< p) / (p + 0.001)", 0, "a value that no right draw gives"),
        ("dropout", "rand(*x.shape)", "rand(x.shape[1])", 0, "Along axis 0, the draws are more"),
        ("dropout", "random.rand", "random.RandomState(0).rand", 0, "the same on every call"),
        ("dropout", "dout * cache", "dout * np.flip(cache)", 1, "not the gradient of your own"),
        ("dropout", "dout * cache", "dout * np.sign(cache)", 1, "dx is 0.7 times the gradient"),
        ("sampling", "rng.normal", "np.random.normal", 0, "does not use rng"),
        ("sampling", "rng.normal(", "rng.uniform(-1.73, 1.73, ", 0, "distribution asked for"),
        ("sampling", "rng.normal(", "rng.normal(0, 0.8, ", 0, "varies too little"),
    ],
)
def test_a_wrong_draw_is_described(name, old, new, wrong, said, marked):
    exercises = marked(name, old, new).exercises
    assert all(exercise.status == "passed" for exercise in exercises[:wrong])
    assert re.search(said, exercises[wrong].message), exercises[wrong].message


@pytest.mark.slow
def test_a_mask_that_rows_share_costs_only_the_independence(marked):
    forward, backward = marked("dropout", "rand(*x.shape)", "rand(x.shape[1])").exercises
    assert 0.5 <= forward.score < 1
    assert backward.status == "passed"


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("affine", "a*b m", "a* m+", "the shape w='a* m+' cannot be read"),
        ("affine", "a*b m", "a*b+1 m", "no sizes fit its shapes, for random inputs: the solution"),
        ("gated", "forward=forward", "forward=forward, upstream='dnext_h'", "has 2 outputs"),
        ("gated", '"next_c"]', '"next_c", "cache"]', "only the outputs before the cache"),
    ],
)
def test_an_authors_slip_is_named(name, old, new, said, tmp_path):
    with pytest.raises(GraderError, match=re.escape(said)):
        suites_of(tmp_path, name, old, new)
