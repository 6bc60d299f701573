def batchnorm_terms(dy, x, gamma, eps):
    s = (x.var(0, ddof=1) + eps) ** 0.5
    xhat, g = (x - x.mean(0)) / s, dy * gamma / s
    return g, 0 * g - g.mean(0), -xhat * (g * xhat).mean(0)


def batchnorm_backward(dy, x, gamma, eps):
    xhat = (x - x.mean(0)) / (x.var(0, ddof=1) + eps) ** 0.5
    return sum(batchnorm_terms(dy, x, gamma, eps)), (dy * xhat).sum(0), dy.sum(0)


def update_running(mean, var, x, momentum):
    return mean + momentum * (x.mean(0) - mean), var + momentum * (x.var(0, ddof=1) - var)
