"""The draws of one run, as a corner plot takes them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from .bundle import Array, Record
from .scale import are_whole

LIGHTEST_MODE = 1e-3
FEWEST_EXACT = 5000


@dataclass(frozen=True)
class Sample:
    summary: Record
    draws: Mapping[str, Array]
    ess: Mapping[str, float]
    modes: list[Record]  # The heaviest first.
    exact: Mapping[str, Array] = field(default_factory=dict)  # Draws by the grid.
    diverging: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # Their rows.

    @staticmethod
    def of(summary: Record, draws: Mapping[str, Array]) -> "Sample":
        return Sample(
            summary,
            {name: unrolled(summary, name, values.ravel()) for name, values in draws.items()},
            {name: _ess(summary["parameters"][name], values) for name, values in draws.items()},
            [mode for mode in summary["modes"] if is_visible(mode)],
        )

    @property
    def size(self) -> int:
        return len(next(iter(self.draws.values())))

    def place(self, mode: Record, name: str) -> tuple[float, float]:
        """The mode's centre and sd, on the turn where the draws lie if they are periodic."""
        center, sd = mode["center"].get(name), mode["sd"].get(name)
        if center is None or sd is None:
            return np.nan, np.inf
        return float(unrolled(self.summary, name, np.array(center))), sd

    def in_mode(self, mode: Record) -> "Sample":
        """The draws within 5 sd of its centre."""

        def near(columns: Mapping[str, Array]) -> np.ndarray:
            places = {name: self.place(mode, name) for name in columns}
            far = [abs(columns[name] - at) > 5 * sd for name, (at, sd) in places.items()]
            return np.flatnonzero(~np.any(far, axis=0))

        rows, exact_rows = near(self.draws), near(self.exact)
        has_exact = exact_rows.size >= FEWEST_EXACT
        return replace(
            self,
            draws={name: values[rows] for name, values in self.draws.items()},
            ess={name: ess * rows.size / self.size for name, ess in self.ess.items()},
            modes=[],
            exact={name: values[exact_rows] for name, values in self.exact.items() if has_exact},
            diverging=np.flatnonzero(np.isin(rows, self.diverging)),
        )


def _ess(marginal: Record, values: Array) -> float:
    """The copies that resampling makes add noise, which the summary's ESS leaves out."""
    _, copies = np.unique(values, return_counts=True)
    distinct = values.size if are_whole(values) else values.size**2 / np.sum(copies**2)
    return float(min(distinct, *(marginal.get(key) or np.inf for key in ("ess_bulk", "ess_tail"))))


def is_visible(mode: Record) -> bool:
    return bool(mode["weight"] >= LIGHTEST_MODE) and mode.get("center") is not None


def unrolled(summary: Record, name: str, values: Array) -> Array:
    """Values of a periodic parameter are taken to the turn around its mean in this summary."""
    ends = re.fullmatch(r"periodic\((.*),(.*)\)", summary["priors"].get(name, ""))
    if not ends:
        return values
    period = float(ends[2]) - float(ends[1])
    turns: Array = np.round((values - summary["parameters"][name]["mean"]) / period)
    return values - period * turns
