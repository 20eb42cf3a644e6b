"""Calls a user's function on the arrays of points that the core hands out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ._arrays import Array
from ._blob_store import BlobStore
from ._blobs import refuse_terms, unsummed
from ._call import Answer, Call
from ._frameworks import other_feeds
from ._gpu_call import GpuCall
from ._layout import Layout, Slot

# A vectorised function is mapped over a pool in this many pieces.
POOL_PIECES = 16


class Pool(Protocol):
    def map(self, function: Any, items: Any, /) -> Iterable[Any]: ...


class Evaluator:
    """What the core calls. The function sees only copies, and its answers are copied in turn."""

    def __init__(self, call: Call, vectorized: bool, batch_size: int, pool: Pool | None) -> None:
        self._call = call
        self.vectorized = vectorized
        self.batch_size = batch_size
        self.pool = pool
        self._has_worked = False
        self._library = "numpy"
        self._gpu_call: GpuCall | None = None
        self._store: BlobStore | None = None
        self._done = 0
        self._row_length = 1
        self._is_row_checked = False
        self._finite: tuple[Array, float] | None = None
        self._pending: list[float] = []
        self.has_pool = pool is not None
        self.single_precision = False
        self.wants_few_shapes = False  # JAX compiles again for each new one.
        self.answers_on_gpu = False

    @property
    def call(self) -> Call:
        return self._call

    @property
    def calls(self) -> int:
        return self._done + len(self._pending)

    def __call__(self, points: Array, with_gradient: bool) -> tuple[Array, Array | None]:
        values, gradients = self._answer(points, with_gradient)
        if self._row_length > 1 and not self._is_row_checked:
            self._check_row(points, values)
        return values, gradients

    def blobs_if_possible(self, points: Array) -> list[Slot] | None:
        """Those of one of the points whose likelihood is finite. The call must list blobs."""
        answers = self._try_first(points[:1]) + self._evaluate(points[1:])
        is_finite = np.isfinite(np.concatenate([each.values.ravel() for each in answers]))
        if not is_finite.any():
            return None
        return (answers if is_finite[0] else self._evaluate(points[is_finite][:1]))[0].slots

    def keep_blobs(self, layout: Layout, store: BlobStore) -> None:
        self._call, self._store = replace(self._call, layout=layout), store

    def mapped(self, call: Callable[[Array], Any], points: Array) -> Iterator[Any]:
        """The answers for each point or, if the function is vectorised, each piece."""
        items = list(self._pieces(points) if self.vectorized else points)
        for item in map(call, items) if self.pool is None else self.pool.map(call, items):
            yield item.result() if hasattr(item, "result") else item  # Dask's futures.

    def _check_row(self, points: Array, values: Array) -> None:
        """A list or array of numbers has blobs after the value, or terms that were not summed."""
        call, size = self._call, points.shape[1]
        refuse_terms(self._row_length, size, call.function, [*call.args, *call.kwargs.values()])
        self._is_row_checked = self._row_length != size
        if self._is_row_checked:
            return
        if self._finite is None and np.isfinite(values).any():
            best = np.nanargmax(values)
            self._finite = points[best].copy(), values[best]
        if self._finite is None:
            return
        point, value = self._finite
        others = points[np.isfinite(values) & (points[:, 1:] != point[1:]).any(axis=1)]
        if len(others) > 0:
            self._is_row_checked = True
            if self._answer(np.append(point[0], others[-1, 1:])[None], False)[0][0] == value:
                raise unsummed(size, "of which the first depends only on the first parameter")

    def _answer(self, points: Array, with_gradient: bool) -> tuple[Array, Array | None]:
        self._ask_for(with_gradient)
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

    def on_gpu(self, lent: Any, shape: tuple[int, int], with_gradient: bool) -> tuple[Any, Any]:
        """Only after a call with points from the host, which shows the function's library."""
        self._ask_for(with_gradient)
        self._gpu_call = self._gpu_call or GpuCall(self._library)
        answer = self._gpu_call(self._call, lent, shape)
        self._done += shape[0]
        self.single_precision |= self._gpu_call.single_precision
        return answer

    def _ask_for(self, with_gradient: bool) -> None:
        if self._call.with_gradient != with_gradient:
            self._call = replace(self._call, with_gradient=with_gradient)

    def _note(self, answers: list[Answer]) -> None:
        self.single_precision |= any(answer.single_precision for answer in answers)
        self._row_length = max([self._row_length, *(answer.row_length for answer in answers)])
        self.wants_few_shapes |= any(answer.library == "jax" for answer in answers)

    def _try_first(self, points: Array) -> list[Answer]:
        """Learns what the function takes and gives. PyTorch and CuPy refuse NumPy's arrays."""
        feeds = other_feeds()
        refusal = None
        while not self._has_worked:
            try:
                answers = self._evaluate(points)
                self._has_worked = True
            except (AttributeError, TypeError, RuntimeError) as error:
                feed = next(feeds, None)
                if feed is None and refusal is None:
                    raise
                if feed is None:
                    raise error from refusal
                refusal = error
                self._call = replace(self._call, feed=feed)
        self._call = replace(self._call, by_column=answers[0].by_column)
        self._library, self.answers_on_gpu = answers[0].library, answers[0].on_gpu
        self._note(answers)
        return answers

    def _is_plain(self) -> bool:
        call = self._call
        needs_more = call.with_gradient or call.layout or call.lists_blobs
        return self.pool is None and not (self.vectorized or needs_more or call.feed != "numpy")

    def _evaluate(self, points: Array) -> list[Answer]:
        if self._is_plain():
            return [Answer(self._one_by_one(points), None, False)]
        answers = []
        for answer in self.mapped(self._call, points):
            answers.append(answer)
            self._done += answer.values.size
        if self._store is not None and sum(each.values.size for each in answers) == len(points) > 0:
            self._store.add(points, np.vstack([each.blobs for each in answers]))
        return answers

    def _pieces(self, points: Array) -> Iterator[Array]:
        most = self.batch_size
        if self.pool is not None:
            most = min(most, -(-len(points) // POOL_PIECES))
        while len(points) > 0:
            size = min(most, len(points))
            if self.wants_few_shapes:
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
        if isinstance(value, tuple) and value and isinstance(value[0], float):
            return value[0]
        answer = self._call.answer(point, value)
        self.single_precision |= answer.single_precision
        self._row_length = max(self._row_length, answer.row_length)
        return float(answer.values)
