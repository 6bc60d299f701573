"""The record of attempts: regrading from it, damage, crashes, and folders made before it."""

import json
import random
import shutil
from itertools import count
from pathlib import Path

import pytest
from helpers import ROOT, contents, grader, grades, marks, write
from terms import DEADLINES, Term, by_its_word, earning, gradescope, section

from grader.errors import GraderError

FIRST = {"a/layernorm.py": earning(6), "b/layernorm.py": earning(10)}
SECOND = {"a/softmax_ce.py": earning(10), "c/softmax_ce.py": earning(10)}


@pytest.fixture
def term(tmp_path):
    term = Term(tmp_path)
    term.grade(FIRST)
    return term


def change_the_checks(term):
    term.configure(DEADLINES + "[limits]\nseconds = 4")


def test_a_term_is_regraded_with_no_download(term, capsys):
    shutil.rmtree(term.home / "d0")
    change_the_checks(term)
    term.grade(SECOND)
    assert {task.assignment for task in term.judged} == {"softmax_ce"}
    assert "changed since they judged 2 results" in capsys.readouterr().out
    term.grade()
    assert [task.files[0].data.decode() for task in term.judged] == list(FIRST.values())


def test_a_run_that_learns_nothing_changes_no_file(term):
    before = contents(term.out)
    term.grade(FIRST)
    term.grade()
    assert contents(term.out) == before and not term.judged


def test_deleting_a_result_starts_it_afresh(term, capsys):
    result = term.out / "results/b/layernorm.json"
    result.unlink()
    assert term.grade() == {"a": "6"} and not (term.out / "feedback/b/layernorm.html").exists()
    assert "empty file):\n  b layernorm" in capsys.readouterr().out
    result.touch()
    assert term.grade() == {"a": "6", "b": "10"}
    result.unlink()
    assert term.grade({"b/layernorm.py": earning(3)}) == {"a": "6", "b": "3"}


@pytest.mark.parametrize("damage", ["", '{"format": 1, "stud', "[]", '{"format": 1}', "\0\0"])
def test_a_damaged_result_is_rebuilt(term, capsys, damage):
    write(term.out, {"results/b/layernorm.json": damage})
    assert term.grade(SECOND) == {"a": "6", "b": "10"}
    assert "rebuilt from the record:\n  b layernorm" in capsys.readouterr().out


@pytest.mark.parametrize("lost", [Path.unlink, lambda path: path.write_text("{}")])
def test_a_damaged_ledger_is_reported_until_it_is_seen_to(term, lost):
    lost(term.out / "record/attempts/b/layernorm.json")
    for download in (SECOND, None, FIRST):
        assert term.grade(download) == {"a": "6", "b": "10"}
        assert "delete record/attempts/b/layernorm.damaged" in term.review("b")
    (term.out / "record/attempts/b/layernorm.damaged").unlink()
    term.grade()
    assert not term.review("b") and len(term.table("attempts.csv")) == 4


def test_nobody_vanishes_when_both_are_damaged(term):
    write(term.out, {"results/b/layernorm.json": "", "record/attempts/b/layernorm.json": ""})
    assert term.grade(SECOND) == {"a": "6", "b": "grader_error"} and term.review("b")
    assert term.grade(FIRST) == {"a": "6", "b": "10"}


def test_a_damaged_file_keeps_its_mark_and_its_download_repairs_it(term):
    for path in term.out.glob("record/files/*/*"):
        path.write_text(earning(1))
    change_the_checks(term)
    assert term.grade() == {"a": "6", "b": "10"} and "is damaged or gone" in term.review("a")
    assert term.grade(FIRST) == {"a": "6", "b": "10"} and not term.review("a")


def test_damaged_facts_about_the_course_are_reported(term, capsys):
    write(term.out, {"record/course.json": "{"})
    assert term.grade() == {"a": "6", "b": "10"}
    assert "course.json was damaged" in capsys.readouterr().out


def test_a_run_without_the_settings_that_the_marks_followed_is_refused(term):
    term.configure(section("overrides", student="z", assignment="layernorm", score=8, comment="x"))
    term.grade()
    before = contents(term.out)
    (term.home / "course.toml").unlink()
    with pytest.raises(GraderError, match="course.toml, which is gone"):
        term.grade(FIRST)
    assert contents(term.out) == before
    term.configure("")
    assert term.grade() == {"a": "6", "b": "10"}


def random_term(rng, dated=True):
    """Downloads in the order of their times, some of which carry earlier work again."""
    downloads, repositories = [], {student: {} for student in "abc"}
    for day in sorted(rng.sample(range(5, 32), 5)):
        submissions = []
        for student in rng.sample("abc", rng.randint(1, 3)):
            files, name = repositories[student], rng.choice(["layernorm.py", "softmax_ce.py"])
            files[name] = rng.choice([earning(rng.randint(0, 10)), earning(10), "# a stub"])
            handed_in = dict(files) if rng.random() < 0.6 else {name: files[name]}
            submissions.append((student, f"2020-01-{day:02} 10:00:00", handed_in))
        undated = {
            f"{s}/{name}": text for s, _, files in submissions for name, text in files.items()
        }
        downloads.append(gradescope(*submissions) if dated or rng.random() < 0.4 else undated)
    return downloads


def scores(term):
    rows = term.table("grades.csv")
    return {
        (row["student"], row["assignment"]): float(row["score"]) for row in rows if row["score"]
    }


RULES = [DEADLINES, "attempt = 'latest'" + DEADLINES, DEADLINES + "slip_days = 3"]


@pytest.mark.slow(but_one_in=6)
@pytest.mark.parametrize("seed", range(12))
def test_dated_downloads_give_the_same_marks_in_any_order(tmp_path, seed):
    rng = random.Random(seed)
    downloads = random_term(rng)
    shuffled = downloads + rng.choices(downloads, k=2)
    rng.shuffle(shuffled)
    one, other = (Term(tmp_path / name, RULES[seed % 3]) for name in ("one", "other"))
    for term, order in ((one, downloads), (other, shuffled)):
        for download in order:
            term.grade(download)
    assert scores(one) == scores(other) != {}


@pytest.mark.slow(but_one_in=6)
@pytest.mark.parametrize("seed", range(12))
def test_no_later_download_lowers_a_mark(tmp_path, seed):
    rng, slip_days = random.Random(seed), seed % 3 == 2
    downloads, before = random_term(rng, dated=slip_days), {}
    if not slip_days:  # which go to the earliest work, whenever it is graded
        rng.shuffle(downloads)
    term = Term(tmp_path, RULES[2] if slip_days else DEADLINES)
    for download in downloads:
        term.grade(download)
        now = scores(term)
        # A stub's 0 makes way for work that is held.
        assert all(now.get(key, 0) >= score for key, score in before.items())
        before = now


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_run_killed_at_any_write_loses_nothing(tmp_path, monkeypatch, seed):
    first, second = random_term(random.Random(seed), dated=seed == 0)[:2]
    start = Term(tmp_path / "start")
    start.grade(first)
    unbroken = Term(shutil.copytree(start.home, tmp_path / "unbroken"))
    unbroken.numbers = count(1)
    unbroken.grade(second)
    rename = Path.replace
    for fatal in count():
        term, writes = Term(shutil.copytree(start.home, tmp_path / str(fatal))), count()
        term.numbers = count(1)

        def rename_or_die(path, target, fatal=fatal, writes=writes):
            if next(writes) == fatal:
                raise KeyboardInterrupt
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", rename_or_die)
            try:
                term.grade(second)
                break
            except KeyboardInterrupt:
                pass
        if fatal % 2:
            term.grade()
            assert all(scores(term).get(key, 0) >= score for key, score in scores(start).items())
        term.grade(second)
        assert grades(term.out) == grades(unbroken.out)
    assert fatal > 8


def test_a_failure_of_ours_is_tried_again(tmp_path):
    def failing(task):
        task.files, task.failure = [], "The grader could not run this."
        return by_its_word(task)

    term = Term(tmp_path, judge=failing)
    assert term.grade(FIRST) == {"a": "grader_error", "b": "grader_error"}
    term.judge = by_its_word
    assert term.grade(SECOND) == {"a": "6", "b": "10"}


@pytest.fixture
def earlier(tmp_path):
    """What commit 67d66e6 made of the downloads d1 to d4, which the zip also holds."""
    shutil.unpack_archive(ROOT / "tests/instructor/marks/before_the_record.zip", tmp_path)
    return grades(tmp_path / "out")


@pytest.mark.slow
def test_a_folder_from_before_the_record_opens_whole(earlier, tmp_path, out):
    def results():
        kept = ("score", "raw_score", "lateness", "exercises", "code", "notes", "override")
        stored = [json.loads(path.read_text()) for path in sorted(out.glob("results/*/*"))]
        for exercise in (exercise for result in stored for exercise in result["exercises"]):
            exercise.pop("feedback", None)  # new, and the same as `message` and `diagnoses` as data
            assert not exercise.pop("near_misses", None)
        return [[result[key] for key in kept] for result in stored]

    before, marked = results(), marks(out)
    write(tmp_path, {"book.csv": "Student,ID,layernorm (1)\nA,1042,"})
    assert "Wrote 1 marks" in grader("export", "out", "book.csv")
    assert "lacks files for 9 results" in grader("grade", "--out", "out")
    assert results() == before and len(before) == 11
    for student, row in grades(out).items():
        assert bool(row.pop("review")) == bool(earlier[student].pop("review"))
        assert row.items() >= earlier[student].items()

    for download in ("d1", "d2", "d3", "d4"):
        printed = grader("grade", download, "--out", "out")
    assert marks(out) == marked | {"two": "10"} and "lacks files" not in printed


@pytest.mark.slow
def test_a_folder_from_before_the_record_needs_its_settings_too(earlier, tmp_path):
    (tmp_path / "course.toml").unlink()
    assert "which is gone" in grader("grade", "d1", "--out", "out", status=2)
