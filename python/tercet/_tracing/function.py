"""Traces a user's function, and checks the graph against it."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._arrays import Array
from .._call import Call
from .._function import Evaluator
from .._priors import Space
from . import control, jaxpr
from .copies import Copies, UsesJax
from .trace import RUNTIME, Trace, Untraceable, current, located, refuse
from .values import Array as TracedArray
from .values import Scalar, as_value, cells_of, converted

PROBES = 32
CHECKED = 16
SEARCHED = 4096  # For draws in rare branches.
# With so many operations, calls are slow, and a fifth of the points must do.
LONG_FUNCTION = 200_000
MOST_PATHS = 200
# In the log likelihood. Such an error changes no posterior density by more than 0.01%.
TOLERANCE = 1e-4
# For an ODE, against a solution to the limit of precision.
SOLVER_TOLERANCE = 2e-3


@contextmanager
def tracing(trace: Trace) -> Iterator[None]:
    token = current.set(trace)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        current.reset(token)


def _reason_for(error: BaseException) -> str:
    text = str(error).partition("\n")[0].rstrip(".")
    reason = (
        text
        if isinstance(error, _core.TooLarge)
        else f"tracing it raised {type(error).__name__}: {text}"
    )
    places = [
        (f, line) for f, line in traceback.walk_tb(error.__traceback__) if RUNTIME in f.f_globals
    ]
    return located(reason, places[-1][0].f_code.co_filename, places[-1][1]) if places else reason


def _first_number(answer: Any) -> Any:
    """Without blobs, and without the axis of a vectorised call."""
    while isinstance(answer, tuple | list) or np.ndim(answer := as_value(answer)) > 0:
        answer = answer[0]
    return answer


class _Paths:
    """Runs a function once for each way through the branches that cannot be merged."""

    def __init__(self, trace: Trace, run: Callable[[], Any]) -> None:
        self._trace, self._run = trace, run
        self._count = 0
        self._errors: list[BaseException] = []

    def result(self) -> Any:
        while True:
            try:
                self._count, self._errors = 0, []
                value = self._follow([])
            except control.Unmergeable:
                continue
            if len(self._errors) == self._count:
                raise self._errors[0]
            return value

    def _follow(self, given: list[bool]) -> Any:
        trace = self._trace
        if (count := self._count + 1) > MOST_PATHS:
            refuse("it has too many branches on parameters that cannot be merged")
        self._count = count
        trace.begin_path(given)
        try:
            value = self._run()
            value = np.where(trace.failure, np.nan, value)
            if trace.solves_odes:
                value = np.where(trace.overflow & np.isnan(value), -np.inf, value)
        except control.Left:
            value = np.nan
        except (ValueError, ArithmeticError, AssertionError, RuntimeError, SystemExit) as error:
            self._errors.append(error)
            value = np.nan
        if trace.refusal:
            raise Untraceable(trace.refusal)
        conditions, decisions = trace.conditions, trace.decisions
        for k in reversed(range(len(given), len(conditions))):
            value = np.where(
                Scalar(conditions[k], "b"), value, self._follow([*decisions[:k], False])
            )
        return value


def _thinned(points: Array, likelihood: _core.Likelihood) -> Array:
    is_long = sum(rows * size for rows, size in likelihood.loops()) > LONG_FUNCTION
    return points[::5] if is_long else points


def _in_rare_branches(trace: Trace, drawn: Array) -> Array:
    """Draws that take the sides of tests that the first ones do not. A graph that wrongly cuts off
    a mode there would pass the check on its own posterior."""
    if not trace.tests:
        return drawn[:0]
    tests = (
        _core.Likelihood(trace.graph, 0.0, np.array(trace.tests), np.empty(0)).outputs(drawn) != 0
    )
    sides = np.hstack([tests, ~tests])
    sides = sides[:, sides.any(axis=0) & ~sides[:CHECKED].any(axis=0)]
    picks: list[int] = []
    while sides.size > 0 and len(picks) < CHECKED:
        picks.append(int(sides.sum(axis=1).argmax()))
        sides = sides[:, ~sides[picks[-1]]]
    return drawn[picks]


@dataclass
class Tracer:
    call: Call
    space: Space
    is_vectorized: bool
    batch_size: int
    uses_jax: bool = False
    # Posterior draws at which an earlier graph was wrong, or too coarse.
    lessons: Array | None = None

    def likelihood(self) -> _core.Likelihood:
        """Raises Untraceable."""
        start = time.perf_counter()
        starts = np.empty(0) if self.space.starts is None else self.space.starts
        drawn = _core.prior_draws(
            self.space.names,
            self.space.priors,
            starts,
            max(PROBES, min(SEARCHED, 10**6 // len(self.space.names))),
        )
        trace = Trace(
            drawn[:PROBES] if self.lessons is None else self.lessons, self.lessons is not None
        )
        trace.is_vectorized = self.is_vectorized
        try:
            with tracing(trace):
                likelihood = self._build(trace)
        except (Exception, SystemExit, _core.TooLarge) as error:
            raise Untraceable(trace.refusal or _reason_for(error)) from None
        points = np.vstack([_thinned(drawn[:CHECKED], likelihood), _in_rare_branches(trace, drawn)])
        if reason := self._difference(trace, likelihood, points, False):
            raise Untraceable(reason)
        self.lessons = None
        likelihood.check_with(partial(self._review, trace))
        likelihood.seconds = time.perf_counter() - start
        return likelihood

    def _value_at(self, copies: Copies, point: Any) -> Any:
        function, args, kwargs = map(
            copies.of, (self.call.function, self.call.args, dict(self.call.kwargs))
        )
        return function(point[None] if self.is_vectorized else point, *args, **kwargs)

    def _parameters(self, copies: Copies, point: Any) -> Any:
        point = point.copy()
        if self.space.traceable is not None:
            transform, takes_many = self.space.traceable
            moved = copies.of(transform)(point[None] if takes_many else point)
            return converted(np.ravel(as_value(moved)), float)
        for place, quantile in self.space.quantiles:
            point[place] = copies.of(quantile)(point[place])
        return point

    def _build(self, trace: Trace) -> _core.Likelihood:
        inputs = TracedArray(trace.inputs, "f")
        copies = Copies()
        point = _Paths(trace, lambda: self._parameters(copies, inputs)).result()
        try:
            value = _Paths(
                trace,
                lambda: _first_number(
                    self._value_at(copies, TracedArray(cells_of(point).copy(), "f"))
                ),
            ).result()
        except UsesJax:
            self.uses_jax, copies = True, Copies(is_for_jax=True)
            answer = jaxpr.through_jax(lambda x: jaxpr.first_leaf(self._value_at(copies, x)), point)
            value = _first_number(answer)
        copies.require_no_change()
        if cells_of(value).dtype != np.float64:
            refuse("it returns a complex number")
        outputs = cells_of(point).copy() if self.space.transform else np.empty(0)
        return _core.Likelihood(trace.graph, float(cells_of(value)), outputs, np.empty(0))

    def _precision(self) -> AbstractContextManager[Any]:
        return jaxpr.double_precision() if self.uses_jax else nullcontext()

    def _difference(
        self, trace: Trace, likelihood: _core.Likelihood, points: Array, in_posterior: bool
    ) -> str:
        """Says how the graph differs from the function at these points, if it does."""
        transform = self.space.exact_transform or self.space.transform
        evaluator = Evaluator(self.call, self.is_vectorized, self.batch_size, None)
        try:
            with np.errstate(all="ignore"), self._precision():
                moved = transform(points.copy()) if transform else points
                true = evaluator(moved, False)[0]
        except Exception as error:
            return f"it raised {type(error).__name__} where its graph was checked"
        if transform and not np.allclose(
            likelihood.outputs(points), moved, 1e-6, 1e-7 * np.ptp(moved, 0)
        ):
            return "the graph of the prior transform gives other values than the transform"
        own = likelihood.values(points)[:, 0]
        differs = differences(own, true, TOLERANCE, trace.is_inexact, in_posterior)
        if trace.solves_odes and differs.any():
            tight = np.array([self._tightly(point) for point in moved[differs]])
            true[differs] = tight
            differs &= differences(own, true, SOLVER_TOLERANCE, True, in_posterior)
        if not differs.any():
            return ""
        k = int(np.argmax(differs))
        return f"its graph gives {own[k]:.9g} where the function gives {true[k]:.9g}"

    def _review(self, trace: Trace, points: Array, likelihood: _core.Likelihood) -> str:
        reason = self._difference(trace, likelihood, _thinned(points, likelihood), True)
        errors = _core.Probes(trace.graph, points).values(trace.graph, np.array(trace.errors))
        if not reason and not np.all(errors <= 1):
            reason = "an integral or ODE misses its tolerance in the posterior"
        if reason and trace.is_inexact:
            self.lessons = points
        return reason

    def _tightly(self, point: Array) -> float:
        trace = Trace(point[None])
        trace.is_tight = True
        with tracing(trace):
            return float(_first_number(self._value_at(Copies(), point.copy())))


def differences(
    own: Array, true: Array, tolerance: float, is_inexact: bool, in_posterior: bool
) -> Any:
    with np.errstate(invalid="ignore"):
        allowed = tolerance + (1e-11 if in_posterior else 1e-7) * np.abs(true)
        agrees = (np.abs(own - true) <= allowed) & np.isfinite(true)
        agrees |= (own == true) | (np.isnan(own) & np.isnan(true))
        if in_posterior:
            return ~agrees
        # Far below the best point, only the posterior can show whether a difference matters.
        is_low = np.fmax(own, true) < np.nanmax(true, initial=-np.inf) - 100
        is_near = np.abs(own - true) <= 0.01 * (1 + np.abs(true))
        is_remote = is_low & ~np.isnan(own) & (np.isinf(own + true) | is_inexact)
        return ~(agrees | is_remote | (is_near & is_inexact))
