"""Code for a worker that has another version of Python, and so cannot take bytecode.

A syntax tree keeps what source text would lose: the student's own line numbers, and the loader's
changes. Trees only travel to a worker, and never from one.
"""

import ast
import pickle
from types import CodeType

Tree = tuple[bytes, str, int]  # the packed nodes, the file name and the compiler's flags


def pack_nodes(root: ast.AST) -> bytes:
    # Children come before their parents, so that a deep tree needs no deep recursion.
    return pickle.dumps([*ast.walk(root)][::-1], protocol=4)


def unpack_nodes(packed: bytes) -> ast.Module:
    return pickle.loads(packed)[-1]


def as_code(code: CodeType | Tree) -> CodeType:
    if isinstance(code, CodeType):
        return code
    packed, filename, flags = code
    return compile(unpack_nodes(packed), filename, "exec", flags, True)
