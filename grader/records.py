"""`dataclass`, for the classes that every `grader check` defines as it starts.

The standard one compiles up to six methods for each class, which took a fifth of that start. This
one compiles only `__init__`, and shares the rest. `frozen` is enforced by mypy alone.
"""

import dataclasses
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

__all__ = ["dataclass"]


def _dataclass(cls: Any = None, *, frozen: bool = False, eq: bool = True) -> Any:
    if cls is None:
        return partial(_dataclass, frozen=frozen, eq=eq)
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else its signature is worked out
    dataclasses.dataclass(cls, repr=False, eq=False)
    cls.__repr__ = _repr
    if eq:
        values = attrgetter(*(field.name for field in dataclasses.fields(cls)))

        def equals(one: Any, other: Any) -> Any:
            return values(one) == values(other) if type(one) is type(other) else NotImplemented

        cls.__eq__ = equals
        cls.__hash__ = (lambda self: hash(values(self))) if frozen else None
    return cls


def _repr(record: Any) -> str:
    shown = (f"{f.name}={getattr(record, f.name)!r}" for f in dataclasses.fields(record) if f.repr)
    return f"{type(record).__qualname__}({', '.join(shown)})"


if TYPE_CHECKING:
    from dataclasses import dataclass
else:
    dataclass = _dataclass
