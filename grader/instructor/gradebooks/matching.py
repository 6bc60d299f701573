"""Which mark belongs to which person. Ids decide; a name can only raise a doubt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from grader.errors import GraderError
from grader.instructor.gradebooks.causes import why_unmatched
from grader.instructor.intake.tables import read_table
from grader.instructor.reports.class_report import Row
from grader.text import squashed

ID = ("id", "download id")
GROUP = ("group", "group name", "team")
STUDENT = ("student", "student id", "canvas user id", "user id", "username", "email")


@dataclass
class Links:
    """The instructor's own tables. Each gives lists of the gradebook's ids."""

    ids: dict[str, list[str]] = field(default_factory=dict)  # by the download's id
    groups: dict[str, list[str]] = field(default_factory=dict)  # by the group's name

    @classmethod
    def read(cls, ids: Path | None, groups: Path | None) -> "Links":
        return cls(_read_pairs(ids, ID), _read_pairs(groups, GROUP))


def _read_pairs(path: Path | None, keys: tuple[str, ...]) -> dict[str, list[str]]:
    if not path:
        return {}
    expected = f"the columns {keys[0]} and student"
    table = read_table(path, lambda table: table.has(*keys) and table.has(*STUDENT), expected)
    pairs: dict[str, list[str]] = {}
    for key, student in table.cells(keys, STUDENT):
        if key and (id := student.removeprefix("#")):
            pairs.setdefault(" ".join(key.split()), []).append(id)
    if not pairs:
        raise GraderError(f"{path} has no row with both {keys[0]} and student filled in.")
    return pairs


@dataclass(eq=False)
class Person:
    ids: dict[str, str]  # by the kind of id, with the platform's own first
    name: str = ""

    @property
    def label(self) -> str:
        return next(filter(None, self.ids.values()), self.name)


class Directory:
    """People by one kind of id, since two kinds may share a value by chance."""

    def __init__(self, people: list[Person], wanted: Iterable[str]) -> None:
        self.by_kind: dict[str, dict[str, list[Person]]] = {}
        for person in people:
            for kind, id in person.ids.items():
                if id:
                    self.by_kind.setdefault(kind, {}).setdefault(id.casefold(), []).append(person)
        keys = {id.casefold() for id in wanted if "@" not in id}
        kinds = [kind for kind in (people[0].ids if people else ()) if kind in self.by_kind]
        self.kind = max(kinds, key=lambda kind: len(keys & self.by_kind[kind].keys()), default="")

    def find(self, id: str) -> list[Person]:
        # An email address means the same in any column.
        for kind in [self.kind, *self.by_kind] if "@" in id else [self.kind]:
            if found := self.by_kind.get(kind, {}).get(id.casefold()):
                return [person for person in found if person.ids[kind] == id] or found
        return []


def spelling(name: str) -> str:
    """For comparing groups' names. A Mac's file names keep a letter and its accent apart."""
    return squashed(unicodedata.normalize("NFKC", name))


def names_differ(mark: Row, person: Person) -> bool:
    """Whether they share no word. Platforms reorder names, and Canvas runs them together."""
    words = [word for word in re.findall(r"[^\W_]+", _unaccented(person.name)) if len(word) > 1]
    handed_in_as = squashed(_unaccented(mark.origin.name))
    return bool(words and handed_in_as) and not any(word in handed_in_as for word in words)


def _unaccented(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.lower())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@dataclass
class Matcher:
    """Pairs people with one assignment's marks, and remarks on whoever is left over."""

    assignment: str
    people: list[Person]
    links: Links
    remarks: list[str]
    foreign_ids: bool = False  # the platform's download has ids that its gradebook lacks

    def match(
        self, marks: list[Row], shared: dict[Person, list[Row]] | None = None
    ) -> dict[Person, Row]:
        """`shared` are the marks of people's teams, where the gradebook itself gives those."""
        if not self.people:
            self.remarks.append(f"{self.assignment}: the gradebook lists no students.")
            return {}
        shared = shared or {}
        own, unmatched, directory = self._by_id(marks)
        for mark, members in self._by_group(marks, own):
            unmatched.pop(mark.student, None)
            for member in members:
                shared.setdefault(member, []).append(mark)
        causes = why_unmatched(list(unmatched.values()), directory.kind, directory.by_kind)
        self.remarks += [f"{self.assignment}: {line}" for line in causes]

        pairs, torn, without = {}, [], []
        for person in self.people:
            claims = own.get(person, []) + shared.get(person, [])
            counted = _counted(own.get(person, []), shared.get(person, []))
            if len({(mark.policy.score, mark.policy.max_score) for mark in counted}) > 1:
                torn.append(f"{person.label} ({' and '.join(m.student for m in counted)})")
            elif claims:
                pairs[person] = (counted or claims)[0]
            else:
                without.append(person.ids.get(directory.kind) or person.label)
        self._say("in the gradebook, with no result", without)
        self._say("left as they were, having several marks that differ", torn)
        unmarked = [mark for mark in pairs.values() if mark.policy.score is None]
        statuses = [f"{mark.student} ({mark.policy.status})" for mark in unmarked]
        self._say("left as they were, having no mark", statuses)
        pairs = {person: mark for person, mark in pairs.items() if mark.policy.score is not None}
        self._say("still to review", [m.student for m in pairs.values() if m.policy.review])
        return pairs

    def _by_id(self, marks: list[Row]) -> tuple[dict[Person, list[Row]], dict[str, Row], Directory]:
        listed, groups = self.links.ids, set(map(spelling, self.links.groups))
        direct = Directory(self.people, (m.student for m in marks if m.student not in listed))
        linked = Directory(self.people, (id for ids in listed.values() for id in ids))
        own: dict[Person, list[Row]] = {}
        unmatched, strangers, unknown = {}, [], []
        for mark in marks:
            if mark.student in listed:
                found = [person for id in listed[mark.student] for person in linked.find(id)]
                unknown += [id for id in listed[mark.student] if not linked.find(id)]
            else:
                found = direct.find(mark.student)
                differs = bool(found) and names_differ(mark, found[0])
                if not found or (differs and spelling(mark.origin.name) in groups):
                    unmatched[mark.student] = mark
                    continue
                if differs:
                    strangers.append(f"{mark.student} ({mark.origin.name}, not {found[0].name})")
                    if self.foreign_ids:
                        continue
            for person in found:
                own.setdefault(person, []).append(mark)
        self._say("in the table of ids, and not in the gradebook", unknown)
        if self.foreign_ids:
            self._say("left out, as the id is someone else's here. Pass --ids", strangers)
        elif not self.links.groups:
            self._say("handed in under another name. If it is a group's, pass --groups", strangers)
        return own, unmatched, direct

    def _by_group(
        self, marks: list[Row], own: dict[Person, list[Row]]
    ) -> list[tuple[Row, list[Person]]]:
        """A group's mark is under the group's name, or under the id of one of its members."""
        groups = self.links.groups
        directory = Directory(self.people, (id for ids in groups.values() for id in ids))
        claimed = {mark.student for own_marks in own.values() for mark in own_marks}
        by_name: dict[str, list[Row]] = {}
        for mark in (mark for mark in marks if mark.origin.name and mark.student not in claimed):
            by_name.setdefault(spelling(mark.origin.name), []).append(mark)
        spellings = Counter(map(spelling, groups))
        found, unknown = [], []
        for name, ids in groups.items():
            members = [person for id in ids for person in directory.find(id)]
            unknown += [id for id in ids if not directory.find(id)]
            named = by_name.get(spelling(name), [])
            if spellings[spelling(name)] > 1:  # such as `1-11` and `11-1`
                named = [mark for mark in named if mark.origin.name == name]
            # One member's override is theirs alone, unless it is on the group's own submission.
            theirs = (mark for person in members for mark in own.get(person, []))
            by_members = [mark for mark in theirs if mark.policy.raw_score is not None]
            found += [(mark, members) for mark in named + by_members]
        self._say("in the table of groups, and not in the gradebook", unknown)
        return found

    def _say(self, what: str, who: list[str]) -> None:
        if who:
            self.remarks.append(f"{self.assignment}: {what}: {', '.join(dict.fromkeys(who))}")


def _counted(own: list[Row], shared: list[Row]) -> list[Row]:
    """A person's own mark comes before their group's, and an override before a graded mark."""
    for claims in (own, shared):
        if marks := [mark for mark in claims if mark.policy.score is not None]:
            return [mark for mark in marks if mark.policy.override] or marks
        if unmarked := [mark for mark in claims if mark.policy.unmarked]:
            return unmarked
    return []
