import numpy as np
from lesson import Lesson

lesson = Lesson("autograd_engine")
CANNOT_SHOW = {
    "whole_transpose": "It needs a stack of matrices.",
    "listed_when_met": "Each form shows for only one order of the two parents of p.",
    "recursion": "It needs a graph that is a thousand tensors deep.",
    "share_changed": "It needs a rule that gives one array to two parents.",
}


def forward(answer, first_weight=3.0):
    leaves = [[1, 1], [2, 3]], [[first_weight], [-1]], [1, -4], [3, -1]
    x, W, b, c = map(answer.Tensor, leaves)
    m = x @ W
    z = m + b
    p = m * z
    s = p.sum(axis=1)
    q = s * c
    return (x, W, b, c), (m, z, p, s, q, q.sum())


def worked(answer):
    (x, W, b, c), (m, z, p, s, q, loss) = forward(answer)
    seed = np.ones(())
    (dq,) = loss.rule(seed)
    ds, dc = q.rule(dq)
    (dp,) = s.rule(ds)
    short_way, dz = p.rule(dp)
    long_way, db = z.rule(dz)
    dm = short_way + long_way
    after = []
    for _ in range(2):
        loss.backward()
        after.append(W.grad.copy())
    nudge = 0.0001
    change = forward(answer, 3 + nudge)[1][-1].data - loss.data

    start, point, target, lr = ([[0.5]], [0], [[1]], [0]), 2, 1.5, 0.1
    params, data = [*map(answer.Tensor, start)], [*map(answer.Tensor, ([[point]], [[target]]))]
    return [
        [tensor.data for tensor in (x, W, b, c, m, z, p, s, q, loss)],
        [len(answer.topological_order(loss)), seed],
        [seed, dq, dq, ds, dc, ds, dp, dp, dz, short_way, dz, long_way, db, dm, m.rule(dm)],
        [dp * z.data, short_way, after],
        [3, 3 + nudge, change, change / nudge],
        [start, point, target, lr, [answer.train_step(params, *data, lr) for _ in range(3)]],
    ]


def test_worked_example():
    lesson.check_numbers(worked)


def test_mistakes_give_other_numbers():
    assert lesson.unseen_mistakes(worked) == set(CANNOT_SHOW)


def test_experiment():
    run = lesson.run_experiment()
    assert run.start.grad == 2**50 and "51 tensors" in run.printed
    assert run.final[8] < 0.02 < run.final[1] / 2
    assert run.printed.count(f"hidden: {run.size} tensors") == 2
