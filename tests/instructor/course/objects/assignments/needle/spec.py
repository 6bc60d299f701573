from grader.spec import Assignment, Backward, Function


def powers(rng):
    """an array and a power"""
    return dict(a=rng.normal(size=(2, 3)), exponent=int(rng.integers(3, 6)))


def through(MatMul, Tensor, a, b, dy):
    node = MatMul()(Tensor(a), Tensor(b))
    return [grad.array for grad in node.op.gradient(Tensor(dy), node)]


assignment = Assignment(
    "Needle",
    [
        Backward(
            "MatMul", forward=lambda a, b: a @ b, shapes=dict(a="n d", b="d m"), harness=through
        ),
        Function("Power.compute", cases=[powers]),
        Backward("Square.backward", forward=lambda a: a * a, shapes=dict(a="n")),
    ],
)
