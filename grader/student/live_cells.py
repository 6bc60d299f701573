"""What a running notebook holds now, worked out from the cells that its kernel has run."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from grader import limits
from grader.submission.candidates import CODE_FILE, SubmittedFile
from grader.submission.folders import collect, is_skipped


class LiveCells:
    """Most front ends say which cell each run came from, and which cells have been deleted."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.ids: dict[int, str] = {}  # by position in the history
        self.deleted: set[str] = set()
        if shell:  # the module can be imported outside a notebook too
            shell.events.register("pre_run_cell", self._note_run)

    def _note_run(self, run: Any) -> None:
        metadata = getattr(self.shell, "parent_header", {}).get("metadata", {})
        self.deleted.update(metadata.get("deletedCells") or ())
        cell = getattr(run, "cell_id", None) or metadata.get("cellId")
        cell = cell or (metadata.get("colab") or {}).get("cell_id")
        if cell and run.store_history:
            self.ids[len(self.shell.history_manager.input_hist_raw)] = cell
            self.deleted.discard(cell)  # the deletion was undone

    def sources(self, graded: Collection[str]) -> list[str]:
        """For In [1] and on, the cell's text; nothing where it has since been edited or deleted.

        Without ids, a cell counts as edited once later ones define its `graded` functions again.
        """
        gone, sources = set(self.deleted), []
        later_texts: set[str] = set()
        later_functions: set[str] = set()
        for position, text in reversed(list(enumerate(self.shell.history_manager.input_hist_raw))):
            defined = set(re.findall(r"^\s*(?:def|class)\s+(\w+)", text, re.MULTILINE))
            functions = defined & set(graded)
            if cell := self.ids.get(position):
                is_stale = cell in gone
                gone.add(cell)
            else:
                is_stale = text in later_texts or bool(functions and functions <= later_functions)
            sources.append("" if is_stale else text)
            later_texts.add(text)
            later_functions |= functions
        return sources[::-1][1:]


def as_notebook(name: str, sources: list[str]) -> SubmittedFile:
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return SubmittedFile(f"{name}.ipynb", json.dumps({"cells": cells}).encode())


def files_beside(folder: Path, code: str) -> Iterator[SubmittedFile]:
    """The folder's code files, and those of its data files and packages that the code names."""
    for path in sorted(folder.iterdir()):
        if path.is_file():
            is_data = path.name in code and path.stat().st_size <= limits.MB
            if is_data or CODE_FILE.match(path.name):
                yield SubmittedFile(path.name, path.read_bytes())
        elif path.is_dir() and path.name != "grader" and not is_skipped(path.name):
            named = rf"""(from |import |%run |['"]){re.escape(path.name)}\b"""
            if re.search(named, code) and any(path.glob("*.py")):
                for file in collect(path).with_data:
                    yield SubmittedFile(f"{path.name}/{file.name}", file.data)
