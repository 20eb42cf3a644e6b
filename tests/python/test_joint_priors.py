"""Simplexes, correlation matrices, ordered and correlated parameters of a Python function."""

import math

import numpy as np
import pytest
from known import ALLOWED_ERRORS, assert_matches
from scipy import integrate, stats
from scipy.special import gammaln
from tercet.joint_priors import LKJ, Ordered

import tercet

either_engine = pytest.mark.parametrize("trace", [True, False])
QUANTILES = np.random.default_rng(1).random((20_000, 6))
LEAST_P = 1e-4


@either_engine
def test_a_simplex_is_conjugate_to_counts(trace):
    alpha, counts = np.array([0.5, 2, 1]), np.array([3, 9, 1])
    priors = {"x": "normal(1,2)", "fixed": 3, "w": stats.dirichlet(alpha)}
    result = tercet.sample(
        lambda p: np.log(p[:, 2:]) @ counts, priors, vectorized=True, trace=trace, ess=4000, seed=1
    )
    after = stats.dirichlet(alpha + counts)
    moments = {f"w[{k}]": (after.mean()[k], math.sqrt(after.var()[k])) for k in range(3)}
    log_z = np.sum(gammaln(after.alpha) - gammaln(alpha))
    log_z += gammaln(alpha.sum()) - gammaln(after.alpha.sum())
    assert_matches(result, moments | {"x": (1, 2)}, log_z)
    np.testing.assert_allclose(result.samples[:, 1:].sum(axis=1), 1)


@either_engine
def test_a_correlated_prior_takes_a_name_for_each_parameter(trace):
    mean, covariance = np.array([0.3, 68]), np.array([[1e-4, -0.008], [-0.008, 1]])
    result = tercet.sample(
        lambda p: stats.norm.logpdf(70, p[:, 1], 0.5),
        {("Om", "H0"): stats.multivariate_normal(mean, covariance)},
        vectorized=True,
        trace=trace,
        ess=4000,
        seed=2,
    )
    gain = covariance[1] / 1.25
    means, sds = mean + 2 * gain, np.sqrt(np.diag(covariance) - gain * covariance[1])
    moments = dict(zip(("Om", "H0"), zip(means, sds, strict=True), strict=True))
    assert_matches(result, moments, stats.norm.logpdf(70, 68, math.sqrt(1.25)))


@pytest.mark.parametrize("eta", [0.5, 3])
def test_each_correlation_has_the_exact_marginal(eta):
    prior = LKJ(4, eta)
    elements = prior(QUANTILES)
    assert np.linalg.eigvalsh(prior.matrix(elements)).min() > -1e-14
    for column in elements.T:
        assert stats.kstest(column, stats.beta(eta + 1, eta + 1, -1, 2).cdf).pvalue > LEAST_P


@either_engine
def test_a_determinant_raises_eta_by_one(trace):
    prior = LKJ(3, 2)
    result = tercet.sample(
        lambda p: np.linalg.slogdet(prior.matrix(p))[1],
        {"R": prior},
        vectorized=not trace,
        trace=trace,
        ess=2000,
        seed=3,
    )
    # The determinant is the product of 1 - r^2 over the partial correlations.
    log_z = sum(math.log(2 * b / (2 * b + 1)) for b in (2.5, 2.5, 2))
    assert_matches(result, dict.fromkeys(["R[0,1]", "R[0,2]", "R[1,2]"], (0, 8**-0.5)), log_z)


@pytest.mark.parametrize(
    "priors",
    [
        [stats.loguniform(2, 5000)] * 4,
        [stats.norm(1, 1), stats.gamma(0.5), stats.cauchy(0, 2)],
        [stats.norm(0, 10), stats.norm(3, 1e-3), stats.uniform(-1, 5)],
        [stats.uniform(0, 1), stats.uniform(5, 1)],
    ],
    ids=["equal", "unequal", "narrow", "apart"],
)
def test_ordered_values_are_the_draws_that_fall_in_order(priors):
    random = np.random.default_rng(2)
    drawn = np.column_stack([prior.rvs(200_000, random_state=random) for prior in priors])
    kept = drawn[(np.diff(drawn) > 0).all(axis=1)]
    made = Ordered(*priors)(QUANTILES[:, : len(priors)])
    assert (np.diff(made) > 0).all()
    for own, true in zip([*made.T, *np.diff(made).T], [*kept.T, *np.diff(kept).T], strict=True):
        assert stats.ks_2samp(own, true).pvalue > LEAST_P


def test_the_density_of_ordered_values_is_right_at_each_point():
    """A likelihood that is narrower than the table's cells sees no average over them."""
    low, high = stats.norm(1, 1), stats.gamma(2)
    prior, quantiles, step = Ordered(low, high), 0.001 + 0.998 * QUANTILES[:200, :2], 1e-8
    values = prior(quantiles)
    slopes = [(prior(quantiles + step * np.eye(2)[k]) - values)[:, k] / step for k in range(2)]
    chance = integrate.quad(lambda x: low.cdf(x) * high.pdf(x), 0, np.inf)[0]
    density = low.pdf(values[:, 0]) * high.pdf(values[:, 1]) / chance
    np.testing.assert_allclose(1 / np.prod(slopes, axis=0), density, rtol=0.003)


@either_engine
def test_ordered_parameters_have_an_evidence(trace):
    result = tercet.sample(
        lambda p: stats.norm.logpdf(0, p[:, 0], 1),
        {"a": Ordered(stats.norm(1, 1), stats.norm(0, 2))},
        vectorized=True,
        trace=trace,
        ess=4000,
        seed=4,
    )
    # The chance of the order after the datum, over that before it.
    ratio = stats.norm.cdf(-0.5 / math.sqrt(4.5)) / stats.norm.cdf(-1 / math.sqrt(5))
    log_z = stats.norm.logpdf(0, 1, math.sqrt(2)) + math.log(ratio)
    assert result.verdict == "ok"
    assert abs(result.log_z - log_z) < ALLOWED_ERRORS * result.log_z_err
    assert (result.draws["a[0]"] < result.draws["a[1]"]).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: {"a": Ordered("normal(0,1)", "normal(1,1)")}, "frozen continuous SciPy"),
        (lambda: {"a": Ordered(stats.poisson(1), stats.poisson(2))}, "frozen continuous SciPy"),
        (lambda: {"a": Ordered(stats.uniform(2, 1), stats.uniform(0, 1))}, "no room"),
        (lambda: {"a": Ordered(stats.norm(20, 1), stats.norm(0, 1))}, "no room"),
        (lambda: {"R": LKJ(2.5)}, "number of rows"),
        (lambda: {("a", "b"): LKJ(3)}, "is of 3 parameters"),
        (lambda: {("a", "b"): "normal(0,1)"}, "need a joint prior"),
        (lambda: [stats.dirichlet([1, 1])], "in a dict"),
        (
            lambda: {"a": stats.multivariate_normal(cov=np.ones((2, 2)), allow_singular=True)},
            "definite",
        ),
    ],
)
def test_mistakes_are_explained(make, message):
    with pytest.raises(tercet.InputError, match=message):
        tercet.sample(lambda p: 0.0, make())
