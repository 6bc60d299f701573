import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from grader.spec import (
    Array,
    Assignment,
    Backward,
    Hints,
    Inputs,
    Mistake,
    Rng,
    Stepwise,
    Training,
    away_from_one,
    between,
    case,
    invariant,
    load_solution,
    only_in,
)

solution = load_solution(__file__)

# The model in training


def initial(
    rng: Rng, symbols: int, context: int = 3, embedding: int = 10, hidden: int = 200
) -> Inputs:
    """Nothing starts at 0, where it would hide a mistake."""
    width = context * embedding
    params = dict(
        C=rng.normal(size=(symbols, embedding)),
        W1=rng.normal(0, 5 / 3 / width**0.5, (width, hidden)),
        b1=rng.normal(0, 0.1, hidden),
        bngain=rng.normal(1, 0.1, hidden),
        bnbias=rng.normal(0, 0.1, hidden),
        W2=rng.normal(0, 0.1, (hidden, symbols)),
        b2=rng.normal(0, 0.1, symbols),
    )
    return {name: value.astype(np.float32) for name, value in params.items()}


@functools.cache
def fixed_arrays(n: int, dtype: np.dtype) -> tuple[Array, ...]:
    """NumPy converts a Python number afresh in each call, so the numbers are arrays too."""
    centring, unbiased = np.eye(n) - 1 / n, np.full(n, 1 / (n - 1))
    return tuple(np.asarray(value, dtype) for value in (centring, unbiased, solution.EPS, 1, 2))


@functools.cache
def tanh_is_slow() -> bool:
    """With AVX2 and nothing newer, it takes twice as long as exp."""
    loops = np.lib.introspect.opt_func_info("^tanh$", "float32").get("tanh", {})
    return any(loop["current"].endswith(("AVX2", "X86_V3")) for loop in loops.values())


def fast_forward(params: Inputs, x: Array) -> Inputs:
    """The stub's `forward`, in fewer and cheaper NumPy calls."""
    n = len(x)
    embcat = params["C"].take(x, 0).reshape(n, -1)
    centring, unbiased, eps, one, two = fixed_arrays(n, embcat.dtype)
    # Centring commutes with W1 and removes b1, so centre the narrow array, not the wide one.
    bnraw = centring.dot(embcat).dot(params["W1"])
    h = bnraw * bnraw
    bnvar_inv = one / np.sqrt(unbiased.dot(h) + eps)
    h[...] = bnvar_inv  # to repeat a row and then multiply is quicker than to broadcast it
    bnraw *= h
    h[...] = params["bngain"]
    h *= bnraw
    h += params["bnbias"]
    if tanh_is_slow():  # tanh(a) = 1 - 2 / (exp(2a) + 1)
        h += h
        np.exp(h, h)
        h += one
        np.subtract(one, np.divide(two, h, h), h)
    else:
        np.tanh(h, h)
    logits = h.dot(params["W2"])
    logits += params["b2"]
    return {"embcat": embcat, "bnraw": bnraw, "bnvar_inv": bnvar_inv, "h": h, "logits": logits}


def predictor(params: Inputs, train_x: Array) -> Callable[[Array], Array]:
    """The model at test time, with the BatchNorm statistics of the whole training set."""

    def embed(x: Array) -> Array:
        return params["C"].take(x, axis=0).reshape(len(x), -1)

    n, pieces = len(train_x), np.array_split(train_x, len(train_x) // 4096 + 1)
    mean = sum(embed(piece).sum(axis=0, dtype=float) for piece in pieces) / n
    covariance = sum((c := embed(piece) - mean).T @ c for piece in pieces) / (n - 1)
    variance = (params["W1"] * (covariance @ params["W1"])).sum(axis=0)
    W = params["W1"] * params["bngain"] / np.sqrt(variance + solution.EPS)
    W, bias = W.astype(np.float32), (params["bnbias"] - mean @ W).astype(np.float32)
    return lambda x: np.tanh(embed(x) @ W + bias) @ params["W2"] + params["b2"]


def autograd_loss(params: Inputs, x: Any, y: Any) -> Any:
    import torch

    hidden = params["C"][x].view(len(x), -1) @ params["W1"] + params["b1"]
    hidden = (hidden - hidden.mean(0)) * (hidden.var(0) + solution.EPS) ** -0.5
    hidden = torch.tanh(params["bngain"] * hidden + params["bnbias"])
    return torch.nn.functional.cross_entropy(hidden @ params["W2"] + params["b2"], y)


# Cases


def draw(rng: Rng, n: int, symbols: int, context: int, embedding: int, hidden: int) -> Inputs:
    params = {
        k: v.astype(float) for k, v in initial(rng, symbols, context, embedding, hidden).items()
    }
    params["W2"] *= 10 / hidden**0.5
    params["bngain"] = 0.6 * away_from_one(rng, hidden)
    # The rows start with different symbols, so no unit is constant. Some symbols must repeat.
    x = rng.integers(symbols, size=(n, context))
    x[:, 0] = np.resize(rng.permutation(symbols), n)
    return dict(params=params, x=x, y=rng.integers(symbols, size=n))


def small_model(rng: Rng) -> Inputs:
    """a small model"""
    return draw(rng, 7, 5, context=3, embedding=2, hidden=4)


def other_sizes(rng: Rng) -> Inputs:
    """a model of other sizes"""
    return draw(rng, between(rng, 9, 11), 7, context=2, embedding=3, hidden=5)


def all_sizes_equal(rng: Rng) -> Inputs:
    """a model whose sizes are all equal, with an entry of 0 in bngain"""
    inputs = draw(rng, 6, 6, context=1, embedding=6, hidden=6)
    inputs["params"]["bngain"][rng.integers(6)] = 0
    return inputs


@case(floor=0.3)
def tiny_activations(rng: Rng) -> Inputs:
    """hidden units whose variance is near eps"""
    inputs = other_sizes(rng)
    inputs["params"]["W1"] *= 0.002
    inputs["params"]["b1"] *= 0.002
    return inputs


@case(tolerance=3e-3, weight=0.25)  # float32 keeps four decimals of a number near 1000
def huge_logits(rng: Rng) -> Inputs:
    """logits near 1000"""
    inputs = other_sizes(rng)
    inputs["params"]["b2"] += 1000
    return inputs


@case(tolerance=3e-3, weight=0.1)
def very_negative_logits(rng: Rng) -> Inputs:
    """logits near -1000"""
    inputs = other_sizes(rng)
    inputs["params"]["b2"] -= 1000
    return inputs


@case(tolerance=1e-2, weight=0.1)
def rows_far_apart(rng: Rng) -> Inputs:
    """rows of logits that lie 1000 apart"""
    inputs = other_sizes(rng)
    h = solution.forward(inputs["params"], inputs["x"])["h"]
    unit = np.ptp(h, axis=0).argmax()
    inputs["params"]["W2"][unit] += 1000 / np.ptp(h[:, unit])  # this shifts whole rows
    return inputs


@case(tolerance=3e-3)
def symbol_ruled_out(rng: Rng) -> Inputs:
    """a symbol whose logit trails the others by over 700"""
    inputs = other_sizes(rng)
    inputs["y"][inputs["y"] == 0] = 1
    # exp(720) overflows, while exp(-720) is still above 0, so atomic steps can divide by it.
    inputs["params"]["b2"][0] -= 720
    return inputs


@case(floor=0.05)
def full_size(rng: Rng) -> Inputs:
    """the full-size model"""
    return draw(rng, 12, 27, context=3, embedding=10, hidden=200)


# Invariants


def shifts_get_no_gradient(logit_maxes: Array, logits: Array) -> tuple[Array, float]:
    """The gradient of logit_maxes is 0, since shifting a row of logits changes nothing."""
    return logit_maxes, 0


@invariant(small_model, other_sizes)
def bias_before_batchnorm(b1: Array, W1: Array) -> tuple[Array, float]:
    """The gradient of b1 is 0, since BatchNorm takes the mean out."""
    return b1, 0


STEPS = """logprobs probs counts_sum_inv counts_sum counts norm_logits logit_maxes logits h W2 b2
hpreact bngain bnbias bnraw bnvar_inv bnvar bndiff2 bndiff bnmeani hprebn embcat W1 b1 emb C"""
EXTREME = [huge_logits, very_negative_logits, rows_far_apart, symbol_ruled_out]
VARIANCE_PATH = "dhidden -= bnraw * (dbngain / (n - 1))"
LOOKUP = "dC = one_hot.take(x.ravel(), axis=0).T.dot(demb)"

# Hints for one output or one edge, in the order in which to mend them

SHIFT_HINTS = [
    "The ordinary cases pass, so your derivation holds. How big or small can exp get here?",
    "Adding one number to a whole row changes no probability. Does each row get a shift "
    "that suits it?",
]
STEP_HINTS: Hints = {
    "logprobs": [
        "Which entries of logprobs does the loss read? The others cannot change it.",
        "The loss is minus a mean of n entries. Raise one of them a little: how far does the "
        "loss move, and which way?",
    ],
    "probs": [
        "Only logprobs reads probs, entry by entry, so each gradient is a local slope times the "
        "one that arrives.",
        "Is the log steep or flat at a small probability? Its slope is taken at its input.",
    ],
    "counts_sum_inv": [
        "counts_sum_inv has one column, and probs has many. How often was each of its entries "
        "used?",
        "In a product, each factor's slope is the other factor. Then undo the broadcast, and "
        "keep the shape (n, 1).",
    ],
    "counts_sum": [
        "Only counts_sum_inv reads counts_sum, and it takes a power of it.",
        "When the sum grows, does its inverse grow or shrink? Use the power rule, and then the "
        "gradient that arrives.",
    ],
    "counts": [
        "Find every line of forward_steps that reads counts. Each one sends a gradient back.",
        "One path is a product. The other is a sum, which hands the same gradient to all that "
        "it added up. What happens where paths meet?",
    ],
    "norm_logits": [
        "Only counts reads norm_logits, through exp, entry by entry.",
        "The slope of exp is already in the cache. Does it meet the whole gradient of counts, "
        "from both its paths?",
    ],
    "logit_maxes": [
        "Each entry of logit_maxes is taken away from a whole row. Mind both the sign and the "
        "broadcast.",
        "Shifting a row changes no probability. What size of gradient does that lead you to "
        "expect?",
    ],
    "logits": [
        "logits is read twice: once in the subtraction, and once by the maximum.",
        "The subtraction hands its gradient straight on. Of a row's entries, which can move the "
        "maximum?",
    ],
    "h": [
        "One entry of h touches a whole row of logits. Through which entries of W2?",
        "The result is a matrix product with the shape of h. Write the shapes down: only one "
        "arrangement fits.",
    ],
    "W2": [
        "One entry of W2 touches a whole column of logits, once for each row of the batch.",
        "The batch axis must be summed away, and a matrix product can do that. What did W2 "
        "multiply?",
    ],
    "b2": [
        "The same b2 is added to every row of logits.",
        "What undoes a broadcast? The loss's mean is already in the gradient that arrives.",
    ],
    "hpreact": [
        "tanh acts entry by entry. Where is it steep, and where is it flat?",
        "Its slope can be written with its output alone. Which of h and hpreact is the output?",
    ],
    "bngain": [
        "In the line for hpreact, what multiplies bngain?",
        "Every row of the batch uses the same bngain, so it collects from them all. Multiply "
        "before you collect.",
    ],
    "bnbias": [
        "bnbias is only added, so its local slope is as simple as can be.",
        "Every row of the batch uses the same bnbias. Compare its shape with that of hpreact.",
    ],
    "bnraw": [
        "In the line for hpreact, what multiplies bnraw?",
        "bnraw has the shape of hpreact, so nothing was broadcast and nothing is summed.",
    ],
    "bnvar_inv": [
        "Only bnraw reads bnvar_inv. What is the other factor in that line?",
        "One entry of bnvar_inv serves a whole column. Which axis was it broadcast along?",
    ],
    "bnvar": [
        "This is the power rule, on all that stands inside the brackets, EPS included.",
        "The old exponent comes down in front, sign and all. What is the new one, when the old "
        "is negative?",
    ],
    "bndiff2": [
        "bnvar adds up a column of bndiff2 and divides it. By what, exactly?",
        "Every entry of a column counts alike in that sum. The gradient must have the full "
        "shape of bndiff2.",
    ],
    "bndiff": [
        "bndiff is read twice: by bndiff2 and by bnraw. Have you finished both?",
        "One path is a product and the other a square. Each has its own slope, and its own "
        "arriving gradient.",
    ],
    "bnmeani": [
        "bnmeani is taken away from every row of hprebn. Mind both the sign and the broadcast.",
        "Start from the whole gradient of bndiff, after both its paths have met.",
    ],
    "hprebn": [
        "hprebn is read twice: by bndiff and by bnmeani.",
        "The subtraction hands its gradient straight on. What share does one row have in the mean?",
    ],
    "embcat": [
        "This is a linear layer, like the one from h to logits. embcat has the part that h had.",
        "The result is a matrix product with the shape of embcat. Which axis must be summed away?",
    ],
    "W1": [
        "This is a linear layer, like the one from h to logits. W1 has the part that W2 had.",
        "Start from the gradient of this layer's own output, before BatchNorm, and sum the "
        "batch axis away.",
    ],
    "b1": [
        "The same b1 is added to every row of hprebn.",
        "BatchNorm takes each column's mean out straight afterwards. What size of gradient do "
        "you expect?",
    ],
    "emb": [
        "embcat holds the very numbers of emb, laid out differently.",
        "A reshape does no arithmetic, so nor does its backward pass. Keep the entries in their "
        "order.",
    ],
    "C": [
        "emb holds copies of rows of C, and x says which. Where does a copy's gradient go?",
        "A symbol can appear many times in x. Try `a[[1, 1]] += 1` on zeros, and find a way "
        "that adds every time.",
    ],
}
FUSED_HINTS: Hints = {
    "b2": [
        "b2 needs only the gradient of logits, so check that first. You derived it in one go "
        "for cross-entropy.",
        "The loss is a mean over the batch, and the same b2 is added to every row. Is each of "
        "those counted once?",
    ],
    "W2": [
        "One entry of W2 touches a whole column of logits, once for each row of the batch.",
        "The batch axis must be summed away. Which array in the cache did W2 multiply?",
    ],
    "bnbias": [
        "The top layer is right. Between logits and bnbias stand a matrix product and tanh.",
        "The slope of tanh can be written with its output, which the cache holds. Then undo the "
        "broadcast.",
    ],
    "bngain": [
        "bngain starts from the same gradient as bnbias. What multiplies it in the forward pass?",
        "Every row uses the same bngain. Multiply before you collect over the batch.",
    ],
    ("W1", "b1"): [
        "All that comes after BatchNorm is right, so look at the step back through it.",
        "hprebn reaches the output directly, through the mean and through the variance. bnraw "
        "is xhat, and bnvar_inv is 1 / s.",
        "Does bngain reach all three paths? What does this variance divide by?",
    ],
    "C": [
        "W1 is right, so only the last steps are left: back to embcat, the reshape and the lookup.",
        "A symbol can appear many times in x. Try `a[[1, 1]] += 1` on zeros, and find a way "
        "that adds every time.",
    ],
    ("huge_logits", "very_negative_logits", "rows_far_apart", "symbol_ruled_out"): SHIFT_HINTS,
}

assignment = Assignment(
    title="A character model, trained by hand",
    order=8,
    exercises=[
        Stepwise(
            "backward_steps",
            points=8,
            forward=solution.forward_steps,
            derive=lambda params, x, y: dict(cache=solution.forward_steps(params, x, y)),
            returns=STEPS.split(),
            cases=[small_model, other_sizes],
            hard=[all_sizes_equal, tiny_activations],
            large=full_size,
            invariants=[shifts_get_no_gradient, bias_before_batchnorm],
            hints=[
                "Go up forward_steps one line at a time, and check after every few gradients.",
                "Compare shapes. A value that was broadcast gets a sum, and a value that was "
                "summed gets a broadcast.",
                "counts, logits, bndiff and hprebn are each read twice. Finish both readers "
                "before you use the gradient.",
            ],
            hints_for=STEP_HINTS,
        ),
        Backward(
            "backward",
            points=6,
            forward=lambda params, x, y: solution.forward_steps(params, x, y)["loss"],
            derive=lambda params, x: dict(cache=solution.forward(params, x)),
            keyed=True,
            returns=dict(C=2, W1=2, b1=0.5, bngain=1, bnbias=1, W2=1, b2=0.5),
            cases=[small_model, other_sizes],
            hard=[all_sizes_equal, tiny_activations, *EXTREME],
            large=full_size,
            invariants=[bias_before_batchnorm],
            hints=[
                "You have derived both shortcuts already, in softmax_ce and batchnorm.",
                "bnraw is xhat and bnvar_inv is 1 / s, so BatchNorm needs nothing else.",
                "`a[x] += b` adds only once where an index repeats. Look for a way that adds "
                "every time.",
            ],
            hints_for=FUSED_HINTS,
        ),
        Training(
            "training",
            points=6,
            function="backward",
            words=Path(__file__).parents[1] / "_data" / "names.txt",
            context=3,
            initial=initial,
            forward=fast_forward,
            predictor=predictor,
            autograd_loss=autograd_loss,
            steps=200_000,
            rates=(0.1, 0.01),
            hints=[
                "There is nothing new to write: this run calls your backward.",
                "A falling loss proves little. The parameters must follow the true gradient's "
                "path.",
                "Get backward past its own checks, and keep no state from one call to the next.",
            ],
        ),
    ],
    mistakes=[
        Mistake(
            "repeated_indices_lost",
            "A symbol that appears several times in the batch gets only one of its gradients. How "
            "many times did the forward pass read that row of C?",
            only_in("backward_steps", {'np.add.at(d["C"], x, d["emb"])': 'd["C"][x] += d["emb"]'})
            | {LOOKUP: 'dC = 0 * params["C"]\ndC[x.ravel()] = demb'},
            {
                LOOKUP: (
                    'dC = 0 * params["C"]\n'
                    "for row, g in zip(x, demb.reshape(*x.shape, -1)): dC[row] += g"
                )
            },
            {
                LOOKUP: (
                    'dC = 0 * params["C"]\n'
                    "for column, g in zip(x.T, demb.reshape(*x.shape, -1).swapaxes(0, 1)): "
                    "dC[column] += g"
                )
            },
            within="backward",
        ),
        Mistake(
            "bessel",
            "The path through the variance divides by n. Check what the forward pass divides by.",
            {"/ (n - 1)": "/ n"},
            within=["backward_steps", "backward"],
        ),
        Mistake(
            "no_variance_term",
            "The path through the batch's variance is missing. Nudge one row of hprebn: what "
            "happens to the spread, and so to every row of bnraw?",
            {' + 2 * c["bndiff"] * d["bndiff2"]': ""}
            | only_in("backward", {VARIANCE_PATH: "pass"}),
            within="backward_steps",
        ),
        Mistake(
            "no_mean_term",
            "The path through the batch's mean is missing. Nudge one row of hprebn: what happens "
            "to the mean, and so to every other row?",
            {' + d["bnmeani"] / n': ""} | only_in("backward", {"dhidden -= dbnbias / n": "pass"}),
            within="backward_steps",
        ),
        Mistake(
            "frozen_statistics",
            "You treat the batch's mean and variance as constants. They are computed from hprebn, "
            "so gradient flows back through both.",
            {"dhidden -= dbnbias / n": "pass", VARIANCE_PATH: "pass"},
            within="backward",
            share=0,
        ),
        Mistake(
            "no_mean",
            "This is the gradient of the sum of the rows' losses, but the loss is their mean.",
            {"= -1 / n": "= -1"} | only_in("backward", {"axis=0)) / n": "axis=0))"}),
            within="backward_steps",
        ),
        Mistake(
            "tanh_derivative",
            "The step through tanh is wrong or missing. Write its derivative in terms of its "
            "output, and remember that h already is that output.",
            *(
                {'(1 - c["h"] ** 2)': wrong.replace("H", 'c["h"]')}
                | only_in("backward", {"1 - h * h": wrong.replace("H", "h")})
                for wrong in (
                    "(1 - np.tanh(H) ** 2)",
                    "(1 - H)",
                    "(1 + H**2)",
                    "H * (1 - H)",
                    "(1 - H) ** 2",
                    "1",
                )
            ),
            {'(1 - c["h"] ** 2)': '(1 - c["hpreact"] ** 2)'},
            within="backward_steps",
        ),
        Mistake(
            "bias_averaged",
            "A bias's gradient is averaged over the batch. The loss's mean is already in the "
            "gradient that arrives: what undoes a broadcast?",
            {'d["logits"].sum(': 'd["logits"].mean('}
            | only_in("backward", {"over_batch.dot(dlogits)": "dlogits.mean(0)"}),
            {'d["hpreact"].sum(': 'd["hpreact"].mean('}
            | only_in("backward", {'"bnbias": dbnbias': '"bnbias": dbnbias / n'}),
            within="backward_steps",
        ),
        Mistake(
            "gradients_swapped",
            "The gradients of bngain and bnbias have changed places. Which of the two multiplies "
            "bnraw?",
            {'"bngain": dbngain': '"bngain": dbnbias', '"bnbias": dbnbias': '"bnbias": dbngain'},
            only_in(
                "backward_steps",
                {"return d": 'return d | {"bngain": d["bnbias"], "bnbias": d["bngain"]}'},
            ),
            within="backward",
        ),
        Mistake(
            "no_max_shift",
            "The maths is right, but exp overflows on big logits. See what forward_steps does "
            "first.",
            {" - logits[rows, logits.argmax(axis=1)][:, None]": ""},
            within="backward",
            exposed_by=[huge_logits],
        ),
        Mistake(
            "shift_only_down",
            "It is right on big logits, and not on a row whose logits are all far below 0, where "
            "every exp underflows. Does your shift bring such a row up?",
            {"logits[rows, logits.argmax(axis=1)]": "logits.max(axis=1, initial=0)"},
            within="backward",
            exposed_by=[very_negative_logits],
        ),
        Mistake(
            "global_max",
            "It fails when the rows of logits lie far apart. Does each row get its own shift?",
            {"logits[rows, logits.argmax(axis=1)][:, None]": "logits.max()"},
            within="backward",
            exposed_by=[rows_far_apart],
        ),
        Mistake(
            "one_path",
            "counts is read twice in the forward pass, and gets the gradient from one reader only.",
            {' + d["counts_sum"]': ""},
            {'d["probs"] * c["counts_sum_inv"] +': '0 * c["counts"] +'},
            within="backward_steps",
        ),
        Mistake(
            "gain_forgotten",
            "bngain is missing on the way back. What stands between bnraw and hpreact?",
            {' * params["bngain"]': ""}
            | only_in("backward", {'params["bngain"] * cache': "cache"}),
            within="backward_steps",
        ),
        Mistake(
            "divides_by_gain",
            "It fails when an entry of bngain is 0, as it may well be. Do you divide by bngain, to "
            "undo a step? Nothing in the forward pass does.",
            {"(dhidden * bnraw)": '(dhidden * params["bngain"] * bnraw) / params["bngain"]'},
            within="backward",
            exposed_by=[all_sizes_equal],
        ),
        Mistake(
            "eps_dropped",
            "EPS is missing from the step back to bnvar. That hardly shows until a variance is "
            "small.",
            {'(c["bnvar"] + EPS)': 'c["bnvar"]'},
            within="backward_steps",
        ),
        Mistake(
            "batch_size_fixed",
            "It is right only for a batch of 32. Read each size from the arrays.",
            {"axis=0)) / n": "axis=0)) / 32"},
            within="backward",
        ),
    ],
)
