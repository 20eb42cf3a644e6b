"""Computes a one-point function's blobs at many points by a graph, which it checks."""

from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._arrays import Array
from .._call import Call
from .._layout import Layout
from . import jaxpr
from .copies import Copies, UsesJax
from .function import CHECKED, PROBES, _Paths, tracing
from .trace import Trace, Untraceable
from .values import Array as TracedArray
from .values import as_value, cells_of

MOST_TRACES = 3
TOLERANCE = 1e-4  # Of a blob's spread among the points.


def _spread(size: int, count: int) -> Any:
    return np.linspace(0, size - 1, min(size, count)).astype(int)


class TracedBlobs:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._layout = call.layout or Layout()
        self._graph: _core.Likelihood | None = None
        self._traces_left = MOST_TRACES
        self._uses_jax = False

    def at(self, points: Array, plainly: Any) -> Array | None:
        """None unless a graph agrees with `plainly`, which calls the function."""
        if (values := self._checked(points, plainly)) is not None or self._traces_left == 0:
            return values
        # The steps of an integral or a loop suit only the points at which it was traced.
        self._traces_left -= 1
        try:
            self._graph = self._traced(Trace(points[_spread(len(points), PROBES)], True))
        except (Untraceable, Exception, SystemExit, _core.TooLarge):
            self._graph, self._traces_left = None, 0
        return self._checked(points, plainly)

    def _checked(self, points: Array, plainly: Any) -> Array | None:
        """In the bulk, and where the blobs are least, greatest or undefined."""
        if self._graph is None:
            return None
        values = self._graph.outputs(points)
        some = values[:, _spread(values.shape[1], CHECKED // 2)]
        picks = np.unique([*_spread(len(points), CHECKED), *some.argmin(0), *some.argmax(0)])
        with jaxpr.double_precision() if self._uses_jax else nullcontext():
            true = plainly(points[picks])
        finite = np.nan_to_num(true, posinf=0, neginf=0)
        allowed = TOLERANCE * np.median(np.abs(finite - np.median(finite, 0)), 0)
        agrees = np.isclose(values[picks], true, 1e-11, allowed, equal_nan=True)
        return values if agrees.all() else None

    def _blobs(self, copies: Copies, point: Any) -> list[Any]:
        call = self._call
        function, args, kwargs = map(copies.of, (call.function, call.args, dict(call.kwargs)))
        blobs = self._layout.blobs(function(point, *args, **kwargs))
        return [slot.of(blobs) for slot in self._layout.slots]

    def _joined(self, blobs: list[Any]) -> Any:
        parts = []
        for slot, blob in zip(self._layout.slots, blobs, strict=True):
            fits = blob is not None and np.size(blob := as_value(blob)) == slot.size
            parts.append(cells_of(blob).ravel() if fits else np.full(slot.size, np.nan))
        return TracedArray(np.concatenate(parts), "f")

    def _traced(self, trace: Trace) -> _core.Likelihood:
        def point() -> Any:
            return TracedArray(trace.inputs.copy(), "f")

        with tracing(trace):
            copies = Copies()
            try:
                row = _Paths(trace, lambda: self._joined(self._blobs(copies, point()))).result()
            except UsesJax:
                self._uses_jax, copies = True, Copies(is_for_jax=True)
                row = self._joined(jaxpr.through_jax(partial(self._blobs, copies), point()))
            copies.require_no_change()
            return _core.Likelihood(trace.graph, 0.0, cells_of(row).copy(), np.empty(0))
