"""The layers of an image network: convolution, max-pooling and dropout.

Each forward pass returns its output and a cache. The cache is yours to design: it may be any
object, and your backward pass gets it as you left it.
"""

from typing import Any

import numpy as np

Array = np.ndarray


def conv_forward(x: Array, w: Array, b: Array, stride: int, pad: int) -> tuple[Array, Any]:
    """Slide F filters over N images of C channels. A filter is not flipped.

    x: (N, C, H, W)    w: (F, C, KH, KW)    b: (F,)
    Each image gets `pad` zeros on all four sides. Windows start `stride` apart, from the top
    left corner, and one that would stick out is left out.
    Returns out: (N, F, rows, columns), and a cache.
    """
    ### BEGIN SOLUTION
    padded = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    F, _, KH, KW = w.shape
    rows = (padded.shape[2] - KH) // stride + 1
    columns = (padded.shape[3] - KW) // stride + 1
    out = np.zeros((len(x), F, rows, columns))
    for i, j in np.ndindex(rows, columns):
        top, left = i * stride, j * stride
        window = padded[:, :, top : top + KH, left : left + KW]
        out[:, :, i, j] = np.einsum("nchw,fchw->nf", window, w) + b
    return out, (x.shape, padded, w, stride, pad)
    ### END SOLUTION


def conv_backward(dout: Array, cache: Any) -> tuple[Array, Array, Array]:
    """The gradients of conv_forward, given dout: (N, F, rows, columns).

    Returns dx: (N, C, H, W), dw: (F, C, KH, KW) and db: (F,).
    """
    ### BEGIN SOLUTION
    (_, _, H, W), padded, w, stride, pad = cache
    _, _, KH, KW = w.shape
    dpadded, dw = np.zeros_like(padded), np.zeros_like(w)
    for i, j in np.ndindex(dout.shape[2:]):
        top, left = i * stride, j * stride
        place = np.s_[:, :, top : top + KH, left : left + KW]
        # Windows overlap and all use the same filters, so both gradients accumulate.
        dpadded[place] += np.einsum("nf,fchw->nchw", dout[:, :, i, j], w)
        dw += np.einsum("nf,nchw->fchw", dout[:, :, i, j], padded[place])
    dx = dpadded[:, :, pad : pad + H, pad : pad + W]
    return dx, dw, dout.sum(axis=(0, 2, 3))
    ### END SOLUTION


def max_pool_forward(x: Array, size: int, stride: int) -> tuple[Array, Any]:
    """The largest entry of each size by size window, in each channel of x: (N, C, H, W).

    Windows are placed as in conv_forward, with no padding. They overlap if stride < size.
    Returns out: (N, C, rows, columns), and a cache.
    """
    ### BEGIN SOLUTION
    N, C, H, W = x.shape
    rows = (H - size) // stride + 1
    columns = (W - size) // stride + 1
    out = np.zeros((N, C, rows, columns))
    for i, j in np.ndindex(rows, columns):
        top, left = i * stride, j * stride
        out[:, :, i, j] = x[:, :, top : top + size, left : left + size].max(axis=(2, 3))
    return out, (x, size, stride)
    ### END SOLUTION


def max_pool_backward(dout: Array, cache: Any) -> Array:
    """Returns dx: (N, C, H, W), given dout: (N, C, rows, columns).

    Where entries tie for a window's maximum, they get its gradient once between them. Any one
    of them may take it all, or they may share it.
    """
    ### BEGIN SOLUTION
    x, size, stride = cache
    dx = np.zeros_like(x)
    for i, j in np.ndindex(dout.shape[2:]):
        top, left = i * stride, j * stride
        place = np.s_[:, :, top : top + size, left : left + size]
        winners = x[place] == x[place].max(axis=(2, 3), keepdims=True)
        shares = winners / winners.sum(axis=(2, 3), keepdims=True)
        dx[place] += shares * dout[:, :, i, j, None, None]
    return dx
    ### END SOLUTION


def dropout_forward(x: Array, p: float, training: bool, rng: Any) -> tuple[Array, Any]:
    """Inverted dropout on x, of any shape. Returns out, of the same shape, and a cache.

    In training, each entry is set to 0 with probability p < 1, independently of the others.
    The rest are scaled, so that on average out equals x. Otherwise, out is x.
    Draw from rng, a NumPy Generator, in any way that you like.
    """
    ### BEGIN SOLUTION
    if not training:
        return x, np.ones_like(x)
    kept = rng.random(x.shape) >= p
    mask = kept / (1 - p)
    return x * mask, mask
    ### END SOLUTION


def dropout_backward(dout: Array, cache: Any) -> Array:
    """Returns dx, for the very call of dropout_forward that made the cache."""
    ### BEGIN SOLUTION
    mask = cache
    return dout * mask
    ### END SOLUTION
