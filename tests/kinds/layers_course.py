"""Standard layers in the style of CS231n, each specified in one line with no wrapper."""

HEAD = """
from grader.spec import *

solution = load_solution(__file__)

def layer(name, shapes, returns="out"):
    forward = getattr(solution, f"{name}_forward")
    return [
        Forward(f"{name}_forward", shapes=shapes, returns=returns),
        Backward(f"{name}_backward", forward=forward, shapes=shapes),
    ]
"""
# By assignment: its exercises, and its solution. Each function's body is for students to write.
LAYERS = {
    "affine": (
        'layer("affine", dict(x="n a b", w="a*b m", b="m"))',
        """
class Saved:
    def __init__(self, x, w):
        self.x, self.w = x, w

def affine_forward(x, w, b):
    return x.reshape(len(x), -1) @ w + b, Saved(x, w)

def affine_backward(dout, cache):
    x, w = cache.x, cache.w
    return (dout @ w.T).reshape(x.shape), x.reshape(len(x), -1).T @ dout, dout.sum(axis=0)
""",
    ),
    "conv": (
        'layer("conv", dict(x="n c h w", w="f c hh ww", b="f", '
        "conv_param=[dict(stride=2, pad=1), dict(stride=1, pad=0)]))",
        """
def conv_forward(x, w, b, conv_param):
    s, p = conv_param["stride"], conv_param["pad"]
    padded = np.pad(x, [(0, 0), (0, 0), (p, p), (p, p)])
    assert (padded.shape[2] - w.shape[2]) % s == 0 and (padded.shape[3] - w.shape[3]) % s == 0
    windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], (2, 3))[:, :, ::s, ::s]
    return np.einsum("ncijuv,fcuv->nfij", windows, w) + b[:, None, None], (x, windows, w, s, p)

def conv_backward(dout, cache):
    x, windows, w, s, p = cache
    dx = np.pad(0 * x, [(0, 0), (0, 0), (p, p), (p, p)])
    for i, j in np.ndindex(dout.shape[2:]):
        part = np.tensordot(dout[:, :, i, j], w, 1)
        dx[:, :, i * s : i * s + w.shape[2], j * s : j * s + w.shape[3]] += part
    dw = np.einsum("ncijuv,nfij->fcuv", windows, dout)
    return dx[:, :, p : p + x.shape[2], p : p + x.shape[3]], dw, dout.sum(axis=(0, 2, 3))
""",
    ),
    "group_norm": (
        'layer("norm", dict(x="n G*c h w", gamma="1 G*c 1 1", beta="1 G*c 1 1", G=[2, 3], '
        "gn_param=dict(eps=0.1)))",
        """
def norm_forward(x, gamma, beta, G, gn_param):
    rows = x.reshape(len(x) * G, -1)
    s = np.sqrt(rows.var(axis=1, keepdims=True) + gn_param["eps"])
    xhat = (rows - rows.mean(axis=1, keepdims=True)) / s
    return gamma * xhat.reshape(x.shape) + beta, dict(xhat=xhat, s=s, gamma=gamma)

def norm_backward(dout, cache):
    xhat = cache["xhat"]
    u = (dout * cache["gamma"]).reshape(xhat.shape)
    dx = (u - u.mean(1, keepdims=True) - xhat * (u * xhat).mean(1, keepdims=True)) / cache["s"]
    dgamma = (dout * xhat.reshape(dout.shape)).sum((0, 2, 3), keepdims=True)
    return dx.reshape(dout.shape), dgamma, dout.sum((0, 2, 3), keepdims=True)
""",
    ),
    "gated": (
        'layer("step", dict(x="n in", prev_c="n h", W="in 2 * h"), ["next_h", "next_c"])',
        """
def step_forward(x, prev_c, W):
    f, g = np.split(np.tanh(x @ W), 2, axis=1)
    next_c = f * prev_c + g
    return np.tanh(next_c), next_c, lambda: (x, prev_c, W, f, g, np.tanh(next_c))

def step_backward(dnext_h, dnext_c, cache):
    x, prev_c, W, f, g, next_h = cache()
    dc = dnext_c + dnext_h * (1 - next_h**2)
    da = np.hstack([dc * prev_c * (1 - f**2), dc * (1 - g**2)])
    return da @ W.T, dc * f, x.T @ da
""",
    ),
    "words": (
        '[*layer("words", dict(x="n t < v", W="v d")), '
        'Function("hinge_loss", shapes=dict(x="n c", y="n < c"), returns=["loss", "dx"])]',
        """
def words_forward(x, W):
    return W[x], (x, W.shape)

def words_backward(dout, cache):
    dW = np.zeros(cache[1])
    np.add.at(dW, cache[0], dout)
    return dW

def hinge_loss(x, y):
    is_label = np.eye(x.shape[1])[y]
    margins = np.maximum(0, x - (x * is_label).sum(1, keepdims=True) + 1) * (1 - is_label)
    active = np.sign(margins)
    return margins.sum() / len(x), (active - is_label * active.sum(1, keepdims=True)) / len(x)
""",
    ),
    "dropout": (
        '[RandomForward("dropout_forward", shapes=(shapes := dict(x="n d", dropout_param=['
        'dict(p=0.7, mode="train"), dict(p=0.7, mode="test")]))), '
        'RandomBackward("dropout_backward", forward=solution.dropout_forward, shapes=shapes)]',
        """
def dropout_forward(x, dropout_param):
    p, mode = dropout_param["p"], dropout_param["mode"]
    mask = (np.random.rand(*x.shape) < p) / p if mode == "train" else 1
    return x * mask, mask

def dropout_backward(dout, cache):
    return dout * cache
""",
    ),
    "sampling": (
        '[RandomForward("sample", shapes=(shapes := dict(mu="n d", log_std="d"))), '
        'RandomBackward("sample_backward", forward=solution.sample, shapes=shapes)]',
        """
def sample(mu, log_std, rng):
    noise = np.exp(log_std) * rng.normal(size=mu.shape)
    return 2 * mu + noise, noise

def sample_backward(dz, cache):
    return 2 * dz, (dz * cache).sum(axis=0)
""",
    ),
}


def answer(name):
    return f"import numpy as np\n{LAYERS[name][1]}"


def files(name):
    parts = answer(name).rstrip().split("\n\n")
    marked = [
        part.replace("\n", "\n    ### BEGIN SOLUTION\n", 1) + "\n    ### END SOLUTION"
        if part.startswith("def ")
        else part
        for part in parts
    ]
    return {
        f"assignments/{name}/spec.py": f"{HEAD}\nassignment = Assignment('A', {LAYERS[name][0]})\n",
        f"assignments/{name}/handout.md": "# A layer\n",
        f"solutions/{name}.py": "\n\n".join(marked) + "\n",
    }
