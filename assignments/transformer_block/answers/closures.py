"""Each layer returns its output together with a function that goes back through it."""

import numpy as np


def numerical_gradient(f, x, h):
    slopes = []
    for i in range(x.size):
        old = x.flat[i]
        x.flat[i] = old + h
        above = f(x)
        x.flat[i] = old - h
        slopes.append((above - f(x)) / 2 / h)
        x.flat[i] = old
    return np.reshape(slopes, x.shape)


def linear_backward(dy, x, W):
    leading = tuple(range(x.ndim - 1))
    return np.inner(dy, W), np.tensordot(x, dy, (leading, leading)), dy.sum(leading)


def gelu_backward(dy, a):
    return dy * (normal_cdf(a) + a * np.exp(-0.5 * a * a) * 0.3989422804014327)


def residual_backward(dy, x, W):
    dx, dW, _ = linear_backward(gelu_backward(dy, x @ W), x, W)
    return [dx + dy, dW]


def norm(i):
    def layer(x, p, g):
        def back(dy):
            r, xhat, u = (
                (x.var(-1)[..., None] + EPS) ** -0.5,
                layernorm(x, 1, 0),
                dy * p[f"gain{i}"],
            )
            g[f"gain{i}"], g[f"bias{i}"] = np.einsum("btd,btd->d", dy, xhat), dy.sum((0, 1))
            u = u - xhat * np.mean(u * xhat, -1)[..., None]
            return r * (u - u.mean(-1)[..., None])

        return layernorm(x, p[f"gain{i}"], p[f"bias{i}"]), back

    return layer


def linear(weight, bias=None):
    def layer(x, p, g):
        def back(dy):
            dx, g[weight], g[bias] = linear_backward(dy, x, p[weight])
            return dx

        return x @ p[weight] + p.get(bias, 0), back

    return layer


def mix(x, p, g):
    (q, q_back), (k, k_back), (v, v_back) = (linear(W)(x, p, g) for W in ("Wq", "Wk", "Wv"))
    weights = causal_weights(q, k)

    def back(dy):
        ds = weights * np.einsum("bqd,bkd->bqk", dy, v)
        ds = (ds - weights * ds.sum(-1)[..., None]) * x.shape[-1] ** -0.5
        return q_back(ds @ k) + k_back(ds.mT @ q) + v_back(weights.mT @ dy)

    return weights @ v, back


def chain(*layers, skip=0):
    def layer(x, p, g):
        y, backs = x, []
        for step in layers:
            y, step_back = step(y, p, g)
            backs.append(step_back)

        def back(dy):
            dx = dy
            for step_back in reversed(backs):
                dx = step_back(dx)
            return dx + skip * dy

        return y + skip * x, back

    return layer


ATTEND = chain(mix, linear("Wo"))
FEED = chain(
    linear("W1", "b1"),
    lambda a, p, g: (gelu(a), lambda dy: gelu_backward(dy, a)),
    linear("W2", "b2"),
)


def through(block, dy, x, params):
    grads = {}
    grads["x"] = block(x, params, grads)[1](dy)
    return grads


def pre_ln_backward(dy, x, params):
    block = chain(chain(norm(1), ATTEND, skip=1), chain(norm(2), FEED, skip=1))
    return through(block, dy, x, params)


def post_ln_backward(dy, x, params):
    block = chain(chain(ATTEND, skip=1), norm(1), chain(FEED, skip=1), norm(2))
    return through(block, dy, x, params)


def model_backward(params, cache, x, y):
    one_hot, counts = np.eye(len(params["C"])), np.exp(cache["logits"].T - cache["logits"].max(1))
    dlogits = ((counts / counts.sum(0)).T - one_hot[y]) / len(y)
    is_last = np.arange(x.shape[1])[:, None] == x.shape[1] - 1
    grads = pre_ln_backward(
        is_last * (dlogits @ params["head"].T)[:, None], cache["stream"], params
    )
    dC = np.einsum("btv,btd->vd", one_hot[x], grads["x"])
    return {**grads, "C": dC, "positions": sum(grads["x"]), "head": cache["last"].T @ dlogits}
