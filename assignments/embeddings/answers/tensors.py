"""Tensors, without autograd."""

import torch

ARRAYS = "torch"


def embedding_backward(dout, ids, n_rows, padding_idx):
    keep = ids != (-1 if padding_idx is None else padding_idx)
    return dout.new_zeros(n_rows, dout.size(-1)).index_add_(0, ids[keep], dout[keep])


def errors(logits, targets):
    return logits.softmax(dim=1) - torch.nn.functional.one_hot(targets, logits.size(1))


def tied_backward(table, ids, targets, padding_idx):
    h = table[ids].mean(dim=1)
    dlogits = errors(h @ table.T, targets) / len(ids)
    dout = (dlogits @ table).unsqueeze(1).expand(*ids.shape, -1) / ids.size(1)
    return dlogits.T @ h + embedding_backward(dout, ids, len(table), padding_idx)


def soft_cross_entropy_backward(logits, labels, temperature):
    return ((logits / temperature).softmax(dim=1) - labels) / temperature / logits.size(0)


def chunked_cross_entropy(h, W, targets, chunk_size):
    loss, dh, dW = 0, [], torch.zeros_like(W)
    for part, wanted in zip(h.split(chunk_size), targets.split(chunk_size), strict=True):
        logits = part @ W
        loss += (logits.logsumexp(dim=1) - logits.gather(1, wanted[:, None])[:, 0]).sum()
        dlogits = errors(logits, wanted) / len(h)
        dh.append(dlogits @ W.T)
        dW.addmm_(part.T, dlogits)
    return loss / len(h), torch.cat(dh), dW
