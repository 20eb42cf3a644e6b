"""Blobs after the log likelihood, in each container, and the mistakes that look like them."""

from functools import cache

import numpy as np
import pytest
from known import BOX, assert_same_draws, gradient, one_point, vectorized

import tercet

pytestmark = pytest.mark.usefixtures("untraced")

OPTIONS = dict(frugal=True, ess=500, seed=1)
RECORD = [("log_like", float), ("blob", int)]


@cache
def plain(function):
    return tercet.sample(function, BOX, vectorized=function is vectorized, **OPTIONS)


@pytest.mark.parametrize(
    "pack",
    [
        lambda value, x: [value, x.sum()],
        lambda value, x: [value, "blob", x, {"a": 1}],
        lambda value, x: np.array([value, x.sum()]),
        lambda value, x: np.array([value, *x, 7]),
        lambda value, x: np.array([value, "blob"], dtype=object),
        lambda value, x: np.array((value, 7), dtype=RECORD),
        lambda value, x: [value, 1, 2] if x[0] > 0 else value,
    ],
)
def test_one_point(pack):
    result = tercet.sample(lambda x: pack(one_point(x), x), BOX, **OPTIONS)
    assert_same_draws(result, plain(one_point))


@pytest.mark.parametrize("batch_size", [2, 3, 1024])
@pytest.mark.parametrize(
    "pack",
    [
        lambda values, x: np.column_stack([values, x.sum(axis=1)]),
        lambda values, x: np.column_stack([values, x]),
        lambda values, x: np.vstack([values, x.T]),
        lambda values, x: [values, x],
        lambda values, x: [values, x[:, 0], x[:, 1]],
        lambda values, x: [[value, "blob"] for value in values],
        lambda values, x: [np.array([value, 1, 2]) for value in values],
        lambda values, x: np.array([[value, None] for value in values]),
        lambda values, x: np.array([(value, 7) for value in values], dtype=RECORD),
    ],
)
def test_vectorized_even_where_the_answer_is_square(pack, batch_size):
    options = dict(vectorized=True, batch_size=batch_size, **OPTIONS)
    assert_same_draws(
        tercet.sample(lambda x: pack(vectorized(x), x), BOX, **options), plain(vectorized)
    )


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
