"""`grader verify` rejects weak and broken suites, and says why."""

import pytest
from helpers import edited, grader


@pytest.fixture
def verify_after(tmp_path):
    def verify(path, *edits, name="layernorm", status=1):
        grader("init", "course")
        file = tmp_path / "course" / path
        file.write_text(edited(file.read_text(), *edits))
        return grader("verify", name, "--jobs", "1", cwd="course", status=status)

    return verify


def test_a_weak_suite(verify_after):
    printed = verify_after(
        "assignments/layernorm/spec.py",
        *("away_from_one(rng, d)", "np.ones(d)", "away_from_one(rng, 1)", "np.ones(1)"),
        *(
            "dy=rng.normal(size=shape)",
            "dy=np.ones(shape)",
            "rng.normal(size=(4, 1))",
            "np.ones((4, 1))",
        ),
    )
    assert "layernorm is NOT verified" in printed
    assert "all entries of gamma are equal in every case" in printed
    assert "all entries of dy are equal in every case" in printed
    assert "The mistake gamma_forgotten gets full marks" in printed
    assert "a wrong mutant gets full marks" in printed and "dy * gamma -> dy" in printed


def test_a_setting_that_never_varies(verify_after):
    printed = verify_after(
        "assignments/batchnorm/spec.py",
        "eps=rng.uniform(0.3, 0.6)",
        "eps=1e-5",
        "eps=0.5",
        "eps=1e-5",
        name="batchnorm",
    )
    assert "eps = 1e-05 inserted" in printed


def test_a_tolerance_that_is_too_tight(verify_after):
    printed = verify_after(
        "assignments/layernorm/spec.py", "points=2,", "points=2, tolerance=2e-7,"
    )
    assert "layernorm_jacobian: the solution in float32" in printed


def test_a_solution_that_disagrees_with_pytorch(verify_after):
    printed = verify_after("solutions/adam.py", "lr * m_hat", "1.001 * lr * m_hat", name="adam")
    assert "adam_step: the solution disagrees with PyTorch" in printed


def test_a_solution_that_fails_gradcheck(verify_after):
    printed = verify_after(
        "solutions/layernorm.py", "direct = u / s", "direct = 1.01 * u / s", status=2
    )
    assert "dx disagrees with central differences" in printed


def test_a_mistake_that_no_longer_fits_the_solution(verify_after):
    printed = verify_after("solutions/layernorm.py", "u = dy * gamma", "u = gamma * dy", status=2)
    assert "gamma_forgotten edits text that is in no region" in printed
