"""The data with the fitted model: a Hubble diagram, or a curve folded on its period."""

import numpy as np
from matplotlib.axes import Axes

from .bundle import Array, Record
from .style import (
    ALARM,
    DRAWS,
    DRAWS_MID,
    GREY,
    INK,
    Plate,
    Source,
    label_logarithmic,
    legend_below,
    percent,
    thinned,
    to_scale,
)

MOST_UNBINNED = 150
MOST_ERROR_BARS = 2000
MOST_POINTS = 30000
BINS = 20
CLEAR_LOG_ODDS = 3  # 20 to 1.


def fit_plates(run: Record, source: Source) -> list[Plate]:
    if not (fit := run["fit"]):
        return []
    folded = "period" in fit
    title = "Hubble diagram"
    if folded:
        title = f"Folded on the period {to_scale(fit['period'], fit['period_sd'])}"
        title += f", which {percent(fit['share'])} of the draws have" * (fit["share"] < 0.99)
    figure = source.figure(title, 7, 5)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    if (log_odds := run["summary"]["log_odds_signal"]) is not None and log_odds < CLEAR_LOG_ODDS:
        warning = f"No clear signal: the log odds for one are {to_scale(log_odds, 1)}"
        top.set_title(warning, color=ALARM)
    x, curve_x, curve = fit["x"], fit["curve_x"], fit["curve"]

    _points(top, x, fit["y"], fit["error"])
    _points(bottom, x, fit["residual"], fit["error"])
    for axes, base in ((top, np.zeros_like(curve)), (bottom, curve)):
        axes.plot(curve_x, curve - base, color=DRAWS, linewidth=1.3, zorder=4, label="best fit")
        band = fit["band_low"] - base, fit["band_high"] - base
        label = "90% of this peak" if folded else "90% of the posterior"
        layer = 3 if len(x) > MOST_UNBINNED else 0  # Many points would bury it.
        axes.fill_between(
            curve_x, *band, color=DRAWS_MID, alpha=0.55, lw=0, zorder=layer, label=label
        )
    caption = "Bars are the quoted errors. The band is the uncertainty of the model's curve."
    if len(x) > MOST_UNBINNED:
        _binned_means(bottom, fit, thinned(curve_x, BINS + 1))
        caption += " Squares are weighted means of the residuals, with errors from their scatter."
    # A few wild errors must not flatten the rest.
    misses = abs(fit["residual"])
    reach = 1.1 * np.quantile(misses, 0.985, method="higher") + np.median(fit["error"])
    if beyond := np.count_nonzero(misses > reach):
        bottom.set_title(f"{beyond:,} beyond this range", loc="right", size=8, color=GREY, pad=2)
    bottom.set(ylim=(-reach, reach), ylabel="residual")
    legend_below(figure, bottom.get_legend_handles_labels()[0])

    if folded:
        top.set_ylabel("y")
        bottom.set(xlim=(0, 1), xlabel="phase, from t₀")
        caption += (
            f" The band is that of this peak alone, which holds {percent(fit['share'])} of the "
            "draws, in the middle of the observations."
        )
        caption += f" The fit adds a jitter of {fit['jitter']:.2g}." * (fit["jitter"] > 0)
    else:
        has_offset = run["summary"]["priors"].get("M", "0") != "0"
        top.set_ylabel("magnitude μ + M" if has_offset else "distance modulus μ")
        bottom.set(xscale="log", xlim=curve_x[[0, -1]], xlabel="redshift z")
        label_logarithmic(bottom.xaxis)
    figure.align_ylabels()
    return [Plate("fit", "The data and the fit", caption, figure)]


def _points(axes: Axes, x: Array, y: Array, error: Array) -> None:
    many = len(x) > MOST_UNBINNED
    color = GREY if many else INK
    points = thinned(x, MOST_POINTS), thinned(y, MOST_POINTS)
    size = 2 if len(x) > MOST_ERROR_BARS else 4 if many else 6
    axes.plot(*points, ".", color=color, markersize=size, markeredgewidth=0, label="data")
    if len(x) <= MOST_ERROR_BARS:
        axes.vlines(x, y - error, y + error, "#cccccc" if many else GREY, lw=0.6, zorder=1)


def _binned_means(axes: Axes, fit: Record, edges: Array) -> None:
    bins = np.digitize(fit["x"], edges)
    rows = []
    for index in np.flatnonzero(np.bincount(bins) >= 5):
        x, residual, error = (fit[key][bins == index] for key in ("x", "residual", "error"))
        weights = 1 / (error**2 + fit.get("jitter", 0) ** 2)
        weights /= weights.sum()
        mean = weights @ residual
        rows.append((weights @ x, mean, np.linalg.norm(weights * (residual - mean))))
    x, mean, error = np.reshape(rows, (-1, 3)).T
    axes.errorbar(
        x, mean, error, fmt="s", color=INK, markersize=3.5, lw=1, zorder=5, label="binned"
    )
