"""The data of the five models, the parameters that are scored, and their right answers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

POSTERIORDB = {
    "eight_schools": "eight_schools-eight_schools_noncentered",
    "kidiq": "kidiq-kidscore_momiq",
    "garch": "garch-garch11",
}


@dataclass(frozen=True)
class Means:
    value: Array
    error: Array

    def distance(self, other: "Means") -> float:
        """The largest difference over the parameters, in standard errors."""
        return float(np.max(np.abs(self.value - other.value) / np.hypot(self.error, other.error)))


@dataclass(frozen=True)
class Problem:
    name: str
    data: Path
    parameters: list[str]
    reference: Means | None


def indexed(name: str, count: int) -> list[str]:
    return [f"{name}[{i + 1}]" for i in range(count)]


def simulate_logistic(rows: int, columns: int) -> dict[str, Any]:
    random = np.random.default_rng(1)
    predictors = random.normal(size=(rows, columns))
    beta = random.normal(0, 0.5, columns)
    y = random.random(rows) < 1 / (1 + np.exp(-predictors @ beta))
    return {"X": predictors.tolist(), "y": y.astype(int).tolist()}


def simulate_correlated_normal(size: int) -> dict[str, Any]:
    # The closed form is exactly symmetric and leaves no round-off (or slow subnormals) in place of
    # the zeros. Every sampler still multiplies by the full matrix.
    rho = 0.9
    inverse = (1 + rho**2) * np.eye(size) - rho * (np.eye(size, k=1) + np.eye(size, k=-1))
    inverse[0, 0] = inverse[-1, -1] = 1
    sd = np.geomspace(0.1, 10, size)
    return {"precision": (inverse / (1 - rho**2) / np.outer(sd, sd)).tolist()}


def load(name: str, data_folder: Path, work: Path) -> Problem:
    """Raises FileNotFoundError if the model needs a file that `data_folder` lacks."""
    if name in POSTERIORDB:
        folder = data_folder / "posteriordb"
        data = (folder / f"{name}.json").resolve(strict=True)
        summary = json.loads((folder / f"{POSTERIORDB[name]}.reference.json").read_text())
        rows = summary["parameters"]
        mean, sd = (np.array([row[key] for row in rows.values()]) for key in ("mean", "sd"))
        # posteriordb thins its reference draws until they are close to independent.
        return Problem(name, data, list(rows), Means(mean, sd / np.sqrt(summary["draws"])))

    data = work / "data" / f"{name}.json"
    data.parent.mkdir(parents=True, exist_ok=True)
    if name == "logistic":
        data.write_text(json.dumps(simulate_logistic(5000, 20)))
        return Problem(name, data, indexed("beta", 20), None)
    data.write_text(json.dumps(simulate_correlated_normal(500)))
    return Problem(name, data, indexed("x", 500), Means(np.zeros(500), np.zeros(500)))
