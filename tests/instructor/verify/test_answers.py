"""Which of the rewritten right and trivial answers an exercise is tried on."""

import pytest

from grader.instructor.building.blueprint import Blueprint
from grader.instructor.verify.answers import trivial_answers


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, has_objects",
    [("chain_rule", False), ("training_recipe", False), ("autograd_engine", True)],
)
def test_a_harness_alone_spares_no_function_the_trivial_answers(kit, name, has_objects):
    answers = trivial_answers(Blueprint(kit.course, name), kit.public(name))
    assert ("code that does nothing" in answers) == has_objects
    assert "the stored public answers" in answers
