"""Traces, and the ranks of each chain's draws among all (Vehtari et al. 2021)."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from .bundle import Array, Record
from .sample import unrolled
from .scale import choose_scale
from .style import DRAWS, EXACT, Plate, Source, abbreviated, spread, thinned

COLORS = (DRAWS, "#1b9e77", "#8a5fbf", EXACT)
MOST_POINTS = 500
MOST_ROWS = 128


def trace_plates(run: Record, source: Source) -> list[Plate]:
    traced, chains = run["traces"], run["chains"]
    if not traced:
        return []
    figure = source.figure("Traces and ranks", 9, 0.55 + 1.3 * len(traced))
    rows = figure.subplots(len(traced), 2, squeeze=False, sharex="col", width_ratios=[3, 1])
    last = chains - 1 if chains > 1 else 3
    for each, (trace, ranks) in zip(traced, rows, strict=True):
        draws = unrolled(run["summary"], each["name"], each["draws"]).reshape(chains, -1)
        quantiles = _quantiles(draws)
        by_height = np.argsort(quantiles.mean(axis=1))
        picked = by_height[spread(chains, len(COLORS))]
        # Each picked chain is in view, however far from the rest it has strayed.
        scale = choose_scale(each["name"], [draws.ravel(), *draws[picked]], labels=source.labels)
        steps = spread(draws.shape[1], MOST_POINTS)
        for chain, color in zip(picked, COLORS, strict=False):
            trace.plot(steps, scale(draws[chain, steps]), color=color, linewidth=0.5, alpha=0.75)
        trace.set(ylim=scale.limits, ylabel=scale.label, xmargin=0)
        trace.yaxis.set_major_locator(MaxNLocator(4))
        trace.set_title(_figures_of_merit(run, each["name"]), loc="left", size=8.5, pad=3)

        bins = int(np.clip(draws.shape[1] // 50, 4, 20))
        # One chain is compared with itself.
        parts = (
            list(thinned(quantiles, MOST_ROWS)) if chains > 1 else np.array_split(quantiles[0], 4)
        )
        image = ranks.imshow(
            [np.histogram(part, bins, (0, 1))[0] * bins / part.size for part in parts],
            cmap="RdBu_r",
            vmin=0,
            vmax=2,
            aspect="auto",
            interpolation="nearest",
            extent=(0, 1, last + 0.5, -0.5),
        )
        ranks.set(ylabel="chain" if chains > 1 else "quarter", yticks=[0, last])
    rows[-1, 0].set_xlabel("draw")
    rows[-1, 1].set_xlabel("rank among all draws")
    rows[-1, 1].set_xticks([0, 1], ["lowest", "highest"])
    bar = figure.colorbar(image, ax=rows[0, 1], location="top", ticks=[0, 1, 2], aspect=25)
    bar.set_ticklabels(["none", "fair share", "twice"])
    figure.align_ylabels(rows[:, 0])
    caption = (
        f"Left: {min(chains, len(COLORS))} of the {chains} chains, with the lowest and the highest "
        "among them. Right: where each chain's draws rank among all. Chains that mix leave only "
        "pale noise; a streak is a chain that keeps to a region of its own."
    )
    return [Plate("traces", "Traces and ranks", caption, figure)]


def _quantiles(draws: Array) -> Array:
    """Ranks from 0 to 1. Ties share their middle rank."""
    _, level, counts = np.unique(draws.ravel(), return_inverse=True, return_counts=True)
    middles: Array = (np.cumsum(counts) - counts / 2) / draws.size
    return middles[level].reshape(draws.shape)


def _figures_of_merit(run: Record, name: str) -> str:
    marginal = run["summary"]["parameters"][name]
    rhat, ess = marginal["rhat"], marginal["ess_bulk"]
    return ", ".join(([f"R-hat {rhat:.3f}"] if rhat else []) + [f"ESS {abbreviated(ess or 0)}"])
