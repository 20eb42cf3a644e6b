"""Intervals of a regression's coefficients, or of the elements of long vectors."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .bundle import Array, Record
from .labels import Labels, label_of
from .lettering import inches_of
from .style import DRAWS, DRAWS_MID, GREY, Plate, Source, literal, number_rows, with_error

MOST_ROWS = 30
MOST_VECTORS = 4
INTERCEPT = "beta[intercept]"


def interval_plates(run: Record, source: Source) -> list[Plate]:
    parameters = run["summary"]["parameters"]
    vectors = defaultdict(list)
    for name in parameters:
        if "[" in name:
            vectors[name.partition("[")[0]].append(name)
    plates = []
    if run["summary"]["model"] == "linear":
        plates = _coefficients(parameters, vectors["beta"], source)
        if len(vectors["beta"]) <= MOST_ROWS:
            return plates
        vectors["beta"] = [name for name in vectors["beta"] if name != INTERCEPT]
    long = [(stem, names) for stem, names in vectors.items() if len(names) > 3][:MOST_VECTORS]
    return plates + (_vectors(parameters, long, source) if long else [])


def _table(parameters: Record, names: list[str], *keys: str) -> Array:
    return np.array([[parameters[name][key] for name in names] for key in keys], dtype=float)


def _coefficients(parameters: Record, names: list[str], source: Source) -> list[Plate]:
    if not names:
        return []
    count = len(names)
    if count > MOST_ROWS:
        mean, sd = _table(parameters, names, "mean", "sd")
        names = [names[k] for k in np.argsort(-abs(mean) / sd)[:MOST_ROWS]]
    low, median, high, sd = _table(parameters, names, "q05", "q50", "q95", "sd")
    # Predictors in different units have no common scale. Nor has the intercept, in any case.
    drawn = np.array([name != INTERCEPT or count == 1 for name in names])
    reach = np.fmax(-low, high)
    # Those that a prior has shrunk to nothing may look so.
    telling = drawn & (abs(median) > 2 * sd)
    in_sds = np.nanmax(reach[drawn]) > 30 * np.nanmin(reach[telling if telling.any() else drawn])
    unit = np.where(drawn, sd if in_sds else 1, np.nan)

    title = "Coefficients" + (f": the clearest {len(names)} of {count:,}" * (count > MOST_ROWS))
    figure = source.figure(title, 7, 0.8 + 0.22 * len(names))
    axes = figure.subplots()
    rows = np.arange(len(names))
    colors = np.where((low > 0) | (high < 0), DRAWS, "#a5a5a5")
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.hlines(rows, low / unit, high / unit, list(colors), linewidth=1.6)
    axes.scatter(median / unit, rows, 16, colors, zorder=3)
    for row in rows[~drawn]:
        place = axes.get_yaxis_transform()
        axes.text(1, row, "not drawn", transform=place, ha="right", va="center", color=GREY, size=8)
    axes.set_yticks(rows, [_element(name, source.labels, 30) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel("median and 90% interval" + (", in sds of each coefficient" if in_sds else ""))
    estimates = [with_error(parameters[name]["mean"], parameters[name]["sd"]) for name in names]
    number_rows(axes, estimates)
    caption = "Blue intervals exclude zero. The numbers are the mean and sd."
    if count > MOST_ROWS:
        caption += " These are the coefficients whose means lie the most sds from zero."
    return [Plate("fit", "Coefficients", caption, figure)]


def _vectors(parameters: Record, long: list[tuple[str, list[str]]], source: Source) -> list[Plate]:
    figure = source.figure("Intervals of each element", 8, 0.3 + 2.2 * len(long))
    for (stem, names), (axes,) in zip(long, figure.subplots(len(long), squeeze=False), strict=True):
        _elements(axes, names, _table(parameters, names, "q05", "q50", "q95"), source.labels)
        axes.set_ylabel(label_of(stem, source.labels))
    figure.align_ylabels()
    caption = "The median and the 90% interval of each element, in the model's order."
    return [Plate("intervals", "Intervals", caption, figure)]


def _element(name: str, labels: Labels, longest: int) -> str:
    if name in labels:
        return label_of(name, labels, longest)
    return literal(name.partition("[")[2][:-1], longest)


def _elements(axes: Axes, names: list[str], quantiles: Array, labels: Labels) -> None:
    low, median, high = quantiles
    places = np.arange(1, len(names) + 1)
    few = len(names) <= MOST_ROWS
    axes.vlines(places, low, high, DRAWS_MID, linewidth=1.8 if few else 0.6)
    axes.plot(places, median, ".", color=DRAWS, markersize=8 if few else 3, markeredgewidth=0)
    if few:
        texts = [_element(name, labels, 16) for name in names]
        slanted = sum(inches_of(text, 8) for text in texts) > 5
        axes.set_xticks(places, texts, rotation=45 * slanted, ha="right" if slanted else "center")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlabel="element", xmargin=0.01)
