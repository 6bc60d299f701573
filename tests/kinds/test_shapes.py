import numpy as np
import pytest

from grader.suite.inputs import entries
from grader.suite.shapes import ShapedCases


def drawn(makers):
    return {maker.__name__: maker(np.random.default_rng(1)) for maker in makers}


@pytest.mark.parametrize("text", ["d 4*h", "d, 4 * h", " d  ( h + h ) * 2 ", "d 8*h//2"])
def test_an_axis_may_be_an_expression(text):
    for case in drawn(ShapedCases(dict(x="d h", W=text), dict).ordinary()).values():
        d, h = case["x"].shape
        assert d != h and case["W"].shape == (d, 4 * h)


def test_settings_are_handed_on_and_may_be_sizes():
    shapes = dict(x="n groups*c 3", groups=[2, 3, 5], mode=["train"], kernel=(2, 1), eps=0.1)
    makers = ShapedCases(shapes, dict).ordinary()
    cases = list(drawn(makers).values())
    assert [case["groups"] for case in cases] == [2, 3, 5]
    for case in cases:
        assert case["x"].shape[1] % case["groups"] == 0 and case["x"].shape[2] == 3
        assert (case["mode"], case["kernel"], case["eps"]) == ("train", (2, 1), 0.1)
    assert makers[2].__doc__ == "random inputs with groups = 5"


def test_it_can_tell_whether_inputs_still_have_the_shapes():
    shaped = ShapedCases(dict(x="n h", W="h 4*h"), dict)
    assert shaped.describes(dict(x=np.ones((3, 2)), W=np.ones((2, 8))))
    assert not shaped.describes(dict(x=np.ones((3, 2)), W=np.ones((2, 4))))


def test_labels_lie_below_their_bound():
    case = ShapedCases(dict(x="n c", y="n < c"), dict).large()(np.random.default_rng(0))
    assert case["y"].dtype.kind == "i" and 0 <= case["y"].min() < case["y"].max() < len(case["x"].T)


def test_sizes_suit_the_solution_and_stay_small():
    def slide(inputs):
        windows = np.lib.stride_tricks.sliding_window_view(inputs["x"], (3, 3), (2, 3))
        return np.einsum("ncijuv,fcuv->nfij", windows[:, :, ::2, ::2], inputs["w"])

    shaped = ShapedCases(dict(x="n c h w", w="f c 3 3"), slide)
    for case in drawn(shaped.ordinary()).values():
        assert entries(case) < 1200 and min(slide(case).shape) > 1
        assert len(set(case["x"].shape)) == 4
    ones = [name for name in drawn(shaped.hard()) if name.endswith("_is_one")]
    assert ones == ["n_is_one", "c_is_one", "f_is_one"]
    assert entries(shaped.large()(np.random.default_rng(0))) >= 10_000
