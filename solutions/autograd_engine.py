"""An autograd engine: what loss.backward() does, on arrays.

Write the functions and methods in the order of the checks, and leave Tensor.backward until
topological_order is done.
"""

from collections.abc import Callable, Sequence

import numpy as np

Array = np.ndarray
Shares = tuple[Array, ...]
Rule = Callable[[Array], Shares]


def unbroadcast(grad: Array, shape: tuple[int, ...]) -> Array:
    """The gradient of an array of this shape, given the gradient of what it was broadcast to.

    For example, shape may be (3, 1) while grad has shape (2, 3, 4). The result has `shape`.
    """
    ### BEGIN SOLUTION
    added = tuple(range(grad.ndim - len(shape)))
    stretched = tuple(axis for axis, size in enumerate(shape) if size == 1)
    return grad.sum(axis=added).sum(axis=stretched, keepdims=True)
    ### END SOLUTION


class Tensor:
    """An array that remembers how it was made.

    parents: the tensors that it was made from. A leaf has none.
    rule: takes dy, the gradient of this tensor, and returns a tuple of arrays. They are its
        parents' shares, in the order of `parents`, each with the shape of its parent.
    grad: in a leaf, the sum of its gradients from every backward pass so far.
    """

    def __init__(
        self, data: Array | float, parents: Sequence["Tensor"] = (), rule: Rule | None = None
    ):
        self.data = np.asarray(data, dtype=float)
        self.parents = parents
        self.rule = rule
        self.grad = np.zeros_like(self.data)

    def tanh(self) -> "Tensor":
        """This one is given, as a pattern for yours."""
        y = np.tanh(self.data)

        def rule(dy: Array) -> Shares:
            return (dy * (1 - y**2),)  # with its comma, a tuple of one

        return Tensor(y, (self,), rule)

    def __sub__(self, other: "Tensor") -> "Tensor":
        return self + other * Tensor(-1.0)

    def __add__(self, other: "Tensor") -> "Tensor":
        """self + other. NumPy may broadcast either, or both."""
        ### BEGIN SOLUTION
        a, b = self.data, other.data

        def rule(dy: Array) -> Shares:
            return unbroadcast(dy, a.shape), unbroadcast(dy, b.shape)

        return Tensor(a + b, (self, other), rule)
        ### END SOLUTION

    def __mul__(self, other: "Tensor") -> "Tensor":
        """self * other, entry by entry. NumPy may broadcast either, or both."""
        ### BEGIN SOLUTION
        a, b = self.data, other.data

        def rule(dy: Array) -> Shares:
            return unbroadcast(dy * b, a.shape), unbroadcast(dy * a, b.shape)

        return Tensor(a * b, (self, other), rule)
        ### END SOLUTION

    def __matmul__(self, other: "Tensor") -> "Tensor":
        """self @ other, for shapes (..., n, d) and (..., d, m). Leading axes are broadcast."""
        ### BEGIN SOLUTION
        a, b = self.data, other.data

        def rule(dy: Array) -> Shares:
            da = dy @ b.swapaxes(-1, -2)
            db = a.swapaxes(-1, -2) @ dy
            return unbroadcast(da, a.shape), unbroadcast(db, b.shape)

        return Tensor(a @ b, (self, other), rule)
        ### END SOLUTION

    def sum(self, axis: int | None = None) -> "Tensor":
        """The sum along one axis, which is dropped, or with None the sum of all entries."""
        ### BEGIN SOLUTION
        a = self.data

        def rule(dy: Array) -> Shares:
            lined_up = dy if axis is None else np.expand_dims(dy, axis)
            return (lined_up * np.ones_like(a),)

        return Tensor(a.sum(axis=axis), (self,), rule)
        ### END SOLUTION

    def backward(self) -> None:
        """This tensor is a single number. Add its gradient to `grad`, in every leaf behind it.

        Call each rule once, and change no array that a rule has returned. What `grad` holds in
        the other tensors is up to you, but a second call must add the same again to the leaves.
        """
        ### BEGIN SOLUTION
        grads = {self: np.ones_like(self.data)}
        for node in reversed(topological_order(self)):
            dy = grads[node]  # complete, since all that use this node have had their turn
            if node.rule:
                for parent, share in zip(node.parents, node.rule(dy), strict=True):
                    grads[parent] = grads.get(parent, 0) + share
            else:
                node.grad = node.grad + dy
        ### END SOLUTION


def topological_order(root: Tensor) -> list[Tensor]:
    """root and every tensor behind it, once each, with each tensor after all of its parents.

    Any such order will do. The graph may be thousands of tensors deep.
    """
    ### BEGIN SOLUTION
    order, seen = [], set()
    stack = [(root, False)]
    while stack:
        node, parents_are_listed = stack.pop()
        if parents_are_listed:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))  # it comes up again once its parents are done
            stack.extend((parent, False) for parent in node.parents)
    return order
    ### END SOLUTION


def squared_error(params: list[Tensor], x: Tensor, y: Tensor) -> Tensor:
    """The loss of a network with one hidden layer, on inputs x: (n, d) and targets y: (n, k)."""
    W1, b1, W2, b2 = params
    error = (x @ W1 + b1).tanh() @ W2 + b2 - y
    return (error * error).sum() * Tensor(1 / len(x.data))


def train_step(params: list[Tensor], x: Tensor, y: Tensor, lr: float) -> float:
    """One step of gradient descent on squared_error. It is called again and again.

    Changes `data` in each of params, and returns the loss as it was before the step.
    """
    ### BEGIN SOLUTION
    loss = squared_error(params, x, y)
    loss.backward()
    for param in params:
        param.data = param.data - lr * param.grad
        param.grad = np.zeros_like(param.data)
    return float(loss.data)
    ### END SOLUTION
