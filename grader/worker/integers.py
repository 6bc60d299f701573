"""Gives answers 64-bit arithmetic in WebAssembly, where NumPy's default integer has 32 bits.

There `np.prod(shape) ** 2` would wrap round, and `mask * -10**10` would raise. Integers grow by
products, powers and shifts, so the operands of those are widened as they meet.
"""

import ast
import builtins
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from grader.worker.frames import STUDENT_CODE
from grader.worker.trees import pack_nodes, unpack_nodes

GROWING = {ast.Mult: "mul", ast.Pow: "pow", ast.LShift: "lshift"}
WIDENED = "prod cumprod power square multiply add subtract maximum minimum where".split()  # noqa: SIM905
FLOATS = {float, np.float64}
_compile = builtins.compile


def _is_integer(value: Any) -> bool:
    if type(value) is np.ndarray:
        return value.dtype.kind in "ib"
    return isinstance(value, (int, np.signedinteger, np.bool_))


def _widened(value: Any) -> Any:
    """An int64 in place of a default integer. Smaller types were chosen on purpose, and stay."""
    if type(value) is int:
        return np.int64(value) if value.bit_length() < 64 else value
    is_default = getattr(value, "dtype", None) == np.int32
    return value.astype(np.int64) if is_default else value


def _operation(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def wide(left: Any, right: Any) -> Any:
        if type(left) in FLOATS or type(right) in FLOATS:  # loops over entries come this way
            return apply(left, right)
        if _is_integer(left) and _is_integer(right) and not _are_pythons(left, right):
            return apply(_widened(left), _widened(right))
        return apply(left, right)

    return wide


def _are_pythons(left: Any, right: Any) -> bool:
    return isinstance(left, int) and isinstance(right, int)


class _Widening:
    """One of NumPy's functions, whose operands are widened if all of them are integers."""

    def __init__(self, function: Any) -> None:
        self.__wrapped__ = function

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        count = getattr(self.__wrapped__, "nin", len(arguments))  # then comes a ufunc's `out`
        operands = [np.asarray(a) if type(a) in (list, tuple) else a for a in arguments[:count]]
        if all(map(_is_integer, operands)):
            arguments = (*map(_widened, operands), *arguments[count:])
        return self.__wrapped__(*arguments, **options)

    def reduceat(self, array: Any, indices: Any, *arguments: Any, **options: Any) -> Any:
        """The one routine that takes no 64-bit indices."""
        narrow = np.asarray(indices).astype(np.intp, casting="same_kind")
        return self.__wrapped__.reduceat(array, narrow, *arguments, **options)


def _wide_type(value: Any) -> Any:
    """So that `labels.dtype == int` and `np.arange(3).dtype == np.int64` both hold."""
    if type(value) in (list, tuple):
        return [*map(_wide_type, value)]
    is_default = value is int or value is np.int32 or isinstance(value, np.dtype) and value == int  # noqa: E721
    return np.dtype(np.int64) if is_default else value


def _call(hook: str, *arguments: ast.expr, at: ast.expr) -> ast.expr:
    name = ast.copy_location(ast.Name(f"__wide_{hook}__", ast.Load()), at)
    return ast.copy_location(ast.Call(name, list(arguments), []), at)


def _is_float(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, float)


def _rewritten(node: Any) -> Any:
    match node:
        case ast.BinOp(left, op, right) if type(op) in GROWING:
            if not (_is_float(left) or _is_float(right)):
                return _call(GROWING[type(op)], left, right, at=node)
        case ast.Compare(ast.Attribute(attr="dtype"), [ast.Eq() | ast.NotEq() | ast.In()], [other]):
            node.left = _call("type", node.left, at=node.left)
            node.comparators = [_call("type", other, at=other)]
    return node


def _compile_wide(source: Any, filename: Any, mode: str, *arguments: Any, **options: Any) -> Any:
    """`compile`, which rewrites a student's code and the search's edits of it."""
    code = partial(_compile, filename=filename, mode=mode)
    options |= dict(zip(("flags", "dont_inherit", "optimize"), arguments, strict=False))
    is_answer = str(filename).startswith((STUDENT_CODE, "<edit>"))
    if not is_answer or options.get("flags", 0) & ast.PyCF_ONLY_AST:
        return code(source, **options)
    tree: Any
    if isinstance(source, ast.AST):
        tree = unpack_nodes(pack_nodes(source))  # a copy
    else:
        tree = code(source, flags=ast.PyCF_ONLY_AST)
    for node in [*ast.walk(tree)][::-1]:
        for name, child in ast.iter_fields(node):
            is_list = isinstance(child, list)
            setattr(node, name, [*map(_rewritten, child)] if is_list else _rewritten(child))
    return code(tree, **options)


def install() -> None:
    hooks = {f"__wide_{name}__": _operation(getattr(operator, name)) for name in GROWING.values()}
    vars(builtins).update(hooks, __wide_type__=_wide_type, compile=_compile_wide)
    vars(np).update({name: _Widening(getattr(np, name)) for name in WIDENED})
    randint = np.random.randint

    def wide_randint(low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        drawn = randint(low, high, size, np.int64 if dtype is int else dtype)
        return int(drawn) if dtype is int and not np.ndim(drawn) else drawn

    vars(np.random).update(randint=wide_randint)
