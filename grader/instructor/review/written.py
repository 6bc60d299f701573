"""Marking a written part: whose scripts they are, which is next, and the comments used so far."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase
from threading import Lock
from time import monotonic

from grader.files import digest
from grader.instructor.course.settings import WrittenPart
from grader.instructor.review.entries import Entry
from grader.text import number

LEASE_SECONDS = 600


@dataclass(slots=True, eq=False)
class Paper:
    """One student's written work, or a team's."""

    members: list[Entry]
    marker: str  # whose share it is in; empty if the part is not shared out
    is_done: bool = True

    @property
    def student(self) -> str:
        return self.members[0].student


@dataclass(frozen=True)
class Stock:
    """A comment to use again."""

    key: str
    text: str
    points: str  # what mostly went with it, where it stood alone


@lru_cache(maxsize=100_000)
def marker_for(author: str, markers: tuple[str, ...]) -> str:
    """By lot, so that no late student or new marker moves work between the others."""
    return max(markers, key=lambda marker: digest(author, marker.casefold()), default="")


class Pile:
    """All the papers for one written part."""

    def __init__(self, entries: Sequence[Entry], part: WrittenPart) -> None:
        self.assignment, self.part = entries[0].assignment, part
        papers: dict[object, Paper] = {}
        for entry in entries:
            if not entry.has_work or entry.row.policy.override:
                continue
            team = entry.row.origin.group
            if (key := (team, entry.version) if team else entry.student) not in papers:
                papers[key] = Paper([], marker_for(team or entry.student, part.markers))
            papers[key].members.append(entry)
            opinions = entry.hand.opinions.get(part.name, ())
            papers[key].is_done &= any(each.points is not None for each in opinions)
        self.papers = list(papers.values())
        self.left = sum(not paper.is_done for paper in self.papers)

    def shares(self) -> Iterator[tuple[str, int, int]]:
        """Each marker, and how many of their papers are done, of how many."""
        counts = Counter((paper.marker, paper.is_done) for paper in self.papers)
        for marker in self.part.markers or [""]:
            yield marker, counts[marker, True], counts[marker, True] + counts[marker, False]

    def share(self, marker: str) -> list[Paper]:
        """All of them, for somebody who has no share."""
        own = [paper for paper in self.papers if paper.marker.casefold() == marker.casefold()]
        return own if marker.casefold() in map(str.casefold, self.part.markers) else self.papers

    def paper_of(self, student: str) -> Paper | None:
        return next((p for p in self.papers for e in p.members if e.student == student), None)

    def stock(self, marker: str) -> list[Stock]:
        """Each line of a comment is one. A marker's own come first, and so keep their keys."""
        points: dict[str, Counter[str]] = {}
        own: dict[str, int] = {}
        uses: Counter[str] = Counter()
        for paper in self.papers:
            for opinion in paper.members[0].hand.opinions.get(self.part.name, ()):
                texts, row = opinion.comment.splitlines(), opinion.lines[0].number
                for text in filter(None, map(str.strip, texts)):
                    uses[text] += 1
                    if len(texts) == 1:
                        points.setdefault(text, Counter())[number(opinion.points)] += 1
                    if opinion.marker.casefold() == marker.casefold():
                        own[text] = min(row, own.get(text, row))
        # Where there are more than keys, those that were used only once make way.
        kept = [text for text, _ in uses.most_common(len(ascii_lowercase))]
        kept.sort(key=lambda text: (text not in own, own.get(text, 0)))
        usual = {text: counts.most_common(1)[0][0] for text, counts in points.items()}
        return [Stock(k, t, usual.get(t, "")) for k, t in zip(ascii_lowercase, kept, strict=False)]


pile_of = lru_cache(maxsize=32)(Pile)  # an entry is replaced whenever its result changes


class Leases:
    """Which papers are open in some tab, so that two tabs are not dealt the same one."""

    def __init__(self) -> None:
        self.opened: dict[tuple[str, str, str], float] = {}
        self.lock = Lock()

    def take(self, pile: Pile, paper: Paper) -> None:
        self.opened[pile.assignment, pile.part.name, paper.student] = monotonic()

    def release(self, pile: Pile, paper: Paper) -> None:
        self.opened.pop((pile.assignment, pile.part.name, paper.student), None)

    def deal(self, pile: Pile, papers: Sequence[Paper], after: Paper | None) -> Paper | None:
        """The next that is not done. One that is open comes last."""
        start = papers.index(after) + 1 if after in papers else 0
        waiting = [paper for paper in (*papers[start:], *papers[:start]) if not paper.is_done]
        lapsed = monotonic() - LEASE_SECONDS

        def opened_at(paper: Paper) -> float:
            return max(
                lapsed, self.opened.get((pile.assignment, pile.part.name, paper.student), lapsed)
            )

        with self.lock:
            if paper := min(waiting, key=opened_at, default=None):
                self.take(pile, paper)
        return paper
