"""Pyodide has 32-bit integers, another NumPy and another maths library."""

import inspect

import golden
import pytest
from answers import LEVEL_1, LEVEL_2
from helpers import edited

from grader.drills.outline import outline
from grader.worker.messages import Call, encode_request, read_reply
from grader.worker.modules import load_source

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("wasm marks")]


def test_a_seed_means_the_same_drill_there(wasm):
    worker = wasm.sandbox.start(False)
    try:
        worker.ask(encode_request(load_source(inspect.getsource(golden), "golden", "digests")), 120)
        for level, pinned in golden.PINNED.items():
            reply = read_reply(worker.ask(encode_request(Call("digests", dict(level=level))), 120))
            assert reply.value == pinned, reply
    finally:
        worker.close()


@pytest.mark.parametrize(
    ("source", "score"),
    [(LEVEL_2, 10), (edited(LEVEL_1, "ds = -dt", "ds = dt"), 9.44)],
    ids=range(2),
)
def test_the_marks_are_the_same_there(wasm, source, score):
    suites = [outline(), outline(secret="a secret")]
    assert wasm.run({"drill.py": source}, "drill", suites, wasm.sandbox).score == score
