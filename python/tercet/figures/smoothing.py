"""Restores with a kernel what a fitted shape has missed (Hjort & Jones 1996).

The kernel compares the counts with what the shape expects in the same cells, so nothing leaks
across an edge. Held-out draws choose its width, and whether it is needed at all.
"""

import numpy as np

from .bundle import Array
from .shapes import LEAST_GAIN

# The kernel's sd, as a share of the grid's side.
BANDWIDTHS = 0.16 * 0.7 ** np.arange(10)


def smooth(start: Array, halves: Array, cover: Array, ess: float) -> Array:
    """The share of the counts that each cell would hold if all of it were allowed.

    `start` is the fitted shape, `halves` has the counts of two independent halves of the draws as
    [half, x, y], and `cover` is the allowed part of each cell. For a curve, y has one cell.
    """
    shares = halves.sum(axis=0) / halves.sum()
    if not halves.any(axis=(1, 2)).all():
        return start
    halves = halves / halves.sum(axis=(1, 2), keepdims=True)

    def score(estimates: Array) -> float:
        # The floor keeps a few stray draws from deciding the bandwidth.
        return float(np.sum(halves[::-1] * np.log(estimates + 1e-3 / cover.sum())) / 2)

    scores = [score(start)]
    for bandwidth in BANDWIDTHS:
        scores.append(score(_corrected(start, halves, cover, bandwidth)))
        if scores[-1] < max(scores) - 0.02 and scores[-1] < scores[-2]:
            break
    # The smoothest of those that are as good as the best, but for chance.
    choice = int(np.argmax(np.array(scores) >= max(scores) - LEAST_GAIN - 4 / ess))
    return _corrected(start, shares, cover, BANDWIDTHS[choice - 1]) if choice else start


def _corrected(start: Array, shares: Array, cover: Array, bandwidth: float) -> Array:
    """Multiplies by the local ratio of what was seen to what is expected."""
    across, up = (
        np.exp(-0.5 * (np.subtract.outer(*[np.arange(size)] * 2) / (size * bandwidth)) ** 2) + 1e-30
        for size in cover.shape
    )
    seen, density = across @ shares @ up, start
    for _ in range(3):  # Each round undoes some of the last one's blur.
        density = density * seen / (across @ (density * cover) @ up)
    return np.asarray(density / np.sum(density * cover, axis=(-2, -1), keepdims=True))
