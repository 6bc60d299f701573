"""Which answers are listed as alike. No code is run here."""

import ast
import random

import pytest
from helpers import RIGHT, ROOT, edited, stub

from benchmarks import copies
from benchmarks.habits import drawn
from benchmarks.planting import ANSWERS, filled, written
from grader.instructor.copies.comparing import compare
from grader.instructor.copies.pairs import Source
from grader.instructor.copies.reading import passages_of_file
from grader.instructor.copies.shapes import Shapes
from grader.instructor.copies.submissions import Submission
from grader.instructor.copies.traits import packed, unpacked

ADAM, LAYERNORM = written("adam"), written("layernorm")
ODD = "# my flatmate swears that the running averages need their training wheels taken off"


def listed(name, answers, **more):
    sources = {f"s{number:02}": answer for number, answer in enumerate(answers)} | more
    return {(pair.student, pair.other): pair for pair in copies.pairs_among(name, sources)}


def hidden(name, source, seed=0):
    return copies.hidden(name, source, random.Random(seed))


def commented(source, comment):
    return edited(source, "    return param", f"    {comment}\n    return param")


@pytest.mark.slow(but_one_in=6)
@pytest.mark.parametrize("name", sorted(path.stem for path in ANSWERS.glob("*.txt")))
def test_every_disguised_copy_is_listed_and_no_independent_answer(name):
    answers = written(name)
    assert listed(name, answers) == {}
    planted = {f"z{n:02}": hidden(name, answer) for n, answer in enumerate(answers)}
    assert set(listed(name, answers, **planted)) == {(f"s{id[1:]}", id) for id in planted}


@pytest.mark.slow
def test_in_a_class_of_300_too():
    outcomes = list(copies.tally("layernorm", drawn("layernorm", 300, seed=1), random.Random(0)))
    assert outcomes.count(("independent", True)) < 3
    assert outcomes.count(("disguised", True)) >= 57


def test_a_class_of_two():
    assert listed("adam", ADAM[:2]) == {}
    assert set(listed("adam", ADAM[:1], z=hidden("adam", ADAM[0]))) == {("s00", "z")}


def test_work_that_is_handed_round_does_not_pass_for_common():
    ring = {f"z{n}": hidden("adam", ADAM[5], n) for n in range(8)}
    assert {id for pair in listed("adam", ADAM, **ring) for id in pair} == {"s05", *ring}


def test_a_copy_with_a_function_of_its_own_is_listed_for_the_others():
    own_ending = LAYERNORM[2][LAYERNORM[2].index("def rmsnorm_backward") :]
    partly = LAYERNORM[3][: LAYERNORM[3].index("def rmsnorm_backward")] + own_ending
    pair = listed("layernorm", LAYERNORM[3:], z=hidden("layernorm", partly))["s00", "z"]
    assert pair.reason.startswith("In layernorm_backward and layernorm_jacobian, every line is")


def test_the_stub_and_lines_taken_from_it_are_no_traits():
    forward = "mean = x.mean(axis=-1, keepdims=True)\nvar = ((x - mean) ** 2).mean(axis=-1, keepdims=True)"  # noqa: E501
    started = filled("layernorm", f"@layernorm_backward\n# YOUR CODE HERE\n{forward}\n")
    for source in (stub("layernorm"), started, f"{stub('layernorm')}\nprint(1 + 2)  {ODD}\n"):
        assert copies.traits("layernorm", source) == ""


def test_one_short_formula_is_the_same_by_chance():
    short = filled("adam", "@bias_correct\nreturn m / (1 - beta1**t), v / (1 - beta2**t)\n")
    assert listed("adam", [short, short]) == {}


def test_a_comment_counts_by_how_odd_it_is():
    def sharing(comment, count=2):
        answers = [commented(ADAM[n], comment) for n in (0, 7, 2, 3, 6, 8, 10, 11)[:count]]
        return listed("adam", [*answers, *ADAM[12:]])

    assert "Both have the same comment." in sharing(ODD)["s00", "s01"].reason
    assert sharing("# update the parameters") == {}
    assert sharing(ODD, count=8) == {}  # as when a lecture's slide has it


def test_a_comment_that_quotes_the_handout_counts_for_nothing():
    submissions = [
        Submission("adam", f"s{n}", (), Source("", "", "", None), copies.traits("adam", source))
        for n, source in enumerate([commented(ADAM[0], ODD), commented(ADAM[7], ODD)])
    ]
    assert len(compare(submissions, [], "")) == 1
    assert compare(submissions, [], f"Well, **{ODD[2:].upper()}**.") == []


@pytest.mark.parametrize("name", ["adam", "layernorm"])
def test_the_solution_is_listed_however_many_have_it(name):
    pasted = copies.solution(name)
    others = written(name)[:8]
    assert set(listed(name, others, z=hidden(name, pasted))) == {("z", "solution")}
    found = listed(name, others, **{f"z{n}": pasted for n in range(30)})
    assert set(found) == {(f"z{n}", "solution") for n in range(30)}
    assert found["z0", "solution"].reason.startswith("The solution's markers are still in it.")


def test_also_when_the_whole_class_has_padded_it():
    padded = [
        edited(RIGHT, "    u = dy * gamma", f"    k = {n}\n    u = dy * gamma") for n in range(20)
    ]
    found = listed("layernorm", [ast.unparse(ast.parse(source)) for source in padded])
    assert set(found) == {(f"s{n:02}", "solution") for n in range(20)}


def test_markers_round_ones_own_answer_are_not_enough():
    own = edited(LAYERNORM[5], "    shape = x.shape", "    ### BEGIN SOLUTION\n    shape = x.shape")
    assert listed("layernorm", [own]) == {}


def test_a_students_attempts_and_a_groups_members_are_not_compared():
    def submission(student, groups, attempt, source):
        place = Source(attempt, "adam.py", "", None)
        return Submission("adam", student, groups, place, copies.traits("adam", source))

    copy = hidden("adam", ADAM[5])
    together = [
        submission("a", ("one",), "a1", ADAM[5]),
        submission("a", ("one",), "a2", ADAM[6]),
        submission("b", ("one", "two"), "b1", ADAM[5]),
        submission("c", ("two",), "c1", copy),
    ]
    assert compare(together, [], "") == []
    pairs = compare([*together, submission("d", (), "d1", copy)], [], "")
    assert {(p.student, p.own.attempt, p.other) for p in pairs} == {
        ("a", "a1", "d"),
        ("b", "b1", "d"),
        ("c", "c1", "d"),
    }


@pytest.mark.slow
def test_any_python_has_shapes_that_survive_reformatting():
    paths = sorted(ROOT.glob("grader/worker/*.py")) + sorted(ROOT.glob("grader/submission/*.py"))
    odd = (
        "match x:\n case [1, *r] | {'a': b} if r: pass\ntry: x = 0x"
        + "f" * 3000
        + "\nfinally: pass"
    )
    for source in (odd, *(path.read_text() for path in paths)):
        for node in ast.parse(source).body:
            again = ast.parse(ast.unparse(node)).body[0]
            one, other = ([line for line, _, _ in Shapes(n, {}).lines] for n in (node, again))
            assert one == other


def test_a_huge_answer_has_a_bounded_number_of_traits():
    body = "".join(f"m = m + {n}\n" for n in range(2500))
    source = filled("adam", f"@bias_correct\n{body}")
    passages = unpacked(packed(passages_of_file("", source, copies.solution("adam"))))
    assert sum(len(passage.traits) for passage in passages) == 2000
