from collections.abc import Callable
from typing import Any

import numpy as np

from grader.spec import (
    Array,
    Assignment,
    Backward,
    Forward,
    Hints,
    Inputs,
    Mistake,
    RandomBackward,
    RandomForward,
    Rng,
    between,
    case,
    load_solution,
    only_in,
)

solution = load_solution(__file__)

# Cases for convolution. In the ordinary ones, the windows overlap and fit the image exactly.


def filtered(rng: Rng, x: tuple[int, ...], w: tuple[int, ...], stride: int, pad: int) -> Inputs:
    arrays = dict(x=rng.normal(size=x), w=rng.normal(size=w), b=rng.normal(size=w[0]))
    return dict(arrays, stride=stride, pad=pad)


def strided(rng: Rng) -> Inputs:
    """stride 2 and pad 1"""
    return filtered(rng, (2, 2, 3, 6), (3, 2, 3, 4), stride=2, pad=1)


def dense(rng: Rng) -> Inputs:
    """stride 1 and pad 2"""
    return filtered(rng, (3, 2, 4, between(rng, 2, 4)), (4, 2, 3, 4), stride=1, pad=2)


@case(weight=0.15)
def no_padding(rng: Rng) -> Inputs:
    """pad 0"""
    return filtered(rng, (2, 3, 5, 4), (4, 3, 3, 2), stride=2, pad=0)


@case(weight=0.15)
def rows_left_over(rng: Rng) -> Inputs:
    """a stride that leaves the last rows and columns unused"""
    return filtered(rng, (2, 2, 7, 9), (3, 2, 4, 3), stride=3, pad=1)


def single_pixels(rng: Rng) -> Inputs:
    """one image, one channel and one filter of 1 by 1, with gaps between the windows"""
    return filtered(rng, (1, 1, 5, 3), (1, 1, 1, 1), stride=2, pad=1)


def many_images(rng: Rng) -> Inputs:
    """a batch of larger images"""
    return filtered(rng, (6, 3, 29, 31), (4, 3, 3, 3), stride=2, pad=1)


# Cases for pooling


def pooled(rng: Rng, *shape: int, size: int, stride: int, low: float = -1.0) -> Inputs:
    """No two entries are near each other, so no window is near a tie."""
    count = int(np.prod(shape))
    levels = (rng.permutation(count) + rng.uniform(0.2, 0.8, count)) / count
    return dict(x=low + 3 * levels.reshape(shape), size=size, stride=stride)


def overlapping(rng: Rng) -> Inputs:
    """windows of size 3 and stride 2"""
    return pooled(rng, 2, 4, 5, 7, size=3, stride=2, low=0.1)


def sliding(rng: Rng) -> Inputs:
    """windows of size 2 and stride 1"""
    return pooled(rng, 3, 2, between(rng, 5, 7), 4, size=2, stride=1, low=0.1)


@case(weight=0.15)
def negative(rng: Rng) -> Inputs:
    """negative values"""
    return pooled(rng, 2, 3, 4, 6, size=2, stride=2, low=-4)


@case(weight=0.15)
def gaps(rng: Rng) -> Inputs:
    """windows that leave gaps, and the last rows and columns unused"""
    return pooled(rng, 1, 2, 7, 9, size=2, stride=3)


@case(weight=0.2, gradcheck=False)
def ties(rng: Rng) -> Inputs:
    """windows whose largest entries tie, as they do after a ReLU"""
    x = np.maximum(rng.integers(-3, 4, (2, 3, 5, 7)), 0).astype(float)
    x[0, 0, :3, :3] = 0
    return dict(x=x, size=3, stride=2)


def many_maps(rng: Rng) -> Inputs:
    """a batch of larger images"""
    return pooled(rng, 6, 4, 25, 27, size=3, stride=2)


def shared_among_ties(dx: Array, inputs: Inputs) -> Inputs:
    """Equal entries of a channel get the mean of their gradients, whichever of them won."""
    x, dx = inputs["x"], np.asarray(dx, float)
    if dx.shape != x.shape:
        return dict(dx=dx)
    levels = np.unique(x, return_inverse=True)[1].reshape(-1, x[0, 0].size)
    keys = levels * len(levels) + np.arange(len(levels))[:, None]
    groups = np.unique(keys.ravel(), return_inverse=True)[1]
    return dict(dx=(np.bincount(groups, dx.ravel()) / np.bincount(groups))[groups].reshape(x.shape))


# Cases for dropout


def dropped(rng: Rng, *shape: int, p: float, training: bool = True) -> Inputs:
    return dict(x=rng.normal(size=shape), p=p, training=training)


def rows(rng: Rng) -> Inputs:
    """a batch of rows"""
    return dropped(rng, 15, 20, p=between(rng, 2, 4) / 10)


def images(rng: Rng) -> Inputs:
    """a batch of images, and a high p"""
    return dropped(rng, 4, 3, 5, 6, p=between(rng, 7, 9) / 10)


@case(weight=0.25)
def not_training(rng: Rng) -> Inputs:
    """training = False"""
    return dropped(rng, 15, 20, p=0.4, training=False)


@case(weight=0.15)
def after_a_relu(rng: Rng) -> Inputs:
    """an x with entries of 0"""
    return dict(x=np.maximum(rng.normal(size=300), 0), p=0.25, training=True)


# Invariants


def both_factors_agree(dx: Array, dw: Array, x: Array, w: Array) -> tuple[Array, Array]:
    """sum(dx * x) = sum(dw * w), since stretching x does just what stretching w does."""
    return np.sum(dx * x), np.sum(dw * w)


def nothing_is_lost(dx: Array, dout: Array) -> tuple[Array, Array]:
    """In each channel of each image, dx and dout have the same sum."""
    return dx.sum(axis=(2, 3)), dout.sum(axis=(2, 3))


# Pictures


def uses_of_each_pixel(
    figure: Any, conv_forward: Callable[..., Any], conv_backward: Callable[..., Any]
) -> None:
    """dx for a filter and a dout of ones: a checkerboard, unless the stride divides the size."""
    for axes, size in zip(figure.subplots(1, 2), (3, 4), strict=True):
        x, w = np.ones((1, 1, 8 + size, 8 + size)), np.ones((1, 1, size, size))
        out, cache = conv_forward(x, w, np.zeros(1), 2, 1)
        axes.imshow(conv_backward(np.ones(out.shape), cache)[0][0, 0], vmin=0, vmax=4)
        axes.set(title=f"size {size}, stride 2", xticks=[], yticks=[])


# Hints for one output or one edge, in the order in which to mend them

COUNT_HINTS = [
    "It is right when the windows fit exactly. How many whole windows fit, when they do not?",
    "Entries that no window covers take no part. Their gradient is 0, but they keep their place.",
]
CONV_HINTS: Hints = {
    "db": [
        "Which entries of out is b[f] added to?",
        "Every image and every position uses it. What does the chain rule do where paths meet?",
    ],
    "dw": [
        "In one entry of out, what does an entry of the filter multiply?",
        "Each window of the padded image adds to dw, weighted by its own entry of dout.",
    ],
    "dx": [
        "Find the gradient of the padded image first, one window at a time.",
        "A pixel may lie in several windows, and every filter reads it.",
        "The padding was no part of x. Where in the padded image does x start?",
    ],
    "no_padding": ["Try your slice by hand with pad = 0. Where does it end?"],
    "rows_left_over": COUNT_HINTS,
}
TIE_HINTS = [
    "Take a window of equal entries. How much gradient does it get, and how much does it hand on?",
    "Choose one winner, or divide the gradient among them.",
]
TEST_HINTS = ["Outside training, the layer does nothing at all. What is its slope then?"]

CONV: Inputs = dict(
    cases=[strided, dense],
    hard=[no_padding, rows_left_over, single_pixels],
    large=many_images,
    forbids=[
        *(f"torch.nn.functional.{name}" for name in ("conv2d", "conv_transpose2d")),
        *(f"torch.{name}" for name in ("nn.Conv2d", "nn.ConvTranspose2d", "convolution")),
        *(
            f"scipy.signal.{name}"
            for name in ("correlate", "correlate2d", "convolve", "convolve2d")
        ),
    ],
)
POOL: Inputs = dict(
    cases=[overlapping, sliding],
    hard=[negative, gaps, ties],
    large=many_maps,
    forbids=["torch.nn.functional.max_pool2d", "torch.nn.MaxPool2d"],
)
DROPOUT: Inputs = dict(
    cases=[rows, images],
    hard=[not_training, after_a_relu],
    forbids=["torch.nn.functional.dropout", "torch.nn.Dropout"],
)
SCALED_AT_TEST = {"x, np.ones_like(x)": "x * (1 - p), 1 - p"}
NO_STRIDE = {"i * stride, j * stride": "i, j"}

assignment = Assignment(
    title="Convolution, pooling and dropout",
    order=15,
    exercises=[
        Forward(
            "conv_forward",
            points=2,
            **CONV,
            hints=[
                "Pad first. Then count the windows that fit, down and across.",
                "Where in the padded image is the corner of window (i, j)?",
                "One entry of out is a window times a filter, summed over the channels and both "
                "axes of the window. The bias joins once.",
            ],
            hints_for={"rows_left_over": COUNT_HINTS[:1]},
        ),
        Backward(
            "conv_backward",
            points=5,
            forward=solution.conv_forward,
            returns=dict(dx=5, dw=4, db=1),
            **CONV,
            invariants=[both_factors_agree],
            hints=[
                "Use the loops of your forward pass. Each entry of out is one small dot product.",
                "In a dot product, each factor's gradient is the other factor, times dout.",
                "Add each window's share into a padded array of zeros, and cut the padding off.",
            ],
            hints_for=CONV_HINTS,
        ),
        Forward(
            "max_pool_forward",
            points=1,
            **POOL,
            hints=[
                "Place the windows as for a convolution with no padding.",
                "Channels stay apart: the maximum is over a window's two axes alone.",
                "The maximum of negative numbers is negative.",
            ],
            hints_for={"gaps": COUNT_HINTS[:1]},
        ),
        Backward(
            "max_pool_backward",
            points=3,
            forward=solution.max_pool_forward,
            returns=["dx"],
            **POOL,
            measure=shared_among_ties,
            legend="Equal entries of a channel are shown with the mean of their gradients.",
            invariants=[nothing_is_lost],
            hints=[
                "Nudge each entry of a window in turn. Which nudges move its maximum, and how far?",
                "Each image and each channel has its own winner.",
                "One entry can win several windows.",
            ],
            hints_for={"ties": TIE_HINTS, "gaps": COUNT_HINTS},
        ),
        RandomForward(
            "dropout_forward",
            points=2,
            returns=dict(out=2, independence=1),
            **DROPOUT,
            hints=[
                "Draw one number from rng for each entry, and compare it with p.",
                "What share of the entries is kept?",
                "An entry's mean is its chance of being kept, times its value when it is kept.",
            ],
            hints_for={"not_training": TEST_HINTS},
        ),
        RandomBackward(
            "dropout_backward",
            points=1,
            forward=solution.dropout_forward,
            returns=["dx"],
            **DROPOUT,
            hints=[
                "Once the draw is made, the layer only multiplies each entry by a fixed number.",
                "The backward pass needs that very draw. Where can you keep it?",
                "A kept entry was scaled, and so is its slope.",
            ],
            hints_for={"not_training": TEST_HINTS},
        ),
    ],
    pictures=[uses_of_each_pixel],
    mistakes=[
        Mistake(
            "filter_flipped",
            "The filter is turned round. Here its top left entry meets the window's top left "
            "entry, going forward and coming back.",
            only_in("conv_forward", {"window, w)": "window, w[:, :, ::-1, ::-1])"}),
            {"j], w)": "j], w[:, :, ::-1, ::-1])"},
            {"return dx, dw,": "return dx, dw[:, :, ::-1, ::-1],"},
            within="conv_backward",
        ),
        Mistake(
            "stride_ignored",
            "Your windows start one entry apart, whatever the stride. Where does window (i, j) "
            "start?",
            only_in(["conv_forward", "max_pool_forward"], NO_STRIDE),
            only_in(["conv_backward", "max_pool_backward"], NO_STRIDE),
        ),
        Mistake(
            "bias_miscounted",
            "The bias is left out, or is added inside a sum. How often does it join one entry of "
            "out?",
            {" + b": ""},
            {" + b": " + b * w.shape[1]"},
            {" + b": " + b * w[0].size"},
            within="conv_forward",
        ),
        Mistake(
            "overwritten",
            "Each window replaces what the ones before it left. Where a value is used by several "
            "windows, what does the chain rule do?",
            {"[place] +=": "[place] ="},
            only_in("conv_backward", {"dw +=": "dw ="}),
            only_in("conv_backward", {"+=": "="}),
            within=["conv_backward", "max_pool_backward"],
            share=0.25,
        ),
        Mistake(
            "padding_kept",
            "dx is cut from the wrong part of the padded gradient. Where in the padded image does "
            "x start?",
            {"pad : pad + H, pad : pad + W": ":H, :W"},
            within="conv_backward",
        ),
        Mistake(
            "empty_without_padding",
            "It fails when pad is 0. A slice that ends at -0 ends at the very start.",
            {"pad : pad + H, pad : pad + W": "pad:-pad, pad:-pad"},
            within="conv_backward",
            exposed_by=[no_padding],
        ),
        Mistake(
            "parameters_averaged",
            "A parameter's gradient is averaged, over the images or the positions. They all use "
            "the same parameter: what does the chain rule do where paths meet?",
            {"dout.sum(": "dout.mean("},
            {"(0, 2, 3))": "(0, 2, 3)) / len(dout)"},
            {"dx, dw,": "dx, dw / len(dout),", "(0, 2, 3))": "(0, 2, 3)) / len(dout)"},
            within="conv_backward",
        ),
        Mistake(
            "maximum_starts_at_zero",
            "It gives 0 where a whole window is negative. What does your maximum start from?",
            {".max(axis=(2, 3))": ".max(axis=(2, 3), initial=0)"},
            within="max_pool_forward",
        ),
        Mistake(
            "spread_over_window",
            "The whole window gets gradient, as it would after a mean. Which entries can move a "
            "maximum?",
            {"shares * dout": "dout"},
            {"shares * dout": "1 / size**2 * dout"},
            within="max_pool_backward",
            share=0,
        ),
        Mistake(
            "one_winner_for_all",
            "One entry wins for several channels or images at once. Each has its own maximum.",
            {"(2, 3), keepdims": "None, keepdims"},
            {"(2, 3), keepdims": "(1, 2, 3), keepdims"},
            within="max_pool_backward",
        ),
        Mistake(
            "ties_counted_twice",
            "Each entry that ties for a maximum gets the whole gradient, so the window hands on "
            "more than it got. Raise them all by a little: how far does the maximum move?",
            {"shares * dout": "winners * dout"},
            within="max_pool_backward",
        ),
        Mistake(
            "p_is_kept",
            "You use p as the chance of being kept. Here it is the chance of being dropped.",
            {">= p": "< p", "(1 - p)": "p"},
            {">= p": "< p"},
            {"(1 - p)": "p"},
            within="dropout_forward",
        ),
        Mistake(
            "not_rescaled",
            "The entries that are kept are not scaled up. On average out must equal x, and the "
            "backward pass needs the same factor.",
            {"kept / (1 - p)": "1.0 * kept"},
            {"kept / (1 - p)": "1.0 * kept", **SCALED_AT_TEST},
            only_in("dropout_backward", {"dout * mask": "dout * (mask > 0)"}),
            within="dropout_forward",
        ),
        Mistake(
            "active_at_test",
            "It drops or scales entries when training is False. The scaling in training is there "
            "so that nothing need be done afterwards.",
            {"not training": "False"},
            SCALED_AT_TEST,
            within="dropout_forward",
        ),
        Mistake(
            "mask_shared",
            "Several entries share one draw. Each entry of each example gets its own.",
            {"random(x.shape)": "random(x.shape[1:] or x.shape)"},
            within="dropout_forward",
        ),
        Mistake(
            "rng_ignored",
            "The draw does not come from rng, so nobody can repeat a run. Use the generator that "
            "you are given.",
            {"rng.random(": "np.random.random("},
            within="dropout_forward",
        ),
        Mistake(
            "same_mask_each_time",
            "Every call drops the same entries. Do you make or seed a generator of your own?",
            {"rng.random(": "np.random.default_rng(1).random("},
            within="dropout_forward",
        ),
        Mistake(
            "mask_redrawn",
            "The backward pass drops other entries than the forward pass did. Which entries took "
            "part in the loss?",
            {"dout * mask": "dout * np.random.permutation(mask.ravel()).reshape(mask.shape)"},
            within="dropout_backward",
            share=0,
        ),
        Mistake(
            "mask_forgotten",
            "The gradient goes through unchanged. Can a dropped entry move the loss?",
            {"dout * mask": "dout"},
            within="dropout_backward",
            share=0,
        ),
        Mistake(
            "zeros_taken_for_dropped",
            "An entry of x that is 0 gets no gradient, even when it is kept. Can the output tell "
            "you which entries were dropped?",
            {"x * mask, mask": "x * mask, (x * mask != 0) / (1 - p)"},
            within="dropout_forward",
        ),
    ],
)
