"""Data that a fitted model simulates."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array
from ._keywords import with_keywords

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Prediction:
    """What `Result.predict` returns. Print it for a table. `prediction["y"]` is `draws["y"]`.

    Attributes:
        draws: The simulated values of each response, by name, in the shape (chain, draw, row), or
            (chain, draw, row, column) for a matrix. The arrays are read-only.
        observed: The observed values, for those responses that the data have. NaN is missing.
        rows: For each response, the numbers of its rows in the data, from 1.
        parameters: The parameters at which each draw was made, by name, in the shape (chain, draw).
        notes: What you need to know in order to read the draws.
        is_prior: Whether the parameters came from the prior, and not from the posterior.
        is_new: Whether it is for new data, and not for the fitted ones.
    """

    def __init__(
        self,
        core: _core.Prediction,
        run: dict[str, Any],
        shapes: dict[str, tuple[int, ...]] | None = None,
    ) -> None:
        self._core, self._run = core, run
        self.is_prior, self.is_new = core.is_prior, core.is_new
        self.notes = [with_keywords(note) for note in core.notes()]
        self.parameters = dict(zip(core.names, np.moveaxis(core.points(), -1, 0), strict=True))
        self.draws: dict[str, Array] = {}
        self.observed: dict[str, Array] = {}
        self.rows: dict[str, list[int]] = {}
        values = core.values()
        for name, rows, width, _, observed, _ in core.responses():
            shape = shapes[name] if shapes else (len(rows), width) if width else (len(rows),)
            own, values = np.split(values, [len(rows) * max(width, 1)], axis=-1)
            self.draws[name], self.rows[name] = own.reshape(own.shape[:2] + shape), rows
            if observed.size:
                self.observed[name] = observed.reshape(shape)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `tercet predict --json` prints: each value's mean and interval, and the checks."""
        return dict(json.loads(self._core.json())) | {"notes": self.notes}

    def plot(self) -> "Figure":
        """A matplotlib figure of the draws, with any observed values beside them."""
        from .figures import draw_prediction

        return draw_prediction(self._run, self._for_figure())

    def _for_figure(self) -> dict[str, Any]:
        responses = [
            {"name": name, "size": len(rows) * max(width, 1), "is_whole": whole, "observed": seen}
            for name, rows, width, whole, _, seen in self._core.responses()
        ]
        values = self._core.values()
        return dict(is_prior=self.is_prior, notes=self.notes, responses=responses, values=values)

    def __getitem__(self, name: str) -> Array:
        return self.draws[name]

    def __repr__(self) -> str:
        return with_keywords(self._core.text()).rstrip()
