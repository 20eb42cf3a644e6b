"""Restores what a fitted shape has missed, from the broadest features to the finest.

A kernel compares the counts with what the density expects in the same cells (Hjort & Jones 1996),
so nothing leaks across an edge. The density follows only where they differ by more than chance,
as in the block thresholding of wavelets (Cai 1999). So a sharp ridge leaves the tails smooth.
"""

from functools import cache

import numpy as np

from .bundle import Array

# The kernel's sd, as a share of the grid's side.
BANDWIDTHS = 0.16 * 0.8 ** np.arange(14)
# Of the squared misfit over its variance, averaged over a neighbourhood. By chance that is 1.
THRESHOLD = 1.4
THRESHOLD_OF_A_CURVE = 2.8  # Its neighbourhoods hold fewer independent misfits.
NEIGHBOURHOOD = 3  # In kernel sds.


def smooth(density: Array, shares: Array, cover: Array, ess: float) -> Array:
    """The share of the draws that each cell would hold if all of it were allowed.

    It starts from the `density`. `cover` is the allowed part of each cell. All are [x, y], and for
    a curve y has one cell.
    """
    threshold = THRESHOLD if cover.shape[1] > 1 else THRESHOLD_OF_A_CURVE

    def blur(values: Array, sd: float) -> Array:
        return np.asarray(_kernel(cover.shape[0], sd) @ values @ _kernel(cover.shape[1], sd))

    for sd in BANDWIDTHS:
        seen, expected = blur(np.array([shares, density * cover]), sd)
        variance = blur(shares + density * cover, sd / np.sqrt(2)) / (2 * ess)
        # Where under one draw is at stake, neither says anything.
        misfits = (seen - expected) ** 2 / (variance + ess**-2)
        total, weight = blur(np.array([misfits * cover, cover]), NEIGHBOURHOOD * sd)
        # A finer kernel has more places at which to be fooled.
        excess = (total / weight / threshold / (BANDWIDTHS[0] / sd) ** 0.25 - 1).clip(0, 1)
        trust = excess**2 * (3 - 2 * excess)
        density = density * ((seen + 0.1 / ess) / (expected + 0.1 / ess)) ** trust
        density /= np.vdot(density, cover)
    return density


@cache
def _kernel(size: int, sd: float) -> Array:
    distances = np.subtract.outer(np.arange(size), np.arange(size)) / size
    return np.exp(-np.minimum(0.5 * (distances / sd) ** 2, 60))
