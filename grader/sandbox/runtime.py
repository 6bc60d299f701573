"""Set-up that both kinds of worker share."""

import warnings

import numpy as np

from grader.limits import MB


def warm_up(tensors: bool) -> None:
    """Make the libraries' one-off allocations now, so that they count against no limit."""
    if tensors:
        from grader.sandbox import tensors as tensor_support

        tensor_support.warm_up()
    square = np.ones((128, 128))
    square @ square
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")


def cap_address_space(extra_mb: int) -> None:
    """On Linux, let this process grow by at most so much."""
    import resource

    with open("/proc/self/statm", "rb") as file:
        size = int(file.read().split()[0]) * resource.getpagesize() + extra_mb * MB
    if (ceiling := resource.getrlimit(resource.RLIMIT_AS)[1]) != resource.RLIM_INFINITY:
        size = min(size, ceiling)
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
