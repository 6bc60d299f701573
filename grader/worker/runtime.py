"""Set-up that the kinds of worker share, and what sets WebAssembly's apart."""

import sys
import warnings
from typing import Any

import numpy as np

from grader.limits import MB
from grader.worker.house_rules import packages_behind

# Errors that 64 bits would have avoided, and those that they would have made a MemoryError.
TOO_NARROW = (
    "too large to convert to C",
    "for int32",
    "('int64') to dtype('int32')",
    "sys.maxsize",
    "iterator is too large",
)
TOO_BIG = ("array is too big", "index-sized integer", "Maximum allowed")


def warm_up(torch: bool, libraries: list[str]) -> set[str]:
    """Load the libraries and make their one-off allocations, which then count against no limit.

    Returns the packages that are in use.
    """
    if torch:
        from grader.worker import tensors

        tensors.warm_up()
    packages = packages_behind(libraries)
    square = np.ones((128, 128))
    square @ square
    _keep_eigenvalues_real()
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    return packages


def _keep_eigenvalues_real() -> None:
    """Newer NumPy makes even real eigenvalues complex, where a student's own may not."""
    eig, eigvals = np.linalg.eig, np.linalg.eigvals

    def real_eigvals(a: Any) -> Any:
        values = eigvals(a)
        return values if np.iscomplexobj(a) or values.imag.any() else values.real

    def real_eig(a: Any) -> Any:
        found = eig(a)
        if np.iscomplexobj(a) or found.eigenvalues.imag.any():
            return found
        return type(found)(*(part.real for part in found))

    vars(np.linalg).update(eig=real_eig, eigvals=real_eigvals)


def runtimes_own(error: BaseException, text: str) -> str:
    """In WebAssembly, the kind of an error that another Python would not have raised, if any."""
    if isinstance(error, ModuleNotFoundError) and error.name in sys.stdlib_module_names:
        return "LeftOut"
    if any(words in text for words in TOO_BIG):
        return "MemoryError"
    return "TooNarrow" if any(words in text for words in TOO_NARROW) else ""


def cap_address_space(extra_mb: int) -> None:
    """On Linux, let this process grow by at most so much."""
    import resource

    with open("/proc/self/statm", "rb") as file:
        size = int(file.read().split()[0]) * resource.getpagesize() + extra_mb * MB
    if (ceiling := resource.getrlimit(resource.RLIMIT_AS)[1]) != resource.RLIM_INFINITY:
        size = min(size, ceiling)
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
