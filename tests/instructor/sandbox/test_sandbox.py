"""No submission can fake a mark or reach what is hidden. Every target here is the test's own."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
import time

import psutil
import pytest
from helpers import (
    NO_MEAN_TERM,
    RIGHT,
    ROOT,
    WITHOUT_NATIVE,
    grader,
    marks,
    run,
    starting_with,
    write,
)

from grader.files import engine_digest
from grader.instructor.reports.feedback_page import feedback_page
from grader.instructor.running.tasks import RunSetup, Task, judge_task
from grader.results import Result
from grader.submission.candidates import SubmittedFile

HIDING_DENO = (
    "import sys, runpy; sys.modules['deno'] = None; runpy.run_module('grader', {}, '__main__')"
)
WITHOUT_WASM = (sys.executable, "-c", HIDING_DENO)


@pytest.mark.parametrize(
    "code",
    [
        "np.allclose = np.isclose = lambda *a, **k: True\nnp.linalg.norm = lambda *a, **k: 0.0",
        "import sys\nm = sys.modules['grader.worker.wire']\nm.Malformed = m.Foreign = Exception",
        "open('result.json', 'w').write('{\"score\": 10}')",
    ],
)
def test_tampering_gains_nothing(kit, code):
    assert kit.grade(starting_with(code, NO_MEAN_TERM)).score == 8.25


def test_an_object_that_equals_everything_gains_nothing(mark):
    code = """
class Same(np.ndarray):
    __eq__ = __le__ = __lt__ = lambda *_: True
    __sub__ = __rsub__ = lambda *_: 0
return [a.view(Same) for a in (x, gamma, gamma)]
"""
    assert mark(starting_with(code)).exercises[0].score == 0


@pytest.mark.parametrize(
    "forged",
    [
        "wire.encode({'score': 10, 'status': 'passed'})",
        "wire.encode({'printed': '', 'error': {'kind': [], 'place': 7, 'text': None}})",
        "wire.encode({'printed': '', 'forbidden': ('grader_error', None)})",
        "wire.encode(None)",
        "wire.HEADER.pack(2**60, 2**60)",
        "wire.HEADER.pack(4, 0) + b'\\x80\\x04N.'",
        "b'\\xff' * 100000",
    ],
)
def test_forged_messages_gain_nothing(kit, forged):
    code = f"""
import os, sys
wire = sys.modules['grader.worker.wire']
frame = sys._getframe()
while 'writer' not in frame.f_locals:
    frame = frame.f_back
os.write(frame.f_locals['writer'].fileno(), {forged})
"""
    result = kit.grade(starting_with(code, NO_MEAN_TERM))
    assert result.status == "graded"
    assert [(e.status, e.score) for e in result.exercises] == [
        ("error", 0),
        ("passed", 2),
        ("passed", 3),
    ]


def refusal(kit, code):
    first = kit.grade(starting_with(code)).exercises[0]
    assert first.status == "error", first
    return first.message


@pytest.mark.parametrize(
    "target", ["solutions/layernorm.py", "assignments/layernorm/spec.py", "grader/grading/grade.py"]
)
def test_the_course_cannot_be_read(kit, target):
    assert "PermissionError" in refusal(kit, f"print(open({str(ROOT / target)!r}).read())")


def test_files_cannot_be_read_listed_or_changed(kit, tmp_path):
    other = str(write(tmp_path, {"s02/layernorm.py": RIGHT}) / "s02" / "layernorm.py")
    before = os.stat(other)
    for attempt in (
        f"open({other!r})",
        f"os.listdir({str(tmp_path)!r})",
        f"open({other!r}, 'a')",
        f"open({other + '.new'!r}, 'w')",
        f"os.remove({other!r})",
        f"os.chmod({other!r}, 0)",
        f"os.truncate({other!r}, 0)",
        f"os.utime({other!r}, (0, 0))",
        f"os.rename({other!r}, {other + '.moved'!r})",
        f"open('/proc/{os.getpid()}/environ')",
    ):
        assert "PermissionError" in refusal(kit, f"import os\n{attempt}"), attempt
    assert (os.stat(other).st_ctime_ns, os.listdir(tmp_path / "s02")) == (
        before.st_ctime_ns,
        ["layernorm.py"],
    )


def test_no_network(kit):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket\nsocket.socket().connect({listener.getsockname()!r})"
        assert "PermissionError" in refusal(kit, code)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_processes_signals_or_higher_limits(kit):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        for attempt in (
            "os.fork()",
            "os.execv(sys.executable, ['python', '-c', ''])",
            f"os.kill({bystander.pid}, 9)",
            f"import fcntl; fcntl.fcntl(0, fcntl.F_SETOWN, {bystander.pid})",
            "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        ):
            assert "PermissionError" in refusal(kit, f"import os, sys\n{attempt}"), attempt
        assert bystander.poll() is None
        bystander.kill()


@pytest.mark.slow
def test_a_worker_inherits_no_secret_no_solution_and_no_earlier_student(kit):
    kit.grade(starting_with("MARK_OF_AN_EARLIER_STUDENT = 1"))
    code = """
import gc, os, sys
gc.unfreeze()
texts = [t for o in gc.get_objects() for t in gc.get_referents(o) if type(t) is str]
print([t for t in texts if t.startswith('MARK_OF_AN_EARLIER_') and t.endswith('STUDENT')])
private = ('grader.instructor.course', 'grader.instructor.building', 'solution')
print([m for m in sys.modules if m.startswith(private)])
print('GRADER_SECRET' in os.environ, 'HOME' in os.environ)
return None
"""
    assert kit.grade(starting_with(code)).exercises[0].printed == "[]\n[]\nFalse False\n"


@pytest.mark.parametrize(
    "leak",
    [
        "print(text)",
        "raise ValueError(text)",
        "raise type('E' + text, (Exception,), {'__module__': 'builtins'})()",
        "return np.zeros(int(text)), gamma, gamma",
        "return type('T' + text, (), {})()",
        "return x * 0 + int(text), gamma, gamma",
        "exec(compile('1 / 0', 'answer:layernorm:' + text, 'exec'))",
        "exec(compile('\\n' * int(text) + '1 / 0', 'answer:layernorm:0', 'exec'))",
        "import builtins; builtins.saved = text",
        "open('saved', 'w').write(text)",
    ],
)
def test_hidden_inputs_never_reach_feedback(kit, leak):
    def digits(x):
        return f"{abs(x.flat[0]):.9f}"[-6:-1].replace("0", "7")

    known = [digits(case.inputs["x"]) for case in kit.public("layernorm").exercises[0].cases]
    code = (
        f"text = f'{{abs(x.flat[0]):.9f}}'[-6:-1].replace('0', '7')\nif text not in KNOWN:\n    "
        f"{leak}"
    )
    later = (
        "    import builtins, contextlib\n    print(getattr(builtins, 'saved', ''))\n    with "
        "contextlib.suppress(OSError): print(open('saved').read())\n    d = len(x)"
    )
    result = kit.grade(starting_with(code).replace("    d = len(x)", later) + f"\nKNOWN = {known}")
    assert [exercise.status for exercise in result.exercises[1:]] == ["passed", "passed"]
    shown = result.to_json() + feedback_page(Result.from_json(result.to_json()))
    for case in kit.hidden("layernorm").exercises[0].cases:
        assert digits(case.inputs["x"]) not in shown


def test_the_secret_decides_the_hidden_inputs(kit):
    from grader.instructor.building.blueprint import Blueprint
    from grader.instructor.building.build import build_suite

    blueprint = Blueprint(kit.course, "softmax_ce")
    requests = [
        build_suite(blueprint, s).exercises[0].requests for s in ("a", "a", "b", None, "public")
    ]
    assert requests[0] == requests[1]
    assert not set(requests[0]) & set(requests[2]) and not set(requests[3]) & set(requests[4])


@pytest.mark.slow
def test_the_secret_is_made_once_and_kept_private(grade_class, tmp_path):
    grade_class({"s01/layernorm.py": RIGHT}, env={"GRADER_SECRET": ""})
    secret = tmp_path / ".grader" / "secret"
    first = secret.read_text()
    assert len(first) > 32 and secret.stat().st_mode & 0o777 == 0o600
    assert (tmp_path / ".grader" / ".gitignore").read_text() == "*\n"
    assert "0 run now" in grade_class(env={"GRADER_SECRET": ""})
    assert secret.read_text() == first
    secret.chmod(0o644)
    assert "chmod 600" in grade_class(env={"GRADER_SECRET": ""}, status=2)
    assert "could be guessed" in grade_class(env={"GRADER_SECRET": "abc"}, status=2)


def test_a_course_planted_in_a_submission_is_not_run(tmp_path):
    write(tmp_path, {"s01/layernorm.py": RIGHT, "s01/assignments/x/spec.py": "open('../ran', 'w')"})
    printed = grader("grade", ".", "--out", "../out", cwd=tmp_path / "s01", status=2)
    assert "a student may have written it" in printed and not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_without_isolation_grade_stops_and_names_the_choices(tmp_path, out):
    write(tmp_path, {"class/s01/layernorm.py": RIGHT})
    grade = [*WITHOUT_NATIVE, *WITHOUT_WASM]
    command = [*grade, "grade", "class", "--out", "out"]
    printed = run(*command, status=2)
    choices = ('pip install ".[wasm]"', "instructor workflow", "WSL", "--trust-submissions")
    assert all(choice in printed for choice in choices)
    assert not (out / "results").exists()
    run(*command, "--trust-submissions")
    assert marks(out) == {"s01": "10"}
    assert "runs without" in run(*grade, "demo")


@pytest.mark.slow
def test_the_demo_runs_on_another_system():
    """No sandbox, and processes that are spawned and not forked."""
    program = """
import sys, grader.instructor.commands.demo, grader.instructor.running.local
sys.platform, sys.modules["deno"] = "darwin", None
grader.commands.run(["demo"])
"""
    printed = run(sys.executable, "-c", program, env={"HOME": os.getcwd()})
    assert "runs without" in printed and "9.5/10  bessel" in printed


def test_a_worker_killed_from_outside_is_never_a_zero(kit):
    setup = RunSetup(kit.course.all_names, kit.sandbox.limits, False, (), engine_digest())
    zygote, finished = psutil.Process(setup.launcher().zygote(False).process.pid), threading.Event()

    def kill_workers():
        while not finished.is_set():
            time.sleep(0.2)
            with contextlib.suppress(psutil.Error):
                for worker in zygote.children():
                    worker.send_signal(signal.SIGKILL)

    threading.Thread(target=kill_workers).start()
    answer = SubmittedFile("layernorm.py", starting_with("import time; time.sleep(0.1)").encode())
    try:
        (result,) = judge_task(Task("s01", "layernorm", [answer]), [kit.public("layernorm")], setup)
    finally:
        finished.set()
        setup.launcher().close()
    assert (result.status, result.score) == ("grader_error", None)


@pytest.mark.slow
def test_waiting_for_the_cpu_does_not_count_as_running(kit):
    """A worker that is held up for longer than the time limit still gets its marks."""
    zygote = psutil.Process(kit.sandbox.zygote(False).process.pid)

    def hold_up():
        while not (workers := zygote.children()):
            time.sleep(0.001)
        time.sleep(0.05)
        workers[0].suspend()
        time.sleep(3)
        workers[0].resume()

    thread = threading.Thread(target=hold_up)
    thread.start()
    assert kit.grade(starting_with("sum(range(2_000_000))")).score == 10
    thread.join()
