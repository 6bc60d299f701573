"""The pages that list things: the queue, the students, the groups and the written parts."""

from collections import Counter

from flask import Blueprint, abort, request

from grader.instructor.review.alike import groups_of
from grader.instructor.review.context import Leaf, page, piles, the_desk, the_marker, the_pile
from grader.instructor.review.listings import answer_to
from grader.instructor.review.matters import KINDS, open_matters, settled

lists = Blueprint("lists", __name__)
ANSWERS_SHOWN = 8


@lists.get("/")
def queue() -> str:
    desk, kind = the_desk(), request.args.get("kind")
    matters = sorted(open_matters(desk), key=lambda matter: list(KINDS).index(matter.kind))
    counts = Counter(matter.kind for matter in matters)
    leaf = Leaf.of([matter for matter in matters if kind in (None, matter.kind)])
    waiting = [pile for pile in piles() if pile.left]
    return page("queue.html", leaf=leaf, counts=counts, kind=kind, piles=waiting)


@lists.get("/settled")
def decisions() -> str:
    return page("settled.html", leaf=Leaf.of(settled(the_desk().entries.values())))


@lists.get("/students")
def students() -> str:
    desk, words = the_desk(), request.args.get("q", "").casefold().split()
    name, entries = request.args.get("assignment"), []
    for entry in desk.of_assignment(name) if name else desk.entries.values():
        row = entry.row
        known = [row.student, row.origin.name, row.origin.group, row.policy.status, *row.diagnoses]
        text = " ".join(known).casefold()
        if all(word in text for word in words):
            entries.append(entry)
    return page("students.html", leaf=Leaf.of(entries, 100), names=desk.roll.names, name=name)


@lists.get("/groups")
def groups() -> str:
    names = the_desk().roll.names
    name = request.args.get("assignment") or next(iter(names), "")
    leaf = Leaf.of(groups_of(the_desk().of_assignment(name)))
    return page("groups.html", leaf=leaf, names=names, name=name)


@lists.get("/group")
def group() -> str:
    desk, name = the_desk(), request.args.get("assignment", "")
    wanted = request.args.get("exercise"), request.args.get("key")
    found = (g for g in groups_of(desk.of_assignment(name)) if (g.exercise, g.wrong.key) == wanted)
    alike = next(found, None) or abort(404, "No answer is in this group any more.")
    leaf, answers = Leaf.of(alike.members, ANSWERS_SHOWN), []
    for entry in leaf.items:
        judgement = desk.in_full(entry).result.judgement
        for exercise in (each for each in judgement.exercises if each.name == alike.exercise):
            answers.append((entry, exercise, answer_to(exercise, judgement)))
    usual = alike.usual(the_marker())
    return page("group.html", alike=alike, name=name, leaf=leaf, answers=answers, usual=usual)


@lists.get("/written")
def written() -> str:
    return page("written.html", piles=piles())


@lists.get("/papers")
def papers() -> str:
    pile, share = the_pile(), request.args.get("share", "")
    return page("papers.html", pile=pile, share=share, leaf=Leaf.of(pile.share(share), 100))
