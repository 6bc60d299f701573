"""What a level and a seed stand for, and which drill comes next."""

import re
from collections import Counter
from itertools import count

import numpy as np
import pytest
from golden import PINNED, digests

from grader.drills import LEVELS
from grader.drills.choosing import Try, next_drill, weak_rules
from grader.drills.file import drill_file, read_drill
from grader.drills.inputs import MARGIN, draw_values
from grader.drills.levels import make_drill
from grader.drills.rules import RULES
from grader.errors import Unreadable

each_level = pytest.mark.parametrize("level", LEVELS)


@each_level
def test_a_seed_means_the_same_drill_for_ever(level):
    assert digests(level) == PINNED[level]


@pytest.mark.slow
@each_level
def test_a_level_has_over_a_million_drills_of_like_size(level):
    """Among K drills, two draws agree with a chance of at least 1 / K, however uneven they are.

    So with a million or fewer, 5,000 draws would have 12 agreeing pairs or more, on average.
    """
    drills = [make_drill(level, str(number)) for number in range(5000)]
    copies = Counter(tuple(map(str, drill.steps)) for drill in drills)
    assert sum(n * (n - 1) // 2 for n in copies.values()) <= 2
    assert len({len(drill.steps) for drill in drills}) == 1
    assert np.ptp([len(drill.gradients) for drill in drills]) <= 1
    assert min(drill.rules.count("paths") for drill in drills) >= 2


@each_level
def test_the_file_runs_and_is_the_forward_pass_that_is_checked(level):
    for seed in map(str, range(12)):
        drill, scope = make_drill(level, seed), {}
        exec(text := drill_file(drill), scope)
        assert max(map(len, text.splitlines())) <= 100
        values = draw_values(drill, "public", 0)
        found = scope["drill_forward"](*(values[name] for name in drill.inputs))
        assert all(np.array_equal(found[name], values[name]) for name in drill.shapes)
        with pytest.raises(NotImplementedError):
            scope["drill_backward"](**found)
        sizes = {
            pair for n in values for pair in zip(drill.shapes[n], values[n].shape, strict=True)
        }
        assert len(sizes) == len(dict(sizes)) == len({size for _, size in sizes})
        for kink in re.findall(r"np\.(?:maximum|abs)\((\w+)", text):
            assert abs(values[kink]).min() >= MARGIN
        assert set(drill.rules) <= set(RULES)


@pytest.mark.parametrize("seed", ["s01", " é 漢 🙂", '"\\\n\0', "\udcff", '"""; import os #'])
def test_any_seed_is_read_back_from_its_file(seed):
    drill = make_drill(2, seed)
    assert read_drill("drill.py", drill_file(drill).encode("ascii")) == drill


@pytest.mark.parametrize(
    "lines",
    ["", "LEVEL = 2", "LEVEL = 6\nSEED = 'a'", "LEVEL = 1\nSEED = ''", "LEVEL = 1\nSEED = input()"],
)
def test_a_file_that_names_no_drill_is_told_so(lines):
    with pytest.raises(Unreadable, match="LEVEL = |names no drill"):
        read_drill("drill.py", lines.encode())


def test_the_next_drill_favours_the_rules_that_were_missed():
    def share(history):
        seeds = map(str, count()).__next__
        drills = [next_drill(2, history, seeds) for _ in range(20)]
        assert all(drill == make_drill(2, drill.seed) for drill in drills)
        assert len({drill.steps[1].code + drill.steps[-1].code for drill in drills}) > 10
        return sum("kink" in drill.rules for drill in drills) / len(drills)

    assert share([]) < 0.5 and share([Try(2, "a", ["kink"])]) == 1


def test_a_rule_is_forgotten_once_it_has_gone_right_three_times():
    missed, right = Try(2, "a", ["broadcast"], passed=True), Try(2, "b", passed=True)
    assert list(weak_rules([missed, right, right, Try(2, "c")])) == ["broadcast"]
    assert not weak_rules([missed, right, right, right])
