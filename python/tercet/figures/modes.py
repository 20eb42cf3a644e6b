"""The weight of each mode, beside the exact one."""

import numpy as np

from .bundle import Record
from .labels import Labels, label_of
from .style import (
    DRAWS,
    EXACT,
    Plate,
    Source,
    legend_below,
    number_rows,
    percent,
    to_scale,
)

MOST_MODES = 20
LIGHTEST_MISSED = 1e-3


def mode_plates(run: Record, source: Source) -> list[Plate]:
    summary = run["summary"]
    modes: list[Record] = [{**mode, "exact": None} for mode in summary["modes"]]
    for exact in run["exact_modes"]:
        if (found := exact["found_as"]) is not None:
            modes[found]["exact"] = (modes[found]["exact"] or 0) + exact["weight"]
        elif exact["weight"] >= LIGHTEST_MISSED:
            modes.append({**exact, "weight": 0, "weight_err": 0, "exact": exact["weight"]})
    if len(modes) < 2:
        return []
    count = len(modes)
    modes = sorted(modes, key=lambda mode: -max(mode["weight"], mode["exact"] or 0))[:MOST_MODES]
    names = telling_names(modes, list(modes[0]["center"]))

    figure = source.figure("Mode weights", 7, 1.1 + 0.3 * len(modes))
    axes = figure.subplots()
    rows = np.arange(len(modes))
    weights = np.array([mode["weight"] for mode in modes])
    errors = [mode["weight_err"] or 0 for mode in modes]
    axes.barh(rows, weights, 0.6, xerr=errors, color=DRAWS, ecolor="black", label="draws")
    exact = np.array([mode["exact"] for mode in modes], dtype=float)
    if run["exact_modes"]:
        axes.plot(exact, rows, "|", color=EXACT, markersize=16, markeredgewidth=2, label="exact")
        legend_below(figure, axes.get_legend_handles_labels()[0])
    axes.set_yticks(rows, [mode_label(mode, names, source.labels) for mode in modes])
    axes.set(ylim=(len(modes) - 0.5, -0.5), xlabel="weight")
    axes.set_xlim(left=0)
    number_rows(axes, [_weights_in_words(mode, bool(run["exact_modes"])) for mode in modes])

    caption = "Each mode is named by its centre. Black lines are one standard error."
    if count > len(modes):
        caption += f" These are the {len(modes)} heaviest of {count}."
    if (between := summary["weight_between_modes"] or 0) >= LIGHTEST_MISSED:
        caption += f" {percent(between)} of the weight lies between the modes."
    return [Plate("modes", "Mode weights", caption, figure)]


def telling_names(modes: list[Record], names: list[str]) -> list[str]:
    """The one or two parameters that best tell the modes apart."""

    def column(key: str, name: str) -> np.ndarray:
        return np.array([mode[key][name] for mode in modes], dtype=float)

    def pairs_apart(name: str) -> np.ndarray:
        center, sd = column("center", name), column("sd", name)
        return np.asarray(abs(center - center[:, None]) > 2 * (sd + sd[:, None]))

    first = max(names, key=lambda name: pairs_apart(name).sum())
    left = ~pairs_apart(first)
    second = max(names, key=lambda name: (pairs_apart(name) & left).sum())
    return [first, second] if (pairs_apart(second) & left).any() else [first]


def mode_label(mode: Record, names: list[str], labels: Labels) -> str:
    centers = (to_scale(mode["center"][name], mode["sd"][name], 1) for name in names)
    return ", ".join(
        f"{label_of(name, labels)} = {at}" for name, at in zip(names, centers, strict=True)
    )


def _weights_in_words(mode: Record, has_exact: bool) -> str:
    text = percent(mode["weight"]) if mode["weight"] else "missed"
    if not has_exact:
        return text
    return (
        f"{text} (exact {percent(mode['exact'])})" if mode["exact"] else f"{text} (no exact mode)"
    )
