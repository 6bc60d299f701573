"""What an answer does on the side goes the same way in `check` as in `grade`."""

import contextlib
import socket

import pytest
from helpers import NO_MEAN_TERM, RIGHT, edited, grader, marks, solution, starting_with

from grader.instructor.sandbox.isolation import isolated_launcher
from grader.limits import Limits
from grader.worker.portable import PortableLauncher

HABITS = {
    "savetxt": "np.savetxt('g.txt', gamma)\ngamma = np.loadtxt('g.txt', ndmin=1)",
    "savez": "np.savez_compressed('a', x=x)\nx = np.load('a.npz')['x']",
    "tofile": "x.tofile('x.bin')",
    "folders": "import os\nos.makedirs('debug/run', exist_ok=True)\n"
    "np.save(f\"debug/run/{len(os.listdir('debug/run'))}\", dy)",
    "pathlib": "from pathlib import Path\nPath('out').mkdir(exist_ok=True)\n"
    "(p := Path('out/a.txt')).write_text('1')\nassert list(Path('out').glob('*.txt')) == [p]\n"
    "p.resolve().rename('b.txt'); Path('b.txt').unlink()",
    "many files": "for i in range(50):\n    open(f'{i}.txt', 'w').write('x')\n"
    "assert open('49.txt').read() == 'x'",
    "a huge log": "with open('log', 'ab') as log:\n    log.write(bytes(20_000_000))",
    "in /tmp and at home": "import os\nopen('/tmp/debug.txt', 'w').close()\n"
    "open(os.path.expanduser('~/debug.txt'), 'w').close()",
    "tempfile": "import tempfile, pickle\nwith tempfile.TemporaryDirectory() as folder:\n"
    "    np.save(folder + '/x', x); x = np.load(folder + '/x.npy')\n"
    "for make in (tempfile.TemporaryFile, tempfile.NamedTemporaryFile):\n"
    "    with make() as f:\n        pickle.dump(dy, f); f.seek(0); dy = pickle.load(f)",
    "csv and fsync": "import csv, os\nwith open('a.csv', 'a', newline='') as f:\n"
    "    csv.writer(f).writerow([1]); f.flush(); os.fsync(f.fileno())",
    "logging": "import logging.handlers\nlogging.basicConfig(filename='a.log', level=0)\n"
    "logging.root.addHandler(logging.handlers.RotatingFileHandler('b.log', 'a', 99, 1))\n"
    "logging.info('%s', x.shape)\nassert '(' in open('a.log').read()",
    "streams": "import sys, os\nsys.stdout.reconfigure(encoding='utf-8')\n"
    "sys.stdout.buffer.write(b'x')\nprint(1, file=open(os.devnull, 'w'))\nbreakpoint()",
    "system libraries": "import hashlib, sqlite3, lzma, uuid\nhashlib.sha256(x.tobytes())",
    "plots and bars": "import matplotlib.pyplot as plt\nfrom tqdm.auto import tqdm\n"
    "figure, axes = plt.subplots(1, 2); axes[0].plot(x); plt.show()\n"
    "dy, x = [a for a in tqdm([dy, x], desc='rows')]",
    "vmap": "import torch\nx = torch.vmap(lambda row: row * 1)(torch.tensor(x)).numpy()",
    "testing": "np.testing.assert_allclose(x, x)",
    "thread": "import threading\nout = []\nt = threading.Thread(target=lambda: out.append(dy))\n"
    "t.start(); t.join(); dy, = out",
    "thread pool": "from concurrent.futures import ThreadPoolExecutor, as_completed\n"
    "with ThreadPoolExecutor(4) as pool:\n    dy, x = pool.map(np.copy, [dy, x])\n"
    "    eps = next(as_completed([pool.submit(float, eps)])).result()",
    "process pool": "from multiprocessing import Pool\nwith Pool(2) as pool:\n"
    "    dy, x = pool.map(np.copy, [dy, x])",
    "queue": "import threading, queue\njobs, done = queue.Queue(), queue.Queue()\n"
    "def serve():\n    while True: done.put(jobs.get()); jobs.task_done()\n"
    "threading.Thread(target=serve, daemon=True).start()\n"
    "jobs.put(dy); jobs.join(); dy = done.get()\njobs.put(x); x = done.get()",
    "PyTorch": "import torch\ntorch.manual_seed(1); torch.set_num_threads(4)\n"
    "torch.save(torch.from_numpy(x), 'x.pt')\nx = torch.load('x.pt').numpy()",
}


@pytest.mark.slow(but_one_in=5)
@pytest.mark.parametrize("code", HABITS.values(), ids=HABITS)
def test_harmless_habits_cost_nothing(mark, code, tmp_path):
    result = mark(starting_with(code))
    assert (result.score, result.doubt) == (10, ""), result.exercises[0].message
    assert not list(tmp_path.iterdir())


def test_the_global_generators_start_alike(kit):
    source = starting_with("import random\nprint(random.random(), np.random.rand())")
    printed = [mark(source).exercises[0].printed for mark in (kit.check, kit.grade, kit.check)]
    assert len(set(printed)) == 1 and printed[0]


def test_a_refusal_is_the_same_at_home_and_is_never_silent(mark, tmp_path):
    (tmp_path / "mine.txt").write_text("1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = {
            "file outside": f"open({str(tmp_path / 'mine.txt')!r})",
            "network": f"import socket; socket.create_connection({listener.getsockname()!r})",
            "process": "import subprocess, sys; subprocess.run([sys.executable, '-c', ''])",
        }
        for words, attempt in attempts.items():
            result = mark(starting_with(f"try: {attempt}\nexcept OSError: dy = dy * 2"))
            assert result.exercises[0].status == "failed"
            assert words in result.exercises[0].notes[0] and words in result.doubt
    result = mark(starting_with("import importlib\nimportlib.import_module('yaml')"))
    assert result.exercises[0].status == "error" and "not here" in result.doubt
    hidden = "\ntry:\n    import yaml, math\nexcept ImportError:\n    pass"
    assert "not here" in mark(starting_with("math.sqrt(2)") + hidden).doubt
    assert not mark(NO_MEAN_TERM).doubt


@pytest.mark.slow
def test_a_data_file_that_is_handed_in_can_be_opened(grade_class, out):
    answer = starting_with("dy = dy * np.loadtxt('data/one.txt')")
    grade_class({"s01/layernorm.py": answer, "s01/data/one.txt": "1"})
    assert marks(out) == {"s01": "10"}
    assert "10 of 10" in grader("check", "layernorm", "--dir", "class/s01")


@pytest.fixture(params=[isolated_launcher, PortableLauncher], scope="module")
def with_scipy(request, kit):
    with contextlib.closing(request.param(Limits(libraries=("scipy",)))) as launcher:
        yield lambda source, name: kit.run(source, name, [kit.public(name)], launcher)


@pytest.mark.slow
def test_a_listed_library_works_whole(with_scipy):
    imports = "from scipy import special, linalg, stats, sparse\nx = x * special.expit(99)"
    assert with_scipy(starting_with(imports), "layernorm").score == 10
    helper = (
        "from scipy.special import log_softmax as theirs\ndef log_softmax(z): return theirs(z, 1)"
    )
    assert with_scipy(f"{solution('softmax_ce')}\n{helper}", "softmax_ce").score == 10


@pytest.mark.slow
def test_a_listed_librarys_numerical_gradient_is_forbidden(with_scipy):
    code = "    from scipy.optimize import approx_fprime\n    approx_fprime(x, np.sum)\n"
    result = with_scipy(edited(RIGHT, "    d = len(x)\n", code), "layernorm")
    assert result.exercises[1].diagnosis == "numerical"
