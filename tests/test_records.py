import dataclasses

import pytest

from grader import records


@pytest.mark.parametrize("options", [{}, {"frozen": True}, {"eq": False}])
def test_a_record_compares_hashes_and_prints_as_a_standard_dataclass_does(options):
    def behaviour(decorator):
        @decorator(**options)
        class Point:
            x: int
            labels: tuple = dataclasses.field(default_factory=tuple)

        one, twin, other = Point(1), Point(1), dataclasses.replace(Point(1), labels=("a",))
        distinct = Point.__hash__ and len({one, twin, other})
        return one == twin, one == other, one == (1, ()), distinct, repr(other)

    assert behaviour(records.dataclass) == behaviour(dataclasses.dataclass)
