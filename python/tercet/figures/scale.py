"""How one parameter is laid along an axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .bundle import Array
from .labels import Labels, label_of

TAIL = 5e-4  # The share of the draws that may lie beyond each end.
LARGEST = 1e300  # Chains that run off an improper posterior reach sizes whose differences overflow.
MOST_DIGITS = 6  # Of a tick's label.
MOST_BARS = 40


@dataclass(frozen=True)
class Scale:
    """Maps values to coordinates whose tick labels are short. The label says how."""

    text: str  # The parameter's label or name, for matplotlib.
    logarithmic: bool = False
    whole: bool = False  # It takes a few whole numbers, which are their own coordinates.
    origin: float = 0
    exponent: int = 0
    low: float = 0  # The window, in coordinates.
    high: float = 1
    margins: tuple[float, float] = (0.04, 0.04)  # Beyond the window, as shares of it.
    view: tuple[float, float] | None = None  # The ends of the axis, if the user gave them.
    peak_width: float = 1 / 7  # The sd of the heaviest mode, as a share of the window.

    def __call__(self, values: Array | Sequence[float]) -> Array:
        numbers = np.clip(values, -LARGEST, LARGEST)
        if self.logarithmic:
            numbers = np.log10(np.where(numbers > 0, numbers, np.nan))
        return np.asarray((numbers - self.origin) / 10.0**self.exponent)

    def holds(self, places: Array) -> np.ndarray:
        """Which of the coordinates lie in the window or its margins."""
        low, high = self._with_margins()
        return (places >= low) & (places <= high)

    @property
    def resolved(self) -> bool:
        """The window leaves that mode room for contours."""
        return self.whole or self.peak_width > 1 / 70

    @property
    def limits(self) -> tuple[float, float]:
        return self.view or self._with_margins()

    def _with_margins(self) -> tuple[float, float]:
        width = self.high - self.low
        return self.low - self.margins[0] * width, self.high + self.margins[1] * width

    @property
    def label(self) -> str:
        """Such as 10^5 (t - 2460000.5)."""
        text = (r"$\log_{10}\,$" if self.logarithmic else "") + self.text
        if self.origin:
            digits, _, power = f"{abs(self.origin):.15g}".partition("e")
            text += f" {'−' if self.origin > 0 else '+'} {digits}"
            text += rf"$\times10^{{{int(power)}}}$" if power else ""
        if self.exponent:
            text = rf"$10^{{{-self.exponent}}}\,$" + (f"({text})" if self.origin else text)
        return text


def choose_scale(
    name: str,
    samples: Sequence[Array],
    modes: Sequence[tuple[float, float]] = (),
    labels: Labels | None = None,
    marks: Sequence[float] = (),
    limits: tuple[float, float] | None = None,
) -> Scale:
    """A window on all of the samples, the marks, and each mode, given by its centre and sd.

    `limits` crop or widen the axis, and leave the window as it is.
    """
    scale = Scale(label_of(name, labels, 18))
    samples = [finite for sample in samples if (finite := sample[np.isfinite(sample)]).size]
    if not samples:
        return scale
    whole = all(map(are_whole, samples))
    if all(map(_spans_decades, samples)) and min([1, *marks, *(limits or ())]) > 0:
        scale = replace(scale, logarithmic=not whole)
    samples = [scale(sample) for sample in samples]
    ends = [end for sample in samples for end in _window(sample)] + list(scale(marks))
    least, most = min(map(np.min, samples)), max(map(np.max, samples))
    for center, sd in modes:
        near = scale([center - 3 * sd, center, center + 3 * sd])
        ends.extend(np.clip(near[np.isfinite(near)], least, most))
    low, high = float(min(ends)), float(max(ends))
    if whole and high - low < MOST_BARS:
        low, high = math.floor(low) - 0.5, math.ceil(high) + 0.5
        return replace(scale, whole=True, low=low, high=high, view=limits)
    if high - low <= 1e-14 * abs(low):
        half = abs(low) / 100 or 1
        low, high = low - half, high + half

    width = high - low
    if len(modes) > 1 and not scale.logarithmic and modes[0][1] > 0:
        scale = replace(scale, peak_width=min(scale.peak_width, modes[0][1] / width))
    origin, exponent = _short_ticks(*(scale(limits) if limits else (low, high)))
    scale = replace(
        scale,
        origin=origin,
        exponent=exponent,
        low=(low - origin) / 10.0**exponent,
        high=(high - origin) / 10.0**exponent,
        margins=_margins(samples, low, high) if scale.resolved else scale.margins,
    )
    return replace(scale, view=tuple(scale(limits))) if limits else scale


def are_whole(values: Array) -> bool:
    """Very large doubles are whole by accident."""
    return bool(np.all(values == np.round(values)) and np.all(abs(values) < 1e6))


def _short_ticks(low: float, high: float) -> tuple[float, int]:
    """The simplest origin and power of ten with which a tick has few enough digits."""
    step = math.floor(math.log10((high - low) / 3))  # The place of a tick's last digit.
    size = max(abs(low), abs(high))
    lead = math.floor(math.log10(size))

    def is_short(largest: float) -> bool:
        return max(math.floor(math.log10(largest)), 0) + 1 - min(step, 0) <= MOST_DIGITS

    if is_short(size):
        return 0, 0
    if lead - step < MOST_DIGITS - 1:
        return 0, lead
    for place in range(lead, step + 1, -1):
        origin = round(math.trunc(low / 10.0**place) * 10.0**place, -place)
        if abs(high - origin) < 10.0 ** (step + MOST_DIGITS) and is_short(abs(high - origin)):
            return origin, 0
    return round((low + high) / 2, -step - 1), step


def _margins(samples: Sequence[Array], low: float, high: float) -> tuple[float, float]:
    """An axis ends where an edge cuts the draws off, with just room for a tick there."""

    def margin(distances: list[Array]) -> float:
        near = max(np.mean(each < 0.02 * (high - low)) for each in distances)
        is_cut = near > 0.006 and min(map(np.min, distances)) > -0.003 * (high - low)
        return 0.005 if is_cut else 0.04

    return margin([each - low for each in samples]), margin([high - each for each in samples])


def _window(sample: Array) -> tuple[float, float]:
    """Heavy tails are cut short, or they would leave no room for the bulk."""
    low, q05, q95, high = np.quantile(sample, [TAIL, 0.05, 0.95, 1 - TAIL])
    reach = 1.5 * (q95 - q05)
    return max(low, q05 - reach), min(high, q95 + reach)


def _spans_decades(sample: Array) -> bool:
    low, middle, high = np.quantile(sample.clip(-LARGEST, LARGEST), [0.01, 0.5, 0.99])
    return bool(sample.min() > 0 and high > 100 * low and high - middle > 12 * (middle - low))
