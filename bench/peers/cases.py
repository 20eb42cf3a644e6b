"""The models of the suite. The list was fixed before any was timed, and none is to be dropped."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import data_sets
import densities
import numpy as np
from data_sets import Data
from functions import EMISSION_LINE, TRANSIT, Function
from options import ROOT
from posteriors import real_data
from scoring import Answer

# In place of Tercet's default, on the models where that would keep the peers busy for too long.
LOWER_ESS = 4000


@dataclass(frozen=True, eq=False)
class Case:
    density: densities.Density
    engine: Literal["built-in", "header", "NumPyro", "traced", "untraced"]
    read: Callable[[], Data] = dict
    ess: int = 20_000
    known: Callable[[], Answer] | None = None  # Otherwise a long run of a peer gives the answer.
    has_evidence: bool = False
    is_multimodal: bool = False
    is_jax_only: bool = False  # PyMC is slow to run its loop, or to compile it.
    is_in_headline: bool = True
    header: str = ""  # By default, the example of the same name.
    family: str = ""  # Of a linear model.
    function: Function | None = None
    guess: dict[str, Any] = field(default_factory=dict)  # From which to seek the peers' start.
    differs: str = ""  # In the algebra.


def exact(name: str) -> Answer:
    stored = json.loads((ROOT / "tests/data/exact.json").read_text())[name]
    moments = {key: (each["mean"], each["sd"]) for key, each in stored["parameters"].items()}
    return Answer(moments, stored["log_z"])


def built_in(name: str, read: Callable[[], Data], **more: Any) -> Case:
    known = partial(exact, name)
    return Case(getattr(densities, name), "built-in", read, known=known, has_evidence=True, **more)


def linear(family: str, rows: int, size: int, zeros: int = 0, **more: Any) -> Case:
    read = partial(data_sets.simulate_linear, rows, size, zeros)
    return Case(getattr(densities, family), "built-in", read, family=family, **more)


def posteriordb(name: str, **more: Any) -> Case:
    def read() -> Data:
        data = real_data.posteriordb(name, "header").arguments["data"]
        return {key: np.array(x) if isinstance(x, list) else x for key, x in data.items()}

    def known() -> Answer:
        given = real_data.posteriordb(name, "header").answers
        return Answer({key: (given[key, "mean"][0], given[key, "sd"][0]) for key, _ in given})

    header = str(real_data.POSTERIORDB[name][0].relative_to(ROOT))
    return Case(getattr(densities, name), "header", read, known=known, header=header, **more)


def correlated_normal_answer() -> Answer:
    sds = np.sqrt(np.diag(np.linalg.inv(data_sets.simulate_correlated_normal(500)["precision"])))
    return Answer({f"x[{i + 1}]": (0, sd) for i, sd in enumerate(sds)})


CASES = {
    "lcdm": built_in("lcdm", partial(data_sets.supernovae, 9)),
    "wcdm": built_in("wcdm", partial(data_sets.supernovae, 16)),
    "sinusoid": built_in(
        "sinusoid", partial(data_sets.table, "problems/sinusoid/reference.csv"), is_multimodal=True
    ),
    "lasso": linear("lasso", 1000, 100, 50),
    "eight_schools": posteriordb("eight_schools", has_evidence=True),
    "kidiq": posteriordb("kidiq"),
    "garch": posteriordb("garch"),
    "arma": posteriordb("arma", guess={"phi": 0.5}),
    "diamonds": posteriordb("diamonds", ess=LOWER_ESS),
    "gp_pois_regr": posteriordb("gp_pois_regr", ess=LOWER_ESS, guess={"rho": 6.0}),
    "hudson_lynx_hare": posteriordb(
        "hudson_lynx_hare",
        ess=LOWER_ESS,
        is_jax_only=True,
        guess={"rate": [0.6, 0.8], "hunt": [0.03, 0.03], "z_init": [30.0, 4.0]},
        differs="JAX takes fixed steps; Tercet and Stan hold the error to 1e-6.",
    ),
    "hmm_example": posteriordb("hmm_example", is_jax_only=True, guess={"low": 3.0, "high": 10.0}),
    "line": Case(
        densities.line, "header", partial(data_sets.table, "examples/line.csv"), has_evidence=True
    ),
    "logistic": Case(densities.logistic, "header", partial(data_sets.simulate_logistic, 5000, 20)),
    "correlated_normal": Case(
        densities.correlated_normal,
        "header",
        partial(data_sets.simulate_correlated_normal, 500),
        LOWER_ESS,
        correlated_normal_answer,
    ),
    "keplerian": Case(
        densities.keplerian,
        "header",
        partial(data_sets.velocities, real_data.DATA / "time-series/164922_fixed.txt"),
        LOWER_ESS,
        is_jax_only=True,
        guess={"log_period": np.log(1200), "K": 7.0, "e": 0.1, "longitude": 1.2, "jitter": 3.0},
        differs="The peers are given the period's peak, and take two Newton steps on the orbit.",
    ),
    "varying_intercepts": Case(densities.varying_intercepts, "NumPyro", data_sets.simulate_groups),
    "stochastic_volatility": Case(
        densities.stochastic_volatility, "NumPyro", data_sets.simulate_returns, LOWER_ESS
    ),
    "transit": Case(densities.of_function(TRANSIT), "traced", function=TRANSIT, has_evidence=True),
    "emission_line": Case(
        densities.of_function(EMISSION_LINE),
        "untraced",
        ess=LOWER_ESS,
        function=EMISSION_LINE,
        has_evidence=True,
        differs="All call one NumPy function, point by point. Tercet does so on one core.",
    ),
    # Tercet draws these in closed form or nearly so, and their ratios would swamp the mean.
    "conjugate": linear("conjugate", 1000, 16, is_in_headline=False),
    "flat": linear("flat", 30, 50, ess=LOWER_ESS, is_in_headline=False),
}
