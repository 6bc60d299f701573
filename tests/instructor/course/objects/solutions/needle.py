"""Operations as classes, each with its value and its gradient."""

from dataclasses import dataclass


class Tensor:
    def __init__(self, array, op=None, inputs=()):
        self.array, self.op, self.inputs = array, op, inputs


class Op:
    def __call__(self, *inputs):
        assert all(isinstance(each, Tensor) for each in inputs)
        return Tensor(self.compute(*(each.array for each in inputs)), self, inputs)


class MatMul(Op):
    def compute(self, a, b):
        ### BEGIN SOLUTION
        return a @ b
        ### END SOLUTION

    def gradient(self, out_grad: Tensor, node: Tensor):
        ### BEGIN SOLUTION
        a, b = node.inputs
        return Tensor(out_grad.array @ b.array.T), Tensor(a.array.T @ out_grad.array)
        ### END SOLUTION


@dataclass
class Power(Op):
    exponent: int

    def compute(self, a):
        ### BEGIN SOLUTION
        return a**self.exponent
        ### END SOLUTION


class Square:
    ### BEGIN SOLUTION
    @staticmethod
    def backward(dy, a):
        return 2 * a * dy

    ### END SOLUTION


class Linear:
    def __init__(self, W, gain=2.0):
        self.W, self.gain = W, gain

    def forward(self, x):
        ### BEGIN SOLUTION
        self.x = x
        return self.gain * x @ self.W
        ### END SOLUTION

    def backward(self, dout):
        ### BEGIN SOLUTION
        return self.gain * dout @ self.W.T, self.gain * self.x.T @ dout
        ### END SOLUTION


def matmul(a: Tensor, b: Tensor) -> Tensor:
    return MatMul()(a, b)
