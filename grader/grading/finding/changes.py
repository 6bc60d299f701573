"""Edits of what is written: an operator, axis, name, bracket, constant, transpose or indent."""

import ast
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from grader.grading.finding.edits import MOST_VARIABLES, REDUCTIONS, SYMBOLS, Change, Edit, Editor
from grader.grading.finding.listing import is_variable
from grader.worker.objects import fields

# What each operator may be written in place of, and the sort of slip that this is.
OPERATORS = {
    "+": {"-": "sign", "*": "operator"},
    "-": {"+": "sign", "*": "operator", "/": "operator"},
    "*": {"/": "operator", "+": "operator", "@": "product"},
    "/": {"*": "operator", "-": "operator"},
    "@": {"*": "product"},
    "**": {"*": "operator"},
    "//": {"/": "integer_division"},
    "^": {"**": "xor_for_power"},
    "&": {"|": "operator"},
    "|": {"&": "operator"},
}
COMPARISONS = {
    "<": "<= >", "<=": "< >=", ">": ">= <", ">=": "> <= ==", "==": "!= >= <=", "!=": "== > <",
}  # fmt: skip
CONFUSED = """sum mean prod, max min mean, amax amin, maximum minimum, argmax argmin, var std,
    sin cos, ones zeros eye, ones_like zeros_like empty_like, any all, log log10 log2 log1p exp,
    tril triu, sqrt square rsqrt, dot outer multiply, floor ceil, random standard_normal,
    rand randn, sign abs, uniform normal"""
ALIKE = [group.split() for group in CONFUSED.split(",")]
TAKE_AXES = (*REDUCTIONS, "swapaxes", "argmax", "size", "softmax", "unsqueeze")
JOINS = ("stack", "concatenate", "cat")
KEEPDIMS = ("keepdims", "keepdim")
BLOCKS = (ast.For, ast.If, ast.While)


def changes(editor: Editor) -> Iterator[Edit]:
    for node in editor.step.nodes:
        if not isinstance(node, ast.Starred | ast.Slice):
            for sort, text in (*_of_form(editor, node), *_of_value(editor, node)):
                yield editor.edit(node, sort, text)
            value = editor.trace.first(node)
            if value is not None and value.dtype.kind == "f" and editor.is_term(node):
                yield editor.edit(node, "sign", f"-{editor.bracketed(node)}", adds=True)
            if value is not None and value.dtype == bool and is_variable(node):
                yield editor.edit(node, "comparison", f"~{editor.text(node)}", adds=True)
    if isinstance(editor.step.statement, ast.If) and is_variable(test := editor.step.value):
        yield editor.edit(test, "comparison", f"{editor.text(test)} is not None")
    if isinstance(editor.step.statement, ast.For):
        yield editor.edit(
            editor.step.value, "direction", f"[*{editor.bracketed(editor.step.value)}][::-1]"
        )
    statement, span = editor.step.statement, editor.step.listing.span(editor.step.statement)
    yield from (
        Edit(editor.step, statement, sort, ((*span, text),)) for sort, text in _of_statement(editor)
    )
    yield from _of_place(editor)


def _of_form(editor: Editor, node: ast.expr) -> Iterator[Change]:
    text, part, parent = editor.text, editor.bracketed, editor.parents[node]
    match node:
        case ast.BinOp(op=operator) if type(operator) in SYMBOLS:
            yield from _of_operation(editor, node, SYMBOLS[type(operator)])
        case ast.Call():
            yield from _of_call(editor, node)
        case ast.Compare(left, operators, rights) if all(type(op) in SYMBOLS for op in operators):
            signs = [SYMBOLS[type(operator)] for operator in operators]
            for place, sign in enumerate(signs):
                for other in COMPARISONS[sign].split():
                    pairs = zip([*signs[:place], other, *signs[place + 1 :]], rights, strict=True)
                    yield "comparison", part(left) + "".join(f" {s} {part(r)}" for s, r in pairs)
        case ast.Compare(left, [ast.Is()], [ast.Constant(None)]):
            yield "comparison", f"not {part(left)}"
        case ast.UnaryOp(operator, operand) if not _is_axis(editor, node):
            yield "sign" if isinstance(operator, ast.USub) else "comparison", text(operand)
        case ast.Attribute(owner, "T" | "mT"):
            yield from (
                ("transpose", text(owner)),
                ("transpose", f"{part(owner)}.swapaxes(-1, -2)"),
            )
        case ast.Subscript(owner, index) if not is_variable(node):
            yield "index", text(owner)
            if isinstance(index, ast.Tuple) and len(index.elts) == 2:
                first, second = map(text, index.elts)
                lists = [
                    n for n, a in editor.variables.items() if a.ndim == 1 and a.dtype.kind == "i"
                ]
                rows = [*lists, f"range(len({second}))"] if first == ":" else []
                for pair in (f"{second}, {first}", *(f"{row}, {second}" for row in rows)):
                    yield "index", f"{text(owner)}[{pair}]"
            elif isinstance(index, ast.Constant | ast.UnaryOp | ast.Name):
                yield "index", f"{text(owner)}[:, {text(index)}]"
        case ast.Constant(str(letters)) if "->" in letters:  # of einsum
            swapped = ("".join(each) for each in _swaps(list(letters), most=30))
            yield from (("axis", repr(other)) for other in swapped if other.count("->") == 1)
        case ast.Constant(str(key)) if others := editor.keys - {key}:
            if not isinstance(parent, ast.Compare | ast.Subscript):
                yield from (("key", repr(other)) for other in sorted(others)[:MOST_VARIABLES])
        case ast.Tuple(parts) if not isinstance(parent, ast.Subscript):
            yield from (("order", ", ".join(each)) for each in _swaps([*map(text, parts)]))
        case ast.IfExp(test, one, other):
            yield "comparison", f"{part(other)} if {part(test)} else {part(one)}"
        case ast.Constant(bool(flag)):
            yield (
                "keepdims" if getattr(parent, "arg", "") in KEEPDIMS else "constant",
                str(not flag),
            )


def _of_operation(editor: Editor, node: ast.BinOp, sign: str) -> Iterator[Change]:
    part = editor.bracketed
    left, right = part(node.left), part(node.right)
    yield from ((sort, f"{left} {to} {right}") for to, sort in OPERATORS.get(sign, {}).items())
    yield from (("extra", left), ("extra", right))
    if sign in ("-", "/", "@"):
        yield "sign" if sign == "-" else "order", f"{right} {sign} {left}"
    if sign in "+-" and isinstance(power := node.left, ast.BinOp) and isinstance(power.op, ast.Pow):
        yield "bracket", f"({part(power.left)} {sign} {right}) ** {part(power.right)}"
    if sign == "*" and left == "(2)":
        yield "operator", f"{right} ** 2"
    ranks = [len(editor.trace.shape(side)) for side in (node.left, node.right)]
    if sign == "@" and min(ranks) > 1:
        one, other = f"{left}.swapaxes(-1, -2)", f"{right}.swapaxes(-1, -2)"
        for pair in ((one, right), (left, other), (one, other), (other, one)):
            yield "transpose", " @ ".join(pair)
    if sign == "**" and right == "(2)" and ranks[0] == 2:
        yield "product", f"{left} @ {left}"
    if sign in ("@", "*") and ranks == [1, 1]:
        yield "product", f"{left}[:, None] * {right}"

    # The operation may have been meant for only the end of what stands on its left.
    sort, to = ("xor_for_power", "**") if sign == "^" else ("bracket", sign)
    listing, end = editor.step.listing, node.left
    while end := _last_part(end):  # type: ignore[assignment]
        for as_sort, operator in [
            (sort, to),
            *([("operator", "**")] if sign == "*" and right == "(2)" else []),
        ]:
            moved = (*listing.span(end), f"({part(end)} {operator} {right})")
            yield as_sort, listing.spliced([moved], within=node.left)
    if sign == "*" and right == "(2)":
        yield "operator", f"{left} ** 2"
    if isinstance(inner := node.right, ast.BinOp) and (own := SYMBOLS.get(type(inner.op))):
        yield "bracket", f"({left} {sign} {part(inner.left)}) {own} {part(inner.right)}"


def _last_part(node: ast.expr) -> ast.expr | None:
    match node:
        case ast.BinOp(right=last) | ast.Call(args=[last], keywords=[]):
            return None if isinstance(last, ast.Starred) else last
    return None


def _of_call(editor: Editor, node: ast.Call) -> Iterator[Change]:
    callee, name = editor.text(node.func), getattr(node.func, "attr", getattr(node.func, "id", ""))
    arguments = [editor.text(part) for part in (*node.args, *node.keywords)]

    def call(given: list[str], function: str = callee) -> str:
        return f"{function}({', '.join(given)})"

    alike = [other for group in ALIKE if name in group for other in group]
    for other in editor.functions if callee in editor.functions else alike:
        if other != name:
            module = "__import__('numpy')." if callee == "sum" else callee.removesuffix(name)
            yield "function", call(arguments, module + other)
    owner = getattr(node.func, "value", None)
    is_statement = isinstance(editor.parents[node], ast.Expr)
    if is_statement and owner and not name.endswith("_"):
        yield "unused", call(arguments, f"{callee}_")  # a tensor's method that works in place
    operand = owner if editor.trace.first(owner) is not None else next(iter(node.args), None)
    if operand and not isinstance(operand, ast.Starred) and not is_statement:
        yield "transpose" if name in ("swapaxes", "transpose") else "extra", editor.text(operand)
    match operand:
        case ast.BinOp(left, operator, right) if len(arguments) == 1 and operand is not owner:
            sign = SYMBOLS.get(type(operator), "+")
            yield "bracket", f"{call([editor.text(left)])} {sign} {editor.bracketed(right)}"
    for swapped in _swaps(arguments[: len(node.args)]):
        yield "order", call([*swapped, *arguments[len(node.args) :]])
    for keyword in node.keywords:
        others = [each for each in arguments if each != editor.text(keyword)]
        yield "keepdims" if keyword.arg in KEEPDIMS else "extra", call(others)
    if name in JOINS and len(arguments) == 1:
        yield from (("axis", call([*arguments, axis])) for axis in ("1", "-1"))
    if name in REDUCTIONS:
        given = {keyword.arg for keyword in node.keywords}
        yield from (
            (sort, call([*arguments, more]))
            for sort, more in _options(name, given, len(node.args) > (operand is not owner))
        )


def _options(reduction: str, given: set[str | None], has_second_argument: bool) -> Iterator[Change]:
    keep = [] if given & {*KEEPDIMS} else ["keepdims=True"]
    if has_second_argument or given & {"axis", "dim"}:
        yield from (("keepdims", option) for option in keep)
    else:
        for axis in ("axis=-1", "axis=0"):
            yield from (("axis", option) for option in (axis, *(f"{axis}, {k}" for k in keep)))
    if reduction in ("var", "std") and not given & {"ddof", "correction", "unbiased"}:
        yield from (("default", "ddof=1"), ("default", "correction=0"))  # NumPy's, and PyTorch's


def _is_axis(editor: Editor, node: ast.AST) -> bool:
    number = node.operand if isinstance(node, ast.UnaryOp) else node
    if isinstance(number, ast.Constant) and type(number.value) is int:
        match editor.parents.get(node):
            case ast.keyword("axis" | "dim") | ast.Subscript(ast.Attribute(attr="shape")):
                return True
            case ast.Call(ast.Attribute(attr=name)):
                return name in TAKE_AXES
    return False


def _of_value(editor: Editor, node: ast.expr) -> Iterator[Change]:
    """Another axis, number or variable in this one's place."""
    old, value, parent = editor.text(node), editor.trace.fullest(node), editor.parents[node]
    if _is_axis(editor, node):
        yield from (("axis", axis) for axis in ("-1", "0", "1", "-2", "None") if axis != old)
        call = editor.parents[parent] if isinstance(parent, ast.keyword) else parent
        arrays = (
            (getattr(call.func, "value", None), *call.args[:1])
            if isinstance(call, ast.Call)
            else ()
        )
        for array in (each for each in arrays if editor.trace.shape(each)):
            yield "axis", f"tuple(range({editor.bracketed(array)}.ndim - 1))"
    elif isinstance(node, ast.Constant) and isinstance(number := node.value, int | float):
        if not isinstance(number, bool) and not _is_axis(editor, parent):
            near = (
                number + 1,
                number - 1,
                2 * number,
                number / 2,
                -number,
                -number - 1,
                1 / (number or 1),
                0,
                1,
                2,
            )
            for other in dict.fromkeys(f"{n:g}" for n in near if n != number):
                yield "sign" if float(other) == -number else "constant", other
            yield from (("literal", name) for name in editor.scalars)
    elif value is not None and value.dtype.kind == "i" and not value.ndim:
        if not isinstance(node, ast.BinOp):
            yield from (("size", other) for other in editor.scalars)
    elif value is not None and is_variable(node):
        others = [
            name
            for name, other in editor.variables.items()
            if not np.array_equal(other, editor.trace.first(node))
        ]
        alike = [name for name in others if editor.variables[name].shape == value.shape]
        has_crashed = editor.step.value not in editor.trace.values
        others = [*alike, *(others if has_crashed else editor.numbers if value.ndim < 2 else ())]
        yield from (("value", other) for other in list(dict.fromkeys(others))[:MOST_VARIABLES])
    elif _holds_values(editor.scope.get(old)) and not isinstance(parent, ast.Subscript):
        same = (n for n, other in editor.scope.items() if type(other) is type(editor.scope[old]))
        yield from (("value", name) for name in same if name != old)
        if not isinstance(parent, ast.Attribute):  # the object, where its array is meant
            yield from (("value", name) for name in editor.variables if name.startswith(f"{old}."))
    elif old == "None" and isinstance(parent, ast.Call):
        yield from (("value", name) for name in list(editor.variables)[:MOST_VARIABLES])
    elif is_variable(node) and node not in (*editor.trace.values, *editor.step.targets):
        if isinstance(node, ast.Subscript):
            yield "lookup", f"{editor.text(node.value)}.get({editor.text(node.slice)}, 0)"
        if not (isinstance(parent, ast.Call) and node is parent.func):  # a misspelt name
            yield from (
                ("value", name) for name in get_close_matches(old, editor.variables, 4, 0.3)
            )


def _holds_values(value: object) -> bool:
    return type(value) in (dict, list) or bool(fields(value))


def _of_statement(editor: Editor) -> Iterator[Change]:
    step, text, value = editor.step, editor.text, editor.bracketed(editor.step.value)
    match step.statement:
        case ast.AugAssign(target, operator) if type(operator) in SYMBOLS:
            name, sign = text(target), SYMBOLS[type(operator)]
            yield from (
                (sort, f"{name} {to}= {value}") for to, sort in OPERATORS.get(sign, {}).items()
            )
            yield from (
                ("overwrites", f"{name} = {value}"),
                ("in_place", f"{name} = {name} {sign} {value}"),
            )
            if isinstance(target, ast.Subscript) and not is_variable(target) and sign in "+-":
                where = f"__import__('numpy').s_[{text(target.slice)}]"
                yield (
                    "repeats",
                    f"__import__('numpy').add.at({text(target.value)}, {where}, {sign}{value})",
                )
            if isinstance(target, ast.Subscript) and not is_variable(inner := target.value):
                part = f"__part__[{text(target.slice)}] {sign}= {value}"
                yield "copy", f"__part__ = {text(inner)}; {part}; {text(inner)} = __part__"
        case ast.Assign(targets):
            if step.changed or text(targets[0]) in editor.variables:
                yield "overwrites", f"{text(targets[0])} += {value}"
            if is_variable(step.value) or len(targets) > 1:
                yield "in_place", "; ".join(f"{text(target)} = {value} * 1" for target in targets)
        case ast.Return() if step.statement.col_offset > 4 and not isinstance(
            step.value, ast.Tuple
        ):
            yield "tuple", f"return ({value},)"
        case ast.Expr():
            yield "no_return", f"return {value}"
            if step.changed:
                yield "unused", f"{text(step.changed)} = {value}"


def _of_place(editor: Editor) -> Iterator[Edit]:
    """The statement left out, indented otherwise, or put after the next."""
    step, listing = editor.step, editor.step.listing
    statement, place = step.statement, step.block.index(step.statement)
    if isinstance(statement, ast.If) and not statement.orelse:
        start = listing.span(statement)[0]
        yield Edit(step, statement, "indent", ((start, start + len("if"), "while"),))
    if isinstance(statement, BLOCKS):
        for jump in (last for last in statement.body[-1:] if isinstance(last, ast.Break)):
            yield Edit(step, jump, "jump", ((*listing.span(jump), "continue"),))
        return
    old, (start, end) = editor.text(statement), listing.span(statement)
    if place and isinstance(step.block[place - 1], BLOCKS):
        yield Edit(step, statement, "indent", ((start, end, f"    {old}"),))
    if place and statement is step.block[-1] and isinstance(editor.parents[statement], BLOCKS):
        yield Edit(step, statement, "indent", ((start - 4, end, old),))
    if any(
        node and editor.text(node) in editor.variables for node in (step.changed, *step.targets)
    ):
        yield Edit(step, statement, "extra", ((start, end, "pass"),))
        for after in step.block[place + 1 : place + 2]:
            if not isinstance(after, BLOCKS):
                swap = ((start, end, editor.text(after)), (*listing.span(after), old))
                yield Edit(step, statement, "sequence", swap)
    for after in step.block[place + 1 : place + 2]:
        if editor.text(after).startswith("raise NotImplementedError"):  # left over from the stub
            yield Edit(step, after, "extra", ((*listing.span(after), "pass"),))


def _swaps(items: list[str], most: int = 6) -> Iterator[list[str]]:
    for place in range(min(len(items), most) - 1):
        if items[place] != items[place + 1]:
            yield [*items[:place], items[place + 1], items[place], *items[place + 2 :]]
