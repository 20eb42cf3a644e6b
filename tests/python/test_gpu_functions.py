"""Vectorised functions that take their points on a GPU.

The simulated device lends arrays of the CPU, so there NumPy can stand for a GPU's library.
"""

import itertools
import math
import os
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
import scipy.stats
from known import (
    BOX,
    MEANS,
    MOMENTS,
    SDS,
    assert_matches,
    assert_same_draws,
    calls_of,
    gradient,
    one_point,
    vectorized,
)

import tercet

pytestmark = pytest.mark.usefixtures("untraced")

jax.config.update("jax_enable_x64", True)

SIMULATED = dict(vectorized=True, device="simulated")
ON_A_CARD = pytest.param(
    "cuda",
    marks=pytest.mark.skipif(
        "TERCET_REQUIRE_GPU" not in os.environ, reason="TERCET_REQUIRE_GPU is not set"
    ),
)


@pytest.mark.parametrize("device", ["simulated", ON_A_CARD])
def test_jax_gets_its_own_arrays_in_few_shapes(device):
    if device == "cuda" and jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU")
    shapes = []
    kinds = []

    @jax.jit
    def compiled(points):
        shapes.append(points.shape)
        return jax.vmap(jax.value_and_grad(one_point))(points)

    def function(points):
        kinds.append(isinstance(points, jax.Array))
        return compiled(points)

    options = dict(vectorized=True, gradient=True, sampler="nuts", ess=3000, seed=1)
    result = tercet.sample(function, BOX, device=device, **options)
    assert_matches(result, MOMENTS, None)
    assert result.summary["device"] == device
    # Only the search before the sampler, and the checks after it, take points from the host.
    assert [kind for kind, _ in itertools.groupby(kinds)] == [False, True, False]
    assert all(math.log2(rows).is_integer() and rows <= 1024 for rows, _ in shapes)


@pytest.mark.parametrize(
    ("library", "device"),
    [
        ("torch", "simulated"),
        *(pytest.param(name, "cuda", marks=ON_A_CARD.marks) for name in ("torch", "cupy")),
    ],
)
def test_pytorch_and_cupy_get_their_own_arrays(library, device):
    module = pytest.importorskip(library)
    place = {"device": "cpu" if device == "simulated" else device} if library == "torch" else {}
    means, sds = module.asarray(MEANS, **place), module.asarray(SDS, **place)

    def function(points):
        z = module.subtract(points, means) / sds
        return -0.5 * module.square(z).sum(1), -z / sds

    options = dict(vectorized=True, gradient=True, sampler="nuts", ess=3000, seed=2)
    assert_matches(tercet.sample(function, BOX, device=device, **options), MOMENTS, None)


def test_a_function_that_refuses_numpy_is_fed_by_a_loaded_library(monkeypatch):
    class ndarray(np.ndarray):
        __module__ = "cupy"
        device = types.SimpleNamespace(synchronize=lambda: None)

    cupy = types.SimpleNamespace(
        array=lambda values: np.array(values).view(ndarray),
        from_dlpack=lambda lent: np.from_dlpack(lent).view(ndarray),
        ascontiguousarray=lambda values, dtype: np.ascontiguousarray(values, dtype).view(ndarray),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)

    def function(points):
        if not isinstance(points, ndarray):
            raise TypeError("Unsupported type")
        return vectorized(points)

    for device, used in [("simulated", "simulated"), ("auto", "cpu")]:
        result = tercet.sample(function, BOX, vectorized=True, device=device, ess=3000, seed=3)
        assert_matches(result)
        assert result.summary["device"] == used


@pytest.mark.parametrize("sampler", ["nuts", "hmc", "ensemble", "nested", "grid"])
def test_every_sampler_gives_only_valid_points(sampler):
    seen = []

    def function(points):
        assert 0 < len(points) <= 500
        assert np.all(np.abs(points[:, [0, 2]]) <= 5) and np.all(points[:, 1] == 7)
        seen.append(len(points))
        return vectorized(points[:, [0, 2]])

    priors = {"x": BOX["x"], "fixed": 7, "y": BOX["y"]}
    options = dict(sampler=sampler, batch_size=500, ess=3000, seed=4)
    result = tercet.sample(function, priors, **SIMULATED, **options)
    assert_matches(result, **({} if sampler in ("nested", "grid") else {"log_z": None}))
    assert sum(seen) == calls_of(result) + 2 * 16  # The comparison of the two paths.


def test_differences_steer_as_the_gradient_does():
    options = dict(sampler="nuts", chains=4, warmup=30, draws=10, seed=5, **SIMULATED)
    with pytest.warns(tercet.UnreliableWarning):
        given = tercet.sample(vectorized, BOX, gradient=gradient, **options)
        differenced = tercet.sample(vectorized, BOX, **options)
    np.testing.assert_allclose(differenced.samples, given.samples, atol=1e-3)


def test_the_function_may_change_and_keep_its_points():
    kept = []

    def careless(points):
        values = vectorized(points)
        points[:] = np.nan
        kept.append(points)
        return values

    options = dict(sampler="ensemble", ess=1000, seed=6, **SIMULATED)
    assert_same_draws(
        tercet.sample(careless, BOX, **options), tercet.sample(vectorized, BOX, **options)
    )
    assert all(np.isnan(points).all() for points in kept)


def test_answers_may_be_float32_and_in_any_layout():
    def function(points):
        values = np.stack([vectorized(points)] * 2, axis=1).astype(np.float32)
        return values[:, :1], np.asfortranarray(gradient(points), np.float32)

    options = dict(gradient=True, sampler="nuts", ess=3000, seed=7)
    result = tercet.sample(function, BOX, **SIMULATED, **options)
    assert_matches(result, MOMENTS, None)
    assert any("float32" in note for note in result.summary["notes"])


def near_the_peak(points):
    """True at none of the few points that are tried before the run."""
    return np.all(np.abs(points - MEANS) < SDS, axis=1)


def test_nan_and_exceptions_name_their_points():
    with pytest.raises(RuntimeError, match=r"NaN.* at x = [01]\.\d+, y = -[12]\."):
        tercet.sample(
            lambda x: np.where(near_the_peak(x), np.nan, vectorized(x)), BOX, seed=8, **SIMULATED
        )

    def fails(points):
        if near_the_peak(points).any():
            points[:] = 0
            raise KeyError("here")
        return vectorized(points)

    with pytest.raises(KeyError) as caught:
        tercet.sample(fails, BOX, seed=8, **SIMULATED)
    assert near_the_peak(caught.value.point).any()


def only_for_numpy(points):
    if isinstance(points, jax.Array):
        raise TypeError("not an ndarray")
    return jax.numpy.asarray(vectorized(points))


def depends_on_its_input_type(points):
    return jax.numpy.asarray(vectorized(points)) * (2 if isinstance(points, jax.Array) else 1)


@pytest.mark.parametrize(
    ("function", "priors", "options", "message"),
    [
        (one_point, BOX, {"vectorized": False}, "must be vectorised"),
        (vectorized, BOX, {"pool": ThreadPoolExecutor(1)}, "a pool cannot"),
        (vectorized, BOX | {"x": scipy.stats.weibull_min(2)}, {}, "runs on the host"),
        (lambda x: list(vectorized(x)), BOX, {}, "does not answer with an array"),
        (only_for_numpy, BOX, {}, "fails for points on the GPU.*not an ndarray"),
        (depends_on_its_input_type, BOX, {}, "other answers"),
    ],
)
def test_what_cannot_run_on_a_gpu_says_why(function, priors, options, message):
    with pytest.raises((RuntimeError, tercet.InputError), match=message):
        tercet.sample(function, priors, seed=9, **SIMULATED | options)
