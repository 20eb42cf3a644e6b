"""The data of the models, simulated or reduced. It needs only NumPy."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from options import ROOT

Array: TypeAlias = NDArray[np.float64]
Data: TypeAlias = dict[str, Any]


def table(path: str) -> Data:
    rows = np.genfromtxt(ROOT / path, delimiter=",", names=True)
    return {name: rows[name].copy() for name in rows.dtype.names or ()} | {"N": len(rows)}


def as_lists(data: Data) -> Data:
    return {key: np.asarray(value).tolist() for key, value in data.items()}


def simulate_logistic(rows: int, columns: int) -> Data:
    random = np.random.default_rng(1)
    predictors = random.normal(size=(rows, columns))
    beta = random.normal(0, 0.5, columns)
    y = random.random(rows) < 1 / (1 + np.exp(-predictors @ beta))
    return {"N": rows, "K": columns, "X": predictors, "y": y.astype(int)}


def simulate_correlated_normal(size: int) -> Data:
    # The closed form is exactly symmetric and leaves no round-off (or slow subnormals) in place of
    # the zeros. Every sampler still multiplies by the full matrix.
    rho = 0.9
    inverse = (1 + rho**2) * np.eye(size) - rho * (np.eye(size, k=1) + np.eye(size, k=-1))
    inverse[0, 0] = inverse[-1, -1] = 1
    sd = np.geomspace(0.1, 10, size)
    return {"K": size, "precision": inverse / (1 - rho**2) / np.outer(sd, sd)}


def simulate_linear(rows: int, size: int, zeros: int) -> Data:
    """The rows, their sufficient statistics and, for BUGS, their reduction to a triangle."""
    random = np.random.default_rng(1)
    x = np.column_stack([np.ones(rows), random.normal(size=(rows, size - 1))])
    y = x[:, : size - zeros] @ random.uniform(-7, 7, size - zeros) + random.normal(0, 5**0.5, rows)
    q, r = np.linalg.qr(x)
    z = q.T @ y
    statistics = {"n": rows, "K": size, "XX": x.T @ x, "Xy": x.T @ y, "yy": y @ y}
    return statistics | {"X": x, "y": y, "M": len(r), "R": r, "z": z, "rss": y @ y - z @ z}


def simulate_groups() -> Data:
    random = np.random.default_rng(1)
    group, x = random.integers(40, size=900), random.normal(size=900)
    y = random.normal(1, 0.8, 40)[group] - 0.6 * x + random.normal(0, 0.7, 900)
    return {"group": group, "x": x, "y": y}


def simulate_returns() -> Data:
    random = np.random.default_rng(6)
    return {"y": np.exp(np.cumsum(random.normal(0, 0.15, 200))) * random.normal(size=200)}


def supernovae(count: int) -> Data:
    """Chi-squared as |R ln(I / (x H0)) - q|^2 at `count` nodes: see distance_fit.hpp."""
    rows = table("problems/supernovae/reference.csv")
    x, error = np.log1p(rows["z"]), rows["mu_err"]
    span = [0, x.max()]
    nodes = span[1] * (1 + np.polynomial.chebyshev.chebpts1(count)) / 2
    cardinals = [np.polynomial.Chebyshev.fit(nodes, y, count - 1, span) for y in np.eye(count)]
    integrals = np.array([each.integ(lbnd=0)(nodes) for each in cardinals]).T
    basis, triangle = np.linalg.qr(np.array([each(x) / error for each in cardinals]).T)
    rest = (rows["mu"] - 25 - 5 * np.log10(299792.458 * (1 + rows["z"]) * x)) / error
    q = basis.T @ rest
    return {
        "K": count,
        "cubes": np.exp(3 * nodes),
        "integration": integrals * np.exp(nodes) / nodes[:, None],
        "R": 5 / np.log(10) * triangle,
        "q": q,
        "constant": -np.log(np.sqrt(2 * np.pi) * error).sum() - 0.5 * (rest @ rest - q @ q),
    }


def velocities(path: Path) -> Data:
    t, rv, rv_err, instrument = np.loadtxt(path, str, skiprows=1, usecols=range(4), unpack=True)
    columns = {"t": t.astype(float), "rv": rv.astype(float), "rv_err": rv_err.astype(float)}
    return columns | {"tel": 1 + np.unique(instrument, return_inverse=True)[1]}
