"""The WebAssembly sandbox's walls and limits. Every target here is the test's own."""

import ast
import contextlib
import json
import os
import socket
import subprocess
import sys
import textwrap
import threading
import time

import psutil
import pytest
from helpers import (
    GRADER,
    NO_MEAN_TERM,
    RIGHT,
    WITHOUT_NATIVE,
    line_of,
    marks,
    run,
    starting_with,
    statuses,
    write,
)

from grader.errors import GraderError
from grader.instructor.sandbox.isolation import isolated_launcher
from grader.instructor.sandbox.wasm import fetching, image, launcher
from grader.worker.launching import WorkerFailure
from grader.worker.messages import encode_request
from grader.worker.modules import load_source

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("wasm walls")]

# An answer's own `import js` is refused, but that is a house rule and no wall.
TRYING = """
import importlib, os, socket, numpy as np
js = importlib.import_module("js")
outcomes = []
for attempt in {attempts!r}:
    try:
        eval(attempt)
        outcomes.append("done")
    except Exception as error:
        outcomes.append(getattr(error, "name", type(error).__name__))
print(outcomes)
raise ValueError
"""


def in_js(code):
    return f"import sys; sys.modules['js'].eval({code!r})"


def alone(code):
    """An answer to one exercise, since the others would each need a new worker."""
    return f"import numpy as np\ndef layernorm_backward(*_):\n{textwrap.indent(code, '    ')}"


def in_public(wasm, source):
    return wasm.run(source, "layernorm", [wasm.public("layernorm")], wasm.sandbox)


def outcomes(wasm, *attempts):
    result = in_public(wasm, alone(TRYING.format(attempts=attempts)))
    return ast.literal_eval(result.exercises[0].printed.splitlines()[0])


# Promises settle only once Python has ended, so this keeps Deno running, and Python quiet.
AWAITING = """
Deno.exit = () => {};
Deno.stderr.writeSync = (bytes) => bytes.length;
globalThis.inWorker = (code) => new Promise((done, fail) => {
  const worker = new Worker(URL.createObjectURL(new Blob([code + ";close()"])), {type: "module"});
  worker.onmessage = done;
  worker.onerror = (event) => { event.preventDefault(); fail(event); };
});
Promise.allSettled(ATTEMPTS.map(async (code) => await (0, eval)(code))).then((all) =>
  console.error("\\0" + JSON.stringify(all.map((each) => each.reason?.message ?? "done"))));
"""


def awaited(wasm, *attempts):
    script = AWAITING.replace("ATTEMPTS", json.dumps(attempts))
    load = load_source(f"{in_js(script)}; import os; os._exit(0)", "", "")
    with contextlib.closing(wasm.sandbox.start(False)) as worker:
        with pytest.raises(WorkerFailure):
            worker.ask(encode_request(load), 30)
        return json.loads(worker.report)


def test_files_cannot_be_read_listed_or_changed(wasm, tmp_path):
    other = str(write(tmp_path, {"s02/layernorm.py": RIGHT}) / "s02" / "layernorm.py")
    before, snapshot = os.stat(other), str(wasm.sandbox.image.snapshot)
    through_js = [
        f"js.Deno.readTextFileSync({other!r})",
        f"js.Deno.readDirSync({str(tmp_path)!r})",
        f"js.Deno.statSync({other!r})",
        f"js.Deno.writeTextFileSync({other + '.new'!r}, '')",
        f"js.Deno.removeSync({other!r})",
        f"js.Deno.truncateSync({other!r})",
        f"js.Deno.renameSync({other!r}, {other + '.moved'!r})",
        f"js.process.getBuiltinModule('fs').readFileSync({other!r})",
        f"js.Deno.writeTextFileSync({snapshot!r}, '')",
    ]
    found = outcomes(wasm, f"open({other!r})", f"os.remove({other!r})", *through_js)
    assert "done" not in found and found[2:] == ["NotCapable"] * len(through_js)
    assert os.stat(other).st_ctime_ns == before.st_ctime_ns
    assert os.listdir(tmp_path / "s02") == ["layernorm.py"]


def test_no_file_can_be_imported(wasm, tmp_path):
    address = (write(tmp_path, {"own.json": "1"}) / "own.json").as_uri()
    static = f'import one from "{address}" with {{type: "json"}}; postMessage(one)'
    control, *others = awaited(
        wasm,
        "inWorker('postMessage(1)')",
        f'import("{address}", {{with: {{type: "json"}}}})',
        f"import('data:text/javascript,' + encodeURIComponent({static!r}))",
        f"inWorker({static!r})",
        f'fetch("{address}")',
    )
    assert control == "done" and all("read access" in said for said in others), others


def test_no_environment_and_no_processes(wasm):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        through_js = [
            "js.Deno.env.get('GRADER_SECRET')",
            "js.process.env.GRADER_SECRET",
            f"js.Deno.Command.new({sys.executable!r}).outputSync()",
            f"js.Deno.kill({bystander.pid}, 'SIGKILL')",
            f"js.process.kill({bystander.pid}, 'SIGKILL')",
        ]
        found = outcomes(wasm, "os.environ['GRADER_SECRET']", "os.fork()", *through_js)
        assert bystander.poll() is None
        bystander.kill()
    assert "done" not in found and found[2:] == ["NotCapable"] * len(through_js)


def test_no_network(wasm):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host, port = listener.getsockname()
        assert outcomes(wasm, f"socket.socket().connect({(host, port)})") == ["PermissionError"]
        *direct, imported = awaited(
            wasm,
            f'Deno.connect({{hostname: "{host}", port: {port}}})',
            f'fetch("http://{host}:{port}/")',
            f'new WebSocket("ws://{host}:{port}/")',
            f'import("http://{host}:{port}/a.js")',
        )
        assert all("net access" in said for said in direct) and imported != "done"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_nothing_passes_from_one_student_to_the_next(wasm):
    leaving = ["setattr(np, 'left', 1)", "js.eval('left = 1')", "open('/tmp/left', 'w')"]
    assert outcomes(wasm, *leaving) == ["done"] * 3
    assert "done" not in outcomes(wasm, "np.left", "js.left", "open('/tmp/left')")
    assert "done" not in awaited(wasm, "localStorage.setItem('left', 1)", "caches.open('left')")


def test_a_worker_holds_nothing_of_the_course(wasm):
    held = b"".join(path.read_bytes() for path in wasm.sandbox.image.folder.iterdir())
    assert b"def run_case(" in held
    for private in (os.environ["GRADER_SECRET"], "via_mean", "class Blueprint"):
        assert private.encode() not in held


def test_the_probe_finds_a_gap(wasm, monkeypatch):
    real = subprocess.Popen
    monkeypatch.setattr(
        image.subprocess, "Popen", lambda c, **o: real([*c[:2], "--allow-env", *c[2:]], **o)
    )
    with pytest.raises(GraderError, match="a worker could read the environment"):
        isolated_launcher(wasm.sandbox.limits, sandbox="wasm")


@pytest.mark.parametrize(
    "code",
    [
        in_js("console.log('x'.repeat(100))"),
        "import os; os._exit(0)",
        "import os; os.abort()",
    ],
)
def test_forging_and_leaving_cost_only_that_exercise(wasm, code):
    result = wasm.grade(starting_with(code, NO_MEAN_TERM))
    assert result.score == 5
    assert statuses(result)[1:] == ["passed", "passed"]


@pytest.mark.parametrize(
    "code, status, has_line",
    [
        ("while True: pass", "timeout", True),
        (
            in_js("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)"),
            "timeout",
            False,
        ),
        ("big = np.ones(10**8)", "out_of_memory", True),
        ("big = np.ones((10**5, 10**5))", "out_of_memory", True),
        (
            in_js("for (a = [];;) a.push(new Uint8Array(1e8).fill(1))"),
            "out_of_memory",
            False,
        ),
    ],
)
def test_time_and_memory_are_limited(wasm, monkeypatch, code, status, has_line):
    if status == "timeout":
        monkeypatch.setattr(launcher, "SLOWDOWN", 1.0)
        monkeypatch.setattr(launcher, "STILL_SECONDS", 2)
    source = alone(code)
    first = in_public(wasm, source).exercises[0]
    assert first.status == status
    assert not has_line or first.location.line == line_of(source, code)


def test_a_worker_killed_from_outside_is_never_a_zero(wasm):
    def kill_worker():
        time.sleep(0.1)
        psutil.Process(worker.process.pid).kill()

    worker = wasm.sandbox.start(False)
    threading.Thread(target=kill_worker).start()
    with pytest.raises(WorkerFailure):
        worker.ask(b"", 30)
    worker.close()


def test_grade_uses_it_where_there_is_no_native_sandbox(wasm, tmp_path, out):
    tensors = f'import torch\nARRAYS = "torch"\n{RIGHT}'
    write(tmp_path, {"class/s01/layernorm.py": NO_MEAN_TERM, "class/s02/layernorm.py": tensors})
    prefix = WITHOUT_NATIVE if sys.platform == "linux" else ()
    command = [*prefix, *GRADER, "grade", "class", "--out", "out", "--jobs", "1"]
    assert "pass --sandbox wasm" in run(*command, "--sandbox", "native", status=2)
    printed = run(*command)
    assert "run in WebAssembly" in printed and "needs PyTorch" in printed
    assert marks(out) == {"s01": "8.25", "s02": "grader_error"}
    assert "1 run now" in run(*GRADER, "grade", "--out", "out")


def test_a_file_with_another_hash_is_refused(wasm):
    altered = {"pyodide.mjs": "0" * 64}
    pinned = fetching.Pinned(
        "altered",
        "it",
        [f"pyodide@{fetching.PYODIDE}"],
        [f"numpy=={fetching.NUMPY}"],
        altered,
        "pyodide",
    )
    with pytest.raises(GraderError, match="does not have the pinned hash"):
        fetching.pinned_folder(pinned)
    assert not list(wasm.sandbox.image.cache.glob("altered-*/*"))
