"""The last look at what is about to go to students."""

import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence

from grader.errors import GraderError
from grader.instructor.course.assignment import load_assignment
from grader.instructor.course.catalog import Course
from grader.instructor.course.solution import REGION
from grader.instructor.publishing.engine import Files
from grader.suite.shelf import WALKTHROUGH

SHORTEST = 24  # characters without spaces; a shorter line, such as `n = len(x)`, gives nothing away
# Everyday forward lines, which are the same in every course and which any solution may happen on.
FORMS_OF_DRILLS = "grader/drills/levels.py"


def _bare(text: str) -> str:
    """Code as it is whatever its spacing, its quotes, or the JSON around it."""
    return re.sub(r"""\\[nt]|[\s"'\\]""", "", text)


def _secrets(course: Course, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a text that must not appear, and what it is."""
    sources = {name: course.solution(name) for name in course.authored}
    names = [name for name in names if name in sources]
    given = _bare("".join(REGION.sub("", sources[name]) for name in names))
    hidden = [
        (region["body"], f"the solution to {name}")
        for name, source in sources.items()
        for region in REGION.finditer(source)
    ]
    for name in names:
        for mistake in load_assignment(course.folder(name) / "spec.py").mistakes:
            what = f"the mistake {mistake.id}"
            hidden += [(new, what) for form in mistake.forms for new in form.values()]
    for code, what in hidden:
        for line in code.split("\n"):
            line = line.partition("#")[0].strip()
            if len(_bare(line)) >= SHORTEST and _bare(line) not in given:
                yield line, what


def refuse_leaks(course: Course, names: Sequence[str], files: Files) -> None:
    texts = {path: _bare(_readable(path, data)) for path, data in files.items()}
    texts.pop(FORMS_OF_DRILLS, None)
    everything = "\n".join(texts.values())
    keys = [os.environ.get("GRADER_SECRET", "")]
    if course.secret_path.exists():
        keys.append(course.read(course.secret_path))
    wanted = [(key, "the course secret") for key in keys if _bare(key)]
    for line, what in (*wanted, *_secrets(course, names)):
        if _bare(line) not in everything:
            continue
        for path, text in texts.items():
            if _bare(line) in text and (line in keys or not _is_its_working(course, path, line)):
                quote = "" if line in keys else f":\n    {line}"
                raise GraderError(
                    f"Nothing was released, because {path} would give away {what}{quote}"
                )


def _is_its_working(course: Course, path: str, line: str) -> bool:
    """A walkthrough is released on purpose, and may quote its own assignment's solution."""
    name = path.rpartition("/")[2].removesuffix(WALKTHROUGH)
    return path.endswith(WALKTHROUGH) and _bare(line) in _bare(course.solution(name))


def _readable(path: str, data: bytes) -> str:
    if path.endswith(".suite"):  # the text in a suite is the JSON ahead of its arrays
        message = zlib.decompress(data)
        data = message[16 : 16 + int.from_bytes(message[:8], "little")]
    if path.endswith((".suite", ".ipynb", WALKTHROUGH)):
        return json.dumps(json.loads(data), ensure_ascii=False)
    return data.decode(errors="replace")
