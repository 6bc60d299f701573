from typing import Any

from matplotlib.figure import Figure

from figures.drawing import GOLD, GREEN, Graph, solution_of

# Each tensor's label, shape, role and place.
NODES = dict(
    x=("$x$", "(n, d)", "input", 0.65, 1.7),
    W=("$W$", "(d, 1)", "parameter", 0.65, 0.35),
    m=("$m = x$ @ $W$", "(n, 1)", "step", 2.1, 1.0),
    b=("$b$", "(k,)", "parameter", 2.1, 2.3),
    z=("$z = m + b$", "(n, k)", "step", 3.5, 2.3),
    p=(r"$p = m \odot z$", "(n, k)", "step", 4.6, 1.0),
    s=("$s$ = row sums", "(n,)", "step", 6.15, 1.0),
    c=("$c$", "(n,)", "input", 5.6, 2.3),
    q=(r"$q = s \odot c$", "(n,)", "step", 7.0, 2.3),
    loss=("loss = sum", "()", "output", 7.85, 1.0),
)


def _with_edges(g: Graph) -> Figure:
    g.chain("x", "m")
    g.chain("W", "m")
    g.chain("b", "z")
    g.chain("c", "q")
    g.chain("p", "s", "q", "loss")
    g.edge("m", "p", "the short way", colour=GREEN)
    g.edge("m", "z", colour=GOLD)
    g.edge("z", "p", colour=GOLD)
    return g.figure


def graph() -> Figure:
    g = Graph(8.6, 2.8)
    for name, (label, shape, role, x, y) in NODES.items():
        g.node(name, x, y + 0.05, label, shape=shape, role=role)
    g.note(3.4, 1.6, "the long way", GOLD)
    return _with_edges(g)


def worked() -> Figure:
    engine = solution_of("autograd_engine")
    x, W, b, c = map(engine.Tensor, ([[1, 1], [2, 3]], [[3], [-1]], [1, -4], [3, -1]))
    m = x @ W
    z = m + b
    p = m * z
    s = p.sum(axis=1)
    q = s * c
    tensors = dict(x=x, W=W, m=m, b=b, z=z, p=p, s=s, c=c, q=q, loss=q.sum())
    grads: dict[Any, Any] = {tensors["loss"]: 1.0}
    for node in reversed(engine.topological_order(tensors["loss"])):
        shares = node.rule(grads[node]) if node.parents else ()
        for parent, share in zip(node.parents, shares, strict=True):
            grads[parent] = grads.get(parent, 0) + share

    g = Graph(8.6, 4.3)
    for name, (label, _, role, across, up) in NODES.items():
        tensor = tensors[name]
        g.node(
            name, across, 1.45 * up + 0.2, label, value=tensor.data, grad=grads[tensor], role=role
        )
    g.key(7.0, 0.5)
    return _with_edges(g)


FIGURES = [graph, worked]
