"""Feedback is data, which each front end puts into its own words."""

from helpers import RIGHT, edited, solution

from grader.instructor.reports.class_page import class_page
from grader.instructor.reports.class_report import Row
from grader.results import Origin, Policy, Result


def as_result(student, judgement):
    return Result(
        student, "layernorm", judgement, Origin(), Policy("graded", judgement.score, 10, 10)
    )


def test_each_front_end_gives_the_next_step_in_its_own_way(kit):
    source = solution(
        "layernorm", "dx = direct + via_mean + via_var", "dx = np.sin(x) * np.cos(dy)"
    )
    feedback = kit.check(source).exercises[0].feedback
    assert "grader check layernorm --explain layernorm_backward" in feedback.words("terminal")
    assert 'explain("layernorm", "layernorm_backward")' in feedback.words("notebook")
    assert "grader" not in feedback.words("notebook")


def test_the_class_page_gives_each_mistake_its_own_general_words(kit):
    line = "    return dx, (dy * xhat).reshape(-1, d).sum(axis=0), dy"
    answers = [
        edited(RIGHT, line, line.replace("dx,", f"{factor} * dx,")) for factor in (7.5, 1.25)
    ]
    answers.append(
        edited(RIGHT, "+ via_mean + via_var\n    return dx", "- via_mean - via_var\n    return dx")
    )
    results = [as_result(f"s{n}", kit.grade(answer)) for n, answer in enumerate(answers)]
    page = class_page([Row.of(result, "") for result in results])
    assert "A result is off by a constant factor." in page and "7.5 times" not in page
    assert "A term has the wrong sign." in page
    assert [Result.from_json(r.to_json()).judgement.exercises for r in results] == [
        r.judgement.exercises for r in results
    ]
