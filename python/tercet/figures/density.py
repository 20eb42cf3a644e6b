"""Histograms and contours of draws."""

import numpy as np
from matplotlib.axes import Axes

from .bundle import Array
from .scale import Scale
from .style import DRAWS, DRAWS_MID, DRAWS_PALE, EXACT

SHARES = (0.95, 0.68)
BINS = 96


def histogram(values: Array, scale: Scale, bins: int) -> tuple[Array, Array]:
    """The density of the values, and the edges of its bins."""
    counts, edges = np.histogram(scale(values), bins, (scale.low, scale.high))
    return counts / (len(values) * np.diff(edges)), edges


def fill_regions(axes: Axes, x: Array, y: Array, scales: tuple[Scale, Scale], ess: float) -> None:
    if regions := _regions(x, y, scales, ess):
        *surface, levels = regions
        axes.contourf(*surface, levels=[*levels, 2], colors=[DRAWS_PALE, DRAWS_MID], zorder=1)
        axes.contour(*surface, levels=levels, colors=DRAWS, linewidths=0.4, zorder=1)


def outline_exact(axes: Axes, x: Array, y: Array, scales: tuple[Scale, Scale]) -> None:
    if regions := _regions(x, y, scales, len(x)):
        *surface, levels = regions
        axes.contour(*surface, levels=levels, colors=EXACT, linewidths=1.1, zorder=3)


def _regions(
    x: Array, y: Array, scales: tuple[Scale, Scale], ess: float
) -> tuple[Array, Array, Array, Array] | None:
    """Coordinates, the share of the draws, and the levels above which the SHARES lie."""
    x, y = scales[0](x), scales[1](y)
    windows = [(scale.low, scale.high) for scale in scales]
    shares, x_edges, y_edges = np.histogram2d(x, y, BINS, windows)
    inside = (x >= x_edges[0]) & (x <= x_edges[-1]) & (y >= y_edges[0]) & (y <= y_edges[-1])
    if min(np.count_nonzero(shares.sum(axis)) for axis in (0, 1)) < 2:
        return None
    # Scott's rule, narrowed for a ridge so that it is not blurred.
    thinness = np.sqrt(1 - np.corrcoef(x[inside], y[inside])[0, 1] ** 2)
    bins_per_peak = BINS * ess ** (-1 / 6) * min(thinness, 0.85)
    across, up = (_blur(max(0.6, bins_per_peak * scale.peak_width)) for scale in scales)
    shares = across @ shares @ up.T / np.count_nonzero(np.isfinite(x + y))

    falling = np.sort(shares, axis=None)[::-1]
    levels = falling[np.searchsorted(np.cumsum(falling), SHARES).clip(max=falling.size - 1)]
    if not 0 < levels[0] < levels[1]:
        return None
    return _centers(x_edges), _centers(y_edges), np.pad(shares.T, 1, mode="edge"), levels


def _blur(sd: float) -> Array:
    """A normal kernel over the bins, reflected at the ends, where a prior may cut the density."""
    to, source = np.ogrid[:BINS, :BINS]
    images = np.array([source, -1 - source, 2 * BINS - 1 - source])
    kernel: Array = np.exp(-0.5 * ((to - images) / sd) ** 2).sum(axis=0)
    kernel /= kernel.sum(axis=0)
    return kernel


def _centers(edges: Array) -> Array:
    return np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
