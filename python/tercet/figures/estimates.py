"""What a corner plot says of a parameter: its median with 16 and 84% points, or a limit."""

import math
from dataclasses import replace

import numpy as np

from .bundle import Array
from .density import Curve
from .scale import Scale, are_whole
from .style import percent

CENTRAL, UPPER_LIMIT, LOWER_LIMIT = (0.16, 0.84), (0.0, 0.95), (0.05, 1.0)


def quoted_shares(curve: Curve | None, scale: Scale) -> tuple[float, float]:
    """The ends of the quoted interval. It is a limit if the peak cannot be told from an edge."""
    if curve is not None and not scale.logarithmic:
        first, last = curve[1][[0, -1]] / curve[1].max()
        if max(first, last) > 0.8 and min(first, last) < 0.1:
            return UPPER_LIMIT if first > last else LOWER_LIMIT
    return CENTRAL


def subject_of(scale: Scale) -> str:
    """What the estimate is of: the parameter, less the origin of its axis."""
    return scale.text if scale.logarithmic else replace(scale, exponent=0).label


def estimate_of(draws: Array, scale: Scale, curve: Curve | None) -> str:
    """Text for matplotlib that follows the subject."""
    if lost := np.count_nonzero(~np.isfinite(draws)):
        return f": {percent(lost / len(draws))} not finite"
    if not scale.resolved:
        return ""
    is_whole = are_whole(draws)
    # The nearest draws, as in a table, so that the two agree to the last digit.
    levels = np.array([LOWER_LIMIT[0], CENTRAL[0], 0.5, CENTRAL[1], UPPER_LIMIT[1]])
    points = np.sort(draws)[(levels * (len(draws) - 1) + 0.5).astype(int)]
    points = points - (0 if scale.logarithmic else scale.origin)
    lowest, low, median, high, highest = map(float, points)
    above, below = high - median, median - low
    if not math.isfinite(above + below):
        return ""
    size = max(abs(median), above, below)
    power = math.floor(math.log10(size)) if size and not 1e-3 <= size < 1e8 else 0
    times = rf"\times10^{{{power}}}" if power else ""
    # Two digits of the smaller error, or six of a value that has none.
    error = min(above, below) or max(above, below) or size / 1e4 or 1
    first_place = int(f"{error:.1e}".partition("e")[2])  # Once rounded: that of 0.0996 is -1.
    decimals = 0 if is_whole else 1 - first_place + power

    def digits(value: float) -> str:
        return f"{round(value / 10.0**power, decimals) + 0.0:.{max(decimals, 0)}f}"

    if (shares := quoted_shares(curve, scale)) != CENTRAL:
        limit = f"<{digits(highest)}" if shares == UPPER_LIMIT else f">{digits(lowest)}"
        return f"${limit}{times}$ (95%)"
    text = digits(median)
    if digits(above) != digits(below):
        text += f"^{{+{digits(above)}}}_{{-{digits(below)}}}"
    elif above:
        text += rf"\pm{digits(above)}"
    return f"$=({text}){times}$" if power and high > low else f"$={text}{times}$"
