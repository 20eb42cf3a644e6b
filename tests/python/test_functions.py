"""Likelihoods written in Python, in each form that users have them."""

import math
import multiprocessing
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from known import (
    BOX,
    LOG_Z,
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


def test_one_point_is_frugal_and_its_calls_are_counted():
    seen = []
    result = tercet.sample(lambda x: seen.append(x.shape) or one_point(x), BOX, seed=1)
    assert_matches(result)
    assert set(seen) == {(2,)}
    assert calls_of(result) == len(seen) < 20_000


@pytest.mark.parametrize("frugal", [None, False, True])
@pytest.mark.parametrize("is_vectorized", [False, True])
def test_an_option_chooses_the_plan_either_way(is_vectorized, frugal):
    function = vectorized if is_vectorized else one_point
    result = tercet.sample(function, BOX, vectorized=is_vectorized, frugal=frugal, seed=2)
    assert_matches(result)
    expected = not is_vectorized if frugal is None else frugal
    assert (result.summary["sampler"] == "smc") == expected


@pytest.mark.parametrize("sampler", ["nested", "ensemble", "nuts", "grid"])
def test_every_sampler_stays_within_the_priors(sampler):
    def checked(points):
        assert points.ndim == 2 and 0 < len(points) <= 500 and (np.abs(points) <= 5).all()
        return vectorized(points)

    result = tercet.sample(
        checked, BOX, vectorized=True, batch_size=500, sampler=sampler, ess=4000, seed=3
    )
    assert_matches(result, log_z=LOG_Z if sampler in ("nested", "grid") else None)


@pytest.mark.parametrize(
    "arguments",
    [
        dict(model=vectorized, priors=BOX, gradient=gradient, vectorized=True),
        dict(model=lambda x: (one_point(x), gradient(x)), priors=BOX, gradient=True),
        dict(
            model=vectorized,
            prior_transform=lambda u: 10 * u - 5,
            names=["x", "y"],
            gradient=gradient,
            vectorized=True,
        ),
    ],
)
def test_nuts_follows_a_given_gradient(arguments):
    result = tercet.sample(**arguments, sampler="nuts", ess=3000, seed=4)
    assert_matches(result, log_z=None)
    assert result.sample_stats["n_steps"].mean() < 8


def test_a_wrong_gradient_is_refused():
    with pytest.raises(tercet.InputError, match="gradient by x is wrong.*gradient="):
        tercet.sample(vectorized, BOX, vectorized=True, gradient=lambda x: -gradient(x))


def test_a_log_posterior_with_blobs_starts_from_a_small_ball():
    def log_probability(point, shift, *, scale):
        inside = (np.abs(point - MEANS) < 8 * SDS).all()
        return (scale * one_point(point) + shift if inside else -np.inf), "blob"

    start = [1.2, -1.9] + 1e-4 * np.random.default_rng(1).normal(size=(32, 2))
    result = tercet.sample(
        log_probability, start=start, names=["x", "y"], args=[7], kwargs={"scale": 1}, seed=5
    )
    assert result.summary["sampler"] == "ensemble" and result.log_z is None
    assert_matches(result, log_z=None)


def test_vectorized_blobs_of_text_do_no_harm():
    def with_blobs(points):
        return [(value, "blob") for value in vectorized(points)]

    assert_matches(tercet.sample(with_blobs, BOX, vectorized=True, frugal=True, seed=5))


def test_a_log_posterior_with_a_gradient_runs_nuts_from_one_point():
    result = tercet.sample(
        vectorized, start=[0, 0], names=["x", "y"], gradient=gradient, vectorized=True, seed=6
    )
    assert result.summary["sampler"] == "nuts"
    assert_matches(result, log_z=None)


def test_starts_in_two_modes_get_their_weights():
    def two_modes(points):
        x = points[:, 0]
        return np.logaddexp(-0.5 * ((x - 50) / 0.1) ** 2, -0.5 * ((x + 50) / 0.1) ** 2 - 2)

    options = dict(start=[[50], [-50]], vectorized=True, ess=1000, seed=7)
    result = tercet.sample(two_modes, **options)
    heavy = result.summary["modes"][0]
    assert result.verdict == "ok"
    assert abs(heavy["weight"] - 1 / (1 + math.exp(-2))) < 4 * heavy["weight_err"] < 0.05
    with pytest.warns(tercet.UnreliableWarning, match="in place of start="):
        tercet.sample(two_modes, sampler="ensemble", **options)


def test_the_function_cannot_corrupt_the_run():
    kept, buffer = [], np.empty(1024)

    def vandal(points):
        values = buffer[: len(points)] if points.ndim == 2 else buffer[:1]
        values[:] = vectorized(np.atleast_2d(points))
        kept.append(points)
        for each in kept[-2:]:
            each[...] = np.nan
        return values

    for is_vectorized in (False, True):
        options = dict(vectorized=is_vectorized, frugal=True, seed=8)
        plain = vectorized if is_vectorized else lambda x: vectorized(x[np.newaxis])[0]
        assert_same_draws(
            tercet.sample(vandal, BOX, **options), tercet.sample(plain, BOX, **options)
        )


def fails_on_the_right(point):
    if point[0] > 4.9:
        point[:] = 0
        raise ZeroDivisionError("on the right")
    return 0.0


@pytest.mark.parametrize("in_pool", [False, True])
def test_an_exception_arrives_with_its_traceback_and_point(in_pool):
    with multiprocessing.Pool(2) as pool, pytest.raises(ZeroDivisionError) as caught:
        tercet.sample(fails_on_the_right, BOX, pool=pool if in_pool else None, seed=9)
    x, y = caught.value.point.tolist()
    assert x > 4.9
    text = "".join(traceback.format_exception(caught.value))
    assert "in fails_on_the_right" in text and f"x = {x}, y = {y}" in text


@pytest.mark.parametrize(
    ("function", "options", "error", "message"),
    [
        (lambda x: math.nan if x[0] < 0 else 0.0, {}, RuntimeError, "NaN at x = -"),
        (lambda x: math.inf, {}, RuntimeError, r"\+inf at x = "),
        (lambda x: -math.inf, {}, tercet.InputError, "-inf at all of"),
        (lambda x: None, {}, tercet.InputError, "returned None"),
        (lambda x: x, {}, tercet.InputError, "2 numbers for a point.*Return their sum"),
        (lambda x: np.outer(x, x), {}, tercet.InputError, r"shape \(2, 2\), not \(\)"),
        (lambda x: x.sum(), {"vectorized": True}, tercet.InputError, "vectorized=True"),
        (one_point, {"gradient": True}, tercet.InputError, "return the value and the gradient"),
        (one_point, {"sampler": "slice"}, tercet.InputError, "choose one of"),
        (one_point, {"ess": -1}, tercet.InputError, "give a number from"),
        (one_point, {"nlive": 500}, tercet.InputError, "nlive"),
        (one_point, {"where": "x>1"}, tercet.InputError, "do not apply to a function"),
        (one_point, {"start": [0, 0]}, tercet.InputError, "just one of"),
        (one_point, {"data": {"x": [1]}}, tercet.InputError, "args="),
    ],
)
def test_mistakes_are_named(function, options, error, message):
    with pytest.raises(error, match=message):
        tercet.sample(function, BOX, seed=1, **options)


class FuturesPool(ThreadPoolExecutor):
    """Its map gives futures, as a Dask client's does."""

    def map(self, function, items):
        return [self.submit(function, item) for item in items]


@pytest.mark.parametrize("make_pool", [multiprocessing.Pool, ProcessPoolExecutor, FuturesPool])
def test_a_pool_changes_no_draw(make_pool):
    options = dict(frugal=True, ess=2000, seed=10)
    with make_pool(2) as pool:
        function = one_point if make_pool is multiprocessing.Pool else vectorized
        options["vectorized"] = function is vectorized
        pooled = tercet.sample(function, BOX, pool=pool, **options)
    assert_same_draws(pooled, tercet.sample(function, BOX, threads=1, **options))


def test_float32_is_noted_and_unreliable_where_it_is_too_coarse():
    def rounded(points, offset):
        return (vectorized(points) + offset).astype(np.float32)

    options = dict(vectorized=True, frugal=True, seed=11)
    fine = tercet.sample(rounded, BOX, args=[0], **options)
    assert_matches(fine)
    assert any("float32" in note for note in fine.summary["notes"])
    with pytest.warns(tercet.UnreliableWarning, match="float32"):
        tercet.sample(rounded, BOX, args=[-2e6], **options)


def test_jax_compiles_for_few_shapes():
    import jax

    jax.config.update("jax_enable_x64", True)
    shapes = []

    @jax.jit
    def compiled(points):
        shapes.append(points.shape)
        return jax.vmap(jax.value_and_grad(one_point))(points)

    result = tercet.sample(
        compiled, BOX, vectorized=True, gradient=True, sampler="nuts", ess=3000, seed=12
    )
    assert_matches(result, MOMENTS, None)
    assert len(shapes) <= 11


@pytest.mark.parametrize("is_vectorized", [False, True])
def test_pytorch_gets_tensors(is_vectorized):
    torch = pytest.importorskip("torch")
    means = torch.tensor(MEANS, requires_grad=True)

    def function(points):
        return -0.5 * torch.sum(torch.square(torch.sub(points, means) / torch.tensor(SDS)), dim=-1)

    assert_matches(tercet.sample(function, BOX, vectorized=is_vectorized, seed=13))
