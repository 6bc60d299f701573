"""The training runs."""

import os
import re
import sys

import numpy as np
import pytest
from helpers import ROOT, grader, run, solution, write

from grader.grading.grade import grade
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.build import build_suite
from grader.instructor.course.solution import as_module
from grader.kinds.training import Training
from grader.submission.candidates import SubmittedFile

TABLE = {
    "bessel": ("dbngain / (n - 1)", "dbngain / n"),
    "no_variance_term": ("dhidden -= bnraw", "dhidden -= 0 * bnraw"),
    "repeated_indices_lost": (
        "dC = one_hot.take(x.ravel(), axis=0).T.dot(demb)",
        'dC = 0 * params["C"]; dC[x.ravel()] += demb',
    ),
    "frozen_statistics": ("-= dbnbias / n", "-= 0", "dhidden -= bnraw", "dhidden -= 0 * bnraw"),
}


def losses(printed):
    return [
        tuple(map(float, pair)) for pair in re.findall(r"train (\S+) +validation (\S+)", printed)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mlp", "transformer_block"])
def test_an_independent_answer_tracks_the_whole_reference_run(kit, name):
    source = (
        solution("mlp")
        if name == "mlp"
        else (ROOT / "assignments" / name / "answers/closures.py").read_text()
    )
    training = kit.grade(source, name).exercises[-1]
    assert (training.name, training.status) == ("training", "passed")
    assert [check.name for check in training.checks] == [
        "runs",
        "short_run",
        "long_run",
        "final_loss",
    ]
    assert kit.hidden("mlp").exercises[-1].cases[-1].inputs["stops"] == [200_000]


@pytest.mark.slow
@pytest.mark.parametrize("id", TABLE)
def test_a_wrong_backward_fails_in_the_short_run(kit, id):
    training = kit.grade(solution("mlp", *TABLE[id]), "mlp").exercises[-1]
    assert (training.status, training.score, training.diagnosis) == ("failed", 0, id)
    assert re.search(r"by step \d+, furthest in (C|W1|b1)", training.message)
    assert [check.status for check in training.checks] == ["passed", "failed", "skipped", "skipped"]


@pytest.mark.slow
def test_a_backward_that_goes_wrong_late_fails_the_long_run(kit):
    late = (
        "    calls.append(0)\n    if len(calls) > 1000: dhead = 0.9 * dhead\n    grads = "
        "pre_ln_backward(dout"
    )
    source = (
        solution("transformer_block", "    grads = pre_ln_backward(dout", late) + "\ncalls = []\n"
    )
    result = kit.grade(source, "transformer_block")
    assert [exercise.status for exercise in result.exercises[-2:]] == ["passed", "failed"]
    assert [check.status for check in result.exercises[-1].checks[:3]] == [
        "passed",
        "passed",
        "failed",
    ]


@pytest.mark.slow
def test_right_answers_track_under_another_blas_kernel(kit, monkeypatch):
    from grader.instructor.sandbox.isolation import isolated_launcher

    blueprint = Blueprint(kit.course, "mlp")
    suites = [build_suite(blueprint, secret, ("long", "diagnosis")) for secret in ("one", "two")]
    report = (
        "import numpy, threadpoolctl; print(threadpoolctl.threadpool_info()[0]['architecture'])"
    )
    usual = run(sys.executable, "-c", report)
    monkeypatch.setenv(
        "OPENBLAS_CORETYPE", "Nehalem" if os.uname().machine == "x86_64" else "ARMV8"
    )
    assert run(sys.executable, "-c", report) != usual
    launcher = isolated_launcher(kit.sandbox.limits)
    for source in (solution("mlp"), (ROOT / "assignments/mlp/answers/loops.py").read_text()):
        assert kit.run(source, "mlp", suites, launcher).score == 20
    launcher.close()


@pytest.mark.parametrize("tanh_is_slow", [False, True])
def test_the_tuned_forward_is_the_stubs_forward(kit, monkeypatch, tanh_is_slow):
    case = kit.public("mlp").exercises[1].cases[-1]
    forward = Blueprint(kit.course, "mlp").assignment.exercises[-1].forward
    monkeypatch.setitem(forward.__globals__, "tanh_is_slow", lambda: tanh_is_slow)
    fast = forward(case.inputs["params"], case.inputs["x"])
    assert fast.keys() == case.inputs["cache"].keys()
    for name, value in fast.items():
        np.testing.assert_allclose(value, case.inputs["cache"][name], atol=1e-12)


def test_a_run_is_the_same_however_it_is_cut(kit):
    module, inputs = as_module(solution("mlp")), kit.public("mlp").exercises[-1].cases[0].inputs
    assert sum(value.size for value in inputs["params"].values()) == 12_297

    def piece(params, start, stop):
        changes = dict(
            params=params, start=start, stops=[stop], rates=[(0, 0.1), (1000, 0.01)], seed=1
        )
        return {
            k: v[0]
            for k, v in Training.drive(module.backward, module.forward, **inputs | changes).items()
        }

    whole, halves = (
        piece(inputs["params"], 990, 1010),
        piece(piece(inputs["params"], 990, 1003), 1003, 1010),
    )
    assert all(np.array_equal(whole[name], halves[name]) for name in whole)


def test_a_run_has_the_given_code_even_after_an_exercise_that_needed_none(kit):
    files = [SubmittedFile("mlp.py", solution("mlp").encode())]
    graded = grade([kit.public("mlp")], files, ("mlp",), kit.sandbox)
    assert graded.judgement.score == 20
    assert not graded.evidence[-1].program.is_whole  # a second reading would hide the failure


def test_check_says_what_is_left(tmp_path):
    write(tmp_path, {"mlp.py": solution("mlp")})
    assert "200,000 steps is still to come" in grader("check", "mlp")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mlp", "transformer_block"])
def test_train_on_own_words_agrees_with_autograd(tmp_path, name):
    words = (
        "\r\n".join(f"{a}{b}é{c}" for a in "bcdfg" for b in "aeiou" for c in "klmn") + "\r\n\r\n"
    )
    write(tmp_path, {f"{name}.py": solution(name), "words.txt": words.encode("utf-16")})
    printed = grader("train", name, "--data", "words.txt", "--steps", "300", "--autograd")
    by_hand, autograd = losses(printed)
    assert by_hand == pytest.approx(autograd, abs=1e-3) and by_hand[0] < 1.3
    assert re.search(r"Sampled:.*\b[bcdfg][aeiou]é[klmn]\b", printed)
    assert (tmp_path / "pictures/loss.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_train_refuses_a_wrong_backward_and_too_few_words(tmp_path):
    write(tmp_path, {"mlp.py": solution("mlp", *TABLE["bessel"]), "words.txt": "a\nb\n"})
    assert "[bessel]" in grader("train", status=1)
    write(tmp_path, {"mlp.py": solution("mlp")})
    assert "10 words or more" in grader("train", "--data", "words.txt", status=2)


@pytest.mark.slow
@pytest.mark.skipif(
    not os.environ.get("PUBLISHED_NAMES"),
    reason="PUBLISHED_NAMES is not set to makemore's names.txt",
)
def test_the_published_losses_are_reached():
    printed = grader("train", "--dir", ROOT / "solutions", "--data", os.environ["PUBLISHED_NAMES"])
    assert losses(printed) == [pytest.approx((2.0713, 2.1105), abs=0.01)]
