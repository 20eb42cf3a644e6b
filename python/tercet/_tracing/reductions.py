"""NumPy's functions that work along an axis, and those that are linear in an array."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .arrays import numpy
from .library import stands_for
from .trace import current, refuse
from .ufuncs import join
from .values import (
    Selected,
    Ufunc,
    as_value,
    cells_of,
    has_nodes,
    kind_of,
    plain,
    widest_kind,
    wrap,
)

MOST_SORTED = 200
MOST_LINEAR = 2000


def _reduce(
    fold: Callable[[Any], Any],
    neutral: Any,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    where: Any = True,
) -> Any:
    """`fold` reduces each row of a matrix."""
    a = a.filled(neutral) if isinstance(a, Selected) else a
    a = a if where is True else np.where(where, a, neutral)
    shape = np.shape(a)
    axes = [int(k) % len(shape) for k in (range(len(shape)) if axis is None else np.ravel(axis))]
    kept = [k for k in range(len(shape)) if k not in axes]
    rows = np.transpose(a, kept + axes).reshape(int(np.prod([shape[k] for k in kept])), -1)
    result = [1 if k in axes else n for k, n in enumerate(shape) if keepdims or k in kept]
    return np.reshape(fold(rows), result)[()]


def _sum_rows(rows: Any) -> Any:
    if kind_of(rows) == "c":
        return join(_sum_rows(rows.real), _sum_rows(rows.imag))
    sums = current.get().graph.sum_rows(np.ascontiguousarray(cells_of(rows)))
    return wrap(sums, widest_kind([rows], "i"))


def _in_pairs(ufunc: Any, rows: Any) -> Any:
    while (length := rows.shape[1]) > 1:
        half = length // 2
        rows = np.hstack([ufunc(rows[:, :half], rows[:, half : 2 * half]), rows[:, 2 * half :]])
    return rows[:, 0]


numpy("sum")(partial(_reduce, _sum_rows, 0))
numpy("prod")(partial(_reduce, partial(_in_pairs, np.multiply), 1))
numpy("max amax")(partial(_reduce, partial(_in_pairs, np.maximum), -np.inf))
numpy("min amin")(partial(_reduce, partial(_in_pairs, np.minimum), np.inf))
numpy("count_nonzero")(lambda a, axis=None: np.sum(a if a.kind == "b" else a != 0, axis))
numpy("any")(lambda a, axis=None: np.count_nonzero(a, axis) > 0)
numpy("all")(lambda a, axis=None: np.count_nonzero(np.logical_not(a), axis) == 0)
numpy("nansum")(lambda a, axis=None: np.sum(np.where(np.isnan(a), 0, a), axis))
numpy("nanmean")(lambda a, axis=None: np.nansum(a, axis) / np.sum(~np.isnan(a), axis))
numpy("nanmax")(lambda a, axis=None: np.max(np.where(np.isnan(a), -np.inf, a), axis))
numpy("nanmin")(lambda a, axis=None: np.min(np.where(np.isnan(a), np.inf, a), axis))
numpy("ptp")(lambda a, axis=None: np.max(a, axis) - np.min(a, axis))
numpy("cumsum")(lambda a, axis=None: Ufunc(np.add).accumulate(a * 1, axis))
numpy("cumprod")(lambda a, axis=None: Ufunc(np.multiply).accumulate(a, axis))
numpy("trace")(
    lambda a, offset=0, axis1=0, axis2=1: np.sum(np.diagonal(a, offset, axis1, axis2), -1)
)


def _count(a: Any, axis: Any) -> Any:
    return a.size if axis is None else np.prod([a.shape[k] for k in np.ravel(axis)])


@numpy("mean")
def _mean(a: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return np.sum(a, axis, keepdims=keepdims) / _count(a, axis)


@numpy("var")
def _variance(a: Any, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = np.abs(a - np.mean(a, axis, keepdims=axis is not None)) ** 2
    return np.sum(squares, axis, keepdims=keepdims) / (_count(a, axis) - ddof)


numpy("std")(lambda *arguments, **options: np.sqrt(_variance(*arguments, **options)))


@numpy("average")
def _average(a: Any, axis: int | None = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    weights = as_value(weights)
    if axis is not None and np.ndim(weights) == 1:
        a, axis = np.moveaxis(a, axis, -1), -1
    return np.sum(a * weights, axis) / np.sum(weights, axis)


@numpy("argmax")
def _argmax(a: Any, axis: int | None = None) -> Any:
    a = np.ravel(a) if axis is None else np.moveaxis(a, axis, -1)
    places = np.where(a == np.max(a, -1, keepdims=True), np.arange(a.shape[-1]), a.shape[-1])
    return np.min(places, -1)


numpy("argmin")(lambda a, axis=None: np.argmax(-(a * 1), axis))


@numpy("sort")
def _sort(a: Any, axis: int = -1) -> Any:
    """By exchanges of neighbours, whose order does not depend on the values."""
    a = np.moveaxis(a, axis, 0).copy()
    if len(a) > MOST_SORTED:
        refuse(f"it sorts over {MOST_SORTED} values that depend on parameters")
    for turn in range(len(a) if len(a) > 2 else len(a) - 1):
        lower, upper = a[turn % 2 : -1 : 2], a[turn % 2 + 1 :: 2]
        lower[...], upper[...] = np.minimum(lower, upper), np.maximum(lower, upper)
    return np.moveaxis(a, 0, axis)


@numpy("median")
def _median(a: Any, axis: int | None = None) -> Any:
    ordered = np.sort(np.ravel(a) if axis is None else np.moveaxis(a, axis, 0), 0)
    return 0.5 * (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2])


@numpy("diff")
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    a = np.moveaxis(a, axis, -1)
    ends = [
        []
        if x is None
        else [np.moveaxis(x, axis, -1) if np.ndim(x) else np.broadcast_to(x, (*a.shape[:-1], 1))]
        for x in (as_value(prepend), as_value(append))
    ]
    a = np.concatenate([*ends[0], a, *ends[1]], axis=-1)
    for _ in range(n):
        a = a[..., 1:] - a[..., :-1]
    return np.moveaxis(a, -1, axis)


def _trapezia(y: Any, x: Any, dx: Any, axis: int) -> Any:
    y = np.moveaxis(y, axis, -1)
    if x is not None:
        x = as_value(x)
        dx = np.diff(np.moveaxis(x, axis, -1) if np.ndim(x) > 1 else x)
    return (y[..., 1:] + y[..., :-1]) * (0.5 * dx)


@stands_for("numpy scipy.integrate", "trapezoid trapz")
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    return np.sum(_trapezia(y, x, dx, axis), -1)


@stands_for("scipy.integrate", "cumulative_trapezoid cumtrapz")
def _cumulative(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1, initial: Any = None) -> Any:
    sums = np.cumsum(_trapezia(y, x, dx, axis), -1)
    if initial is not None:
        sums = np.concatenate([np.zeros((*sums.shape[:-1], 1)), sums], axis=-1)
    return np.moveaxis(sums, -1, axis)


@numpy("polyval")
def polyval(p: Any, x: Any) -> Any:
    total = 0.0 * x
    for coefficient in p:
        total = total * x + coefficient
    return total


stands_for("numpy.polynomial.polynomial", "polyval")(lambda x, c: polyval(c[::-1], x))
numpy("poly1d", is_eager=True)(
    lambda real, p: partial(polyval, as_value(p)) if has_nodes(p) else real(plain(p))
)


def linear_in(function: Callable[[Any], Any], values: Any) -> Any:
    """Of a linear function of a vector, whose matrix its answers at unit vectors give."""
    if len(values) > MOST_LINEAR:
        refuse(f"it applies a linear map to over {MOST_LINEAR} values")
    columns = np.array([function(unit) for unit in np.eye(len(values))])
    return (values @ columns.reshape(len(values), -1)).reshape(columns.shape[1:])


def _linear(which: int, real: Any, *arguments: Any, **options: Any) -> Any:
    """Calls a function that is linear in its argument number `which`."""
    if not has_nodes([arguments, options]):
        return real(*plain(arguments), **plain(options))
    before, values, after = (
        plain(arguments[:which]),
        arguments[which],
        plain(arguments[which + 1 :]),
    )
    values, options = as_value(values), plain(options)
    if np.ndim(values) > 1 and real.__name__ in ("simpson", "cumulative_simpson"):
        axis = options.pop("axis", -1)
        rows = np.moveaxis(values, axis, -1)
        result = rows @ real(np.eye(rows.shape[-1]), *after, **options)
        return np.moveaxis(result, -1, axis) if result.ndim == rows.ndim else result
    shape = np.shape(values)
    return linear_in(
        lambda unit: real(*before, unit.reshape(shape), *after, **options), np.ravel(values)
    )


for modules, names in {
    "numpy": "gradient",
    "numpy.fft scipy.fft": "fft rfft",
    "scipy.integrate": "simpson cumulative_simpson",
    "scipy.ndimage": "gaussian_filter gaussian_filter1d uniform_filter1d convolve1d",
    "scipy.signal": "savgol_filter",
}.items():
    stands_for(modules, names, is_eager=True)(partial(_linear, 0))
stands_for("numpy.polynomial.chebyshev", "chebval", is_eager=True)(partial(_linear, 1))
stands_for("numpy.polynomial.legendre", "legval", is_eager=True)(partial(_linear, 1))


@stands_for("numpy.fft scipy.fft", "ifft irfft", is_eager=True)
def _inverse_fourier(real: Any, a: Any, *arguments: Any, **options: Any) -> Any:
    def part(unit: complex, values: Any) -> Any:
        return _linear(0, lambda x: real(unit * x, *arguments, **options), values)

    return part(1, np.real(a)) + part(1j, np.imag(a))


@stands_for("numpy scipy.signal", "convolve fftconvolve", is_eager=True)
def _convolve(real: Any, a: Any, v: Any, mode: str = "full") -> Any:
    if not has_nodes([a, v]):
        return real(plain(a), plain(v), mode)
    a, v = as_value(a), as_value(v)
    sizes = len(a), len(v)
    long, short = (a, v) if len(a) >= len(v) else (v, a)
    padded = np.pad(long, len(short) - 1)
    windows = np.take(padded, np.arange(sum(sizes) - 1)[:, None] + np.arange(len(short)))
    length = len(real(np.ones(sizes[0]), np.ones(sizes[1]), mode))
    first = (sum(sizes) - 1 - length) // 2
    return windows[first : first + length] @ np.flip(short)


@stands_for("scipy.signal", "lfilter")
def _lfilter(b: Any, a: Any, x: Any) -> Any:
    driven = np.convolve(x, np.atleast_1d(b))[: len(x)]
    first, *feedback = np.atleast_1d(a)
    y: list[Any] = []
    for each in driven:
        y.append(
            (each - sum(c * past for c, past in zip(feedback, reversed(y), strict=False))) / first
        )
    return as_value(y)


@numpy("bincount")
def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    labels, weights = np.asarray(plain(x)), as_value(weights)
    return as_value([np.sum(weights[labels == k]) for k in range(max(labels.max() + 1, minlength))])
