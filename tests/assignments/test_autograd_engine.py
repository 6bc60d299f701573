"""Slips that learners make in an engine, in other forms than the spec's own."""

import pytest
from helpers import ROOT, edited, solution

NAME = "autograd_engine"
RIGHT, OTHER = solution(NAME), (ROOT / "assignments" / NAME / "answers/counting.py").read_text()
PATH_BY_PATH = """
def backward(self, dy=1.0):
    self.grad = self.grad + dy
    for parent, share in zip(self.parents, self.rule(dy) if self.rule else ()):
        parent.backward(share)
Tensor.backward = backward
"""
MARKED_WHEN_PUSHED = (
    "elif node not in seen:\n            seen.add(node)",
    "else:",
    "stack.extend((parent, False) for parent in node.parents)",
    "for p in node.parents: stack += [] if p in seen else [(p, False)]; seen.add(p)",
)
SLIPS = {
    "overwritten": (edited(OTHER, "parent.grad +=", "parent.grad ="), {"Tensor.backward": 0.75}),
    "breadth first": (edited(OTHER, "ready[::-1]", "found[::-1]"), {"topological_order": 1}),
    "marked when pushed": (edited(RIGHT, *MARKED_WHEN_PUSHED), {"topological_order": 1}),
    "path by path": (RIGHT + PATH_BY_PATH, {"Tensor.backward": 1.65}),
    "tensor for array": (edited(RIGHT, "dy * b,", "dy * other,"), {"Tensor.__mul__": 0.5}),
    "no comma": (edited(RIGHT, "np.ones_like(a),)", "np.ones_like(a))"), {"Tensor.sum": 0.5}),
    "two slips": (
        edited(OTHER, "grad.sum(0)", "grad.mean(0)", "other.data * g", "other.data + g"),
        {"unbroadcast": 0.75, "Tensor.__mul__": 0.8},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("source, charged", SLIPS.values(), ids=SLIPS)
def test_a_slip_is_charged_only_where_it_is_made(kit, source, charged):
    result = kit.grade(source, NAME)
    found = {each.name: each.score for each in result.exercises if each.score < each.max_score}
    assert found == pytest.approx(charged, abs=0.1)
    assert not result.doubt
