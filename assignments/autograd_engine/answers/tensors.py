"""PyTorch's tensors without its autograd, an object for each rule, and order by time of birth."""

import itertools
from dataclasses import dataclass

import torch

ARRAYS = "torch"
CLOCK = itertools.count()


def unbroadcast(grad, shape):
    return grad.sum_to_size(shape)


@dataclass
class Product:
    a: torch.Tensor
    b: torch.Tensor

    def __call__(self, dy):
        return unbroadcast(self.b * dy, self.a.shape), unbroadcast(self.a * dy, self.b.shape)


class MatrixProduct(Product):
    def __call__(self, dy):
        a, b = self.a, self.b
        return unbroadcast(dy @ b.mT, a.shape), unbroadcast(a.mT @ dy, b.shape)


class Tensor:
    def __init__(self, data, parents=(), rule=None):
        self.data = torch.as_tensor(data, dtype=torch.float64)
        self.parents, self.rule, self.born = parents, rule, next(CLOCK)
        self.grad = torch.zeros_like(self.data)

    def tanh(self):
        return Tensor(self.data.tanh(), (self,), lambda dy: (dy / self.data.cosh() ** 2,))

    def __sub__(self, other):
        return self + other * Tensor(-1.0)

    def __add__(self, other):
        both = self, other
        return Tensor(
            self.data + other.data, both, lambda dy: [unbroadcast(dy, t.data.shape) for t in both]
        )

    def __mul__(self, other):
        return Tensor(self.data * other.data, (self, other), Product(self.data, other.data))

    def __matmul__(self, other):
        return Tensor(self.data @ other.data, (self, other), MatrixProduct(self.data, other.data))

    def sum(self, axis=None):
        def rule(dy):
            return [(dy if axis is None else dy.unsqueeze(axis)).expand_as(self.data)]

        return Tensor(self.data.sum(axis), (self,), rule)

    def backward(self):
        shares = {id(self): [torch.ones_like(self.data)]}
        for node in reversed(topological_order(self)):
            dy = sum(shares.pop(id(node)))
            node.grad = node.grad + dy
            for parent, share in zip(node.parents, node.rule(dy) if node.rule else (), strict=True):
                shares.setdefault(id(parent), []).append(share)


def topological_order(root):
    found, fringe = set(), {root}
    while fringe:
        found |= fringe
        fringe = {parent for node in fringe for parent in node.parents} - found
    return sorted(found, key=lambda node: node.born)


def train_step(params, x, y, lr):
    W1, b1, W2, b2 = params
    error = (x @ W1 + b1).tanh() @ W2 + b2 - y
    total = (error * error).sum()
    total.backward()
    for param in params:
        param.data.sub_(param.grad, alpha=lr / len(x.data))
        param.grad.zero_()
    return total.data / len(x.data)
