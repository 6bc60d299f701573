from types import SimpleNamespace

import numpy as np
from lesson import Lesson

lesson = Lesson("convolution")
CANNOT_SHOW = {
    "bias_miscounted": "With one channel, a bias for each channel is one bias.",
    "empty_without_padding": "It needs pad = 0, which hides where x lies in the padded image.",
    "parameters_averaged": "A mean over the images needs two images.",
    "one_winner_for_all": "It needs two channels.",
}


def image(rows):
    return np.array(rows, float)[None, None]


def convolution(answer):
    x, w = image([[1, 2, 0], [-1, 3, 1], [2, 0, -2]]), image([[1, 0, -1], [2, 1, 0], [0, -1, 3]])
    b, stride, pad, dout = np.ones(1), 2, 1, image([[1, 2], [-1, 3]])
    out, cache = answer.conv_forward(x, w, b, stride, pad)
    dx, dw, db = answer.conv_backward(dout, cache)
    padded, moved, nudge = np.pad(x[0, 0], pad), x.copy(), 0.001
    moved[0, 0, 1, 1] += nudge
    change = (dout * (answer.conv_forward(moved, w, b, stride, pad)[0] - out)).sum()
    met = w[0, 0, ::-2, ::-2]  # by the middle pixel, in each window
    return [
        [stride, pad, b, x, w, padded],
        [(padded[:3, :3] * w[0, 0])[1:, 1:], out[0, 0, 0, 0], out, dout],
        [x[0, 0, 1, 1], met, dout * met, dx[0, 0, 1, 1]],
        [padded[1::2, 1::2], dout * padded[1::2, 1::2], dw[0, 0, 1, 1]],
        [dx, dw, db],
        [x[0, 0, 1, 1], moved[0, 0, 1, 1], change, change / nudge],
    ]


def pooling(answer):
    x, dout = image([[-3, -1, 4], [-2, -4, 5], [2, 2, 0]]), image([[1, 2], [6, 3]])
    out, cache = answer.max_pool_forward(x, 2, 1)
    dx = answer.max_pool_backward(dout, cache)
    return [2, 1, x, out, dout, dx, x[0, 0, 1, 2], dx[0, 0, 1, 2], dout[0, 0, 1, 0]]


def dropout(answer):
    x, dout = np.array([[2.0, 0, -4], [4, 8, 1]]), np.array([[1.0, 4, 2], [3, -2, 8]])
    p, draws = 0.2, np.array([[0.9, 0.6, 0.1], [0.15, 0.4, 0.7]])
    rng = SimpleNamespace(random=lambda shape: np.resize(draws, shape))
    np.random.seed(0)  # for the mistakes that draw from elsewhere
    out, cache = answer.dropout_forward(x, p, True, rng)
    as_it_is = answer.dropout_forward(x, p, False, rng)[0]
    return [p, x, draws, out, dout, answer.dropout_backward(dout, cache), as_it_is]


def worked(answer):
    return [convolution(answer), pooling(answer), dropout(answer)]


def test_worked_example():
    lesson.check_numbers(worked)


def test_mistakes_give_other_numbers():
    assert lesson.unseen_mistakes(worked) == set(CANNOT_SHOW)


def test_experiment():
    found = lesson.run_experiment()
    assert found.reach == {depth: 2 * depth + 1 for depth in (1, 4, 16)}
    assert np.isclose(found.spread[4] / found.spread[1], 2)
    assert np.isclose(found.spread[16] / found.spread[4], 2)
