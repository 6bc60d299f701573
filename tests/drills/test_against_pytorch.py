import pytest

from grader.drills import LEVELS


@pytest.mark.slow
@pytest.mark.parametrize("level", LEVELS)
def test_pytorch_passes_and_a_dropped_path_or_a_missing_sum_fails_at_its_step(level):
    from against_pytorch import prove

    exact, rough, faintest = zip(*(prove(level, number) for number in range(30)), strict=True)
    assert max(exact) < 0.01 and max(rough) < 0.1 and min(faintest) > 10
