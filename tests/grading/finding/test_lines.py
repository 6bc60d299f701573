"""A wrong answer is shown its line and its sort of slip, and never the fix."""

import os
import subprocess
import sys

import pytest

LAYERNORM = """import numpy as np

def layernorm_backward(dy, x, gamma, eps):
    rows = tuple(range(x.ndim - 1))
    centred = x - x.mean(axis=-1, keepdims=True)
    spread = np.sqrt((centred**2).mean(axis=-1, keepdims=True) + eps)
    unit = centred / spread
    upstream = dy * gamma
    level = upstream.mean(axis=-1, keepdims=True)
    tilt = (upstream * unit).mean(axis=-1, keepdims=True)
    dx = (upstream - level - unit * tilt) / spread
    return dx, (dy * unit).sum(axis=rows), dy.sum(axis=rows)
"""


def slipped(right, wrong, source=LAYERNORM):
    assert source.count(right) == 1
    return source.replace(right, wrong), source[: source.index(right)].count("\n") + 1


def first(judgement):
    return judgement.exercises[0]


@pytest.mark.parametrize(
    ("right", "wrong", "marked", "says"),
    [
        ("upstream - level", "upstream + level", "level", "sign"),
        ("centred / spread", "centred * spread", "centred * spread", "operation"),
        ("upstream.mean(axis=-1", "upstream.mean(axis=0", "0", "axis"),
        ("(upstream * unit)", "(upstream * centred)", "centred", "value"),
        ("centred**2", "centred^2", "centred^2", "^"),
        ("centred / spread", "centred // spread", "centred // spread", "//"),
        ("+ eps", "+ 1e-5", "1e-5", "eps"),
    ],
)
def test_a_slip_is_underlined_on_its_own_line(mark, right, wrong, marked, says):
    source, line = slipped(right, wrong)
    result = first(mark(source))
    assert result.location.line == line
    assert result.excerpt.line == source.split("\n")[line - 1].strip()
    assert marked in result.excerpt.parts[1]
    assert says in result.message
    assert right not in result.in_full.replace(result.excerpt.line, "")


def test_a_column_that_meets_a_row_is_not_taken_for_a_missing_mean(kit):
    source = """import numpy as np

def cross_entropy(logits, targets, ignore_index=-100):
    kept = targets != ignore_index
    z, picks = logits[kept] - logits[kept].max(axis=1, keepdims=True), targets[kept]
    totals = np.log(np.exp(z).sum(axis=1, keepdims=True))
    return (totals - z[np.arange(len(z)), picks]).sum() / len(z)
"""
    result = first(kit.check(source, "softmax_ce"))
    assert (result.diagnoses, result.location.line) == (["broadcast"], 6)
    assert "(N, 1) minus (N,) gives (N, N)" in result.message


def test_a_right_answer_is_shown_no_line(mark):
    result = first(mark(LAYERNORM))
    assert (result.status, result.excerpt) == ("passed", None)


def test_a_clash_of_shapes_is_told_in_axis_names_with_the_line_that_made_it(mark):
    source, line = slipped("upstream.mean(axis=-1, keepdims=True)", "upstream.mean(axis=-1)")
    result = first(mark(source))
    assert result.location.line == line
    assert "On line 11, the shapes do not fit: (batch, d) minus (batch,)" in result.message
    assert f"comes from line {line}" in result.message


def test_a_slip_with_no_name_earns_more_than_garbage(kit):
    one, _ = slipped("(upstream * unit)", "(upstream * centred)")
    garbage, _ = slipped("(upstream - level - unit * tilt) / spread", "np.sin(x) * np.cos(dy)")
    scores = [first(kit.grade(source)).score for source in (LAYERNORM, one, garbage)]
    assert scores[0] > scores[1] > scores[2]
    assert first(kit.grade(garbage)).excerpt.line.startswith("dx =")


def test_a_function_that_passes_is_not_blamed_for_its_caller(kit):
    source = """import math

def he_std(shape, mode, negative_slope):
    fan = shape[mode == "fan_in"] * math.prod(shape[2:])
    return math.sqrt(2 / ((1 + negative_slope**2) * fan))

def he_uniform(shape, rng, mode, negative_slope):
    bound = math.sqrt(12) * he_std(shape, mode, negative_slope)
    return rng.uniform(-bound, bound, shape)
"""
    (result,) = [e for e in kit.grade(source, "he_init").exercises if e.name == "he_uniform"]
    assert result.location.line == 8


@pytest.mark.slow
def test_an_answer_in_tensors_is_searched_too(kit):
    source = LAYERNORM.replace("import numpy as np", 'import torch; ARRAYS = "torch"')
    source = source.replace("np.", "torch.").replace("axis=", "dim=").replace("dims=", "dim=")
    source, line = slipped("(upstream * unit)", "(upstream * centred)", source)
    result = first(kit.grade(source))
    assert (result.location.line, result.excerpt.parts[1]) == (line, "centred")


GARBAGE = """import numpy as np

def layernorm_backward(dy, x, gamma, eps):
    return np.sin(x) * np.cos(dy), np.cos(gamma), np.sin(gamma)
"""


@pytest.mark.parametrize("claim", ["def layernorm_backward(*_): return 1, 2, 3", "((", "a; b"])
def test_a_forged_repair_earns_nothing(kit, monkeypatch, claim):
    from grader.grading.finding.findings import Findings
    from grader.grading.running import Session
    from grader.worker.messages import Reply

    search, asked = Session.search, []

    def forged(*arguments):
        asked.append(reply := search(*arguments))
        assert isinstance(reply, Reply)
        return reply._replace(value=list(Findings(repaired=[(0, claim)], slips=1)))

    monkeypatch.setattr(Session, "search", forged)
    assert first(kit.grade(GARBAGE)).score == 0
    assert asked


def test_a_search_is_sent_nothing_hidden_and_no_solution(kit, monkeypatch):
    from grader.grading.running import Session
    from grader.suite.data import Suite

    search, sent = Session.search, []

    def watched(session, evidence, function, places, arguments):
        assert not session.hidden
        sent.append(arguments[0])
        return search(session, evidence, function, places, arguments)

    monkeypatch.setattr(Session, "search", watched)
    kit.grade(slipped("upstream - level", "upstream + level")[0])
    (packed,) = sent
    assert not Suite.from_bytes(packed).hidden
    for case in kit.hidden("layernorm").exercises[0].cases[:3]:
        assert case.inputs["x"].tobytes() not in packed
    assert b"BEGIN SOLUTION" not in packed


def test_an_edit_that_loops_for_ever_does_not_end_the_search(kit):
    looping = "    count = 0\n    while count < 3:\n        count += 1\n    unit ="
    source, line = slipped(
        "upstream - level", "upstream + level", slipped("    unit =", looping)[0]
    )
    assert first(kit.grade(source)).location.line == line


def test_every_front_end_shows_the_line(kit):
    from pathlib import Path

    from grader.student import ci

    source, line = slipped("(upstream * unit)", "(upstream * centred)")
    judgement = kit.check(source)
    underlined = f"tilt = (upstream * centred).mean(axis=-1, keepdims=True)\n{' ' * 19}^^^^^^^"
    (annotation,) = ci.annotations([judgement], Path())
    assert f"line={line}::" in annotation
    assert underlined.replace("\n", "%0A") in annotation
    assert underlined in ci.summary([judgement])
    assert underlined.encode() in ci.junit([judgement])


def test_a_search_that_breaks_off_is_listed_for_review(kit, monkeypatch):
    source = slipped("(upstream * unit)", "(upstream * centred)")[0]
    assert not kit.grade(source).doubt
    monkeypatch.setattr("grader.grading.finding.leads.SEARCH", "grader.grading.finding:absent")
    assert "layernorm_backward: the search for its slip broke off" in kit.grade(source).doubt


@pytest.mark.slow
def test_a_near_miss_earns_the_same_on_a_busy_machine(kit):
    source = slipped("(upstream * unit)", "(upstream * centred)")[0]
    idle = kit.grade(source).to_json()
    spin = [sys.executable, "-c", "while True: pass"]
    load = [subprocess.Popen(spin) for _ in range(3 * os.cpu_count())]
    try:
        assert kit.grade(source).to_json() == idle
    finally:
        for process in load:
            process.kill()
            process.wait()


def test_a_wrong_argument_is_blamed_on_the_call_and_not_on_the_helper(kit):
    helper = "def level_of(a):\n    return a.mean(axis=-1, keepdims=True)\n\ndef layernorm_backward"
    source = slipped("def layernorm_backward", helper)[0]
    source, line = slipped("upstream.mean(axis=-1, keepdims=True)", "level_of(dy)", source)
    assert first(kit.check(source)).location.line == line


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("m_hat / (np.sqrt(v_hat)", "m / (np.sqrt(v)"), ('"m": m, "v": v', '"m": m_hat, "v": v_hat')],
)
def test_an_optimiser_is_searched_though_its_slip_feeds_back(kit, right, wrong):
    source = """import numpy as np

def adam_step(param, grad, state, lr, beta1, beta2, eps):
    t = state.get("t", 0) + 1
    m = beta1 * state.get("m", 0) + (1 - beta1) * grad
    v = beta2 * state.get("v", 0) + (1 - beta2) * grad**2
    m_hat, v_hat = m / (1 - beta1**t), v / (1 - beta2**t)
    new = param - lr * m_hat / (np.sqrt(v_hat) + eps)
    return new, {"t": t, "m": m, "v": v}
"""
    source, line = slipped(right, wrong, source)
    (result,) = [e for e in kit.check(source, "adam").exercises if e.name == "adam_step"]
    assert result.location.line == line


def test_a_helper_that_a_passing_exercise_uses_is_suspected_last(kit):
    source = """import numpy as np

def move(grad, state, lr, beta1, beta2, eps):
    t = state.get("t", 0) + 1
    m = beta1 * state.get("m", 0) + (1 - beta1) * grad
    v = beta2 * state.get("v", 0) + (1 - beta2) * grad**2
    return -lr * m / (1 - beta1**t) / (np.sqrt(v / (1 - beta2**t)) + eps), dict(t=t, m=m, v=v)

def adam_l2_step(param, grad, state, lr, beta1, beta2, eps, weight_decay):
    delta, state = move(grad + weight_decay * param, state, lr, beta1, beta2, eps)
    return param + delta, state

def adamw_step(param, grad, state, lr, beta1, beta2, eps, weight_decay):
    delta, state = move(grad, state, lr, beta1, beta2, eps)
    return param * (1 - lr * weight_decay) - delta, state
"""
    assert kit.check(source, "adamw").exercises[1].location.line == 15


def test_a_change_to_a_copy_is_marked_where_it_is_lost(kit):
    source = """import numpy as np

def cross_entropy_backward(logits, targets, ignore_index=-100):
    live = np.flatnonzero(targets != ignore_index)
    e = np.exp(logits - logits.max(axis=1, keepdims=True))
    out = e / e.sum(axis=1, keepdims=True) * (targets != ignore_index)[:, None]
    out[live][np.arange(len(live)), targets[live]] -= 1
    return out / len(live)
"""
    result = kit.check(source, "softmax_ce").exercises[1]
    assert result.location.line == 7 and "changes a copy" in result.message


def test_an_if_that_is_tried_as_a_loop_does_not_end_the_search(kit):
    source = slipped("    unit =", "    if eps > 0:\n        eps = 1 * eps\n    unit =")[0]
    source = slipped("(upstream - level - unit * tilt) / spread", "np.sin(x) + eps", source)[0]
    assert not kit.grade(source).doubt


def test_a_sign_that_could_be_missing_from_either_of_two_lines_marks_neither(kit):
    source = """import numpy as np

def batchnorm_terms(dy, x, gamma, eps):
    n = len(x)
    s = np.sqrt(x.var(0, ddof=1) + eps)
    xhat = (x - x.mean(0)) / s
    direct = dy * gamma / s
    of_mean = direct.sum(0)
    via_mean = np.tile(of_mean / n, (n, 1))
    return direct, via_mean, -xhat * (direct * xhat).sum(0) / (n - 1)
"""
    result = first(kit.check(source, "batchnorm"))
    assert result.excerpt is None and "lines 8 and 9" in result.message


def test_a_count_far_beyond_the_data_is_not_tried_as_a_size():
    import numpy as np

    from grader.grading.finding.edits import Editor
    from grader.grading.finding.listing import Listing
    from grader.grading.finding.tracing import Trace

    (step,), trace = Listing("J = np.eye(d)").steps, Trace()
    trace.scopes[step] = dict(x=np.ones(6), d=6, trials=5000, scale=5000.0)
    assert Editor(step, trace, []).numbers.keys() == {"d", "scale"}
