"""From uploaded files, read as `grade` reads a submission, to the text for each editor."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.errors import GraderError, Unreadable
from grader.submission.candidates import answer_files, names_defined_in
from grader.submission.cells import Cell
from grader.submission.choosing import Ambiguous, choose
from grader.submission.folders import collect

UPLOADS = Path("/uploads")  # where the Web Worker puts them
SET_UP = re.compile(r"^from grader\.notebook import", re.MULTILINE)
# A line of a notebook's cell that only asks for a check, a hint or the like.
ASKING = re.compile(r"\s*((check|check_saved|explain|hint|plot|train|walkthrough)\(.*|#.*)?")


def uploaded_work(functions: Mapping[str, Sequence[str]], folder: Path = UPLOADS) -> dict[str, str]:
    """Each assignment's code. `functions` has the graded functions of every assignment.

    The folder is deleted.
    """
    work = {}
    try:
        files = collect(folder).with_data
        for name, own in functions.items():
            if candidates := answer_files(files, name, tuple(functions), own):
                cells = choose(candidates, name, own, given="", stub="").document.cells
                work[f"{name}.py"] = "\n\n\n".join(c.source for c in cells if _is_work(c))
    except (Ambiguous, Unreadable) as problem:
        raise GraderError(f"Nothing was changed. {problem}") from None
    finally:
        shutil.rmtree(folder)
    if not work:
        raise GraderError(
            "Nothing was changed, because no file there is an answer for this course. Choose a "
            f"zip that you downloaded here, or a file such as {next(iter(functions))}.py."
        )
    return work


def _is_work(cell: Cell) -> bool:
    """Of a notebook, the cells that it came with to call the checker are left out."""
    if cell.number is None:
        return True
    is_asking = all(map(ASKING.fullmatch, cell.text.split("\n")))
    is_set_up = SET_UP.search(cell.text) and not names_defined_in(cell.text.encode())
    return cell.is_code and not (cell.is_experiment or is_asking or is_set_up)
