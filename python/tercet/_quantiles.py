"""A fast quantile function for a distribution whose own searches for a root at each point.

A discrete one is looked up in its cumulated masses. Otherwise the density is integrated from both
ends, so each tail keeps its relative precision, and the parameter is interpolated against the logit
of its quantile. SciPy's NumericalInversePolynomial bounds only the absolute error of the quantile,
which says nothing far in a tail.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from ._arrays import Array

Density = Callable[[Array], Array]

# Each panel holds a Chebyshev series of the density, from which its knots are read.
NODES = chebyshev.chebpts1(16)
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1)).T
KNOTS = np.linspace(-1, 1, 129)
TOLERANCE = 1e-9
LEAST_TAIL = 1e-24
MOST_PANELS = 2000
MOST_OUTCOMES = 2**18  # On either side of the median.


def is_discrete(prior: Any) -> bool:
    family = getattr(prior, "dist", prior)
    return hasattr(family, "pmf") and not hasattr(family, "pdf")


def _outcomes(prior: Any) -> tuple[Array, Array] | None:
    """The values of a discrete distribution and their masses, unless they are too many."""
    family = getattr(prior, "dist", prior)
    if hasattr(family, "xk"):
        return family.xk + (prior.support()[0] - family.xk[0]), family.pk
    median, reach = prior.ppf(0.5), 64
    while reach <= MOST_OUTCOMES:
        values = median + np.arange(-reach, reach + 1.0)
        masses = prior.pmf(values)
        if reach * max(masses[0], masses[-1]) < LEAST_TAIL and abs(masses.sum() - 1) < TOLERANCE:
            return values, masses
        reach *= 8
    return None


@dataclass(frozen=True)
class Staircase:
    """The quantile function of a discrete distribution."""

    values: Array
    steps: Array  # The cdf at each value. The last is 1.

    def __call__(self, quantiles: Any, take: Callable[[Array, Any], Any] = np.take) -> Any:
        return take(self.values, np.searchsorted(self.steps, quantiles))


def looked_up(prior: Any) -> Staircase | None:
    if (outcomes := _outcomes(prior)) is None:
        return None
    values, masses = (np.asarray(each, float)[outcomes[1] > 0] for each in outcomes)
    steps = np.cumsum(masses)
    return Staircase(values, steps / steps[-1])


def has_slow_quantiles(prior: Any) -> bool:
    if is_discrete(prior):
        return True
    if not all(hasattr(prior, name) for name in ("pdf", "cdf", "support")):
        return False
    if hasattr(prior, "_overrides"):  # SciPy's newer classes.
        return not prior._overrides("_icdf_formula")
    if type(prior).__name__ == "Mixture":
        return True
    own = getattr(type(getattr(prior, "dist", prior)), "_ppf", None)
    searchers = ("rv_generic", "norminvgauss_gen", "kstwo_gen")
    return getattr(own, "__qualname__", "").partition(".")[0] in searchers


def _support(prior: Any, median: float) -> tuple[float, float]:
    # Its density repeats over the whole line, and its quantiles cover one turn.
    if getattr(getattr(prior, "dist", None), "name", "") == "vonmises":
        scale = prior.kwds.get("scale", prior.args[2] if len(prior.args) > 2 else 1)
        return median - np.pi * scale, median + np.pi * scale
    low, high = prior.support()
    return float(low), float(high)


def _edges_towards(end: float, median: float, width: float, pdf: Density) -> list[float]:
    """Ever wider panels, and ever narrower ones before a bound, until no mass is left."""
    edges: list[float] = []
    x = median
    step = np.copysign(width / 4, end - median)
    while len(edges) < MOST_PANELS // 4 and abs(end - x) > 1e-13 * abs(x):
        x = x + step if abs(step) < abs(end - x) / 2 else (x + end) / 2
        edges.append(x)
        step *= 1.5
        if not pdf(np.array([x]))[0] * min(abs(step), abs(end - x)) > LEAST_TAIL:
            break
    return edges


def _series(pdf: Density, lows: Array, highs: Array) -> Array:
    """[panel][term], of the mass per unit of a coordinate from -1 to 1."""
    halves = (highs - lows)[:, None] / 2
    series: Array = (pdf(lows[:, None] + halves * (NODES + 1)) * halves) @ TO_SERIES
    return series


def _refined(pdf: Density, edges: Array) -> tuple[Array, Array]:
    series = _series(pdf, edges[:-1], edges[1:])
    while len(series) < MOST_PANELS:
        masses = np.abs(chebyshev.chebint(series, lbnd=-1, axis=1).sum(axis=1))
        tails = np.maximum(np.minimum(masses.cumsum(), masses[::-1].cumsum()[::-1]), LEAST_TAIL)
        ends = np.abs(chebyshev.chebval(np.array([-1.0, 1.0]), series.T))
        # Doubles themselves are this coarse next to a bound.
        grain = 1e-15 * np.abs(edges[1:]) / np.diff(edges)
        is_rough = np.abs(series[:, -2:]).sum(axis=1) > (TOLERANCE + grain) * tails
        is_steep = (ends.max(axis=1) > 8 * ends.min(axis=1)) & (masses > 1e-4 * tails)
        split = np.flatnonzero((is_rough | is_steep) & (grain < 1e-2))
        if len(split) == 0:
            break
        lows, highs = edges[split], edges[split + 1]
        middles = (lows + highs) / 2
        series[split] = _series(pdf, lows, middles)
        series = np.insert(series, split + 1, _series(pdf, middles, highs), axis=0)
        edges = np.insert(edges, split + 1, middles)
    return edges, series


def tabulated(prior: Any, exact: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """`exact` is the prior's own quantile function. It stays if the density does not sum to 1."""
    if is_discrete(prior):
        return looked_up(prior) or exact

    from scipy.interpolate import CubicHermiteSpline
    from scipy.special import logit

    def pdf(x: Array) -> Array:
        with np.errstate(all="ignore"):
            density: Array = np.nan_to_num(prior.pdf(x), posinf=0).clip(0)
        return density

    lower, median, upper = exact(np.array([0.25, 0.5, 0.75]))
    low, high = _support(prior, median)
    left, right = (_edges_towards(end, median, upper - lower, pdf) for end in (low, high))
    edges, series = _refined(pdf, np.array([*left[::-1], median, *right]))

    halves = np.diff(edges)[:, None] / 2
    x = np.append(edges[:-1, None] + halves * (KNOTS[:-1] + 1), edges[-1])
    densities = chebyshev.chebval(KNOTS, series.T) / halves
    density = np.append(densities[:, :-1], densities[-1, -1]).clip(1e-300)
    masses = np.diff(chebyshev.chebval(KNOTS, chebyshev.chebint(series.T))).ravel().clip(0)
    # Much mass may lie between a pole and the nearest edge.
    first = float(prior.cdf(x[0])) if density[0] > 1.01 * density[len(KNOTS)] else 0
    last = 1 - float(prior.cdf(x[-1])) if density[-1] > 1.01 * density[-len(KNOTS)] else 0
    below = np.append(max(first, 0), masses).cumsum()
    above = np.append(max(last, 0), masses[::-1]).cumsum()[::-1]
    total = below[0] + above[0]
    if not abs(total - 1) < 1e-5:
        return exact

    inside = (below > 0) & (above > 0)
    logits, kept = np.unique(np.log(below[inside]) - np.log(above[inside]), return_index=True)
    x, slopes = x[inside][kept], (below * above / total / density)[inside][kept]
    # Fritsch and Carlson's limit keeps it monotonic where the density falls to zero.
    limits = 3 * np.diff(x) / np.diff(logits)
    slopes = np.minimum(slopes, np.minimum(np.append(limits, np.inf), np.append(np.inf, limits)))
    spline = CubicHermiteSpline(logits, x, slopes)
    return lambda quantiles: spline(logit(quantiles).clip(logits[0], logits[-1]))
