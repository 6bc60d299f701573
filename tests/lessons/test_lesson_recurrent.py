import numpy as np
from lesson import Lesson

lesson = Lesson("recurrent")
CANNOT_SHOW = {"bias_averaged": "A mean over the batch needs two sequences."}


def plain(answer):
    x, h0, b = np.array([[[1.0], [-2]]]), np.array([[0.5, -1]]), np.array([0, 0.5])
    Wx, Wh = np.array([[0.5, -0.5]]), np.array([[1, 0.5], [0, -0.5]])
    dh = np.array([[[1, 0], [2, 1.0]]])
    h, cache = answer.rnn_forward(x, h0, Wx, Wh, b)
    dx, dh0, dWx, dWh, db = answer.rnn_backward(dh.copy(), cache)

    before = np.vstack([h0, h[0, :1]])
    a, slope = x[0] @ Wx + before @ Wh + b, 1 - h[0] ** 2
    later = np.array([dh[0, 1] * slope[1] @ Wh.T, [0, 0]])
    da = (dh[0] + later) * slope
    nudge = 0.001
    change = (dh * (answer.rnn_forward(x, h0 + [nudge, 0], Wx, Wh, b)[0] - h)).sum()
    return [
        [h0, Wx, b, Wh],
        [x, before, a, h],
        [dh[0, ::-1], later[::-1], (dh[0] + later)[::-1], slope[::-1], da[::-1], dx[0, ::-1]],
        [later[0], dh0, (x[0] * da)[::-1]],
        [dWx, db, dWh],
        [h0[0, 0], h0[0, 0] + nudge, change, change / nudge, dh0[0, 0]],
    ]


def lstm(answer):
    x, prev_h, prev_c, dnext_h, dnext_c = (np.array([[v]]) for v in (2.0, 0.5, 1.5, 2.0, 1.0))
    Wx, Wh = np.array([[0.5, 1, -0.5, 0]]), np.array([[-2, 0, 1, 2.0]])
    b = np.zeros(4)
    next_h, next_c, cache = answer.lstm_step_forward(x, prev_h, prev_c, Wx, Wh, b)
    dx, dprev_h, dprev_c, dWx, dWh, db = answer.lstm_step_backward(dnext_h, dnext_c, cache)

    (a,) = x @ Wx + prev_h @ Wh
    i, f, g, o = gates = np.where([0, 0, 1, 0], np.tanh(a), 1 / (1 + np.exp(-a)))
    squashed = np.tanh(next_c)
    through_h = dnext_h * o * (1 - squashed**2)
    dc = dnext_c + through_h
    dgates = [dc * g, dc * prev_c, dc * i, dnext_h * squashed]
    return [
        [x, prev_h, prev_c, 0, dnext_h, dnext_c],
        [Wx, Wh, a, gates, dgates, db, dWx, dWh],
        [f * prev_c, i * g, next_c, squashed, next_h],
        [through_h, dc, dprev_c, dx, dprev_h],
    ]


def worked(answer):
    return [plain(answer), lstm(answer)]


def test_worked_example():
    lesson.check_numbers(worked)


def test_mistakes_give_other_numbers():
    assert lesson.unseen_mistakes(worked) == set(CANNOT_SHOW)


def test_experiment():
    kept = lesson.run_experiment().kept
    assert kept["plain, gain 0.5"][-1] < 1e-15 and kept["plain, gain 1"][-1] < 1e-4
    assert kept["plain, gain 4"][-1] > 100
    assert kept["LSTM, forget bias 0"][-1] < 1e-4
    assert 0.1 < kept["LSTM, forget bias 4"][-1] < 10
