"""A nested run, from the whole prior at the left to the peak at the right."""

import numpy as np

from .bundle import Record
from .style import (
    DRAWS,
    DRAWS_PALE,
    EXACT,
    Plate,
    Source,
    label_logarithmic,
    to_scale,
    with_error,
)


def nested_plates(run: Record, source: Source) -> list[Plate]:
    if not (dead := run["dead_points"]):
        return []
    summary = run["summary"]
    depth, weights = -dead["log_volume"], dead["weight"]
    figure = source.figure("The nested run", 7, 6)
    live, like, mass, evidence = figure.subplots(4, sharex=True, height_ratios=[2, 3, 3, 3])

    live.plot(depth, dead["live_points"], color=DRAWS, linewidth=1)
    live.set(yscale="log", ylabel="live points")
    live.set_ylim(dead["live_points"].max() / 2000, 2 * dead["live_points"].max())
    label_logarithmic(live.yaxis)

    like.plot(depth, np.exp(dead["log_like"] - dead["log_like"].max()), color=DRAWS)
    like.set_ylabel("likelihood,\nover its highest")

    density, edges = np.histogram(depth, 70, (0, depth[-1]), weights=weights, density=True)
    mass.stairs(density, edges, fill=True, color=DRAWS_PALE)
    mass.stairs(density, edges, color=DRAWS)
    mass.set_ylabel("posterior mass\nper unit of ln X")

    label = f"dead points: ln Z = {with_error(dead['log_z'], dead['log_z_err'])}"
    evidence.plot(depth, np.cumsum(weights), color=DRAWS, label=label)
    if summary["log_z"] is not None:
        label = f"reported: ln Z = {with_error(summary['log_z'], summary['log_z_err'])}"
        evidence.plot([], [], " ", label=label)
    if run["exact_log_z"] is not None:
        share = np.exp(min(run["exact_log_z"] - dead["log_z"], 10))
        label = f"exact: ln Z = {to_scale(run['exact_log_z'], 1e-3)}"
        evidence.axhline(share, color=EXACT, linewidth=1.1, label=label)
    evidence.set(ylabel="share of Z so far", xlim=(0, depth[-1]))
    evidence.set_xlabel("−ln X, where X is the share of the prior that is left")
    evidence.legend(
        loc="lower right" if np.average(depth, weights=weights) < depth[-1] / 2 else "center left"
    )
    figure.align_ylabels()
    caption = (
        "A complete run has passed the peak of the posterior mass, and its evidence has levelled "
        "off. Where the run went on to draw afresh by importance, the reported ln Z comes from "
        "those draws, and is more precise than that of the dead points."
    )
    return [Plate("nested", "The nested run", caption, figure)]
