"""What a function gets in place of numbers. Their cells are constants or nodes of the graph."""

import operator
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .library import COMPLEX, REAL, substitute_for
from .trace import MOST_TESTS, current, refuse

Cells = NDArray[Any]
CODES = _core.OPERATIONS
DTYPES = {"b": np.bool_, "i": np.int64, "f": np.float64, "c": np.complex128}
PLAIN_FLOATS = (float, np.float64)
# For scalars: the operation, whether it takes the operands the other way round, and its kind.
QUICK: dict[Any, tuple[str, bool, str]] = {
    **{x: (x.__name__, False, "f") for x in (np.add, np.subtract, np.multiply, np.divide)},
    **{x: (x.__name__, False, "b") for x in (np.less, np.less_equal)},
    np.greater: ("less", True, "b"),
    np.greater_equal: ("less_equal", True, "b"),
}
quick_reflected: dict[Any, Callable[[Any, Any], Any]] = {}
METHODS = frozenset(
    "abs all any argmax argmin clip conj conjugate cumprod cumsum diagonal dot max mean min "
    "nonzero prod ravel repeat round squeeze std sum swapaxes take trace var".split()
)


class Traced:
    """`kind` is that of NumPy's dtype: b, i, f or c."""

    __slots__ = ()
    __pandas_priority__ = 10_000
    __array_priority__ = 10_000
    cells: Cells
    kind: str

    shape = property(lambda self: self.cells.shape)
    ndim = property(lambda self: self.cells.ndim)
    size = property(lambda self: self.cells.size)
    dtype = property(lambda self: np.dtype(DTYPES[self.kind]))
    real = property(lambda self: self.moved(np.real, "f") if self.kind == "c" else self)
    imag = property(lambda self: self.moved(np.imag, "f"))
    values = property(lambda self: self)  # As a pandas column has.
    T = property(lambda self: self.moved(np.transpose))

    def moved(self, rearrange: Callable[[Cells], Any], kind: str = "") -> Any:
        return wrap(rearrange(self.cells), kind or self.kind)

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return self.moved(lambda cells: cells.reshape(*shape, **options))

    def transpose(self, *axes: Any) -> Any:
        return self.moved(lambda cells: cells.transpose(*axes))

    def copy(self) -> Any:
        return wrap(self.cells.copy(), self.kind)

    to_numpy = copy

    def flatten(self) -> Any:
        return wrap(self.cells.flatten(), self.kind)

    def item(self, *index: Any) -> Any:
        return wrap(self.cells.item(*index), self.kind)

    def tolist(self) -> Any:
        return [each.tolist() for each in self] if self.ndim > 0 else self

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        return converted(self.copy(), dtype)

    def __getattr__(self, name: str) -> Any:
        if name in METHODS:
            return partial(getattr(np, name), self)
        if hasattr(np.ndarray, name) and not name.startswith("_"):
            return getattr(self.known(f"its method {name} cannot be traced"), name)
        raise AttributeError(f"an array of parameters has no attribute {name!r}")

    def known(self, otherwise: str) -> Any:
        if has_nodes(self):
            refuse(otherwise)
        return self.cells if self.kind in "fc" else self.cells.astype(self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        cells = self.known("it hands a parameter to code that cannot be followed")
        return np.array(cells, dtype, copy=bool(copy)) if copy else np.asarray(cells, dtype)

    def __float__(self) -> float:
        return float(self.__array__())

    def __complex__(self) -> complex:
        return complex(self.__array__())

    def __index__(self) -> int:
        return operator.index(self.known("a length or a slice depends on a parameter"))

    def __bool__(self) -> bool:
        truth = as_truth(self.item())
        return current.get().decide(truth.cell) if isinstance(truth, Scalar) else bool(truth)

    def __hash__(self) -> NoReturn:
        refuse("it uses a parameter as a key, as a cache does")

    def __format__(self, spec: str = "") -> str:
        return format(self.known("it turns a parameter into text"), spec)

    __str__ = __format__

    def __round__(self, digits: int | None = None) -> Any:
        return converted(np.rint(self), int) if digits is None else np.round(self, digits)

    def __copy__(self, memo: Any = None) -> Any:
        return self.copy()

    __deepcopy__ = __copy__

    def __getitem__(self, key: Any) -> Any:
        return self.moved(lambda cells: cells[key])

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(len(self.cells)))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options:
            return elementwise(ufunc, *inputs)
        return getattr(Ufunc(ufunc), method)(*inputs, **options)

    def __array_function__(self, real: Any, _: Any, arguments: Any, options: Any) -> Any:
        return call_library(real, *arguments, **options)


class Scalar(Traced):
    __slots__ = ("cell", "kind")

    def __init__(self, cell: Any, kind: str = "f") -> None:
        self.cell = cell
        self.kind = kind

    cells = property(lambda self: np.array(self.cell))

    def item(self, *index: Any) -> Any:
        return self

    def __pow__(self, power: Any) -> Any:
        if type(power) is int and power == 2 and self.kind == "f":
            return operator.mul(self, self)
        return elementwise(np.power, self, power)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """NumPy's own scalars come here, as in y[i] - model."""
        if inputs[-1] is self and ufunc in quick_reflected and method == "__call__" and not options:
            first = inputs[0]
            is_scalar = type(first) is np.ndarray and first.ndim == 0
            return quick_reflected[ufunc](self, first[()] if is_scalar else first)
        return super().__array_ufunc__(ufunc, method, *inputs, **options)


class Array(Traced):
    """Its cells may all be constants, as those of np.zeros are until something is written."""

    __slots__ = ("born", "cells", "kind")

    def __init__(self, cells: Cells, kind: str, born: tuple[Any, ...] | None = None) -> None:
        self.cells = cells
        self.kind = kind
        self.born = current.get().masks if born is None else born

    def moved(self, rearrange: Callable[[Cells], Any], kind: str = "") -> Any:
        value = wrap(rearrange(self.cells), kind or self.kind)
        if isinstance(value, Array) and np.may_share_memory(value.cells, self.cells):
            value.born = self.born
        return value

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int and self.cells.ndim == 1:
            return wrap(self.cells[key], self.kind)
        if not has_nodes(key):
            return self.moved(lambda cells: cells[plain(key)])
        if isinstance(key, tuple) and not has_nodes(key[1:]):
            return self[(slice(None), *key[1:])][key[0]]
        if isinstance(key, Traced) and key.kind == "b":
            # A vectorised function is traced at one point, and what it does there is harmless.
            is_of_points = current.get().is_vectorized and key.shape == (1,)
            return self.copy() if is_of_points else Selected(self, key)
        return np.take(self, key, axis=0)

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.cells.flags.writeable:
            refuse("it writes into data that outlive the call")
        if has_nodes(key):
            mask = key[0] if isinstance(key, tuple) and len(key) == 1 else key
            if getattr(mask, "kind", "") != "b":
                refuse("it writes at a place that depends on a parameter")
            new = value.within(mask) if isinstance(value, Selected) else value
            key, value = ..., np.where(widened(mask, self.ndim), new, self)
        key = plain(key)
        if (condition := condition_since(self.born)) is not True:
            value = np.where(condition, as_value(value), self[key])
        self.cells[key] = cells_of(converted(as_value(value), self.dtype))

    def fill(self, value: Any) -> None:
        self[...] = value

    def tolist(self) -> Any:
        return [each.tolist() for each in self] if self.ndim > 0 else self.item()


class Selected(Traced):
    """`whole[mask]`, where the mask depends on parameters, so that its length does too."""

    __slots__ = ("kind", "mask", "whole")

    def __init__(self, whole: Any, mask: Any) -> None:
        self.whole, self.mask, self.kind = whole, mask, kind_of(whole)

    @property
    def cells(self) -> NoReturn:  # type: ignore[override]
        refuse("it needs the length of a selection that depends on a parameter")

    size = property(lambda self: np.sum(self.filled(0, True)))
    real = property(lambda self: Selected(np.real(self.whole), self.mask))
    imag = property(lambda self: Selected(np.imag(self.whole), self.mask))

    def within(self, mask: Any) -> Any:
        if mask is not self.mask and cells_of(mask).tobytes() != cells_of(self.mask).tobytes():
            refuse("it combines selections by different masks")
        return self.whole

    def filled(self, elsewhere: Any, inside: Any = None) -> Any:
        mask = np.broadcast_to(widened(self.mask, np.ndim(self.whole)), np.shape(self.whole))
        return np.where(mask, self.whole if inside is None else inside, elsewhere)


def widened(mask: Any, ndim: int) -> Any:
    return mask.reshape(mask.shape + (1,) * (ndim - mask.ndim))


def condition_since(born: tuple[Any, ...], first: int = 0) -> Any:
    """What the present code's masks add to those of an earlier moment."""
    masks = current.get().masks
    changed = (
        m for k, m in enumerate(masks) if k >= first and (k >= len(born) or m is not born[k])
    )
    return reduce(both, changed, True)


def both(one: Any, other: Any) -> Any:
    return other if one is True else one if other is True else as_truth(one & other)


def as_truth(value: Any) -> Any:
    """A Scalar of kind b, or a bool."""
    if not isinstance(value, Traced):
        return bool(value)
    if not isinstance(value, Scalar):
        return as_truth(value.item())
    return value if value.kind == "b" else as_truth(elementwise(np.not_equal, value, 0))


def as_value(value: Any) -> Any:
    """A list that holds traced values becomes an array."""
    if isinstance(value, list | tuple) and is_traced(value):
        if all(type(each) is Scalar and each.kind == "f" for each in value):
            return Array(np.array([each.cell for each in value]), "f")
        each = [as_value(item) for item in value]
        return Array(np.array([cells_of(item) for item in each]), widest_kind(each))
    return value.as_number() if hasattr(type(value), "as_number") else value


def cells_of(value: Any) -> Cells:
    if isinstance(value, Traced):
        return value.cells
    if isinstance(value, np.ma.MaskedArray):
        refuse("it uses a masked array")
    # Traced arrays have no labels by which to align them.
    index = value.index if hasattr(value, "reindex") else None
    if index is not None and not current.get().indexes.setdefault(len(index), index).equals(index):
        refuse("it combines pandas columns that have different indexes")
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        refuse(f"it computes with {type(value).__name__}, which is not a number")
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)


def kind_of(value: Any) -> str:
    return (
        value.kind if isinstance(value, Traced) else np.asarray(value).dtype.kind.replace("u", "i")
    )


def widest_kind(values: Any, least: str = "b") -> str:
    return max([least, *map(kind_of, values)], key="bifc".find)


def wrap(cells: Any, kind: str) -> Any:
    """Constants that nothing can be written into become plain again."""
    if isinstance(cells, np.ndarray) and cells.ndim > 0:
        array = Array(cells, kind)
        return array if kind in "fc" or has_nodes(array) else cells.astype(DTYPES[kind])
    if kind == "c":
        cell = complex(cells)
        has_node = _core.is_node(cell.real) or _core.is_node(cell.imag)
        return Scalar(cell, kind) if has_node else np.complex128(cell)
    return Scalar(float(cells), kind) if _core.is_node(float(cells)) else DTYPES[kind](cells)


def converted(value: Any, dtype: Any) -> Any:
    dtype = np.dtype(plain(dtype))
    kind = dtype.kind.replace("u", "i")
    if not has_nodes(value):
        return np.asarray(plain(value)).astype(dtype)[()]
    if kind not in DTYPES or (kind in "fc" and dtype != DTYPES[kind]):
        refuse(f"it converts a parameter to {dtype}")
    if kind == value.kind:
        return value
    if isinstance(value, Selected):
        return Selected(converted(value.whole, dtype), value.mask)
    if kind == "b":
        return value != 0
    real = np.trunc(value.real) if kind == "i" and value.kind != "b" else value.real
    return wrap(cells_of(real).astype(complex if kind == "c" else float), kind)


def _any_inside(test: Callable[[Traced], bool], value: Any) -> bool:
    if isinstance(value, Traced):
        return test(value)
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list | tuple) and any(_any_inside(test, each) for each in value)


def _holds_nodes(value: Traced) -> bool:
    return not isinstance(value, Array) or _core.has_nodes(value.cells.ravel().view(np.float64))


is_traced = partial(_any_inside, lambda _: True)
has_nodes = partial(_any_inside, _holds_nodes)


def plain(value: Any) -> Any:
    """For the real libraries. It must hold no node."""
    if isinstance(value, Traced):
        return value.__array__()
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    if type(value) is dict:
        return {key: plain(each) for key, each in value.items()}
    return getattr(value, "real_type", value) if isinstance(value, type) else value


def primitive(name: str, kind: str, *operands: Any) -> Any:
    """One operation of the graph, with NumPy's broadcasting."""
    graph = current.get().graph
    if len(operands) == 1 and type(x := operands[0]) is Scalar and kind == "f":
        cell = graph.apply(CODES[name], x.cell, 0.0, 0.0)
        return Scalar(cell) if _core.is_node(cell) else np.float64(cell)
    scalars = [each.cell if type(each) is Scalar else each for each in operands]
    if all(type(each) in (float, np.float64, int, bool) for each in scalars):
        first, second, third = *map(float, scalars), *[0.0] * (3 - len(scalars))
        return wrap(graph.apply(CODES[name], first, second, third), kind)
    arrays = [cells_of(each) for each in operands]
    shape = np.broadcast_shapes(*(each.shape for each in arrays))
    flat = [(a if a.size == 1 else np.broadcast_to(a, shape)).ravel() for a in arrays]
    return wrap(graph.apply_each(CODES[name], flat, int(np.prod(shape))).reshape(shape), kind)


def elementwise(real: Any, *operands: Any) -> Any:
    """`real` is a ufunc, or a function that has a formula like one."""
    name = real.__name__
    if len(operands) == 1 and type(x := operands[0]) is Scalar and x.kind == "f" and name in REAL:
        return REAL[name](x)
    if all(type(x) in PLAIN_FLOATS or (type(x) is Scalar and x.kind == "f") for x in operands):
        if Scalar not in map(type, operands):
            return real(*operands)
        if name in REAL:
            return REAL[name](*operands)
    values = [as_value(each) for each in operands]
    if not has_nodes(values):
        result = real(*plain(values))
        is_float = type(result) is np.ndarray and result.dtype in (np.float64, np.complex128)
        return wrap(result, result.dtype.kind) if is_float and is_traced(values) else result
    values = [x if isinstance(x, Traced) else wrap(cells_of(x), kind_of(x)) for x in values]
    if (
        name != "matmul"
        and (picked := next((x for x in values if type(x) is Selected), None)) is not None
    ):
        wholes = [x.within(picked.mask) if type(x) is Selected else x for x in values]
        return Selected(elementwise(real, *wholes), picked.mask)
    formulas = COMPLEX if widest_kind(values) == "c" else REAL
    if name not in formulas:
        refuse(f"{name} cannot be traced{' for complex numbers' * (formulas is COMPLEX)}")
    return formulas[name](*values)


def call_library(real: Any, /, *arguments: Any, **options: Any) -> Any:
    found = substitute_for(real)
    if found is not None and found.is_eager:
        return found.function(real, *arguments, **options)
    if found is not None and len(arguments) == 1 and type(arguments[0]) is Scalar:
        return found.function(arguments[0], **options)
    if not has_nodes([arguments, options]):
        return real(*plain(arguments), **plain(options))
    if found is None:
        refuse(f"{real.__name__} cannot be traced")
    return found.function(*map(as_value, arguments), **options)


FOLDS: dict[str, Any] = {"add": np.sum, "multiply": np.prod, "maximum": np.max, "minimum": np.min}


class Ufunc:
    """Unlike the real one, it also takes lists of traced values."""

    def __init__(self, real: Any) -> None:
        self.real = real

    def __call__(
        self, *operands: Any, out: Any = None, where: Any = True, dtype: Any = None
    ) -> Any:
        if len(operands) > self.real.nin:
            *_, out = operands
        result = elementwise(self.real, *operands[: self.real.nin])
        result = result if dtype is None else converted(result, dtype)
        if out is None:
            return result
        target = out[0] if isinstance(out, tuple) else out
        if isinstance(target, np.ndarray):
            if not target.flags.writeable:
                refuse("it writes into data that outlive the call")
            if has_nodes(result) or has_nodes(where):
                target = Array(cells_of(target), kind_of(target), ())
        target[...] = result if where is True else np.where(where, result, target)
        return target

    def outer(self, a: Any, b: Any) -> Any:
        a, b = as_value(a), as_value(b)
        return self(np.reshape(a, np.shape(a) + (1,) * np.ndim(b)), b)

    def reduce(self, array: Any, axis: int | None = 0, **options: Any) -> Any:
        if not has_nodes(array):
            return self.real.reduce(plain(array), axis, **plain(options))
        if self.real.__name__ in FOLDS:
            return FOLDS[self.real.__name__](as_value(array), axis=axis, **options)
        return np.take(self.accumulate(array, axis, **options), -1, axis or 0)

    def accumulate(self, array: Any, axis: int | None = 0) -> Any:
        array = np.ravel(as_value(array)) if axis is None else as_value(array)
        totals: list[Any] = []
        for each in np.moveaxis(array, axis or 0, 0):
            totals.append(self(totals[-1], each) if totals else each)
        return np.moveaxis(as_value(totals), 0, axis or 0)

    def at(self, array: Any, places: Any, values: Any) -> None:
        for place, value in zip(places, np.broadcast_to(values, len(places)), strict=True):
            array[place] = self(array[place], value)


def _add_operators(name: str, ufunc: Any) -> None:
    def forward(self: Any, other: Any) -> Any:
        if other is None or hasattr(type(other), "as_number"):
            return NotImplemented
        return elementwise(ufunc, self, other)

    def reflected(self: Any, other: Any) -> Any:
        return elementwise(ufunc, other, self)

    def in_place(self: Any, other: Any) -> Any:
        self[...] = elementwise(ufunc, self, other)
        return self

    setattr(Traced, f"__{name}__", forward)
    setattr(Traced, f"__r{name}__", reflected)
    setattr(Array, f"__i{name}__", in_place)
    if ufunc in QUICK:
        operation, is_swapped, kind = QUICK[ufunc]
        quick_reflected[ufunc] = _quick(CODES[operation], not is_swapped, kind, reflected)
        setattr(Scalar, f"__{name}__", _quick(CODES[operation], is_swapped, kind, forward))
        setattr(Scalar, f"__r{name}__", quick_reflected[ufunc])


def _quick(code: int, is_swapped: bool, kind: str, general: Callable[[Any, Any], Any]) -> Any:
    """Loops over rows spend most of their time here."""
    is_node, trace = _core.is_node, current.get

    def apply(self: Scalar, other: Any) -> Any:
        own = type(other)
        if self.kind != "f":
            return general(self, other)
        if own is Scalar and other.kind == "f":
            other = other.cell
        elif own is np.float64 or own is int:
            other = float(other)
        elif own is not float:
            return general(self, other)
        if is_swapped:
            cell = trace().graph.apply(code, other, self.cell, 0.0)
        else:
            cell = trace().graph.apply(code, self.cell, other, 0.0)
        if kind == "b" and len(tests := trace().tests) < MOST_TESTS:
            tests.append(cell)
        return Scalar(cell, kind) if is_node(cell) else DTYPES[kind](cell)

    return apply


def _add_all_operators() -> None:
    others: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    others |= {"truediv": np.divide, "floordiv": np.floor_divide, "mod": np.remainder}
    others |= {"pow": np.power, "matmul": np.matmul}
    others |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
    others |= {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}
    for name, ufunc in (others | {"eq": np.equal, "ne": np.not_equal}).items():
        _add_operators(name, ufunc)
    signs = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}
    for name, sign in signs.items():
        setattr(Traced, f"__{name}__", lambda self, sign=sign: elementwise(sign, self))


_add_all_operators()
