"""Gradients kept in every tensor, and an order found by counting each tensor's uses."""

from collections import Counter

import numpy as np


def unbroadcast(grad, shape):
    while np.ndim(grad) > len(shape):
        grad = grad.sum(0)
    for axis in range(len(shape)):
        if grad.shape[axis] != shape[axis]:
            grad = grad.sum(axis, keepdims=True)
    return grad


class Tensor:
    def __init__(self, data, parents=(), rule=None):
        self.data = np.array(data, dtype=float)
        self.parents, self.rule = parents, rule
        self.grad = np.zeros(self.data.shape)

    def fit(self, grad):
        return unbroadcast(grad, self.data.shape)

    def tanh(self):
        y = np.tanh(self.data)
        return Tensor(y, [self], lambda dy: [dy * (1 - y * y)])

    def __sub__(self, other):
        return self + other * Tensor(-1.0)

    def __add__(self, other):
        return Tensor(self.data + other.data, [other, self], lambda g: [other.fit(g), self.fit(g)])

    def __mul__(self, other):
        def rule(g):
            return self.fit(other.data * g), other.fit(self.data * g)

        return Tensor(self.data * other.data, (self, other), rule)

    def __matmul__(self, other):
        def rule(g):
            left = np.einsum("...nm,...dm->...nd", g, other.data)
            right = np.einsum("...nd,...nm->...dm", self.data, g)
            return self.fit(left), other.fit(right)

        return Tensor(self.data @ other.data, (self, other), rule)

    def sum(self, axis=None):
        kept = self.data.sum(axis, keepdims=True).shape
        return Tensor(
            self.data.sum(axis),
            (self,),
            lambda g: (np.broadcast_to(np.reshape(g, kept), self.data.shape),),
        )

    def backward(self):
        order = topological_order(self)
        for node in order:
            if node.rule is not None:
                node.grad = np.zeros(node.data.shape)
        self.grad += 1
        for node in order[::-1]:
            if node.rule is not None:
                shares = node.rule(node.grad)
                for i, parent in enumerate(node.parents):
                    parent.grad += shares[i]


def topological_order(root):
    uses, found = Counter(), [root]
    for node in found:
        for parent in node.parents:
            uses[parent] += 1
            if uses[parent] == 1:
                found.append(parent)
    ready = [root]
    for node in ready:
        for parent in node.parents:
            uses[parent] -= 1
            if uses[parent] == 0:
                ready.append(parent)
    return ready[::-1]


def squared_error(params, x, y):
    W1, b1, W2, b2 = params
    error = (x @ W1 + b1).tanh() @ W2 + b2 - y
    return (error * error).sum() * Tensor(1 / len(x.data))


def train_step(params, x, y, lr):
    for p in params:
        p.grad[...] = 0
    loss = squared_error(params, x, y)
    loss.backward()
    for p in params:
        p.data -= lr * p.grad
    return loss.data.item()
