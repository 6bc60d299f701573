"""The review app in this process: who may use it, what it writes, and what it notices."""

import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import contents, notebook, write
from terms import WRITTEN, Term, earning, gradescope

from grader.errors import GraderError
from grader.instructor.course.settings import WrittenPart
from grader.instructor.marks.review_files import MARKS
from grader.instructor.marks.store import Store
from grader.instructor.review.app import create_app
from grader.instructor.review.desk import Desk
from grader.instructor.review.keeper import Keeper
from grader.instructor.review.written import Pile, marker_for

OURS = {"Origin": "http://localhost"}
ABOUT = {"assignment": "layernorm", "item": "derivation"}


class Tab:
    """Each has a server of its own, as markers have who share only the folder."""

    def __init__(self, term, marker="ann"):
        self.desk, self.marker = Desk(term.out), marker
        self.app = create_app(self.desk, "token", marker)
        self.client = self.app.test_client()
        self.client.get("/?token=token")

    def get(self, path="/", **state):
        return html.unescape(self.client.get(path, query_string=state, follow_redirects=True).text)

    def post(self, path, **form):
        return self.client.post(path, data={**ABOUT, "marker": self.marker, **form}, headers=OURS)

    def seen(self, student):
        return re.findall(
            r'name="seen" value="(.*?)"', self.get("/paper", student=student, **ABOUT)
        )

    def mark(self, student, points, comment="", seen=None):
        return self.post("/mark", seen=seen or self.seen(student), points=points, comment=comment)

    def matters(self, kind):
        return re.findall(r'name="matter" value="(.*?)"', self.get(kind=kind))

    def settle(self, kind, student, decision, **more):
        matter = self.matters(kind)[0]
        return self.post("/settle", student=student, matter=matter, decision=decision, **more)

    def write(self):
        Keeper(self.desk).write()


@pytest.fixture
def term(tmp_path):
    term = Term(tmp_path, WRITTEN)
    term.grade({"1/layernorm.py": earning(10), "2/layernorm.py": earning(6) + "# doubt"})
    return term


@pytest.fixture
def tab(term):
    return Tab(term)


def test_only_our_own_pages_with_the_token_get_in(term, tab):
    stranger = tab.app.test_client()
    for path in ("/", "/?token=other", "/?token=é", "/static/review.js", "/file/0", "/nothing"):
        assert stranger.get(path).status_code == 403
    entry = stranger.get("/students?q=1&token=token")
    assert entry.location == "/students?q=1"
    assert "HttpOnly" in entry.headers["Set-Cookie"] and "Strict" in entry.headers["Set-Cookie"]
    assert "default-src 'none'" in tab.client.get("/").headers["Content-Security-Policy"]

    form = dict(ABOUT, marker="ann", seen=tab.seen("1"), points="1", comment="")
    for headers in (
        {"Host": "localhost.example.test", "Origin": "http://localhost.example.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {**OURS, "Sec-Fetch-Site": "same-site"},
    ):
        assert tab.client.get("/", headers=headers).status_code == 403
        assert tab.client.post("/mark", data=form, headers=headers).status_code == 403
    assert tab.client.post("/mark", data=form).status_code == 403
    assert tab.post("/mark", **form | {"marker": "../grades"}).status_code == 400
    assert not MARKS.paths(term.out)
    assert tab.client.get("/file/..").status_code == 404


def test_the_app_leaves_the_folder_as_a_run_would(term, tab):
    before = contents(term.out)
    tab.write()
    assert contents(term.out) == before
    assert tab.mark("1", "4,5", "Good").status_code == 200
    tab.write()
    written = contents(term.out)
    assert term.marks()["1"] == "14.5" and "Good" in term.page("1")
    term.grade()
    assert contents(term.out) == written
    tab.mark("1", "")
    tab.write()
    assert term.marks()["1"] == "unmarked" and MARKS.read(term.out / "reviews/ann.csv") == []


@pytest.mark.slow
def test_servers_that_write_one_file_at_once_lose_nothing(term):
    ids = [f"s{n}" for n in range(12)]
    term.grade({f"{id}/layernorm.py": earning(5) for id in ids}, on_time=True)
    tabs = [Tab(term) for _ in range(3)]

    def work(n):
        return [tabs[n].mark(id, str(n)).status_code for id in ids[n::3]]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(work, range(3))) == [[200] * 4] * 3
    marks = term.grade()
    assert [marks[id] for id in ids] == ["5", "6", "7"] * 4


def test_nobody_marks_over_what_they_have_not_seen(term, tab):
    stale = tab.seen("1")
    tab.mark("1", "3", "First")
    refusal = tab.mark("1", "4", seen=stale)
    assert refusal.status_code == 409 and "ann: 3 First" in refusal.json["message"]
    assert tab.mark("1", "4", seen=[f"{refusal.json['seen']['1']} 1"]).status_code == 200
    stale = tab.seen("1")
    term.grade({"1/layernorm.py": earning(10), "1/more.md": "More"})
    assert tab.mark("1", "5", seen=stale).status_code == 409
    assert term.marks()["1"] == "14"


def test_marking_goes_on_during_a_run_and_a_run_waits_for_the_app(term, tab):
    with Store(term.out).locked():
        assert tab.mark("1", "2").status_code == 200
        with pytest.raises(GraderError, match="Another run"):
            tab.write()
    run = threading.Thread(target=term.grade)
    with Store(term.out).locked(briefly=True):
        run.start()
        run.join(0.1)
        assert run.is_alive()
    run.join()
    assert term.marks()["1"] == "12"


def test_a_matter_stays_settled_until_the_work_changes(term, tab):
    assert tab.settle("work", "2", "settled", comment="Looked").status_code == 200
    term.grade({"2/layernorm.py": earning(6) + "# doubt"})
    assert not tab.matters("work") and not term.review("2") and "Looked" in tab.get("/settled")
    term.grade({"2/layernorm.py": earning(7) + "# doubt"}, on_time=True)
    assert len(tab.matters("work")) == 1 and term.review("2") == "A doubt."


@pytest.mark.slow(but_one_in=3)
@pytest.mark.parametrize(
    ("decision", "time", "mark"),
    [("on time", "", "15"), ("at time", "2020-01-12T09:00", "12"), ("withdrawn", "", "11")],
)
def test_a_held_attempt_is_settled_and_reopened(term, tab, decision, time, mark):
    term.grade({"2/layernorm.py": earning(10)})
    tab.mark("2", "5")
    (matter,) = tab.matters("held")
    assert tab.settle("held", "2", "at time", time="8000-01-01T09:00").status_code == 400
    assert tab.settle("held", "2", decision, time=time).status_code == 200
    assert term.grade()["2"] == mark and not tab.matters("held")
    tab.post("/reopen", student="2", matter=matter)
    assert tab.matters("held") == [matter] and term.grade()["2"] == "11"


def test_a_disagreement_is_settled_until_a_mark_changes(term, tab):
    tab.mark("1", "3", "Thin")
    Tab(term, "bob").mark("1", "4.5", "Full")
    assert tab.settle("marks", "1", "5").status_code == 400
    tab.settle("marks", "1", "4.5")
    assert term.grade()["1"] == "14.5" and "Full" in term.page("1") and "Thin" not in term.page("1")
    tab.mark("1", "2")
    assert term.grade()["1"] == "unmarked" and tab.matters("marks")


@pytest.mark.slow
def test_a_team_has_one_paper_and_markers_have_shares(term):
    term.configure(WRITTEN + 'markers = ["ann", "bob"]')
    code = {"layernorm.py": earning(5)}
    alone = [(f"s{n}", "2020-01-01 09:00:00", code) for n in range(8)]
    term.grade(gradescope((("a", "b"), "2020-01-01 09:00:00", code), *alone))
    for points, tab in enumerate([Tab(term, "ann"), Tab(term, "Bob")], 1):
        while seen := re.findall(r'name="seen" value="(.*?)"', tab.get("/next", **ABOUT)):
            tab.mark("", str(points), seen=seen)
    marks, (ann, bob) = term.grade(), map(MARKS.read, MARKS.paths(term.out))
    assert marks["a"] == marks["b"] and "unmarked" not in marks.values()
    assert ann and bob and len(ann) + len(bob) == 12


def test_a_new_marker_moves_no_work_between_the_others():
    for id in map(str, range(100)):
        assert marker_for(id, ("a", "b", "c")) in (marker_for(id, ("a", "b")), "c")


def test_comments_are_offered_again_with_their_points(term, tab):
    Tab(term, "bob").mark("1", "2", "Signs")
    tab.mark("2", "4", "Terse\nSigns")
    stock = Pile(tab.desk.of_assignment("layernorm"), WrittenPart("derivation", 5)).stock("bob")
    assert [(s.key, s.text, s.points) for s in stock] == [("a", "Signs", "2"), ("b", "Terse", "")]


def test_a_saved_row_is_always_read_back(term, tab):
    ids = ["Ame\u0301lie ", "=1+1", "a,b"]
    term.grade({f"{id}/layernorm.py": earning(5) for id in ids}, on_time=True)
    for id in ids:
        assert tab.mark(id, "1", 'Shapes:\nN,H,W,3\n"quoted').status_code == 200
    assert list(term.grade().values()).count("6") == 3
    term.mark("ann", '1,layernorm,derivation,3,"Not closed')
    assert "line 2: a quote is not closed" in tab.mark("2", "1").json["message"]


def test_a_broken_file_is_named_and_the_app_recovers(term, tab):
    write(term.out, {"reviews/bob.csv": "No header here"})
    assert "bob.csv has no header row" in tab.get()
    term.mark("bob", "9,layernorm,derivation,1,")
    assert "reviews/bob.csv, line 2: nobody has the id 9." in tab.get()
    for line, above in enumerate([[], [""]], 2):
        term.mark("bob", *above, "1,layernorm,derivation,9,")
        assert f"reviews/bob.csv, line {line}: 9 is over" in tab.get()
    (term.out / "reviews/bob.csv").unlink()
    assert "bob.csv" not in tab.get()
    term.configure(WRITTEN + "[")
    assert "course.toml" in tab.get() and "bob.csv" not in tab.get()
    term.configure(WRITTEN.replace("points = 5", "points = 8"))
    assert "of 8" in tab.get("/paper", student="1", **ABOUT)


@pytest.mark.slow
def test_documents_go_to_their_assignment_and_long_ones_are_cut(term, tab, monkeypatch):
    monkeypatch.setattr("grader.limits.DOCUMENT_BYTES", 200_000)
    output = {"text": "x" * 9000}
    cell = {"cell_type": "code", "source": "print(1)", "outputs": [output]}
    files = {
        "layernorm.py": earning(10),
        "softmax_ce/notes.md": "For another week",
        "handouts/layernorm.md": "The handout",
        "working.ipynb": notebook(cell, "after = 1"),
        "long.md": "word " * 30_000,
        "scan.pdf": "x" * 200_001,
    }
    term.grade({f"1/{name}": text for name, text in files.items()})
    page = tab.get("/student", student="1", **ABOUT)
    assert "another week" not in page and "The handout" not in page and not term.judged
    assert "4,000 more characters" in page and "after = " in page
    assert "The rest is too long to show" in page and "past a limit of size" in page
