"""A result's parts, and its flat JSON."""

from dataclasses import fields

from grader.results import JSON_FIELDS, Judgement, Origin, Policy, Result


def test_the_json_has_every_field_of_every_part():
    names = {field.name for part in (Judgement, Origin, Policy) for field in fields(part)}
    assert set(JSON_FIELDS) == names - {"worth", "traits", "problem", "long_runs"} | {"student"}


def test_held_work_is_read_back_as_graded_work_under_a_policy_that_holds_it():
    judgement = Judgement("graded", {"": 10}, file="task.py", code=[(None, "")], assignment="task")
    policy = Policy("held", None, 20, 10, raw_score=13, held="It seems late.")
    result = Result("s01", "task", judgement, Origin("Student A", marked_late=True), policy)
    assert Result.from_json(result.to_json()) == result
