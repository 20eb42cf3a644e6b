"""Rewrites a function's source so that its branches and loops can depend on traced values.

The templates below call control.py. Code without source runs as it is, and each side of a branch
then needs a run of the whole function.
"""

import ast
import copy
import itertools
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

from .trace import RUNTIME

FUNCTION = """
FRAME = RUNTIME.Frame(SITE)
try:
    BODY
    return FRAME.finish(None)
except RUNTIME.Left:
    return FRAME.result()
finally:
    FRAME.close()
"""
BRANCH = """
OWN = FRAME.branch(TEST, SITE, CAN_MERGE)
if OWN.is_traced: TARGETS = OWN.start(VALUES, LISTS)
if OWN.first:
    try: BODY
    except RUNTIME.Left:
        if not OWN.ends(): raise
if OWN.is_traced: TARGETS = OWN.switch(VALUES)
if OWN.second:
    try: OTHERWISE
    except RUNTIME.Left:
        if not OWN.ends(): raise
if OWN.is_traced: TARGETS = OWN.join(VALUES)
"""
LOOP = """
OWN = FRAME.loop(SITE, CAN_MERGE, MAY_BE_CUT)
try: BODY
except RUNTIME.Left: OWN.ends()
TARGETS = OWN.finish(VALUES)
"""
ITERATION = """
try: BODY
except RUNTIME.Left: OWN.ends()
if OWN.is_masked:
    if not OWN.resumes(VALUES):
        TARGETS = OWN.values
        break
    TARGETS = OWN.values
"""
CHOICE = "RUNTIME.end(FIRST if RUNTIME.begin(TEST, SITE) else 0, SECOND if RUNTIME.turn() else 0)"

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# They change an object, though their value is used.
TAKERS = {"next", "pop", "popitem", "popleft", "setdefault"}
COMPARISONS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq"}
UPDATES = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv"}


def _own_nodes(nodes: list[Any]) -> Iterator[Any]:
    """Those that run in the same scope."""
    for node in nodes:
        yield node
        if not isinstance(node, SCOPES + COMPREHENSIONS):
            yield from _own_nodes(list(ast.iter_child_nodes(node)))


def _stored(nodes: list[Any]) -> set[str]:
    return {x.id for x in _own_nodes(nodes) if type(x) is ast.Name and type(x.ctx) is ast.Store}


def _method_calls(nodes: list[Any]) -> Iterator[ast.Attribute]:
    for node in _own_nodes(nodes):
        if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "func", 0), ast.Attribute):
            yield node.value.func  # type: ignore[attr-defined]


def _has_effect(statement: Any, outer: set[str], own_lists: set[str]) -> bool:
    """One that no mask can undo. `outer` names are of other scopes."""
    if isinstance(statement, ast.Expr):
        function = getattr(statement.value, "func", None)
        if isinstance(function, ast.Attribute):
            is_kept = getattr(function.value, "id", "") in own_lists
            return not (function.attr == "append" and is_kept)
    for node in _own_nodes([statement]):
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        if is_stored and (type(node) is ast.Attribute or getattr(node, "id", "") in outer):
            return True
        if is_stored and any(type(x) is ast.Subscript for x in getattr(node, "elts", ())):
            return True
        function = getattr(node, "func", None)
        if getattr(function, "attr", getattr(function, "id", "")) in TAKERS:
            return True
    return isinstance(statement, ast.Delete)


def _can_merge(nodes: list[Any]) -> bool:
    return not any(isinstance(x, ast.FunctionDef | ast.ClassDef) for x in _own_nodes(nodes))


def _names(names: Any, context: ast.expr_context) -> ast.Tuple:
    return ast.Tuple([ast.Name(name, context) for name in sorted(names)], context)


class _Filler(ast.NodeTransformer):
    """A part is a name, an expression or statements."""

    def __init__(self, parts: dict[str, Any]) -> None:
        self._parts = parts

    def visit_Expr(self, node: ast.Expr) -> Any:
        part = self._parts.get(getattr(node.value, "id", ""))
        return (part or [ast.Pass()]) if isinstance(part, list) else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> Any:
        part = self._parts.get(node.id, node.id)
        if isinstance(part, str):
            return ast.copy_location(ast.Name(part, node.ctx), node)
        return part if isinstance(part, ast.AST) else ast.Constant(part)


def _filled(template: str, at: Any, **parts: Any) -> list[Any]:
    tree = ast.parse(template)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    body: list[Any] = (
        _Filler({"RUNTIME": RUNTIME, "FRAME": f"{RUNTIME}frame"} | parts).visit(tree).body
    )
    return body


def _expression(template: str, at: Any, **parts: Any) -> Any:
    return _filled(template, at, **parts)[0].value


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        self._file = file
        self._counter = itertools.count()
        self._locals: set[str] = set()
        self._outer: set[str] = set()
        self._own_lists: set[str] = set()
        self._has_frame = False
        self._loops: list[dict[str, Any] | None] = []

    def visit(self, node: Any) -> Any:
        is_simple = isinstance(node, ast.Expr | ast.Assign | ast.AugAssign | ast.Delete)
        if not (is_simple and _has_effect(node, self._outer, self._own_lists)):
            return super().visit(node)
        made = super().visit(node)
        return _filled("RUNTIME.require_no_mask()", node) + (made if type(made) is list else [made])

    def _site(self, node: Any) -> tuple[str, int, int]:
        return self._file, node.lineno, next(self._counter)

    def _block(self, statements: list[Any]) -> list[Any]:
        module: Any = self.generic_visit(ast.Module(statements, []))
        return list(module.body)

    def _parts(self, node: Any, names: set[str]) -> dict[str, Any]:
        site = self._site(node)
        return {
            "OWN": f"{RUNTIME}{site[2]}",
            "SITE": site,
            "TARGETS": _names(names, ast.Store()),
            "VALUES": _names(names, ast.Load()),
        }

    def _scope(self, node: Any, names: set[str], has_frame: bool) -> Any:
        outer = self._locals, self._has_frame, self._loops
        self._locals, self._has_frame, self._loops = names, has_frame, []
        self.generic_visit(node)
        self._locals, self._has_frame, self._loops = outer
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        return self._scope(node, set(), False)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        own = list(_own_nodes(node.body))
        given = {x.arg for x in ast.walk(node.args) if isinstance(x, ast.arg)}
        outer = {name for x in own if isinstance(x, ast.Global | ast.Nonlocal) for name in x.names}
        names = _stored(node.body)
        has_frame = any(isinstance(x, ast.If | ast.While | ast.Assert | ast.Raise) for x in own)
        has_frame &= not any(isinstance(x, ast.Yield | ast.YieldFrom) for x in own)
        enclosing = self._outer, self._own_lists
        self._outer, self._own_lists = outer, names - given - outer
        self._scope(node, names | given, has_frame)
        self._outer, self._own_lists = enclosing
        if has_frame:
            # A branch saves its variables before it runs, so they must exist.
            blanks = [f"{name} = RUNTIME.UNBOUND" for name in sorted(names - given - outer)]
            node.body = _filled(
                "\n".join(blanks) + FUNCTION, node, BODY=node.body, SITE=self._site(node)
            )
        return node

    def visit_Return(self, node: ast.Return) -> Any:
        value = self.visit(node.value or ast.Constant(None))
        node.value = (
            _expression("FRAME.finish(VALUE)", node, VALUE=value) if self._has_frame else value
        )
        return node

    def visit_Raise(self, node: ast.Raise) -> Any:
        return [*_filled("FRAME.fail()", node), node] if self._has_frame else node

    def visit_Assert(self, node: ast.Assert) -> Any:
        return self.visit(_filled("if not TEST: raise AssertionError", node, TEST=node.test)[0])

    def _changed(self, statements: list[Any]) -> set[str]:
        """With the arrays whose elements are set, since a store may replace them."""
        targets = (
            x
            for x in _own_nodes(statements)
            if type(x) is ast.Subscript and type(x.ctx) is ast.Store
        )
        return _stored(statements) | ({getattr(x.value, "id", "") for x in targets} & self._locals)

    def visit_If(self, node: ast.If) -> Any:
        if not self._has_frame:
            return self.generic_visit(node)
        sides = node.body + node.orelse
        lists = {getattr(x.value, "id", "") for x in _method_calls(sides) if x.attr == "append"}
        return _filled(
            BRANCH,
            node,
            **self._parts(node, self._changed(sides)),
            CAN_MERGE=_can_merge(sides),
            LISTS=_names(lists & self._own_lists - _stored(sides), ast.Load()),
            TEST=self.visit(node.test),
            BODY=self._block(node.body),
            OTHERWISE=self._block(node.orelse),
        )

    def visit_For(self, node: Any) -> Any:
        is_while = isinstance(node, ast.While)
        has_exit = any(
            isinstance(x, ast.Break | ast.Continue | ast.Return) for x in _own_nodes(node.body)
        )
        if not self._has_frame or not (is_while or has_exit):
            self._loops.append(None)
            self.generic_visit(node)
            self._loops.pop()
            return node
        parts = self._parts(node, self._changed([node]))
        can_merge = _can_merge(node.body) and all(
            x.attr != "append" for x in _method_calls(node.body)
        )
        # Only a loop that counts its tries can end early, and not one over rows.
        used = {x.id for each in node.body for x in ast.walk(each) if isinstance(x, ast.Name)}
        may_be_cut = (
            is_while or not used & _stored([node.target]) or "count(" in ast.unparse(node.iter)
        )
        self._loops.append(parts)
        node.body = _filled(ITERATION, node, **parts, BODY=self._block(node.body))
        self._loops.pop()
        node.orelse = self._block(node.orelse)
        if not is_while:
            node.iter = self.visit(node.iter)
        elif not node.orelse:
            node.test = _expression(
                "OWN.goes_on(TEST, VALUES)", node, **parts, TEST=self.visit(node.test)
            )
        return _filled(LOOP, node, **parts, CAN_MERGE=can_merge, MAY_BE_CUT=may_be_cut, BODY=[node])

    visit_While = visit_For

    def visit_Break(self, node: Any) -> Any:
        parts = self._loops[-1] if self._loops else None
        if parts is None:
            return node
        return _filled(
            "if OWN.leave(IS_BREAK, VALUES): BODY",
            node,
            **parts,
            IS_BREAK=type(node) is ast.Break,
            BODY=[node],
        )

    visit_Continue = visit_Break

    def _choice(self, at: Any, test: Any, first: Any, second: Any) -> Any:
        return _expression(CHOICE, at, TEST=test, SITE=self._site(at), FIRST=first, SECOND=second)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        return self._choice(node, *map(self.visit, (node.test, node.body, node.orelse)))

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        total, *rest = map(self.visit, node.values)
        for value in rest:
            sides = [value, _expression("RUNTIME.tested()", node)]
            total = self._choice(node, total, *sides[:: 1 if isinstance(node.op, ast.And) else -1])
        return total

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        return (
            _expression("RUNTIME.negate(VALUE)", node, VALUE=node.operand)
            if type(node.op) is ast.Not
            else node
        )

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        if isinstance(node.ops[0], ast.Is | ast.IsNot):
            node.left = _expression("RUNTIME.identical(VALUE)", node, VALUE=node.left)
        names = tuple(COMPARISONS.get(type(op)) for op in node.ops)
        if len(names) == 1 or None in names:
            return node
        call = _expression("RUNTIME.chain(NAMES)", node, NAMES=names)
        call.args += [node.left, *node.comparators]
        return call

    def _key(self, node: ast.Subscript) -> Any:
        if not any(isinstance(x, ast.Slice | ast.Starred) for x in ast.walk(node.slice)):
            return node.slice
        return _expression("RUNTIME.keys[KEY]", node, KEY=node.slice)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or isinstance(node.slice, ast.Constant | ast.Slice):
            return node
        return _expression("RUNTIME.item(WHOLE, KEY)", node, WHOLE=node.value, KEY=self._key(node))

    def _store(self, template: str, node: Any, target: Any) -> Any:
        name = getattr(target.value, "id", "")
        template = f"{name} = {template}" if name in self._locals else template
        return _filled(template, node, WHOLE=target.value, KEY=self._key(target), VALUE=node.value)

    def visit_Assign(self, node: ast.Assign) -> Any:
        self.generic_visit(node)
        if len(node.targets) > 1 or not isinstance(node.targets[0], ast.Subscript):
            return node
        return self._store("RUNTIME.store(WHOLE, KEY, VALUE)", node, node.targets[0])

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Subscript) or type(node.op) not in UPDATES:
            return node
        return self._store(
            f"RUNTIME.update(WHOLE, KEY, {UPDATES[type(node.op)]!r}, VALUE)", node, node.target
        )

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "dot" and not node.keywords:
            node.args.insert(0, node.func.value)
            node.func = _expression("RUNTIME.dot", node)
        return node


def _all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_code(constant)


def _signature(code: CodeType) -> tuple[Any, ...]:
    """Unlike the bytecode, it does not depend on what else was compiled with the function."""
    constants = [repr(x) for x in code.co_consts if not isinstance(x, CodeType | frozenset)]
    return code.co_names, code.co_varnames, code.co_freevars, constants, {*code.co_positions()}


@lru_cache(16)
def _parsed(source: str) -> list[ast.stmt]:
    return ast.parse(source).body


@lru_cache(256)
def _both_versions(source: str, file: str, which: int, flags: int) -> list[list[CodeType]]:
    """The functions of one top-level statement, as they are and rewritten."""
    statement = _parsed(source)[which]
    trees = [ast.Module([each], []) for each in (statement, copy.deepcopy(statement))]
    trees[1] = ast.fix_missing_locations(_Rewriter(file).visit(trees[1]))
    return [list(_all_code(compile(tree, file, "exec", flags, True))) for tree in trees]


def rewritten(code: CodeType) -> CodeType:
    """The same code if its source is missing, or has been edited since."""
    import __future__

    source = "".join(linecache.getlines(code.co_filename))
    flags = code.co_flags & __future__.annotations.compiler_flag
    try:
        ends = [each.end_lineno or 0 for each in _parsed(source)]
        which = sum(end < code.co_firstlineno for end in ends)
        versions = _both_versions(source, code.co_filename, which, flags)
    except (SyntaxError, IndexError):
        return code
    place = code.co_qualname, code.co_firstlineno
    old, new = (
        [x for x in each if (x.co_qualname, x.co_firstlineno) == place] for each in versions
    )
    for before, after in zip(old, new, strict=False):
        if _signature(before) == _signature(code) and after.co_freevars == code.co_freevars:
            return after
    return code
