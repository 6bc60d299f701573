"""drill.py: writing one, and telling which drill a file holds."""

import ast
from textwrap import fill

from grader.drills import BACKWARD, FORWARD, LEVELS
from grader.drills.drill import Drill, Shape
from grader.drills.levels import make_drill
from grader.errors import GraderError, Unreadable
from grader.submission.cells import read_cells
from grader.submission.document import Document

WIDTH = 100
FILE = '''"""A drill on {topic}.

Write {backward}. In a terminal, `grader drill` checks it and then sets the next drill.
"""

import numpy as np

# The checks make the forward pass anew from these two lines, so leave them as they are.
LEVEL = {level}
SEED = "{seed}"


{forward}


{signature}
    """The gradient of the loss for each of these values, in a dict with these keys:

{keys}

    The arguments are what {forward_name} works out. {about_shapes}
    Return what you have so far, as in {{"{first}": d{first}}}. Each right step earns its part.
    """
    # YOUR CODE HERE
    raise NotImplementedError
'''


def drill_file(drill: Drill) -> str:
    arguments = ", ".join([*drill.inputs, *(step.name for step in drill.steps)])
    signature = f"def {BACKWARD}({arguments}):"
    if len(signature) > WIDTH:
        signature = f"def {BACKWARD}(\n{_filled(arguments, 4)}\n):"
    return FILE.format(
        topic=LEVELS[drill.level],
        backward=BACKWARD,
        level=drill.level,
        seed=drill.seed.encode("unicode_escape").decode().replace('"', r"\""),
        forward=forward_source(drill),
        signature=signature,
        keys=_filled(", ".join(drill.gradients), 8),
        forward_name=FORWARD,
        about_shapes="Each gradient has its value's shape."
        if any(drill.shapes.values())
        else "Each gradient is a single number.",
        first=drill.gradients[0],
    )


def forward_source(drill: Drill) -> str:
    if any(drill.shapes.values()):
        shapes = ", ".join(f"{name}: {shape_text(drill.shapes[name])}" for name in drill.inputs)
        about = f"{shapes}. The sizes vary."
    else:
        about = "Every value is a single number."
    lines = [
        f"{step}  # {shape_text(shape)}" if (shape := drill.shapes[step.name]) else str(step)
        for step in drill.steps
    ]
    body = [f'"""{about}"""', *lines, "return locals()"]
    return "\n    ".join([f"def {FORWARD}({', '.join(drill.inputs)}):", *body])


def shape_text(shape: Shape) -> str:
    if not shape:
        return "a single number"
    return f"({shape[0]},)" if len(shape) == 1 else f"({', '.join(shape)})"


def _filled(text: str, indent: int) -> str:
    return fill(text, WIDTH, initial_indent=" " * indent, subsequent_indent=" " * indent)


def read_drill(name: str, data: bytes) -> Drill:
    """The drill that a script or a notebook holds. No code is run. Raises Unreadable."""
    return drill_in(Document(name, "", read_cells(name, data)))


def drill_in(document: Document) -> Drill:
    level, seed = _constant(document, "LEVEL"), _constant(document, "SEED")
    if level is None or seed is None:
        raise Unreadable(
            f"{document.name} does not say which drill it is. It needs the lines LEVEL = ... and "
            'SEED = "...", as `grader drill` wrote them.'
        )
    try:
        return make_drill({str(known): known for known in LEVELS}.get(level, 0), seed)
    except GraderError as problem:
        raise Unreadable(f"{document.name} names no drill. {problem}") from None


def _constant(document: Document, name: str) -> str | None:
    statement = document.definition(name)
    match statement and statement.node:
        case ast.Assign(value=ast.Constant(value)) | ast.AnnAssign(value=ast.Constant(value)):
            if isinstance(value, str) or (type(value) is int and value.bit_length() < 1000):
                return str(value)
    return None


def has_edited_forward(document: Document, drill: Drill) -> bool:
    """Whether a line of the drill's forward pass is changed or gone. Added lines do no harm."""
    statement = document.definition(FORWARD)
    if statement is None or not isinstance(statement.node, ast.FunctionDef):
        return False
    lines = {ast.dump(line) for line in statement.node.body}
    return any(ast.dump(ast.parse(str(step)).body[0]) not in lines for step in drill.steps)
