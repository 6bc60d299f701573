"""Wrong answers written independently of the solutions and of the specs' edits."""

import itertools

import pytest
from helpers import RIGHT, ROOT, edited, solution, starting_with


def answer(name, file, *edits):
    return edited((ROOT / "assignments" / name / "answers" / f"{file}.py").read_text(), *edits)


WRONG = [
    ("no_mean", "softmax_ce", "loops", "1 / int(count)", "1"),
    ("mean_over_all_rows", "softmax_ce", "one_hot", "kept / kept.sum()", "kept / len(kept)"),
    ("no_onehot", "softmax_ce", "loops", " - (j == t)", ""),
    ("no_max_shift", "softmax_ce", "loops", "top = max(row)", "top = 0"),
    (
        "global_max",
        "softmax_ce",
        "one_hot",
        "logits.max(1)[:, None]",
        "logits.max()",
        "np.logaddexp.reduce(logits, axis=1)",
        "np.log(np.exp(logits).sum(1))",
    ),
    (
        "log_of_probability",
        "softmax_ce",
        "tensors",
        ".log_softmax(dim=1)",
        ".softmax(dim=1).clamp(min=1e-30).log()",
    ),
    (
        "frozen_statistics",
        "layernorm",
        "staged",
        "dcentred + dmean / x.shape[-1]",
        "dy * gamma * (x.var(-1, keepdims=True) + eps) ** -0.5",
    ),
    ("no_mean_term", "layernorm", "staged", " + dmean / x.shape[-1]", ""),
    ("no_variance_term", "layernorm", "staged", "dsquare * 2", "0"),
    ("gamma_forgotten", "layernorm", "jacobians", "(g * gamma)", "g"),
    (
        "gamma_outside_sums",
        "layernorm",
        "jacobians",
        "(g * gamma) @ jacobian @ centring",
        "g @ jacobian @ centring * gamma",
    ),
    (
        "batch_axis",
        "layernorm",
        "tensors",
        "(gamma * dy * x).mean(dim=-1,",
        "(gamma * dy * x).mean(dim=0,",
        "dx, dgamma = rmsnorm_backward(dy, x - x.mean(dim=-1, keepdim=True), gamma, eps)",
        "raise NotImplementedError",
    ),
    ("eps_dropped", "layernorm", "jacobians", " + eps", ""),
    ("bessel", "layernorm", "tensors", "unbiased=False", ""),
    (
        "bessel",
        "batchnorm",
        "staged",
        "dvar * 2 * (x - mean) / (len(x) - 1)",
        "dvar * 2 * (x - mean) / len(x)",
    ),
    ("no_mean_term", "batchnorm", "columns", "-1 / n", "0"),
    ("no_variance_term", "batchnorm", "staged", "* -0.5 *", "* 0 *"),
    (
        "frozen_statistics",
        "batchnorm",
        "columns",
        "sum(batchnorm_terms(dy, x, gamma, eps))",
        "batchnorm_terms(dy, x, gamma, eps)[0]",
    ),
    ("gamma_forgotten", "batchnorm", "staged", "dy * gamma", "dy"),
    (
        "feature_axis",
        "batchnorm",
        "staged",
        "np.repeat(dmean / len(x), len(x), axis=0)",
        "-gamma * dy.mean(1)[:, None] / np.sqrt(var + eps)",
    ),
    ("eps_dropped", "batchnorm", "tensors", " + eps", ""),
    (
        "momentum_swapped",
        "batchnorm",
        "staged",
        "old + momentum * (new - old)",
        "new + momentum * (old - new)",
    ),
    (
        "diagonal_softmax",
        "attention",
        "tensors",
        "dp * p - p * (dp * p).sum(dim=-1, keepdim=True)",
        "dp * p * (1 - p)",
    ),
    ("no_scale", "attention", "tensors", "p) / q.size(-1) ** 0.5", "p)"),
    ("scale_from_values", "attention", "tensors", "q.size(-1)", "v.size(-1)"),
    ("mask_ignored", "attention", "head_by_head", "= -1e9", "+= 0"),
    (
        "no_max_shift",
        "attention",
        "head_by_head",
        "return np.exp(s - np.log",
        "return np.exp(s) / np.exp(s).sum(-1)[..., None]  #",
    ),
    (
        "divided_by_batch",
        "attention",
        "tensors",
        "joined).sum(",
        "joined).mean(",
        "dout).sum(",
        "dout).mean(",
    ),
    ("missing_transpose", "attention", "tensors", "ds.mT @ q", "ds @ q"),
    ("one_path", "attention", "head_by_head", "dx += g", "dx += (i != 1) * g"),
    (
        "heads_interleaved",
        "attention",
        "head_by_head",
        "np.split(np.arange(len(Wq)), n_heads)",
        "np.arange(len(Wq)).reshape(-1, n_heads).T",
    ),
    ("no_bias_correction", "adam", "in_place", "rate * moments", "lr * moments"),
    ("first_moment_only", "adam", "in_place", "(1 - beta2**moments.count) ** 0.5", "1"),
    ("counter_off_by_one", "adam", "in_place", "count: int = 0", "count: int = 1"),
    ("no_power_of_t", "adam", "in_place", "**moments.count", ""),
    ("eps_inside_root", "adam", "history", "(np.sqrt(square) + eps)", "np.sqrt(square + eps)"),
    ("corrected_moments_stored", "adam", "tensors", "m.div(", "m.div_(", "v.div(", "v.div_("),
    ("l2_instead_of_decoupled", "adamw", "tensors", "step, True", "step, False"),
    ("decoupled_instead_of_l2", "adamw", "tensors", "step, False", "step, True"),
    ("decay_without_lr", "adamw", "folded", "lr * weight_decay", "weight_decay"),
    ("decay_sign", "adamw", "folded", "param -= lr * weight", "param += lr * weight"),
    ("no_decay", "adamw", "folded", "grad += weight_decay * param", "pass"),
    ("variance_as_std", "he_init", "other_draws", "** -0.5", "** -1.0"),
    ("no_factor_two", "he_init", "other_draws", "slope) / 2)", "slope))"),
    (
        "xavier",
        "he_init",
        "other_draws",
        "np.cos(angle) * he_std(shape, mode, negative_slope)",
        "np.cos(angle) * (2 / np.prod(shape[2:]) / sum(shape[:2])) ** 0.5",
    ),
    ("fans_swapped", "he_init", "tensors", 'mode == "fan_in"', 'mode == "fan_out"'),
    ("kernel_ignored", "he_init", "other_draws", "np.prod(shape)", "np.prod(shape[:2])"),
    ("uniform_bound", "he_init", "other_draws", "3**0.5 *", ""),
    (
        "linear_default",
        "he_init",
        "other_draws",
        "3**0.5 * he_std(shape, mode, negative_slope)",
        "np.prod(shape[1:]) ** -0.5",
    ),
    ("repeated_indices_lost", "mlp", "loops", "dC[symbol] += row", "dC[symbol] = row"),
    ("bessel", "mlp", "loops", "n / (n - 1) * projection", "projection"),
    ("no_variance_term", "mlp", "loops", "n / (n - 1) * projection", "0"),
    ("no_mean", "mlp", "tensors", "cache, dlogits / n)", "cache, dlogits)"),
    ("tanh_derivative", "mlp", "tensors", 'cache["h"].square()', 'cache["h"].tanh().square()'),
    (
        "bias_averaged",
        "mlp",
        "loops",
        "dlogits.sum(0)",
        "dlogits.mean(0)",
        "bnbias=dpre.sum(",
        "bnbias=dpre.mean(",
    ),
    ("gradients_swapped", "mlp", "loops", "bngain=(", "bnbias=(", "bnbias=dpre", "bngain=dpre"),
]


@pytest.mark.slow(but_one_in=2)
@pytest.mark.parametrize("case", WRONG, ids=lambda case: f"{case[1]}-{case[0]}")
def test_a_mistake_is_named_however_it_is_written(kit, case):
    id, name, file, *edits = case
    for suite in (kit.public(name), kit.hidden_but_long(name)):
        result = kit.run(answer(name, file, *edits), name, [suite], kit.sandbox)
        assert result.score < result.max_score
        assert {named for exercise in result.exercises for named in exercise.diagnoses} == {id}


FUSED = """
def {name}_backward(dy, x, gamma, eps):
    mean = lambda a: a.mean({axis}, keepdims=True)
    n = x.shape[{axis}]
    s = np.sqrt(x.var({axis}, ddof={ddof}, keepdims=True) + eps)
    xhat, g = (x - mean(x)) / s, dy * gamma
    dx = (g - mean(g) - xhat * mean(g * xhat) * n / (n - {ddof})) / s
    return dx, (dy * xhat).reshape(-1, len(gamma)).sum(0), dy.reshape(-1, len(gamma)).sum(0)
"""
SLIPS = {
    "no_mean_term": (" - mean(g)", ""),
    "gamma_forgotten": ("dy * gamma", "dy"),
    "eps_dropped": (" + eps", ""),
    "bessel": ("* n / (n - ", "* n / (n - 1 + "),
    "no_variance_term": ("- xhat *", "- 0 * xhat *"),
    "term_sign": (" - mean(g)", " + mean(g)"),
    "term_scale": ("- xhat *", "- 2 * xhat *"),
}
PAIRS = [
    *itertools.combinations(["no_mean_term", "gamma_forgotten", "eps_dropped", "bessel"], 2),
    ("no_variance_term", "gamma_forgotten"),
    ("no_variance_term", "eps_dropped"),
    ("no_variance_term", "term_sign"),
    ("no_mean_term", "term_scale"),
    ("bessel", "term_sign"),
]


@pytest.mark.slow(but_one_in=2)
@pytest.mark.parametrize("pair", PAIRS, ids="+".join)
@pytest.mark.parametrize(("name", "axis", "ddof"), [("layernorm", -1, 0), ("batchnorm", 0, 1)])
def test_two_slips_at_once_are_both_named(kit, name, axis, ddof, pair):
    source = edited(FUSED.format(name=name, axis=axis, ddof=ddof), *SLIPS[pair[0]], *SLIPS[pair[1]])
    (exercise,) = [e for e in kit.grade(source, name).exercises if e.name == f"{name}_backward"]
    assert set(exercise.diagnoses) == set(pair)


@pytest.mark.slow(but_one_in=3)
@pytest.mark.parametrize(
    ("id", "returned", "score"),
    [
        ("sign_flipped", "-dx, dgamma, dbeta", 3.25),
        ("constant_factor", "3 * dx, dgamma, dbeta", 3.25),
        ("size_factor", "dx / x.shape[-1], dgamma, dbeta", 3.25),
        ("transposed", "dx.T, dgamma, dbeta", 3.25),
        ("outputs_swapped", "dx, dbeta, dgamma", 4.25),
        ("one_bad_row", "np.concatenate([dx[:-1], 0 * dx[-1:]]), dgamma, dbeta", 3.25),
        ("all_zeros", "0 * dx, 0 * dgamma, 0 * dbeta", 0),
    ],
)
def test_generic_patterns(mark, id, returned, score):
    wrapper = f"""
right = layernorm_backward
def layernorm_backward(dy, x, gamma, eps):
    dx, dgamma, dbeta = right(dy, x, gamma, eps)
    return {returned}
"""
    first = mark(RIGHT + wrapper).exercises[0]
    assert (first.diagnoses, first.score) == ([id], score)


def test_an_unknown_cause_is_admitted(mark):
    first = mark(
        edited(
            RIGHT,
            "return dx, (dy * xhat).reshape(-1, d).sum(axis=0), dy",
            "dx = np.sin(3 * dx + 1)\n"
            "    return np.cos(2 * dx + x), (dy * xhat).reshape(-1, d).sum(axis=0), dy",
        )
    ).exercises[0]
    assert first.diagnosis is None
    assert "dx[" in first.message and "Each row of dx sums to 0" in first.message
    assert "Cause unknown" in first.message and "--explain layernorm_backward" in first.message


def test_a_nan_with_no_known_cause_gets_a_lead(kit):
    step = kit.grade(solution("adam", 'state.get("t", 0)', 'state.get("t", -1)'), "adam").exercises[
        1
    ]
    assert step.diagnosis == "slip" and "param holds NaN" in step.message
    assert 'state.get("t", -1)' in step.excerpt.line


def test_failing_only_hidden_cases_shows_no_numbers(kit):
    known = [case.inputs["x"].flat[0].item() for case in kit.public("layernorm").exercises[0].cases]
    first = kit.grade(starting_with(f"dy = dy if x.flat[0] in {known} else dy + 1")).exercises[0]
    assert first.score == 0 and "hidden case" in first.message
    assert not any(character.isdigit() for character in first.message)


def test_the_first_cause_is_pointed_to(mark):
    result = mark(solution("attention", ".sum(axis=-1, keepdims=True))", ")"), "attention")
    assert [exercise.caused_by for exercise in result.exercises] == [
        None,
        *["softmax_backward"] * 2,
    ]
    assert {exercise.diagnosis for exercise in result.exercises} == {"diagonal_softmax"}
    assert result.exercises[2].message.startswith("This relies on softmax_backward")


def test_each_batchnorm_term_is_marked_on_its_own(mark):
    terms = mark(solution("batchnorm", "via_var = -", "via_var = "), "batchnorm").exercises[0]
    assert terms.score == 2.5


def test_conventions_are_noted_and_cannot_be_mixed(kit):
    assert (
        "fold the bias correction"
        in kit.grade(answer("adam", "in_place"), "adam").exercises[1].notes[0]
    )
    mixed = solution("adam", "+ eps", "+ eps / (1 - beta2**t) ** (0.5 * (t % 2))")
    assert kit.grade(mixed, "adam").exercises[1].status == "failed"


def steps(kit, *edits):
    return kit.check(solution("mlp", *edits), "mlp").exercises[0]


@pytest.mark.slow
def test_steps_that_follow_from_a_wrong_one_keep_their_marks(kit):
    result = steps(kit, "= -1 / n", "= -1")
    assert result.steps["logprobs"] == "first wrong" and result.diagnosis == "no_mean"
    assert set(list(result.steps.values())[1:]) == {"follows", "right"}
    assert result.score == pytest.approx(8 * 25.5 / 26, abs=0.01)

    result = steps(kit, '(1 - c["h"] ** 2)', "7", '2 * c["bndiff"]', 'c["bndiff"]')
    assert [step for step, verdict in result.steps.items() if "wrong" in verdict] == [
        "hpreact",
        "bndiff",
    ]
    assert result.score == pytest.approx(8 * 24 / 26, abs=0.01)


def test_a_partly_filled_dict_earns_its_part(kit):
    result = steps(kit, '    d["h"] = ', '    return d\n    d["h"] = ')
    assert result.score == pytest.approx(8 * 8 / 26, abs=0.01)
    assert (result.steps["logits"], result.steps["h"]) == ("right", "missing")


@pytest.mark.parametrize(
    "draw",
    [
        "np.random.default_rng(0).normal(0, std, shape)",
        "np.tile(rng.normal(0, std, shape[1:]), (shape[0], *[1] * (len(shape) - 1)))",
        "std * rng.choice([-1, 1], shape)",
        "np.abs(rng.normal(0, std, shape))",
        "rng.normal(0, 1.1 * std, shape)",
    ],
)
def test_initialisers_must_have_the_right_statistics(kit, draw):
    result = kit.grade(solution("he_init", "rng.normal(0, std, size=shape)", draw), "he_init")
    assert [exercise.status for exercise in result.exercises] == [
        "passed",
        "failed",
        "passed",
        "passed",
    ]


@pytest.mark.parametrize(
    "edits",
    [
        ("    t = state.get(", "    state = KEPT if state else {}\n    t = state.get("),
        ("    t = state.get(", '    lr = KEPT["lr"] if state else lr\n    t = state.get('),
    ],
    ids=["state shared by all parameters", "first rate kept"],
)
def test_an_optimiser_is_tried_as_a_model_would_use_it(kit, edits):
    ending = ("    return param - ", "    KEPT.update(t=t, m=m, v=v, lr=lr)\n    return param - ")
    step = kit.grade("KEPT = {}\n" + solution("adam", *edits, *ending), "adam").exercises[1]
    assert 0 < step.score < step.max_score


def test_outputs_may_come_stacked_in_one_array(kit):
    returned = ("return direct, via_mean, via_var", "return np.stack([direct, via_mean, via_var])")
    assert kit.grade(solution("batchnorm", *returned), "batchnorm").score == 10


def test_one_array_returned_twice_is_not_called_a_swap(kit):
    source = solution("batchnorm", "return mean, var", "return var, var")
    assert kit.grade(source, "batchnorm").exercises[2].diagnoses == ["same_array"]


def test_a_cause_that_explains_only_part_says_so(kit):
    source = edited(RIGHT, "dx = direct + via_mean + via_var", "dx = direct + via_var; dy = dy**3")
    first = kit.grade(source).exercises[0]
    assert first.diagnoses == ["no_mean_term"]
    assert "does not account for what is wrong in dgamma" in first.message


def test_rearranged_outputs_come_with_a_legend(kit):
    source = edited(solution("adamw"), "ndim >= 2", "ndim >= 3")
    assert "decayed[i] is 1 if" in kit.check(source, "adamw").exercises[2].message


def test_the_capstone_may_run_the_forward_pass_again(kit):
    again = "return backward_steps(params, forward_steps(params, x, y), x, y)\n    n, h, bnraw,"
    assert kit.check(solution("mlp", "n, h, bnraw,", again), "mlp").exercises[1].status == "passed"
