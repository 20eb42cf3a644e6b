"""What is computed from a function's draws: derived quantities, blobs and pointwise terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array
from ._blob_store import BlobStore
from ._call import Call, Function
from ._core import InputError
from ._frameworks import fed
from ._function import Evaluator, Pool
from ._layout import RESERVED, Layout, Slot, named_layout, unnamed_layout, whole_layout
from ._priors import Space

if TYPE_CHECKING:
    from ._tracing.blobs import TracedBlobs

MOST_TRIED = 1024  # Points of the prior, in search of one at which a function works.
MOST_FAILURES = 3  # Of a likelihood there. The run itself reports what is wrong.
FEWEST_TRACED = 256  # Fewer points are done before a function is traced.


class _Source:
    """One function's numbers at many points. Where it raises they are NaN, since the draws may
    have taken hours."""

    def __init__(self, evaluator: Evaluator, layout: Layout, may_trace: bool) -> None:
        self._evaluator = evaluator
        self._call = replace(evaluator.call, layout=layout)
        self._traced: TracedBlobs | None = None
        self.names = layout.names
        self.may_trace = may_trace
        self.store: BlobStore | None = None
        self.calls = 0
        self.failure = ""

    def __call__(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            if self.may_trace and not self._evaluator.vectorized and len(points) >= FEWEST_TRACED:
                from ._tracing.blobs import TracedBlobs

                self._traced = self._traced or TracedBlobs(self._call)
                if (values := self._traced.at(points, self._plainly)) is not None:
                    return values
            return self.store.at(points, self._plainly) if self.store else self._plainly(points)

    def _plainly(self, points: Array) -> Array:
        self.calls += len(points)
        answers = list(self._evaluator.mapped(partial(_guarded, self._call), points))
        self.failure = next((failure for _, failure in answers if failure), self.failure)
        return np.vstack([np.empty((0, len(self.names))), *(rows for rows, _ in answers)])


def _guarded(call: Call, points: Array) -> tuple[Array, str]:
    """The blobs, and any exception in words."""
    try:
        return call.blobs_at(points), ""
    except Exception as error:
        if points.ndim == 1 or len(points) == 1:
            return np.full((1, len(call.layout.names if call.layout else ())), np.nan), repr(error)
    (first, one), (second, other) = (_guarded(call, half) for half in np.array_split(points, 2))
    return np.vstack([first, second]), one or other


@dataclass(frozen=True)
class Wanted:
    """The arguments of `sample` of the same names."""

    derived: Mapping[str, Function]
    blobs: Sequence[str | None] | None
    pointwise: Function | None

    def __post_init__(self) -> None:
        if not isinstance(self.derived, Mapping) or not all(map(callable, self.derived.values())):
            raise InputError('give derived as a dict of functions, such as {"area": f}.')
        if self.blobs is not None and not isinstance(self.blobs, list | tuple):
            raise InputError("give blobs as a list of names.")
        for name in [*self.derived, *(name for name in self.blobs or () if name is not None)]:
            if not isinstance(name, str) or not name:
                raise InputError(f"{name!r} cannot name a derived quantity or a blob. Give text.")


class Quantities:
    """What the core calls. Making it tries each function, so that a mistake shows early."""

    def __init__(self, evaluator: Evaluator, space: Space, wanted: Wanted, may_trace: bool) -> None:
        self._sampled, self._space = evaluator, space
        self._call = evaluator.call
        self._may_trace = may_trace
        self.first_calls = 0
        self._drawn = _core.prior_draws(
            space.names,
            space.priors,
            np.empty(0) if space.starts is None else space.starts,
            min(MOST_TRIED, max(32, 10**5 // len(space.names))),
        )
        if space.starts is not None:
            self._drawn = np.vstack([space.starts, self._drawn])
        slots = [] if wanted.blobs is not None and not wanted.blobs else self._find_blobs()
        self._derived = [self._derived_source(*pair) for pair in wanted.derived.items()]
        names = [name for source in self._derived for name in source.names]
        if wanted.blobs is None:
            self._layout = unnamed_layout(slots or [], [*space.names, *names])
        else:
            first = int(self._call.gradient is True)
            assumed = [Slot("", first + k) for k in range(len(wanted.blobs))]
            self._layout = named_layout(assumed if slots is None else slots, wanted.blobs)
        self._blobs = _Source(self._evaluator(self._call, evaluator.pool), self._layout, False)
        self._blobs.store = BlobStore()
        self.names = [*names, *self._layout.names]
        for name, count in Counter([*RESERVED, *space.names, *self.names]).items():
            if count > 1:
                raise InputError(f"the name {name} is taken. Give the quantity or blob another.")
        self._terms = self._terms_source(wanted.pointwise) if wanted.pointwise else None
        self.observations = len(self._terms.names) if self._terms else 0

    @property
    def later_calls(self) -> int:
        return self._blobs.calls

    def begin(self, is_traced: bool, is_frugal: bool) -> "Quantities":
        """Readies them for an attempt to sample."""
        self._blobs.may_trace = is_traced
        if is_frugal and not is_traced and self._layout.names and self._blobs.store:
            self._sampled.keep_blobs(self._layout, self._blobs.store)
        return self

    def derive(self, points: Array) -> Array:
        sources = [*self._derived, self._blobs]
        return np.hstack([source(points) for source in sources if source.names])

    def pointwise(self, points: Array) -> Array:
        return np.ascontiguousarray(self._terms(points)) if self._terms else points[:, :0]

    def notes(self, undefined: list[str]) -> list[str]:
        notes = list(self._layout.notes)
        for source in [*self._derived, self._blobs]:
            if names := [name for name in source.names if name in undefined]:
                listed = ", ".join(names[:3]) + (" and others" if len(names) > 3 else "")
                cause = f" Its function raised {source.failure:.200}." if source.failure else ""
                notes.append(f"There is no summary of {listed}: some draws are not finite.{cause}")
        return notes

    def _evaluator(self, call: Call, pool: Pool | None = None) -> Evaluator:
        return Evaluator(call, self._sampled.vectorized, self._sampled.batch_size, pool)

    def _points(self, first: int, count: int) -> Array:
        points = self._drawn[first : first + count].copy()
        return self._space.transform(points) if self._space.transform else points

    def _find_blobs(self) -> list[Slot] | None:
        """Those of the first possible point, if one is found. Others often have no blobs."""
        first, failures = 0, 0
        while first < len(self._drawn) and failures < MOST_FAILURES:
            evaluator = self._evaluator(replace(self._call, lists_blobs=True), self._sampled.pool)
            try:
                with np.errstate(all="ignore"):
                    slots = evaluator.blobs_if_possible(self._points(first, max(first, 1)))
            except Exception:
                slots, failures = None, failures + 1
            self.first_calls += evaluator.calls
            if slots is not None:
                self._call = replace(evaluator.call, lists_blobs=False)
                return slots
            first += max(first, 1)
        return None

    def _first_answer(self, name: str, call: Call, ways: list[bool]) -> tuple[Any, bool]:
        """At a point where the function works, and whether it took that in a vectorised call."""
        errors = []
        for first in range(min(len(self._drawn), MOST_TRIED // 4)):
            for is_vectorized in ways:
                points = self._points(first, 1)
                given = fed(points if is_vectorized else points[0], call.feed)
                try:
                    with np.errstate(all="ignore"):
                        return call.function(given, *call.args, **call.kwargs), is_vectorized
                except Exception as error:
                    errors.append(error)
        errors[0].add_note(f"Tercet was trying the function for {name} at points of the prior.")
        raise errors[0]

    def _derived_source(self, name: str, function: Function) -> _Source:
        call = Call(function, False, (), {}, self._space.names)
        answer, takes_many = self._first_answer(
            name, call, [False, *[True] * self._sampled.vectorized]
        )
        evaluator = Evaluator(call, takes_many, self._sampled.batch_size, None)
        return _Source(evaluator, whole_layout(name, answer, takes_many), self._may_trace)

    def _terms_source(self, function: Function) -> _Source:
        call, is_vectorized = replace(self._call, function=function), self._sampled.vectorized
        answer, _ = self._first_answer("pointwise", call, [is_vectorized])
        layout = whole_layout("pointwise", answer, is_vectorized)
        if len(layout.names) == 1:
            raise InputError("pointwise returned one number. Return one for each observation.")
        return _Source(self._evaluator(call), layout, self._may_trace)
