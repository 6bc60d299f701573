"""Digests of what seeds stand for. It needs only NumPy, so it can run under Pyodide too."""

import hashlib
from importlib import import_module

# A worker refuses an import statement for these.
draw_values = import_module("grader.drills.inputs").draw_values
make_drill = import_module("grader.drills.levels").make_drill

SEEDS = [*map(str, range(300)), "s01", "é 漢 🙂", 'a "quoted" \\ seed']
# Students hand in seeds. These must never change: a new sort of drill needs a new level.
PINNED = {
    1: ("54190cf7840d5e38", "d5476fce1352cebe"),
    2: ("cb5c29793148a5c9", "39c7e5b20e4aa4c7"),
    3: ("fc6a2caf5f3d864a", "658d58b725f7a5db"),
    4: ("3bd8a07d09fda21d", "1c8e53a8e7befc35"),
    5: ("c6809625ae72e8d5", "35bf7a5eec4265d8"),
}


def digests(level):
    """Of the forward passes, and of the public inputs of every tenth."""
    drills = [make_drill(level, seed) for seed in SEEDS]
    code = [(drill.shapes, list(map(str, drill.steps))) for drill in drills]
    cases = [(drill, draw_values(drill, "public", 1)) for drill in drills[::10]]
    inputs = [values[name].tolist() for drill, values in cases for name in drill.inputs]
    return tuple(hashlib.sha256(repr(part).encode()).hexdigest()[:16] for part in (code, inputs))
