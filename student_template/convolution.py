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
    # YOUR CODE HERE
    raise NotImplementedError


def conv_backward(dout: Array, cache: Any) -> tuple[Array, Array, Array]:
    """The gradients of conv_forward, given dout: (N, F, rows, columns).

    Returns dx: (N, C, H, W), dw: (F, C, KH, KW) and db: (F,).
    """
    # YOUR CODE HERE
    raise NotImplementedError


def max_pool_forward(x: Array, size: int, stride: int) -> tuple[Array, Any]:
    """The largest entry of each size by size window, in each channel of x: (N, C, H, W).

    Windows are placed as in conv_forward, with no padding. They overlap if stride < size.
    Returns out: (N, C, rows, columns), and a cache.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def max_pool_backward(dout: Array, cache: Any) -> Array:
    """Returns dx: (N, C, H, W), given dout: (N, C, rows, columns).

    Where entries tie for a window's maximum, they get its gradient once between them. Any one
    of them may take it all, or they may share it.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def dropout_forward(x: Array, p: float, training: bool, rng: Any) -> tuple[Array, Any]:
    """Inverted dropout on x, of any shape. Returns out, of the same shape, and a cache.

    In training, each entry is set to 0 with probability p < 1, independently of the others.
    The rest are scaled, so that on average out equals x. Otherwise, out is x.
    Draw from rng, a NumPy Generator, in any way that you like.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def dropout_backward(dout: Array, cache: Any) -> Array:
    """Returns dx, for the very call of dropout_forward that made the cache."""
    # YOUR CODE HERE
    raise NotImplementedError
