"""A running notebook's checks and pictures, in a real kernel."""

import pytest
from helpers import NO_MEAN_TERM, RIGHT, edited, grader, notebook, pieces, solution, stub, write
from jupyter_client.manager import start_new_kernel

WITH_HELPER = edited(pieces(RIGHT)[4], "d = len(x)", "d = size(x)")
CHECK = "check('layernorm', 'layernorm_jacobian')"


@pytest.fixture
def run_cell(tmp_path):
    manager, client = start_new_kernel(cwd=str(tmp_path))

    def run_cell(code, **metadata):
        """As a front end sends it: JupyterLab and Colab add metadata, and others none."""
        content = dict(code=code, silent=False, store_history=True)
        message = client.session.msg("execute_request", content, metadata=metadata)
        client.shell_channel.send(message)
        shown = ""
        while True:
            reply = client.get_iopub_msg(timeout=60)
            content = reply["content"]
            shown += content.get("text", "")
            shown += content.get("data", {}).get("text/plain", "") + content.get("evalue", "")
            shown += "\n".join(content.get("traceback", [])[1:])  # more than the one line
            is_ours = reply["parent_header"].get("msg_id") == message["header"]["msg_id"]
            if is_ours and content.get("execution_state") == "idle":
                return shown

    assert run_cell("from grader.notebook import check, check_saved, hint, plot, train") == ""
    yield run_cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.slow
def test_an_explanation_runs_in_a_cell_and_follows_later_edits(run_cell):
    run_cell("from grader.notebook import explain, hint")
    run_cell(edited(pieces(RIGHT)[3], "direct + via_mean +", "direct +"), cellId="answer")
    assert "for dx" in run_cell("hint('layernorm', 'layernorm_backward')")
    script = run_cell("explain('layernorm', 'layernorm_backward')")
    shown = run_cell(script, cellId="case")
    assert "cell 3, line" in shown and "via_mean = [[" in shown and "Right: dgamma" in shown
    run_cell(pieces(RIGHT)[3], cellId="answer")
    assert "Right: dx, dgamma, dbeta." in run_cell(script, cellId="case")


@pytest.mark.slow
def test_a_check_judges_what_the_cells_hold_now(run_cell):
    run_cell(WITH_HELPER, cellId="answer")
    run_cell("size = len", cellId="helper")
    assert "passed" in run_cell(CHECK)
    run_cell("length = len", cellId="helper")  # the kernel still has `size`; the file does not
    assert "NameError" in run_cell(CHECK)
    run_cell("size = len", colab={"cell_id": "another"})
    assert "passed" in run_cell(CHECK)
    assert "NameError" in run_cell(CHECK, deletedCells=["another"])
    run_cell(pieces(RIGHT)[4], cellId="answer")
    run_cell(pieces(RIGHT)[4] + " +", cellId="answer")
    assert "Syntax error" in run_cell(CHECK)


@pytest.mark.slow
def test_without_cell_ids_a_new_definition_replaces_its_cell(run_cell):
    run_cell(f"size = len\n{WITH_HELPER}")
    assert "passed" in run_cell(CHECK)
    run_cell(WITH_HELPER)
    assert "NameError" in run_cell(CHECK)


@pytest.mark.slow
def test_the_last_check_reads_the_saved_file(run_cell, tmp_path):
    write(tmp_path, {"layernorm.ipynb": notebook(NO_MEAN_TERM), "tools/__init__.py": "size = len"})
    run_cell(f"from tools import size\n{edited(RIGHT, 'd = len(x)', 'd = size(x)')}")
    assert "10 of 10" in run_cell("check('layernorm')")
    assert "8.25 of 10" in run_cell("check_saved('layernorm')")
    # Colab keeps no file on the disk, and hands the notebook over on request.
    reply = f"dict(ipynb=json.loads({notebook(RIGHT)!r}))"
    stand_in = f"types.SimpleNamespace(blocking_request=lambda *_, **__: {reply})"
    run_cell(f"import json, sys, types\nsys.modules['google.colab._message'] = {stand_in}")
    assert "10 of 10" in run_cell("check_saved('layernorm')")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("slip", "words"),
    [("import os; os._exit(0)", "ended the Python process"), ("np.ones(10**10)", "512 MB")],
)
def test_a_picture_runs_answers_in_a_worker_with_limits(tmp_path, slip, words):
    start = "    dlogits = np.zeros_like(logits)\n"
    only_when_drawn = f"    if 'matplotlib' in __import__('sys').modules: {slip}\n{start}"
    write(tmp_path, {"softmax_ce.py": solution("softmax_ce", start, only_when_drawn)})
    printed = grader("plot", "softmax_ce")
    assert "Not yet gradient_of_one_row" in printed and words in printed
    assert (tmp_path / "pictures/softmax_ce-finite_differences.png").exists()


@pytest.mark.slow
def test_a_check_shows_once_wherever_it_stands(run_cell):
    assert "run the cell above that defines it" in run_cell(CHECK)
    run_cell(pieces(stub("layernorm"))[4])
    assert "Write layernorm_jacobian, run the cell above" in run_cell(CHECK)
    run_cell(pieces(RIGHT)[4])
    for cell in (CHECK, f"{CHECK}\n1", f"if True:\n    {CHECK}", f"kept = {CHECK}", "kept"):
        assert run_cell(cell).count("passed") == 1


@pytest.mark.slow
def test_a_call_that_cannot_run_gets_one_line(run_cell):
    run_cell(RIGHT + "\nimport sys\nsys.modules['torch'] = None")
    for cell, words in {
        "check('layrnorm')": "Did you mean layernorm?",
        "hint('layernorm', 'layernorm_jacobain')": "Did you mean layernorm_jacobian?",
        "check('layernorm', layernorm_jacobian)": 'in quotes, as in "layernorm_jacobian"',
        "hint('layernorm')": "In hint(name, exercise): missing",
        "plot(3)": "in quotes",
        "check('layernorm', hidden=True)": "only in a folder for self-study",
        "train('layernorm')": "layernorm has no training run.",
        "train('mlp', steps=1e4)": "such as 10_000",
        "train('mlp', steps=0)": "from 1 up",
        "train('mlp', seed='1')": "seed must be",
        "train('mlp', autograd=True)": "needs PyTorch. Run: %pip install torch",
    }.items():
        shown = run_cell(cell)
        assert words in shown and "\n" not in shown


@pytest.mark.slow
def test_a_notebook_explains_follows(run_cell):
    run_cell(solution("mlp", "y] = -1 / n", "y] = -2 / n"))
    shown = run_cell("check('mlp')._repr_html_()")
    assert shown.count("means that the step is worked correctly") == 2  # as text, and in the page
