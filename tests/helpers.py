"""What many tests need: answers to edit, ways to run the command, and ways to read its output."""

import ast
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAMES = sorted(path.parent.name for path in ROOT.glob("assignments/*/spec.py"))
POINTS = 208  # of the whole course


def solution(name, *edits):
    """A solution as a student would hand it in, with pairs of (old, new) text replaced."""
    source = (ROOT / "solutions" / f"{name}.py").read_text()
    return edited(re.sub(r" *### (BEGIN|END) SOLUTION\n", "", source), *edits)


def stub(name):
    return (ROOT / "student_template" / f"{name}.py").read_text()


def edited(source, *edits):
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    return source


RIGHT = solution("layernorm")
NO_MEAN_TERM = solution("layernorm", "dx = direct + via_mean + via_var", "dx = direct + via_var")
FIRST_LINE = "    d = x.shape[-1]\n    centred"
CANVAS = {
    "studenta_1042_88001_layernorm.py": NO_MEAN_TERM,
    "studenta_1042_88009_layernorm-1.py": RIGHT,
    "étudiant_b_LATE_1043_88002_LayerNorm_2_3_.py": NO_MEAN_TERM,
    "LATE_anon_Xy12Z_88003_layernorm.py": RIGHT,
    "studentc_1044_text.html": "<p>Sorry</p>",
}
MOODLE = {
    "Student A_7731_assignsubmission_file/layernorm.py": RIGHT,
    "Student B_7732_assignsubmission_file_/layernorm.py": NO_MEAN_TERM,
    "Participant_7733_assignsubmission_file_layernorm.py": RIGHT,
    "Student C_7734_assignsubmission_onlinetext/onlinetext.html": "<p>Sorry</p>",
}


def starting_with(code, source=RIGHT):
    """The right answer, with some code at the start of layernorm_backward."""
    body = "".join(f"    {line}\n" for line in code.strip("\n").split("\n"))
    return edited(source, FIRST_LINE, body + FIRST_LINE)


def line_of(source, text):
    return source[: source.index(text)].count("\n") + 1


def pieces(source):
    return source.split("\n\n\n")


def functions_in(source):
    """Each top-level function's or class's text, by name."""
    functions = (node for node in ast.parse(source).body if hasattr(node, "name"))
    return {node.name: ast.unparse(node) for node in functions}


def notebook(*cells, **top):
    """Cells are dicts, or the text of code cells."""
    cells = [
        cell if isinstance(cell, dict) else {"cell_type": "code", "source": cell.splitlines(True)}
        for cell in cells
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5, **top})


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def zipped(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def run(*command, cwd=None, env=None, status=0):
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


GRADER = (sys.executable, "-m", "grader")


def grader(*arguments, **options):
    return run(*GRADER, *arguments, **options)


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return run(
        "git", *identity, "-c", "init.defaultBranch=main", "-C", folder, *arguments, **options
    )


def commit_all(folder, **options):
    if not (folder / ".git").exists():
        git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "-m", "Work", **options)
    return git(folder, "rev-parse", "HEAD").strip()


def grades(out):
    """grades.csv by student, or by (student, assignment) if it has several assignments."""
    with open(out / "grades.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    if len({row["assignment"] for row in rows}) > 1:
        return {(row["student"], row["assignment"]): row for row in rows}
    return {row["student"]: row for row in rows}


def marks(out):
    return {key: row["score"] or row["status"] for key, row in grades(out).items()}


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def derived(out):
    """An output folder's contents, without the files that say when we first saw each attempt."""
    timed = ("record/attempts/", "record/course.json", "attempts.csv")
    return {name: data for name, data in contents(out).items() if not name.startswith(timed)}


def new_environment(folder, python=sys.executable):
    run(python, "-m", "venv", "--without-pip", folder)
    return folder / "bin"


def pip_install(bin_folder, *arguments, **options):
    pip = (sys.executable, "-m", "pip", "--python", bin_folder / "python")
    run(*pip, "install", "--quiet", "--no-compile", *arguments, **options)


def on_path(bin_folder):
    return {"PATH": f"{bin_folder}{os.pathsep}{os.environ['PATH']}"}


# Runs a command on a kernel that seems to have no Landlock.
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp as s
rules = s.SyscallFilter(s.ALLOW)
for number in (444, 445, 446):
    rules.add_rule(s.ERRNO(errno.ENOSYS), number)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
WITHOUT_NATIVE = (sys.executable, "-c", WITHOUT_LANDLOCK.replace("(444,", "('setresuid', 444,"))


def statuses(result):
    return [exercise.status for exercise in result.exercises]


def course_with_short_capstone(root):
    """Its long run has 600 steps."""
    for folder in ("assignments/mlp", "assignments/_data", "solutions"):
        shutil.copytree(ROOT / folder, root / folder)
    spec = edited((root / "assignments/mlp/spec.py").read_text(), "steps=200_000", "steps=600")
    return write(root, {"assignments/mlp/spec.py": spec})
