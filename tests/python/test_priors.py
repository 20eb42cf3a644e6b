"""Priors as text, scipy.stats distributions and transforms."""

import math

import numpy as np
import pytest
from known import BOX, assert_matches, assert_same_draws, one_point, vectorized
from scipy import integrate, stats
from tercet._quantiles import has_slow_quantiles, tabulated

import tercet

DISTRIBUTIONS = [
    stats.uniform(2, 3),
    stats.norm(loc=1, scale=2),
    stats.truncnorm(-1, 2, 5, 3),
    stats.halfnorm(1, 2),
    stats.cauchy(1, 2),
    stats.t(5, 1, scale=2),
    stats.halfcauchy(scale=3),
    stats.loguniform(1, 100, scale=2),
    stats.lognorm(0.5, scale=3),
    stats.expon(scale=3),
    stats.gamma(a=3, scale=2),
    stats.beta(2, 5),
    stats.expon(loc=4),
    stats.beta(2, 5, -1, 2),
    stats.weibull_min(2),
    stats.triang(0.3),
    stats.rv_histogram(([1, 3], [0, 1, 2]), density=True),
]


@pytest.mark.parametrize("prior", DISTRIBUTIONS)
def test_a_frozen_distribution_keeps_its_meaning(prior):
    """The likelihood is the prior's own cdf, so Z is 1/2 and the cdf's mean is 2/3."""
    result = tercet.sample(
        lambda points: prior.logcdf(points[:, 0]), {"a": prior}, vectorized=True, seed=1
    )
    assert_matches(result, {}, math.log(0.5))
    levels = prior.cdf(result.draws["a"])
    assert abs(levels.mean() - 2 / 3) < 4 * math.sqrt(2 / 18 / levels.size)


class Poles(stats.rv_continuous):
    """The arcsine law, without its ppf."""

    def _pdf(self, x):
        return 1 / (np.pi * np.sqrt(x * (1 - x)))

    def _cdf(self, x):
        return 2 / np.pi * np.arcsin(np.sqrt(x))


@pytest.mark.parametrize(
    ("prior", "low", "high"),
    [
        (stats.vonmises(30, 1, 2), 1 - 2 * np.pi, 1 + 2 * np.pi),
        (stats.vonmises(1e4), -1, 1),
        (stats.exponnorm(1.5, loc=100), 80, 300),
        (stats.geninvgauss(0.5, 2), 0, 200),
        (stats.norminvgauss(2, 1), -100, 200),
        (stats.Mixture([stats.Normal(mu=-4), stats.Normal(mu=5, sigma=0.1)]), -20, 10),
    ],
)
def test_a_slow_ppf_is_tabulated_far_into_both_tails(prior, low, high):
    assert has_slow_quantiles(prior)
    quantile = tabulated(prior, getattr(prior, "ppf", None) or prior.icdf)
    for tail in (2.0**-50, 2.0**-30, 2.0**-10, 0.375):
        for ends in ((low, quantile(np.array(tail))), (quantile(np.array(1 - tail)), high)):
            mass = integrate.quad(prior.pdf, *ends, epsabs=0, epsrel=1e-9, limit=200)[0]
            assert mass == pytest.approx(tail, rel=1e-6, abs=0)


def test_poles_and_heavy_tails_are_tabulated():
    levels = np.array([1e-12, 1e-6, 0.1, 0.5, 0.99, 1 - 1e-5])
    for prior, exact in [(Poles(a=0, b=1), stats.arcsine), (stats.cauchy(1), stats.cauchy(1))]:
        quantile = tabulated(prior, prior.ppf)
        assert quantile != prior.ppf
        np.testing.assert_allclose(quantile(levels), exact.ppf(levels), rtol=1e-6)


def test_a_slow_ppf_is_called_only_a_few_times():
    prior, seen = stats.vonmises(4), []
    slow = prior.ppf
    prior.ppf = lambda levels: seen.append(np.size(levels)) or slow(levels)
    result = tercet.sample(lambda x: 3 * math.cos(x[0]), {"angle": prior}, seed=1)
    exact = stats.vonmises_line(7)
    assert_matches(result, {"angle": (0, exact.std())}, math.log(np.i0(7) / np.i0(4)))
    assert sum(seen) < 10


def test_fixed_text_and_mapped_priors_arrive_in_order():
    def function(point):
        assert point[1] == 70
        return one_point(point[[0, 2]])

    priors = {"x": stats.trapezoid(0, 1, -5, 10), "H0": 70, "y": "uniform(-5,5)"}
    result = tercet.sample(function, priors, seed=2)
    assert list(result.draws) == ["x", "y"]
    assert_matches(result)


def in_place(u):
    u[0] = 10 * u[0] - 5
    u[1] = 10 * u[1] - 5
    return u


TRANSFORMS = [
    lambda u: 10 * u - 5,
    in_place,
    lambda u: (10 * u[0] - 5, 10 * u[1] - 5),
    lambda u: np.column_stack([10 * u[:, 0] - 5, 10 * u[:, 1] - 5]),
]


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_transform_may_take_one_point_or_many(transform):
    options = dict(names=["x", "y"], vectorized=True, frugal=True, seed=3)
    result = tercet.sample(vectorized, prior_transform=transform, **options)
    assert_matches(result)
    assert_same_draws(result, tercet.sample(vectorized, TRANSFORMS[0], **options))


def test_a_transform_that_wants_more_parameters_fails():
    with pytest.raises(IndexError):
        tercet.sample(lambda x: 0.0, in_place, ndim=1)


def test_a_transform_too_coarse_for_a_far_tail_is_unreliable():
    with pytest.warns(tercet.UnreliableWarning):
        tercet.sample(
            lambda x: -0.5 * ((x[:, 0] - 12) / 0.3) ** 2,
            stats.norm.ppf,
            ndim=1,
            vectorized=True,
            max_calls=1e6,
            seed=4,
        )


def test_a_list_of_priors_is_named_by_position():
    result = tercet.sample(one_point, list(BOX.values()), seed=5)
    assert_matches(result, {"x0": (1, 0.5), "x1": (-2, 0.1)})


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"x": "uniform(1,0)"}, "prior of x.*lower bound"),
        ({"x": (0, 1)}, "Give text such as"),
        ({"x": stats.gamma}, "frozen"),
        ({"x": stats.poisson(-3)}, "Check its arguments"),
        ({"x": stats.norm(0, -1)}, "Check its arguments"),
        ({"x": stats.norm([0, 1], 1)}, "Check its arguments"),
        ({"x": 1}, "nothing to sample"),
        ({"chain": "uniform(0,1)"}, "another name"),
        ({}, "name each"),
        (lambda u: u, "names="),
    ],
)
def test_bad_priors_are_named(priors, message):
    with pytest.raises(tercet.InputError, match=message):
        tercet.sample(lambda x: 0.0, priors)
