"""Which module-level names a statement binds, changes and needs."""

import ast
from collections.abc import Iterable
from dataclasses import field

from grader.records import dataclass

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
MUTATORS = {"append", "extend", "insert", "update", "add", "setdefault", "pop", "sort", "reverse"}
SCOPES = {*FUNCTIONS, ast.Lambda, ast.ClassDef, *COMPREHENSIONS}
ACTIONS = {ast.Call, ast.AugAssign, ast.Delete, ast.With, ast.For, ast.While}
NOTED = {
    *(ast.Attribute, ast.Subscript, ast.AugAssign, ast.AnnAssign, ast.Import, ast.ImportFrom),
    *(ast.Global, ast.ExceptHandler, ast.MatchAs, ast.MatchStar),
}
TORCH = ("torch", "pytorch")
UNEVALUATED = {"annotation", "returns", "ctx", "op", "ops", "type_params"}


@dataclass(frozen=True)
class Import:
    module: str
    name: str | None  # None for `import module`
    bound: str
    level: int = 0  # the dots of a relative import

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]


@dataclass
class Names:
    bound: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)  # in place: table[key] = ..., items.append(...)
    used: set[str] = field(default_factory=set)  # as the statement runs
    used_later: set[str] = field(default_factory=set)  # when a function in it is called
    declared_global: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    imports: list[Import] = field(default_factory=list)
    acts: bool = False  # running it may do more than bind names: it calls or changes something
    computes: bool = False  # somewhere in it is an operation or a call
    is_annotated: bool = False
    has_small_number: bool = False
    says_torch: bool = False  # as a text, the way that ARRAYS does

    @property
    def wants_torch(self) -> bool:
        return self.says_torch or any(entry.top == "torch" for entry in self.imports)

    @property
    def mentioned(self) -> set[str]:
        imported = {part for i in self.imports for part in (*i.module.split("."), i.name or "")}
        return self.bound | self.used | self.used_later | self.attributes | imported


def scan(nodes: Iterable[ast.AST]) -> Names:
    """Scan one scope. Annotations are skipped, because a slice runs without evaluating them."""
    names = Names()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if type(node) is ast.Name:
            (names.used if isinstance(node.ctx, ast.Load) else names.bound).add(node.id)
            continue
        if type(node) is ast.BinOp:  # most of an answer
            pending += (node.left, node.right)
            names.computes = True
            continue
        if type(node) is ast.Constant:
            _note_constant(node.value, names)
            continue
        if type(node) in SCOPES:
            pending += _scan_inner_scope(node, names)
            continue
        names.acts |= type(node) in ACTIONS
        if type(node) in NOTED:
            _note(node, names)
        for name in node._fields:
            if name not in UNEVALUATED:
                child = getattr(node, name)
                if isinstance(child, list):
                    pending += [item for item in child if isinstance(item, ast.AST)]
                elif isinstance(child, ast.AST):
                    pending.append(child)
    return names


def _note_constant(value: object, names: Names) -> None:
    if isinstance(value, str):
        names.says_torch |= value.lower() in TORCH
    elif isinstance(value, complex) or (isinstance(value, float) and 0 < value <= 0.01):
        names.has_small_number = True


def _note(node: ast.AST, names: Names) -> None:
    names.is_annotated |= isinstance(node, ast.AnnAssign)
    if isinstance(node, ast.Attribute | ast.Subscript):
        attribute = getattr(node, "attr", "")
        names.attributes.add(attribute)
        if not isinstance(node.ctx, ast.Load) or attribute in MUTATORS:
            names.acts = True
            root: ast.expr = node
            while isinstance(root, ast.Attribute | ast.Subscript):
                root = root.value
            if isinstance(root, ast.Name):
                names.changed.add(root.id)
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        names.used.add(node.target.id)
    elif isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            bound = alias.asname or alias.name.partition(".")[0]
            names.bound.add(bound)
            if isinstance(node, ast.ImportFrom):
                names.imports.append(Import(node.module or "", alias.name, bound, node.level))
            else:
                names.imports.append(Import(alias.name, None, bound))
    elif isinstance(node, ast.Global):
        names.declared_global.update(node.names)
    elif isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
        names.bound.add(node.name)


def _scan_inner_scope(node: ast.AST, outer: Names) -> list[ast.AST]:
    """Add a nested scope's free names to `outer`, and return the parts that run in `outer`."""
    outside: list[ast.AST] = []
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        outer.bound.add(node.name)
        outside += node.decorator_list
        outer.acts |= bool(node.decorator_list) or isinstance(node, ast.ClassDef)
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        arguments = node.args
        outside += [*arguments.defaults, *filter(None, arguments.kw_defaults)]
        inner = scan(node.body if isinstance(node.body, list) else [node.body])
        every = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        inner.bound |= {arg.arg for arg in (*every, arguments.vararg, arguments.kwarg) if arg}
        outer.is_annotated |= any(a.annotation for a in every) or bool(getattr(node, "returns", 0))
        local = inner.bound - inner.declared_global
        outer.used_later |= (inner.used | inner.used_later) - local
    elif isinstance(node, ast.ClassDef):
        outside += [*node.bases, *node.keywords]
        inner = scan(node.body)
        outer.used |= inner.used
        outer.used_later |= inner.used_later
    else:
        assert isinstance(node, COMPREHENSIONS)
        outside.append(node.generators[0].iter)
        inner = scan(ast.iter_child_nodes(node))
        outer.acts = True
        outer.used |= inner.used - inner.bound
        outer.used_later |= inner.used_later - inner.bound
    outer.declared_global |= inner.declared_global
    outer.attributes |= inner.attributes
    outer.imports += inner.imports
    outer.computes |= inner.computes or inner.acts
    outer.is_annotated |= inner.is_annotated
    outer.has_small_number |= inner.has_small_number
    outer.says_torch |= inner.says_torch
    return outside
