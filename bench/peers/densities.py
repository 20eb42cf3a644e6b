"""Each model for the peers, written once for both NumPyro and PyMC, with Tercet's names.

A likelihood keeps its normalising constant only where ln Z is compared.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from data_sets import Data
from functions import Function


class Language(Protocol):
    xp: Any  # jax.numpy or pytensor.tensor.

    def sample(self, name: str, family: str, *arguments: Any, size: int | None = None) -> Any: ...
    def observe(self, y: Any, family: str, *arguments: Any) -> None: ...
    def add(self, term: Any) -> None: ...
    def derived(self, name: str, value: Any) -> Any: ...

    def constant(self, value: Any) -> Any:
        """The value, without its gradient."""

    def recur(self, weight: Any, shocks: Any, count: int) -> Any:
        """x[t] = weight x[t - 1] + shocks[t]."""

    def scan(self, step: Callable[[Any, Any], Any], first: Any, inputs: Any) -> Any:
        """Every state after the first. Only JAX has it: PyTensor's is ten times slower."""


Density = Callable[[Language, Data], None]


def add_normal(m: Language, residuals: Any, sd: Any, count: int) -> None:
    m.add(-0.5 * m.xp.sum(residuals**2) / sd**2 - count * m.xp.log(sd))


def add_supernovae(m: Language, d: Data, squared_rates: Any, hubble: Any) -> None:
    distances = d["integration"] @ (1 / m.xp.sqrt(squared_rates)) / hubble
    m.add(d["constant"] - 0.5 * m.xp.sum((d["q"] - d["R"] @ m.xp.log(distances)) ** 2))


def lcdm(m: Language, d: Data) -> None:
    matter, hubble = m.sample("Om", "Uniform", 0.05, 0.6), m.sample("H0", "Uniform", 55.0, 85.0)
    add_supernovae(m, d, 1 + matter * (d["cubes"] - 1), hubble)


def wcdm(m: Language, d: Data) -> None:
    matter = m.sample("Om", "Uniform", 0.05, 0.6)
    dark = m.xp.exp((1 + m.sample("w", "Uniform", -2.5, -0.3)) * np.log(d["cubes"]))
    add_supernovae(m, d, matter * d["cubes"] + (1 - matter) * dark, 70.0)


def sinusoid(m: Language, d: Data) -> None:
    """The amplitudes are integrated out, as on Tercet's grid. Their prior's edges are far away."""
    xp, y = m.xp, d["y"] / d["y_err"]
    phase = 2 * np.pi * m.sample("f", "Uniform", 0.05, 3.0) * d["t"]
    s, c = xp.sin(phase) / d["y_err"], xp.cos(phase) / d["y_err"]
    ss, cc, sc, sy, cy = (xp.sum(each) for each in (s * s, c * c, s * c, s * y, c * y))
    determinant = ss * cc - sc**2
    explained = (cc * sy**2 - 2 * sc * sy * cy + ss * cy**2) / determinant
    constant = np.log(2 * np.pi / 100) - np.log(np.sqrt(2 * np.pi) * d["y_err"]).sum()
    m.add(constant - 0.5 * (y @ y - explained + xp.log(determinant)))


def add_linear(m: Language, d: Data, beta: Any, sigma: Any) -> None:
    squares = d["yy"] + beta @ (d["XX"] @ beta - 2 * d["Xy"])
    m.add(-d["n"] * m.xp.log(sigma) - 0.5 * squares / sigma**2)


def vague_sd(m: Language) -> Any:
    """Its square is InvGamma(5e-5, 5e-5)."""
    sigma = m.sample("sigma", "HalfFlat")
    m.add(-(1 + 1e-4) * m.xp.log(sigma) - 5e-5 / sigma**2)
    return sigma


def lasso(m: Language, d: Data) -> None:
    scale = m.sample("lambda2", "Exponential", 0.1) ** -0.5
    add_linear(m, d, m.sample("beta", "Laplace", 0.0, scale, size=d["K"]), vague_sd(m))


def conjugate(m: Language, d: Data) -> None:
    sigma = vague_sd(m)
    add_linear(m, d, m.sample("beta", "Normal", 0, sigma, size=d["K"]), sigma)


def flat(m: Language, d: Data) -> None:
    beta = m.sample("beta", "Normal", 0, 100, size=d["K"])
    add_linear(m, d, beta, m.sample("sigma", "Uniform", 0.0, 1000.0))


def eight_schools(m: Language, d: Data) -> None:
    mu, tau = m.sample("mu", "Normal", 0, 5), m.sample("tau", "HalfCauchy", 5)
    theta = m.derived("theta", mu + tau * m.sample("z", "Normal", 0, 1, size=d["J"]))
    m.observe(1.0 * d["y"], "Normal", theta, 1.0 * d["sigma"])


def kidiq(m: Language, d: Data) -> None:
    beta, sigma = m.sample("beta", "Flat", size=2), m.sample("sigma", "HalfCauchy", 2.5)
    add_normal(m, d["kid_score"] - beta[0] - beta[1] * d["mom_iq"], sigma, d["N"])


def garch(m: Language, d: Data) -> None:
    squares = (d["y"] - m.sample("mu", "Flat")) ** 2
    alpha0, alpha1 = m.sample("alpha0", "HalfFlat"), m.sample("alpha1", "Uniform", 0.0, 1.0)
    beta1 = m.derived("beta1", (1 - alpha1) * m.sample("share", "Uniform", 0.0, 1.0))
    shocks = m.xp.concatenate([np.array([d["sigma1"] ** 2]), alpha0 + alpha1 * squares[:-1]])
    variance = m.recur(beta1, shocks, d["T"])
    m.add(m.xp.log1p(-alpha1) - 0.5 * m.xp.sum(squares / variance + m.xp.log(variance)))


def arma(m: Language, d: Data) -> None:
    mu, phi = m.sample("mu", "Normal", 0, 10), m.sample("phi", "Normal", 0, 2)
    shocks = d["y"] - mu - phi * m.xp.concatenate([mu[None], d["y"][:-1]])
    errors = m.recur(-m.sample("theta", "Normal", 0, 2), shocks, d["T"])
    add_normal(m, errors, m.sample("sigma", "HalfCauchy", 2.5), d["T"])


def diamonds(m: Language, d: Data) -> None:
    b = m.sample("b", "Normal", 0, 1, size=d["X"].shape[1])
    intercept, sigma = m.sample("Intercept", "Flat"), m.sample("sigma", "HalfFlat")
    # Student's t, with 3 degrees of freedom and a scale of 10.
    m.add(-2 * m.xp.log1p((intercept - 8) ** 2 / 300) - 2 * m.xp.log1p(sigma**2 / 300))
    add_normal(m, d["Y"] - intercept - np.asfortranarray(d["X"]) @ b, sigma, d["N"])


def gp_pois_regr(m: Language, d: Data) -> None:
    rho, alpha = m.sample("rho", "Gamma", 25.0, 4.0), m.sample("alpha", "HalfNormal", 2)
    kernel = alpha**2 * m.xp.exp(-0.5 * np.subtract.outer(d["x"], d["x"]) ** 2 / rho**2)
    factor = m.xp.linalg.cholesky(kernel + 1e-10 * np.eye(d["N"]))
    f = m.derived("f", factor @ m.sample("z", "Normal", 0, 1, size=d["N"]))
    m.add(m.xp.sum(d["k"] * f - m.xp.exp(f)))


def hudson_lynx_hare(m: Language, d: Data) -> None:
    """The classical Runge-Kutta rule on the logs, in steps of a quarter of a year."""
    xp, h = m.xp, 0.25
    rate, hunt = m.sample("rate", "HalfFlat", size=2), m.sample("hunt", "HalfFlat", size=2)
    m.add(-0.5 * xp.sum(((rate - 1) / 0.5) ** 2 + ((hunt - 0.05) / 0.05) ** 2))
    first = xp.log(m.sample("z_init", "LogNormal", np.log(10), 1, size=2))
    sigma = m.sample("sigma", "LogNormal", -1, 1, size=2)

    def growth(z: Any) -> Any:
        return np.array([1, -1]) * (rate - hunt * xp.exp(z[::-1]))

    def step(z: Any, _: Any) -> Any:
        a = growth(z)
        b = growth(z + h / 2 * a)
        c = growth(z + h / 2 * b)
        return z + h / 6 * (a + 2 * (b + c) + growth(z + h * c))

    path = xp.vstack([first, m.scan(step, first, np.zeros(4 * d["N"]))[3::4]])
    m.observe(np.log(np.vstack([d["y_init"], d["y"]])), "Normal", path, sigma)


def hmm_example(m: Language, d: Data) -> None:
    """The forward algorithm. Chains start with `low` below `high`, and never cross."""
    xp, to_low = m.xp, m.sample("to_low", "Uniform", 0.0, 1.0, size=2)
    levels = xp.stack([m.sample("low", "HalfFlat"), m.sample("high", "HalfFlat")])
    emissions = xp.exp(-0.5 * (d["y"][:, None] - levels) ** 2)

    def step(last: Any, emission: Any) -> Any:
        low = xp.sum(last * to_low) / xp.sum(last)
        return xp.stack([low, 1 - low]) * emission

    forward = m.scan(step, emissions[0], emissions[1:])
    m.add(xp.log(xp.sum(emissions[0])) + xp.sum(xp.log(xp.sum(forward, axis=1))))
    m.add(-0.5 * xp.sum((levels - np.array([3, 10])) ** 2))


def line(m: Language, d: Data) -> None:
    mean = m.sample("slope", "Normal", 0, 10) * d["x"] + m.sample("intercept", "Normal", 0, 100)
    variance = d["y_err"] ** 2 + m.sample("scatter", "HalfNormal", 5) ** 2
    m.add(-0.5 * m.xp.sum((d["y"] - mean) ** 2 / variance + m.xp.log(2 * np.pi * variance)))


def logistic(m: Language, d: Data) -> None:
    beta = m.sample("beta", "Normal", 0, 2.5, size=d["K"])
    margin = np.asfortranarray((1 - 2 * d["y"])[:, None] * d["X"]) @ beta
    # This is softplus, spelt out so that the gradient can reuse its exponential.
    m.add(-m.xp.sum(0.5 * (margin + abs(margin)) + m.xp.log(1 + m.xp.exp(-abs(margin)))))


def correlated_normal(m: Language, d: Data) -> None:
    x = m.sample("x", "Flat", size=d["K"])
    # This is -x'Px/2, written so that its gradient, -Px, needs no second product.
    m.add((0.5 * m.constant(x) - x) @ (d["precision"] @ m.constant(x)))


def keplerian(m: Language, d: Data) -> None:
    xp, instrument = m.xp, d["tel"] - 1
    period = m.derived("period", xp.exp(m.sample("log_period", "Uniform", *np.log([100, 5000]))))
    k, e = m.sample("K", "Uniform", 0.0, 50.0), m.sample("e", "Beta", 0.867, 3.03)
    omega, longitude = (m.sample(x, "Uniform", 0.0, 2 * np.pi) for x in ("omega", "longitude"))
    offset = m.sample("offset", "Normal", 0, 20, size=3)
    jitter = m.sample("jitter", "HalfNormal", 10, size=3)

    mean_anomaly = 2 * np.pi * (d["t"] - d["t"].mean()) / period + longitude - omega
    anomaly = mean_anomaly + e * xp.sin(mean_anomaly)
    for _ in range(2):  # Newton's steps. Only the last one needs a gradient.
        anomaly = m.constant(anomaly)
        anomaly -= (anomaly - e * xp.sin(anomaly) - mean_anomaly) / (1 - e * xp.cos(anomaly))
    cosine = xp.cos(anomaly)
    turned = (cosine - e) * xp.cos(omega) - xp.sqrt(1 - e**2) * xp.sin(anomaly) * xp.sin(omega)
    residuals = d["rv"] - k * (turned / (1 - e * cosine) + e * xp.cos(omega)) - offset[instrument]
    variance = d["rv_err"] ** 2 + jitter[instrument] ** 2
    m.add(-0.5 * xp.sum(residuals**2 / variance + xp.log(variance)))


def varying_intercepts(m: Language, d: Data) -> None:
    mu, tau = m.sample("mu", "Normal", 0, 5), m.sample("tau", "HalfNormal", 2)
    a, b = m.sample("a", "Normal", mu, tau, size=40), m.sample("b", "Normal", 0, 5)
    m.observe(d["y"], "Normal", a[d["group"]] + b * d["x"], m.sample("sd", "Exponential", 1))


def stochastic_volatility(m: Language, d: Data) -> None:
    steps = m.sample("z", "Normal", 0, 1, size=len(d["y"]))
    walk = m.sample("step", "LogNormal", -2, 0.5) * m.xp.cumsum(steps)
    m.observe(d["y"], "Normal", 0, m.xp.exp(walk))


def of_function(function: Function) -> Density:
    def density(m: Language, _: Data) -> None:
        low, high = np.array([function.low, function.high], float)
        m.add(function.log_likelihood(m.sample("x", "Uniform", low, high, size=len(low)), m.xp))

    return density
