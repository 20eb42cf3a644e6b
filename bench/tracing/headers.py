"""Models as NumPy functions and as headers, and the time that tracing takes."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tercet._arrays import Array

import tercet

from .timing import Row, traced

EXAMPLES = Path(__file__).parents[2] / "examples"


def line(rows: int, is_looped: bool = False) -> tuple[Any, dict[str, str], Path, dict[str, Any]]:
    random = np.random.default_rng(rows)
    x, y_err = random.uniform(0, 10, rows), random.uniform(0.2, 1, rows)
    y = random.normal(2 * x + 1, np.hypot(y_err, 0.8))

    def whole(p: Array) -> Any:
        variance = y_err**2 + p[2] ** 2
        return -0.5 * np.sum((y - p[0] * x - p[1]) ** 2 / variance + np.log(2 * np.pi * variance))

    def looped(p: Array) -> float:
        slope, intercept, scatter = p
        total = 0.0
        for i in range(rows):
            variance = y_err[i] ** 2 + scatter**2
            miss = y[i] - slope * x[i] - intercept
            total -= 0.5 * (miss**2 / variance + math.log(2 * math.pi * variance))
        return total

    priors = {"slope": "normal(0,10)", "intercept": "normal(0,100)", "scatter": "halfnormal(5)"}
    return (
        looped if is_looped else whole,
        priors,
        EXAMPLES / "line.hpp",
        {"x": x, "y": y, "y_err": y_err},
    )


def logistic(rows: int, size: int) -> tuple[Any, list[str], Path, dict[str, Any]]:
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, size))
    y = (random.logistic(size=rows) < x @ random.normal(0, 0.3, size)).astype(float)

    def function(p: Array) -> Any:
        odds = x @ p
        return np.sum(y * odds - np.logaddexp(0, odds))

    return function, ["normal(0,2.5)"] * size, EXAMPLES / "logistic.hpp", {"X": x, "y": y}


def microseconds(sampler: str, *model: Any, **options: Any) -> float:
    """For each call, with the sampler's own work."""
    result = tercet.sample(*model, sampler=sampler, classic=True, threads=1, seed=1, **options)
    return float(1e6 * result.summary["seconds"]["sampling"] / result.summary["likelihood_calls"])


def table(_: list[str]) -> Iterator[Row]:
    yield [
        "Model",
        "Tracing, s",
        "Value, µs",
        "Header",
        "Ratio",
        "With gradient, µs",
        "Header",
        "Ratio",
    ]
    cases = {
        "Line, 50 rows": line(50),
        "Line, 1,000 rows": line(1000),
        "Logistic, 2,000 x 20": logistic(2000, 20),
    }
    for name, (function, priors, header, data) in cases.items():
        row: Row = [name, traced(function, {"priors": priors}).seconds]
        for sampler, options in {
            "ensemble": {"draws": 2000},
            "nuts": {"chains": 16, "draws": 200, "warmup": 300},
        }.items():
            own = microseconds(sampler, function, priors, **options)
            compiled = microseconds(sampler, header, data=data, **options)
            row += [own, compiled, own / compiled]
        yield row
    function, priors = line(100_000, True)[:2]
    yield ["Line, a loop over 100,000 rows", traced(function, {"priors": priors}).seconds]
