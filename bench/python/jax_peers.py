"""The compiled nested samplers, in float64. Each problem compiles once, on its first run."""

from functools import cache
from time import process_time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from likelihoods import PROBLEMS, Problem
from outcome import LOG_Z_ERR, Outcome, weighted_means

jax.config.update("jax_enable_x64", True)

LIVE_POINTS = 10_000
JAXNS_LIVE_POINTS = 1000  # With 10,000 it did not end within the limit.


@cache
def jaxns_sampler(name: str) -> Any:
    from jaxns.core import NestedSampler
    from jaxns.depth_condition import DepthCondition
    from jaxns.model import Model
    from jaxns.priors import Prior
    from tensorflow_probability.substrates import jax as tfp

    problem = PROBLEMS[name]

    def prior_model() -> Any:
        box = tfp.distributions.Uniform(problem.low.astype(float), problem.high.astype(float))
        return problem.log_likelihood(Prior(box, name="point").realise(), jnp)

    return NestedSampler(
        model=Model(prior_model=prior_model),
        root_allocation_degree=JAXNS_LIVE_POINTS,
        replacement_width=JAXNS_LIVE_POINTS // 4,
        depth_condition=DepthCondition(dlogZ=jnp.asarray(LOG_Z_ERR)),
    )


def run_jaxns(problem: Problem, seed: int) -> Outcome:
    sampler = jaxns_sampler(problem.name)
    start = process_time()
    state = jax.block_until_ready(sampler.run(key=jax.random.PRNGKey(seed)))
    seconds, results = process_time() - start, state.to_result().trim()
    ess, means = weighted_means(np.array(results.X_samples["point"]), np.array(results.log_dp))
    calls = int(results.total_num_likelihood_evaluations)
    return Outcome(
        seconds, calls, ess, means, float(results.log_Z_mean), float(results.log_Z_uncert)
    )


@cache
def blackjax_sampler(name: str) -> tuple[Any, Any]:
    import blackjax

    problem = PROBLEMS[name]
    algorithm = blackjax.nss(
        lambda x: jax.scipy.stats.uniform.logpdf(x, problem.low, problem.high - problem.low).sum(),
        lambda x: problem.log_likelihood(x, jnp),
        num_inner_steps=max(5, 2 * problem.dim),  # As its manual asks.
        num_delete=LIVE_POINTS // 10,
    )
    return jax.jit(algorithm.init), jax.jit(algorithm.step)


def run_blackjax(problem: Problem, seed: int) -> Outcome:
    from blackjax.ns.utils import finalise, log_weights

    init, step = blackjax_sampler(problem.name)
    points = problem.transform(np.random.default_rng(seed).random((LIVE_POINTS, problem.dim)))
    key, dead = jax.random.key(seed), []
    start = process_time()
    state = init(points)
    while state.integrator.logZ_live - state.integrator.logZ > np.log(LOG_Z_ERR):
        key, own = jax.random.split(key)
        state, info = step(own, state)
        dead.append(info)
    seconds, run = process_time() - start, finalise(state, dead, update_info=False)
    simulated = log_weights(key, run)
    log_z = np.array(jax.scipy.special.logsumexp(simulated, axis=0))
    ess, means = weighted_means(np.array(run.particles.position), np.array(simulated.mean(axis=1)))
    return Outcome(seconds, np.nan, ess, means, log_z.mean(), log_z.std())
