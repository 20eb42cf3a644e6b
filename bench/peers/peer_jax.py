"""NumPyro and BlackJAX, with a JAX device for each core and the whole run compiled as one."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax_model import OnCube, Unconstrained, of_each
from job import Job, Sample, Sampler, Stopwatch
from numpyro.infer import NUTS
from scoring import LOG_Z_ERR

# One core's work. From the log density, a key and the starts, it gives the points as (draw, chain,
# coordinate), and the leapfrog steps of warm-up and of sampling.
Chains = Callable[[Any, jax.Array, jax.Array], tuple[Any, Any, Any]]


def on_each_core(job: Job, chains: Chains) -> Sampler:
    space = Unconstrained(job.case.density, job.data)

    def inputs(seed: int) -> tuple[Any, Any]:
        keys = jax.random.split(jax.random.PRNGKey(seed), job.cores)
        return keys, job.start.ball(seed, job.cores, job.setting.chains)

    compiled = jax.pmap(lambda *given: chains(space.log_density, *given))
    compiled = compiled.lower(*inputs(0)).compile()
    constrain = of_each(space.values)

    def sample(seed: int, watch: Stopwatch) -> Sample:
        given = inputs(seed)
        with watch.running():
            outputs = jax.block_until_ready(compiled(*given))
        points, early, late = jax.device_get(outputs)
        points = points.swapaxes(1, 2).reshape(-1, job.size, points.shape[-1])
        share = float(early.sum() / (early.sum() + late.sum()))
        versions = f"{version(job.setting.sampler)} (JAX {jax.__version__})"
        return Sample(constrain(points) | {"point": points}, share, version=versions)

    return sample


def numpyro(job: Job) -> Sampler:
    setting = job.setting

    def chains(log_density: Any, key: jax.Array, starts: jax.Array) -> tuple[Any, Any, Any]:
        kernel = NUTS(
            potential_fn=lambda point: -log_density(point),
            dense_mass=setting.name == "dense",
            # Its shrinkage towards 1e-3 would swamp the variances of a narrow posterior.
            regularize_mass_matrix=len(job.start.mode) > 15,
            **setting.extra,
        )

        def step(state: Any, _: None) -> tuple[Any, Any]:
            state = kernel.sample(state, (), {})
            return state, (state.z, state.num_steps)

        first = kernel.init(key, setting.warmup, starts[0])
        points, steps = jax.lax.scan(step, first, length=setting.warmup + job.size)[1]
        return points[setting.warmup :, None], steps[: setting.warmup], steps[setting.warmup :]

    return on_each_core(job, chains)


def draw(job: Job, kernel: Any, key: jax.Array, states: Any) -> tuple[Any, Any]:
    def advance(states: Any, keys: jax.Array) -> tuple[Any, Any]:
        states, info = jax.vmap(kernel.step)(keys, states)
        return states, (states.position, info.num_integration_steps)

    keys = jax.random.split(key, (job.size, job.setting.chains))
    points, steps = jax.lax.scan(advance, states, keys)[1]
    return points, steps


def chees(job: Job) -> Sampler:
    def chains(log_density: Any, key: jax.Array, starts: jax.Array) -> tuple[Any, Any, Any]:
        first, second = jax.random.split(key)
        warmup = blackjax.chees_adaptation(
            log_density, job.setting.chains, mass_matrix_estimation="diagonal"
        )
        (states, tuned), record = warmup.run(
            first, starts, 0.01, optax.adam(0.25), job.setting.warmup, max_sampling_steps=job.size
        )
        points, steps = draw(job, blackjax.dynamic_hmc(log_density, **tuned), second, states)
        return points, record.info.num_integration_steps, steps

    return on_each_core(job, chains)


def meads(job: Job) -> Sampler:
    def chains(log_density: Any, key: jax.Array, starts: jax.Array) -> tuple[Any, Any, Any]:
        first, second = jax.random.split(key)
        warmup = blackjax.meads_adaptation(log_density, job.setting.chains)
        (states, tuned), _ = warmup.run(first, starts, job.setting.warmup)
        points, _ = draw(job, blackjax.ghmc(log_density, **tuned), second, states)
        return points, jnp.array(job.setting.warmup), jnp.array(job.size)

    return on_each_core(job, chains)


def nested(job: Job) -> Sampler:
    """BlackJAX's nested slice sampling."""
    dimensions = len(job.start.mode)

    def at(quantiles: Any) -> OnCube:
        return OnCube(job.case.density, job.data, quantiles)

    algorithm = blackjax.nss(
        lambda x: jax.scipy.stats.uniform.logpdf(x).sum(),
        lambda x: at(x).log_likelihood,
        num_inner_steps=max(5, 2 * dimensions),  # As its manual asks.
        num_delete=job.size // 10,
    )

    def advance(key: jax.Array, state: Any) -> tuple[Any, ...]:
        key, own = jax.random.split(key)
        state, dead = algorithm.step(own, state)
        is_done = state.integrator.logZ_live - state.integrator.logZ < np.log(LOG_Z_ERR)
        return key, state, dead.particles, is_done

    def first(seed: int) -> tuple[Any, Any]:
        points = np.random.default_rng(seed).random((job.size, dimensions))
        return jax.random.key(seed), init(points)

    init, step = jax.jit(algorithm.init), jax.jit(advance)
    transform = of_each(lambda x: at(x).values)
    step(*step(*first(0))[:2])

    def sample(seed: int, watch: Stopwatch) -> Sample:
        dead, is_done = [], False
        with watch.running():
            key, state = first(seed)
            while not is_done:
                key, state, particles, is_done = step(key, state)
                dead.append(particles)
        parts = jax.device_get([*dead, state.particles])
        points = np.concatenate([each.position for each in parts])
        log_likes = np.concatenate([each.loglikelihood for each in parts])
        # The number of live points falls through each batch. The error is Skilling's (2006).
        live = np.concatenate([job.size - np.arange(len(each.position)) for each in parts])
        order = np.argsort(log_likes)
        log_weights = log_likes[order] - np.cumsum(1 / live) + np.log(np.expm1(1 / live))
        log_z = np.logaddexp.reduce(log_weights)
        information = np.exp(log_weights - log_z) @ log_likes[order] - log_z
        return Sample(
            transform(points[None, order]),
            log_weights=log_weights,
            log_z=log_z,
            log_z_err=np.sqrt(information / job.size),
            version=f"{version('blackjax')} (JAX {jax.__version__})",
        )

    return sample
