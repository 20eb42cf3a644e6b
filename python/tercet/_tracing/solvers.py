"""Integrals, ODEs and roots. Their steps are fixed, and fine enough for the probes.

Each notes its estimated error, so that a run can be repeated with finer steps if it is too large
in the posterior.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from .library import stands_for
from .trace import current, refuse
from .values import as_value, cells_of, condition_since, has_nodes, plain

# Other points than the probes will need somewhat finer steps.
MARGIN = 0.1
MOST_PANELS = 40
MOST_STEPS = 5000
# Looser solutions would differ visibly from the function's, whose own steps are others.
LOOSEST_RTOL = 1e-6

gauss_rule = cache(np.polynomial.legendre.leggauss)


class _IsTraced(Exception):
    pass


def _at_probes(excess: Any) -> float:
    """An error over its tolerance. Until the posterior is known, wild points of the prior are left
    out."""
    trace = current.get()
    values = trace.at_probes(cells_of(excess))
    counts = trace.at_probes(cells_of(condition_since(()))) > 0
    values = np.nan_to_num(values[counts if counts.any() else ...], nan=np.inf, posinf=np.inf)
    if trace.is_strict:
        return float(values.max())
    return float(np.quantile(values[values < np.inf], 0.75)) if (values < np.inf).any() else np.inf


def _note_error(excess: Any) -> None:
    trace = current.get()
    trace.is_inexact = True
    trace.errors.append(float(cells_of(np.where(condition_since(()), excess, 0.0))))


def _on_unit_range(function: Callable[[Any], Any], a: Any, b: Any) -> Callable[[float], Any]:
    is_open = [not has_nodes(end) and np.isinf(end) for end in (a, b)]
    if all(is_open):
        return _on_unit_range(lambda x: function(x) + function(-x), 0.0, b)
    if not any(is_open):
        return lambda t: function(a + (b - a) * t) * (b - a)
    start, direction = (a, np.sign(b)) if is_open[1] else (b, np.sign(a))
    sign = direction if is_open[1] else -direction
    return lambda t: function(start + direction * t / (1 - t)) * (sign / (1 - t) ** 2)


@stands_for("scipy.integrate", "quad", is_eager=True)
def _quad(
    real: Any,
    func: Any,
    a: Any,
    b: Any,
    args: Any = (),
    epsabs: float = 1.49e-8,
    epsrel: float = 1.49e-8,
    limit: int = 50,
    points: Any = None,
) -> tuple[Any, Any]:
    extra = args if isinstance(args, tuple) else (args,)
    integrand = _on_unit_range(lambda x: func(x, *extra), a, b)

    def plain_integrand(x: float) -> Any:
        if has_nodes(value := func(x, *extra)):
            raise _IsTraced
        return value

    if not has_nodes([a, b]):
        with suppress(_IsTraced):
            limits = {"epsabs": epsabs, "epsrel": epsrel, "limit": limit, "points": plain(points)}
            return tuple(real(plain_integrand, a, b, **limits))

    @cache
    def gauss(low: float, high: float, order: int) -> Any:
        nodes, weights = gauss_rule(order)
        half = (high - low) / 2
        return sum(
            float(half * w) * integrand(float(low + half * (1 + x)))
            for x, w in zip(nodes, weights, strict=True)
        )

    # A rule is judged by the next.
    orders = [4, 7, 12, 20]
    tolerance = np.maximum(epsabs, epsrel * np.abs(gauss(0, 1, 7)))
    panels: list[tuple[float, float, int]] = [(0, 1, 0)]

    @cache
    def excess_of(low: float, high: float, rank: int) -> tuple[float, Any]:
        excess = (
            np.abs(gauss(low, high, orders[rank]) - gauss(low, high, orders[rank + 1])) / tolerance
        )
        return _at_probes(excess), excess

    while sum(excess_of(*each)[0] for each in panels) > MARGIN and len(panels) < MOST_PANELS:
        panels.sort(key=lambda each: excess_of(*each)[0])
        low, high, rank = panels.pop()
        middle = (low + high) / 2
        panels += [(low, high, rank + 1)] if rank < 2 else [(low, middle, 1), (middle, high, 1)]
    excess = sum(excess_of(*each)[1] for each in panels)
    _note_error(excess)
    return sum(
        gauss(low, high, orders[rank]) for low, high, rank in sorted(panels)
    ), excess * tolerance


@stands_for("scipy.integrate", "fixed_quad", is_eager=True)
def _fixed_quad(_: Any, func: Any, a: Any, b: Any, args: Any = (), n: int = 5) -> tuple[Any, None]:
    nodes, weights = gauss_rule(n)
    return (b - a) / 2 * np.sum(weights * func(a + (b - a) * (nodes + 1) / 2, *args), -1), None


def _combine(weights: Any, slopes: list[list[Any]]) -> list[Any]:
    pairs = [(float(w), slope) for w, slope in zip(weights, slopes, strict=False) if w != 0]
    return [sum(w * slope[i] for w, slope in pairs) for i in range(len(slopes[0]))]


def _integrate(
    rate: Callable[[Any, Any], Any], start: Any, times: Any, rtol: Any, atol: Any, longest: float
) -> Any:
    """By Dormand and Prince's pair. Returns the state at each time."""
    trace, method = current.get(), sys.modules["scipy.integrate"].RK45
    trace.solves_odes = True
    scale = min(1.0, LOOSEST_RTOL / np.min(rtol))

    def slope_at(t: Any, y: list[Any]) -> list[Any]:
        slope = rate(t, _as_array(y))
        return list(slope if isinstance(slope, list | tuple) else np.ravel(slope))

    def advance(t: Any, y: list[Any], first: list[Any], h: Any) -> tuple[list[Any], list[Any], Any]:
        slopes = [first]
        for share, weights in zip([*method.C[1:], 1], [*method.A[1:], method.B], strict=True):
            moved = [x + h * change for x, change in zip(y, _combine(weights, slopes), strict=True)]
            slopes.append(slope_at(t + float(share) * h, moved))
        allowed = scale * (atol + rtol * np.maximum(np.abs(as_value(y)), np.abs(as_value(moved))))
        return (
            moved,
            slopes[-1],
            np.sqrt(np.mean(np.abs(h * _as_array(_combine(method.E, slopes)) / allowed) ** 2)),
        )

    states = [list(np.ravel(np.add(as_value(start), 0.0)))]
    slope = slope_at(times[0], states[0])
    worst, step, steps = 0.0, np.inf, 0
    for begin, end in zip(times[:-1], times[1:], strict=True):
        length = float(np.nanmedian(np.abs(trace.at_probes(cells_of(end - begin)))))
        y, done = states[-1], 0.0
        while done < 1 and length > 0:
            parts = max(1.0, np.ceil((1 - done) * length / min(step, longest)))
            share = float((1 - done) / parts)
            moved, last, excess = advance(
                begin + done * (end - begin), y, slope, share * (end - begin)
            )
            error = _at_probes(excess) / MARGIN
            step = share * length * float(np.clip(0.9 * max(error, 1e-10) ** -0.2, 0.2, 5))
            if (steps := steps + 1) > MOST_STEPS + len(times):
                refuse("its ODE is stiff, or needs too many steps")
            if error <= 1:
                y, slope, done = moved, last, done + share if parts > 1 else 1.0
                worst = np.maximum(worst, excess)
        states.append(y)
    _note_error(worst * scale)
    trace.overflow = trace.overflow | ~np.all(np.isfinite(as_value(states[-1])))
    return _as_array(states)


def _as_array(values: list[Any]) -> Any:
    return as_value(values) if has_nodes(values) else np.array(plain(values))


def _tolerances(rtol: Any, atol: Any) -> dict[str, Any]:
    factor = 1e-11 / np.min(rtol) if current.get().is_tight else 1
    return {"rtol": np.multiply(rtol, factor), "atol": np.multiply(atol, factor)}


@stands_for("scipy.integrate", "odeint", is_eager=True)
def _odeint(
    real: Any,
    func: Any,
    y0: Any,
    t: Any,
    args: Any = (),
    *,
    rtol: Any = None,
    atol: Any = None,
    tfirst: bool = False,
    hmax: float = 0.0,
    mxstep: int = 0,
    Dfun: Any = None,
) -> Any:
    def rate(time: Any, y: Any) -> Any:
        return func(time, y, *args) if tfirst else func(y, time, *args)

    rtol, atol = (1.49012e-8 if each is None else each for each in (rtol, atol))
    if current.get().is_tight:
        return real(
            lambda y, time: plain(rate(time, y)),
            plain(y0),
            plain(t),
            hmax=hmax,
            mxstep=10**5,
            **_tolerances(rtol, atol),
        )
    return _integrate(rate, y0, list(t), rtol, atol, hmax or np.inf)


@stands_for("scipy.integrate", "solve_ivp", is_eager=True)
def _solve_ivp(
    real: Any,
    fun: Any,
    t_span: Any,
    y0: Any,
    method: Any = "RK45",
    t_eval: Any = None,
    *,
    args: Any = None,
    rtol: Any = 1e-3,
    atol: Any = 1e-6,
    max_step: float = np.inf,
    dense_output: bool = False,
    jac: Any = None,
) -> Any:
    def rate(time: Any, y: Any) -> Any:
        return fun(time, y, *(args or ()))

    if current.get().is_tight:
        return real(
            lambda time, y: plain(rate(time, y)),
            plain(t_span),
            plain(y0),
            "DOP853",
            plain(t_eval),
            dense_output,
            max_step=max_step,
            **_tolerances(rtol, atol),
        )

    def states_at(times: Any) -> Any:
        states = _integrate(rate, y0, [t_span[0], *np.ravel(as_value(times))], rtol, atol, max_step)
        return states[1:].T.reshape(-1, *np.shape(times))

    def in_any_order(times: Any) -> Any:
        if has_nodes(times) or np.ndim(times) == 0:
            return states_at(times)
        rising, places = np.unique(plain(times), return_inverse=True)
        return states_at(rising)[:, places]

    times = t_span if t_eval is None else t_eval
    solution = SimpleNamespace(
        t=as_value(times), success=True, status=0, message="", sol=in_any_order
    )
    solution.y = states_at(times)
    return solution


@stands_for("scipy.optimize", "brentq brenth bisect", is_eager=True)
def _bracketed_root(real: Any, f: Any, a: Any, b: Any, args: Any = (), **options: Any) -> Any:
    """By halving. A last step along the chord gives the root its slopes."""
    extra = args if isinstance(args, tuple) else (args,)
    ends = [f(a, *extra), f(b, *extra)]
    if not has_nodes([a, b, ends]):
        return real(f, a, b, extra, **options)
    current.get().is_inexact = True
    low, width = a, b - a
    for _ in range(30):
        width = width / 2
        low = np.where((f(low + width, *extra) < 0) == (ends[0] < 0), low + width, low)
    near, far = f(low, *extra), f(low + width, *extra)
    root = low + width * np.where(near == far, 0.0, near / (near - far))
    return np.where(ends[0] * ends[1] <= 0, root, np.nan)
