"""Gaussian processes in linear time, hidden Markov models and Kepler's equation.

These functions take plain numbers and arrays, and a likelihood that calls them can still be traced.
Further axes in front of an argument's own are broadcast, as a vectorised likelihood needs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array
from ._core import InputError
from ._tracing.trace import current, refuse
from ._tracing.values import as_value, cells_of, has_nodes, is_traced, plain, wrap

__all__ = [
    "Kernel",
    "Matern12",
    "Matern32",
    "Matern52",
    "Oscillator",
    "eccentric_anomaly",
    "gp_log_density",
    "hmm_log_density",
    "radial_velocity",
    "true_anomaly",
]


def _cells(value: Any) -> Array:
    if hasattr(value, "to_value") and str(value.unit):
        raise InputError(
            f"tercet.numerics would ignore the unit {value.unit}. Convert with .to_value(), to "
            "radians and to one unit for all times."
        )
    array = cells_of(as_value(value)) if is_traced(value) else np.asarray(value)
    if array.dtype.kind not in "biuf" or np.ma.is_masked(value):
        raise InputError("tercet.numerics takes real numbers, none of which may be masked.")
    return array.astype(float, copy=False)


def _for_each_case(method: str, given: Any, parts: Sequence[Array], *options: Any) -> Any:
    """The last axis of each part has its numbers for one case. `given` are the arguments."""
    shape = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    whole = [np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts]
    cases = np.concatenate(whole, axis=-1)
    cases = np.ascontiguousarray(cases.reshape(math.prod(shape), cases.shape[-1]))
    graph = current.get().graph if is_traced(given) else None
    results = getattr(_core, method)(graph, cases, *options).reshape(shape)
    return results[()] if graph is None else wrap(results, "f")


def _elementwise(method: str, given: list[Any], *options: Any) -> Any:
    return _for_each_case(method, given, [_cells(each)[..., None] for each in given], *options)


def eccentric_anomaly(mean_anomaly: ArrayLike, e: ArrayLike) -> Any:
    """Solves Kepler's equation, M = E - e sin E, for E. It is NaN unless 0 <= e <= 1."""
    return _elementwise("anomaly_cases", [mean_anomaly, e], False)


def true_anomaly(mean_anomaly: ArrayLike, e: ArrayLike) -> Any:
    """The angle from periastron. It gains 2 pi with each orbit, as the mean anomaly does."""
    return _elementwise("anomaly_cases", [mean_anomaly, e], True)


def radial_velocity(
    t: ArrayLike,
    period: ArrayLike,
    k: ArrayLike,
    e: ArrayLike,
    omega: ArrayLike,
    mean_anomaly: ArrayLike,
) -> Any:
    """k (cos(true anomaly + omega) + e cos omega), where `mean_anomaly` is that at t = 0."""
    return _elementwise("velocity_cases", [t, period, k, e, omega, mean_anomaly])


@dataclass(frozen=True, eq=False)
class Kernel:
    """The covariance function of a Gaussian process. Kernels can be added."""

    _kinds: tuple[int, ...]
    _arguments: tuple[Any, ...]

    def __add__(self, other: "Kernel") -> "Kernel":
        if not isinstance(other, Kernel):
            return NotImplemented
        return Kernel(self._kinds + other._kinds, self._arguments + other._arguments)


def Matern12(sd: ArrayLike, length: ArrayLike) -> Kernel:
    """sd^2 exp(-d / length) at the distance d: the exponential kernel, or damped random walk."""
    return Kernel((0,), (sd, length))


def Matern32(sd: ArrayLike, length: ArrayLike) -> Kernel:
    """sd^2 (1 + u) exp(-u), where u = sqrt(3) d / length."""
    return Kernel((1,), (sd, length))


def Matern52(sd: ArrayLike, length: ArrayLike) -> Kernel:
    """sd^2 (1 + u + u^2 / 3) exp(-u), where u = sqrt(5) d / length."""
    return Kernel((2,), (sd, length))


def Oscillator(sd: ArrayLike, period: ArrayLike, quality: ArrayLike) -> Kernel:
    """A damped harmonic oscillator that white noise drives. Its period is that without damping."""
    return Kernel((3,), (sd, period, quality))


def gp_log_density(kernel: Kernel, x: ArrayLike, residuals: ArrayLike, noise: ArrayLike) -> Any:
    """The log density of a Gaussian process with mean 0 and independent noise, in linear time.

    Args:
        kernel: `Matern12`, `Matern32`, `Matern52`, `Oscillator`, or a sum of them.
        x: The n points, such as times, in any order.
        residuals: The n data, less their mean.
        noise: One standard deviation, or n of them.
    """
    if not isinstance(kernel, Kernel):
        raise InputError("gp_log_density takes a kernel first, such as Matern32(sd, length).")
    if has_nodes(x):
        refuse("the points of its Gaussian process depend on a parameter")
    points = _cells(plain(x))
    if points.ndim != 1 or not np.isfinite(points).all():
        raise InputError("x must be a one-dimensional array of finite numbers.")
    values, sds = _cells(residuals), _cells(noise)
    if values.shape[-1:] != points.shape or sds.shape[-1:] not in ((), (1,), points.shape):
        raise InputError(
            f"x has {len(points)} points, but the residuals have the shape {values.shape} and the "
            f"noise {sds.shape}. Their last axis must run over the points."
        )
    order = np.argsort(points, kind="stable")
    sds = np.broadcast_to(sds, sds.shape[:-1] + points.shape)
    parts = [_cells(each)[..., None] for each in kernel._arguments]
    return _for_each_case(
        "gp_cases",
        [kernel._arguments, residuals, noise],
        [*parts, values[..., order], sds[..., order]],
        list(kernel._kinds),
        np.diff(points[order], prepend=points[order[:1]]),
    )


def hmm_log_density(initial: ArrayLike, transition: ArrayLike, log_emissions: ArrayLike) -> Any:
    """The log likelihood of a hidden Markov model, summed over all paths of its states.

    Args:
        initial: The chance of each state at the first observation.
        transition: `transition[i, j]` is the chance of going from state i to state j.
        log_emissions: `log_emissions[t, k]` is the log density of observation t in state k.
    """
    given = [initial, transition, log_emissions]
    first, moves, emissions = map(_cells, given)
    states = first.shape[-1] if first.ndim > 0 else 0
    if moves.shape[-2:] != (states, states) or emissions.shape[1:][-1:] != (states,) or not states:
        raise InputError(
            "a hidden Markov model needs the shapes (states,), (states, states) and "
            f"(observations, states), not {first.shape}, {moves.shape} and {emissions.shape}."
        )
    # A sum of cells with a node is NaN. The tracer's checks repeat this with plain numbers.
    for chances, what in ((first, "the initial chances"), (moves, "each row of the transitions")):
        if np.any(abs(chances.sum(axis=-1) - 1) > 1e-6):
            raise InputError(f"{what} must sum to 1.")
    steps = emissions.shape[-2]
    parts = [
        first,
        moves.reshape(*moves.shape[:-2], states * states),
        emissions.reshape(*emissions.shape[:-2], steps * states),
    ]
    return _for_each_case("hmm_cases", given, parts, states, steps)
