import numpy as np
import pytest

from grader.kinds import draws
from grader.suite.data import Target, miss

CALLS = 40
LAYERS = {
    "entries": lambda x, rng, n: x * (rng.random((n, *x.shape)) >= 0.3),
    "whole rows": lambda x, rng, n: x * (rng.random((n, len(x), 1)) >= 0.3),
    "noise": lambda x, rng, n: x + rng.normal(size=(n, *x.shape)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_right_draws_miss_by_no_more_than_independent_statistics_would(name):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(15, 20))
    law = draws.learn(LAYERS[name](x, rng, draws.TO_LEARN), CALLS)
    misses = []
    for _ in range(100):
        values, links = draws.measured(LAYERS[name](x, rng, CALLS), law)
        misses.append(miss(values, Target(law["values"], law["values_allowed"])))
        misses.append(miss(links, Target(law["links"], law["links_allowed"])))
    assert max(misses) * draws.RADIUS < 4.5
