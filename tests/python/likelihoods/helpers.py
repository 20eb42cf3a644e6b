"""Small functions that several fields share."""

import numpy as np
from scipy.special import gammaln

C_KMS = 299792.458
LN_2PI = np.log(2 * np.pi)


def chi_square(data, model, err):
    return np.sum(((data - model) / err) ** 2)


def gaussian_loglike(resid, sigma, jitter=None):
    var = sigma**2
    if jitter is not None:
        var = var + jitter**2
    return -0.5 * np.sum(resid**2 / var + np.log(var) + LN_2PI)


def poisson_loglike(counts, expected):
    expected = np.clip(expected, 1e-12, None)
    return (counts * np.log(expected) - expected - gammaln(counts + 1)).sum()


def in_bounds(theta, bounds):
    return all(lo < value < hi for value, (lo, hi) in zip(theta, bounds, strict=True))


def solve_kepler(M, e, tol=1e-10, max_iter=50):
    """The eccentric anomaly, by Newton's method."""
    E = M + 0.85 * e * np.sign(np.sin(M))
    for _ in range(max_iter):
        step = (E - e * np.sin(E) - M) / (1 - e * np.cos(E))
        E -= step
        if np.max(np.abs(step)) < tol:
            break
    return E


def ball(rng, centre, scale, walkers=32):
    """Starting points for an ensemble."""
    return centre + np.asarray(scale) * rng.standard_normal((walkers, len(centre)))
