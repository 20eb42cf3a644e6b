"""nutpie, with PyMC models compiled by Numba."""

import time
from importlib.metadata import version
from typing import Any

import numpy as np
import nutpie
import pyarrow
import pymc as pm
import pytensor
import pytensor.tensor as pt
from job import Job, Sample


def eight_schools(data: dict[str, Any]) -> None:
    z = pm.Normal("z", shape=data["J"])
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    theta = pm.Deterministic("theta", mu + tau * z)
    pm.Normal("y", theta, data["sigma"].astype(float), observed=data["y"])


def kidiq(data: dict[str, Any]) -> None:
    beta = pm.Flat("beta", shape=2)
    sigma = pm.HalfCauchy("sigma", 2.5)
    residual = data["kid_score"] - beta[0] - beta[1] * data["mom_iq"]
    pm.Potential("y", -0.5 * pt.sum(residual**2) / sigma**2 - data["N"] * pt.log(sigma))


def garch(data: dict[str, Any]) -> None:
    mu = pm.Flat("mu")
    alpha0 = pm.HalfFlat("alpha0")
    alpha1 = pm.Uniform("alpha1")
    beta1 = pm.Deterministic("beta1", (1 - alpha1) * pm.Uniform("share"))
    squares = (data["y"] - mu) ** 2
    variance = pt.concatenate([[data["sigma1"] ** 2], alpha0 + alpha1 * squares[:-1]])
    # The recurrence is linear, so eight passes over the vector solve it, ten times as fast as scan.
    lag, weight = 1, beta1
    while lag < data["T"]:
        variance = pt.inc_subtensor(variance[lag:], weight * variance[:-lag])
        lag, weight = 2 * lag, weight**2
    pm.Potential("jacobian", pt.log1p(-alpha1))
    pm.Potential("y", -0.5 * pt.sum(squares / variance + pt.log(variance)))


def logistic(data: dict[str, Any]) -> None:
    beta = pm.Normal("beta", 0, 2.5, shape=data["X"].shape[1])
    signed = np.asfortranarray((1 - 2 * data["y"])[:, None] * data["X"])
    margin = pt.dot(signed, beta)
    # This is softplus, spelt out so that the gradient can reuse its exponential.
    pm.Potential("y", -pt.sum(0.5 * (margin + abs(margin)) + pt.log(1 + pt.exp(-abs(margin)))))


def correlated_normal(data: dict[str, Any]) -> None:
    x = pm.Flat("x", shape=len(data["precision"]))
    # This is -x'Px/2, written so that its gradient, -Px, needs no second product.
    fixed = pytensor.gradient.disconnected_grad(x)
    pm.Potential("density", pt.dot(0.5 * fixed - x, pt.dot(data["precision"], fixed)))


def observe_supernovae(data: dict[str, Any], slopes: Any, hubble: Any) -> None:
    mu = 5 / np.log(10) * (pt.log(pt.dot(data["weights"], slopes)) - pt.log(hubble)) + 25
    pm.Potential("mu", -0.5 * pt.sum(((data["mu"] - mu) / data["mu_err"]) ** 2))


def lcdm(data: dict[str, Any]) -> None:
    matter, hubble = pm.Uniform("Om", 0.05, 0.6), pm.Uniform("H0", 55.0, 85.0)
    observe_supernovae(data, 1 / pt.sqrt(1 + matter * (data["cubes"] - 1)), hubble)


def wcdm(data: dict[str, Any]) -> None:
    matter = pm.Uniform("Om", 0.05, 0.6)
    dark = pt.exp((1 + pm.Uniform("w", -2.5, -0.3)) * np.log(data["cubes"]))
    observe_supernovae(data, 1 / pt.sqrt(matter * data["cubes"] + (1 - matter) * dark), 70.0)


MODELS = {
    f.__name__: f for f in (lcdm, wcdm, eight_schools, kidiq, garch, logistic, correlated_normal)
}


def sample(job: Job) -> Sample:
    start = time.perf_counter()
    with pm.Model(check_bounds=False) as model:
        MODELS[job.problem.name](job.data())
    compiled = nutpie.compile_pymc_model(model, backend="numba")
    setting = job.setting
    common = {
        "chains": job.cores,
        "cores": job.cores,
        "seed": job.seed,
        # Converting the trace for ArviZ is not sampling.
        "return_raw_trace": True,
        "progress_bar": False,
        "low_rank_modified_mass_matrix": setting.metric == "low-rank",
        **setting.extra,
    }
    # The function that draws starting points is compiled on its first call.
    nutpie.sample(compiled, tune=10, draws=1, **{**common, "maxdepth": 1})
    compiling = time.perf_counter() - start

    start = time.perf_counter()
    trace = nutpie.sample(compiled, tune=setting.warmup, draws=setting.draws, **common)
    seconds = time.perf_counter() - start

    chains, statistics = (
        [pyarrow.record_batch(batch) for batch in part] for part in trace.get_arrow_trace()
    )
    calls = sum(sum(each["n_steps"].to_pylist()[-setting.draws :]) for each in statistics)
    variables = {
        name: np.array([chain[name].to_pylist()[-setting.draws :] for chain in chains])
        for name in {parameter.partition("[")[0] for parameter in job.problem.parameters}
    }
    versions = f"{version('nutpie')} (PyMC {version('pymc')}, Numba {version('numba')})"
    return Sample(job.gather(variables), seconds, versions, compiling, calls)
