"""Copy detection in `grade`, with the real checks, over several downloads."""

import csv
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from helpers import ROOT, contents, edited, marks, notebook, pieces, write

from benchmarks import copies
from benchmarks.planting import written
from grader.files import engine_digest
from grader.instructor.commands.grade import Options, grade_class
from grader.instructor.copies import comparing, reading
from grader.instructor.copies.pairs import listed_pairs
from grader.instructor.copies.sides import side_by_side
from grader.instructor.course.catalog import Course
from grader.instructor.running.tasks import RunSetup, judge_task
from grader.limits import Limits

ANSWERS = written("layernorm")
MARKUP = "<img src=x onerror=alert(1)>"
COPY = copies.hidden("layernorm", ANSWERS[3], random.Random(0))
FIRST = {f"s{n}/layernorm.py": ANSWERS[n] for n in (0, 2, 3)}
SECOND = {
    "=copier/layernorm.ipynb": notebook(*pieces(COPY)),
    "importer/layernorm.py": "from mine import *\n",
    "importer/mine.py": edited(ANSWERS[2], "    D = x.shape[0]", f"    D = x.shape[0]  # {MARKUP}"),
    "paster/layernorm.py": copies.solution("layernorm"),
    "s3/layernorm.py": ANSWERS[6],  # what was copied is now only an earlier attempt
}
PAIRS = {("'=copier", "s3"), ("importer", "s2"), ("paster", "solution")}


@dataclass
class Term:
    home: Path
    kit: object

    @property
    def out(self):
        return self.home / "out"

    def grade(self, files=None):
        shutil.rmtree(self.home / "download", ignore_errors=True)
        download = files and write(self.home / "download", files)
        grade_class(Course(ROOT, self.home), Options(download, self.out), self._run)
        with open(self.out / "similarity.csv", encoding="utf-8", newline="") as file:
            self.header, *self.rows = csv.reader(file)
        return {(student, other) for _, student, other, *_ in self.rows}

    def _run(self, tasks):
        setup = RunSetup(self.kit.course.all_names, Limits(), False, (), engine_digest())
        for task in tasks:
            yield task, judge_task(task, [self.kit.public(task.assignment)], setup)


@pytest.fixture(scope="module")
def graded(kit, tmp_path_factory):
    term = Term(tmp_path_factory.mktemp("term"), kit)
    assert term.grade(FIRST) == set()
    assert term.grade(SECOND) == PAIRS
    return term


@pytest.fixture
def term(graded, tmp_path):
    return Term(shutil.copytree(graded.home, tmp_path / "term"), graded.kit)


def test_copies_are_listed_across_downloads_and_cost_no_mark(graded):
    assert graded.header[:3] == ["assignment", "student", "other"]
    assert set(marks(graded.out).values()) == {"10"}


def test_nothing_of_it_is_in_what_students_or_gradebooks_get(graded):
    files = contents(graded.out)
    for name in files:
        if name.startswith(("feedback", "results", "grades.csv", "term.csv")):
            assert b"imilar" not in files[name] and b"traits" not in files[name], name
    assert b"copier" not in files["feedback/s3/layernorm.html"]


def test_a_pair_is_shown_side_by_side_as_text(graded):
    shown = {
        pair.student: side_by_side(graded.out, Course(ROOT, graded.home), pair)
        for pair in listed_pairs(graded.out)
    }
    assert "layernorm.ipynb, cell" in shown["=copier"] and 'class="rare"' in shown["=copier"]
    assert "dvar = ds / (" in shown["=copier"] and "rstd" not in shown["=copier"]
    assert "mine.py" in shown["importer"] and "&lt;img" in shown["importer"]
    assert "solutions/layernorm.py" in shown["paster"] and shown["paster"].count("BEGIN") == 6
    assert "<img" not in (graded.out / "similarity/layernorm.html").read_text()


def test_unchanged_work_is_not_compared_again(term, monkeypatch):
    before = contents(term.out / "similarity")
    with monkeypatch.context() as patch:
        patch.delattr(comparing, "compare")
        assert term.grade() == PAIRS
    for name, damage in (("html", Path.unlink), ("json", lambda path: path.write_text("{"))):
        damage(term.out / f"similarity/layernorm.{name}")
        assert term.grade() == PAIRS and contents(term.out / "similarity") == before


@pytest.mark.slow
def test_many_pairs_are_spread_over_pages_and_every_link_finds_its_own(term, monkeypatch):
    monkeypatch.setattr("grader.instructor.copies.report.PAIRS_A_PAGE", 2)
    (term.out / "similarity/layernorm.json").unlink()
    assert term.grade() == PAIRS
    links = [pair.link.split("#") for pair in listed_pairs(term.out)]
    assert [page for page, _ in links][1:] == [
        "similarity/layernorm.html",
        "similarity/layernorm.2.html",
    ]
    assert all(f'id="{anchor}"' in (term.out / page).read_text() for page, anchor in links)
    assert 'href="layernorm.2.html"' in (term.out / links[0][0]).read_text()
    assert "#".join(links[2]) in (term.out / "index.html").read_text()


@pytest.mark.slow
def test_a_withdrawn_attempt_is_not_compared(term):
    entries = (
        f"[[withdrawn]]\nstudent = '{p.student}'\nassignment = 'layernorm'\n"
        f"attempt = '{p.own.attempt}'\n"
        for p in listed_pairs(term.out)
    )
    write(term.home, {"course.toml": "".join(entries)})
    assert term.grade() == set()
    assert not (term.out / "similarity/layernorm.html").exists()


@pytest.mark.slow
def test_the_members_of_a_group_are_not_listed(kit, tmp_path):
    def record(number, *ids):
        people = "".join(f"  - {{':sid': {id}, ':name': {id}}}\n" for id in ids)
        return f"submission_{number}:\n  :submitters:\n{people}"

    export = {
        "submission_metadata.yml": record(1, "a", "b") + record(2, "c", "d") + record(3, "e"),
        "submission_1/layernorm.py": ANSWERS[0],
        "submission_2/layernorm.py": ANSWERS[3],
        "submission_3/layernorm.py": COPY,
    }
    assert Term(tmp_path, kit).grade(export) == {("c", "e"), ("d", "e")}


@pytest.mark.slow
def test_the_same_wrong_values_count_unless_the_mistake_has_a_name(kit, tmp_path):
    def wrong(numbers, ending):
        wrapped = "".join(
            f"\nright_{f} = {f}\ndef {f}(*given):\n    dx, *rest = right_{f}(*given)\n"
            f"    return {ending}, *rest\n"
            for f in ("layernorm_backward", "rmsnorm_backward")
        )
        return {f"s{n}/layernorm.py": ANSWERS[n] + wrapped for n in numbers}

    term = Term(tmp_path, kit)
    assert term.grade(wrong((0, 5), "np.tanh(dx) + 0.3") | wrong((2, 6), "-dx")) == {("s0", "s5")}
    assert "same wrong values in layernorm_backward and rmsnorm_backward" in term.rows[0][4]


@pytest.mark.slow
def test_our_failure_costs_no_mark_and_is_told(kit, tmp_path, monkeypatch):
    monkeypatch.delattr(reading, "Shapes")
    term = Term(tmp_path, kit)
    assert term.grade({"s0/layernorm.py": ANSWERS[0]}) == set()
    assert marks(term.out) == {"s0": "10"}
    assert "Not compared for copying" in (term.out / "index.html").read_text()
