"""Products and factorisations."""

import dis
import itertools
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from .arrays import numpy, writable
from .library import COMPLEX, REAL, stands_for
from .trace import current, refuse, user_frames
from .ufuncs import join
from .values import Selected, as_value, cells_of, has_nodes, kind_of, plain, widest_kind, wrap

linalg = partial(stands_for, "numpy.linalg scipy.linalg")

# A compiled library is faster for larger ones.
MOST_FACTORED = 300
MOST_PIVOTED = 30


def _matmul(a: Any, b: Any) -> Any:
    if isinstance(a, Selected) or isinstance(b, Selected):
        return (
            np.sum(a * b) if np.ndim(getattr(a, "whole", a)) == 1 else Selected(a.whole @ b, a.mask)
        )
    if a.ndim == 1 or b.ndim == 1:
        product = _matmul(a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b)
        return product[..., 0 if a.ndim == 1 else slice(None), 0 if b.ndim == 1 else slice(None)][
            ()
        ]
    if a.shape[-1] != b.shape[-2]:
        raise ValueError(f"the shapes {a.shape} and {b.shape} do not multiply")
    if b.ndim > 2:
        return np.sum(a[..., None] * b[..., None, :, :], -2)
    rows = np.ascontiguousarray(cells_of(a).reshape(int(np.prod(a.shape[:-1])), a.shape[-1]))
    columns = np.ascontiguousarray(cells_of(b).T)
    graph = current.get().graph
    if has_nodes(a):
        cells = graph.dot_rows(columns, rows)
    else:
        cells = graph.dot_rows(rows, columns).reshape(len(columns), -1).T
    return wrap(cells.reshape(*a.shape[:-1], len(columns)), widest_kind([a, b], "i"))


REAL["matmul"] = _matmul
COMPLEX["matmul"] = lambda a, b: join(
    a.real @ b.real - a.imag @ b.imag, a.real @ b.imag + a.imag @ b.real
)


@numpy("dot")
def _dot(a: Any, b: Any) -> Any:
    has_scalar = any(not isinstance(x, Selected) and np.ndim(x) == 0 for x in (a, b))
    return np.multiply(a, b) if has_scalar else np.matmul(a, b)


numpy("inner")(lambda a, b: np.matmul(a, np.transpose(b)))
numpy("vdot")(lambda a, b: np.conj(np.ravel(a)) @ np.ravel(b))
numpy("outer")(lambda a, b: np.multiply.outer(np.ravel(a), np.ravel(b)))
numpy("kron")(lambda a, b: np.block([[x * b for x in row] for row in a]))
numpy("cross")(lambda a, b: np.roll(a * np.roll(b, -1, -1) - np.roll(a, -1, -1) * b, -1, -1))
stands_for("numpy.linalg", "multi_dot", is_eager=True)(lambda _, parts: reduce(np.matmul, parts))
stands_for("numpy.linalg", "matrix_power")(lambda a, n: reduce(np.matmul, [a] * n, np.eye(len(a))))
stands_for("scipy.linalg", "toeplitz")(
    lambda c: c[abs(np.subtract.outer(*[np.arange(len(c))] * 2))]
)


def contract(a: Any, a_labels: Any, b: Any, b_labels: Any, kept: Any) -> tuple[Any, list[Any]]:
    """Sums over the shared labels that are not kept. Returns the result and its labels."""
    shared = [x for x in a_labels if x in b_labels]
    batch, summed = [x for x in shared if x in kept], [x for x in shared if x not in kept]
    left, right = ([x for x in own if x not in shared] for own in (a_labels, b_labels))
    sizes = dict(zip([*a_labels, *b_labels], np.shape(a) + np.shape(b), strict=True))

    def arranged(array: Any, labels: Any, *groups: list[Any]) -> Any:
        order = [list(labels).index(x) for group in (batch, *groups) for x in group]
        shape = [int(np.prod([sizes[x] for x in group])) for group in (batch, *groups)]
        return np.transpose(array, order).reshape(shape if batch else shape[1:])

    labels = batch + left + right
    product = arranged(a, a_labels, left, summed) @ arranged(b, b_labels, summed, right)
    return np.reshape(product, [sizes[x] for x in labels]), labels


@numpy("einsum")
def _einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    terms = given.split(",")
    if "." in subscripts or any(len(set(term)) < len(term) for term in terms):
        refuse("this form of einsum cannot be traced")
    wanted = (
        wanted if arrow else "".join(sorted(x for x in given if given.count(x) == 1 and x != ","))
    )
    result, labels = operands[0], list(terms[0])
    for k in range(1, len(terms)):
        kept = wanted + "".join(terms[k + 1 :])
        result, labels = contract(result, labels, operands[k], terms[k], kept)
    result = np.sum(result, tuple(k for k, x in enumerate(labels) if x not in wanted))
    return np.transpose(result, [[x for x in labels if x in wanted].index(x) for x in wanted])


@linalg("norm")
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord not in (None, "fro") and axis is None and np.ndim(x) > 1:
        refuse("this norm of a matrix cannot be traced")
    if ord == np.inf:
        return np.max(np.abs(x), axis, keepdims=keepdims)
    power = 2 if ord in (None, "fro") else ord
    return np.sum(np.abs(x) ** power, axis, keepdims=keepdims) ** (1 / power)


def each_matrix(function: Callable[..., Any], *arrays: Any) -> Any:
    """For stacks of matrices."""
    if np.ndim(arrays[0]) == 2:
        return function(*arrays)
    return np.stack([each_matrix(function, *parts) for parts in zip(*arrays, strict=True)])


def _require_size(a: Any, most: int) -> None:
    current.get().is_inexact = True
    if np.shape(a)[-1] > most:
        refuse(f"it factorises a matrix of over {most} rows, which compiled libraries do better")


def lower_factor(a: Any) -> Any:
    """Cholesky's, from the lower triangle. It has NaN where that fails."""
    _require_size(a, MOST_FACTORED)
    if kind_of(a) == "c":
        refuse("a complex Cholesky factor cannot be traced")
    factor = writable(np.zeros(np.shape(a)))
    for j in range(len(a)):
        rest = a[j:, j] - factor[j:, :j] @ factor[j, :j] if j > 0 else a[:, 0]
        factor[j, j] = np.sqrt(rest[0])
        factor[j + 1 :, j] = rest[1:] / factor[j, j]
    return factor


def may_be_caught() -> bool:
    handlers = (dis.get_instructions(frame.f_code) for frame in user_frames())
    return any(each.opname == "CHECK_EXC_MATCH" for each in itertools.chain(*handlers))


def _cholesky(a: Any, lower: bool, **_: Any) -> Any:
    factor = each_matrix(lower_factor, a if lower else np.swapaxes(a, -1, -2))
    if may_be_caught() and not np.all(np.diagonal(factor, 0, -1, -2) > 0):
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    return factor if lower else np.swapaxes(factor, -1, -2)


stands_for("numpy.linalg", "cholesky")(lambda a: _cholesky(a, True))
stands_for("scipy.linalg", "cholesky")(lambda a, lower=False, **_: _cholesky(a, lower))
stands_for("scipy.linalg", "cho_factor")(lambda a, lower=False, **_: (_cholesky(a, lower), lower))


@stands_for("scipy.linalg", "solve_triangular")
def solve_triangular(
    a: Any, b: Any, trans: Any = 0, lower: bool = False, unit_diagonal: bool = False, **_: Any
) -> Any:
    if trans in (1, 2, "T", "C"):
        a, lower = np.transpose(a), not lower
    if not lower:
        return solve_triangular(a[::-1, ::-1], b[::-1], 0, True, unit_diagonal)[::-1]
    if not has_nodes(a) and not unit_diagonal:
        return np.tril(np.linalg.inv(np.tril(plain(a)))) @ b
    x = writable(np.zeros(np.shape(b), complex if widest_kind([a, b]) == "c" else float))
    for i in range(len(a)):
        rest = b[i] - a[i, :i] @ x[:i] if i > 0 else b[0]
        x[i] = rest if unit_diagonal else rest / a[i, i]
    return x


@stands_for("scipy.linalg", "cho_solve", is_eager=True)
def _cho_solve(_: Any, c_and_lower: Any, b: Any, **__: Any) -> Any:
    factor = c_and_lower[0] if c_and_lower[1] else np.transpose(c_and_lower[0])
    return solve_triangular(factor, solve_triangular(factor, as_value(b), 0, True), 1, True)


def _is_positive_definite(a: Any) -> bool:
    """At most of the probes, as a covariance is."""
    if kind_of(a) == "c" or np.ndim(a) > 2 or len(a) <= 3:
        return False
    values = np.moveaxis(current.get().at_probes(cells_of(a)), -1, 0)[:16]
    values = values[np.isfinite(values).all(axis=(1, 2))]
    is_symmetric = len(values) > 0 and np.allclose(values, values.swapaxes(1, 2), 1e-12, 0)
    return is_symmetric and bool(
        np.all(np.linalg.eigvalsh(values) @ np.eye(len(a))[0] > -1e-9 * values.max())
    )


def _eliminate(a: Any, b: Any) -> tuple[Any, Any]:
    """Gauss's method with partial pivoting, on stacks. Returns the solution and the pivots, whose
    product is the determinant."""
    _require_size(a, MOST_PIVOTED)
    n = np.shape(a)[-1]
    stack = np.broadcast_shapes(np.shape(a)[:-2], np.shape(b)[:-2])
    parts = [np.broadcast_to(x, stack + np.shape(x)[-2:]) for x in (a, b)]
    rows = list(np.moveaxis(np.concatenate(parts, axis=-1), -2, 0))
    pivots = []
    for j in range(n):
        sign: Any = 1.0
        for i in range(j + 1, n):
            swaps = np.abs(rows[i][..., j : j + 1]) > np.abs(rows[j][..., j : j + 1])
            rows[j], rows[i] = np.where(swaps, rows[i], rows[j]), np.where(swaps, rows[j], rows[i])
            sign = np.where(swaps[..., 0], -sign, sign)
        pivots.append(sign * rows[j][..., j])
        rows[j] = rows[j] / rows[j][..., j : j + 1]
        rows = [x if i == j else x - x[..., j : j + 1] * rows[j] for i, x in enumerate(rows)]
    return np.stack(rows, axis=-2)[..., n:], np.stack(pivots, axis=-1)


@linalg("solve")
def solve(a: Any, b: Any, **_: Any) -> Any:
    if not has_nodes(a):
        return np.linalg.inv(plain(a)) @ b
    if _is_positive_definite(a):
        return _cho_solve(None, (lower_factor(a), True), b)
    return (
        _eliminate(a, b)[0] if np.ndim(b) > 1 else _eliminate(a, np.reshape(b, (-1, 1)))[0][..., 0]
    )


def pivots_of(a: Any) -> Any:
    if _is_positive_definite(a):
        return np.diagonal(lower_factor(a)) ** 2
    return _eliminate(a, np.zeros((np.shape(a)[-1], 0)))[1]


@linalg("slogdet")
def _slogdet(a: Any) -> tuple[Any, Any]:
    pivots = pivots_of(a)
    return np.prod(pivots / np.abs(pivots) if kind_of(a) == "c" else np.sign(pivots), -1), np.sum(
        np.log(np.abs(pivots)), -1
    )


linalg("inv")(lambda a, **_: solve(a, np.eye(np.shape(a)[-1])))
linalg("det")(lambda a, **_: np.prod(pivots_of(a), -1))
linalg("lstsq")(
    lambda a, b, rcond=None: (solve(np.transpose(a) @ a, np.transpose(a) @ b), None, None, None)
)


@linalg("eigh")
def _eigh(a: Any, b: Any = None, eigvals_only: bool = False) -> Any:
    """By Jacobi's rotations, until the probes are diagonal, and one sweep more."""
    _require_size(a, 12)
    if np.ndim(a) > 2 or kind_of(a) == "c":
        refuse("this form of eigh cannot be traced")
    n = len(a)
    basis = np.eye(n) if b is None else solve_triangular(lower_factor(b), np.eye(n), 0, True).T
    a = writable(np.copy(basis.T @ (np.tril(a) + np.tril(a, -1).T) @ basis))
    vectors = writable(np.copy(basis))
    for _ in range(12):
        values = np.abs(current.get().at_probes(cells_of(a)))
        is_last = not np.any(values[np.triu_indices(n, 1)] > 1e-9 * values.max(axis=(0, 1)))
        for i, j in itertools.combinations(range(n), 2):
            gap = a[j, j] - a[i, i]
            angle = 0.5 * np.arctan2(2 * a[i, j] * np.copysign(1.0, gap), np.abs(gap))
            cosine, sine = np.cos(angle), np.sin(angle)
            for m in (a, a.T, vectors):
                m[:, i], m[:, j] = (
                    cosine * m[:, i] - sine * m[:, j],
                    sine * m[:, i] + cosine * m[:, j],
                )
        if is_last:
            break
    diagonal = np.diagonal(a)
    is_before = np.where(
        np.tri(n, k=-1) > 0, diagonal <= diagonal[:, None], diagonal < diagonal[:, None]
    )
    order = np.sum(is_before, -1)[:, None] == np.arange(n)
    return diagonal @ order if eigvals_only else (diagonal @ order, vectors @ order)


linalg("eigvalsh")(lambda a, b=None: _eigh(a, b, True))


@stands_for("scipy.linalg", "expm")
def _expm(a: Any) -> Any:
    """A Taylor series, scaled and squared for four times the largest norm at the probes."""
    _require_size(a, MOST_PIVOTED)
    norms = current.get().at_probes(cells_of(np.sum(np.abs(a), -1)))
    halvings = int(np.clip(np.log2(np.max(norms[np.isfinite(norms)], initial=1e-3)) + 3, 0, 60))
    unit = result = np.eye(np.shape(a)[-1])
    for k in range(12, 0, -1):
        result = unit + a * (0.5**halvings / k) @ result
    for _ in range(halvings):
        result = result @ result
    return result
