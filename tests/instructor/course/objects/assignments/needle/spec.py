from grader.spec import Assignment, Backward, Function, load_solution

solution = load_solution(__file__)
LAYER = dict(x="n d", W="d m")


def powers(rng):
    """an array and a power"""
    return dict(a=rng.normal(size=(2, 3)), exponent=int(rng.integers(3, 6)))


def through(MatMul, a, b, dy):
    Tensor = solution.Tensor
    node = MatMul()(Tensor(a), Tensor(b))
    return [grad.array for grad in node.op.gradient(Tensor(dy), node)]


assignment = Assignment(
    "Needle",
    [
        Backward(
            "MatMul",
            forward=solution.MatMul.compute,
            shapes=dict(a="n d", b="d m"),
            harness=through,
        ),
        Function("Power.compute", cases=[powers]),
        Backward("Square.backward", forward=lambda a: a * a, shapes=dict(a="n")),
        Function("Linear.forward", shapes=LAYER),
        Backward("Linear.backward", forward=solution.Linear.forward, shapes=LAYER),
    ],
)
