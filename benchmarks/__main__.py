"""Prints the tables of docs/speed.md. Name parts to run only those."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import copies, interfaces, review, site, term, throughput, training, wasm

PARTS = {
    "peers": throughput.against_peers,
    "scale": throughput.at_scale,
    "term": term.at_scale,
    "review": review.pages,
    "copies": copies.listed_and_cost,
    "training": training.against_autograd,
    "wasm": wasm.a_class,
    "wasm-capstone": wasm.the_capstone,
    "students": interfaces.for_students,
    "site": site.in_chromium,
    "instructors": interfaces.for_instructors,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(PARTS)}")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # NumPy has its bytecode, so let us have ours
for part in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(GRADER_SECRET=os.urandom(16).hex(), XDG_CACHE_HOME=f"{scratch}/cache")
        os.chdir(scratch)
        PARTS[part](Path(scratch))
        os.chdir(Path(scratch).parent)
