"""The pages that show one student's work, and the files behind them."""

import io
import posixpath
import re
from contextlib import suppress
from typing import Any

from flask import Blueprint, Response, abort, current_app, redirect, request, send_file, url_for
from werkzeug.wrappers import Response as AnyResponse

from grader.errors import Unreadable
from grader.instructor.copies.sides import side_by_side
from grader.instructor.course.page import IMAGE_TYPES
from grader.instructor.marks.attempts import Attempt
from grader.instructor.marks.record import Damaged
from grader.instructor.review.context import page, the_desk, the_entry, the_marker, the_pile
from grader.instructor.review.desk import Derived
from grader.instructor.review.listings import differences
from grader.instructor.review.matters import matter_of_pair, matters_of, settled
from grader.instructor.review.pdf import pages_of
from grader.instructor.review.showing import Shown, Viewer, lesson_cells
from grader.instructor.review.written import Leases
from grader.results import Judgement
from grader.text import plain_text

work = Blueprint("work", __name__)
MOST_OPEN_FILES = 8  # the others are a click away
# Whatever a file is, it is a download in an origin of its own. An <img> shows it all the same.
FILE_HEADERS = {"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"}
CACHED = {"Cache-Control": "private, max-age=3600"}  # an address holds its file's digest


@work.get("/student")
def student() -> str:
    desk, entry = the_desk(), the_entry()
    derived = desk.in_full(entry)
    attempts = derived.opened.ledger.attempts
    view = _view(derived, derived.result.origin.attempt)
    attempt: Attempt | None = view["attempt"]
    earlier = attempts[attempts.index(attempt) - 1] if attempt in attempts[1:] else None
    against = next((a for a in attempts if a.id == request.args.get("against")), earlier)
    changes = []
    if attempt and against:
        changes = list(differences(desk.store.record, against.files, attempt.files))
    return page(
        "student.html",
        entry=entry,
        others=[desk.entries[p] for p in desk.people[entry.place] if p in desk.entries],
        matters=matters_of(desk, entry),
        decisions=settled([entry]),
        against=against,
        changes=changes,
        **view,
    )


@work.get("/pair")
def pair() -> str:
    desk = the_desk()
    wanted = request.args.get("assignment"), request.args.get("anchor")
    pair = next(
        (p for p in desk.pairs if p.assignment == wanted[0] and p.anchor == wanted[1]), None
    )
    matter = pair and matter_of_pair(desk, pair)
    if not pair or not matter or not matter.entry:
        abort(404, "This pair is no longer listed.")
    decided = matter.entry.hand.review.decided(matter.key)
    return page(
        "compare.html",
        matter=matter,
        decisions=[each for each in settled([matter.entry]) if each[1] in decided],
        other=desk.find(pair.other, pair.assignment) if pair.theirs else None,
        sides=side_by_side(desk.folder, desk.course, pair),
    )


@work.get("/paper")
def paper() -> str:
    pile, share = the_pile(), request.args.get("share", the_marker())
    paper = pile.paper_of(request.args.get("student", "")) or abort(404, "There is no such paper.")
    _leases().take(pile, paper)
    papers = pile.share(share) if paper in pile.share(share) else pile.papers
    position, derived = papers.index(paper), the_desk().in_full(paper.members[0])
    marks = derived.standing.marks
    return page(
        "paper.html",
        pile=pile,
        paper=paper,
        share=share,
        papers=papers,
        before=papers[position - 1],
        after=papers[(position + 1) % len(papers)],
        stock=pile.stock(the_marker()),
        # The last attempt has the most of the writing, even if an earlier one's code counts.
        **_view(derived, marks[-1].attempt.id if marks else None),
    )


@work.get("/next")
def next_paper() -> AnyResponse:
    pile, share = the_pile(), request.args.get("share", the_marker())
    if after := pile.paper_of(request.args.get("after", "")):
        _leases().release(pile, after)
    if not (dealt := _leases().deal(pile, pile.share(share), after)):
        return redirect(url_for("lists.written"), 303)
    state: dict[str, Any] = dict(assignment=pile.assignment, item=pile.part.name, share=share)
    return redirect(url_for("work.paper", student=dealt.student, **state), 303)


@work.get("/file/<digest>")
def file(digest: str) -> Response:
    name = posixpath.basename(plain_text(request.args.get("name", ""))).replace("\n", " ")
    kind = IMAGE_TYPES.get(posixpath.splitext(name)[1].lower(), "application/octet-stream")
    response = send_file(io.BytesIO(_on_record(digest)), kind, True, name or digest)
    response.headers.update(FILE_HEADERS | CACHED)
    return response


@work.get("/pdf/<digest>")
def pdf(digest: str) -> tuple[dict[str, object], dict[str, str]]:
    try:
        pages, count = pages_of(_on_record(digest))
    except Unreadable as problem:
        return dict(pages=[], remark=f"{problem} Download it."), {}
    rest = f"Only {len(pages)} of its {count} pages are shown. Download it for the rest."
    return dict(pages=pages, remark=rest if count > len(pages) else ""), CACHED


def _leases() -> Leases:
    leases: Leases = current_app.config["LEASES"]
    return leases


def _on_record(digest: str) -> bytes:
    if re.fullmatch(r"[0-9a-f]+", digest):
        with suppress(Damaged):
            return the_desk().store.record.file(digest)
    abort(404, "That file is not on record.")


def _view(derived: Derived, usual: str | None) -> dict[str, Any]:
    """The attempt that the address names, or else the `usual` one, with its files."""
    ledger, standing, result = derived.opened.ledger, derived.standing, derived.result
    wanted = request.args.get("attempt") or usual
    attempt = next((a for a in ledger.attempts if a.id == wanted), None)
    attempt = attempt or next(reversed(ledger.attempts), None)
    judgement = result.judgement
    if attempt and attempt.id != result.origin.attempt:
        marks = (mark.judgement for mark in standing.marks if mark.attempt is attempt)
        judgement = next(marks, ledger.judged[attempt.work].judgements[0])
    shown, unopened = _files(derived, attempt, judgement)
    return dict(
        result=result,
        standing=standing,
        attempt=attempt,
        judgement=judgement,
        files=shown,
        unopened=unopened,
    )


def _files(
    derived: Derived, attempt: Attempt | None, judgement: Judgement
) -> tuple[list[Shown], list[tuple[str, str, bool]]]:
    """Those that are shown. For the others, the name, the digest, and whether a newer one came."""
    desk, ledger = the_desk(), derived.opened.ledger
    documents = [(each.name, each.digest) for each in ledger.documents]
    answers = list(attempt.files.items()) if attempt else []
    newest = dict([*documents, *answers])
    in_order = (
        [*documents, *answers] if request.endpoint == "work.paper" else [*answers, *documents]
    )
    current = [pair for pair in dict.fromkeys(in_order) if newest[pair[0]] == pair[1]]
    spared = MOST_OPEN_FILES - len(answers[:1])  # the answer itself is always shown
    opened = {*answers[:1], *[pair for pair in current if pair not in answers[:1]][:spared]}
    if chosen := request.args.get("file"):
        opened = {pair for pair in in_order if pair[1] == chosen}
    places = filter(None, (exercise.location for exercise in judgement.exercises))
    flags = {(place.file, place.cell, place.line) for place in places}
    has_notebook = any(".ipynb" in name.lower() for name, _ in opened)
    lesson = lesson_cells(desk.course, ledger.assignment) if has_notebook else frozenset()
    viewer = Viewer(desk.store.record, newest, flags, lesson)
    shown = [viewer.show(*pair) for pair in dict.fromkeys(in_order) if pair in opened]
    return shown, [(*pair, pair not in current) for pair in in_order if pair not in opened]
