"""An exception from an author's own code, told by its place and in the spec's terms."""

import inspect
import re
import sys
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

SHIPPED = "<course>"  # the file name of the spec's code, once it has been cut out for students
KEYWORD = re.compile(r"(\w+)(?:\.__init__)?\(\) got an unexpected keyword argument '(\w+)'")
POSITIONS = re.compile(r"(\w+)\.__init__\(\) takes 2 positional arguments")
LEFT_OUT = re.compile(r"(\w+)\.__init__\(\) missing \d+ required keyword-only arguments?: (.*)")


def explained(error: Exception, spec: Path) -> str:
    """What was raised, and the last line of the spec or the solution that it passed through."""
    solution = spec.parents[2] / "solutions" / f"{spec.parent.name}.py"
    files = {"<solution>": solution, str(solution.resolve()): solution, str(spec): spec}
    text, place = _in_the_specs_terms(error) or f"{type(error).__name__}: {error}", ""
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename in files:
            path = files[frame.filename]
            place = f" ({path.parent.name}/{path.name}, line {frame.lineno})"
        elif frame.filename == SHIPPED and frame.name.isidentifier():
            place = f" (in {frame.name})"
    return text + place


def _in_the_specs_terms(error: Exception) -> str | None:
    offered = vars(sys.modules.get("grader.spec", sys))
    if (found := KEYWORD.match(str(error))) and found[1] in offered.get("__all__", ()):
        names = inspect.signature(offered[found[1]]).parameters
        return f"{found[1]} has no argument {found[2]}.{_offer(found[2], names)}"
    if found := POSITIONS.match(str(error)):
        return f"{found[1]} takes a name first, and all else by keyword, as in points=2."
    if found := LEFT_OUT.match(str(error)):
        return f"{found[1]} needs {found[2]}."
    if isinstance(error, ImportError) and error.name == "grader.spec":
        name = str(error).split("'")[1]
        return f"grader.spec has no {name}.{_offer(name, offered['__all__'])}"
    if isinstance(error, NameError) and error.name in offered.get("__all__", ()):
        return f"{error.name} is not imported. It comes from grader.spec."
    if isinstance(error, AttributeError) and error.name and inspect.ismodule(error.obj):
        if error.obj.__name__ == "solution":
            return f"The solution has no {error.name}.{_offer(error.name, vars(error.obj))}"
        if error.obj.__name__ == "course_code":
            return f"This code goes to students, and their `solution` has no {error.name}."
    return None


def _offer(typed: str, names: Iterable[str]) -> str:
    return "".join(f" Did you mean {name}?" for name in get_close_matches(typed, list(names), n=1))
