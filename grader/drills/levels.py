"""The forms that a line can take, and each level's recipe.

A seed must give the same drill for ever, so no form, order or draw here may change. A new sort of
drill needs a new level. Only the rules that are named in the forms can be mended.

Drills are well conditioned by construction. Inputs are near 1, a line that can grow is followed by
one that tames it, and every divisor, root and logarithm has a positive floor. A kink comes only
after sums and products of inputs, which are exact, so `inputs.py` can keep away from it.
"""

from grader.drills import LEVELS
from grader.drills.drill import LOSS, Drill, Shape, Sheet
from grader.errors import GraderError

LONGEST_SEED = 100

# Of two inputs. Each is exact in floating point, and can have either sign.
OPENINGS = (
    "{a:product} * {b:product}",
    "{a:product} * {b:product} <+|-> <0.25|0.5>",
    "<0.5|0.75|1.5> * {a:scale} - {b:difference}",
    "<|0.75 * >{a:power product}**2 * {b:product}",
    "({a:product} <+|-> <0.25|0.5>) * {b:product}",
)
# These do not flatten out, so they can follow a large value.
GENTLE = (
    "np.log(<0.5|1> + {a:log power}**2)",
    "np.sqrt(<0.25|0.5> + {a:root power}**2)",
    "np.sin(<|0.75 * >{a:sine})",
    "np.cos({a:sine}<| + 1| - 1>)",
)
TAMING = (
    *GENTLE,
    "np.tanh(<|0.75 * >{a:tanh})",
    "1 / (1 + np.exp(-<|2 * >{a:sigmoid}))",
    "np.log(1 + np.exp({a:log exp}))",
    "<1|2> / (1 + {a:quotient power}**2)",
)
SMOOTH = (*TAMING, "np.exp(<|->0.5 * {a:exp})")
ACTIVATIONS = (
    *SMOOTH,
    "np.maximum({a:kink}, 0)",
    "np.maximum({a:kink}, <0.1|0.2> * {a})",
    "np.abs({a:kink})",
)
PAIRS = (
    "{a:product} * {b:product}",
    "({a:product} <+|-> <0.5|1>) * {b:product}",
    "<0.5|0.75|1.5> * {a:scale} - {b:difference}",
    "{a:quotient} / (<0.5|1> + {b:quotient power}**2)",
    "{b:quotient} / (<0.5|1> + {a:quotient power}**2)",
    "{a:product} * np.<sin|cos>({b:sine product})",
)
# With a second operand that has been read before. Else its gradient could be a mere copy.
REJOININGS = (*PAIRS, "{b:sum} - {a:difference}", "{b:sum} + <0.5|2> * {a:scale}")
SCALAR_LOSSES = (
    "({a:power} <+|-> <1|2|3>) ** 2",
    "0.5 * {a:power}**2 <+|-> {a}",
    "np.log(<1|2> + {a:log power}**2)",
    "np.sqrt(<1|2> + {a:root power}**2)",
    "np.log(1 + np.exp(<|->0.5 * {a:log exp}))",
)
LOSSES = (
    *(f"np.sum({form.replace('{a:', '{a:total ')})" for form in (*GENTLE, "{a:power}**2")),
    *(f"np.mean({form.replace('{a:', '{a:mean ')})" for form in (*GENTLE, "{a:power}**2")),
    "np.mean(({a:mean power} - <1|2>) ** 2)",
)
FLOOR = "<0.1|0.25|0.5>"


def make_drill(level: int, seed: str) -> Drill:
    if level not in LEVELS:
        raise GraderError(f"A drill's level is a whole number from 1 to {max(LEVELS)}.")
    if not 0 < len(seed) <= LONGEST_SEED:
        raise GraderError(f"A drill's seed is a text of 1 to {LONGEST_SEED} characters.")
    sheet = Sheet(level, seed)
    RECIPES[level](sheet)
    return sheet.drill()


def _scalars(sheet: Sheet) -> None:
    p = sheet.step("p", OPENINGS, sheet.input("x"), sheet.input("y"))
    q = sheet.step("q", ACTIVATIONS, p)
    r = sheet.step("r", PAIRS, q, sheet.input("z"))
    s = sheet.step("s", SMOOTH, r)
    first, second, *_ = sheet.draws.shuffled(["x", "y", "z", p, r])
    t = sheet.step("t", REJOININGS, s, first)
    u = sheet.step("u", REJOININGS, t, second)
    sheet.step(LOSS, SCALAR_LOSSES, u)


def _broadcasting(sheet: Sheet) -> None:
    along, across = sheet.draws.shuffled([("d",), ("n", "1")])
    x = sheet.input("x", ("n", "d"))
    pre = sheet.step("pre", OPENINGS, x, sheet.input("w", along))
    act = sheet.step("act", ACTIVATIONS, pre)
    over, shape = _axis(sheet, act)
    poolings = (
        f"{{a:total}}.sum({over})",
        f"{{a:mean}}.mean({over})",
        f"({{a:mean power}}**2).mean({over})",
        f"({{a:total product}} * {{b:total product}}).sum({over})",
    )
    pooled = sheet.step("pooled", poolings, act, x, shape=shape)
    gate = sheet.step("gate", GENTLE, pooled)
    gated = sheet.step("gated", PAIRS, sheet.draws.pick([pre, act]), gate)
    mixed = sheet.step("mixed", PAIRS, gated, sheet.input("b", sheet.draws.pick([across, ()])))
    out = sheet.step("out", REJOININGS, mixed, sheet.draws.pick([x, "w"]))
    sheet.step(LOSS, LOSSES, out, shape=())


def _matrices(sheet: Sheet) -> None:
    x = sheet.input("x", ("n", "d"))
    affine = f"{_times(sheet, 'W')} <+|-> {{c:broadcast sum}}"
    pre = sheet.step("pre", affine, x, "W", sheet.input("b", ("h",)), shape=("n", "h"))
    act = sheet.step("act", ACTIVATIONS, pre)
    gate = _projection(sheet, "gate", x, "U")
    hidden = sheet.step("hidden", PAIRS, act, gate)
    back = _back(sheet, hidden, sheet.draws.pick(["W", "U"]))
    branch = sheet.step("branch", TAMING, back)
    out = sheet.step("out", REJOININGS, branch, x)
    sheet.step(LOSS, LOSSES, out, shape=())


def _normalisation(sheet: Sheet) -> None:
    x = sheet.input("x", ("n", "d"))
    pre = sheet.step("pre", _times(sheet, "W"), x, "W", shape=("n", "h"))
    act = sheet.step("act", ACTIVATIONS, pre)
    normalise = sheet.draws.pick([_standardised, _standardised, _rescaled, _softmax])
    normed = normalise(sheet, act, *_axis(sheet, act))
    affine = (
        "{b:product} * {a:product} <+|-> {c:sum}",
        "({a:product} <+|-> {c:product}) * {b:product}",
        "(1 + 0.5 * {b:product}) * {a:product} + {c:sum}",
    )
    gain, bias = sheet.input("gain", ("h",)), sheet.input("bias", ("h",))
    scaled = sheet.step("scaled", affine, normed, gain, bias)
    branch = sheet.step("branch", TAMING, scaled)
    out = sheet.step("out", REJOININGS, branch, pre)
    sheet.step(LOSS, LOSSES, out, shape=())


def _standardised(sheet: Sheet, value: str, over: str, shape: Shape) -> str:
    mu = sheet.step("mu", f"{{a:mean}}.mean({over})", value, shape=shape)
    centred = sheet.step("centred", "{a:sum} - {b:difference}", value, mu)
    var = sheet.step("var", f"({{a:mean power}}**2).mean({over})", centred, shape=shape)
    forms = (
        f"{{a:quotient}} / np.sqrt({{b:quotient root}} + {FLOOR})",
        f"{{a:product}} * ({{b:product power}} + {FLOOR}) ** -0.5",
    )
    return sheet.step("normed", forms, centred, var)


def _rescaled(sheet: Sheet, value: str, over: str, shape: Shape) -> str:
    squares = sheet.step("squares", "{a:power}**2", value)
    poolings = (f"{{a:mean}}.mean({over})", f"{{a:total}}.sum({over})")
    pooled = sheet.step("pooled", poolings, squares, shape=shape)
    if sheet.draws.below(2):
        length = sheet.step("length", f"np.sqrt({{a:root}} + {FLOOR})", pooled)
        return sheet.step("normed", "{a:quotient} / {b:quotient}", value, length)
    scale = sheet.step("scale", f"({{a:power}} + {FLOOR}) ** -0.5", pooled)
    return sheet.step("normed", "{a:product} * {b:product}", value, scale)


def _softmax(sheet: Sheet, value: str, over: str, shape: Shape) -> str:
    is_log = sheet.draws.below(2)
    logits = value if is_log else sheet.step("logits", "{a:scale} / <0.5|0.75|1.5>", value)
    exps = sheet.step("exps", "np.exp({a:exp})", logits)
    total = sheet.step("total", f"{{a:total}}.sum({over})", exps, shape=shape)
    if not is_log:
        return sheet.step("probs", "{a:quotient} / {b:quotient}", exps, total)
    logsum = sheet.step("logsum", "np.log({a:log})", total)
    return sheet.step("logprobs", "{a:sum} - {b:difference}", value, logsum)


def _queries_and_keys(sheet: Sheet) -> None:
    x = sheet.input("x", ("n", "d"))
    q = _projection(sheet, "q", x, "Wq")
    source = sheet.input("memory", ("m", "d")) if sheet.draws.below(2) else x
    k, v = _projection(sheet, "k", source, "Wk"), _projection(sheet, "v", source, "Wv")
    products = "{a:matmul scale} @ {b:matmul transpose scale}.T / <2|2.5|np.sqrt({a}.shape[1])>"
    scores = sheet.step("scores", products, q, k, shape=("n", sheet.shapes[source][0]))
    kernels = (
        "np.exp({a:exp})",
        "np.tril(np.exp({a:mask exp}))",
        "np.log(1 + np.exp({a:log exp}))",
        "<0.5|1> + {a:power}**2",
    )
    affinity = sheet.step("affinity", kernels, scores)
    total = sheet.step("total", "{a:total}.sum(axis=1, keepdims=True)", affinity, shape=("n", "1"))
    weights = sheet.step("weights", "{a:quotient} / {b:quotient}", affinity, total)
    mixed = sheet.step("mixed", "{a:matmul} @ {b:matmul}", weights, v, shape=("n", "h"))
    hidden = sheet.step("hidden", REJOININGS, mixed, q)
    back = _back(sheet, hidden, sheet.draws.pick(["Wq", "Wk", "Wv"]))
    out = sheet.step("out", REJOININGS, back, x)
    sheet.step(LOSS, LOSSES, out, shape=())


def _axis(sheet: Sheet, value: str) -> tuple[str, Shape]:
    """The arguments of a sum or a mean of a matrix, and the shape that it then has."""
    rows, columns = sheet.shapes[value]
    return sheet.draws.pick([("axis=0", (columns,)), ("axis=1, keepdims=True", (rows, "1"))])


def _times(sheet: Sheet, matrix: str) -> str:
    """Adds an input that takes d columns to h, stored either way round. Gives the product."""
    is_stored_across = sheet.draws.below(2)
    sheet.input(matrix, ("h", "d") if is_stored_across else ("d", "h"))
    return _product(transposed=bool(is_stored_across))


def _product(transposed: bool) -> str:
    return "{a:matmul} @ {b:matmul transpose}.T" if transposed else "{a:matmul} @ {b:matmul}"


def _projection(sheet: Sheet, name: str, value: str, matrix: str) -> str:
    product = _times(sheet, matrix)
    forms = (product, product, f"np.tanh({product.replace(':matmul', ':tanh matmul')})")
    return sheet.step(name, forms, value, matrix, shape=(sheet.shapes[value][0], "h"))


def _back(sheet: Sheet, value: str, matrix: str) -> str:
    """From h columns to d again, with a matrix that has been used the other way."""
    product = _product(transposed=sheet.shapes[matrix] == ("d", "h"))
    return sheet.step("back", product, value, matrix, shape=("n", "d"))


RECIPES = {1: _scalars, 2: _broadcasting, 3: _matrices, 4: _normalisation, 5: _queries_and_keys}
