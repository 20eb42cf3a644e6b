"""The three reference problems, as a user would write them in NumPy or JAX."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROOT = Path(__file__).parents[2]
EXACT = json.loads((ROOT / "tests/data/exact.json").read_text())
TABLE = np.loadtxt(ROOT / "problems/supernovae/reference.csv", delimiter=",", skiprows=1)
Z, MU, MU_ERR = TABLE[np.argsort(TABLE[:, 0])].T
T, Y, Y_ERR = np.loadtxt(ROOT / "problems/sinusoid/reference.csv", delimiter=",", skiprows=1).T
MU_NORM, Y_NORM = (-np.log(np.sqrt(2 * np.pi) * errors).sum() for errors in (MU_ERR, Y_ERR))

# Two Gauss-Legendre nodes between each redshift and the next.
HALF_WIDTHS = np.diff(Z, prepend=0) / 2
NODES = 1 + Z - HALF_WIDTHS + np.outer([-1, 1], HALF_WIDTHS) / np.sqrt(3)
CUBES, LOGS = NODES**3, np.log(NODES)


def supernovae(name: str, points: Any, xp: Any) -> Any:
    matter, second = points[..., 0, None, None], points[..., 1, None, None]
    dark = 1 if name == "lcdm" else xp.exp(3 * (1 + second) * LOGS)
    hubble = second[..., 0] if name == "lcdm" else 70
    slopes = (1 / xp.sqrt(matter * CUBES + (1 - matter) * dark)).sum(axis=-2)
    distance = (1 + Z) * xp.cumsum(slopes * HALF_WIDTHS, axis=-1) * (299792.458 / hubble)
    residuals = (MU - 25 - 5 * xp.log10(distance)) / MU_ERR
    return MU_NORM - 0.5 * (residuals**2).sum(axis=-1)


def sinusoid(points: Any, xp: Any) -> Any:
    f, a, b = (points[..., i, None] for i in range(3))
    phase = 2 * np.pi * f * T
    residuals = (Y - a * xp.sin(phase) - b * xp.cos(phase)) / Y_ERR
    return Y_NORM - 0.5 * (residuals**2).sum(axis=-1)


@dataclass(frozen=True)
class Problem:
    name: str
    names: list[str]
    low: Array
    high: Array

    @property
    def dim(self) -> int:
        return len(self.names)

    @property
    def priors(self) -> dict[str, str]:
        bounds = zip(self.names, self.low, self.high, strict=True)
        return {name: f"uniform({low},{high})" for name, low, high in bounds}

    def transform(self, quantiles: Array) -> Array:
        return self.low + quantiles * (self.high - self.low)

    def log_likelihood(self, points: Any, xp: Any = np) -> Any:
        """Of one point or of many."""
        if self.name == "sinusoid":
            return sinusoid(points, xp)
        return supernovae(self.name, points, xp)

    def log_posterior(self, points: Array) -> Array:
        inside = ((self.low < points) & (points < self.high)).all(axis=-1)
        values = np.full(len(points), -np.inf)
        values[inside] = self.log_likelihood(points[inside])
        return values


PROBLEMS = {
    "lcdm": Problem("lcdm", ["Om", "H0"], np.array([0.05, 55]), np.array([0.6, 85])),
    "wcdm": Problem("wcdm", ["Om", "w"], np.array([0.05, -2.5]), np.array([0.6, -0.3])),
    "sinusoid": Problem("sinusoid", ["f", "a", "b"], np.array([0.05, -5, -5]), np.array([3, 5, 5])),
}
