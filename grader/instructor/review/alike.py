"""Marking by group: the answers to one exercise that are wrong in the same way."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.instructor.marks.hand import Opinion
from grader.instructor.review.entries import Entry, Wrong
from grader.text import number


@dataclass
class Alike:
    exercise: str
    wrong: Wrong  # of the first member
    members: list[Entry] = field(default_factory=list)

    @property
    def marked(self) -> int:
        return sum(self.exercise in entry.hand.opinions for entry in self.members)

    @property
    def scores(self) -> str:
        """What the checks gave. Hidden cases can tell members apart."""
        scores = [entry.wrongs[self.exercise].score for entry in self.members]
        return " to ".join(dict.fromkeys(map(number, (min(scores), max(scores)))))

    def usual(self, marker: str) -> tuple[str, str]:
        """The points and the comment that this marker has given to most members."""
        own = (own_opinion(entry, self.exercise, marker) for entry in self.members)
        counts = Counter((number(each.points), each.comment) for each in own if each)
        return counts.most_common(1)[0][0] if counts else ("", "")

    def has_other_mark(self, entry: Entry, usual: tuple[str, str]) -> bool:
        """Such a member is left out unless chosen, so that no mark of their own is replaced."""
        opinions = entry.hand.opinions.get(self.exercise, ())
        return any((number(each.points), each.comment) != usual for each in opinions)


def own_opinion(entry: Entry, item: str, marker: str) -> Opinion | None:
    opinions = entry.hand.opinions.get(item, ())
    return next((each for each in opinions if each.marker.casefold() == marker.casefold()), None)


def groups_of(entries: Iterable[Entry]) -> list[Alike]:
    """Of one assignment's entries, from the largest."""
    groups: dict[tuple[str, str], Alike] = {}
    for entry in entries:
        for exercise, wrong in entry.wrongs.items():
            if (exercise, wrong.key) not in groups:
                groups[exercise, wrong.key] = Alike(exercise, wrong)
            groups[exercise, wrong.key].members.append(entry)
    return sorted(groups.values(), key=lambda group: -len(group.members))
