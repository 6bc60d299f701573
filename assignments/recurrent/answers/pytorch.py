"""The oracle: PyTorch's own cells and autograd. It keeps weights transposed, and has two biases."""

import torch

ARRAYS = "torch"


def recorded(layer, *leaves):
    *inputs, Wx, Wh, b = (leaf.requires_grad_() for leaf in leaves)
    outputs = layer(*inputs, Wx.T, Wh.T, b, torch.zeros_like(b))
    return *outputs, lambda *upstream: torch.autograd.grad(outputs, leaves, upstream)


def rnn_step_forward(*leaves):
    return recorded(lambda *arguments: [torch.rnn_tanh_cell(*arguments)], *leaves)


def rnn_forward(*leaves):
    def layer(x, h0, Wx, Wh, b, zeros):
        names = dict(weight_ih_l0=Wx, weight_hh_l0=Wh, bias_ih_l0=b, bias_hh_l0=zeros)
        network = torch.nn.RNN(x.shape[2], len(b), batch_first=True, dtype=x.dtype)
        return torch.func.functional_call(network, names, (x, h0[None]))[:1]

    return recorded(layer, *leaves)


def lstm_step_forward(*leaves):
    return recorded(lambda x, h, c, *parameters: torch.lstm_cell(x, (h, c), *parameters), *leaves)


def rnn_step_backward(dnext_h, cache):
    return cache(dnext_h)


def rnn_backward(dh, cache):
    return cache(dh)


def lstm_step_backward(dnext_h, dnext_c, cache):
    return cache(dnext_h, dnext_c)
