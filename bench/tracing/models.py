"""Eight models on simulated data, each written for NumPyro and for PyMC."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pymc as pm

Model = Callable[[], None]


@dataclass(frozen=True)
class Pair:
    numpyro: Model
    pymc: Model  # To call inside a pm.Model.


def eight_schools(_: Any) -> Pair:
    y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])  # Rubin (1981).
    sigma = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])

    def in_numpyro() -> None:
        mu, tau = numpyro.sample("mu", dist.Normal(0, 5)), numpyro.sample("tau", dist.HalfCauchy(5))
        with numpyro.plate("schools", 8):
            theta = numpyro.deterministic("theta", mu + tau * numpyro.sample("z", dist.Normal()))
            numpyro.sample("y", dist.Normal(theta, sigma), obs=y)

    def in_pymc() -> None:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=8))
        pm.Normal("y", theta, sigma, observed=y)

    return Pair(in_numpyro, in_pymc)


def varying_intercepts(random: Any) -> Pair:
    group, x = random.integers(40, size=900), random.normal(size=900)
    y = random.normal(1, 0.8, 40)[group] - 0.6 * x + random.normal(0, 0.7, 900)

    def in_numpyro() -> None:
        mu, tau = numpyro.sample("mu", dist.Normal(0, 5)), numpyro.sample("tau", dist.HalfNormal(2))
        a = numpyro.sample("a", dist.Normal(mu, tau).expand([40]))
        b, sd = numpyro.sample("b", dist.Normal(0, 5)), numpyro.sample("sd", dist.Exponential(1))
        numpyro.sample("y", dist.Normal(a[group] + b * x, sd), obs=y)

    def in_pymc() -> None:
        a = pm.Normal("a", pm.Normal("mu", 0, 5), pm.HalfNormal("tau", 2), shape=40)
        pm.Normal("y", a[group] + pm.Normal("b", 0, 5) * x, pm.Exponential("sd", 1), observed=y)

    return Pair(in_numpyro, in_pymc)


def logistic(random: Any) -> Pair:
    x = random.normal(size=(2000, 15))
    y = (random.logistic(size=2000) < x @ random.normal(0, 0.5, 15)).astype(int)

    def in_numpyro() -> None:
        beta = numpyro.sample("beta", dist.Normal(0, 2).expand([15]))
        numpyro.sample("y", dist.Bernoulli(logits=x @ beta), obs=y)

    def in_pymc() -> None:
        pm.Bernoulli("y", logit_p=x @ pm.Normal("beta", 0, 2, shape=15), observed=y)

    return Pair(in_numpyro, in_pymc)


def negative_binomial(random: Any) -> Pair:
    x = random.normal(size=(500, 5))
    y = random.poisson(np.exp(1 + x @ random.normal(0, 0.3, 5)) * random.gamma(4, 0.25, 500))

    def in_numpyro() -> None:
        a, beta = (
            numpyro.sample("a", dist.Normal(0, 2)),
            numpyro.sample("beta", dist.Normal().expand([5])),
        )
        phi = numpyro.sample("phi", dist.Gamma(2, 0.3))
        numpyro.sample("y", dist.NegativeBinomial2(jnp.exp(a + x @ beta), phi), obs=y)

    def in_pymc() -> None:
        mean = pm.math.exp(pm.Normal("a", 0, 2) + x @ pm.Normal("beta", shape=5))
        pm.NegativeBinomial("y", mu=mean, alpha=pm.Gamma("phi", 2, 0.3), observed=y)

    return Pair(in_numpyro, in_pymc)


def robust_regression(random: Any) -> Pair:
    x = random.uniform(0, 10, 200)
    y = 2 + 0.5 * x + 0.4 * random.standard_t(4, 200)

    def in_numpyro() -> None:
        a, b = numpyro.sample("a", dist.Normal(0, 10)), numpyro.sample("b", dist.Normal(0, 10))
        sd, nu = numpyro.sample("sd", dist.HalfNormal(2)), numpyro.sample("nu", dist.Gamma(2, 0.1))
        numpyro.sample("y", dist.StudentT(nu, a + b * x, sd), obs=y)

    def in_pymc() -> None:
        mean = pm.Normal("a", 0, 10) + pm.Normal("b", 0, 10) * x
        pm.StudentT(
            "y", nu=pm.Gamma("nu", 2, 0.1), mu=mean, sigma=pm.HalfNormal("sd", 2), observed=y
        )

    return Pair(in_numpyro, in_pymc)


def mixture(random: Any) -> Pair:
    centers = np.array([-3.0, 0, 4])
    y = random.normal(random.choice(centers, 400, p=[0.2, 0.5, 0.3]), 0.7)

    def in_numpyro() -> None:
        w, mu = (
            numpyro.sample("w", dist.Dirichlet(np.ones(3))),
            numpyro.sample("mu", dist.Normal(centers, 0.5)),
        )
        parts = dist.Normal(mu, numpyro.sample("sd", dist.HalfNormal(2)))
        numpyro.sample("y", dist.MixtureSameFamily(dist.Categorical(w), parts), obs=y)

    def in_pymc() -> None:
        w, mu = pm.Dirichlet("w", np.ones(3)), pm.Normal("mu", centers, 0.5)
        pm.NormalMixture("y", w, mu, pm.HalfNormal("sd", 2), observed=y)

    return Pair(in_numpyro, in_pymc)


def stochastic_volatility(random: Any) -> Pair:
    y = np.exp(np.cumsum(random.normal(0, 0.15, 200))) * random.normal(size=200)

    def in_numpyro() -> None:
        step = numpyro.sample("step", dist.LogNormal(-2, 0.5))
        z = numpyro.sample("z", dist.Normal().expand([200]))
        numpyro.sample("y", dist.Normal(0, jnp.exp(step * jnp.cumsum(z))), obs=y)

    def in_pymc() -> None:
        walk = pm.LogNormal("step", -2, 0.5) * pm.Normal("z", shape=200).cumsum()
        pm.Normal("y", 0, pm.math.exp(walk), observed=y)

    return Pair(in_numpyro, in_pymc)


def gaussian_process(random: Any) -> Pair:
    x = np.sort(random.uniform(0, 10, 40))
    y = np.sin(x) + 0.5 * np.cos(2.3 * x) + random.normal(0, 0.2, 40)

    def in_numpyro() -> None:
        length, height = (
            numpyro.sample("length", dist.LogNormal()),
            numpyro.sample("height", dist.HalfNormal(2)),
        )
        noise = numpyro.sample("noise", dist.HalfNormal(1))
        covariance = height**2 * jnp.exp(-0.5 * ((x[:, None] - x) / length) ** 2)
        covariance += (noise**2 + 1e-6) * np.eye(40)
        numpyro.sample("y", dist.MultivariateNormal(np.zeros(40), covariance), obs=y)

    def in_pymc() -> None:
        kernel = pm.HalfNormal("height", 2) ** 2 * pm.gp.cov.ExpQuad(1, pm.LogNormal("length"))
        pm.gp.Marginal(cov_func=kernel).marginal_likelihood(
            "y", x[:, None], y, pm.HalfNormal("noise", 1)
        )

    return Pair(in_numpyro, in_pymc)


MAKERS = (
    eight_schools,
    varying_intercepts,
    logistic,
    negative_binomial,
    robust_regression,
    mixture,
    stochastic_volatility,
    gaussian_process,
)
PAIRS = {maker.__name__: maker(np.random.default_rng(k)) for k, maker in enumerate(MAKERS)}


def pymc_model(pair: Pair) -> Any:
    with pm.Model() as model:
        pair.pymc()
    return model
