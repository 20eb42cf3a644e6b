"""Calls a user's function on the arrays of points that the core hands out."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ._arrays import Array, as_numpy
from ._core import InputError

Function = Callable[..., Any]

# A vectorised function is mapped over a pool in this many pieces.
POOL_PIECES = 16


class Pool(Protocol):
    def map(self, function: Any, items: Any, /) -> Iterable[Any]: ...


@dataclass(frozen=True)
class Answer:
    values: Array
    gradients: Array | None
    single_precision: bool
    from_jax: bool


@dataclass(frozen=True)
class Call:
    """One call of the function. It pickles if the function does, so a pool can make it."""

    function: Function
    gradient: Function | bool
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    names: Sequence[str]
    with_gradient: bool = False
    wants_tensors: bool = False

    def __call__(self, points: Array) -> Answer:
        try:
            value = self._apply(self.function, points)
            gradient = None
            if self.with_gradient and callable(self.gradient):
                gradient = self._apply(self.gradient, points)
            elif self.with_gradient:
                if not isinstance(value, tuple) or len(value) < 2:
                    raise InputError("with gradient=True, return the value and the gradient.")
                gradient = value[1]
            return self.answer(points, value, gradient)
        except Exception as error:
            self.add_point(error, points)
            raise

    def _apply(self, function: Function, points: Array) -> Any:
        copy = sys.modules["torch"].tensor(points) if self.wants_tensors else points.copy()
        return function(copy, *self.args, **self.kwargs)

    def answer(self, points: Array, value: Any, gradient: Any = None) -> Answer:
        if isinstance(value, tuple):  # With emcee's blobs, or the gradient.
            value = value[0]
        elif isinstance(value, list) and value and isinstance(value[0], tuple):
            value = [each[0] for each in value]
        values = as_numpy(value)
        return Answer(
            _shaped("function", values, points.shape[:-1]),
            _shaped("gradient", as_numpy(gradient), points.shape) if self.with_gradient else None,
            values.dtype.kind == "f" and values.itemsize < 8,
            type(value).__module__.startswith("jax"),
        )

    def add_point(self, error: Exception, points: Array) -> None:
        """Keeps the point, or all the points of a vectorised call, as `error.point`."""
        vars(error)["point"] = points.copy()
        if points.ndim == 1:
            pairs = zip(self.names, points.tolist(), strict=True)
            error.add_note("Tercet was at " + ", ".join(f"{name} = {x}" for name, x in pairs))
        else:
            error.add_note(f"Tercet was at these {len(points)} points, kept as .point:\n{points}")


def _shaped(what: str, values: Any, shape: tuple[int, ...]) -> Array:
    if values.dtype.kind not in "fiu":
        raise InputError(f"the {what} returned {values.tolist()!r:.60}. Return real numbers.")
    if values.shape != shape and values.squeeze().shape != tuple(n for n in shape if n != 1):
        raise InputError(
            f"the {what} returned the shape {values.shape}, not {shape}. It takes one point, or "
            "with vectorized=True a row for each point."
        )
    doubles: Array = values.astype(np.float64).reshape(shape)
    return doubles


class Evaluator:
    """What the core calls. The function sees only copies, and its answers are copied in turn."""

    def __init__(self, call: Call, vectorized: bool, batch_size: int, pool: Pool | None) -> None:
        self._call = call
        self._vectorized = vectorized
        self._batch_size = batch_size
        self._pool = pool
        self._has_worked = False
        self._from_jax = False
        self._done = 0
        self._pending: list[float] = []
        self.single_precision = False

    @property
    def calls(self) -> int:
        return self._done + len(self._pending)

    def __call__(self, points: Array, with_gradient: bool) -> tuple[Array, Array | None]:
        if self._call.with_gradient != with_gradient:
            self._call = replace(self._call, with_gradient=with_gradient)
        if self._has_worked and self._is_plain():
            return self._one_by_one(points), None
        if self._has_worked:
            answers = self._evaluate(points)
        else:
            answers = self._try_first(points[:1]) + self._evaluate(points[1:])
        self._note(answers)
        if len(answers) == 1:
            gradients = answers[0].gradients
            return answers[0].values.ravel(), None if gradients is None else gradients.ravel()
        slopes = [each.gradients.ravel() for each in answers if each.gradients is not None]
        values = np.concatenate([each.values.ravel() for each in answers])
        return values, np.concatenate(slopes) if slopes else None

    def _note(self, answers: list[Answer]) -> None:
        self.single_precision |= any(answer.single_precision for answer in answers)
        self._from_jax |= any(answer.from_jax for answer in answers)

    def _try_first(self, points: Array) -> list[Answer]:
        """Learns what the function takes and gives. PyTorch refuses NumPy's arrays."""
        try:
            answers = self._evaluate(points)
        except (AttributeError, TypeError, RuntimeError) as refusal:
            if "torch" not in sys.modules:
                raise
            self._call = replace(self._call, wants_tensors=True)
            try:
                answers = self._evaluate(points)
            except Exception as error:
                raise error from refusal
        self._has_worked = True
        self._note(answers)
        return answers

    def _is_plain(self) -> bool:
        call = self._call
        return self._pool is None and not (
            self._vectorized or call.with_gradient or call.wants_tensors
        )

    def _evaluate(self, points: Array) -> list[Answer]:
        if self._is_plain():
            return [Answer(self._one_by_one(points), None, False, False)]
        call = self._call
        items = list(self._pieces(points) if self._vectorized else points)
        answers = []
        for item in map(call, items) if self._pool is None else self._pool.map(call, items):
            answers.append(item if isinstance(item, Answer) else item.result())  # Dask's futures.
            self._done += answers[-1].values.size
        return answers

    def _pieces(self, points: Array) -> Iterator[Array]:
        most = self._batch_size
        if self._pool is not None:
            most = min(most, -(-len(points) // POOL_PIECES))
        while len(points) > 0:
            size = min(most, len(points))
            if self._from_jax:  # It compiles again for each new shape.
                size = 1 << size.bit_length() - 1
            yield points[:size]
            points = points[size:]

    def _one_by_one(self, points: Array) -> Array:
        """The same as a Call for each point, at a tenth of the cost."""
        call, values = self._call, self._pending
        function, args, kwargs = call.function, call.args, call.kwargs
        is_bare = not (args or kwargs)
        try:
            for point in points.copy():
                value = function(point) if is_bare else function(point, *args, **kwargs)
                if not isinstance(value, float):
                    value = self._as_float(point, value)
                values.append(value)
        except Exception as error:
            call.add_point(error, points[len(values)])
            raise
        finally:
            self._pending = []
            self._done += len(values)
        return np.fromiter(values, np.float64, len(values))

    def _as_float(self, point: Array, value: Any) -> float:
        if isinstance(value, tuple) and isinstance(value[0], float):
            return value[0]
        answer = self._call.answer(point, value)
        self.single_precision |= answer.single_precision
        return float(answer.values)
