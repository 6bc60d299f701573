"""Why a pair is listed: in words, and as marks on its lines."""

from collections.abc import Iterator

from grader.instructor.copies.traits import COMMENT, LINE, MARKER, NAME, WRONG, name_in
from grader.instructor.copies.weighing import Census, Likeness, Parts
from grader.text import plural

RARE = 0.05  # of the rest of the class
SHOWN_NAMES = 4


class Reason:
    def __init__(self, likeness: Likeness, one: Parts, other: Parts, census: Census) -> None:
        self.one, self.other = one, other
        self.holders = {
            part: {trait: census.others(likeness, (part, trait)) for trait in sorted(traits)}
            for part, traits in likeness.shared.items()
        }
        self.few = RARE * census.others(likeness)

    def marks(self) -> dict[str, str]:
        return {
            trait: "rare" if count <= self.few else "same"
            for part, counts in self.holders.items()
            if part not in (NAME, WRONG)
            for trait, count in counts.items()
        }

    def words(self) -> str:
        return " ".join([*self._about_lines(), *self._about_the_rest()])

    def _about_lines(self) -> Iterator[str]:
        if MARKER in self.holders:
            yield "The solution's markers are still in it."
        if not (parts := [part for part in self.holders if part[0] == LINE]):
            return
        counts = [count for part in parts for count in self.holders[part].values()]
        most = sum(max(len(self.one[part]), len(self.other[part])) for part in parts)
        lines = "every line is" if len(counts) == most else f"{len(counts)} of {most} lines are"
        functions = _joined([part[1:] for part in parts])
        yield f"In {functions}, {lines} the same, apart from names, order and layout."
        if unique := counts.count(0):
            yield f"Nobody else wrote {unique} of them."
        else:
            yield f"The rarest of them was also written by {plural(min(counts), 'other student')}."

    def _about_the_rest(self) -> Iterator[str]:
        if comments := self.holders.get(COMMENT):
            yield f"Both have the same {plural(len(comments), 'comment').removeprefix('1 ')}."
        if wrong := self.holders.get(WRONG):
            exercises = _joined([name_in(trait) for trait in wrong])
            yield f"Both give the same wrong values in {exercises}, by no known mistake."
        names = self.holders.get(NAME, {})
        if rare := [name_in(name) for name in names if names[name] <= self.few]:
            longest = sorted(rare, key=len, reverse=True)[:SHOWN_NAMES]
            yield f"Both use names that few others do, such as {_joined(longest)}."


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
