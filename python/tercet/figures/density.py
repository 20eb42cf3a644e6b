"""Densities of one parameter and of two, and the levels that enclose 68% and 95%.

A density is estimated only as far as the draws reach. So it stops sharply at an edge, whether that
comes from a prior, a likelihood or the formula of a derived quantity.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .bundle import Array
from .scale import Scale, are_whole
from .shapes import shape_of_curve, shape_of_plane
from .smoothing import smooth

SHARES = (0.95, 0.68)
CELLS = 112
CELLS_OF_A_CURVE = 256
FEWEST_IN_ISLAND = 8  # Effective draws.
FEWEST_IN_BAR = 30  # With fewer, a bar's own density would be spikes at its draws.
HALF_BAR = 0.38  # Of the bar at a whole number.

Curve = tuple[Array, Array]  # Coordinates, and the density at each.


@dataclass(frozen=True)
class Surface:
    """A density on a mesh, for matplotlib's contours."""

    x: Array
    y: Array
    density: Array
    levels: dict[float, float]  # Rising, by the share above each. A flat density has only one.


def histogram(values: Array, scale: Scale, bins: int) -> tuple[Array, Array]:
    """The density of the values, and the edges of its bins."""
    counts, edges = np.histogram(scale(values), bins, (scale.low, scale.high))
    return counts / (len(values) * np.diff(edges)), edges


def curve(values: Array, scale: Scale, ess: float) -> Curve | None:
    """None if the draws in view do not vary."""
    places = _places(values, scale)
    places = places[scale.holds(places)]
    if not _varies(places):
        return None
    edges, density = _curve(places, ess)
    return _with_ends(edges), np.pad(density, 1, mode="edge") * len(places) / len(values)


def surface(
    x: Array, y: Array, scales: tuple[Scale, Scale], ess: float, curves: Sequence[Curve | None] = ()
) -> Surface | None:
    """None if the draws in view fill no area. `curves` are those of x and y, if at hand."""
    across, up = scales
    if up.whole and not across.whole:
        flipped = surface(y, x, (up, across), ess)
        return flipped and Surface(flipped.y, flipped.x, flipped.density, flipped.levels)
    values = x, y
    x, y = _places(x, across), _places(y, up, 0.7548776662)
    seen = across.holds(x) & up.holds(y)
    if not (_varies(x[seen]) and _varies(y[seen])):
        return None
    in_view = seen.sum() / np.isfinite(x + y).sum()
    if in_view < min(SHARES) + 0.01:
        return None
    if across.whole:
        return _bars(x[seen], y[seen], up.whole, ess, in_view)
    # Ordered parameters and shares of a whole end at a line of slope 1 or -1, in their own units.
    wall = 10.0 ** (across.exponent - up.exponent)
    first, second = curves or map(curve, values, scales, (ess, ess))
    return first and second and _plane(x[seen], y[seen], (first, second), wall, ess, in_view)


def _places(values: Array, scale: Scale, stride: float = 0.5698402910) -> Array:
    """Whole numbers that are too many for bars are spread evenly over their units."""
    if are_whole(values) and not scale.whole and _varies(values):
        values = values + np.arange(len(values)) * stride % 1 - 0.5
    return scale(values)


def _plane(
    x: Array, y: Array, curves: tuple[Curve, Curve], wall: float, ess: float, in_view: float
) -> Surface | None:
    # The grid is sheared along the line of regression, so that a thin ridge fills it.
    slope = np.cov(x, y)[0, 1] / np.var(x, ddof=1)
    rest = y - slope * x
    if np.ptp(rest) < 1e-6 * np.ptp(y):
        return None
    x_edges = np.linspace(x.min(), x.max(), CELLS + 1)
    rest_edges = rest.min() + np.ptp(rest) * np.linspace(-0.05, 1.05, CELLS + 1)
    lines = [(tilt - slope, y - tilt * x) for tilt in (0, wall, -wall)] + [(0, rest_edges)]

    def limits(at: Array) -> tuple[Array, Array]:
        low = np.max([tilt * at + heights.min() for tilt, heights in lines], axis=0)
        high = np.min([tilt * at + heights.max() for tilt, heights in lines], axis=0)
        return low[:, None], high[:, None]

    low, high = limits(_middles(np.linspace(x.min(), x.max(), 4 * CELLS + 1)))
    cover = np.diff(rest_edges.clip(low, high)).reshape(CELLS, 4, CELLS).mean(axis=1)
    cover /= rest_edges[1] - rest_edges[0]
    cells = _cell(x, x_edges) * CELLS + _cell(rest, rest_edges)
    shares = np.bincount(cells, minlength=CELLS**2).reshape(CELLS, CELLS) / len(x)
    cover[(shares > 0) & (cover < 0.01)] = 0.01  # A corner's tip may lie between samples.
    xs = _middles(x_edges)[:, None]
    marginals = np.interp(xs, *curves[0]) * np.interp(_middles(rest_edges) + slope * xs, *curves[1])
    marginals = np.maximum(marginals / marginals.max(), 1e-12)
    shape = shape_of_plane(shares, cover, marginals, ess)
    density = smooth(shape, shares, cover, ess)
    levels = _levels(density, density * cover * in_view)
    outermost = min(levels.values())
    least = min(FEWEST_IN_ISLAND / ess, 0.02)
    drawn = cover + np.roll(cover, 1, axis=1) + np.roll(cover, -1, axis=1) > 0
    density[_islands((density >= outermost) & drawn, shares, least)] = outermost / 2

    columns = _with_ends(x_edges)
    rests = _with_ends(rest_edges).clip(*limits(columns))
    rows = zip(rests, np.pad(density, ((1, 1), (0, 0)), mode="edge"), strict=True)
    return Surface(
        np.broadcast_to(columns[:, None], rests.shape),
        rests + slope * columns[:, None],
        np.array([np.interp(at, _middles(rest_edges), row) for at, row in rows]),
        levels,
    )


def _bars(x: Array, y: Array, both_whole: bool, ess: float, in_view: float) -> Surface:
    """A bar at each whole number of x, with nothing between them."""
    values = np.unique(x)
    if both_whole:
        rows = np.unique(y)
        shares = np.histogram2d(x, y, [np.append(each, np.inf) for each in (values, rows)])[0]
        shares /= len(x)
        heights, density = _spread_to_bars(rows, shares.T)
        density = density.T
    else:
        shares = np.zeros((len(values), CELLS_OF_A_CURVE))
        edges = np.linspace(y.min(), y.max(), CELLS_OF_A_CURVE + 1)
        for row, value in zip(shares, values, strict=True):
            share = np.mean(x == value)
            part = y[x == value] if ess * share >= FEWEST_IN_BAR else y
            if _varies(part):
                own, along = _curve(part, ess * len(part) / len(x))
                below = np.append(0, np.cumsum(along * np.diff(own)))
                row[:] = np.diff(np.interp(edges, own, below)) * share
            else:
                row[_cell(part[:1], edges)] = share
        heights, density = _with_ends(edges), np.pad(shares, ((0, 0), (1, 1)), mode="edge")
    places, density = _spread_to_bars(values, density)
    mesh = np.meshgrid(places, heights, indexing="ij")
    return Surface(mesh[0], mesh[1], density, _levels(shares, shares * in_view))


def _spread_to_bars(values: Array, rows: Array) -> tuple[Array, Array]:
    sides = HALF_BAR * np.array([-1.0001, -1, 1, 1.0001])
    spread = rows[:, None] * np.array([0, 1, 1, 0])[:, None]
    return np.add.outer(values, sides).ravel(), spread.reshape(-1, rows.shape[1])


def _curve(places: Array, ess: float) -> tuple[Array, Array]:
    """The edges of cells, and the density in each."""
    edges = np.linspace(places.min(), places.max(), CELLS_OF_A_CURVE + 1)
    # The two draws that set the ends say nothing of the density there.
    places = np.delete(places, [places.argmin(), places.argmax()])
    shares = np.bincount(_cell(places, edges), minlength=CELLS_OF_A_CURVE) / len(places)
    ess = max(ess, 10)
    shape = shape_of_curve(shares, ess)
    shares = smooth(shape, shares[:, None], np.ones_like(shape), ess)
    return edges, shares[:, 0] / np.diff(edges)


def _islands(land: np.ndarray, shares: Array, least: float) -> np.ndarray:
    """The cells of those connected parts of the land that hold under `least` of the draws."""
    parts = np.where(land, np.arange(land.size).reshape(land.shape), 0)
    while True:
        rim = np.pad(parts, 1)
        sides = rim[:-2, 1:-1], rim[2:, 1:-1], rim[1:-1, :-2], rim[1:-1, 2:]
        # Each cell takes its highest neighbour's number, and then that of the cell so numbered.
        grown = np.max([parts, *sides], axis=0) * land
        grown = grown.flat[grown] * land
        if np.array_equal(grown, parts):
            return np.asarray(land & (np.bincount(parts.ravel(), shares.ravel())[parts] < least))
        parts = grown


def _levels(density: Array, shares: Array) -> dict[float, float]:
    order = np.argsort(-density, axis=None)
    order = order[shares.flat[order] > 0]
    levels: dict[float, float] = {}
    for share, place in zip(
        SHARES, np.searchsorted(np.cumsum(shares.flat[order]), SHARES), strict=True
    ):
        # A region that reaches far beyond the window cannot be drawn.
        if place < order.size:
            level = float(density.flat[order[place]]) * (1 - 1e-9)
            if level not in levels.values():
                levels[share] = level
    return levels


def _varies(values: Array) -> bool:
    return values.size > 2 and bool(np.ptp(values) > 1e-12 * abs(values).max())


def _cell(values: Array, edges: Array) -> np.ndarray:
    cells = len(edges) - 1
    return np.asarray((values - edges[0]) / np.ptp(edges) * cells, dtype=int).clip(0, cells - 1)


def _middles(edges: Array) -> Array:
    return (edges[1:] + edges[:-1]) / 2


def _with_ends(edges: Array) -> Array:
    return np.concatenate([edges[:1], _middles(edges), edges[-1:]])
