"""nutpie, with a PyMC model compiled by Numba or, for a model with a loop, with JAX."""

from collections.abc import Callable
from importlib.metadata import version
from itertools import count
from typing import Any

import jax
import numpy as np
import nutpie
import pyarrow
import pymc as pm
import pytensor
import pytensor.tensor as pt
from jax_model import Unconstrained, of_each
from job import Job, Sample, Sampler, Stopwatch


class PyMC:
    xp = pt

    def __init__(self) -> None:
        self.names = (f"term{i}" for i in count())

    def sample(self, name: str, family: str, *arguments: Any, size: int | None = None) -> Any:
        return getattr(pm, family)(name, *arguments, shape=size)

    def observe(self, y: Any, family: str, *arguments: Any) -> None:
        getattr(pm, family)(next(self.names), *arguments, observed=y)

    def add(self, term: Any) -> None:
        pm.Potential(next(self.names), term)

    def derived(self, name: str, value: Any) -> Any:
        return pm.Deterministic(name, value)

    def constant(self, value: Any) -> Any:
        return pytensor.gradient.disconnected_grad(value)

    def recur(self, weight: Any, shocks: Any, count: int) -> Any:
        """By doubling the lag, which is ten times as fast as a scan."""
        lag = 1
        while lag < count:
            shocks = pt.inc_subtensor(shocks[lag:], weight * shocks[:-lag])
            lag, weight = 2 * lag, weight**2
        return shocks

    def scan(self, step: Callable[[Any, Any], Any], first: Any, inputs: Any) -> Any:
        raise NotImplementedError("a model with a loop goes through JAX")


def sampler(job: Job, compiled: Any, names: set[str], finish: Callable[[Any], Any]) -> Sampler:
    options = {
        "chains": job.cores,
        "cores": job.cores,
        "return_raw_trace": True,  # Converting the trace for ArviZ is not sampling.
        "progress_bar": False,
        "low_rank_modified_mass_matrix": job.setting.name == "low-rank",
        **job.setting.extra,
    }
    # The function that draws starting points is compiled on its first call.
    nutpie.sample(compiled, tune=10, draws=1, **options | {"maxdepth": 1})

    def sample(seed: int, watch: Stopwatch) -> Sample:
        warmup = job.setting.warmup
        with watch.running():
            trace = nutpie.sample(compiled, tune=warmup, draws=job.size, seed=seed, **options)
        chains, statistics = (list(map(pyarrow.record_batch, x)) for x in trace.get_arrow_trace())
        steps = np.array([each["n_steps"].to_pylist() for each in statistics])
        variables = {x: np.array([each[x].to_pylist()[warmup:] for each in chains]) for x in names}
        versions = f"{version('nutpie')} (PyMC {version('pymc')}, Numba {version('numba')})"
        return Sample(finish(variables), steps[:, :warmup].sum() / steps.sum(), version=versions)

    return sample


def from_pymc(job: Job) -> Sampler:
    with pm.Model(check_bounds=False) as model:
        job.case.density(PyMC(), job.data)
    start = {x.name: np.array(job.start.values[x.name]) for x in model.free_RVs}
    compiled = nutpie.compile_pymc_model(model, initial_points=start, jitter_rvs=set())
    return sampler(job, compiled, {name.partition("[")[0] for name in job.answer.moments}, dict)


def from_jax(job: Job) -> Sampler:
    space = Unconstrained(job.case.density, job.data)
    both, constrain = jax.jit(jax.value_and_grad(space.log_density)), of_each(space.values)

    def log_density(point: Any) -> tuple[float, Any]:
        value, gradient = both(point)
        return float(value), np.asarray(gradient)

    compiled = nutpie.compiled_pyfunc.from_pyfunc(
        space.origin.size,
        lambda: log_density,
        lambda *_: lambda point: {"point": np.array(point)},
        [np.dtype("float64")],
        [space.origin.shape],
        ["point"],
        make_initial_point_fn=job.start.ball,
    )
    return sampler(job, compiled, {"point"}, lambda variables: constrain(variables["point"]))
