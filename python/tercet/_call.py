"""One call of a user's function, and the checks of its answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ._arrays import Array, as_numpy
from ._blobs import is_by_column, row_length, without_blobs
from ._core import InputError
from ._frameworks import Feed, fed, is_on_gpu, library_of
from ._layout import Layout, Slot, slots_in

Function = Callable[..., Any]


@dataclass(frozen=True)
class Answer:
    values: Array
    gradients: Array | None
    single_precision: bool
    library: str = "numpy"
    on_gpu: bool = False
    row_length: int = 1  # Of the plain numbers for each point, of which the value is the first.
    by_column: bool = False
    blobs: Array | None = None
    slots: list[Slot] | None = None


@dataclass(frozen=True)
class Call:
    """One call of the function. It pickles if the function does, so a pool can make it."""

    function: Function
    gradient: Function | bool
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    names: Sequence[str]
    with_gradient: bool = False
    feed: Feed = "numpy"
    by_column: bool = False  # A vectorised answer has the values and then each blob, not rows.
    layout: Layout | None = None  # Of the blobs, if they are wanted.
    lists_blobs: bool = False  # An answer for one point says which blobs it has.

    def __call__(self, points: Array) -> Answer:
        try:
            return self.answer(points, *self.results(lambda: fed(points, self.feed)))
        except Exception as error:
            self.add_point(error, points)
            raise

    def blobs_at(self, points: Array) -> Array:
        """Those alone, with a row for each point."""
        whole = self.function(fed(points, self.feed), *self.args, **self.kwargs)
        count = len(points) if points.ndim == 2 else None
        return (self.layout or Layout()).values(whole, count, self.by_column)

    def results(self, copy_points: Callable[[], Any]) -> tuple[Any, Any]:
        """The value and the gradient, as they are returned."""
        value = self.function(copy_points(), *self.args, **self.kwargs)
        gradient = None
        if self.with_gradient and callable(self.gradient):
            gradient = self.gradient(copy_points(), *self.args, **self.kwargs)
        elif self.with_gradient:
            if not isinstance(value, tuple | list) or len(value) < 2:
                raise InputError("with gradient=True, return the value and the gradient.")
            gradient = value[1]
        return value, gradient

    def answer(self, points: Array, whole: Any, gradient: Any = None) -> Answer:
        count = len(points) if points.ndim == 2 else None
        value = without_blobs(whole, count, self.by_column)
        values = as_numpy(value)
        by_column = count == 1 and is_by_column(whole)
        slots = None
        if self.lists_blobs and count in (None, 1):
            slots = slots_in(whole, count == 1, by_column, self.gradient is True)
        return Answer(
            _shaped("function", values, points.shape[:-1]),
            _shaped("gradient", as_numpy(gradient), points.shape) if self.with_gradient else None,
            values.dtype.kind == "f" and values.itemsize < 8,
            library_of(value),
            is_on_gpu(value),
            1 if self.gradient is True else row_length(whole, count),
            by_column,
            self.layout.values(whole, count, self.by_column or by_column) if self.layout else None,
            slots,
        )

    def add_point(self, error: Exception, points: Array) -> None:
        """Keeps the point, or all the points of a vectorised call, as `error.point`."""
        vars(error)["point"] = points.copy()
        if points.ndim == 1:
            pairs = zip(self.names, points.tolist(), strict=True)
            error.add_note("Tercet was at " + ", ".join(f"{name} = {x}" for name, x in pairs))
        else:
            error.add_note(f"Tercet was at these {len(points)} points, kept as .point:\n{points}")


def require_shape(what: str, given: tuple[int, ...], shape: tuple[int, ...]) -> None:
    if given != shape and [n for n in given if n != 1] != [n for n in shape if n != 1]:
        raise InputError(
            f"the {what} returned the shape {given}, not {shape}. It takes one point, or "
            "with vectorized=True a row for each point."
        )


def _shaped(what: str, values: Any, shape: tuple[int, ...]) -> Array:
    if values.dtype == object and all(isinstance(each, Real) for each in values.flat):
        values = values.astype(np.float64)
    if values.dtype.kind not in "fiu":
        raise InputError(f"the {what} returned {values.tolist()!r:.60}. Return real numbers.")
    require_shape(what, values.shape, shape)
    doubles: Array = values.astype(np.float64).reshape(shape)
    return doubles
