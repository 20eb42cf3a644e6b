"""Lays out a corner plot: each parameter on the diagonal, and each pair below it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.style import context

from .estimates import estimate_of, subject_of
from .labels import Labels
from .lettering import (
    SLANT,
    TICK_HEIGHT,
    TICK_POINTS,
    fit_level,
    inches_of,
    parted,
    points_to_fit,
    ticks_along,
)
from .panels import DEEP, Layer, draw_marginal, draw_pair
from .sample import Sample, unrolled
from .scale import Scale, choose_scale
from .style import ALARM, EXACT, GREY, INK, NotebookFigure, percent

PAPER: dict[str, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "axes.linewidth": 0.7,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.labelsize": TICK_POINTS,
    "ytick.labelsize": TICK_POINTS,
    "legend.frameon": False,
}
SLANTED = {"rotation": 45, "rotation_mode": "anchor", "ha": "right", "va": "center"}
LABEL_POINTS = 12
TITLE_POINTS = 10
# In inches.
GAP = 0.07
LINE = 0.2
MARGIN = 0.08


def scales_of(
    samples: Sequence[Sample],
    names: Sequence[str],
    labels: Labels,
    truths: Mapping[str, float],
    limits: Mapping[str, tuple[float, float]],
) -> dict[str, Scale]:
    scales = {}
    for name in names:
        holders = [sample for sample in samples if name in sample.draws]
        values = [each[name] for it in holders for each in (it.draws, it.exact) if name in each]
        modes = [it.place(mode, name) for it in holders if len(it.modes) > 1 for mode in it.modes]
        marks = [_truth(samples, name, truths)] if name in truths else []
        scales[name] = choose_scale(name, values, modes, labels, marks, limits.get(name))
    return scales


def triangle(
    layers: Sequence[Layer],
    scales: Mapping[str, Scale],
    truths: Mapping[str, float],
    titles: bool = True,
) -> Figure:
    """Its axes are in the order of reading. Sizes are measured: a layout engine is slow."""
    with context(["default", PAPER]):
        count = len(scales)
        side = max(min(4.2 / count, 3.2), 1.2)
        samples = [layer.sample for layer in layers]
        marks = {name: _truth(samples, name, truths) for name in scales if name in truths}
        figure = NotebookFigure()
        names = list(scales)
        panels, headings = {}, []
        for row, y in enumerate(names):
            for column, x in enumerate(names[: row + 1]):
                axes = panels[row, column] = figure.add_axes((0, 0, 1, 1))
                if column == row:
                    estimates = _diagonal(axes, layers, x, scales[x])
                    if titles:
                        headings.append(_heading(axes, scales[x], estimates, side))
                else:
                    _below(axes, layers, (x, y), (scales[x], scales[y]))
                    if y in marks:
                        axes.axhline(scales[y]([marks[y]])[0], color=INK, lw=0.7, ls="--", zorder=5)
                    axes.set_ylim(scales[y].limits)
                if x in marks:
                    axes.axvline(scales[x]([marks[x]])[0], color=INK, lw=0.7, ls="--", zorder=5)
                axes.set_xlim(scales[x].limits)

        left, bottom, right = _letter(panels, list(scales.values()), side)
        span = count * (side + GAP) - GAP
        top = MARGIN + (LINE * headings[0] if headings else 0)
        # The legend takes the empty corner, and the figure grows if that is too small.
        legend_width, legend_height = _legend(figure, layers, bool(marks))
        rows = int((max(legend_height - top, 0) + LINE * max(headings, default=0)) / (side + GAP))
        taken = min(rows + 1, count) * (side + GAP)
        width = left + max(span + right, taken + legend_width if legend_width else 0)
        height = max(bottom + span + top, legend_height)
        figure.set_size_inches(width, height)
        for (row, column), axes in panels.items():
            corner = left + column * (side + GAP), bottom + (count - 1 - row) * (side + GAP)
            axes.set_position((corner[0] / width, corner[1] / height, side / width, side / height))
        return figure


def _truth(samples: Sequence[Sample], name: str, truths: Mapping[str, float]) -> float:
    first = next(sample for sample in samples if name in sample.draws)
    return float(unrolled(first.summary, name, np.array(truths[name])))


def _diagonal(
    axes: Axes, layers: Sequence[Layer], name: str, scale: Scale
) -> list[tuple[str, str]]:
    """Returns each run's estimate, with its colour."""
    estimates, hidden = [], 0.0
    for layer in layers:
        if (draws := layer.sample.draws.get(name)) is None:
            continue
        draw_marginal(axes, layer, name, scale, len(layers) == 1)
        if estimate := estimate_of(draws, scale, layer.curve(name, scale)):
            estimates.append((estimate, layer.color if len(layers) > 1 else INK))
        places = scale(draws)
        hidden = max(hidden, float(np.mean(np.isfinite(places) & ~scale.holds(places))))
    if hidden > 0.02 and not scale.view:
        note = f"{percent(hidden)} out\nof view"
        axes.text(0.97, 0.95, note, transform=axes.transAxes, ha="right", va="top", size=8, c=GREY)
    axes.set_ylim(0, max(1, axes.dataLim.y1) * 1.08)
    return estimates


def _below(
    axes: Axes, layers: Sequence[Layer], names: tuple[str, str], scales: tuple[Scale, Scale]
) -> None:
    def area(layer: Layer) -> float:
        quartiles = (np.quantile(layer.sample.draws[name], [0.25, 0.75]) for name in names)
        return float(np.prod([np.ptp(each) for each in quartiles]))

    holders = [layer for layer in layers if all(name in layer.sample.draws for name in names)]
    # The widest first, so that it hides no other.
    for layer in sorted(holders, key=area, reverse=True) if len(holders) > 1 else holders:
        draw_pair(axes, layer, names, scales)


def _heading(axes: Axes, scale: Scale, estimates: list[tuple[str, str]], side: float) -> int:
    """Writes the estimates above the panel. Returns the number of lines."""
    subject = subject_of(scale)
    lines = [(subject + text, color) for text, color in estimates]
    widest = max((inches_of(text, TITLE_POINTS) for text, _ in lines), default=np.inf)
    if widest > 1.15 * side:
        lines = [
            (subject, INK),
            *((text.replace("$=", "$").lstrip(": "), c) for text, c in estimates),
        ]
    points = min(points_to_fit(text, TITLE_POINTS, side) for text, _ in lines)
    for place, (text, color) in enumerate(reversed(lines)):
        rise = 0, 6 + 72 * LINE * place
        axes.annotate(
            text,
            (0.5, 1),
            rise,
            "axes fraction",
            "offset points",
            ha="center",
            size=points,
            c=color,
        )
    return len(lines)


def _letter(
    panels: Mapping[tuple[int, int], Axes], scales: list[Scale], side: float
) -> tuple[float, float, float]:
    """Sets ticks and labels. Returns the inches that they need at the left, bottom and right."""
    across = ticks_along(scales, side, GAP)
    is_level = fit_level(across)
    across = parted(across, None if is_level else 1.4 * TICK_HEIGHT / SLANT)
    up = parted(ticks_along(scales[:0:-1], side, GAP), 1.1 * TICK_HEIGHT)[::-1]
    slant: dict[str, Any] = {} if is_level else SLANTED
    widest = max((tick.width for row in across for tick in row), default=0)
    under = 0.08 + (TICK_HEIGHT if is_level else SLANT * (widest + TICK_HEIGHT / 2))
    beside = 0.1 + max((tick.width for row in up for tick in row), default=0)
    for (row, column), axes in panels.items():
        axes.tick_params(length=3, width=0.6, labelbottom=False, labelleft=False)
        axes.set_xticks([tick.place for tick in across[column]])
        axes.set_yticks([tick.place for tick in up[row - 1]] if column < row else [])
        if row == len(scales) - 1:
            axes.tick_params("x", labelbottom=True, pad=3.5 if is_level else 5)
            axes.set_xticklabels([tick.text for tick in across[column]], **slant)
            label = scales[column].label
            axes.set_xlabel(label, size=points_to_fit(label, LABEL_POINTS, side), va="baseline")
            axes.xaxis.set_label_coords(0.5, -(under + 0.16) / side)
        if column == 0 < row:
            axes.tick_params(labelleft=True)
            axes.set_yticklabels([tick.text for tick in up[row - 1]])
            label = scales[row].label
            axes.set_ylabel(label, size=points_to_fit(label, LABEL_POINTS, side), va="baseline")
            axes.yaxis.set_label_coords(-(beside + 0.07) / side, 0.5)
    overhang = max(MARGIN, widest / 2 + 0.02)
    return (
        beside + LINE + MARGIN if up else overhang + (not is_level) * widest / 4,
        under + LINE + MARGIN,
        overhang,
    )


def _legend(figure: Figure, layers: Sequence[Layer], has_truths: bool) -> tuple[float, float]:
    """Returns its width and height in inches."""
    entries: list[tuple[Artist, str]] = []
    for layer in layers:
        is_unreliable = layer.sample.summary["verdict"] != "ok"
        if text := ", ".join(filter(None, [layer.legend, "UNRELIABLE RUN" * is_unreliable])):
            fill = layer.fill(DEEP)
            entries.append((Patch(fc=fill, ec=layer.color, ls=layer.dashes), text))
        if layer.sample.exact:
            entries.append((Line2D([], [], color=EXACT, ls="--"), "exact"))
        if count := layer.sample.diverging.size:
            entries.append((Line2D([], [], color=ALARM, marker=".", ls=""), f"{count:,} divergent"))
    if not entries:
        return 0, 0
    if has_truths:
        entries.append((Line2D([], [], color=INK, lw=0.7, ls="--"), "true value"))
    handles, texts = zip(*entries, strict=True)
    # Matplotlib would leave out an entry that begins with an underscore.
    legend = figure.legend(handles, ["-"] * len(texts), loc="upper right", fontsize=LABEL_POINTS)
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set(text=text, color=ALARM if "UNRELIABLE" in text else INK)
    return 0.8 + max(inches_of(text, LABEL_POINTS) for text in texts), 0.15 + 0.25 * len(texts)
