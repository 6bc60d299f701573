"""Answers to `convolution` and `recurrent` in a student's style, which the specs do not list."""

import pytest
from helpers import edited, line_of, solution

from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.small_cases import build_small_suite

NAIVE = """import numpy as np
def conv_forward(x, w, b, stride, pad):
    N, C, H, W = x.shape
    F, _, HH, WW = w.shape
    Ho = 1 + (H + 2 * pad - HH) // stride
    Wo = 1 + (W + 2 * pad - WW) // stride
    xp = np.pad(x, ((0, 0), (0, 0), (pad, pad), (pad, pad)))
    out = np.zeros((N, F, Ho, Wo))
    for n in range(N):
        for f in range(F):
            for i in range(Ho):
                for j in range(Wo):
                    patch = xp[n, :, i * stride:i * stride + HH, j * stride:j * stride + WW]
                    out[n, f, i, j] = np.sum(patch * w[f]) + b[f]
    return out, (x, xp, w, stride, pad)
def conv_backward(dout, cache):
    x, xp, w, s, pad = cache
    N, F, Ho, Wo = dout.shape
    HH, WW = w.shape[2:]
    dxp, dw = np.zeros_like(xp), np.zeros_like(w)
    for n in range(N):
        for f in range(F):
            for i in range(Ho):
                for j in range(Wo):
                    r = i * s
                    c = j * s
                    dw[f] += xp[n, :, r:r + HH, c:c + WW] * dout[n, f, i, j]
                    dxp[n, :, r:r + HH, c:c + WW] += w[f] * dout[n, f, i, j]
    return dxp[:, :, pad:pad + x.shape[2], pad:pad + x.shape[3]], dw, dout.sum((0, 2, 3))
"""
pytestmark = pytest.mark.slow


def failing(kit, source, name):
    exercises = kit.run(source, name, [kit.public(name)], kit.sandbox).exercises
    return [e for e in exercises if e.status not in ("passed", "not_started")]


@pytest.mark.parametrize(
    ("name", "source", "old", "new"),
    [
        ("convolution", NAIVE, "dw[f] +=", "dw[f] ="),
        ("convolution", NAIVE, "r = i * s", "r = i + s"),
        ("convolution", NAIVE, "H + 2 * pad", "H + pad"),
        ("convolution", solution("convolution"), "kept / (1 - p)", "kept * (1 - p)"),
        ("recurrent", solution("recurrent"), "(1 - next_h**2)", "(1 - next_h)"),
        ("recurrent", solution("recurrent"), "np.stack(states, axis=1)", "np.stack(states)"),
    ],
    ids=lambda text: text[:20],
)
def test_a_slip_is_shown_its_line_and_charged_once(name, source, old, new, kit):
    first, *others = failing(kit, edited(source, old, new), name)
    assert first.excerpt and first.location.line == line_of(source, old)
    assert 0 < first.score < first.max_score
    assert all(other.score == other.max_score for other in others)


def test_plot_has_no_slopes_for_a_random_layer(kit):
    suite = build_small_suite(Blueprint(kit.course, "convolution"), kit.public("convolution"))
    assert suite.exercise("conv_backward").details["slopes"]
    assert not suite.exercise("dropout_backward").details["slopes"]


def test_a_tie_may_be_shared_out_by_lot(kit):
    lots = "winners = winners * np.random.rand(*winners.shape)\n        shares = winners /"
    assert failing(kit, solution("convolution", "shares = winners /", lots), "convolution") == []


def test_a_generator_with_no_seed_is_charged_in_the_forward_pass_alone(kit):
    source = solution("convolution", "rng.random(", "np.random.default_rng().random(")
    assert [(e.name, e.diagnoses) for e in failing(kit, source, "convolution")] == [
        ("dropout_forward", ["rng_ignored"])
    ]
    redrawn = edited(source, "dout * mask", "dout * np.random.default_rng().permuted(mask)")
    assert failing(kit, redrawn, "convolution")[-1].score == 0
