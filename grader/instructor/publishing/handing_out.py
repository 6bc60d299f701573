"""What a release and a folder for self-study share: the assignments' files, and safe updates."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.drills import LEVELS
from grader.errors import GraderError
from grader.files import digest
from grader.instructor.course.catalog import Course
from grader.instructor.publishing.engine import Files, template
from grader.instructor.publishing.notebooks import student_notebook
from grader.suite.data import Suite
from grader.suite.shelf import Listing
from grader.text import number


def assignment_files(course: Course, suite: Suite, url: str, is_for_study: bool = False) -> Files:
    if level := course.drill_level(suite.name):  # no stub, since each student makes their own
        page = template("student/drill.md", level=str(level), topic=LEVELS[level])
        return {f"handouts/{suite.name}.md": page}
    handout, images = course.handout(suite.name).with_images_in("images")
    return {
        f"{suite.name}.py": suite.stub.encode(),
        f"handouts/{suite.name}.md": handout.encode(),
        f"notebooks/{suite.name}.ipynb": student_notebook(course, suite, url, is_for_study),
        **{f"handouts/{path}": data for path, data in images.items()},
    }


def contents_table(suites: Sequence[Suite], listings: Mapping[str, Listing]) -> str:
    rows = [["Assignment", "Handout", "Your answer", "Points", "Due"], ["---"] * 5]
    for suite in suites:
        name, listing = suite.name, listings.get(suite.name, Listing())
        answer = f"[{name}.py]({name}.py) or [notebook](notebooks/{name}.ipynb)"
        if suite.setter:
            answer = f"{name}.py, which `grader drill` writes"
        title, handout = suite.title.replace("|", r"\|"), f"[handout](handouts/{name}.md)"
        rows.append([title, handout, answer, number(listing.worth(suite)), listing.due])
    if not any(listing.due for listing in listings.values()):
        rows = [row[:-1] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def fingerprints(files: Files) -> dict[str, str]:
    """To tell later whether a file was edited. Git on Windows changes line ends."""
    return {path: digest(data.replace(b"\r\n", b"\n")) for path, data in files.items()}


def sparing_edits(folder: Path, files: Files, earlier: dict[str, str]) -> tuple[Files, list[str]]:
    """What the folder should hold, and which of that is edited files, which stay as they are."""
    for path in files:  # a student's repository could steer a write elsewhere
        if not (folder / path).resolve().is_relative_to(folder.resolve()):
            raise GraderError(
                f"Nothing was written, because {folder / path} is a link out of {folder}."
            )
    held = {path: (folder / path).read_bytes() for path in files if (folder / path).exists()}
    wanted, present = fingerprints(files), fingerprints(held)
    unchanged = {path for path in present if present[path] == wanted[path]}
    edited = {path for path in present.keys() - unchanged if present[path] != earlier.get(path)}
    kept = sorted(path for path in edited if not path.startswith("grader/"))
    return files | {path: held[path] for path in (*unchanged, *kept)}, kept
