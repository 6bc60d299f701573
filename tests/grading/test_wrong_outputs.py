"""The fingerprint that groups answers which are wrong in the same way."""

import json

import pytest
from helpers import NO_MEAN_TERM, RIGHT, edited, starting_with, stub

from grader.results import Result

SUM = "dx = direct + via_mean + via_var"


def fingerprint(mark, source):
    return mark(source).exercises[0].wrong_outputs


def with_dx(expression):
    return edited(RIGHT, SUM, f"dx = {expression}")


@pytest.mark.slow
def test_it_ignores_the_code_the_rounding_and_the_hidden_cases(kit):
    expected = fingerprint(kit.grade, NO_MEAN_TERM)
    assert expected
    assert fingerprint(kit.check, with_dx("(3 * via_var + 3 * direct) / 3")) == expected
    assert fingerprint(kit.grade, with_dx("(direct + via_var).astype(np.float32)")) == expected


def test_different_wrong_outputs_differ(kit):
    right = "(direct + via_mean + via_var)"
    wrong = [f"1.01 * {right}", f"0.99 * {right}", f"{right}.T", f"2 * {right}.T", "dy * 1e300"]
    found = {fingerprint(kit.grade, with_dx(expression)) for expression in wrong}
    assert len(found - {None}) == len(wrong)


def test_it_needs_wrong_outputs(kit):
    for source in (RIGHT, stub("layernorm"), starting_with("raise ValueError")):
        assert fingerprint(kit.grade, source) is None


def test_a_result_that_was_stored_without_it_opens(kit):
    stored = json.loads(kit.grade(NO_MEAN_TERM).to_json())
    for exercise in stored["exercises"]:
        del exercise["wrong_outputs"]
    assert Result.from_json(json.dumps(stored)).judgement.exercises[0].wrong_outputs is None
