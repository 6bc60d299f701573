from grader.spec import Assignment, Backward, Function, Mistake


def early(rng):
    """an early step"""
    return dict(step=int(rng.integers(2, 50)), steps=int(rng.integers(100, 200)))


assignment = Assignment(
    "Decorated",
    [
        Backward("cube_backward", points=10 / 3, forward=lambda x: x**3, shapes=dict(x="n")),
        Function("warm_up", cases=[early]),
    ],
    mistakes=[
        Mistake("no_dy", "What became of dy?", {" * dy": ""}, within="cube_backward"),
        Mistake("from_zero", "The first step must move.", {"+ 1": ""}, within="warm_up"),
    ],
)
