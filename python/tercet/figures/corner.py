"""Each parameter and each pair, over the exact posterior where that is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .bundle import Array, Record
from .density import fill_regions, histogram, outline_exact
from .scale import Scale, choose_scale
from .style import (
    ALARM,
    DRAWS,
    DRAWS_MID,
    DRAWS_PALE,
    EXACT,
    GREY,
    HEADING_INCHES,
    Plate,
    Source,
    literal,
    percent,
    thinned,
    with_error,
)

LIGHTEST_MODE = 1e-3
FEWEST_FOR_CONTOURS = 200  # Effective draws.
FEWEST_EXACT = 5000
MOST_DOTS = 3000


@dataclass(frozen=True)
class Column:
    scale: Scale
    draws: Array
    exact: Array  # Empty if there is no grid.
    estimate: str


def corner_plates(run: Record, source: Source) -> list[Plate]:
    summary, shown = run["summary"], run["corner"]
    modes = [mode for mode in summary["modes"] + run["exact_modes"] if _is_visible(mode)]
    ess = min(summary["parameters"][each["name"]]["ess_bulk"] or np.inf for each in shown)
    ess = min(ess, len(shown[0]["draws"]))
    columns = []
    for each in shown:
        marginal = summary["parameters"][each["name"]]
        places = [_place(mode, each) for mode in modes]
        scale = choose_scale(each["name"], [each["draws"], each["exact"]], places)
        estimate = _estimate(scale, each["draws"], marginal["mean"], marginal["sd"])
        columns.append(Column(scale, each["draws"], each["exact"], estimate))

    caption = "Titles give the mean ± sd."
    if len(shown) > 1:
        caption += " Regions hold 68% and 95% of the probability in each plane."
    if len(shown) < len(summary["parameters"]):
        caption += f" These are {len(shown)} of {len(summary['parameters']):,} parameters."
    if columns[0].exact.size:
        caption += (
            f" The exact posterior is {columns[0].exact.size:,} independent draws by the grid."
        )
    figure = _corner(source, "Posterior", columns, ess, run["diverging"] > 0)
    plates = [Plate("corner", "Posterior", caption, figure)]
    if not all(column.scale.resolved for column in columns):
        plates += _heaviest_mode(run, source, ess)
    return plates


def _estimate(scale: Scale, draws: Array, mean: float | None, sd: float | None) -> str:
    if lost := np.count_nonzero(~np.isfinite(draws)):
        return f"{percent(lost / len(draws))} not finite"
    if scale.logarithmic:
        return f"median {np.median(draws):.3g}"
    if not scale.resolved or not np.isfinite(sd or 0):
        return ""
    text = with_error(mean, sd)
    return text if len(text) <= 19 else text.replace(" ±", "\n±")


def _is_visible(mode: Record) -> bool:
    return bool(mode["weight"] >= LIGHTEST_MODE) and mode.get("center") is not None


def _place(mode: Record, shown: Record) -> tuple[float, float]:
    """The mode's centre and sd. A periodic centre is taken to the turn on which the draws lie."""
    center, sd = mode["center"].get(shown["name"]), mode["sd"].get(shown["name"])
    if center is None or sd is None:
        return np.nan, np.inf
    if period := shown["period"]:
        center -= period * round((center - shown["middle"]) / period)
    return center, sd


def _heaviest_mode(run: Record, source: Source, ess: float) -> list[Plate]:
    shown = run["corner"]
    places = [_place(run["summary"]["modes"][0], each) for each in shown]

    def within(key: str) -> np.ndarray:
        far = [abs(each[key] - at) > 5 * sd for each, (at, sd) in zip(shown, places, strict=True)]
        return np.asarray(~np.any(far, axis=0))

    near, exact_near = within("draws"), within("exact")
    if not near.any():
        return []
    caption = f"A close view of the {percent(near.mean())} of the draws in the heaviest mode."
    if exact_near.size:
        caption += f" The exact posterior has {percent(exact_near.mean())} there."
    exact_near &= exact_near.sum() >= FEWEST_EXACT
    columns = []
    for each, place in zip(shown, places, strict=True):
        draws, exact = each["draws"][near], each["exact"][exact_near]
        scale = choose_scale(each["name"], [draws, exact])
        columns.append(Column(scale, draws, exact, _estimate(scale, draws, *place)))
    title = f"The heaviest mode, with {percent(near.mean())} of the draws"
    figure = _corner(source, title, columns, ess * near.mean(), (run["diverging"] > 0)[near])
    return [Plate("corner-mode", "The heaviest mode", caption, figure)]


def _corner(
    source: Source, title: str, columns: Sequence[Column], ess: float, diverging: np.ndarray
) -> Figure:
    count = len(columns)
    side = max(4.6 / count, 1.35)
    left, bottom, right, top = 0.95 if count > 1 else 0.4, 0.9 if count > 2 else 0.7, 0.35, 0.42
    width = left + count * side + right + (1.6 if count == 1 else 0)
    height = bottom + count * side * (0.65 if count == 1 else 1) + top
    figure = source.figure(title, width, height, managed=False)
    height += HEADING_INCHES
    # Fixed margins, since a layout engine takes seconds over so many axes.
    grid = figure.add_gridspec(
        count,
        count,
        left=left / width,
        right=(left + count * side) / width,
        bottom=bottom / height,
        top=1 - (top + HEADING_INCHES) / height,
        wspace=0.07,
        hspace=0.07,
    )
    for row, y in enumerate(columns):
        for place, x in enumerate(columns[: row + 1]):
            axes = figure.add_subplot(grid[row, place])
            if place == row:
                _marginal(axes, x, ess)
            else:
                _pair(axes, x, y, ess, diverging)
                axes.set_ylim(y.scale.limits)
                axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.set_xlim(x.scale.limits)
            axes.xaxis.set_major_locator(MaxNLocator(5 if count > 1 else 7, steps=[1, 2, 5, 10]))
            axes.tick_params(labelbottom=row == count - 1, labelleft=place == 0)
            if row == count - 1:
                axes.set_xlabel(x.scale.label)
                axes.tick_params(axis="x", labelrotation=45 if count > 2 else 0)
            if place == 0 < row:
                axes.set_ylabel(y.scale.label)
    figure.align_labels()
    anchor = (1 - 0.1 / width, 1 - (HEADING_INCHES + 0.1) / height)
    figure.legend(
        handles=_legend(columns, ess, diverging), bbox_to_anchor=anchor, loc="upper right"
    )
    return figure


def _marginal(axes: Axes, column: Column, ess: float) -> None:
    scale = column.scale
    bins = int(np.clip(1.7 * ess ** (1 / 3), 15, 60)) if scale.resolved else 60
    density, edges = histogram(column.draws, scale, bins)
    axes.stairs(density, edges, fill=True, color=DRAWS_PALE if scale.resolved else DRAWS_MID)
    axes.stairs(density, edges, color=DRAWS, linewidth=0.7)
    if column.exact.size:
        density, edges = histogram(column.exact, scale, 60)
        middles = (edges[1:] + edges[:-1]) / 2
        if scale.resolved:
            axes.plot(middles, density, color=EXACT, linewidth=1.2)
        else:
            seen = density > LIGHTEST_MODE * density.max()
            axes.vlines(middles[seen], 0, density[seen], EXACT, linewidth=0.7)
            axes.plot(middles[seen], density[seen], "_", color=EXACT, markeredgewidth=1.4)
    places = scale(column.draws)
    if (beyond := np.mean((places < scale.low) | (places > scale.high))) > 0.005:
        note = f"{percent(float(beyond))} out\nof view"
        axes.text(1, 0.95, note, transform=axes.transAxes, ha="right", va="top", size=7, color=GREY)
    axes.set_ylim(bottom=0)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.set_title(f"{literal(scale.name, 18)}\n{column.estimate}".strip(), size=8.5, pad=3)


def _pair(axes: Axes, x: Column, y: Column, ess: float, diverging: np.ndarray) -> None:
    def dots(xs: Array, ys: Array, most: int, color: str, size: float, layer: float) -> None:
        points = x.scale(thinned(xs, most)), y.scale(thinned(ys, most))
        axes.plot(*points, ".", color=color, markersize=size, markeredgewidth=0, zorder=layer)

    scales = x.scale, y.scale
    resolved = x.scale.resolved and y.scale.resolved
    if resolved and ess >= FEWEST_FOR_CONTOURS:
        dots(x.draws, y.draws, MOST_DOTS, DRAWS_MID, 1.6, 0)
        fill_regions(axes, x.draws, y.draws, scales, ess)
    else:
        dots(x.draws, y.draws, MOST_DOTS, DRAWS, 2, 2)
    if x.exact.size and resolved:
        outline_exact(axes, x.exact, y.exact, scales)
    elif x.exact.size:
        dots(x.exact, y.exact, MOST_DOTS // 2, EXACT, 4, 1)
    if diverging.any():
        dots(x.draws[diverging], y.draws[diverging], 300, ALARM, 5, 4)


def _legend(columns: Sequence[Column], ess: float, diverging: np.ndarray) -> list[Artist]:
    handles: list[Artist]
    if len(columns) > 1 and ess >= FEWEST_FOR_CONTOURS:
        handles = [
            Patch(facecolor=DRAWS_MID, edgecolor=DRAWS, linewidth=0.5, label="draws, 68%"),
            Patch(facecolor=DRAWS_PALE, edgecolor=DRAWS, linewidth=0.5, label="draws, 95%"),
        ]
    else:
        handles = [Patch(facecolor=DRAWS_PALE, edgecolor=DRAWS, linewidth=0.7, label="draws")]
    if columns[0].exact.size:
        handles.append(Line2D([], [], color=EXACT, label="exact"))
    if len(columns) > 1 and diverging.any():
        label = f"{diverging.sum():,} divergent"
        handles.append(Line2D([], [], color=ALARM, marker=".", linestyle="", label=label))
    return handles
