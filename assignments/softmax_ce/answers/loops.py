"""Plain Python, one number at a time."""

import math


def log_normaliser(row):
    top = max(row)
    return top + math.log(sum(math.exp(z - top) for z in row))


def cross_entropy(logits, targets, ignore_index=-100):
    pairs = zip(logits.tolist(), targets, strict=True)
    losses = [log_normaliser(row) - row[t] for row, t in pairs if t != ignore_index]
    return sum(losses) / len(losses)


def cross_entropy_backward(logits, targets, ignore_index=-100):
    count = sum(1 for t in targets if t != ignore_index)
    result = []
    for row, t in zip(logits.tolist(), targets.tolist(), strict=True):
        total = log_normaliser(row)
        keep = 0 if t == ignore_index else 1 / int(count)
        result.append([keep * (math.exp(z - total) - (j == t)) for j, z in enumerate(row)])
    return result


def head_backward(h, W, targets):
    dh, dW = h * 0, W * 0
    for n, row in enumerate(cross_entropy_backward(h @ W, targets)):
        dh[n] = W.dot(row)
        dW += h[n][:, None] * row
    return [dh, dW]
