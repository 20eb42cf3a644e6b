"""The peers that are written in Python. They call a likelihood that JAX has compiled, if it can."""

import logging
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import jax
import numpy as np
from data_sets import Array
from jax_model import OnCube, Unconstrained, of_each
from job import Job, Sample, Sampler, Stopwatch
from scipy import special, stats
from scoring import LOG_Z_ERR

BATCH = 128


def in_batches(function: Any, dimensions: int, batch: int = BATCH) -> Callable[[Array], Array]:
    """JAX compiles for one shape, so any number of points is padded to whole batches."""
    compiled = jax.jit(jax.vmap(function))
    compiled(np.full((batch, dimensions), 0.5))

    def of_points(points: Array) -> Array:
        padded = np.resize(points, (-(-len(points) // batch), batch, dimensions))
        values = np.ravel([np.asarray(compiled(each)) for each in padded])[: len(points)]
        return np.where(np.isnan(values), -np.inf, values)

    return of_points


class Cube:
    """The likelihood as a function of the priors' quantiles."""

    def __init__(self, job: Job) -> None:
        def at(quantiles: Any) -> OnCube:
            return OnCube(job.case.density, job.data, quantiles)

        self.dimensions = len(job.start.mode)
        self.values = of_each(lambda x: at(x).values)
        self.of_point: Callable[[Array], Any]
        self.of_points: Callable[[Array], Array]
        if job.case.engine == "untraced" and (function := job.case.function):
            low, width = np.array(function.low), np.subtract(function.high, function.low)
            self.of_point = lambda x: function.log_likelihood(low + width * x)
            self.of_points = lambda points: np.array([self.of_point(x) for x in points])
        else:
            compiled = jax.jit(lambda x: at(x).log_likelihood)
            self.of_point = lambda x: float(compiled(x))
            self.of_point(np.full(self.dimensions, 0.5))
            self.of_points = in_batches(compiled, self.dimensions)

    def log_density(self, points: Array) -> Array:
        inside = ((points > 0) & (points < 1)).all(axis=1)
        values = np.full(len(points), -np.inf)
        values[inside] = self.of_points(points[inside])
        return values

    def sample(self, points: Array, log_weights: Array, **more: Any) -> Sample:
        return Sample(self.values(points[None]), log_weights=log_weights, **more)


def emcee(job: Job) -> Sampler:
    from emcee import EnsembleSampler, moves

    walkers, warmup, dimensions = job.setting.chains, job.setting.warmup, len(job.start.mode)
    log_density: Callable[[Array], Array]
    if is_on_cube := job.case.is_multimodal or job.case.engine == "untraced":
        cube = Cube(job)
        log_density, values = cube.log_density, cube.values
    else:
        space = Unconstrained(job.case.density, job.data)
        log_density = in_batches(space.log_density, dimensions, walkers // 2)
        values = of_each(space.values)

    def sample(seed: int, watch: Stopwatch) -> Sample:
        np.random.seed(seed)
        starts = job.start.ball(seed, walkers)
        if is_on_cube:
            from_prior = np.random.random(starts.shape)
            starts = from_prior if job.case.is_multimodal else special.expit(starts)
        with watch.running():
            run = EnsembleSampler(
                walkers, dimensions, log_density, moves=moves.DEMove(), vectorize=True
            )
            run.run_mcmc(starts, warmup + job.size)
        points = run.get_chain(discard=warmup).swapaxes(0, 1)
        return Sample(values(points), warmup / (warmup + job.size), version=version("emcee"))

    return sample


def dynesty(job: Job) -> Sampler:
    from dynesty import NestedSampler

    cube = Cube(job)

    def sample(seed: int, watch: Stopwatch) -> Sample:
        options = {"nlive": job.size, "rstate": np.random.default_rng(seed), **job.setting.extra}
        with watch.running():
            run = NestedSampler(cube.of_point, np.copy, cube.dimensions, **options)
            run.run_nested(dlogz=LOG_Z_ERR, print_progress=False)
        found = run.results
        evidence = {"log_z": found.logz[-1], "log_z_err": found.logzerr[-1]}
        return cube.sample(found.samples, found.logwt, **evidence, version=version("dynesty"))

    return sample


def ultranest(job: Job) -> Sampler:
    from ultranest import ReactiveNestedSampler

    logging.getLogger("ultranest").addHandler(logging.NullHandler())
    cube = Cube(job)
    names = [f"x{i}" for i in range(cube.dimensions)]

    def sample(seed: int, watch: Stopwatch) -> Sample:
        np.random.seed(seed)
        with watch.running():
            run = ReactiveNestedSampler(names, cube.of_points, np.copy, vectorized=True)
            found = run.run(
                min_num_live_points=job.size,
                frac_remain=LOG_Z_ERR,
                max_num_improvement_loops=0,
                show_status=False,
                viz_callback=False,
            )
        draws = found["weighted_samples"]
        evidence = {"log_z": found["logz"], "log_z_err": found["logzerr_single"]}
        log_weights = np.log(draws["weights"])
        return cube.sample(draws["points"], log_weights, **evidence, version=version("ultranest"))

    return sample


def nautilus(job: Job) -> Sampler:
    """Its size is the ESS to reach, after an exploration that does not depend on it."""
    from nautilus import Sampler as Nautilus

    cube = Cube(job)
    options = {"n_dim": cube.dimensions, "n_live": 500, "n_batch": BATCH, **job.setting.extra}

    def sample(seed: int, watch: Stopwatch) -> Sample:
        with watch.running():
            run = Nautilus(np.copy, cube.of_points, vectorized=True, seed=seed, **options)
            run.run(n_eff=0)
        exploring = watch.cpu_seconds
        with watch.running():
            run.run(n_eff=job.size)
        return cube.sample(
            *run.posterior()[:2],
            warmup_share=exploring / watch.cpu_seconds,
            log_z=run.log_z,
            log_z_err=run.n_eff**-0.5,
            version=version("nautilus-sampler"),
        )

    return sample


def pocomc(job: Job) -> Sampler:
    """Without its flow it quotes no error of ln Z, and so competes only in ESS."""
    from pocomc import Prior
    from pocomc import Sampler as Poco

    cube = Cube(job)
    prior = Prior([stats.uniform()] * cube.dimensions)

    def sample(seed: int, watch: Stopwatch) -> Sample:
        with watch.running():
            run = Poco(
                prior, cube.of_points, vectorize=True, random_state=seed, **job.setting.extra
            )
            run.run(n_total=job.size, n_evidence=job.size, progress=False)
        points, weights, *_ = run.posterior()
        log_z, error = run.evidence()
        return cube.sample(
            points,
            np.log(weights),
            warmup_share=float(np.mean(run.results["beta"] < 1)),
            log_z=log_z,
            log_z_err=error or np.nan,
            version=version("pocomc"),
        )

    return sample
