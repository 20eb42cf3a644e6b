"""What all figures share: colours, headings, and how names and numbers are written."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .bundle import Array

# Told apart with the common kinds of colour blindness too.
DRAWS = "#1f6cb0"
DRAWS_PALE = "#c3dbf0"
DRAWS_MID = "#74a9d8"
EXACT = "#e06c00"
ALARM = "#c0143c"
INK = "#222222"
GREY = "#777777"

STYLE: dict[str, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}
HEADING_INCHES = 0.55
DOTS_PER_INCH = 150


def png_of(figure: Figure, dots_per_inch: int = DOTS_PER_INCH) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        # Such a letter shows as a box in the figure, and properly in the table.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png", dpi=dots_per_inch)
    return image.getvalue()


class NotebookFigure(Figure):
    """A notebook shows a plain figure only once pyplot has drawn one."""

    def _repr_png_(self) -> bytes:
        return png_of(self, 100)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        # TrueType, since many journals refuse matplotlib's usual Type 3 fonts.
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)


@dataclass(frozen=True)
class Plate:
    """A figure, and what a reader needs to know about it."""

    name: str
    title: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Source:
    """Where a figure comes from. It heads all but corner plots, which go into papers."""

    text: str
    unreliable: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)

    def figure(self, title: str, width: float, height: float, *, managed: bool = True) -> Figure:
        """An empty figure under a heading. A managed one lays out its own axes."""
        height += HEADING_INCHES
        figure = NotebookFigure(figsize=(width, height))
        if managed:
            figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - HEADING_INCHES / height))
        left = 0.1 / width
        figure.text(left, 1 - 0.22 / height, title, size=11, weight="bold", color=INK)
        figure.text(
            left,
            1 - 0.41 / height,
            ("UNRELIABLE RUN: " if self.unreliable else "") + literal(self.text, int(14 * width)),
            size=8.5,
            color=ALARM if self.unreliable else GREY,
        )
        return figure


def literal(text: str, longest: int = 24) -> str:
    """A user's text for matplotlib, which would read what lies between dollars as mathematics."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(text) > longest:
        text = text[: longest // 2] + "…" + text[1 - longest // 2 :]
    return text.replace("$", r"\$")


def to_scale(value: float | None, scale: float | None, digits: int = 2) -> str:
    """The value, as precisely as this many digits of the scale."""
    if value is None:
        return "–"
    if not scale:
        return f"{value:.6g}".replace("-", "−")
    places = digits - 1 - math.floor(math.log10(scale))
    size = max(abs(value), scale)
    if 1e-4 <= size < 1e8:
        text = f"{round(value, places) + 0.0:.{max(places, 0)}f}"
    else:
        text = f"{value:.{min(16, max(0, places + math.floor(math.log10(size))))}e}"
    return text.replace("-", "−")


def with_error(value: float | None, error: float | None) -> str:
    return to_scale(value, error) + (f" ± {to_scale(error, error)}" if error else "")


def percent(share: float) -> str:
    if share >= 0.00995 or share == 0:
        return f"{100 * share:.1f}%"
    return f"{100 * share:#.2g}%" if share >= 1e-6 else "<0.0001%"


def label_logarithmic(axis: Axis) -> None:
    """Plain numbers on a logarithmic axis that has its limits."""
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=12))
    axis.set_major_formatter(FuncFormatter(lambda value, _: abbreviated(value)))
    axis.set_minor_formatter(NullFormatter())


def abbreviated(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{letter}"
    return f"{value:.3g}"


def spread(count: int, most: int) -> list[int]:
    """At most this many indices below the count, evenly from the first to the last."""
    return [int(index) for index in np.linspace(0, count - 1, min(most, count))]


def thinned(values: Array, most: int) -> Array:
    """Those of the values, or of the rows."""
    return values[spread(len(values), most)]


def legend_below(figure: Figure, handles: Sequence[Artist]) -> None:
    """In a row of its own, under the axes of a managed figure."""
    height = figure.get_figheight()
    top = 1 - HEADING_INCHES / height
    figure.set_layout_engine("constrained", rect=(0, 0.3 / height, 1, top - 0.3 / height))
    figure.legend(handles=handles, loc="lower center", ncols=len(handles))


def number_rows(axes: Axes, texts: list[str]) -> None:
    """Writes a text at the right of each row."""
    column = axes.secondary_yaxis("right")
    column.set_yticks(range(len(texts)), texts)
    column.tick_params(length=0, labelcolor=GREY)
    column.spines["right"].set_visible(False)
