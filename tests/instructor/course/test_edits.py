"""An edit finds its code whatever the layout, and is refused once the code is gone."""

import ast
import io
import tokenize

import pytest

from grader.errors import GraderError
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.course.catalog import BUILT_IN, Course
from grader.instructor.course.edits import NoMatch, changes, edited, only_in
from grader.instructor.course.solution import given_code, written_functions

COURSE = Course(BUILT_IN, BUILT_IN)
SOLUTION = '''
NOTE = """
def quoted(x):
"""

def given(x):
    return x + eps

### BEGIN SOLUTION
def helper(x):
    return x + eps
### END SOLUTION

@decorated
def  one (x):
    ### BEGIN SOLUTION
    dx = x**2 + eps  # x * 2
    return dx
    ### END SOLUTION

def two(x):
    ### BEGIN SOLUTION
    if x:
        x = max(
            x+eps,
            table['key'],
        )
    return x
    ### END SOLUTION
'''


def respaced(source, gap, in_brackets):
    """With `gap` around every operator, and `in_brackets` after every comma inside brackets."""
    lines, depth, places = source.split("\n"), 0, []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
            places.append((token, in_brackets if depth and token.string == "," else gap))
    for token, after in reversed(places):
        (row, start), end = token.start, token.end[1]
        left, right = lines[row - 1][:start], lines[row - 1][end:]
        left = left.rstrip() + gap if left.strip() else left
        lines[row - 1] = left + token.string + after + right.lstrip()
    return "\n".join(lines)


def trees(blueprint):
    versions = {v.convention: v for v in blueprint.right_versions} | blueprint.wrong_versions
    return [(key, ast.dump(ast.parse(version.source))) for key, version in versions.items()]


@pytest.mark.parametrize("name", COURSE.all_names)
def test_reformatting_a_solution_changes_no_version(name):
    expected = trees(Blueprint(COURSE, name))
    for layout in (("", ""), ("  ", "  # a + comment (\n ")):
        blueprint = Blueprint(COURSE, name)
        blueprint.source = respaced(blueprint.source, *layout)
        assert trees(blueprint) == expected


def test_a_text_that_one_function_has_lost_is_refused():
    blueprint = Blueprint(COURSE, "layernorm")
    blueprint.source = blueprint.source.replace("dx = direct + via_var", "dx = via_var + direct")
    del blueprint.right_versions
    refusal = r"no_variance_term edits text that is in no region of rmsnorm_backward: ' \+ via_var'"
    with pytest.raises(GraderError, match=refusal):
        trees(blueprint)


@pytest.mark.parametrize(
    ("edit", "within", "replacements"),
    [
        ({"+ eps": "- 1"}, "one", {"2 + eps": "2 - 1"}),
        ({"+ eps": "- 1"}, ["one", "two"], {"2 + eps": "2 - 1", "x+eps": "x - 1"}),
        (only_in("two", {"+ eps": ""}) | {"** 2": ""}, "one", {"x+eps": "x", "x**2": "x"}),
        ({"return x": "return -x"}, "helper", {"x + eps\n###": "-x + eps\n###"}),
        ({'table["key"])': "0)\nx += 1"}, "two", {"table['key'],\n        )": "0); x += 1"}),
        ({"x + eps": "x"}, (), {"x + eps\n###": "x\n###", "x+eps": "x"}),
        ({"    x  =": "    x +="}, (), {"x = max": "x += max"}),
        ({"ax(": "in("}, (), {"max(": "min("}),
        ({"  # x * 2": "\n    dx *= 2"}, (), {"  # x * 2": "; dx *= 2"}),
    ],
)
def test_what_an_edit_changes(edit, within, replacements):
    expected = SOLUTION
    for old, new in replacements.items():
        expected = expected.replace(old, new)
    found = edited(SOLUTION, changes(edit, within), in_each=True)
    assert ast.dump(ast.parse(found)) == ast.dump(ast.parse(expected))


@pytest.mark.parametrize(
    ("text", "within"),
    [("x =", "one"), ("* 2", "one"), ("x * 2", "one"), ("+ eps", "given"), ("+ eps", "absent")],
)
def test_part_of_a_token_a_comment_and_given_code_are_no_match(text, within):
    with pytest.raises(NoMatch, match=f"no region of {within}"):
        edited(SOLUTION, changes({text: ""}, within), in_each=True)


def test_what_students_write_is_read_from_the_tree():
    assert written_functions(SOLUTION) == ["one", "two"]
    assert given_code(SOLUTION) == SOLUTION.partition("\n### BEGIN")[0]
