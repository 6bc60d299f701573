import torch


def layernorm_backward(dy, x, gamma, eps):
    x = torch.tensor(x, requires_grad=True)
    torch.nn.functional.layer_norm(x, gamma.shape).backward(torch.tensor(dy * gamma))
    return x.grad.numpy(), None, None
