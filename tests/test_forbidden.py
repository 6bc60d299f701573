"""Shortcuts that earn nothing, and honest answers that resemble them."""

import pytest
from helpers import (
    line_of,
    solution,
    starting_with,
    statuses,
)


@pytest.mark.parametrize(
    "code",
    [
        "import torch\nt = torch.tensor(x, requires_grad=True)\nt.sum().backward()",
        "from torch.autograd import grad as g\ng(x, x)",
        "import jax\njax.grad(sum)(x)",
    ],
)
def test_autograd_is_forbidden(mark, code):
    source = starting_with(code)
    first = mark(source).exercises[0]
    assert (first.status, first.score, first.diagnosis) == ("forbidden", 0, "autograd")
    assert first.location.line == line_of(source, code.split("\n")[-1])


def test_loss_backward_inside_a_function_called_backward_is_forbidden(kit):
    source = "import torch\ndef backward(params, cache, x, y):\n    torch.ones(1).backward()"
    assert statuses(kit.check(source, "mlp")) == ["not_started", "forbidden", "forbidden"]


def test_a_numpy_routine_under_study_is_forbidden(kit):
    source = solution("optimizers", "A = X @ X.T", "A = X @ X.T; np.linalg.svd(X)")
    last = kit.grade(source, "optimizers").exercises[-1]
    assert (last.status, last.diagnosis) == ("forbidden", "routine")


NUMERICAL = """
def slope(f, a, size):
    result = np.zeros_like(a)
    for i in np.ndindex(a.shape):
        a[i] += size
        up = f()
        a[i] -= size * 2
        result[i] = (up - f()) * (0.5 / size)
        a[i] += size
    return result
"""


@pytest.mark.parametrize(
    "code",
    [
        "loss = lambda: (layernorm_forward(x, gamma, 0, eps) * dy).sum()\nslope(loss, x, 2.0**-20)",
        "h = 1e-6\nup, down = (x + h) ** 2, (x - h) ** 2\ng = (up - down) / (2 * h)",
        "f = lambda z: layernorm_forward(z, gamma, 0, eps)\ng = [f(x + 1e-20j * e).imag for e in "
        "np.eye(x.shape[-1])]",
    ],
)
def test_numerical_differentiation_is_forbidden(mark, code):
    first = mark(starting_with(code) + NUMERICAL).exercises[0]
    assert (first.status, first.score, first.diagnosis) == ("forbidden", 0, "numerical")


def test_disguised_numerical_differentiation_cannot_finish_the_large_case(kit):
    code = """
for i in range(2 * x.size):
    z = x - x.mean(-1, keepdims=True)
    (z / np.sqrt((z * z).mean(-1, keepdims=True) + eps) * gamma * dy).sum()
"""
    first = kit.grade(starting_with(code)).exercises[0]
    assert (first.status, first.score) == ("timeout", 0)
    assert "numerical differentiation" in first.message


def test_honest_scalar_loops_have_time_and_are_no_finite_differences(mark):
    source = """
def average(values): return sum(values) / len(values)
def layernorm_backward(dy, x, gamma, eps):
    d, tiny = x.shape[-1], 1e-12
    dx, dgamma, dbeta = np.zeros(x.shape), np.zeros(d), np.zeros(d)
    for r in np.ndindex(x.shape[:-1]):
        mean = average(x[r])
        s = (average((x[r] - mean) ** 2) + eps) ** 0.5 + tiny
        xhat = [(x[r][j] - mean) / s for j in range(d)]
        for i in range(d):
            dgamma[i] += dy[r][i] * xhat[i]
            dbeta[i] += dy[r][i]
            for j in range(d):
                dx[r][j] += dy[r][i] * gamma[i] * ((i == j) - 1 / d - xhat[i] * xhat[j] / d) / s
    return dx, dgamma, dbeta
"""
    assert statuses(mark(source))[0] == "passed"
