"""The two sandboxes give the same marks and diagnoses. EVERY_ANSWER=1 tries more than a sample."""

import copy
import os

import pytest
from helpers import NAMES, NO_MEAN_TERM, RIGHT, ROOT, edited, notebook, starting_with

from grader.errors import GraderError
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.sandbox.wasm.launcher import WasmLauncher
from grader.limits import Limits

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("wasm marks")]
EVERY_ANSWER = bool(os.environ.get("EVERY_ANSWER"))


def verdicts(result):
    return [(e.name, e.status, e.score, e.diagnosis, e.location) for e in result.exercises]


def in_both(kit, wasm, files, name="layernorm"):
    launcher = kit.portable if kit.sandbox.is_webassembly else kit.sandbox  # off Linux
    native = kit.run(files, name, [kit.public(name), wasm.hidden(name)], launcher)
    assert verdicts(wasm.grade(files, name)) == verdicts(native)
    return native


@pytest.mark.parametrize("name", NAMES if EVERY_ANSWER else NAMES[::3])
def test_right_answers_and_known_mistakes(kit, wasm, name):
    blueprint = Blueprint(kit.course, name)
    right = blueprint.numpy_answers
    wrong = {version.ids: version.source for version in reversed(blueprint.wrong_versions.values())}
    single = [source for ids, source in wrong.items() if len(ids) == 1]
    for source in right + single if EVERY_ANSWER else [right[-1], single[0]]:
        in_both(kit, wasm, source, name)


@pytest.mark.parametrize("student", ["s02-colab", "s06-syntax-error"])
def test_the_demos_students(kit, wasm, student):
    paths = (ROOT / "examples" / "class" / student).iterdir()
    assert in_both(kit, wasm, {path.name: path.read_bytes() for path in paths}).score > 0


def test_a_slip_gets_its_line_and_its_credit(kit, wasm):
    first = in_both(kit, wasm, edited(RIGHT, "+ via_mean +", "* via_mean +")).exercises[0]
    assert first.location and 1.5 < first.score < 5


def test_a_whole_notebook_runs_past_a_cell_that_never_ends(kit, wasm, monkeypatch):
    monkeypatch.setattr("grader.instructor.sandbox.wasm.launcher.SLOWDOWN", 2.0)
    cells = ["sum(iter(int, 1))", "globals()['ONE'] = 1", starting_with("x = x * ONE")]
    assert in_both(kit, wasm, {"layernorm.ipynb": notebook(*cells)}).score == 10


WIDE = """
labels, mask = np.array([1, 0, 1], dtype=np.int64), np.arange(3) > 0
assert np.bincount(labels).tolist() == [1, 2] and x.take(labels).shape == (3,)
assert np.add.reduceat(np.ones(3), labels[1:]).tolist() == [1, 2]
assert (mask * -10**10).min() == np.where(mask, 0, -10**10).min() == -10**10
assert np.prod((10**5, 10**5)) == (np.arange(3) * 50_000)[2] ** 2 == np.power(10, 10) == 10**10
assert (mask.astype(int) << 40).max() == (2 ** np.arange(41)).max() == 2**40
assert labels.dtype == int and np.arange(3).dtype == np.int64 and x.dtype != int
assert 0 <= np.random.randint(2**40) and 10**30 * 2 == 2 * 10**30 and [0] * mask.sum() == [0, 0]
assert np.power(np.ones(2, "float32"), 2).dtype == np.float32 and np.add.reduce(labels) == 2
"""


def test_integers_behave_as_if_they_had_64_bits(kit, wasm):
    assert in_both(kit, wasm, starting_with(WIDE)).score == 10


def test_threads_files_and_the_standard_library_work(kit, wasm):
    code = """
import concurrent.futures, hashlib, json, pathlib, time
with concurrent.futures.ThreadPoolExecutor() as pool:
    x = pool.submit(np.copy, x).result()
np.save("x.npy", x); pathlib.Path("log.txt").write_text(json.dumps(time.time()))
x = np.load("x.npy") * np.linalg.det(np.eye(2)) * np.fft.fft([1]).real[0]
np.testing.assert_allclose(np.unique([1, 1]), 1)
assert np.linalg.eigvals(np.eye(2)).dtype == np.linalg.eig(np.eye(2)).eigenvectors.dtype == float
"""
    assert in_both(kit, wasm, starting_with(code)).score == 10


@pytest.mark.parametrize(
    "source, need",
    [
        (f'ARRAYS = "torch"\n{RIGHT}', "PyTorch"),
        (
            "try: import torch\nexcept ImportError: torch = None\n"
            + starting_with("torch.ones(1)"),
            "PyTorch",
        ),
        (starting_with("from scipy import special"), "scipy"),
        (starting_with("len(range(10**12))"), "64-bit"),
        (starting_with("import resource"), "standard library"),
    ],
    ids=lambda value: value[-16:].strip(),
)
def test_what_cannot_run_there_gets_no_score(wasm, source, need):
    other = copy.copy(wasm)
    other.sandbox = WasmLauncher(Limits(libraries=("scipy",)))
    with pytest.raises(GraderError, match=f"needs .*{need}.*--sandbox native"):
        other.grade(source)


def test_a_comparison_with_pytorch_in_another_cell_changes_nothing(wasm):
    cells = [NO_MEAN_TERM, "import torch\nprint(torch.ones(1))"]
    assert wasm.grade({"layernorm.ipynb": notebook(*cells)}).score == 8.25
