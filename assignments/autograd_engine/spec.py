from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from grader.spec import (
    Array,
    Assignment,
    Function,
    Inputs,
    Mistake,
    Rng,
    away_from_one,
    between,
    case,
    sizes,
)

Shape = tuple[int, ...]
Graph = list[list[int]]  # for each tensor, the positions of its parents; the last is the root
TOO_DEEP = 1100  # Python allows 1,000 nested calls
MOST_CALLS = 100  # of one rule

# Cases for broadcasting


def spread(rng: Rng, shape: Shape, to: Shape) -> Inputs:
    return dict(grad=rng.normal(size=to), original=np.zeros(shape))


def its_shape(original: Array) -> Inputs:
    return dict(shape=np.shape(original))


def new_axis(rng: Rng) -> Inputs:
    """a row that was repeated"""
    n, d = sizes(rng, 2)
    return spread(rng, (d,), (n, d))


def stretched_axis(rng: Rng) -> Inputs:
    """a column that was repeated"""
    n, d = sizes(rng, 2)
    return spread(rng, (n, 1), (n, d))


def many_axes(rng: Rng) -> Inputs:
    """two new axes and two stretched ones, all of one size"""
    return spread(rng, (1, 2, 1), (2, 2, 2, 2, 2))


def to_a_number(rng: Rng) -> Inputs:
    """a single number, whose shape is ()"""
    return spread(rng, (), tuple(sizes(rng, 2)))


def not_broadcast(rng: Rng) -> Inputs:
    """equal shapes, with an axis of size 1"""
    return spread(rng, (4, 1), (4, 1))


def same_total(result: Array, grad: Array) -> tuple[float, float]:
    """The entries of the result add up to those of grad."""
    return result.sum(), grad.sum()


# Cases for the operations


def pair(rng: Rng, a: Shape, b: Shape, y: Shape) -> Inputs:
    return dict(a=away_from_one(rng, *a), b=rng.normal(size=b), dy=rng.normal(size=y))


def equal_shapes(rng: Rng) -> Inputs:
    """two matrices of one shape"""
    shape = tuple(sizes(rng, 2))
    return pair(rng, shape, shape, shape)


def bias(rng: Rng) -> Inputs:
    """a matrix and a row"""
    n, d = sizes(rng, 2)
    return pair(rng, (n, d), (d,), (n, d))


def both_broadcast(rng: Rng) -> Inputs:
    """a column and a stack of rows, which are both broadcast"""
    k, n, d = sizes(rng, 3, low=2)
    return pair(rng, (n, 1), (k, 1, d), (k, n, d))


def matrices(rng: Rng) -> Inputs:
    """two matrices"""
    n, d, m = sizes(rng, 3)
    return pair(rng, (n, d), (d, m), (n, m))


def stack_first(rng: Rng) -> Inputs:
    """a stack of matrices times one matrix"""
    k, n, d, m = sizes(rng, 4, low=2)
    return pair(rng, (k, n, d), (d, m), (k, n, m))


def stack_second(rng: Rng) -> Inputs:
    """one matrix times a stack of matrices"""
    k, n, d, m = sizes(rng, 4, low=2)
    return pair(rng, (n, d), (k, d, m), (k, n, m))


def summed(rng: Rng, rank: int, axis: int | None) -> Inputs:
    a = rng.normal(size=sizes(rng, rank, low=2))
    return dict(a=a, axis=axis, dy=away_from_one(rng, *a.sum(axis).shape))


def all_entries(rng: Rng) -> Inputs:
    """the sum of all entries"""
    return summed(rng, 2, None)


def first_axis(rng: Rng) -> Inputs:
    """a sum along axis 0"""
    return summed(rng, 2, 0)


@case(weight=0.25)
def middle_axis(rng: Rng) -> Inputs:
    """a sum along the middle one of three axes"""
    return summed(rng, 3, 1)


@case(weight=0.15)
def last_axis(rng: Rng) -> Inputs:
    """a sum along axis -1"""
    return summed(rng, 3, -1)


# Cases for the graph


def on(rng: Rng, graph: Graph, **options: Any) -> Inputs:
    return dict(graph=graph, values=away_from_one(rng, len(graph), 2), **options)


def tree(rng: Rng) -> Inputs:
    """a graph in which each tensor is used once"""
    return on(rng, [[], [], [], [0, 1], [2], [4, 3]])


def forks(rng: Rng) -> Inputs:
    """a graph with tensors that are used twice, by a short way and by a long one"""
    graph = [[], [], [0, 1], [2], [2, 3], [3], [4], [6, 4]]  # nothing uses tensor 5
    for last in range(7, between(rng, 8, 10)):
        graph.append([last, int(rng.choice([0, 1]))])
    return on(rng, graph)


@case(weight=0.15)
def ladder(rng: Rng) -> Inputs:
    """eight steps that each use one tensor twice, as in x + x"""
    return on(rng, [[], *([step, step] for step in range(8))])


@case(weight=0.3)
def deep_chain(rng: Rng) -> Inputs:
    """a chain that is too deep for recursion"""
    return dict(tree(rng), depth=TOO_DEEP)


@case(weight=0.05)
def lone_leaf(rng: Rng) -> Inputs:
    """a root that is a leaf"""
    return on(rng, [[]])


@case(weight=0.15)
def shared_array(rng: Rng) -> Inputs:
    """rules that give the very same array to two parents"""
    return on(rng, [[], [], [0, 1], [0, 1], [2, 3]], copies=False)


@case(weight=0.15)
def two_passes(rng: Rng) -> Inputs:
    """a second call of backward"""
    return dict(tree(rng), passes=2)


# Cases for training


def network(rng: Rng, d: int, hidden: int, k: int) -> list[Array]:
    return [rng.normal(size=shape) / 2 for shape in ((d, hidden), (hidden,), (hidden, k), (k,))]


def three_steps(rng: Rng) -> Inputs:
    """three steps on random data"""
    n, d, hidden, k = sizes(rng, 4, low=2)
    x, y, lr = rng.normal(size=(n, d)), rng.normal(size=(n, k)), rng.uniform(0.02, 0.05)
    return dict(start=network(rng, d, hidden, k), x=x, y=y, lr=lr, steps=3)


def wave(rng: Rng) -> Inputs:
    """100 steps that fit a wave"""
    x = rng.uniform(-3, 3, (40, 1))
    return dict(start=network(rng, 1, 8, 1), x=x, y=np.sin(x), lr=0.05, steps=100)


# Harnesses. An operation is checked through its own rule, and the graph on rules of ours.


def value_and_shares(out: Any, dy: Array, *inputs: Any) -> tuple[Any, ...]:
    if getattr(out, "rule", None) is None:
        raise ValueError("it should return a Tensor that has parents and a rule")
    shares = out.rule(dy)
    if not isinstance(shares, tuple | list) or len(shares) != len(out.parents):
        raise ValueError("the rule should return a tuple, with one array for each of the parents")
    by_parent = dict(zip(map(id, out.parents), shares, strict=True))
    return out.data, *(by_parent.get(id(tensor)) for tensor in inputs)


def adding(Tensor: Any, a: Any, b: Any, dy: Array) -> Any:
    a, b = Tensor(a), Tensor(b)
    return value_and_shares(a + b, dy, a, b)


def multiplying(Tensor: Any, a: Any, b: Any, dy: Array) -> Any:
    a, b = Tensor(a), Tensor(b)
    return value_and_shares(a * b, dy, a, b)


def matrix_multiplying(Tensor: Any, a: Any, b: Any, dy: Array) -> Any:
    a, b = Tensor(a), Tensor(b)
    return value_and_shares(a @ b, dy, a, b)


def summing(Tensor: Any, a: Any, axis: int | None, dy: Array) -> Any:
    a = Tensor(a)
    return value_and_shares(a.sum(axis), dy, a)


def joined(Tensor: Any, parents: list[Any], gain: Any, copies: bool = True) -> Any:
    """gain times the sum of the parents."""
    calls: list[None] = []

    def rule(dy: Any) -> tuple[Any, ...]:
        calls.append(None)
        if len(calls) > MOST_CALLS:
            raise ValueError("a rule is called once for each path to it, and not once in all")
        share = gain * dy
        return tuple(1 * share if copies else share for _ in parents)

    return Tensor(gain * sum(parent.data for parent in parents), tuple(parents), rule)


def built(Tensor: Any, graph: Graph, values: Array, depth: int, copies: bool = True) -> list[Any]:
    """A leaf holds its row of values, and any other tensor has its row as its gain."""
    nodes: list[Any] = []
    for positions, row in zip(graph, values, strict=True):
        parents = [nodes[position] for position in positions]
        nodes.append(joined(Tensor, parents, row, copies) if parents else Tensor(row))
    for _ in range(depth):
        nodes.append(Tensor(nodes[-1].data, (nodes[-1],), lambda dy: (dy,)))
    return nodes


def ordering(order: Any, Tensor: Any, graph: Graph, values: Array, depth: int = 0) -> Any:
    """Any right order gives the same two outputs."""
    nodes = built(Tensor, graph, values, depth)
    listed = order(nodes[-1])
    if not isinstance(listed, list | tuple) or not all(isinstance(n, Tensor) for n in listed):
        raise ValueError("it should return a list of tensors")
    ids = [id(node) for node in listed]
    place = {key: position for position, key in reversed(list(enumerate(ids)))}
    pairs = [(id(parent), id(node)) for node in (nodes[-1], *listed) for parent in node.parents]
    # A pair with a tensor that is not listed points neither way.
    ways = {np.sign(place[b] - place[a]) if a in place and b in place else 0 for a, b in pairs}
    direction = 0 if len(ways) > 1 else max(ways, default=1)
    times = Counter(ids)
    return [min(2, times[id(node)]) for node in nodes], direction


@contextmanager
def in_a_right_order(Tensor: Any, nodes: list[Any]) -> Iterator[None]:
    """A wrong order is charged once. So here the order of making takes its place."""
    scope: Any = getattr(Tensor.backward, "__globals__", {})
    own, used = scope.get("topological_order"), {id(nodes[-1])}
    for node in reversed(nodes):
        used.update(map(id, node.parents) if id(node) in used else ())

    def order(root: Any, *more: Any) -> Any:
        if root is not nodes[-1]:  # it is calling itself
            return own(root, *more)
        right = [node for node in nodes if id(node) in used]
        with suppress(Exception):  # their backward may count on its having the root first
            return right[::-1] if next(iter(own(root, *more))) is root else right
        return right

    scope["topological_order"] = order
    try:
        yield
    finally:
        scope["topological_order"] = own


def going_back(
    Tensor: Any, graph: Graph, values: Array, depth: int = 0, copies: bool = True, passes: int = 1
) -> Any:
    nodes = built(Tensor, graph, values, depth, copies)
    last = nodes[-1]
    loss = Tensor(last.data.sum(), (last,), lambda dy: (dy + 0 * last.data,))
    with in_a_right_order(Tensor, [*nodes, loss]):
        for _ in range(passes):
            loss.backward()
    return [node.grad for node in nodes if not node.parents]


def training(
    step: Any, Tensor: Any, start: list[Array], x: Array, y: Array, lr: float, steps: int
) -> Any:
    params = [Tensor(1 * array) for array in start]
    losses = [step(params, Tensor(x), Tensor(y), lr) for _ in range(steps)]
    moves = [np.ravel(param.data - array) for param, array in zip(params, start, strict=True)]
    return [loss.data if isinstance(loss, Tensor) else loss for loss in losses], np.hstack(moves)


def learning(figure: Any, Tensor: Any, train_step: Callable[..., float]) -> None:
    """A network learns a wave, on your engine"""
    x, (fit, curve) = np.linspace(-3, 3, 40)[:, None], figure.subplots(1, 2)
    params = [Tensor(array) for array in network(np.random.default_rng(0), 1, 8, 1)]
    losses: list[Any] = []
    fit.plot(x, np.sin(x), ".", color="0.5", label="targets")
    for steps in (10, 100, 400):
        while len(losses) < steps:
            loss = train_step(params, Tensor(x), Tensor(np.sin(x)), 0.05)
            losses.append(loss.data if isinstance(loss, Tensor) else loss)
        W1, b1, W2, b2 = (np.asarray(param.data) for param in params)
        fit.plot(x, np.tanh(x @ W1 + b1) @ W2 + b2, label=f"after {steps} steps")
    fit.set(xlabel="x", ylabel="y")
    fit.legend()
    curve.semilogy(losses)
    curve.set(xlabel="step", ylabel="loss")


PARTS = dict(y=1, da=2, db=2)
OF_AN_OPERATION = "y is the new tensor's data, and the rest is what its rule returns for dy."
GRAPH = "graph[i] lists the parents of tensor i, and the last tensor is the root."

assignment = Assignment(
    title="An autograd engine",
    order=14,
    pictures=[learning],
    exercises=[
        Function(
            "unbroadcast",
            points=1.5,
            cases=[new_axis, stretched_axis],
            hard=[many_axes, to_a_number, not_broadcast],
            derive=its_shape,
            invariants=[same_total],
            hints=[
                "Broadcasting uses one entry in many places. What do the paths from them do?",
                "Line the two shapes up from the right. Some axes are new, and some had size 1.",
                "The new axes are in front, and must go. Those of size 1 must stay, at size 1.",
            ],
        ),
        Function(
            "Tensor.__add__",
            returns=PARTS,
            cases=[equal_shapes],
            hard=[bias, both_broadcast],
            harness=adding,
            legend=OF_AN_OPERATION,
            hints=[
                "Follow tanh: work out the value, define a rule, and return a new Tensor.",
                "There are two parents, so the rule returns two arrays. What is a sum's slope?",
                "dy has the shape of the sum, which may be bigger than either parent's.",
            ],
        ),
        Function(
            "Tensor.__mul__",
            returns=PARTS,
            cases=[equal_shapes],
            hard=[bias, both_broadcast],
            harness=multiplying,
            legend=OF_AN_OPERATION,
            hints=[
                "If one factor grows by 1, by how much does the product grow?",
                "A rule works on arrays, so take `data` from each tensor.",
                "Multiply while everything has the product's shape, and undo the broadcast last.",
            ],
        ),
        Function(
            "Tensor.__matmul__",
            returns=PARTS,
            cases=[matrices],
            hard=[stack_first, stack_second],
            harness=matrix_multiplying,
            legend=OF_AN_OPERATION,
            hints=[
                "Start with two matrices. Only one product of dy with b has the shape of a.",
                "In a stack, only the last two axes are a matrix. `.T` turns all of them round.",
                "A matrix that meets a whole stack has been broadcast.",
            ],
        ),
        Function(
            "Tensor.sum",
            returns=dict(y=1, da=4),
            cases=[all_entries, first_axis],
            hard=[middle_axis, last_axis],
            harness=summing,
            legend=OF_AN_OPERATION,
            hints=[
                "Each entry goes into one total. What is that total's slope against it?",
                "The share has the shape of the parent, so dy has to be repeated.",
                "NumPy lines shapes up from the right. Put the dropped axis back first, at size 1.",
            ],
        ),
        Function(
            "topological_order",
            points=2,
            returns=dict(times_listed=1, direction=2),
            cases=[tree, forks],
            hard=[ladder, deep_chain, lone_leaf],
            harness=ordering,
            legend=f"{GRAPH} times_listed counts up to 2. direction is 1 if every tensor comes "
            "after its parents, -1 if every one comes before them, and otherwise 0.",
            hints=[
                "A tensor may be listed only when all its parents are. Write that with recursion "
                "first, and keep a set of the tensors that you have seen.",
                "Recursion stops at about 1,000 calls. Keep your own stack, in a list.",
                "Meet each tensor twice: once to put its parents on the stack, and once more, "
                "from beneath them, to list it.",
            ],
        ),
        Function(
            "Tensor.backward",
            points=3,
            returns=["grads"],
            cases=[tree, forks],
            hard=[ladder, shared_array, two_passes, deep_chain],
            harness=going_back,
            legend=f"{GRAPH} grads has a row for each leaf. Any other tensor is its row of values "
            "times the sum of its parents, and the loss is the sum of the root's entries.",
            hints=[
                "What is the slope of the loss against itself? Start there, and go through the "
                "order from its end.",
                "Pair each parent with its share from the rule. A parent may have had one already.",
                "Keep this pass's gradients in a new dict, and touch `grad` only in leaves.",
            ],
        ),
        Function(
            "train_step",
            points=1.5,
            returns=dict(losses=1, moves=2),
            cases=[three_steps],
            large=wave,
            harness=training,
            legend="losses[i] is what call i + 1 returned. moves is how far all the parameters "
            "have moved in the end.",
            hints=[
                "Build the loss, go back from it, and then move each parameter downhill.",
                "Move `data` itself. Arithmetic on the tensors would only make new ones.",
                "If the first two losses are right and the third is not, look at what is still in "
                "`grad` when the second step begins.",
            ],
        ),
    ],
    mistakes=[
        Mistake(
            "copies_averaged",
            "The copies' gradients are averaged. Each copy is a path from the same entry: what "
            "does the chain rule do where paths meet?",
            {".sum(": ".mean("},
            within="unbroadcast",
        ),
        Mistake(
            "own_factor",
            "Each factor's share is worked out from that factor itself. If a grows by 1, by how "
            "much does a * b grow?",
            {"(dy * b, a": "(dy * a, a", "(dy * a, b": "(dy * b, b"},
            within="Tensor.__mul__",
        ),
        Mistake(
            "dy_forgotten",
            "The rule gives the operation's own slope, and leaves out dy. The loss lies further "
            "on, and dy is all that the rule knows of the way there.",
            {"dy * b": "0 * dy + b", "dy * a": "0 * dy + a"},
            within="Tensor.__mul__",
            share=0.25,
        ),
        Mistake(
            "whole_transpose",
            "It is right for matrices, and fails on a stack. Which axes of a stack make up each "
            "matrix, and which does your transpose turn round?",
            {".swapaxes(-1, -2)": ".T"},
            within="Tensor.__matmul__",
            exposed_by=[stack_first],
        ),
        Mistake(
            "total_shared_out",
            "dy is divided among the entries, as for a mean. If one entry grows by 1, by how much "
            "does the sum grow?",
            {"np.ones_like(a)": "np.ones_like(a) * np.size(dy) / a.size"},
            within="Tensor.sum",
        ),
        Mistake(
            "axis_not_restored",
            "dy lines up with the parent only when the first axis was summed. Which axis has dy "
            "lost, and from which end does NumPy line shapes up?",
            {"np.expand_dims(dy, axis)": "dy"},
            within="Tensor.sum",
            exposed_by=[middle_axis],
        ),
        Mistake(
            "root_first",
            "The order is back to front. The root is made last, so it is listed last.",
            {"return order": "return order[::-1]"},
            within="topological_order",
        ),
        Mistake(
            "listed_again",
            "A tensor is listed once for each path that leads to it. How can you tell that you "
            "have met it before?",
            {"seen.add(node)": "pass"},
            within="topological_order",
        ),
        Mistake(
            "listed_when_met",
            "A tensor's place is settled when it is first met. Where a short way and a long way "
            "lead to it, that is too soon: what if the other way still needs it?",
            {"stack.append((node, True))": "order.insert(0, node)"},
            {"in node.parents)": "in node.parents if (parent, False) not in stack)"},
            within="topological_order",
            share=0.25,
        ),
        Mistake(
            "recursion",
            "It fails on a deep graph. Python allows about 1,000 nested calls, and a long "
            "sequence makes a deeper graph than that. Keep the tensors that are waiting in a list.",
            {
                "stack = [(root, False)]": "def visit(node):\n    if node not in seen:\n"
                "        seen.add(node), [*map(visit, node.parents)], order.append(node)\n"
                "stack = visit(root)"
            },
            within="topological_order",
            exposed_by=[deep_chain],
        ),
        Mistake(
            "seeded_with_loss",
            "The pass starts from the loss's value. It should start from the slope of the loss "
            "against itself.",
            {"np.ones_like(self.data)": "self.data"},
            within="Tensor.backward",
        ),
        Mistake(
            "one_path",
            "It is right only while each tensor is used once. Every use sends back a share. Do "
            "they all add up, before that tensor's own rule is called?",
            {"grads.get(parent, 0) + share": "share"},
            within="Tensor.backward",
            exposed_by=[forks],
            share=0.25,
        ),
        Mistake(
            "share_changed",
            "A rule may give the very same array to two parents. If you keep it and later add to "
            "it in place, whose gradient changes too?",
            {
                "grads[parent] = grads.get(parent, 0) + share": "if parent in grads:\n"
                "    grads[parent] += share\ngrads.setdefault(parent, share)"
            },
            within="Tensor.backward",
            exposed_by=[shared_array],
        ),
        Mistake(
            "leaf_overwritten",
            "A second pass replaces what is in a leaf's grad. It should add to it.",
            {"node.grad + dy": "dy"},
            within="Tensor.backward",
        ),
        Mistake(
            "stale_gradients",
            "A second pass sends the first one's gradients back again, since the tensors on the "
            "way still hold them. Only leaves should remember.",
            {"node.rule(dy)": "node.rule(dy if node is self else node.grad.__iadd__(dy))"},
            within="Tensor.backward",
        ),
        Mistake(
            "not_cleared",
            "Each step also uses the gradients of all the steps before it. backward adds to grad: "
            "what must happen between two steps?",
            {"param.grad = np.zeros_like(param.data)": "pass"},
            within="train_step",
        ),
        Mistake(
            "uphill",
            "The parameters move along the gradient, which is the way in which the loss rises.",
            {"- lr": "+ lr"},
            within="train_step",
        ),
        Mistake(
            "loss_after_step",
            "The loss that is returned is that of the new parameters. Return the one that you "
            "went back from.",
            {"float(loss.data)": "float(squared_error(params, x, y).data)"},
            within="train_step",
        ),
    ],
)
