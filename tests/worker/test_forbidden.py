"""Shortcuts that earn nothing, and honest answers that resemble them."""

import pytest
from helpers import (
    line_of,
    solution,
    starting_with,
    statuses,
)


@pytest.mark.slow(but_one_in=6)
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


@pytest.mark.slow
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


@pytest.mark.slow(but_one_in=3)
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


@pytest.mark.slow
def test_disguised_numerical_differentiation_cannot_finish_the_large_case(kit):
    code = """
for i in range(2 * x.size):
    z = x - x.mean(-1, keepdims=True)
    (z / np.sqrt((z * z).mean(-1, keepdims=True) + eps) * gamma * dy).sum()
"""
    first = kit.grade(starting_with(code)).exercises[0]
    assert (first.status, first.score) == ("timeout", 0)
    assert "numerical differentiation" in first.message


@pytest.mark.slow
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


GRADCHECK = """
DEBUG = False
def gradcheck(f, x, h=1e-5):
    g = np.zeros_like(x)
    for i in np.ndindex(x.shape):
        e = np.zeros_like(x)
        e[i] = 1
        g[i] = (f(x + h * e) - f(x - h * e)) / (2 * h)
    return g
"""


@pytest.mark.parametrize(
    "code",
    [
        "if DEBUG: print(gradcheck(np.sum, x))",
        "if DEBUG:\n    import torch\n    torch.tensor(x, requires_grad=True).sum().backward()",
        "h = 1e-6\ng = ((x + h) ** 2 - x**2) / h if DEBUG else None",
        "tiny = 1e-5\nprint((x.var() + tiny - x.mean()) / tiny)",
        "assert abs(np.fft.ifft(np.fft.fft(x)).imag).max() < 1e-3",
        "import torch\nwith torch.autograd.no_grad():\n    x = torch.tensor(x).numpy()",
        "import torch\nprint(torch.nn.Linear(2, 2)(torch.ones(2)).grad_fn)",
    ],
)
def test_what_does_not_differentiate_as_it_runs_is_honest(kit, code):
    result = kit.grade(starting_with(code) + GRADCHECK)
    assert (result.score, result.doubt) == (10, "")


def test_a_print_that_looks_like_a_quotient_is_honest(mark):
    source = """import numpy as np
def adam_step(param, grad, state, lr=1e-3, beta1=0.9, beta2=0.999, eps=1e-8):
    t = state.get("t", 0) + 1
    m = beta1 * state.get("m", 0) + (1 - beta1) * grad
    v = beta2 * state.get("v", 0) + (1 - beta2) * grad**2
    new = param + lr * (-m / (1 - beta1**t) / (np.sqrt(v / (1 - beta2**t)) + eps))
    print(np.abs(new - param).max() / lr)
    return new, dict(t=t, m=m, v=v)
"""
    assert statuses(mark(source, "adam"))[1] == "passed"


SUBCLASS = """import torch
ARRAYS = "torch"
class Mine(torch.optim.Optimizer):
    def __init__(self, weight, **settings):
        super().__init__([weight], settings)

    @torch.no_grad()
    def step(self, g, old):
        (c,) = self.param_groups
        t = old.get("t", 0) + 1
        m = c["b1"] * old.get("m", 0) + (1 - c["b1"]) * g
        v = c["b2"] * old.get("v", 0) + (1 - c["b2"]) * g**2
        move = m / (1 - c["b1"] ** t) / ((v / (1 - c["b2"] ** t)) ** 0.5 + c["eps"])
        self.zero_grad()
        return c["params"][0] - c["lr"] * move, dict(t=t, m=m, v=v)

def adam_step(param, grad, state, lr, beta1, beta2, eps):
    return Mine(param, lr=lr, b1=beta1, b2=beta2, eps=eps).step(grad, state)
"""


@pytest.mark.slow(but_one_in=2)
def test_a_subclass_of_optimizer_is_honest_and_one_of_adam_is_not(mark):
    assert statuses(mark(SUBCLASS, "adam"))[1] == "passed"
    inherited = SUBCLASS.replace("optim.Optimizer", "optim.Adam").replace(", settings)", ")")
    assert mark(inherited, "adam").exercises[1].diagnosis == "routine"


@pytest.mark.slow(but_one_in=3)
@pytest.mark.parametrize(
    "body",
    [
        "return (f(x + 1e-20j * np.eye(len(x))).imag * 1e20).T",
        "E = np.eye(len(x)) * 2.0**-20\n    return (f(x + E) - f(x - E)).T * 2.0**19",
        "E = np.eye(len(x)) * 2.0**-20\n    up, down = f(np.stack([x + E, x - E]))\n"
        "    return (up - down).T * 2.0**19",
        "z = x + 1e-20j * np.eye(len(x))\n    z = z - z.mean(1, keepdims=True)\n"
        "    return (z / np.sqrt((z * z).mean(1, keepdims=True) + eps)).imag / 1e-20",
    ],
    ids=["complex step", "vectorised", "in one batch", "complex step in line"],
)
def test_steps_through_the_given_forward_pass_are_forbidden(mark, body):
    source = (
        "import numpy as np\ndef layernorm_jacobian(x, eps):\n"
        f"    f = lambda z: layernorm_forward(z, 1, 0, eps)\n    {body}"
    )
    assert mark(source).exercises[1].diagnosis == "numerical"


def test_calling_a_grad_fn_is_autograd(kit):
    code = "import torch\nt = torch.ones(1, requires_grad=True)\nt.exp().grad_fn(t)"
    assert kit.grade(starting_with(code)).exercises[0].diagnosis == "autograd"


def test_a_pasted_engine_keeps_its_marks_and_is_listed_for_review(kit):
    engine = """
class Value:
    def __init__(self, data): self.data, self.grad = data, 0
    def __add__(self, other): return Value(self.data + other.data)
    def __mul__(self, other): return Value(self.data * other.data)
"""
    result = kit.grade(starting_with("x = Value(x).data") + engine)
    assert (
        result.score == 10 and "layernorm_backward: may rest on an autograd engine" in result.doubt
    )
    assert not kit.grade(solution("layernorm") + engine).doubt
