"""Each slip in a spec or a solution is refused, with a message that names it."""

import re

import pytest
from helpers import edited, write

from grader.errors import GraderError
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.build import build_suite
from grader.instructor.building.proofreading.inputs import unrepeatable
from grader.instructor.course.catalog import Course

SOLUTION = """\
import numpy as np

def forward(x, W, pad):
    return x @ W + pad

def backward(dy, x, W, pad):
    ### BEGIN SOLUTION
    dx = dy @ W.T
    return dx, x.T @ dy
    ### END SOLUTION

def square(x):
    ### BEGIN SOLUTION
    return x * x
    ### END SOLUTION

class Scale:
    def __init__(self, pad):
        self.pad = pad

    def apply(self, x):
        ### BEGIN SOLUTION
        return self.pad * x
        ### END SOLUTION
"""
SPEC = """\
import numpy as np
from grader.spec import *

solution = load_solution(__file__)

def batch(rng):
    return dict(x=rng.normal(size=(2, 3)), W=rng.normal(size=(3, 4)), pad=2)

def scaling(Scale, x, pad):
    return Scale(pad).apply(x)

def same(dx):
    return dx, dx

main = Backward("backward", forward=solution.forward, returns=["dx", "dW"], cases=[batch])
other = Function("Scale", harness=scaling, cases=[batch])
mistake = Mistake("lost", "Look again.", {"@ W.T": "@ W.T * 2"}, within="backward")
assignment = Assignment("Dense", [main, other], mistakes=[mistake])
"""
RETURNS, END = 'returns=["dx", "dW"]', "cases=[batch])\nother"


def also(arguments):
    return END, f"cases=[batch], {arguments})\nother"


def built(folder, in_spec=(), in_solution=()):
    spec, solution = edited(SPEC, *in_spec), edited(SOLUTION, *in_solution)
    write(folder, {"assignments/dense/spec.py": spec, "solutions/dense.py": solution})
    return build_suite(Blueprint(Course(folder, folder), "dense"), None, without=["search"])


IN_THE_SPEC = [
    ((f"{RETURNS}, ", ""), "backward: it needs `returns`"),
    ((RETURNS, 'returns=["dx"]'), "returns 2 values, but the spec names dx"),
    ((RETURNS, 'returns=["dW", "dx"]'), r"dW has shape \(2, 3\), but W has shape .* order"),
    ((RETURNS, 'returns=["dW", "dx"]', "(2, 3)", "(3, 3)", "(3, 4)", "(3, 3)"), "the wrong order"),
    ((RETURNS, 'returns=["dx", "dw"]'), "dw matches no input.* dW"),
    ((RETURNS, 'returns="dx, dW"'), "`returns` should be a list"),
    ((RETURNS, 'returns=["dx", "dx"]'), "names dx twice"),
    (("W=rng", "w=rng"), "forward takes W, which the case batch does not give. It gives x, w, pad"),
    (("return dict(x", "dict(x"), "batch should return a dict .* returns None"),
    (("def batch(rng)", "def batch()"), r"def batch\(rng\)"),
    (("def batch", "@case\ndef batch"), "lacks its brackets"),
    (("pad=2", "pad=two"), r"NameError: .*'two'.*dense/spec.py, line 7"),
    (("pad=2", "pad=2, dy=np.ones((4, 2))"), r"dy has shape \(4, 2\), .* has \(2, 4\)"),
    ((END, "cases=batch)\nother"), "`cases` should be a list .* the function batch"),
    ((END, "cases=[batch(np.random.default_rng())])\nother"), "It is a list of a dict"),
    ((END, ")\nother"), "needs `cases` or `shapes`"),
    ((END, 'shapes=dict(x="n d", w="d m", pad=2))\nother'), "takes W, which `shapes` does not"),
    ((END, 'shapes=dict(x=("n", "d"), W="d m", pad=2))\nother'), 'as one text: "n d"'),
    ((END, 'shapes=dict(x="n d/2", W="d m", pad=2))\nother'), "x='n d/2' cannot be read"),
    ((END, 'shapes=dict(x="n d", W="m 30", pad=2, z="30"))\nother', "m 30", "d+1 m"), "no sizes"),
    ((END, 'shapes=dict(x=(2, 3), W="d m", pad=2))\nother'), "Settings: x, pad. A shape is text"),
    (
        ('Function("Scale", harness=scaling', 'Function("Scale.apply", shapes=dict(x="n")'),
        "takes pad",
    ),
    (also("large=[batch]"), "`large` should be one function"),
    (also("hard=[batch]"), "two of its cases are called batch"),
    (also("point=2"), r"no argument point. Did you mean points\?.*line 15"),
    (also("points=-1"), "`points` should be a number, 0 or more. It is -1"),
    (also('points="2"'), "`points` should be a number"),
    (also("tolerance=0"), "`tolerance` should be a number above 0"),
    (also('hints="Think."'), "`hints` should be a list"),
    (also('forbids="numpy.dot"'), "`forbids` should be a list"),
    (also('hints_for={"dy": ["Think."]}'), "hints for dy, which is none of"),
    (also('upstream="dout"'), 'it takes dy, which .* upstream="dy"'),
    (also('upstream=["dy", "dz"]'), "forward has 1 outputs?, so `upstream` must name as many"),
    (also("cache=True"), "`cache` should be a parameter's name"),
    (('Function("Scale", harness=scaling', 'Optimiser("square"'), "takes param, grads, which"),
    (('Function("Scale", harness=scaling', 'Forward("square"'), r"should return 2 values \(out, c"),
    (also("keyed=True"), "should return a dict, but returns a tuple"),
    (also("derive=lambda x: 2 * x"), "`derive` should return a dict"),
    (also("derive=lambda y: {}"), "takes y, which the case batch does not give"),
    (also('terms=dict(dx=[Term("d_x", "all")])'), "term d_x is no variable.* dx"),
    (also('terms=dict(x=[Term("dx", "all")])'), "`terms` is for x, which is no output"),
    ((*also("invariants=[same]"), "same(dx)", "same(d_x)"), "same takes d_x.* Did you mean dx"),
    ((*also("invariants=[same]"), "dx, dx", "np.allclose(dx, dx)"), "and not compare them"),
    ((*also("invariants=[same]"), "dx, dx", "dx[9], 0"), r"IndexError.*\(in same\)"),
    (also("measure=same"), "measure must take two things"),
    ((*also("measure=same"), "same(dx)", "same(dx, _)"), "the measure same should return a dict"),
    (
        ('Backward("backward"', 'Backward("backwards"'),
        r"not define backwards. Did you mean backward\?",
    ),
    (('Backward("backward"', 'Backward("forward"'), "needs a function forward, with its answer"),
    (('Backward("backward"', "Backward(solution.backward"), "Give its name, in quotes"),
    (('Backward("backward"', 'Backward("backward", 5'), "all else by keyword"),
    (("solution.forward", '"forward"'), "`forward` should be a function, with no quotes"),
    (("solution.forward", "solution.foward"), r"has no foward. Did you mean forward\?"),
    (("forward=solution.forward, ", ""), "Backward needs 'forward'"),
    (("import *", "import Backwards"), r"grader.spec has no Backwards. Did you mean Backward\?"),
    (("import *", "import load_solution"), "Backward is not imported"),
    (("[main, other]", "main"), "`exercises` should be a list"),
    (("[main, other]", "[main, main]"), "Two exercises are called backward"),
    (("assignment = ", ""), r"must end with: assignment = Assignment"),
    (("harness=scaling, ", ""), "Scale: it is a class, so it needs a `harness`.* Scale.apply"),
    (('"Scale", harness=scaling', '"apply"'), r"Did you mean Scale.apply\?"),
    (('"Scale", harness=scaling', '"Scale.__init__"'), "needs a function Scale.__init__"),
    (('Function("Scale", harness=scaling', 'Optimiser("Scale.apply"'), "calls a plain function"),
    (("harness=scaling", "harness=lambda Scale, x: x"), "must be defined with a top-level def"),
    (("Scale, x, pad)", "Scale, xs, pad)"), "the harness scaling takes xs, which the case batch"),
    (("return Scale(pad).apply(x)", "return Scale(pad)"), "holds an object of type Scale"),
    (("return Scale(pad)", "Scale(pad)"), "the harness scaling returns None"),
    (("apply(x)", "apply(x), 1"), "returns 2 values, but the spec has no `returns`"),
    (("Scale(pad).apply(x)", "dict(y=x)"), r"Add keyed=True and returns=\['y'\]"),
    ((*also("invariants=[same]"), "dx, dx", "solution.square(dx), 0"), "`solution` has no square"),
    (("pad=2", "pad=2, f=np.tanh", "x, pad):", "x, pad, f):"), "gives the function tanh in f"),
    (('"Look again.", ', ""), "lost needs a sentence"),
    (('{"@ W.T": "@ W.T * 2"}', '"@ W.T", "@ W"'), "lost needs an edit, which is a dict"),
    (('"@ W.T":', '"@ V.T":'), "lost edits text that is in no region of backward"),
    (("W.T * 2", "W.T *"), r"lost makes code that is not Python: `dx = dy @ W.T \*`"),
    (
        ('within="backward"', 'within="backwrd"'),
        r"lost is within backwrd.* Did you mean backward\?",
    ),
    (('within="backward"', "exposed_by=[same]"), "lost is exposed by same, which no exercise"),
    (("[mistake]", '[mistake, Mistake("lost", "Or.", {"x.T": "x"})]'), "Two mistakes are called"),
    (
        ("[mistake]", "[mistake], pictures=[scaling]"),
        "picture scaling takes x, which is no exercise",
    ),
]
IN_THE_SOLUTION = [
    (("(dy, x", "(g, x", "dy @", "g @", "@ dy", "@ g"), 'takes g, which .* upstream="g"'),
    (("(dy, x, W, pad)", "(dy, x, W, ctx)"), 'takes ctx, which .* cache="ctx"'),
    (("(dy, x, W, pad)", "(dy, x, W, cache)"), "forward must return it after its outputs"),
    (("    return dx, x.T @ dy\n", ""), "the solution returns None"),
    (("dx, x.T @ dy", "dx, x.T @ dy, 0"), "returns 3 values, but the spec names dx, dW"),
    (("x.T @ dy", "x[:, :, None] * dy[:, None]"), r"dW has shape \(2, 3, 4\).* sum missing"),
    (("x.T @ dy", "x.T @ dy / 0"), "dW is not finite for batch"),
    (("x.T @ dy", "2 * x.T @ dy"), "dW disagrees with central differences"),
    (("x.T @ dy", "x @ dy"), "ValueError.*solutions/dense.py, line 9"),
    (("dy @ W.T", "dy @ W.T)"), "dense.py, line 8: unmatched"),
    (("import numpy as np", "import numpyy"), "No module named 'numpyy'.*dense.py, line 1"),
    (("dy, x, W, pad)", "dy, x, W, *, pad)"), r"pad cannot come after a \*"),
    (("dy, x, W, pad)", "dy, x, W, eps=0, pad=0)"), "gives pad but not eps"),
    (("    ### END SOLUTION\n\ndef", "\ndef"), "line 7: no ### END SOLUTION closes"),
    (
        (
            "    ### BEGIN SOLUTION\n    dx",
            "    dx",
            "def backward",
            "### BEGIN SOLUTION\ndef backward",
        ),
        "Both go inside it",
    ),
    (
        (
            "    return dx, x.T @ dy\n    ### END SOLUTION",
            "    return (dx,\n### END SOLUTION\nx.T @ dy)",
        ),
        "A region must hold whole statements",
    ),
]


@pytest.mark.parametrize("edits, message", IN_THE_SPEC, ids=[text for _, text in IN_THE_SPEC])
def test_a_slip_in_the_spec_is_named(tmp_path, edits, message):
    with pytest.raises(GraderError, match=message) as raised:
        built(tmp_path, in_spec=edits)
    assert "dense/spec.py" in str(raised.value)


@pytest.mark.parametrize("edits, message", IN_THE_SOLUTION, ids=[t for _, t in IN_THE_SOLUTION])
def test_a_slip_in_the_solution_is_named(tmp_path, edits, message):
    with pytest.raises(GraderError, match=message):
        built(tmp_path, in_solution=edits)


def test_an_upstream_gradient_that_the_case_gives_under_another_name_is_asked_for(tmp_path):
    given = "pad=2", "pad=2, g=rng.normal(size=(2, 4))"
    with pytest.raises(GraderError, match="Which input is the upstream gradient"):
        built(tmp_path, given, IN_THE_SOLUTION[0][0])


def test_a_gradient_called_dout_and_a_case_without_one_just_work(tmp_path):
    renamed = "(dy, x", "(dout, x", "dy @", "dout @", "@ dy", "@ dout"
    (case,) = built(tmp_path, in_solution=renamed).exercises[0].cases
    assert case.inputs["dout"].shape == (2, 4) and list(case.numeric) == ["dx", "dW"]


def test_markers_at_the_margin_give_the_same_stub(tmp_path):
    moved = re.sub(" +###", "###", SOLUTION)
    assert built(tmp_path, in_solution=(SOLUTION, moved)).stub == built(tmp_path).stub


def test_verify_objects_to_a_case_that_ignores_its_generator(tmp_path):
    built(tmp_path, ("W=rng.", "W=np.random."))
    spec = Blueprint(Course(tmp_path, tmp_path), "dense").assignment.exercises[0]
    assert "batch draws from something other than its rng" in next(unrepeatable(spec))
