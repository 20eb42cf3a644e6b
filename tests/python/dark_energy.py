"""Checks the guide on dark energy against sums over a plain grid."""

import math

import numpy as np
from known import ALLOWED_ERRORS
from scipy import integrate, linalg, stats

LIGHT_SPEED = 299792.458


def integrated_likelihood(om, w):
    """On the grid of these, over the uniform prior of M. It is normal in M."""
    z, z_hel, magnitude, error = np.loadtxt("lcparam_DS17f.txt", usecols=(1, 2, 4, 5), unpack=True)
    covariance = np.loadtxt("sys_DS17f.txt", skiprows=1).reshape(len(z), -1) + np.diag(error**2)
    om, w = om[:, None, None, None], w[:, None, None]

    def slowness(share):
        scale = 1 + z[:, None] * share
        return z[:, None] / np.sqrt(om * scale**3 + (1 - om) * scale ** (3 + 3 * w))

    distance = (1 + z_hel) * LIGHT_SPEED / 70 * integrate.fixed_quad(slowness, 0, 1, n=10)[0]
    residuals = magnitude - 5 * np.log10(distance) - 25
    weights = linalg.solve(covariance, np.ones(len(z)))
    residuals -= (residuals @ weights / weights.sum())[..., None]
    at_best = stats.multivariate_normal(cov=covariance).pdf(residuals).reshape(len(om), len(w))
    return at_best * math.sqrt(2 * math.pi / weights.sum()) / 2


def check_dark_energy(names, text):
    om = np.linspace(0.05, 0.6, 111)
    flat, outside = stats.uniform(0.05, 0.55), stats.norm(0.3, 0.02)
    for name, prior, w in [
        ("alone", flat, np.linspace(-2.5, -0.3, 111)),
        ("wcdm", outside, np.linspace(-2.5, -0.3, 111)),
        ("narrow", outside, np.linspace(-1.5, -0.5, 51)),
        ("lcdm", outside, np.full(3, -1.0)),
    ]:
        density = integrated_likelihood(om, w) * prior.pdf(om)[:, None]

        def total(values, density=density):
            over_w = integrate.simpson(values * density, dx=1 / (density.shape[1] - 1))
            return integrate.simpson(over_w, x=om)

        result, grid_error = names[name], 1e-4
        allowed = ALLOWED_ERRORS * result.log_z_err + grid_error
        assert abs(result.log_z - math.log(total(1))) < allowed, name
        for parameter, values in {"Om": om[:, None], "w": w}.items():
            if figures := result.summary["parameters"].get(parameter):
                mean = total(values) / total(1)
                sd = math.sqrt(total((values - mean) ** 2) / total(1))
                allowed = ALLOWED_ERRORS * figures["mcse"] + grid_error
                assert abs(figures["mean"] - mean) < allowed, name
                assert abs(figures["sd"] - sd) < allowed, name
