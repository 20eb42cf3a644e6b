"""Derived quantities and blobs of Python functions, from sampling to the saved result."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.stats
from known import BOX, MOMENTS, assert_matches, calls_of, gradient, one_point, vectorized
from numpy.testing import assert_allclose, assert_array_equal

import tercet

SUM = (-1.0, math.hypot(0.5, 0.1))
PRODUCT = (-2.0, math.sqrt(1.25 * 4.01 - 4))


def with_blobs(point):
    if point[0] < -3:
        return -np.inf
    return one_point(point), point[0] * point[1], "text"


@pytest.mark.parametrize("sampler", ["auto", "nuts", "ensemble", "nested", "smc"])
def test_a_traced_function_has_both_with_their_errors(sampler):
    derived = {"sum": lambda p: p[0] + p[1], "squares": lambda p: p**2}
    options = dict(derived=derived, blobs=["product", None], sampler=sampler, ess=2000, seed=1)
    result = tercet.sample(with_blobs, BOX, trace=True, **options)
    assert_matches(result, MOMENTS | {"sum": SUM, "product": PRODUCT}, None)
    assert result.summary["derived"] == ["sum", "squares[0]", "squares[1]", "product"]
    x, y = result.draws["x"], result.draws["y"]
    assert_allclose(result.draws["product"], x * y, rtol=1e-14)
    assert_allclose(result.draws["squares[1]"], y**2, rtol=1e-14)
    best = result.summary["best_fit"]["parameters"]
    assert best["sum"] == pytest.approx(best["x"] + best["y"])
    if dead := result.dead_points:
        assert_array_equal(np.isnan(dead["product"]), dead["x"] < -3)


def test_traced_quantities_are_not_called_for_each_draw(monkeypatch):
    calls, plainly = [], tercet._call.Call.blobs_at
    monkeypatch.setattr(
        tercet._call.Call, "blobs_at", lambda *given: calls.append(1) or plainly(*given)
    )
    result = tercet.sample(with_blobs, BOX, derived={"r": lambda p: math.hypot(*p)}, seed=1)
    assert len(calls) < 200 < result.draws["r"].size / 50
    assert_allclose(result.draws["r"], np.hypot(*result.samples.T)[np.newaxis], rtol=1e-14)
    assert "blob1 is not kept" in str(result)


@pytest.mark.parametrize("pool", [None, ThreadPoolExecutor(2)])
def test_a_slow_function_is_not_run_again_for_its_blobs(pool):
    seen = []

    def counted(point):
        seen.append(1)
        return with_blobs(point)

    options = dict(trace=False, pool=pool, ess=1000, seed=2)
    without = tercet.sample(counted, BOX, blobs=[], **options)
    seen.clear()
    result = tercet.sample(counted, BOX, **options)
    assert list(without.draws) == ["x", "y"]
    assert calls_of(result) == len(seen) < 1.02 * calls_of(without)
    assert_allclose(result.draws["blob0"], result.draws["x"] * result.draws["y"], atol=1e-13)


@pytest.mark.parametrize("trace", [True, False])
def test_they_see_whole_points_after_any_transform(trace):
    priors = {"x": scipy.stats.logistic(0, 2), "c": 3, "y": "uniform(-5,5)"}
    derived = {"one": lambda p: p[0] * p[1], "many": lambda p: p[:, 2] + p[:, 1]}
    result = tercet.sample(
        lambda p: (vectorized(p[:, ::2]), {"twice": 2 * p[:, 0], "unwanted": p[:, 1]}),
        priors,
        vectorized=True,
        derived=derived,
        blobs=["twice"],
        trace=trace,
        ess=1000,
        seed=3,
    )
    x, y, one, many, twice = result.draws.values()
    assert_allclose([one, many, twice], [3 * x, y + 3, 2 * x], rtol=1e-14)


def test_blobs_follow_a_gradient_and_names_may_be_those_of_elements():
    result = tercet.sample(
        lambda p: (one_point(p), gradient(p), [p[1], p[0]]),
        start=[[1, -2], [1.1, -2.1]],
        gradient=True,
        blobs=["second", "first"],
        ess=500,
        seed=4,
    )
    assert_array_equal(result.draws["first"], result.draws["x0"])
    assert_array_equal(result.draws["second"], result.draws["x1"])


def test_an_angle_is_within_its_prior():
    result = tercet.sample(
        lambda p: 8 * np.cos(2 * np.pi * p[0]),
        {"phase": "periodic(0,1)"},
        derived={"same": lambda p: p[0]},
        sampler="nuts",
        ess=1000,
        seed=5,
    )
    assert_allclose(result.draws["same"], result.draws["phase"], atol=1e-12)


def test_a_quantity_that_fails_at_some_draws_does_not_lose_the_run():
    result = tercet.sample(one_point, BOX, derived={"root": lambda p: math.sqrt(p[0])}, seed=6)
    assert_matches(result)
    assert_array_equal(np.isnan(result.draws["root"]), result.draws["x"] < 0)
    assert result.summary["parameters"]["root"]["mean"] is None
    assert "no summary of root" in str(result)
    assert "root & --" in result.table()


def test_they_last_through_saving_resuming_and_merging(tmp_path):
    options = dict(blobs=["product", None], derived={"sum": sum}, sampler="nuts", seed=7)
    labels = {"x": r"$\xi$", "sum": "Total"}
    tercet.sample(with_blobs, BOX, ess=1000, out=tmp_path, labels=labels, **options)
    longer = tercet.sample(with_blobs, BOX, ess=3000, out=tmp_path, resume=True, **options)
    assert longer.summary["labels"] == labels
    other = tercet.sample(with_blobs, BOX, ess=3000, labels={"y": "$y$"}, **options | {"seed": 8})
    merged = pickle.loads(pickle.dumps(tercet.merge(tercet.load(tmp_path), other)))
    assert_matches(merged, {"sum": SUM, "product": PRODUCT}, None)
    assert merged.summary["labels"] == labels | {"y": "$y$"}
    assert merged.samples.shape[1] == 2
    with pytest.warns(UserWarning, match="also had sum"):
        tercet.sample(with_blobs, BOX, out=tmp_path, resume=True, **options | {"derived": None})


@pytest.mark.parametrize("sampler", ["nuts", "hmc", "ensemble", "nested", "smc", "grid"])
def test_resuming_adds_a_quantity_without_new_draws(sampler, tmp_path):
    options = dict(sampler=sampler, ess=1000, seed=9, out=tmp_path, resume=True)
    before = tercet.sample(with_blobs, BOX, blobs=[], **options)
    after = tercet.sample(with_blobs, BOX, **options)
    assert_array_equal(after.samples, before.samples)
    assert_allclose(after.draws["blob0"], after.draws["x"] * after.draws["y"], rtol=1e-14)


def test_runs_whose_blobs_differ_by_nature_still_merge():
    runs = [
        tercet.sample(lambda p, k: (one_point(p), k + p[0]), BOX, args=[k], ess=2000, seed=k)
        for k in (1, 2)
    ]
    assert tercet.merge(*runs).verdict == "ok"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"derived": {"x": sum}}, "the name x is taken"),
        ({"derived": {"draw": sum}}, "the name draw is taken"),
        ({"derived": {"a": sum}, "blobs": ["a", None]}, "the name a is taken"),
        ({"derived": [sum]}, "a dict of functions"),
        ({"derived": {"a": str}}, "Return real numbers"),
        ({"blobs": "ab"}, "a list of names"),
        ({"blobs": ["a", "b", "c"]}, "3 names, but the function returned 2"),
        ({"blobs": ["a", "b"]}, "b is not made of real numbers"),
        ({"pointwise": one_point}, "one for each observation"),
        ({"pointwise": True}, "Give pointwise= a function"),
    ],
)
def test_mistakes_show_before_the_run(options, message):
    with pytest.raises(tercet.InputError, match=message):
        tercet.sample(with_blobs, BOX, **options)


def test_a_broken_quantity_raises_its_own_error_and_other_models_take_none():
    with pytest.raises(IndexError):
        tercet.sample(one_point, BOX, derived={"z": lambda p: p[2]})
    with pytest.raises(tercet.InputError, match="do not apply to lcdm"):
        tercet.sample("lcdm", derived={"z": sum})
