"""Runs a JAX function's jaxpr on traced values. JAX must be loaded."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from . import control, matrices, special  # noqa: F401
from .arrays import take
from .library import REAL
from .trace import refuse
from .ufuncs import join
from .values import Ufunc, as_value, cells_of, converted, has_nodes, kind_of, plain, wrap

Rule = Callable[..., Any]


def double_precision() -> AbstractContextManager[Any]:
    jax = sys.modules["jax"]
    home = jax if hasattr(jax, "enable_x64") else jax.experimental
    context: AbstractContextManager[Any] = home.enable_x64(True)
    return context


def first_leaf(answer: Any) -> Any:
    return answer[0] if isinstance(answer, tuple | list) else answer


def through_jax(function: Callable[..., Any], *arguments: Any) -> Any:
    """The function's answer for traced arguments, in float64."""
    jax = sys.modules["jax"]
    with double_precision():
        blanks = [jax.ShapeDtypeStruct(np.shape(x), x.dtype) for x in arguments]
        closed, shapes = jax.make_jaxpr(function, return_shape=True)(*blanks)
        return jax.tree.unflatten(jax.tree.structure(shapes), _run(closed, *arguments))


def _constant(value: Any) -> Any:
    if str(getattr(value, "dtype", "")).startswith("key"):
        return value
    array = np.asarray(value)
    return array.astype(np.float64) if array.dtype.kind == "f" else array


def _needed(jaxpr: Any) -> list[Any]:
    wanted, equations = set(map(id, jaxpr.outvars)), []
    for equation in reversed(jaxpr.eqns):
        if equation.effects or not wanted.isdisjoint(map(id, equation.outvars)):
            wanted.update(map(id, equation.invars))
            equations.append(equation)
    return equations[::-1]


def _run(closed: Any, *arguments: Any) -> list[Any]:
    jaxpr = getattr(closed, "jaxpr", closed)
    given = [*map(_constant, getattr(closed, "consts", ())), *arguments]
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], given, strict=True))

    def read(variable: Any) -> Any:
        return _constant(variable.val)[()] if hasattr(variable, "val") else known[variable]

    for equation in _needed(jaxpr):
        results = _apply(equation, [read(each) for each in equation.invars])
        known.update(
            zip(
                equation.outvars,
                results if equation.primitive.multiple_results else [results],
                strict=True,
            )
        )
    return [read(each) for each in jaxpr.outvars]


def _apply(equation: Any, values: list[Any]) -> Any:
    name, options = equation.primitive.name, equation.params
    if equation.effects:
        refuse(f"its JAX operation {name} has side effects")
    if name.startswith("random_"):
        refuse("it draws random numbers")
    if name in RULES:
        return RULES[name](*values, **options)
    for key in ("jaxpr", "call_jaxpr", "fun_jaxpr"):
        if key in options:
            return _run(options[key], *values)
    if name in ELEMENTWISE:
        return ELEMENTWISE[name](*values)

    def bind(*arrays: Any) -> Any:
        typed = (
            np.asarray(plain(x), each.aval.dtype)
            for x, each in zip(arrays, equation.invars, strict=True)
        )
        return equation.primitive.bind(*typed, **options)

    if not has_nodes(values):
        return sys.modules["jax"].tree.map(_constant, bind(*values))
    if name in MOVES:
        return _moved(bind, values, MOVES[name], name)
    if name not in ("scatter-add", "scatter_add") or has_nodes(values[1]):
        refuse(f"the JAX operation {name} cannot be traced")
    return _scatter_add(partial(equation.primitive.bind, **options), *values)


def _moved(bind: Rule, values: list[Any], which: Sequence[int], name: str) -> Any:
    """JAX moves the cells' numbers, and so shows where each goes. `which` operands are moved."""
    if has_nodes([x for k, x in enumerate(values) if k not in which]):
        if name in ("gather", "dynamic_slice") and np.ndim(values[0]) == 1:
            shape = bind(np.zeros(np.shape(values[0])), np.zeros(np.shape(values[1]))).shape
            if np.prod(shape) == np.size(values[1]):
                return np.reshape(take(values[0], np.clip(values[1], 0, len(values[0]) - 1)), shape)
        refuse(f"the places of the JAX operation {name} depend on parameters")
    cells, numbered = [np.array([np.nan])], list(values)
    for k in which:
        first = sum(map(len, cells))
        cells.append(cells_of(values[k]).ravel())
        numbered[k] = np.arange(first, first + len(cells[-1])).reshape(np.shape(values[k]))
    if kind_of(values[0]) == "b":
        refuse(f"the JAX operation {name} cannot be traced for truth values")
    places = np.nan_to_num(np.asarray(bind(*numbered)).real).astype(int).clip(0)
    return wrap(np.concatenate(cells)[places], kind_of(values[0]))


def _scatter_add(bind: Rule, operand: Any, places: Any, updates: Any) -> Any:
    """Its transpose gathers, and so shows where each update goes."""
    jax = sys.modules["jax"]
    add = partial(bind, np.zeros(np.shape(operand)), plain(places))
    numbers = np.arange(1.0, np.size(operand) + 1).reshape(np.shape(operand))
    targets = np.asarray(jax.vjp(add, np.zeros(np.shape(updates)))[1](numbers)[0], int).ravel()
    sums = np.bincount(targets, np.ravel(updates), np.size(operand) + 1)
    return operand + np.reshape(sums[1:], np.shape(operand))


def _broadcast_in_dim(x: Any, *, shape: Any, broadcast_dimensions: Any, **_: Any) -> Any:
    sizes = dict(zip(broadcast_dimensions, np.shape(x), strict=True))
    return np.broadcast_to(np.reshape(x, [sizes.get(k, 1) for k in range(len(shape))]), shape)


def _slice(x: Any, *, start_indices: Any, limit_indices: Any, strides: Any) -> Any:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * np.ndim(x)))]


def _dot_general(a: Any, b: Any, *, dimension_numbers: Any, **_: Any) -> Any:
    (a_summed, b_summed), (a_batch, b_batch) = dimension_numbers
    shared = dict(zip([*b_batch, *b_summed], [*a_batch, *a_summed], strict=True))
    b_labels = [shared.get(k, np.ndim(a) + k) for k in range(np.ndim(b))]
    return matrices.contract(a, range(np.ndim(a)), b, b_labels, a_batch)[0]


def _select(which: Any, *cases: Any) -> Any:
    return (
        np.select([which == k for k in range(1, len(cases))], cases[1:], cases[0])
        if len(cases) > 2
        else np.where(which, cases[-1], cases[0])
    )


def _cumulative(ufunc: Any) -> Rule:
    def rule(x: Any, *, axis: int, reverse: bool) -> Any:
        flip = partial(np.flip, axis=axis) if reverse else as_value
        return flip(Ufunc(ufunc).accumulate(flip(x), axis))

    return rule


def _stacked(rows: list[Any]) -> Any:
    return np.stack(rows) if not has_nodes(rows) else as_value(rows)


def _scan(
    *values: Any, jaxpr: Any, length: int, num_consts: int, num_carry: int, reverse: bool, **_: Any
) -> list[Any]:
    fixed, carry = values[:num_consts], list(values[num_consts : num_consts + num_carry])
    rows = []
    for k in range(length)[:: -1 if reverse else 1]:
        results = _run(jaxpr, *fixed, *carry, *(x[k] for x in values[num_consts + num_carry :]))
        carry = results[:num_carry]
        rows.append(results[num_carry:])
    return carry + [
        _stacked(list(each)[:: -1 if reverse else 1]) for each in zip(*rows, strict=True)
    ]


def _while(
    *values: Any, cond_jaxpr: Any, body_jaxpr: Any, cond_nconsts: int, body_nconsts: int
) -> Any:
    fixed, carry = values[: cond_nconsts + body_nconsts], values[cond_nconsts + body_nconsts :]
    frame = control.Frame(None)
    loop = frame.loop(None, True, True)
    while loop.goes_on(_run(cond_jaxpr, *fixed[:cond_nconsts], *carry)[0], carry):
        carry = tuple(_run(body_jaxpr, *fixed[cond_nconsts:], *carry))
        if loop.is_masked and not loop.resumes(carry):
            break
    carry = loop.finish(carry)
    frame.close()
    return carry


def _cond(which: Any, *values: Any, branches: Any, **_: Any) -> list[Any]:
    if not has_nodes(which):
        return _run(branches[int(which)], *values)
    sides = [_run(branch, *values) for branch in branches]
    return [_select(which, *each) for each in zip(*sides, strict=True)]


def _triangular_solve(
    a: Any,
    b: Any,
    *,
    left_side: bool,
    lower: bool,
    transpose_a: bool,
    unit_diagonal: bool,
    **_: Any,
) -> Any:
    def solve(matrix: Any, right: Any) -> Any:
        trans = int(transpose_a == left_side)
        x = matrices.solve_triangular(
            matrix, right if left_side else right.T, trans, lower, unit_diagonal
        )
        return x if left_side else x.T

    return matrices.each_matrix(solve, a, b)


def _linear_solve(*values: Any, const_lengths: Any, jaxprs: Any) -> list[Any]:
    """Its matrix shows in the products with unit vectors."""
    *_, right = values
    if len(values) != sum(const_lengths) + 1 or np.ndim(right) > 2:
        refuse("this linear system cannot be traced")
    columns = []
    for unit in np.eye(len(right)):
        probe = np.broadcast_to(unit.reshape(-1, *[1] * (np.ndim(right) - 1)), np.shape(right))
        columns.append(
            np.reshape(
                _run(jaxprs.matvec, *values[: const_lengths.matvec], probe)[0], (len(right), -1)
            )[:, 0]
        )
    return [matrices.solve(np.stack(columns, axis=1), right)]


def _lu(a: Any) -> list[Any]:
    """Only for determinants and for _linear_solve, so it has the pivots alone."""
    steps = np.broadcast_to(np.arange(np.shape(a)[-1]), np.shape(a)[:-1])
    return [
        np.where(np.eye(np.shape(a)[-1]) > 0, matrices.pivots_of(a)[..., None], np.nan),
        steps,
        steps,
    ]


def _convert(x: Any, *, new_dtype: Any, **_: Any) -> Any:
    return converted(x, {"f": float, "c": complex}.get(np.dtype(new_dtype).kind, new_dtype))


def _divide(a: Any, b: Any) -> Any:
    return (
        np.sign(a) * np.sign(b) * (np.abs(a) // np.abs(b)) if kind_of(a) == "i" else np.divide(a, b)
    )


def _reduction(function: Rule) -> Rule:
    return lambda x, *, axes, **_: function(x, tuple(axes))


def _sort(*arrays: Any, dimension: int, **_: Any) -> list[Any]:
    if len(arrays) > 1 and has_nodes(arrays):
        refuse("an order that depends on parameters cannot be traced")
    if len(arrays) == 1:
        return [np.sort(arrays[0], dimension)]
    order = np.argsort(plain(arrays[0]), dimension, "stable")
    return [np.take_along_axis(plain(each), order, dimension) for each in arrays]


def _same(x: Any, **_: Any) -> Any:
    return x


ELEMENTWISE: dict[str, Any] = {
    name: getattr(np, name)
    for name in (
        "add abs exp exp2 expm1 log log1p sqrt cbrt square "
        "sin cos tan sinh cosh tanh floor ceil sign real imag conj"
    ).split()
}
ELEMENTWISE |= {
    name: getattr(np, f"arc{name[1:]}") for name in "asin acos atan atan2 asinh acosh atanh".split()
}
ELEMENTWISE |= {
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _divide,
    "neg": np.negative,
    "add_any": np.add,
}
ELEMENTWISE |= {
    "pow": np.power,
    "max": np.maximum,
    "min": np.minimum,
    "rem": np.fmod,
    "round": np.rint,
}
ELEMENTWISE |= {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
ELEMENTWISE |= {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "is_finite": np.isfinite,
}
ELEMENTWISE |= {
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "clamp": lambda low, x, high: np.minimum(np.maximum(x, low), high),
}
ELEMENTWISE |= {"logistic": REAL["expit"], "complex": join, "select_n": _select}
ELEMENTWISE |= {
    name: REAL[own]
    for name, own in {
        "lgamma": "gammaln",
        "digamma": "psi",
        "erf": "erf",
        "erfc": "erfc",
        "erf_inv": "erfinv",
        "igamma": "gammainc",
        "igammac": "gammaincc",
        "regularized_incomplete_beta": "betainc",
        "bessel_i0e": "i0e",
        "bessel_i1e": "i1e",
    }.items()
}

MOVES = {
    "gather": [0],
    "dynamic_slice": [0],
    "dynamic_update_slice": [0, 1],
    "pad": [0, 1],
    "scatter": [0, 2],
}

RULES: dict[str, Rule] = {
    "broadcast_in_dim": _broadcast_in_dim,
    "reshape": lambda x, *, new_sizes, dimensions, **_: np.reshape(
        x if dimensions is None else np.transpose(x, dimensions), new_sizes
    ),
    "squeeze": lambda x, *, dimensions: np.squeeze(x, dimensions)[()],
    "transpose": lambda x, *, permutation: np.transpose(x, permutation),
    "rev": lambda x, *, dimensions: np.flip(x, dimensions),
    "concatenate": lambda *parts, dimension: np.concatenate(parts, dimension),
    "stack": lambda *parts, axis: np.stack(parts, axis),
    "unstack": lambda x, *, axis: list(np.moveaxis(x, axis, 0)),
    "split": lambda x, *, sizes, axis: np.split(x, np.cumsum(sizes)[:-1], axis),
    "tile": lambda x, *, reps: np.tile(x, reps),
    "slice": _slice,
    "iota": lambda *, dtype, shape, dimension, **_: np.indices(shape, dtype)[dimension],
    "convert_element_type": _convert,
    "integer_pow": lambda x, *, y: x**y,
    "dot_general": _dot_general,
    "reduce_sum": _reduction(np.sum),
    "reduce_prod": _reduction(np.prod),
    "reduce_max": _reduction(np.max),
    "reduce_min": _reduction(np.min),
    "reduce_and": _reduction(np.all),
    "reduce_or": _reduction(np.any),
    "argmax": lambda x, *, axes, **_: np.argmax(x, axes[0]),
    "argmin": lambda x, *, axes, **_: np.argmin(x, axes[0]),
    "cumsum": _cumulative(np.add),
    "cumprod": _cumulative(np.multiply),
    "cummax": _cumulative(np.maximum),
    "cumlogsumexp": _cumulative(np.logaddexp),
    "sort": _sort,
    "scan": _scan,
    "while": _while,
    "cond": _cond,
    "cholesky": partial(matrices.each_matrix, matrices.lower_factor),
    "triangular_solve": _triangular_solve,
    "custom_linear_solve": _linear_solve,
    "lu": _lu,
    **dict.fromkeys(
        ["copy", "copy_p", "stop_gradient", "reduce_precision", "sharding_constraint", "name"],
        _same,
    ),
    "device_put": lambda *values, **_: list(values),
}
