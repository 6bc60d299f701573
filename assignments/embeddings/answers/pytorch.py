"""The oracle: PyTorch's own layers and autograd."""

import torch
import torch.nn.functional as F

ARRAYS = "torch"


def embedding_backward(dout, ids, n_rows, padding_idx):
    table = dout.new_zeros(n_rows, dout.size(-1)).requires_grad_()
    return torch.autograd.grad(F.embedding(ids, table, padding_idx), table, dout)[0]


def tied_backward(table, ids, targets, padding_idx):
    h = F.embedding(ids, table.requires_grad_(), padding_idx).mean(1)
    return torch.autograd.grad(F.cross_entropy(h @ table.T, targets), table)[0]


def soft_cross_entropy_backward(logits, labels, temperature):
    F.cross_entropy(logits.requires_grad_() / temperature, labels).backward()
    return logits.grad


def chunked_cross_entropy(h, W, targets, chunk_size):
    loss = F.cross_entropy(h.requires_grad_() @ W.requires_grad_(), targets)
    return loss, *torch.autograd.grad(loss, (h, W))
