"""Code as HTML."""

import html
import re

import pytest
from helpers import RIGHT
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.instructor.reports.listing import coloured_lines

BITS = ["'", '"', "'''", '"""', "\\", "\n", "#", "<i>", "&lt;", "&", " ", "if", "1e-5", "x"]


def tokens(source):
    return re.findall(r'<i class="(\w+)">(.*?)</i>', "\n".join(coloured_lines(source)))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(BITS)).map("".join) | st.just(RIGHT))
def test_colouring_changes_no_text_and_each_line_stands_alone(source):
    bare = [re.sub(r'<i class="\w+">([^<]*)</i>', r"\1", line) for line in coloured_lines(source)]
    assert "<" not in "".join(bare)
    assert list(map(html.unescape, bare)) == source.split("\n")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("if x1: y = 1e-5  # it's", [("keyword", "if"), ("number", "1e-5"), ("comment", "# it's")]),
        ("format = '# \\' or'", [("text", "'# \\' or'")]),
        ('"""a "b"\nfor"""', [("text", '"""a "b"'), ("text", 'for"""')]),
        ("'open\npass", [("text", "'open"), ("keyword", "pass")]),
    ],
)
def test_tokens(source, expected):
    assert tokens(source) == expected
