"""The models and data on which a GPU is timed."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from data_sets import as_lists, simulate_correlated_normal, simulate_logistic


def simulate_schools() -> dict[str, Any]:
    """As in the eight schools, the errors are far larger than the differences between groups."""
    random = np.random.default_rng(1)
    sigma = random.uniform(9, 18, 8)
    return {"J": 8, "y": random.normal(8, sigma), "sigma": sigma}


# The example that holds each model, and its data.
HEADERS: dict[str, tuple[str, Callable[[], dict[str, Any]]]] = {
    "10-d normal": ("correlated_normal", lambda: {"K": 10, "precision": np.eye(10)}),
    "Eight schools, simulated": ("eight_schools", simulate_schools),
    "Logistic, 5,000 x 20": ("logistic", lambda: simulate_logistic(5000, 20)),
    "Logistic, 50,000 x 100": ("logistic", lambda: simulate_logistic(50_000, 100)),
    "500-d normal": ("correlated_normal", lambda: simulate_correlated_normal(500)),
}


def header(name: str, folder: Path) -> list[str]:
    """The arguments of `tercet run`."""
    example, make_data = HEADERS[name]
    file = folder / f"{name}.json"
    if not file.exists():
        file.write_text(json.dumps(as_lists(make_data())))
    return [f"examples/{example}.hpp", "--data", str(file)]


def save(file: Path, names: str, *columns: Any) -> str:
    np.savetxt(file, np.column_stack(columns), "%.10g", ",", header=names, comments="")
    return str(file)


def keplerian(folder: Path) -> list[str]:
    """A round orbit of 1,200 days, seen 401 times by three instruments."""
    random = np.random.default_rng(1)
    t = np.sort(random.uniform(0, 7000, 401))
    instrument = np.arange(401) * 3 // 401
    rv = random.normal(7 * np.sin(2 * np.pi * t / 1200) + instrument, 3)
    data = save(folder / "rv.csv", "t,rv,rv_err,tel", t, rv, np.full(401, 1.5), instrument)
    return ["examples/keplerian.hpp", "--data", data]


def lasso(folder: Path) -> list[str]:
    random = np.random.default_rng(1)
    x = random.normal(size=(1000, 100))
    y = random.normal(x[:, :50] @ random.uniform(-7, 7, 50), 5**0.5)
    names = ",".join([*(f"x{j}" for j in range(100)), "y"])
    data = save(folder / "lasso.csv", names, x, y)
    return ["linear", "--family", "lasso", "--response", "y", "--data", data]


def survey(stars: int, folder: Path) -> list[str]:
    """Light curves of 100 points in 200 nights."""
    random = np.random.default_rng(1)
    star = np.repeat(np.arange(stars), 100)
    t = random.integers(200, size=star.size) + random.normal(0, 1.5 / 24, star.size)
    y = random.normal(2 * np.sin(2 * np.pi * random.uniform(0.05, 3, stars)[star] * t))
    data = save(folder / "survey.csv", "star,t,y,y_err", star, t, y, np.ones(star.size))
    return ["sinusoid", "--data", data, "--group-by", "star", "--prior", "f=uniform(0.05,3)"]
