"""NumPy's functions that make, rearrange and index arrays."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from .library import stands_for
from .trace import current, refuse
from .values import (
    CODES,
    Array,
    Selected,
    Traced,
    as_value,
    cells_of,
    converted,
    elementwise,
    has_nodes,
    is_traced,
    kind_of,
    plain,
    widest_kind,
    wrap,
)

numpy = partial(stands_for, "numpy")


def writable(value: Any) -> Any:
    """An array of floats that traced values may be written into later."""
    is_float = type(value) is np.ndarray and value.dtype in (np.float64, np.complex128)
    return Array(value, value.dtype.kind) if is_float and value.ndim > 0 else value


@numpy("zeros ones empty eye identity", is_eager=True)
def _blank(real: Any, *arguments: Any, **options: Any) -> Any:
    return writable((np.zeros if real is np.empty else real)(*plain(arguments), **plain(options)))


@numpy("full", is_eager=True)
def _full(_: Any, shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _array(np.array, np.broadcast_to(as_value(fill_value), shape), dtype)


@numpy("zeros_like ones_like empty_like full_like", is_eager=True)
def _like(real: Any, a: Any, *arguments: Any, dtype: Any = None, **options: Any) -> Any:
    a, arguments = as_value(a), (*arguments, *options.values())
    if isinstance(a, Selected):
        return Selected(_like(real, a.whole, *arguments, dtype=dtype), a.mask)
    value, *given = arguments if real is np.full_like else (real is np.ones_like, *arguments)
    own = a.dtype if isinstance(a, Traced) else np.asarray(a).dtype
    return _full(None, np.shape(a), value, next((x for x in [*given, dtype] if x is not None), own))


@numpy("array asarray asanyarray ascontiguousarray copy", is_eager=True)
def _array(real: Any, a: Any, dtype: Any = None, **options: Any) -> Any:
    a = as_value(a)
    if isinstance(a, Traced) and (has_nodes(a) or dtype is None):
        a = a if dtype is None else converted(a, dtype)
        if isinstance(a, Selected):
            return a
        a = a.copy() if real in (np.array, np.copy) else a
        return a.reshape((1,) * (options.get("ndmin", 0) - a.ndim) + a.shape)
    made = real(plain(a), **options) if dtype is None else real(plain(a), plain(dtype), **options)
    return made if made is a else writable(made)


def _rearranging(real: Any, a: Any, *arguments: Any, **options: Any) -> Any:
    a = as_value(a)
    if not isinstance(a, Traced):
        return real(a, *plain(arguments), **plain(options))
    if isinstance(a, Selected) and real in (np.ravel, np.atleast_1d):
        return a
    whole = real(a.cells, *plain(arguments), **plain(options))
    if isinstance(whole, list | tuple):
        return [a.moved(lambda _, part=part: part) for part in whole]  # type: ignore[misc]
    return a.moved(lambda _: whole)


numpy(
    "reshape ravel transpose moveaxis swapaxes squeeze expand_dims broadcast_to atleast_1d "
    "atleast_2d flip fliplr flipud roll tile repeat diag diagonal diagflat tril triu delete split "
    "array_split hsplit vsplit take_along_axis",
    is_eager=True,
)(_rearranging)
stands_for("numpy.fft scipy.fft", "fftshift ifftshift", is_eager=True)(_rearranging)
stands_for("scipy.linalg", "circulant", is_eager=True)(_rearranging)


def _joining(real: Any, parts: Any, *arguments: Any, **options: Any) -> Any:
    if not is_traced(parts):
        return real(parts, *arguments, **options)
    each = [as_value(part) for part in parts]
    return wrap(real([cells_of(part) for part in each], *arguments, **options), widest_kind(each))


numpy("concatenate stack hstack vstack dstack column_stack", is_eager=True)(_joining)


@numpy("broadcast_arrays meshgrid", is_eager=True)
def _spreading(real: Any, *parts: Any, **options: Any) -> Any:
    each = [as_value(part) for part in parts]
    if not is_traced(each):
        return real(*parts, **options)
    return [*map(wrap, real(*map(cells_of, each), **options), map(kind_of, each))]


def _two_parts(real: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    return _joining(lambda parts: real(*parts), [a, b])


numpy("append")(lambda a, values, axis=None: _two_parts(partial(np.append, axis=axis), a, values))
numpy("insert")(
    lambda a, at, values, axis=None: _two_parts(lambda x, y: np.insert(x, at, y, axis), a, values)
)
numpy("block")(lambda rows: np.concatenate([np.hstack(row) for row in rows]))
for name in ("diag_indices_from", "tril_indices_from", "triu_indices_from"):
    numpy(name)(lambda a, *k, name=name: getattr(np, name)(a.cells, *k))
numpy("real")(lambda a: a.real)
numpy("imag")(lambda a: a.imag)
numpy("shape")(lambda a: a.shape)
numpy("ndim")(lambda a: a.ndim)
numpy("size")(lambda a, axis=None: a.size if axis is None else a.shape[axis])
numpy("iscomplexobj")(lambda a: a.kind == "c")
numpy("angle")(lambda z, deg=False: np.arctan2(z.imag, z.real) * (180 / np.pi if deg else 1))
numpy("isneginf")(lambda x: x == -np.inf)
numpy("isposinf")(lambda x: x == np.inf)
numpy("sinc")(lambda x: np.where(x == 0, 1.0, np.sin(np.pi * x) / (np.pi * x)))
numpy("round around")(lambda a, decimals=0: np.rint(a * 10.0**decimals) / 10.0**decimals)
numpy("isclose")(lambda a, b, rtol=1e-5, atol=1e-8: np.abs(a - b) <= atol + rtol * np.abs(b))
numpy("allclose")(lambda *arguments, **options: np.all(np.isclose(*arguments, **options)))
numpy("nonzero")(lambda mask: (converted(mask, bool),))
numpy("flatnonzero")(lambda mask: converted(mask, bool))


class Concatenation:
    """For np.r_ and np.c_."""

    def __init__(self, real: Any) -> None:
        self.real = real

    def __getitem__(self, parts: Any) -> Any:
        return _joining(
            lambda each: self.real[tuple(each)], parts if type(parts) is tuple else [parts]
        )


@numpy("where")
def _where(condition: Any, *sides: Any) -> Any:
    return elementwise(np.where, condition, *sides) if sides else np.nonzero(condition)


@numpy("select", is_eager=True)
def _select(_: Any, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    pairs = reversed(list(zip(condlist, choicelist, strict=True)))
    return reduce(lambda rest, pair: elementwise(np.where, *pair, rest), pairs, default)


@numpy("piecewise", is_eager=True)
def _piecewise(_: Any, x: Any, condlist: Any, funclist: Any, *arguments: Any) -> Any:
    values = [each(x, *arguments) if callable(each) else each for each in funclist]
    rest = values.pop() if len(values) > len(condlist) else 0.0
    return np.select(list(condlist)[::-1], values[::-1], rest)


@numpy("clip")
def _clip(a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    for bound, limit in (
        (a_min, np.maximum),
        (min, np.maximum),
        (a_max, np.minimum),
        (max, np.minimum),
    ):
        a = a if bound is None else limit(a, as_value(bound))
    return a


@numpy("nan_to_num")
def _nan_to_num(x: Any, nan: float = 0, posinf: Any = None, neginf: Any = None) -> Any:
    largest = np.finfo(float).max
    ends = [largest if posinf is None else posinf, -largest if neginf is None else neginf]
    return np.select([np.isnan(x), x == np.inf, x == -np.inf], [nan, *ends], x)


@numpy("linspace")
def _linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False
) -> Any:
    shares, step = np.linspace(0, 1, num, endpoint, retstep=True)
    grid = start + np.multiply.outer(shares, stop - start)
    return (grid, step * (stop - start)) if retstep else grid


numpy("logspace")(lambda start, stop, num=50, base=10.0: base ** np.linspace(start, stop, num))
numpy("geomspace")(
    lambda start, stop, num=50: np.exp(np.linspace(np.log(start), np.log(stop), num))
)


@numpy("pad")
def _pad(a: Any, pad_width: Any, mode: str = "constant", **options: Any) -> Any:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        refuse(f"padding by {mode} cannot be traced")
    return wrap(np.pad(cells_of(a), pad_width, mode, **plain(options)), kind_of(a))  # type: ignore[call-overload]


@numpy("fill_diagonal")
def _fill_diagonal(a: Any, val: Any) -> None:
    a[np.diag_indices(len(a))] = val


@numpy("vectorize", is_eager=True)
def _vectorize(_: Any, pyfunc: Any, otypes: Any = None) -> Any:
    def call(*arguments: Any, **options: Any) -> Any:
        spread = _spreading(np.broadcast_arrays, *arguments)
        rows = zip(*(np.ravel(each) for each in spread), strict=True)
        return np.reshape(as_value([pyfunc(*row, **options) for row in rows]), np.shape(spread[0]))

    return call


@numpy("fromiter", is_eager=True)
def _fromiter(_: Any, values: Any, dtype: Any, count: int = -1) -> Any:
    return _array(np.array, list(values), dtype)


def read_table(operation: str, table: Any, values: Any, kind: str) -> Any:
    cells = cells_of(values)
    found = current.get().graph.read_table(CODES[operation], cells_of(table).ravel(), cells.ravel())
    return wrap(found.reshape(cells.shape), kind)


@numpy("take")
def take(a: Any, indices: Any, axis: int | None = None) -> Any:
    """np.take hands over only if `a` is traced."""
    a = np.ravel(a) if axis is None else a
    if not has_nodes(indices):
        return wrap(np.take(cells_of(a), plain(indices), axis), kind_of(a))
    if getattr(indices, "kind", "") != "i" or (axis or 0) != 0:
        refuse("this index depends on a parameter in a way that cannot be traced")
    indices = np.where(indices < 0, indices + len(a), indices)
    if np.ndim(a) > 1:
        columns = [take(column, indices) for column in np.reshape(a, (len(a), -1)).T]
        return np.stack(columns, axis=-1).reshape(indices.shape + np.shape(a)[1:])
    if not has_nodes(a) and kind_of(a) != "c":
        return read_table("look_up", a, indices, kind_of(a))
    return np.sum(np.where(indices[..., None] == np.arange(len(a)), a, 0), axis=-1)


@numpy("searchsorted")
def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    if has_nodes(a):
        return np.sum((np.less if side == "left" else np.less_equal)(a, np.expand_dims(v, -1)), -1)
    edges = cells_of(plain(a))
    return read_table("search", np.nextafter(edges, np.inf) if side == "left" else edges, v, "i")


numpy("digitize")(
    lambda x, bins, right=False: np.searchsorted(bins, x, "left" if right else "right")
)
