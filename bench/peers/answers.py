"""The peers' start for a model, and its right answer where none is known. Tercet has no part."""

from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

import jax
import numpy as np
import peer_jax
from cases import CASES
from data_sets import as_lists
from entrants import with_gradients
from jax_model import Unconstrained
from job import Job, Sample, Start, Stopwatch
from measure import figures_of
from scipy import optimize, stats
from scoring import Answer
from store import write_json

LEAST_ESS = 4000  # The means are then good to 0.016 sd, a sixth of what a run may miss by.
MOST_LOG_Z_ERR = 0.01


def find_start(space: Unconstrained) -> Start:
    both = jax.jit(jax.value_and_grad(lambda point: -space.log_density(point)))
    mode = optimize.minimize(both, space.origin, jac=True, method="L-BFGS-B").x
    step = 0.01
    moves = step * np.eye(len(mode))
    curvatures = [
        x @ np.subtract(both(mode + x)[1], both(mode - x)[1]) / (2 * step**2) for x in moves
    ]
    start = Start(mode.tolist(), (np.fmax(curvatures, 1) ** -0.5).tolist(), {})
    return replace(start, values=as_lists(jax.jit(space.values)(start.ball(0))))


def importance_log_z(space: Unconstrained, sample: Sample) -> float:
    """From Student's t, with the mean and covariance of the posterior's points."""
    points = np.concatenate(sample.variables["point"])
    proposal = stats.multivariate_t(points.mean(axis=0), np.cov(points.T), df=4, seed=1)
    draws = proposal.rvs(50_000)
    logs = np.asarray(jax.jit(jax.vmap(space.log_density))(draws)) - proposal.logpdf(draws)
    weights = np.exp(logs - logs.max())
    if not (error := stats.sem(weights) / weights.mean()) <= MOST_LOG_Z_ERR:
        raise RuntimeError(f"the reference ln Z has an error of {error:.2g}")
    return float(logs.max() + np.log(weights.mean()))


def by_long_run(job: Job, space: Unconstrained) -> Answer:
    sample = peer_jax.numpyro(job)(0, Stopwatch(3600))
    names = [
        name + (f"[{at[0] + 1}]" if at else "")
        for name, values in sample.variables.items()
        for at in np.ndindex(values.shape[2:])
        if name not in ("point", "log_period")
    ]
    moments, ess = figures_of(sample, names)
    if ess < LEAST_ESS:
        return by_long_run(replace(job, size=int(1.5 * job.size * LEAST_ESS / ess)), space)
    return Answer(moments, importance_log_z(space, sample) if job.case.has_evidence else np.nan)


def save(model: str, options: Namespace, file: Path) -> None:
    case = CASES[model]
    data = case.read()
    space = Unconstrained(case.density, data, case.guess)
    start, answer = find_start(space), case.known() if case.known else Answer({})
    if not answer.moments or (case.has_evidence and np.isnan(answer.log_z)):
        nuts = next(
            x for x in with_gradients(model, case, len(start.mode)) if x.sampler == "numpyro"
        )
        job = Job(model, case, data, answer, start, nuts, 5000, "ess", options)
        found = by_long_run(job, space)
        answer = Answer(answer.moments or found.moments, found.log_z)
    write_json(file, {"start": asdict(start), "answer": asdict(answer)})
