"""Sets a file the drill that its level and seed name, whatever else the file says."""

from collections.abc import Sequence
from functools import partial

from grader.drills import FORWARD
from grader.drills.feedback import explain
from grader.drills.file import drill_in, has_edited_forward
from grader.drills.outline import least_level
from grader.drills.suites import suite_for
from grader.grading.posing import Posed
from grader.submission.document import Document
from grader.suite.data import Suite


def set_drill(outlines: Sequence[Suite], document: Document) -> Posed:
    drill, least = drill_in(document), least_level(outlines[0])
    suites = [suite_for(drill, general) for general in outlines]
    objection, notes = "", []
    if drill.level < least:
        objection = (
            f"This drill is of level {drill.level}, and earns nothing, since the course asks for "
            f"level {least}."
        )
    if has_edited_forward(document, drill):
        notes.append(
            f"{FORWARD} is not the forward pass that LEVEL and SEED give. The checks use that "
            "one, so undo your changes to the three of them."
        )
    given, stub = suites[0].given, suites[0].stub
    with_given = Document(document.name, document.module, document.cells, given, stub)
    return Posed(suites, with_given, str(drill), objection, notes, partial(explain, drill))
