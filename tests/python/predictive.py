"""Checks of predictive draws against exact distributions, in standard errors."""

import arviz
import numpy as np
from known import ALLOWED_ERRORS

# One more, since each test makes many comparisons.
ERRORS = ALLOWED_ERRORS + 1


def assert_mean(values, exact, name=""):
    """Of draws in the shape (chain, draw)."""
    values = np.atleast_2d(np.asarray(values, float))
    error = values.std() / np.sqrt(min(values.size, arviz.ess(values, method="mean")))
    assert abs(values.mean() - exact) <= ERRORS * error, f"{name}: {values.mean()}, not {exact}"


def assert_follows(values, exact, name=""):
    for point in np.unique(exact.ppf([0.02, 0.25, 0.5, 0.75, 0.98])):
        if exact.cdf(point) < 1:
            assert_mean(values <= point, exact.cdf(point), f"{name} at {point}")


def assert_normal(draws, mean, covariance):
    """Of draws in the shape (chain, draw, row). Each row is checked, and so is their sum."""
    for weights in [*np.eye(len(mean)), np.ones(len(mean))]:
        z = (draws - mean) @ weights / np.sqrt(weights @ covariance @ weights)
        assert_mean(z, 0)
        assert_mean(z**2, 1)


def conditional(covariance, seen, values):
    """The mean and covariance of the rest of a normal of mean 0, given its first `seen` values."""
    gain = np.linalg.solve(covariance[:seen, :seen], covariance[:seen, seen:]).T
    return gain @ values, covariance[seen:, seen:] - gain @ covariance[:seen, seen:]
