"""Prints tests/data/densities.json: SciPy's log densities and log tails, with their slopes.

A case has the name of a header's distribution, and x with that distribution's arguments. Its
answers are the log density, log cdf and log ccdf, each followed by its slopes by those numbers.
"""

import json
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats


def half(whole: Any) -> Any:
    return stats.truncate(whole, lb=0)


def negative_binomial(mean: float, shape: float) -> Any:
    return stats.nbinom(shape, shape / (shape + mean))


STUDENT, GAMMA = stats.make_distribution(stats.t), stats.make_distribution(stats.gamma)
Cases = list[tuple[tuple[float, ...], list[float]]]
# The arguments that are whole numbers are written as such, and have no slope.
FAMILIES: dict[str, tuple[Callable[..., Any], Cases]] = {
    "Normal": (stats.norm, [((1.0, 2.0), [-80.0, 0.3, 70.0])]),
    "HalfNormal": (lambda s: stats.halfnorm(0, s), [((2.0,), [1e-4, 1.5, 50.0])]),
    "LogNormal": (
        lambda m, s: stats.lognorm(s, 0, np.exp(m)),
        [((0.5, 0.7), [1e-9, 2.0, 1e9])],
    ),
    "TruncatedNormal": (
        lambda m, s, a: stats.truncnorm((a - m) / s, (60 - m) / s, m, s),
        [((1.0, 2.0, -1.0), [0.5, 30.0]), ((1.0, 2.0, 50.0), [50.1])],
    ),
    "StudentT": (stats.t, [((3.5, 1.0, 2.0), [-1e6, 1.0, 2.5]), ((300.0, 1.0, 2.0), [0.2, 90.0])]),
    "HalfStudentT": (lambda nu, s: half(STUDENT(df=nu) * s), [((3.5, 2.0), [0.01, 3.0, 1e4])]),
    "Uniform": (lambda a, b: stats.uniform(a, b - a), [((1.0, 5.0), [2.0])]),
    "LogUniform": (stats.loguniform, [((0.1, 50.0), [2.0])]),
    "Gamma": (
        lambda a, r: stats.gamma(a, 0, 1 / r),
        [((0.3, 2.0), [1e-30, 0.4, 200.0]), ((900.0, 3.0), [100.0, 301.0, 700.0])],
    ),
    "Exponential": (lambda r: stats.expon(0, 1 / r), [((3.0,), [1e-12, 0.4, 100.0])]),
    "Beta": (stats.beta, [((0.7, 3.0), [1e-20, 0.3, 0.99]), ((400.0, 200.0), [0.3, 0.66, 0.9])]),
    "InverseGamma": (lambda a, s: stats.invgamma(a, 0, s), [((2.5, 3.0), [0.01, 1.2, 1e12])]),
    "Laplace": (stats.laplace, [((1.0, 2.0), [-600.0, 0.5, 1.5, 600.0])]),
    "Weibull": (
        lambda k, s: stats.weibull_min(k, 0, s),
        [((1.7, 3.0), [1e-20, 2.0, 500.0]), ((0.4, 3.0), [0.01])],
    ),
    "Poisson": (stats.poisson, [((2.5,), [0, 3, 120]), ((900.0,), [300, 905])]),
    "PoissonLog": (lambda x: stats.poisson(np.exp(x)), [((0.9,), [0, 3, 120])]),
    "Bernoulli": (stats.bernoulli, [((0.2,), [0, 1])]),
    "BernoulliLogit": (lambda x: stats.bernoulli(special.expit(x)), [((-1.2,), [0, 1])]),
    "Binomial": (stats.binom, [((12, 0.3), [0, 4, 12]), ((2000, 0.3), [200, 610, 1100])]),
    "BinomialLogit": (
        lambda n, x: stats.binom(n, special.expit(x)),
        [((12, 0.8), [0, 7, 12]), ((12, -30.0), [3])],
    ),
    "NegativeBinomial": (
        negative_binomial,
        [((4.0, 0.6), [0, 3, 2000]), ((40.0, 999.0), [35]), ((40.0, 1500.0), [2, 35, 200])],
    ),
    "NegativeBinomialLog": (
        lambda x, shape: negative_binomial(np.exp(x), shape),
        [((1.4, 2.5), [0, 5, 400])],
    ),
    "DiscreteUniform": (lambda a, b: stats.randint(a, b + 1), [((-2, 7), [-2, 3, 7])]),
    "TruncatedGamma": (
        lambda a, r, low: stats.truncate(GAMMA(a=a) / r, lb=low, ub=40),
        [((2.5, 1.5, 0.4), [1.0, 20.0]), ((2.5, 1.5, 30.0), [31.0])],
    ),
}


def answers(make: Callable[..., Any], x: float, *arguments: float) -> Any:
    frozen = make(*arguments)
    density = frozen.logpmf if isinstance(x, int) else frozen.logpdf
    above = frozen.logsf if hasattr(frozen, "logsf") else frozen.logccdf
    return np.array([density(x), frozen.logcdf(x), above(x)], float)


def slopes(make: Callable[..., Any], point: list[float], i: int) -> Any:
    if i >= len(point) or isinstance(point[i], int):
        return np.zeros(3)
    step = 2e-5 * abs(point[i])

    def at(steps: int) -> Any:
        return answers(make, *point[:i], point[i] + steps * step, *point[i + 1 :])

    return (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step)


def main() -> None:
    warnings.simplefilter("ignore")
    lines = []
    for name, (make, cases) in FAMILIES.items():
        for arguments, places in cases:
            for x in places:
                point = [x, *arguments]
                columns = [answers(make, *point), *(slopes(make, point, i) for i in range(4))]
                rows = [
                    [float(row[0]), *(float(f"{slope:.9g}") for slope in row[1:])]
                    if row[0] > -np.inf
                    else None
                    for row in np.transpose(columns)
                ]
                lines.append(json.dumps([name, point, *rows], allow_nan=False))
    print("[" + ",\n".join(lines) + "]")


if __name__ == "__main__":
    main()
