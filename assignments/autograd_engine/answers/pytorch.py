"""The oracle: PyTorch differentiates each operation, and its engine walks the graph."""

import numpy as np
import torch

ANCHOR = torch.zeros(1, requires_grad=True)  # it makes PyTorch record the leaves too


def unbroadcast(grad, shape):
    leaf = torch.zeros(shape, dtype=torch.float64, requires_grad=True)
    return torch.autograd.grad(leaf.expand(grad.shape), leaf, torch.as_tensor(grad))[0]


class Twin(torch.autograd.Function):
    """A tensor's place in PyTorch's graph."""

    visited = None  # while an order is being taken, the tensors whose turn has come

    @staticmethod
    def forward(context, node, anchor, *parents):
        context.node = node
        return torch.tensor(node.data)

    @staticmethod
    def backward(context, dy):
        node = context.node
        if Twin.visited is not None:
            Twin.visited.append(node)
        elif not node.parents:
            node.grad = node.grad + dy.numpy()
        shares = node.rule(dy.numpy()) if node.parents else ()
        return None, None, *(torch.tensor(share) for share in shares)


class Tensor:
    def __init__(self, data, parents=(), rule=None):
        self.data, self.parents, self.rule = np.asarray(data, dtype=float), parents, rule
        self.grad = np.zeros_like(self.data)
        self.twin = Twin.apply(self, ANCHOR, *(parent.twin for parent in parents))

    def __add__(self, other):
        return operation(torch.add, self, other)

    def __mul__(self, other):
        return operation(torch.mul, self, other)

    def __matmul__(self, other):
        return operation(torch.matmul, self, other)

    def sum(self, axis=None):
        return operation(lambda a: a.sum(axis), self)

    def backward(self):
        self.twin.backward(retain_graph=True)


def operation(function, *parents):
    leaves = [torch.tensor(parent.data, requires_grad=True) for parent in parents]
    y = function(*leaves)

    def rule(dy):
        return [share.numpy() for share in torch.autograd.grad(y, leaves, torch.tensor(dy))]

    return Tensor(y.detach().numpy(), parents, rule)


def topological_order(root):
    visited = Twin.visited = []
    try:
        root.twin.sum().backward()
    finally:
        Twin.visited = None
    return visited[::-1]


def train_step(params, x, y, lr):
    W1, b1, W2, b2 = leaves = [torch.from_numpy(p.data).requires_grad_() for p in params]
    predicted = torch.tanh(torch.from_numpy(x.data) @ W1 + b1) @ W2 + b2
    loss = (predicted - torch.from_numpy(y.data)).square().sum(1).mean()
    loss.backward()
    with torch.no_grad():
        for leaf in leaves:
            leaf -= lr * leaf.grad
    return loss.item()
