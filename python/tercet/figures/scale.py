"""How one parameter is laid along an axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .bundle import Array
from .style import literal, to_scale

TAIL = 5e-4  # The share of the draws that may lie beyond each end.
LARGEST = 1e300  # Chains that run off an improper posterior reach sizes whose differences overflow.


@dataclass(frozen=True)
class Scale:
    """Maps values to coordinates whose tick labels are short. The label says how."""

    name: str
    logarithmic: bool = False
    origin: float = 0
    exponent: int = 0
    low: float = 0  # The window, in coordinates.
    high: float = 1
    peak_width: float = 1 / 7  # The sd of the heaviest mode, as a share of the window.

    def __call__(self, values: Array | Sequence[float]) -> Array:
        numbers = np.clip(values, -LARGEST, LARGEST)
        if self.logarithmic:
            numbers = np.log10(np.where(numbers > 0, numbers, np.nan))
        return np.asarray((numbers - self.origin) / 10.0**self.exponent)

    @property
    def resolved(self) -> bool:
        """The window leaves that mode room for contours."""
        return self.peak_width > 1 / 50

    @property
    def limits(self) -> tuple[float, float]:
        margin = 0.04 * (self.high - self.low)
        return self.low - margin, self.high + margin

    @property
    def label(self) -> str:
        text = ("log₁₀ " if self.logarithmic else "") + literal(self.name, 18)
        if self.origin:
            width = (self.high - self.low) * 10.0**self.exponent
            text += f" {'−' if self.origin > 0 else '+'} {to_scale(abs(self.origin), width, 1)}"
        return text + (f"\nin units of 1e{self.exponent}" if self.exponent else "")


def choose_scale(
    name: str, samples: Sequence[Array], modes: Sequence[tuple[float, float]] = ()
) -> Scale:
    """A window on all of the samples, and on each mode, given by its centre and sd."""
    samples = [finite for sample in samples if (finite := sample[np.isfinite(sample)]).size]
    if not samples:
        return Scale(name)
    scale = Scale(name, logarithmic=all(_spans_decades(sample) for sample in samples))
    samples = [scale(sample) for sample in samples]
    ends = [end for sample in samples for end in _window(sample)]
    least, most = min(map(np.min, samples)), max(map(np.max, samples))
    for center, sd in modes:
        near = scale([center - 3 * sd, center, center + 3 * sd])
        ends.extend(np.clip(near[np.isfinite(near)], least, most))
    low, high = float(min(ends)), float(max(ends))
    if high - low <= 1e-14 * abs(low):
        half = abs(low) / 100 or 1
        low, high = low - half, high + half

    width = high - low
    if len(modes) > 1 and not scale.logarithmic and modes[0][1] > 0:
        scale = replace(scale, peak_width=min(scale.peak_width, modes[0][1] / width))
    far_from_zero = abs(low) > 300 * width
    origin = round((low + high) / 2, -math.floor(math.log10(width))) if far_from_zero else 0
    exponent = 0 if 2e-3 < width < 2e4 else math.floor(math.log10(width / 2))
    return replace(
        scale,
        origin=origin,
        exponent=exponent,
        low=(low - origin) / 10.0**exponent,
        high=(high - origin) / 10.0**exponent,
    )


def _window(sample: Array) -> tuple[float, float]:
    """Heavy tails are cut short, or they would leave no room for the bulk."""
    low, q05, q95, high = np.quantile(sample, [TAIL, 0.05, 0.95, 1 - TAIL])
    reach = 1.5 * (q95 - q05)
    return max(low, q05 - reach), min(high, q95 + reach)


def _spans_decades(sample: Array) -> bool:
    low, middle, high = np.quantile(sample.clip(-LARGEST, LARGEST), [0.01, 0.5, 0.99])
    return bool(sample.min() > 0 and high > 100 * low and high - middle > 12 * (middle - low))
