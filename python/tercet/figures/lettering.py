"""Ticks and texts that are measured before they are placed, so that none collide."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from .scale import Scale

TICK_POINTS = 9
TICK_HEIGHT = TICK_POINTS / 72
SLANT = 0.71  # The sine and cosine of 45°.


def inches_of(text: str, points: float) -> float:
    """The width of a line in the current style's font."""
    is_math = text.count("$") > text.count(r"\$")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        width, _, _ = text_to_path.get_text_width_height_descent(
            text, FontProperties(size=points), is_math
        )
    return float(width) / 72


def points_to_fit(text: str, points: float, inches: float) -> float:
    return points * min(1, inches / (inches_of(text, points) or inches))


@dataclass(frozen=True)
class Tick:
    place: float
    text: str
    position: float  # In inches, along the whole row of panels.
    width: float


def ticks_along(scales: Sequence[Scale], side: float, gap: float) -> list[list[Tick]]:
    """For each of a row of panels."""
    rows = []
    for panel, scale in enumerate(scales):
        low, high = scale.limits
        for most in range(4 + (side > 1.6) + (side > 3), 9):
            locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=scale.whole, min_n_ticks=1)
            places = [float(at) for at in locator.tick_values(low, high) if low <= at <= high]
            if len(places) > 2:
                break
        # A rounded tick is a multiple of their step, so this finds the step's last digit.
        decimals = next(
            (
                n
                for n in range(9)
                if all(abs(round(at, n) - at) < 1e-6 * (high - low) for at in places)
            ),
            9,
        )
        texts = [f"{round(at, decimals) + 0.0:.{decimals}f}".replace("-", "−") for at in places]
        start = panel * (side + gap)
        rows.append(
            [
                Tick(
                    at, text, start + side * (at - low) / (high - low), inches_of(text, TICK_POINTS)
                )
                for at, text in zip(places, texts, strict=True)
            ]
        )
    return rows


def fit_level(rows: list[list[Tick]]) -> bool:
    """Whether the labels within each panel can stand side by side."""
    return all(_room(*pair, None) > 0 for row in rows for pair in pairwise(row))


def parted(rows: list[list[Tick]], pitch: float | None) -> list[list[Tick]]:
    """Drops a panel's last tick if it would touch the next panel's first.

    Labels need `pitch` inches each or, if they are side by side, their own widths.
    """
    return [
        row[:-1] if row and after and _room(row[-1], after[0], pitch) < 0 else row
        for row, after in pairwise([*rows, []])
    ]


def _room(first: Tick, second: Tick, pitch: float | None) -> float:
    return second.position - first.position - (pitch or (first.width + second.width) / 2 + 0.07)
