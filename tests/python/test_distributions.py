"""Tails and joint densities in traced functions, and the priors of whole numbers."""

import math

import numpy as np
import pytest
from graphs import assert_same_function
from known import assert_matches
from scipy import stats
from tercet._quantiles import looked_up

import tercet

COUNTS = np.array([0, 1, 3.5, 8, 11])
DISCRETE = {
    "poisson": lambda p: stats.poisson(2 + p[0]),
    "bernoulli": lambda p: stats.bernoulli(0.5 + p[0] / 3),
    "binom": lambda p: stats.binom(12, 0.02 + p[0] / 99),
    "nbinom": lambda p: stats.nbinom(2 + p[0], 0.97 + p[1] / 99),
    "geom": lambda p: stats.geom(0.97 + p[0] / 99, loc=-1),
    "randint": lambda p: stats.randint(-1, 14 + np.floor(3 * p[0] + 1)),
}


@pytest.mark.parametrize("name", DISCRETE)
def test_discrete_tails_are_traced(name):
    counts = COUNTS[:1] if name == "bernoulli" else COUNTS

    def function(p):
        own = DISCRETE[name](p)
        ends = own.cdf([-1, 12, 20]) + 2 * own.sf([-1, 12, 20])
        return np.sum(own.logcdf(counts) + own.logsf(counts) + own.pmf(counts)) + ends.sum()

    assert_same_function(function, 2)


@pytest.mark.parametrize(
    ("name", "shapes", "far"),
    [
        ("laplace", [], 200),
        ("invgamma", [3], 1e9),
        ("weibull_min", [2], 30),
        ("cauchy", [], 1e15),
        ("halfcauchy", [], 1e15),
        ("truncnorm", [-1, 50], 30),
        ("rayleigh", [], 60),
        ("gumbel_r", [], 100),
        ("gamma", [3], 200),
        ("t", [3], 1e9),
    ],
)
def test_far_tails_are_traced(name, shapes, far):
    family, places = getattr(stats, name), np.array([0.3, 2, far])

    def function(p):
        own = family(*shapes, loc=p[0] / 9, scale=1.5 + p[1] / 2)
        return np.sum(own.logsf(places) + own.logcdf(places))

    assert_same_function(function, 2)


SHARES, DRAWS = stats.dirichlet([1, 2, 3]), stats.multinomial(4, [0.2, 0.3, 0.5])


def test_joint_densities_are_traced():
    def function(p):
        w = np.exp(p) / np.exp(p).sum()
        count = 2 + np.floor(p[0])
        return (
            SHARES.logpdf(w)
            + stats.dirichlet(2 + p).logpdf(w[:2])
            + stats.multinomial.logpmf([2, 0, 1], 3, w)
            + DRAWS.logpmf([count, 1, 3 - count])
            + np.log(w[[0, 2, 2]]).sum()
        )

    assert_same_function(function, 3)


LISTED = stats.rv_discrete(values=([1, 2, 7], [0.5, 0.25, 0.25]))


@pytest.mark.parametrize(
    "prior",
    [
        stats.poisson(1e6),
        stats.nbinom(0.5, 0.01),
        stats.randint(-3, 500),
        stats.betabinom(9, 2, 3, loc=2),
        stats.bernoulli(1),
        LISTED,
        LISTED(loc=3),
    ],
)
def test_a_discrete_prior_is_looked_up(prior):
    levels = np.append(np.random.default_rng(1).random(200), [1e-12, 1 - 1e-7])
    np.testing.assert_array_equal(looked_up(prior)(levels), prior.ppf(levels))


def test_a_prior_of_too_many_values_keeps_its_own_quantiles():
    assert looked_up(stats.randint(0, 10**9)) is None
    result = tercet.sample(lambda x: -x[0] / 1e8, {"n": stats.randint(0, 10**9)}, seed=1)
    assert result.summary["engine"] == "traced"
    assert_matches(result, {}, math.log(-0.1 * math.expm1(-10)))


@pytest.mark.parametrize("trace", [True, False])
def test_whole_numbers_have_whole_summaries(trace):
    """Half of the animals were seen, so the others are Poisson(3). The change is certain."""
    steps = np.array([0.0, 0.0, 12.0])

    def log_like(x):
        animals, kind, change = x[:, 0], x[:, 1], x[:, 2:]
        misses = steps - np.where(np.arange(3) < change, 0, 12)
        return stats.binom.logpmf(4, animals, 0.5) + np.log(kind) - 0.5 * (misses**2).sum(axis=1)

    priors = {"animals": stats.poisson(6), "kind": LISTED, "change": stats.randint(0, 4)}
    result = tercet.sample(log_like, priors, vectorized=True, trace=trace, seed=1)
    log_z = stats.poisson.logpmf(4, 3) + math.log(2.75 / 4)
    kind = 13.75 / 2.75, math.sqrt(88.25 / 2.75 - 25)
    assert_matches(result, {"animals": (7, math.sqrt(3)), "kind": kind}, log_z)
    figures = result.summary["parameters"]
    assert [figures["kind"][key] for key in ("q05", "q50", "q95")] == [1, 7, 7]
    assert [figures["change"][key] for key in ("q05", "mean", "sd")] == [2, 2, 0]
    assert (result.draws["animals"] % 1 == 0).all()


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("laplace(1, 2)", stats.laplace(1, 2)),
        ("invgamma(2.5, 3)", stats.invgamma(2.5, scale=3)),
        ("weibull(0.7, 3)", stats.weibull_min(0.7, scale=3)),
    ],
)
def test_a_prior_in_text_is_scipys(text, exact):
    """The likelihood is the prior's own cdf, so Z is 1/2."""
    for sampler in ("nested", "smc"):
        result = tercet.sample(lambda x: exact.logcdf(x[0]), {"a": text}, sampler=sampler, seed=1)
        assert_matches(result, {}, math.log(0.5))
    assert result.summary["priors"]["a"] == text
