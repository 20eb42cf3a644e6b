"""What one run draws in a panel of a corner plot."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from .bundle import Array
from .density import HALF_BAR, Curve, Surface, curve, histogram, surface
from .estimates import quoted_shares
from .sample import LIGHTEST_MODE, Sample
from .scale import Scale
from .style import ALARM, EXACT, thinned

FEWEST_FOR_DENSITIES = 200  # Effective draws.
MOST_DOTS = 3000
PALE, DEEP = 0.28, 0.7  # The strength of the colour in the 95% and 68% regions.
OPACITY = 0.8


@dataclass(frozen=True)
class Layer:
    """A run, and how it is drawn."""

    sample: Sample
    color: str
    legend: str = ""  # Text for matplotlib.
    dashes: str = "solid"
    filled: bool = True
    _curves: dict[str, Curve | None] = field(default_factory=dict)

    def curve(self, name: str, scale: Scale) -> Curve | None:
        """None if the draws do not lend themselves to one."""
        if name not in self._curves:
            ess = self.sample.ess[name]
            is_smooth = scale.resolved and not scale.whole and ess >= FEWEST_FOR_DENSITIES
            self._curves[name] = curve(self.sample.draws[name], scale, ess) if is_smooth else None
        return self._curves[name]

    def fill(self, strength: float) -> tuple[float, float, float, float]:
        """Nearly opaque, since colours that mix turn grey."""
        red, green, blue = (1 - strength * (1 - part) for part in to_rgb(self.color))
        return red, green, blue, OPACITY * self.filled


def draw_marginal(axes: Axes, layer: Layer, name: str, scale: Scale, alone: bool) -> None:
    """Scaled to a peak of 1."""
    sample, color = layer.sample, layer.color
    draws, exact = sample.draws[name], sample.exact.get(name)
    if smoothed := layer.curve(name, scale):
        places, density = smoothed
        peak = density.max()
        axes.plot(places, density / peak, color=color, linestyle=layer.dashes, linewidth=1.3)
        if alone and layer.filled:
            low, high = np.nanquantile(scale(draws), quoted_shares(smoothed, scale))
            band = np.linspace(max(low, places[0]), min(high, places[-1]), 200)
            heights = np.interp(band, places, density / peak)
            axes.fill_between(band, heights, color=layer.fill(PALE), linewidth=0)
        _exact_marginal(axes, exact, scale, peak)
        return

    bins = round(scale.high - scale.low) if scale.whole else 20 if scale.resolved else 80
    density, edges = histogram(draws, scale, bins)
    peak = density.max() or 1
    fill = layer.fill(PALE if scale.resolved else DEEP) if alone else "none"
    look: dict[str, Any] = {
        "facecolor": fill,
        "edgecolor": color,
        "linestyle": layer.dashes,
        "linewidth": 0.9,
    }
    if scale.whole:
        axes.bar(edges[:-1][density > 0] + 0.5, density[density > 0] / peak, 2 * HALF_BAR, **look)
    else:
        axes.stairs(density / peak, edges, fill=True, **look)
    _exact_marginal(axes, exact, scale, peak)


def _exact_marginal(axes: Axes, exact: Array | None, scale: Scale, peak: float) -> None:
    if exact is None:
        return
    if scale.resolved and (smoothed := curve(exact, scale, len(exact))):
        axes.plot(smoothed[0], smoothed[1] / peak, color=EXACT, linewidth=1, linestyle="dashed")
        return
    density, edges = histogram(exact, scale, 80)
    seen = density > LIGHTEST_MODE * density.max()
    middles = (edges[1:] + edges[:-1]) / 2
    axes.plot(middles[seen], density[seen] / peak, "_", color=EXACT, markeredgewidth=1.4)


def draw_pair(
    axes: Axes, layer: Layer, names: tuple[str, str], scales: tuple[Scale, Scale]
) -> None:
    def dots(xs: Array, ys: Array, most: int, color: str, size: float, order: float) -> None:
        points = scales[0](thinned(xs, most)), scales[1](thinned(ys, most))
        axes.plot(*points, ".", color=color, markersize=size, markeredgewidth=0, zorder=order)

    sample = layer.sample
    x, y = (sample.draws[name] for name in names)
    ess = min(sample.ess[name] for name in names)
    resolved = scales[0].resolved and scales[1].resolved
    curves = list(map(layer.curve, names, scales))
    if resolved and ess >= FEWEST_FOR_DENSITIES and (regions := surface(x, y, scales, ess, curves)):
        _regions(axes, regions, layer)
    else:
        dots(x, y, MOST_DOTS, layer.color, 2, 2)
    if sample.exact:
        exact_x, exact_y = (sample.exact[name] for name in names)
        if resolved:
            outline_exact(axes, surface(exact_x, exact_y, scales, len(exact_x)))
        else:
            dots(exact_x, exact_y, MOST_DOTS // 2, EXACT, 4, 1)
    if sample.diverging.size:
        dots(x[sample.diverging], y[sample.diverging], 300, ALARM, 5, 4)


def outline_exact(axes: Axes, regions: Surface | None) -> None:
    if regions:
        _outline(axes, regions, EXACT, "dashed", 1.1, 3)


def _regions(axes: Axes, regions: Surface, layer: Layer) -> None:
    if layer.filled:
        axes.contourf(
            regions.x,
            regions.y,
            regions.density,
            levels=[*regions.levels.values(), 2 * regions.density.max()],
            colors=[layer.fill(DEEP if share < 0.9 else PALE) for share in regions.levels],
            zorder=1,
        )
    _outline(axes, regions, layer.color, layer.dashes, 0.7 if layer.filled else 1.2, 2)


def _outline(
    axes: Axes, regions: Surface, color: str, dashes: str, width: float, order: float
) -> None:
    # A rim of zeros closes a region along the edge that cuts it.
    mesh = (np.pad(each, 1, mode="edge") for each in (regions.x, regions.y))
    axes.contour(
        *mesh,
        np.pad(regions.density, 1),
        levels=list(regions.levels.values()),
        colors=[color],
        linestyles=dashes,
        linewidths=width,
        zorder=order,
    )
