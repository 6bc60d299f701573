from grader.spec import Assignment, Function, Mistake


def numbers(rng):
    """two numbers"""
    return dict(a=rng.uniform(0.3, 0.9), b=rng.uniform(1.2, 2))


def product(Value, a, b):
    a, b = Value(a), Value(b)
    (a * b * a * b * b).backward()
    return a.grad, b.grad


def squashed(Value, a, b):
    a = Value(a)
    ((a * b) * a.tanh()).backward()
    return a.grad


def reused(Value, a, b):
    a = Value(a)
    u = a * b
    (u * u).backward()
    return a.grad


assignment = Assignment(
    "Micrograd",
    [
        Function("Value.__mul__", returns=["da", "db"], cases=[numbers], harness=product),
        Function("Value.tanh", returns=["da"], cases=[numbers], harness=squashed),
        Function("Value.backward", returns=["da"], cases=[numbers], harness=reused),
    ],
    mistakes=[
        Mistake("no_square", "Look at the slope again.", {"**2": ""}, within="Value.tanh"),
    ],
)
