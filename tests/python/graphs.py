"""Compares a function with its graph, without a run."""

import numpy as np
from tercet._call import Call
from tercet._priors import from_priors
from tercet._tracing.function import Tracer


def traced(function, size, prior="normal(0,1)"):
    space = from_priors([prior] * size, None, None)
    return Tracer(Call(function, False, (), {}, space.names), space, False, 1).likelihood()


def assert_same_function(function, size, seed=0, tolerance=1e-9):
    """At other points than those that the tracer has seen. A few may lie next to a kink."""
    likelihood = traced(function, size, "uniform(-1,1)")
    points = np.random.default_rng(seed).uniform(-1, 1, (12, size))
    with np.errstate(all="ignore"):
        true = np.array([function(point) for point in points], float)
        steps = 1e-6 * np.eye(size)
        rises = [[function(x + step) - function(x - step) for step in steps] for x in points]
    np.testing.assert_allclose(likelihood.values(points)[:, 0], true, tolerance, tolerance)
    loose = max(1e-5, 1e3 * tolerance)
    agree = np.isclose(likelihood.gradients(points), np.array(rises) / 2e-6, loose, loose)
    assert (~agree.all(axis=1) & np.isfinite(true)).sum() <= 1 < np.isfinite(true).sum()
