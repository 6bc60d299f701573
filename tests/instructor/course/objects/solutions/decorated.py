"""Functions under decorators of several sorts."""

from functools import cache

import numpy as np

RULES = {}


def rule(function):
    RULES[function.__name__] = function
    return function


def quietly(function):
    def quiet(*arguments):
        with np.errstate(all="ignore"):
            return function(*arguments)

    return quiet


@rule
@quietly
def cube_backward(dy, x):
    ### BEGIN SOLUTION
    return 3 * x**2 * dy
    ### END SOLUTION


@cache
def warm_up(step, steps):
    ### BEGIN SOLUTION
    return (step + 1) / steps
    ### END SOLUTION
