"""Right answers for a class of any size, each put together from habits that are drawn at random.

Common habits are drawn most often, so many answers come out nearly or wholly alike by chance.
"""

import random
from collections.abc import Callable

from benchmarks.planting import filled

Pick = Callable[..., str]


def drawn(name: str, count: int, seed: int, steepness: float = 1.0) -> list[str]:
    rng = random.Random(seed)

    def pick(*options: str) -> str:
        """By Zipf's law. The steeper it is, the more the answers converge."""
        return rng.choices(options, [rank**-steepness for rank in range(1, len(options) + 1)])[0]

    write = {"adam": _adam, "layernorm": _layernorm}[name]
    return [filled(name, write(pick).replace("\n\n", "\n")) for _ in range(count)]


def _adam(pick: Pick) -> str:
    one = pick("1", "1", "1.0")
    mh, vh = pick("m_hat v_hat", "mhat vhat", "m_corr v_corr", "mt vt").split()
    power = pick("{} ** t", "{} ** t", "{} ** t", "np.power({}, t)", "pow({}, t)")
    first, second = (f"({one} - {power.format(beta)})" for beta in ("beta1", "beta2"))
    correct = pick(
        f"{mh} = m / {first}\n{vh} = v / {second}\nreturn {mh}, {vh}",
        f"return m / {first}, v / {second}",
        f"c1 = {first}\nc2 = {second}\nreturn m / c1, v / c2",
        f"m = m / {first}\nv = v / {second}\nreturn m, v",
    )
    zero = pick("np.zeros_like(param)", "0", "np.zeros_like(grad)", "0.0", "np.zeros(param.shape)")
    empty = pick("not state", "state == {}", "len(state) == 0", "'m' not in state")
    count = pick("t += 1", "t = t + 1")
    load = pick(
        f"m, v = state['m'], state['v']\nt = state['t']\n{count}",
        "m = state['m']\nv = state['v']\nt = state['t'] + 1",
        f"m, v, t = state['m'], state['v'], state['t']\n{count}",
    )
    start = pick(
        f"m = state.get('m', {zero})\nv = state.get('v', {zero})\nt = state.get('t', 0) + 1",
        f"if {empty}:\n    state = {{'m': {zero}, 'v': {zero}, 't': 0}}\n{load}",
        f"m = state.get('m', {zero})\nv = state.get('v', {zero})\nt = state.get('t', 0)\n{count}",
        f"if {empty}:\n    state['m'] = {zero}\n    state['v'] = {zero}\n    state['t'] = 0\n"
        + load,
        f"if {empty}:\n    state.update(m={zero}, v={zero}, t=0)\n{load}",
    )
    square = pick("grad ** 2", "grad * grad", "(grad * grad)", "np.square(grad)")
    average = pick(*["{1} * {0} + ({3} - {1}) * {2}"] * 3, "{0} * {1} + {2} * ({3} - {1})")
    root = pick(*[f"np.sqrt({vh}) + eps"] * 2, f"{vh} ** 0.5 + eps", f"eps + np.sqrt({vh})")
    before, moved = pick(
        f"|param - lr * {mh} / ({root})",
        f"update = lr * {mh} / ({root})|param - update",
        f"denom = {root}|param - lr * {mh} / denom",
        f"|param - lr * ({mh} / ({root}))",
        f"step = {mh} / ({root})|param - lr * step",
    ).split("|")
    state = pick(*["{'m': m, 'v': v, 't': t}"] * 2, "dict(m=m, v=v, t=t)")
    end = pick(
        f"new_param = {moved}\nreturn new_param, {state}",
        f"return {moved}, {state}",
        f"param = {moved}\nreturn param, {state}",
        f"new_param = {moved}\nnew_state = {state}\nreturn new_param, new_state",
    )
    return f"""@bias_correct
{correct}
@adam_step
{start}
{pick("", "", "# update the moments", "# moving averages", "# first and second moment")}
m = {average.format("m", "beta1", "grad", one)}
v = {average.format("v", "beta2", square, one)}
{pick("", "", "# bias correction")}
{mh}, {vh} = bias_correct(m, v, t, beta1, beta2)
{before}
{end}
"""


def _layernorm(pick: Pick) -> str:
    form = pick("({1}).{0}({2})", "np.{0}({1}, {2})")
    axis = pick("axis=", "axis=", "")
    xhat, g = pick("xhat dxhat", "x_hat dx_hat", "xhat g", "norm dnorm", "xn u").split()
    s = pick("std", "s", "sigma")
    square = pick("({0}) ** 2", "({0}) ** 2", "({0}) * ({0})", "np.square({0})")
    root = pick("np.sqrt({} + eps)", "np.sqrt({} + eps)", "({} + eps) ** 0.5")
    invert, scaled = pick("{}|({}) / S", "1 / {}|({}) * S", "1.0 / {}|S * ({})").split("|")
    scaled, leading = scaled.replace("S", s), pick("axes", "reshape", "inline")
    width = pick("d = x.shape[-1]", "d = len(gamma)", "d = gamma.shape[0]")
    setup = dict(axes="axes = tuple(range(x.ndim - 1))", reshape=width, inline="")[leading]

    def mean(value: str) -> str:
        return form.format("mean", value, f"{axis}-1, keepdims=True")

    def total(value: str) -> str:
        if leading == "reshape":
            return f"({value}).reshape(-1, d).sum({axis}0)"
        over = "axes" if leading == "axes" else "tuple(range(dy.ndim - 1))"
        return form.format("sum", value, axis + over)

    times = pick("{} * {}", "{} * {}", "{1} * {0}")
    along = f"{xhat} * {mean(times.format(g, xhat))}"
    var = pick(mean(square.format("x - mu")), form.format("var", "x", f"{axis}-1, keepdims=True"))
    spread = pick(
        f"var = {var}\n{s} = {invert.format(root.format('var'))}",
        f"{s} = {invert.format(root.format(var))}",
    )
    dx, rms_dx = pick(
        f"dx = {scaled.format(f'{g} - {mean(g)} - {along}')}"
        f"|dx = {scaled.format(f'{g} - {along}')}",
        f"a = {mean(g)}\nb = {along}\ndx = {scaled.format(f'{g} - a - b')}"
        f"|b = {along}\ndx = {scaled.format(f'{g} - b')}",
        f"dx = {scaled.format(g)} - {scaled.format(mean(g))} - {scaled.format(along)}"
        f"|dx = {scaled.format(g)} - {scaled.format(along)}",
    ).split("|")
    dgamma, dbeta = total(times.format("dy", xhat)), total("dy")
    end, rms_end = pick(
        f"dgamma = {dgamma}\ndbeta = {dbeta}\nreturn dx, dgamma, dbeta"
        f"|dgamma = {dgamma}\nreturn dx, dgamma",
        f"return dx, {dgamma}, {dbeta}|return dx, {dgamma}",
    ).split("|")
    outer = pick(f"np.outer({xhat}, {xhat})", f"{xhat}[:, None] * {xhat}")
    inner = f"{pick('np.eye', 'np.eye', 'np.identity')}(d) - "
    inner += pick(
        f"1 / d - {outer} / d", f"np.ones((d, d)) / d - {outer} / d", f"(1 + {outer}) / d"
    )
    row_var = pick(form.format("var", "x", ""), form.format("mean", square.format("x - mu"), ""))
    rms = mean(square.format("x"))
    rms_spread = pick(
        f"{s} = {invert.format(root.format(rms))}",
        f"ms = {rms}\n{s} = {invert.format(root.format('ms'))}",
    )
    return f"""@layernorm_backward
{setup}
{pick("", "", "# forward pass", "# recompute the forward pass")}
mu = {mean("x")}
{spread}
{xhat} = {scaled.format("x - mu")}
{g} = {times.format("dy", "gamma")}
{dx}
{end}
@layernorm_jacobian
d = {pick("len(x)", "x.shape[0]", "x.shape[-1]", "x.size")}
mu = {form.format("mean", "x", "")}
{s} = {invert.format(root.format(row_var))}
{xhat} = {scaled.format("x - mu")}
{pick("return {}", "J = {}; return J").format(scaled.format(inner))}
@rmsnorm_backward
{setup}
{rms_spread}
{xhat} = {scaled.format("x")}
{g} = {times.format("dy", "gamma")}
{rms_dx}
{rms_end}
"""
