"""Posteriors of public data, which are read from $TERCET_SHARED_DATA or ../shared/data."""

import json
import os
from functools import partial
from pathlib import Path

import numpy as np

import tercet

from .hard_cases import HEADER, Maker
from .hierarchies import log_normal
from .problem import MODELS, ROOT, Answers, Array, Form, Problem, as_function

DATA = Path(os.environ.get("TERCET_SHARED_DATA", ROOT.parent / "shared" / "data"))

# Each header, and the reference's names where they are not its own.
POSTERIORDB: dict[str, tuple[Path, dict[str, str]]] = {
    "eight_schools": (ROOT / "examples/eight_schools.hpp", {}),
    "kidiq": (ROOT / "examples/kidiq.hpp", {}),
    "garch": (ROOT / "examples/garch.hpp", {}),
    "arma": (MODELS / "arma.hpp", {}),
    "diamonds": (MODELS / "diamonds.hpp", {}),
    "gp_pois_regr": (ROOT / "examples/numerics/gp_poisson.hpp", {}),
    "hudson_lynx_hare": (
        ROOT / "examples/numerics/lotka_volterra.hpp",
        {
            "theta[1]": "rate[1]",
            "theta[2]": "hunt[1]",
            "theta[3]": "rate[2]",
            "theta[4]": "hunt[2]",
        },
    ),
    "hmm_example": (
        ROOT / "examples/numerics/hidden_markov.hpp",
        {"theta1[1]": "to_low[1]", "theta2[1]": "to_low[2]", "mu[1]": "low", "mu[2]": "high"}
        | {"theta1[2]": "", "theta2[2]": ""},
    ),
}


def posteriordb(name: str, _: Form) -> Problem:
    """The references rest on 10,000 draws, so their means and sds are good to about 0.01 sd."""
    header, renamed = POSTERIORDB[name]
    data = json.loads((DATA / "posteriordb" / f"{name}.json").read_text())
    if name == "diamonds":
        predictors = np.array(data["X"])[:, 1:]
        data["X"] = predictors - predictors.mean(axis=0)
    (reference,) = (DATA / "posteriordb").glob(f"{name}-*.reference.json")
    answers: Answers = {}
    for key, figures in json.loads(reference.read_text())["parameters"].items():
        for figure in ("mean", "sd") if (own := renamed.get(key, key)) else ():
            answers[own, figure] = figures[figure], 0.01 * figures["sd"]
    return Problem({"model": header, "data": data}, answers)


def three_planets(_: Form) -> Problem:
    def check(result: tercet.Result) -> str:
        if result.log_z is None or result.log_z < -1043.53 - 0.1:
            return f"ln Z is {result.log_z}"
        periods = np.column_stack([result.draws[f"P[{n}]"].ravel() for n in (1, 2, 3)])
        is_right = (abs(np.sort(periods) / [12.47, 75.7, 1200] - 1) < 0.05).all(axis=1)
        counts = np.unique(np.argsort(periods[is_right]), axis=0, return_counts=True)[1]
        is_even = len(counts) == 6 and counts.min() > 0.75 * counts.max()
        return "" if is_right.mean() > 0.5 and is_even else f"the orders have {counts} draws"

    data = DATA / "time-series/164922_fixed.txt"
    return Problem({"model": MODELS / "planets.hpp", "data": data}, {}, check)


def black_box_period(form: Form) -> Problem:
    path = DATA / "time-series/LINEAR_11375941.csv"
    t, mag, error = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    t -= (t.min() + t.max()) / 2

    def log_likelihood(x: Array) -> Array:
        f, a, b, offset, jitter = np.moveaxis(x[..., None], -2, 0)
        phase = 2 * np.pi * f * t
        wave = a * np.sin(phase) + b * np.cos(phase)
        return log_normal(mag, offset + wave, np.sqrt(error**2 + jitter**2))

    priors = {"f": "uniform(0.5,12)", "a": "normal(0,0.3)", "b": "normal(0,0.3)"}
    priors |= {"offset": "normal(16,0.5)", "jitter": "uniform(0,0.3)"}
    answers: Answers = {("f", "mean"): (9.30182, 5e-6), ("", "log_z"): (294.266, 3e-3)}
    return Problem(as_function(form, log_likelihood, priors), answers)


REAL_CASES: dict[str, tuple[Maker, tuple[Form, ...]]] = {
    **{name: (partial(posteriordb, name), HEADER) for name in POSTERIORDB},
    "three-planets": (three_planets, HEADER),
    "black-box-period": (black_box_period, ("vectorized",)),
}
