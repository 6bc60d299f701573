"""Feedback that is true, and does not send a student the wrong way."""

import pytest
from helpers import RIGHT, solution

LOSS = """
import numpy as np

def cross_entropy(logits, targets, ignore_index=-100):
    z, t = logits[targets != ignore_index], targets[targets != ignore_index]
    e = np.exp(z - z.max(1, keepdims=True))
    return -np.mean(np.sum(np.eye(z.shape[1])[t] * np.log(e / e.sum(1, keepdims=True)), 1))
"""
NO_MASK = ("s if mask is None else np.where(mask, s, -np.inf)", "s")


def test_a_pattern_does_not_suggest_a_second_slip(kit):
    slip = "    dq, dk = dq / len(x), dk / len(x)\n    via_q, via_k"
    source = solution("attention", "    via_q, via_k", slip)
    result = kit.check(source, "attention").exercises[2]
    assert result.diagnoses == ["size_factor"] and "does not account" not in result.message
    assert "dWq[" in result.feedback.symptom


@pytest.mark.parametrize(
    "second", [("ds = scale * ", "ds = "), ("return ds @ k,", "return ds**3 @ k,")]
)
def test_the_numbers_come_from_a_case_that_shows_the_cause(kit, second):
    result = kit.check(solution("attention", *NO_MASK, *second), "attention").exercises[1]
    assert "mask_ignored" in result.diagnoses and "with a random mask" in result.feedback.symptom


def test_a_mistake_is_named_though_it_breaks_on_an_earlier_case_than_its_own(mark):
    assert mark(LOSS, "softmax_ce").exercises[0].diagnoses == ["log_of_probability"]


@pytest.mark.parametrize("shift", ["min", "mean"])
def test_a_bad_shift_is_not_taken_for_the_log_of_a_probability(kit, shift):
    source = solution("softmax_ce", "logits.max(", f"logits.{shift}(")
    result = kit.check(source, "softmax_ce").exercises[0]
    assert result.status == "failed" and "log_of_probability" not in result.diagnoses


@pytest.mark.parametrize(
    ("name", "position", "edits", "ids"),
    [
        (
            "softmax_ce",
            1,
            ("]] -= 1", "]] -= 0", "dlogits / len(rows)", "dlogits"),
            "no_mean no_onehot",
        ),
        ("mlp", 1, ("axis=0)) / n", "axis=0))", "(n - 1))\n", "n)\n"), "bessel no_mean"),
    ],
)
def test_two_known_mistakes_are_both_named(kit, name, position, edits, ids):
    result = kit.check(solution(name, *edits), name).exercises[position]
    assert sorted(result.diagnoses) == ids.split()


@pytest.mark.parametrize("power", [1, 2, 3])
def test_eps_that_is_missing_from_one_path_is_named(kit, power):
    bare = f"via_var = -((s / x.std(-1, keepdims=True)) ** {power}) * xhat * ("
    source = RIGHT.replace("via_var = -xhat * (", bare, 1)
    assert kit.check(source).exercises[0].diagnoses == ["eps_dropped"]


@pytest.mark.parametrize(
    ("returned", "said"),
    [("list(params.values()), []", "parameters' names"), ("[], [], []", "not in the form asked")],
)
def test_an_error_inside_a_measure_is_not_passed_off_as_the_students(kit, returned, said):
    source = f"def split_decay(params):\n    return {returned}\n"
    assert said in kit.check(source, "adamw").exercises[2].message


def test_zeros_that_a_crash_left_unfilled_are_no_diagnosis(kit):
    source = solution("mlp", 'np.add.at(d["C"], x,', 'np.add.at(d["C"], x.reshape(96),')
    result = kit.check(source, "mlp").exercises[0]
    assert result.diagnoses == ["slip"] and "ValueError" in result.message


def test_a_nan_that_no_line_explains_gets_a_clue_and_no_argument_is_blamed(kit):
    source = """def layernorm_backward(dy, x, gamma, eps):
    one = x * float("nan")
    other = dy * float("nan")
    return one + other, gamma, gamma
"""
    message = kit.check(source).exercises[0].message
    assert "division by 0" in message and "no effect" not in message
