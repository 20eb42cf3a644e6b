"""NumPyro, with a JAX device for each core and, if asked, vectorised chains on each."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from job import Job, Sample
from numpyro.distributions import constraints
from numpyro.infer import MCMC, NUTS


def flat(name: str, support: constraints.Constraint, *shape: int) -> jax.Array:
    return jnp.asarray(numpyro.sample(name, dist.ImproperUniform(support, (), shape)))


def eight_schools(data: dict[str, Any]) -> None:
    z = numpyro.sample("z", dist.Normal().expand([data["J"]]))
    mu = numpyro.sample("mu", dist.Normal(0, 5))
    tau = numpyro.sample("tau", dist.HalfCauchy(5))
    theta = numpyro.deterministic("theta", mu + tau * z)
    numpyro.sample("y", dist.Normal(theta, data["sigma"]), obs=data["y"])


def kidiq(data: dict[str, Any]) -> None:
    beta = flat("beta", constraints.real, 2)
    sigma = numpyro.sample("sigma", dist.HalfCauchy(2.5))
    residual = data["kid_score"] - beta[0] - beta[1] * data["mom_iq"]
    numpyro.factor("y", -0.5 * jnp.sum(residual**2) / sigma**2 - data["N"] * jnp.log(sigma))


def garch(data: dict[str, Any]) -> None:
    mu = flat("mu", constraints.real)
    alpha0 = flat("alpha0", constraints.positive)
    alpha1 = flat("alpha1", constraints.unit_interval)
    beta1 = numpyro.deterministic("beta1", (1 - alpha1) * flat("share", constraints.unit_interval))
    squares = (data["y"] - mu) ** 2
    shocks = jnp.append(data["sigma1"] ** 2, alpha0 + alpha1 * squares[:-1])

    def step(previous: jax.Array, shock: jax.Array) -> tuple[jax.Array, jax.Array]:
        variance = shock + beta1 * previous
        return variance, variance

    _, variance = jax.lax.scan(step, jnp.zeros(()), shocks)
    numpyro.factor("jacobian", jnp.log1p(-alpha1))
    numpyro.factor("y", -0.5 * jnp.sum(squares / variance + jnp.log(variance)))


def logistic(data: dict[str, Any]) -> None:
    beta = numpyro.sample("beta", dist.Normal(0, 2.5).expand([data["X"].shape[1]]))
    numpyro.sample("y", dist.BernoulliLogits(data["X"] @ beta), obs=data["y"])


def correlated_normal(data: dict[str, Any]) -> None:
    x = flat("x", constraints.real, len(data["precision"]))
    # This is -x'Px/2, written so that its gradient, -Px, needs no second product.
    fixed = jax.lax.stop_gradient(x)
    numpyro.factor("density", (0.5 * fixed - x) @ (data["precision"] @ fixed))


def observe_supernovae(data: dict[str, Any], slopes: jax.Array) -> None:
    mu = 5 * jnp.log10(data["weights"] @ slopes) + 25
    numpyro.factor("mu", -0.5 * jnp.sum(((data["mu"] - mu) / data["mu_err"]) ** 2))


def lcdm(data: dict[str, Any]) -> None:
    matter = numpyro.sample("Om", dist.Uniform(0.05, 0.6))
    hubble = numpyro.sample("H0", dist.Uniform(55, 85))
    observe_supernovae(data, jax.lax.rsqrt(1 + matter * (data["cubes"] - 1)) / hubble)


def wcdm(data: dict[str, Any]) -> None:
    matter = numpyro.sample("Om", dist.Uniform(0.05, 0.6))
    dark = jnp.exp((1 + numpyro.sample("w", dist.Uniform(-2.5, -0.3))) * jnp.log(data["cubes"]))
    observe_supernovae(data, jax.lax.rsqrt(matter * data["cubes"] + (1 - matter) * dark) / 70)


MODELS = {
    f.__name__: f for f in (lcdm, wcdm, eight_schools, kidiq, garch, logistic, correlated_normal)
}


numpyro.enable_validation(False)


def time_chains(job: Job, chains: Callable[[jax.Array], tuple[Any, Any]], version: str) -> Sample:
    """`chains` gives one core's draws and leapfrog steps, by chain."""
    keys = jax.random.split(jax.random.PRNGKey(job.seed), job.cores)
    start = time.perf_counter()
    compiled = jax.pmap(chains).lower(keys).compile()
    compiling = time.perf_counter() - start
    # XLA leaves about 0.1 s of set-up to the first call, so a short run is timed on its second.
    for _ in range(2):
        start = time.perf_counter()
        draws, steps = jax.block_until_ready(compiled(keys))
        seconds = time.perf_counter() - start
        if seconds > 5:
            break

    variables = {k: v.reshape(-1, *v.shape[2:]) for k, v in jax.device_get(draws).items()}
    version = f"{version} (JAX {jax.__version__})"
    return Sample(job.gather(variables), seconds, version, compiling, float(steps.sum()))


def sample(job: Job) -> Sample:
    setting = job.setting
    model = partial(MODELS[job.problem.name], job.data())

    def chains(key: jax.Array) -> tuple[Any, Any]:
        mcmc = MCMC(
            NUTS(model, dense_mass=setting.metric == "dense", **setting.extra),
            num_warmup=setting.warmup,
            num_samples=setting.draws,
            num_chains=setting.chains_per_core,
            chain_method="vectorized" if setting.chains_per_core > 1 else "sequential",
            progress_bar=False,
        )
        mcmc.run(key, extra_fields=["num_steps"])
        return dict(mcmc.get_samples(group_by_chain=True)), mcmc.get_extra_fields()["num_steps"]

    return time_chains(job, chains, numpyro.__version__)
