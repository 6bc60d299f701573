"""A real Dask scheduler and workers, on loopback."""

import json
import subprocess
import sys
import time

import pytest
from helpers import (
    GRADER,
    NO_MEAN_TERM,
    RIGHT,
    ROOT,
    course_with_short_capstone,
    derived,
    grader,
    marks,
    solution,
    starting_with,
    write,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    def dask(*arguments, **options):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL, **options))

    processes, announced = [], tmp_path / "scheduler.json"
    dask("scheduler", "--port", "0", "--scheduler-file", announced)
    try:
        while not announced.exists() or not announced.read_text().endswith("}"):
            assert processes[0].poll() is None
            time.sleep(0.1)
        address = json.loads(announced.read_text())["address"]
        for name in ("one", "two"):  # with no secret, no cache and no view of the class by its path
            folder = write(tmp_path / name, {"empty": ""})
            dask(
                "worker",
                address,
                "--nthreads",
                "1",
                "--no-nanny",
                cwd=folder,
                env={"HOME": str(folder)},
            )
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_equal_the_local_runs_when_a_worker_is_killed(cluster, tmp_path, out):
    address, workers = cluster
    answers = [
        starting_with("import time; time.sleep(0.005)", source) for source in (RIGHT, NO_MEAN_TERM)
    ]
    files = {f"s{n:02}/layernorm.py": answers[n % 2] for n in range(40)}
    files["spy/layernorm.py"] = starting_with(f"open({str(ROOT / 'solutions/layernorm.py')!r})")
    write(
        tmp_path / "class", {**files, "s00/adam.py": solution("adam"), "cut/layernorm.ipynb": "{"}
    )

    process = subprocess.Popen([*GRADER, "grade", "class", "--out", "out", "--scheduler", address])
    while len(list(out.glob("results/*/*"))) < 12:
        assert process.poll() is None
        time.sleep(0.01)
    workers[0].kill()
    assert process.wait(120) == 0
    grader("grade", "class", "--out", "local")
    assert derived(out) == derived(tmp_path / "local")
    assert marks(out)["spy", "layernorm"] == "5"


def test_a_cluster_shares_and_keeps_long_runs_as_the_local_run_does(cluster, tmp_path, out):
    course_with_short_capstone(tmp_path)
    write(tmp_path / "class", {f"s{n}/mlp.py": f"# {n}\n{solution('mlp')}" for n in range(3)})
    printed = grader("grade", "class", "--out", "out", "--scheduler", cluster[0])
    assert "1 long training run to do" in printed and "on one core" in printed
    assert set(marks(out).values()) == {"20"}
    grader("grade", "class", "--out", "local")
    assert derived(out) == derived(tmp_path / "local")
    kept = [(folder / "record/long_runs.txt").read_text() for folder in (out, tmp_path / "local")]
    assert kept[0] == kept[1] and len(kept[0].split()) == 1
