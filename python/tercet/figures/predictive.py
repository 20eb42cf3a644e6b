"""Observed values beside data that the model simulates."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .bundle import Array, Record
from .style import (
    ALARM,
    DRAWS,
    DRAWS_PALE,
    GREY,
    INK,
    Plate,
    Source,
    legend_below,
    literal,
    thinned,
)

MOST_RESPONSES = 4
MOST_DRAWS = 1000
MOST_VALUES = 1 << 23
MOST_SINGLE_ROWS = 250
MOST_BINS = 40
GROUPS = 20


@dataclass(frozen=True)
class _Response:
    name: str
    is_whole: bool
    observed: Array | None
    draws: Array  # [draw, value]


def _responses(prediction: Record) -> list[_Response]:
    """Without the values that are missing, and the draws that are not finite."""
    sizes = [each["size"] for each in prediction["responses"]]
    most_draws = int(np.clip(MOST_VALUES // sum(sizes), 20, MOST_DRAWS))
    values = thinned(prediction["values"].reshape(-1, sum(sizes)), most_draws)
    found = []
    parts = np.split(values, np.cumsum(sizes)[:-1], axis=1)
    for each, draws in zip(prediction["responses"], parts, strict=True):
        observed = each["observed"]
        if not (known := np.isfinite(observed)).any():
            observed = None
        elif not known.all():
            observed, draws = observed[known], draws[:, known]
        if (finite := np.isfinite(draws).all(axis=1)).any():
            found.append(_Response(each["name"], each["is_whole"], observed, draws[finite]))
    return found


def predictive_plates(run: Record, source: Source) -> list[Plate]:
    prediction = run.get("prediction")
    responses = _responses(prediction) if prediction and prediction["responses"] else []
    if not prediction or not responses:
        return []
    shown = responses[:MOST_RESPONSES]
    has_data = any(each.observed is not None for each in shown)
    title = "Prior" if prediction["is_prior"] else "Posterior"
    title += " predictive check" if has_data else " predictive draws"
    figure = source.figure(title, 8.4, 0.3 + 2.9 * len(shown))
    for response, (left, right) in zip(
        shown, figure.subplots(len(shown), 2, squeeze=False), strict=True
    ):
        _histograms(left, response)
        if response.observed is None:
            _intervals_by_row(right, response)
        else:
            _residuals(right, response, response.observed)
    handles = [
        Line2D([], [], color=DRAWS, label="simulated: median"),
        Patch(color=DRAWS_PALE, label="simulated: 90%"),
        Line2D([], [], color=INK, marker="o", markersize=3.5, ls="", label="observed"),
        Line2D([], [], color=ALARM, marker="o", markersize=3.5, ls="", label="outside the 90%"),
    ]
    legend_below(figure, handles if has_data else handles[:2])
    caption = "Each draw simulates a whole data set. The left panel counts its values in bins."
    if has_data:
        caption += (
            " The right panel takes each value's predicted mean from it. If the model fits, about "
            "one point in ten or fewer lies outside its band, and those show no pattern."
        )
    if len(responses) > len(shown):
        caption += f" These are the first {len(shown)} of {len(responses)} responses."
    return [Plate("predictive", title, " ".join([caption, *prediction["notes"]]), figure)]


def _band(draws: Array) -> Array:
    band: Array = np.quantile(draws, [0.05, 0.5, 0.95], axis=0, method="inverted_cdf")
    return band


def _points(axes: Axes, x: Array, y: Array, band: Array) -> float:
    """Returns the share of them that lie within the band."""
    inside = (y >= band[0]) & (y <= band[2])
    for which, color in ((inside, INK), (~inside, ALARM)):
        axes.plot(x[which], y[which], "o", color=color, markersize=2.5 if len(x) > 60 else 3.5)
    return float(inside.mean())


def _edges(response: _Response) -> Array:
    """They span the data and the bulk of the draws, whose tails may be endless."""
    some = thinned(response.draws.ravel(), 200_003)
    low, high = np.quantile(some, [0.005, 0.995], method="inverted_cdf")
    if response.observed is not None:
        tail = min(0.002, 0.5 - 0.5 / len(response.observed)) * (len(response.observed) > 1000)
        least, most = np.quantile(response.observed, [tail, 1 - tail], method="inverted_cdf")
        low, high = min(low, least), max(high, most)
    bins = int(np.clip(1.5 * np.sqrt(response.draws.shape[1]), 8, MOST_BINS))
    if response.is_whole:
        step = 1 if high - low < MOST_BINS else np.ceil((high - low + 1) / bins)
        edges: Array = low - 0.5 + step * np.arange((high - low) // step + 2)
        return edges
    margin = 1e-9 * max(abs(low), abs(high)) or 0.5
    return np.linspace(low - margin, high + margin, bins + 1)


def _histograms(axes: Axes, response: _Response) -> None:
    edges = _edges(response)

    def counts(values: Array) -> Array:
        return np.histogram(values, len(edges) - 1, (edges[0], edges[-1]))[0].astype(float)

    band = _band(np.array([counts(draw) for draw in response.draws]))
    axes.stairs(band[2], edges, baseline=band[0], fill=True, color=DRAWS_PALE)
    axes.stairs(band[1], edges, baseline=None, color=DRAWS, linewidth=1.2)
    if response.observed is not None:
        _points(axes, (edges[1:] + edges[:-1]) / 2, counts(response.observed), band)
    axes.set(xlabel=literal(response.name), ylabel="number of values")
    axes.set_ylim(-0.02 * axes.dataLim.y1, 1.06 * axes.dataLim.y1 or 1)
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=response.is_whole))


def _bars(axes: Axes, x: Array, band: Array) -> None:
    width = float(np.clip(170 / len(x), 1, 7))
    axes.vlines(x, band[0], band[2], DRAWS_PALE, linewidth=width, zorder=1)
    axes.plot(x, band[1], "_", color=DRAWS, markersize=width, zorder=1.5)


def _residuals(axes: Axes, response: _Response, observed: Array) -> None:
    draws, means = response.draws, response.draws.mean(axis=0)
    count = len(means)
    # Where the rows share one distribution, their means differ only by chance.
    are_alike = means.std() < 2 * np.median(draws.std(axis=0)) / np.sqrt(len(draws))
    # One outcome of 0 or 1 says little, and thousands of bars would hide each other.
    if count > MOST_SINGLE_ROWS or (response.is_whole and np.ptp(draws) <= 1):
        count = int(np.clip(count // 10, 1, GROUPS))
        # Other draws must choose the groups, or their noise would show as a trend.
        means, draws = draws[::2].mean(axis=0), draws[len(draws) > 1 :: 2]
    order = np.arange(len(means)) if are_alike else np.argsort(means, kind="stable")
    starts = np.arange(count) * len(means) // count
    sizes = np.diff(starts, append=len(means))

    def grouped(values: Array) -> Array:
        sums: Array = np.add.reduceat(values[..., order], starts, axis=-1)
        return sums / sizes

    simulated = grouped(draws)
    centers = simulated.mean(axis=0)
    band, misses = _band(simulated - centers), grouped(observed) - centers
    x = starts + (sizes + 1) / 2 if are_alike else centers
    label = f"{'row' if are_alike else 'predicted mean'} of {literal(response.name)}"
    _bars(axes, x, band)
    inside = _points(axes, x, misses, band)
    what = "values" if count == len(means) else f"means of {len(means) // count:,} values"
    axes.set_title(f"{inside:.0%} of {count} {what} lie within", loc="right", size=8, color=GREY)
    axes.set(xlabel=label, ylabel="value less its predicted mean")
    axes.xaxis.set_major_locator(MaxNLocator(6))


def _intervals_by_row(axes: Axes, response: _Response) -> None:
    rows = thinned(np.arange(float(response.draws.shape[1])), MOST_SINGLE_ROWS)
    _bars(axes, rows + 1, _band(response.draws[:, rows.astype(int)]))
    axes.set(xlabel="row", ylabel=literal(response.name))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
