"""The data of the models, the parameters that are scored, and their right answers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from options import ROOT

Array: TypeAlias = NDArray[np.float64]

# The family, rows, coefficients and zeros among them.
LINEAR = {
    "lm_c": ("conjugate", 1000, 16, 0),
    "lm_l": ("lasso", 1000, 100, 50),
    "lm_ni": ("flat", 30, 50, 0),
}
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
    arguments: tuple[str, ...] = ()  # Of tercet run, for a model that is built in.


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


def supernovae(name: str, data: Path) -> Problem:
    """The distances are a matrix times the integrand at 12 nodes, which is exact to 1e-8 mag."""
    table = np.loadtxt(ROOT / "problems/supernovae/reference.csv", delimiter=",", skiprows=1)
    z, mu, mu_err = table.T
    span = [0, np.log1p(z.max())]
    nodes = span[1] * (1 + np.polynomial.chebyshev.chebpts1(12)) / 2
    cardinals = [np.polynomial.Chebyshev.fit(nodes, unit, 11, span) for unit in np.eye(12)]
    integrals = np.array([each.integ(lbnd=0)(np.log1p(z)) for each in cardinals]).T
    weights = 299792.458 * (1 + z)[:, None] * integrals * np.exp(nodes)
    write(data, N=len(z), K=12, cubes=np.exp(3 * nodes), weights=weights, mu=mu, mu_err=mu_err)
    exact = json.loads((ROOT / "tests/data/exact.json").read_text())[name]["parameters"]
    means = Means(np.array([each["mean"] for each in exact.values()]), np.zeros(2))
    return Problem(name, data, list(exact), means, (name, "--sampler", "nuts"))


def linear(name: str, data: Path) -> Problem:
    family, rows, size, zeros = LINEAR[name]
    random = np.random.default_rng(1)
    x = np.column_stack([np.ones(rows), random.normal(size=(rows, size - 1))])
    y = x[:, : size - zeros] @ random.uniform(-7, 7, size - zeros) + random.normal(0, 5**0.5, rows)
    q, r = np.linalg.qr(x)
    z = q.T @ y
    write(
        data,
        n=rows,
        K=size,
        XX=x.T @ x,
        Xy=x.T @ y,
        yy=y @ y,
        M=len(r),
        R=r,
        z=z,
        rss=y @ y - z @ z,
    )
    matrix = data.with_suffix(".npy")
    np.save(matrix, np.column_stack([x, y]))
    parameters = [*indexed("beta", size), "sigma"] + ["lambda2"] * (family == "lasso")
    arguments = ("linear", "--family", family, "--no-intercept", "--response", str(size + 1))
    return Problem(name, data, parameters, None, (*arguments, "--data", str(matrix)))


def write(data: Path, **values: Any) -> None:
    data.write_text(json.dumps({key: np.asarray(value).tolist() for key, value in values.items()}))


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
    if name in ("lcdm", "wcdm"):
        return supernovae(name, data)
    if name in LINEAR:
        return linear(name, data)
    if name == "logistic":
        data.write_text(json.dumps(simulate_logistic(5000, 20)))
        return Problem(name, data, indexed("beta", 20), None)
    data.write_text(json.dumps(simulate_correlated_normal(500)))
    return Problem(name, data, indexed("x", 500), Means(np.zeros(500), np.zeros(500)))
