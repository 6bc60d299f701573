"""One submitted file, and the search for the statements that a function depends on."""

import ast
import builtins
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from grader.feedback import Excerpt, Location
from grader.submission.cells import Cell, rejoined
from grader.submission.statements import Statement, parse_statements
from grader.submission.units import is_untouched
from grader.text import plain_text
from grader.worker.frames import GIVEN_CODE, STUDENT_CODE

LOOK_BACK = 100  # earlier bindings of one name that are considered, which keeps the search linear
WIDEST = 200  # characters of each part of an excerpt
END = 1 << 30  # a position after every statement


class Document:
    """`given` is the stub's ready-made code. It stands in for whatever the student deleted.

    `module` tells this file's frames from those of the student's other files.
    """

    def __init__(
        self, name: str, module: str, cells: list[Cell], given: str = "", stub: str = ""
    ) -> None:
        self.name, self.module, self.cells, self.stub = name, module, cells, stub
        self.given = parse_statements(GIVEN_CODE, given)
        joined = rejoined(cells)
        self.origins = {self._filename(cell): cell for cell in (*cells, *joined) if cell.is_code}
        parsed = {cell: self._parse(cell) for cell in joined}
        own = [statement for statements in parsed.values() for statement in statements]
        # What a slice is taken from. The later a statement stands, the more it counts.
        self.statements = [
            *self.given,
            *(statement for statement in own if statement.dormant),
            *(statement for statement in own if not (statement.dormant or statement.is_main_block)),
        ]
        # What Python, or IPython, would run.
        self.in_order = [
            statement
            for cell in cells
            if cell.is_code
            for statement in parsed.get(cell) or self._parse(cell)
            if not statement.dormant
        ]

        self.binders: dict[str, list[int]] = defaultdict(list)
        self.changers: dict[str, list[int]] = defaultdict(list)
        self.changes: dict[int, set[str]] = {}
        sets_globals: dict[str, set[str]] = {}
        for position, statement in enumerate(self.statements):
            names = statement.names
            for bound in names.bound:
                self.binders[bound].append(position)
                sets_globals[bound] = names.declared_global
            changed = set(names.changed)
            if isinstance(statement.node, ast.Expr):  # a call such as set_up()
                changed.update(*(sets_globals.get(used, ()) for used in names.used))
            self.changes[position] = changed
            for target in changed:
                self.changers[target].append(position)
        self._cache: dict[tuple[str, int], list[int]] = {}

    def _parse(self, cell: Cell) -> list[Statement]:
        statements = parse_statements(self._filename(cell), cell.source)
        if cell.is_experiment:  # slow, and not the student's: it runs only as far as answers use it
            return [replace(statement, dormant=True) for statement in statements]
        return [replace(s, is_untouched=True) if self._is_untouched(s) else s for s in statements]

    def _is_untouched(self, statement: Statement) -> bool:
        name = getattr(statement.node, "name", "")
        return is_untouched(name, statement.node, self.stub) and not self.is_given(statement)

    def _filename(self, cell: Cell) -> str:
        return f"{STUDENT_CODE}{self.module}:{cell.number or 0}"

    def definitions(self, name: str) -> list[Statement]:
        """The student's own statements that bind a name."""
        own = (self.statements[p] for p in self.binders.get(name, ()) if p >= len(self.given))
        return [statement for statement in own if not statement.dormant]

    def definition(self, name: str) -> Statement | None:
        """The statement that gives the name its final value."""
        providers = [self.statements[position] for position in self._providers(name, END)]
        return next((s for s in reversed(providers) if name in s.names.bound), None)

    def locate(self, filename: str, line: int) -> Location | None:
        """Where a frame is in this file, if it really is."""
        cell = self.origins.get(filename)
        if cell is None or not 1 <= line <= cell.text.count("\n") + 1:
            return None
        return Location(self.name, line, cell.number)

    def excerpt(self, filename: str, node: Any) -> tuple[Location, Excerpt] | None:
        """The line on which a node starts, marked from there to its end or the line's."""
        if not (location := self.locate(filename, node.lineno)):
            return None
        line = self.origins[filename].source.split("\n")[node.lineno - 1].encode(errors="replace")
        stop = node.end_col_offset if node.end_lineno == node.lineno else None
        parts = (
            line[: node.col_offset],
            line[node.col_offset : stop or None],
            line[stop or len(line) :],
        )
        before, marked, after = (
            plain_text(p.decode(errors="replace")).replace("\t", " ") for p in parts
        )
        before, marked = before.lstrip()[-WIDEST:], marked[:WIDEST].rstrip()
        shown = Excerpt(
            (before + marked + after[:WIDEST]).rstrip(), len(before), len(before + marked)
        )
        return location, shown

    def is_given(self, statement: Statement) -> bool:
        """Whether it is part of the stub's ready-made code, unchanged."""
        twins = (other for other in self.given if other.names == statement.names)
        return any(other.structure == statement.structure for other in twins)

    def needed_by(self, wanted: Iterable[str]) -> list[Statement]:
        """The statements behind these names, in an order in which they can run."""
        pending = [p for name in (*wanted, "*") for p in self._providers(name, END)]
        waits_for: dict[int, list[int]] = {}
        looked_up: set[str] = set()
        while pending:
            position = pending.pop()
            if position not in waits_for:
                names = self.statements[position].names
                reads = names.used | self.changes.get(position, set())
                waits_for[position] = [p for n in reads for p in self._providers(n, position)]
                pending += waits_for[position]
                pending += [
                    p for n in names.used_later - looked_up for p in self._providers(n, END)
                ]
                looked_up |= names.used_later
        return [self.statements[position] for position in self._run_order(waits_for)]

    def _run_order(self, waits_for: dict[int, list[int]]) -> list[int]:
        """File order, except that a statement waits for what reordered cells have put after it."""
        order: dict[int, None] = {}
        entered: set[int] = set()

        def definitions_first(position: int) -> tuple[int, int]:
            statement = self.statements[position]
            rebound = any(
                other < position and other in waits_for
                for name in statement.names.bound
                for other in self.binders[name][:20]
            )
            if position < len(self.given) or "*" in statement.names.bound:
                return (-1, position)  # so that a star import displaces none of the student's names
            # A decorator runs at once, and may read any name above it, such as a registry.
            is_plain = statement.is_definition and not getattr(statement.node, "decorator_list", ())
            declares = is_plain or statement.is_import
            return (0 if declares and not rebound else 1, position)

        stack = [(p, False) for p in sorted(waits_for, key=definitions_first, reverse=True)]
        while stack:
            position, ready = stack.pop()
            if ready:
                order[position] = None
            elif position not in entered:
                entered.add(position)
                stack.append((position, True))
                stack += [(p, False) for p in sorted(waits_for[position], reverse=True)]
        return list(order)

    def _providers(self, name: str, before: int) -> list[int]:
        """The statements that make up a name's value, as seen from a position."""
        if (name, before) not in self._cache:
            self._cache[name, before] = self._find_providers(name, before)
        return self._cache[name, before]

    def _is_own_function(self, position: int) -> bool:
        statement = self.statements[position]
        is_live = position >= len(self.given) and not statement.dormant
        return is_live and statement.is_definition and not statement.is_stub

    def _find_providers(self, name: str, before: int) -> list[int]:
        binders = self.binders.get(name, [])
        if name == "*":
            return binders[-LOOK_BACK:]
        end = bisect_left(binders, before)
        earlier = binders[max(0, end - LOOK_BACK) : end]
        if not earlier and before != END and binders and not hasattr(builtins, name):
            return [p for p in self._providers(name, END) if p != before]
        # As in Jupyter, a cell that does not parse leaves the earlier definition standing. So
        # does a second copy of the untouched stub.
        for skipped in (_is_unfinished, lambda statement: statement.is_stub):
            if kept := [p for p in earlier if not skipped(self.statements[p])]:
                earlier = kept
                break
        if before == END and any(map(self._is_own_function, earlier)):
            # A later import of the same name is there for comparison.
            earlier = [p for p in earlier if not self.statements[p].is_import]
        chosen: list[int] = []
        for position in reversed(earlier):
            statement = self.statements[position]
            if len(earlier) > 1 and _is_scratch_loop(statement, name):
                continue
            chosen.insert(0, position)
            if statement.node is None or statement.always_binds:
                break
        if chosen and self.statements[chosen[0]].is_import:
            return chosen  # patches to a library are scratch work
        # Only the latest change in place: that one waits for the change before it, and so on.
        changers = self.changers.get(name, [])
        end = bisect_left(changers, before)
        latest = changers[max(0, end - 1) : end]
        return sorted({*chosen, *(p for p in latest if not chosen or p > chosen[0])})


def _is_unfinished(statement: Statement) -> bool:
    return statement.is_stub or statement.node is None or statement.is_salvaged


def _is_scratch_loop(statement: Statement, name: str) -> bool:
    """An experiment such as `for eps in (...)`, whose variable shares a constant's name."""
    node = statement.node
    return isinstance(node, ast.For) and getattr(node.target, "id", None) == name
