"""A run resumes only with the function that it began with, wherever the edit lies."""

import shutil
import warnings

import numpy as np
import pytest
from known import MEANS, ROOT, SDS, assert_same_draws, gradient, vectorized

import tercet

pytestmark = pytest.mark.usefixtures("untraced")

WIDE = {"x": "uniform(-50,50)", "y": "uniform(-5,5)"}
OLD = ROOT / "tests/data/format-1-function"
PLANS = {
    "frugal": dict(priors=WIDE, frugal=True),
    "nested": dict(priors=WIDE, sampler="nested", live_points=100),
    "ensemble": dict(priors=WIDE, sampler="ensemble", classic=True),
    "nuts": dict(priors=WIDE, sampler="nuts", gradient=lambda x, **_: gradient(x), classic=True),
}


def boxed(points, bump=0.0, reach=6):
    """-inf almost everywhere."""
    inside = (np.abs(points - MEANS) < reach * SDS).all(axis=1)
    in_a_tail = points[:, 0] > 1.6
    return np.where(inside, vectorized(points) + bump * in_a_tail, -np.inf)


def run(folder, function=boxed, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tercet.UnreliableWarning)
        common = dict(vectorized=True, ess=500, seed=1, out=folder, resume=True)
        return tercet.sample(function, **common | options)


@pytest.mark.parametrize("plan", PLANS)
def test_a_checkpoint_of_format_1_resumes_and_is_protected(tmp_path, plan):
    (tmp_path / "checkpoints").mkdir()
    shutil.copy(OLD / f"{plan}.bin", tmp_path / "checkpoints/1-000001.bin")
    options = PLANS[plan]
    for edit in ({"bump": 0.1}, {"reach": 1.5}):
        with pytest.raises(tercet.InputError, match="the function or its data changed"):
            run(tmp_path, kwargs=edit, **options)
    means = run(tmp_path, **options).samples.mean(axis=0)
    assert (np.abs(means - MEANS) < 4 * SDS / np.sqrt(400)).all()


@pytest.mark.parametrize(
    ("sampler", "max_calls"),
    [(sampler, 3000) for sampler in ("auto", "nested", "ensemble", "nuts", "hmc")]
    + [(sampler, None) for sampler in ("auto", "grid", "nested", "ensemble", "nuts")],
)
def test_every_sampler_knows_its_function_again(tmp_path, sampler, max_calls):
    def function(points, bump=0.0):
        near = (np.abs(points[:, [0, 2]] - MEANS) < 2 * SDS).all(axis=1)
        return vectorized(points[:, [0, 2]]) + bump * near

    y = "uniform(-5,5)" if sampler == "grid" else "periodic(-2.2,50)"
    priors = {"x": "loguniform(0.01,10)", "fixed": 3, "y": y}
    options = dict(priors=priors, sampler=sampler, max_calls=max_calls)
    first = run(tmp_path, function, **options)
    with pytest.raises(tercet.InputError, match="the function or its data changed"):
        run(tmp_path, function, kwargs={"bump": 0.01}, **options)
    again = run(tmp_path, function, **options)
    if max_calls is None:
        assert_same_draws(again, first)


@pytest.mark.parametrize("plan", PLANS)
def test_a_cut_that_is_moved_either_way_is_an_edit(tmp_path, plan):
    run(tmp_path, kwargs={"reach": 2}, max_calls=30_000, **PLANS[plan])
    for reach in (1.8, 2.3):
        with pytest.raises(tercet.InputError, match="changed since it began"):
            run(tmp_path, kwargs={"reach": reach}, **PLANS[plan])


def test_an_edited_transform_is_refused(tmp_path):
    options = dict(ndim=2, frugal=True)
    run(tmp_path, priors=lambda u: 40 * u - 20, **options)
    with pytest.raises(tercet.InputError, match="the function, its data or the priors changed"):
        run(tmp_path, priors=lambda u: 40 * u - 20.01, **options)


def test_an_edited_gradient_is_refused(tmp_path):
    def edited(points):
        return gradient(points) * np.where(np.abs(points - MEANS) < 0.3 * SDS, 1, 2)

    run(tmp_path, **PLANS["nuts"])
    with pytest.raises(tercet.InputError, match="the gradient changed"):
        run(tmp_path, **PLANS["nuts"] | {"gradient": edited})
