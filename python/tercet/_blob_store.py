"""The blobs of recent calls, so that a slow function need not run again for them."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array

MOST_BYTES = 1 << 27
# Of the draws' spread. A sampler may round a draw otherwise than the point that it evaluated.
SAME_POINT = 1e-10


class BlobStore:
    def __init__(self) -> None:
        self._batches: deque[Array] = deque()  # Each row is a point and then its blobs.
        self._bytes = 0

    def add(self, points: Array, blobs: Array) -> None:
        self._batches.append(np.hstack([points, blobs]))
        self._bytes += self._batches[-1].nbytes
        while self._bytes > MOST_BYTES:
            self._bytes -= self._batches.popleft().nbytes

    def at(self, points: Array, compute: Callable[[Array], Array]) -> Array:
        """`compute` gets each point that is not known, once."""
        known, blobs = self._look_up(points)
        new, places = np.unique(points[~known], axis=0, return_inverse=True)
        computed = compute(new)
        self.add(new, computed)
        rows = np.empty((len(points), computed.shape[1]))
        rows[~known] = computed[places.ravel()]
        if known.any():
            rows[known] = blobs[known]
        return rows

    def _look_up(self, points: Array) -> tuple[NDArray[np.bool_], Array]:
        """Whether each is known, and the blobs of the stored point that is next to it on a line."""
        size = points.shape[1]
        if self._bytes == 0:
            return np.zeros(len(points), bool), points
        stored = np.vstack(self._batches)
        middle = np.median(points, axis=0)
        spread = np.median(np.abs(points - middle), axis=0)
        # With irrational steps, the nodes of a grid do not share a place on the line.
        line = np.sqrt(np.arange(size) + np.pi) / np.where(spread > 0, spread, 1)
        places = (stored[:, :size] - middle) @ line
        order = np.argsort(places)
        halfway = (places[order[1:]] + places[order[:-1]]) / 2
        nearest = stored[order[np.searchsorted(halfway, (points - middle) @ line)]]
        allowed = SAME_POINT * spread + np.spacing(np.abs(points))
        return (np.abs(nearest[:, :size] - points) <= allowed).all(axis=1), nearest[:, size:]
