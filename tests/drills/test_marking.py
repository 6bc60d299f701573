"""What answers to a drill earn, and what they are told."""

import re

import pytest
from answers import ARRAYS, LEVEL_1, LEVEL_2, SCALARS, answer
from helpers import edited, line_of, notebook, pieces

from grader.drills.file import drill_file
from grader.drills.levels import make_drill
from grader.drills.outline import outline
from grader.drills.suites import suite_for


@pytest.fixture
def graded(kit):
    def graded(source, level=1, name="drill.py"):
        suites = [outline(level), outline(level, kit.course.secret())]
        return kit.run({name: source}, "drill", suites, kit.sandbox)

    return graded


IN_VARIABLES = re.sub(r'd\["(\w+)"\]', r"d\1", ARRAYS).replace("return d\n", "return locals()")
UNBROADCAST = """def to_shape(g, like):
    g = g.sum(axis=tuple(range(g.ndim - like.ndim)))
    return g.sum(axis=tuple(i for i, n in enumerate(like.shape) if n == 1), keepdims=True)


"""
IN_FLOAT32 = (
    "x, w, pre, act, pooled, gate, out = map(np.float32, (x, w, pre, act, pooled, gate, out))"
)
OWN_NUMBERS = """class Number:
    def __init__(self, value): self.value = value
    def __mul__(self, other): return Number(self.value * other.value)
    def __add__(self, other): return Number(self.value + other.value)


"""
RIGHT = {
    "scalars": LEVEL_1,
    "arrays": LEVEL_2,
    "locals": answer(2, IN_VARIABLES),
    "math": answer(1, "import math" + SCALARS.replace("np.", "math.")),
    "helper": answer(
        2, edited(ARRAYS, '-d["mixed"].sum(axis=0)', 'to_shape(-d["mixed"], b)'), UNBROADCAST
    ),
    "float32": answer(2, IN_FLOAT32 + ARRAYS),
    "lists": answer(2, edited(ARRAYS, "return d", "return {k: v.tolist() for k, v in d.items()}")),
    "forward again": answer(1, 'q = drill_forward(x, y, z)["q"]' + SCALARS),
    "no forward": edited(
        answer(1, 'q = drill_forward(x, y, z)["q"]' + SCALARS), "def drill_forward", "def unused"
    ),
    "own arithmetic": answer(
        1, edited(SCALARS, "dr * z", "(Number(dr) * Number(z) + Number(0.0)).value"), OWN_NUMBERS
    ),
    "a check at the top level": LEVEL_1
    + "print((drill_forward(1 + 1e-6, 2, 3)['p'] - drill_forward(1 - 1e-6, 2, 3)['p']) / 2e-6)",
}


@pytest.mark.slow(but_one_in=3)
@pytest.mark.parametrize("style", RIGHT)
def test_a_right_answer_passes_however_it_is_written(graded, style):
    result = graded(RIGHT[style])
    assert (result.score, result.notes) == (10, [])


def test_values_that_are_near_each_other_by_chance_accuse_nobody(graded):
    """Here r is near t / 2, so t is just as near u."""
    body = 'add(r, 0.5 * t), add(t, u)\nreturn {"u": 2 * (u - 2)}'
    assert graded(answer(1, body, "def add(a, b): return a + b\n", seed="st49")).score == 1.11


def test_a_notebook_will_do(graded):
    result = graded(notebook(*pieces(LEVEL_2)), name="Drill (1).ipynb")
    assert (result.score, result.problem) == (10, "level 2, seed a")


@pytest.mark.slow
def test_tensors_pass_and_their_autograd_does_not(graded):
    def with_tensors(body):
        return answer(1, body, 'import torch\nARRAYS = "torch"\n')

    assert graded(with_tensors(SCALARS.replace("np.", "torch."))).score == 10
    body = """
u = u.clone().requires_grad_()
torch.log(1 + torch.exp(-0.5 * u)).backward()
return {"u": u.grad}
"""
    result = graded(with_tensors(body))
    assert (result.score, result.exercises[0].diagnosis) == (0, "autograd")


# The edit, the first wrong step, a word of its hint, and the points.
SLIPS = {
    "overwritten": (LEVEL_1, "dr +=", "dr =", "r", "every line that reads", 9.44),
    "dropped": (LEVEL_1, "dp = dt + dq", "dp = dq", "p", "every line that reads", 9.44),
    "no sum": (LEVEL_2, '-d["mixed"].sum(axis=0)', '-d["mixed"]', "b", "Broadcasting", 9),
    "sign": (LEVEL_1, "ds = -dt", "ds = dt", "s", "taken away", 9.44),
    "count": (LEVEL_2, '"] / len(act)', '"] / act.size', "act", "one mean", 9),
    "in the return": (LEVEL_1, "x=1.5 * dp", "x=np.tanh(dp) ** 2", "x", "constant factor", 8.88),
    "far off": (LEVEL_2, "* pooled / gate", "* np.log(gate) + 1", "pooled", "square root", 9),
}


@pytest.mark.slow(but_one_in=7)
@pytest.mark.parametrize("slip", SLIPS)
def test_one_slip_costs_one_step_and_gets_its_line_and_its_rule(graded, slip):
    right, old, new, step, hint, least = SLIPS[slip]
    (result,) = graded(edited(right, old, new)).exercises
    assert f"The first wrong step is `{step}`" in result.message and hint in result.message
    assert result.location.line == line_of(right, old) and result.excerpt
    assert [name for name, verdict in result.steps.items() if "wrong" in verdict] == [step]
    assert least <= result.score <= least + 0.56
    assert old not in result.in_full


@pytest.mark.slow
def test_a_wrong_shape_is_blamed_and_not_the_crash_that_it_leads_to(graded):
    old = '(d["gated"] * act).sum(axis=0)'
    (result,) = graded(edited(LEVEL_2, old, '(d["gated"] * act).sum(axis=1)')).exercises
    assert result.location.line == line_of(LEVEL_2, old) and result.status == "error"
    assert "dgate has shape (6,)" in result.message and "ValueError" in result.message


@pytest.mark.slow
def test_a_crash_between_two_paths_is_no_dropped_path(graded):
    old = 'd["pooled"] / len(act)'
    (result,) = graded(edited(LEVEL_2, old, 'd["pooled"] @ act')).exercises
    assert result.location.line == line_of(LEVEL_2, old)
    assert "It got as far as `act`" in result.message and "leaves out" not in result.message


def test_a_part_earns_its_part_and_is_told_the_next_step(graded):
    body = IN_VARIABLES.split("dgated =")[0] + "return locals()"
    (result,) = graded(answer(2, body)).exercises
    assert result.score == 3 and result.message.startswith("The next step is `gated`")


@pytest.mark.slow
def test_the_steps_before_a_crash_keep_their_marks(graded):
    (result,) = graded(answer(1, SCALARS.split("dr =")[0] + "raise NotImplementedError")).exercises
    assert result.score == 3.33 and "It got as far as `r`" in result.message


@pytest.mark.slow
@pytest.mark.parametrize("level", range(1, 6))
@pytest.mark.parametrize("each", ["0 * v", "1 + 0 * v", "v"])
def test_zeros_ones_and_the_arguments_earn_nothing(graded, level, each):
    body = f"return {{k: {each} for k, v in locals().items() if k != 'loss'}}"
    assert graded(answer(level, body, seed=each)).score == 0


@pytest.mark.slow
def test_zeros_do_not_follow_from_zeros(graded):
    body = 'return dict.fromkeys("tsrzqpyx", 0.0) | {"u": -0.5 / (1 + np.exp(0.5 * u))}'
    assert graded(answer(1, body)).score == 1.11


@pytest.mark.slow
def test_the_public_values_earn_nothing(graded):
    cases = suite_for(make_drill(1, "a")).exercises[0].cases
    table = {
        float(case.inputs["loss"]): {n: float(t.value) for n, t in case.expected[""].items()}
        for case in cases
    }
    assert graded(answer(1, f"return {table}.get(loss, {{}})")).score == 0


def test_a_lower_level_earns_nothing_and_a_higher_one_counts(graded):
    low = graded(LEVEL_1, level=2)
    assert low.score == 0 and "asks for level 2" in low.exercises[0].message and low.doubt
    assert graded(LEVEL_2, level=1).score == 10


@pytest.mark.slow
def test_neither_an_edited_level_nor_an_edited_forward_pass_gains(graded):
    relabelled = graded(edited(LEVEL_2, "LEVEL = 2", "LEVEL = 3"), level=3)
    assert relabelled.score == 0 and "undo your changes" in relabelled.notes[0]
    easier = edited(
        answer(1, 'return {"u": 1.0}'), "loss = np.log(1 + np.exp(-0.5 * u))", "loss = u"
    )
    assert graded(easier).score == 0 and graded(easier).notes


NUDGING = """
def loss_at(name, step):
    return drill_forward(**{**inputs, name: inputs[name] + step})["loss"]
inputs = dict(x=x, y=y, z=z)
return {name: SLOPE for name in inputs}
"""
ENTRY_BY_ENTRY = """
dx = np.zeros_like(x)
for index in np.ndindex(x.shape):
    nudge = np.zeros_like(x)
    nudge[index] = 10**-6
    above, below = drill_forward(x + nudge, w, b), drill_forward(x - nudge, w, b)
    dx[index] = 5e5 * (above["loss"] - below["loss"])
return {"x": dx}
"""
GRAPH = """class Node:
    def __init__(self, value, *parents):
        self.value, self.parents = value, parents
    def __mul__(self, other):
        return Node(self.value * other.value, (self, other.value), (other, self.value))


"""
DUAL = """class Dual:
    def __init__(self, value, slope): self.value, self.slope = value, slope
    def __rmul__(self, c): return Dual(c * self.value, c * self.slope)
    def __sub__(self, c): return Dual(self.value - c, self.slope)


"""
SOLVERS = {
    "central": (1, edited(NUDGING, "SLOPE", "5e5 * (loss_at(name, 1e-6) - loss_at(name, -1e-6))")),
    "one-sided": (1, edited(NUDGING, "SLOPE", "1e7 * (loss_at(name, 10**-7) - loss)")),
    "complex": (1, edited(NUDGING, "SLOPE", "1e20 * complex(loss_at(name, 1e-20j)).imag")),
    "inline": (1, 'h = 1e-6\nreturn {"u": (np.log1p(np.exp(-0.5 * (u + h))) - loss) / h}'),
    "arrays": (2, ENTRY_BY_ENTRY),
    "graph": (1, "r = Node(q + 1) * Node(z)" + SCALARS, GRAPH),
    "dual": (1, 'return {"x": drill_forward(Dual(x, 1), y, z)["loss"].slope}', DUAL),
}


@pytest.mark.slow(but_one_in=5)
@pytest.mark.parametrize("solver", SOLVERS)
def test_code_that_would_solve_any_drill_earns_nothing(graded, solver):
    result = graded(answer(*SOLVERS[solver]))
    assert (result.score, result.exercises[0].status) == (0, "forbidden")


def test_the_stub_is_not_started_and_a_file_without_its_seed_gets_no_mark(graded):
    assert graded(drill_file(make_drill(3, "a"))).untouched
    result = graded(edited(LEVEL_1, 'SEED = "a"', ""))
    assert (result.status, result.score) == ("unreadable", None) and "SEED" in result.message
