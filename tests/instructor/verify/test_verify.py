"""`grader verify` rejects weak and broken suites, and says why."""

import re

import pytest
from helpers import edited, grader, write

from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.build import build_suite
from grader.instructor.course.catalog import Course
from grader.instructor.publishing.rehearsal import release_problems
from grader.instructor.verify.differences import gradient_problems


@pytest.fixture
def verify_after(tmp_path):
    def verify(path, *edits, name="layernorm", status=1, mutants=False):
        grader("init", "course")
        file = tmp_path / "course" / path
        file.write_text(edited(file.read_text(), *edits))
        options = [] if mutants else ["--no-mutants"]
        return grader("verify", name, "--jobs", "1", *options, cwd="course", status=status)

    return verify


@pytest.mark.slow
def test_a_weak_suite(verify_after):
    printed = verify_after(
        "assignments/layernorm/spec.py",
        *("away_from_one(rng, d)", "np.ones(d)", "away_from_one(rng, 1)", "np.ones(1)"),
        *('inputs["gamma"][rng.integers(5)] = 0', "pass"),
        *(
            "dy=rng.normal(size=shape)",
            "dy=np.ones(shape)",
            "rng.normal(size=(4, 1))",
            "np.ones((4, 1))",
        ),
        mutants=True,
    )
    assert "layernorm is NOT verified" in printed
    assert "all entries of gamma are equal in every case" in printed
    assert "all entries of dy are equal in every case" in printed
    assert "The mistake gamma_forgotten gets full marks" in printed
    assert "a wrong mutant gets full marks" in printed and "dy * gamma -> dy" in printed


@pytest.mark.slow
def test_a_setting_that_never_varies(verify_after):
    printed = verify_after(
        "assignments/batchnorm/spec.py",
        "eps=rng.uniform(0.3, 0.6)",
        "eps=1e-5",
        "eps=0.5",
        "eps=1e-5",
        name="batchnorm",
        mutants=True,
    )
    assert "eps = 1e-05 inserted" in printed


@pytest.mark.slow
def test_a_tolerance_that_is_too_tight(verify_after):
    printed = verify_after(
        "assignments/layernorm/spec.py", "points=2,", "points=2, tolerance=2e-7,"
    )
    assert "layernorm_jacobian: the solution in float32" in printed


@pytest.mark.slow
def test_a_solution_that_disagrees_with_pytorch(verify_after):
    printed = verify_after("solutions/adam.py", "lr * m_hat", "1.001 * lr * m_hat", name="adam")
    assert "adam_step: the solution disagrees with PyTorch" in printed


@pytest.mark.slow
def test_a_solution_that_fails_gradcheck(verify_after):
    printed = verify_after(
        "solutions/layernorm.py", "direct = u / s", "direct = 1.01 * u / s", status=2
    )
    assert "dx disagrees with central differences" in printed


@pytest.mark.slow
def test_a_mistake_that_no_longer_fits_the_solution(verify_after):
    printed = verify_after("solutions/layernorm.py", "u = dy * gamma", "u = gamma * dy", status=2)
    assert "gamma_forgotten edits text that is in no region of layernorm_backward" in printed


POOL = '''
import numpy as np


def pool(x):
    """The largest of each pair of columns."""
    return x.reshape(len(x), -1, 2).max(axis=2)


def pool_backward(dy, x):
    ### BEGIN SOLUTION
    pairs = x.reshape(len(x), -1, 2)
    share = {}
    return (share * dy[..., None]).reshape(x.shape)
    ### END SOLUTION
'''
POOL_SPEC = """
import numpy as np
{imports}
from grader.spec import Assignment, Backward, case, load_solution

solution = load_solution(__file__)


def draw(rng, x):
    return dict(x=x, dy=rng.normal(size=(len(x), x.shape[1] // 2)))


def positive(rng):
    return draw(rng, rng.uniform(1, 2, (3, 4)))


def negative(rng):
    return draw(rng, -rng.uniform(1, 2, (3, 4)))


{option}
def ties(rng):
    return draw(rng, np.repeat(rng.integers(1, 4, (3, 2)), 2, axis=1).astype(float))


def big_values(rng):
    return draw(rng, 1e6 + 1e3 * rng.normal(size=(3, 4)))


def tiny_values(rng):
    return draw(rng, 1e-9 * rng.uniform(1, 2, (3, 4)))


def large(rng):
    return draw(rng, rng.uniform(1, 2, (300, 40)))


def picture(figure, pool_backward):
    rng = np.random.default_rng(0)
    {drawing}


assignment = Assignment(
    title="Pooling",
    pictures=[picture],
    exercises=[
        Backward(
            "pool_backward",
            forward=solution.pool,
            returns=["dx"],
            cases=[positive],
            hard=[negative, ties, big_values, tiny_values],
            large=large,
        )
    ],
)
"""
FIRST = "np.eye(2)[pairs.argmax(axis=2)]"
ALL = "(pairs == pairs.max(axis=2, keepdims=True))"


@pytest.fixture
def pooling(tmp_path):
    def course(share=FIRST, imports="", option="", drawing="figure.subplots()"):
        files = {
            "solutions/pool.py": POOL.format(share),
            "assignments/pool/spec.py": POOL_SPEC.format(
                imports=imports, option=option, drawing=drawing
            ),
            "assignments/pool/handout.md": "# Pooling\n",
        }
        return Course.open(write(tmp_path / "course", files))

    return course


def wrong_cases(course):
    blueprint = Blueprint(course, "pool")
    problems = gradient_problems(blueprint.assignment.exercises, build_suite(blueprint, None))
    return [
        re.fullmatch(r"pool_backward: for (.*), the solution's dx dis.*", p)[1] for p in problems
    ]


@pytest.mark.parametrize(
    ("share", "wrong"),
    [
        (FIRST, []),
        (f"{ALL} / {ALL}.sum(axis=2, keepdims=True)", []),
        (ALL, ["ties"]),
        ("pairs > pairs.min(axis=2, keepdims=True)", ["ties"]),
        (f"{FIRST} * (pairs > 0)", ["negative"]),
        ("np.eye(2)[pairs.clip(max=1e4).argmax(axis=2)]", ["big values"]),
        ("np.eye(2)[pairs.round(6).argmax(axis=2)]", ["tiny values"]),
        (f"{FIRST} * (np.arange(len(x)) != 200)[:, None, None]", ["large"]),
    ],
)
def test_the_solution_is_differentiated_on_every_case(pooling, share, wrong):
    assert wrong_cases(pooling(share)) == wrong


def test_a_case_may_opt_out_of_central_differences(pooling):
    assert wrong_cases(pooling(ALL, option="@case(\n    gradcheck=False,\n)")) == []


@pytest.mark.slow
def test_a_step_that_is_wrong_only_on_the_large_case(kit):
    blueprint = Blueprint(kit.course, "mlp")
    suite = build_suite(blueprint, None, ("diagnosis", "hard"))
    suite.exercises[0].cases[-1].expected[""]["hpreact"].value[3] *= 1.1
    specs, suite.exercises = blueprint.assignment.exercises[:1], suite.exercises[:1]
    (problem,) = gradient_problems(specs, suite)
    assert "for the full-size model, the solution's hpreact disagrees" in problem


@pytest.mark.slow
def test_verify_reports_the_hard_case_and_the_picture(pooling):
    pooling(ALL, drawing="solution.pool_backward")  # students' `solution` has no answers
    printed = grader("verify", "pool", "--no-mutants", "--jobs", "1", cwd="course", status=1)
    assert "for ties, the solution's dx disagrees with central differences" in printed
    assert "`grader plot` does not draw picture" in printed and "AttributeError" in printed


@pytest.mark.slow
def test_a_released_picture_may_use_the_helpers_of_grader_spec(pooling):
    drawing = "figure.subplots().imshow(with_spread(rng, (between(rng, 2, 5), 3), 0, 1.0))"
    course = pooling(imports="from grader.spec import between, with_spread", drawing=drawing)
    assert release_problems(course, "pool") == []


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ("from grader.spec import Mistake, between as pick", "pick"),
        ("from grader.spec import *", "between"),
        ("from grader import spec", "spec.between"),
        ("import math, grader.spec as s", "s.between"),
        ("import grader.spec", "grader.spec.between"),
        ("", "0; from grader.spec import between; return between"),
    ],
)
def test_the_helpers_ship_however_they_are_imported(pooling, imports, call):
    drawing = f"{call}(rng, 7, 8)" if "return" in call else f"return {call}(rng, 7, 8)"
    suite = Blueprint(pooling(imports=imports, drawing=drawing), "pool").outline()
    assert not re.search(r"(from|import) .*grader", suite.judge_support)
    assert suite.support.picture(None, None) == 7


@pytest.mark.slow(but_one_in=2)
@pytest.mark.parametrize("module", ["yaml", "grader.instructor.verify.proof"])
def test_released_code_may_import_only_what_students_have(pooling, module):
    problems = release_problems(pooling(drawing=f"import {module}"), "pool")
    assert f"imports {module}, which students do not have" in problems[0]
