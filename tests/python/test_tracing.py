"""Whole runs of traced functions, and of those that must run as they are."""

import ctypes
import ctypes.util
import math
import random
import sys
import threading
from functools import partial

import numpy as np
import pytest
import scipy.stats
from known import BOX, assert_matches, assert_same_draws, one_point, vectorized
from likelihoods import CASES
from scipy.integrate import quad

import tercet


@pytest.mark.parametrize("name", CASES)
def test_a_likelihood_as_its_author_wrote_it(name):
    case = CASES[name]()
    result = tercet.sample(case.function, **case.arguments, trace=True, ess=1000, seed=1)
    assert result.verdict == "ok" and result.summary["engine"] == "traced"
    assert (np.abs(result.samples.mean(axis=0) - case.truth) < 4 * result.samples.std(axis=0)).all()


@pytest.mark.parametrize("sampler", ["auto", "nuts", "hmc", "ensemble", "nested", "smc", "grid"])
def test_every_sampler_takes_a_traced_function(sampler):
    result = tercet.sample(one_point, BOX, sampler=sampler, seed=2)
    assert result.summary["engine"] == "traced"
    assert_matches(result) if result.log_z else assert_matches(result, log_z=None)


def test_each_way_to_give_priors():
    shifted = {"x": scipy.stats.uniform(-5, 10), "y": scipy.stats.beta(1, 1, -5, 10), "z": 3}
    for arguments in (
        dict(model=lambda x: vectorized(x[:, :2]) * x[:, 2] / 3, priors=shifted, vectorized=True),
        dict(model=one_point, prior_transform=lambda u: 10 * u - 5, names=["x", "y"]),
    ):
        assert_matches(tercet.sample(**arguments, trace=True, seed=3))


def test_a_seed_repeats_at_any_thread_count():
    assert_same_draws(*(tercet.sample(one_point, BOX, seed=4, threads=n) for n in (1, 3)))


def test_on_the_simulated_device():
    result = tercet.sample(one_point, BOX, device="simulated", sampler="smc", ess=3000, seed=5)
    assert (result.summary["engine"], result.summary["device"]) == ("traced", "simulated")
    assert_matches(result)


def test_jax_is_traced_in_float64():
    jax = pytest.importorskip("jax")

    def function(x):
        scaled = (x - jax.numpy.array([1, -2])) * jax.numpy.array([2, 10])
        return jax.lax.scan(lambda total, z: (total - z * z / 2, None), 1e9, scaled)[0] - 1e9

    for each in (function, jax.jit(function)):
        assert_matches(tercet.sample(each, BOX, trace=True, seed=6))


calls = 0
seen = []
fabs = ctypes.CDLL(ctypes.util.find_library("m")).fabs
fabs.argtypes, fabs.restype = [ctypes.c_double], ctypes.c_double


def counts(x):
    global calls
    calls += 1
    return one_point(x)


def keeps(x):
    seen.append(x)
    return one_point(x)


def catches_all(x):
    try:
        return one_point(x)
    except:  # noqa: E722
        return -np.inf


class Remembers:
    last = None

    def __call__(self, x):
        self.last = x
        return one_point(x)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (counts, "sets the global calls"),
        (keeps, "changes a list"),
        (Remembers(), "changes an attribute"),
        (catches_all, "bare except"),
        (lambda x: one_point(x) + 0 * random.random(), "random numbers"),
        (lambda x: one_point(x) + 0 * np.random.normal(), "random numbers"),
        (lambda x: one_point(x) if isinstance(x[0], float) else 0.0, "tests the type"),
        (lambda x: -fabs(one_point(x)), "compiled"),
        (lambda x: one_point(x) + 0 * np.percentile(x, 30), "percentile cannot be traced"),
    ],
)
def test_what_cannot_be_traced_runs_as_it_is(function, reason):
    with pytest.raises(tercet.InputError, match=reason):
        tercet.sample(function, BOX, trace=True)
    result = tercet.sample(function, BOX, seed=7)
    assert result.summary["engine"] == "function"
    (note,) = (each for each in result.summary["notes"] if "not traced" in each)
    assert reason in note and "(test_tracing.py, line " in note
    assert_same_draws(result, tercet.sample(one_point, BOX, trace=False, seed=7))
    assert all(type(point) is np.ndarray for point in seen)


def aliased(width, x):
    """A merged array is a copy, so its graph misses the write."""
    values = np.zeros(1)
    other = values if abs(x[1] + 2) < width else np.zeros(1)
    other[0] = 1e-3
    return one_point(x) + values[0]


def test_a_graph_that_is_wrong_only_in_a_rare_branch_is_dropped():
    with pytest.raises(tercet.InputError, match="its graph gives"):
        tercet.sample(partial(aliased, 0.02), BOX, trace=True)


def test_a_graph_that_is_wrong_only_in_the_posterior_is_dropped(tmp_path):
    function = partial(aliased, 0.02)
    priors = BOX | {"y": "uniform(-5000,5000)"}
    result = tercet.sample(function, priors, seed=8, out=tmp_path)
    assert tercet.load(tmp_path).summary["engine"] == "function"
    assert_same_draws(result, tercet.sample(function, priors, seed=8, trace=False))


def test_an_integral_is_refined_for_the_posterior():
    """It needs many more nodes there than in most of the prior."""

    def function(x):
        width = 0.003 + (x[0] - 1) ** 2
        area = quad(lambda t: width / (width**2 + t * t), 0, 1)[0]
        return one_point(x) + 10 * (area - math.atan(1 / width))

    assert_matches(tercet.sample(function, BOX, trace=True, seed=9))


def test_an_exception_in_the_prior_reaches_the_user():
    def function(x):
        if abs(x[0] - 1) < 0.01:
            raise KeyError("here")
        return one_point(x)

    with pytest.raises(KeyError, match="here"):
        tercet.sample(function, BOX, seed=10)


def test_modules_stay_as_they_are_while_threads_trace():
    modules = [np, math, sys.modules[__name__], sys.modules["known"]]
    before = [dict(vars(module)) for module in modules]
    results = []

    def run():
        results.append(tercet.sample(lambda x: math.fsum([one_point(x)]), BOX, trace=True, seed=11))

    threads = [threading.Thread(target=run) for _ in range(3)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        assert math.fsum is before[1]["fsum"] and type(np.zeros(1)) is np.ndarray
    assert_same_draws(results[0], results[2])
    for module, old in zip(modules, before, strict=True):
        assert all(vars(module)[name] is value for name, value in old.items())


def test_a_traced_run_resumes_unless_its_function_changed(tmp_path):
    with pytest.warns(tercet.UnreliableWarning, match="limit"):
        tercet.sample(one_point, BOX, seed=12, out=tmp_path, max_calls=20_000)
    with pytest.raises(tercet.InputError, match="changed"):
        tercet.sample(lambda x: 2 * one_point(x), BOX, out=tmp_path, resume=True)
    resumed = tercet.sample(one_point, BOX, out=tmp_path, resume=True, max_calls=1e9)
    assert resumed.summary["engine"] == "traced"
    assert_matches(resumed)
