"""Blobs after the log likelihood, in each container, and the mistakes that look like them."""

from functools import cache

import numpy as np
import pytest
from known import BOX, assert_same_draws, gradient, one_point, vectorized

import tercet

pytestmark = pytest.mark.usefixtures("untraced")

OPTIONS = dict(frugal=True, ess=500, seed=1)
RECORD = [("log_like", float), ("blob", int)]
BOTH = {"blob0": "x", "blob1": "y"}
ELEMENTS = {"blob0[0]": "x", "blob0[1]": "y"}


@cache
def plain(function):
    return tercet.sample(function, BOX, vectorized=function is vectorized, **OPTIONS)


def assert_keeps(result, function, blobs):
    """`blobs` has a formula in x and y for each that is kept."""
    np.testing.assert_array_equal(result.samples, plain(function).samples)
    assert list(result.draws) == [*BOX, *blobs]
    for name, formula in blobs.items():
        exact = eval(formula, dict(result.draws))
        np.testing.assert_allclose(result.draws[name], exact, atol=1e-13)


@pytest.mark.parametrize(
    ("pack", "blobs"),
    [
        (lambda value, x: [value, x.sum()], {"blob0": "x + y"}),
        (
            lambda value, x: [value, "blob", x, {"a": 1, "x": x[1]}],
            {"blob1[0]": "x", "blob1[1]": "y", "a": "1", "x_": "y"},
        ),
        (lambda value, x: np.array([value, x.sum()]), {"blob0": "x + y"}),
        (lambda value, x: np.array([value, *x, 7]), {"blob0": "x", "blob1": "y", "blob2": "7"}),
        (lambda value, x: np.array([value, "blob"], dtype=object), {}),
        (lambda value, x: np.array((value, 7), dtype=RECORD), {"blob": "7"}),
        (lambda value, x: [value, 1, 2] if x[0] > -4.9 else value, {"blob0": "1", "blob1": "2"}),
        (lambda value, x: (value, np.ones(500), x[0] > 1), {"blob1": "x > 1"}),
    ],
)
def test_one_point(pack, blobs):
    result = tercet.sample(lambda x: pack(one_point(x), x), BOX, **OPTIONS)
    assert_keeps(result, one_point, blobs)


@pytest.mark.parametrize("batch_size", [2, 3, 1024])
@pytest.mark.parametrize(
    ("pack", "blobs"),
    [
        (lambda values, x: np.column_stack([values, x.sum(axis=1)]), {"blob0": "x + y"}),
        (lambda values, x: np.column_stack([values, x]), BOTH),
        (lambda values, x: np.vstack([values, x.T]), BOTH),
        (lambda values, x: [values, x], ELEMENTS),
        (lambda values, x: (values, x.T), ELEMENTS),
        (lambda values, x: [values, x[:, 0], x[:, 1]], BOTH),
        (lambda values, x: [[value, "blob"] for value in values], {}),
        (lambda values, x: [np.array([v, *p]) for v, p in zip(values, x, strict=True)], BOTH),
        (lambda values, x: np.array([[value, None] for value in values]), {}),
        (lambda values, x: np.array([(value, 7) for value in values], RECORD), {"blob": "7"}),
    ],
)
def test_vectorized_even_where_the_answer_is_square(pack, blobs, batch_size):
    options = dict(vectorized=True, batch_size=batch_size, **OPTIONS)
    result = tercet.sample(lambda x: pack(vectorized(x), x), BOX, **options)
    assert_keeps(result, vectorized, blobs)


def test_a_value_and_its_gradient_may_be_a_list():
    options = dict(gradient=True, vectorized=True, sampler="nuts", ess=500, seed=2)
    assert_same_draws(
        tercet.sample(lambda x: [vectorized(x), gradient(x)], BOX, **options),
        tercet.sample(lambda x: (vectorized(x), gradient(x)), BOX, **options),
    )


FEW = np.arange(5.0)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda x: -0.5 * x**2, {}, "Return their sum"),
        (lambda x: -0.5 * x**2, {"vectorized": True}, "Return their sum"),
        (lambda x: -((np.arange(50) - x.sum()) ** 2), {}, "50 numbers"),
        (lambda x: -((FEW - x.sum()) ** 2), {}, "as many as its data"),
        (lambda x, y: [-((each - x.sum()) ** 2) for each in y], {"args": [FEW]}, "as many as"),
        (lambda x: -((FEW - x[:, :1] * x[:, 1:]) ** 2), {"vectorized": True}, "as many as"),
        (lambda x: [], {}, "shape"),
        (lambda x: ["blob", 0.0], {}, "Return real numbers"),
        (lambda x: [x, 0.0], {}, "shape"),
    ],
)
def test_terms_that_were_not_summed_are_no_blobs(function, options, message):
    with pytest.raises(tercet.InputError, match=message):
        tercet.sample(function, BOX, seed=1, **options)
