"""Models from NumPyro and PyMC, against exact answers."""

import numpy as np
import numpyro
import numpyro.distributions as dist
import pymc as pm
import pytest
import scipy.stats
from known import assert_matches
from scipy.special import gammaln

import tercet

Y = np.array([0.3, 2.1, -1.2, 4.0, 1.5])
COUNTS = np.array([3, 9, 1])
ALPHA = np.array([1.0, 2.0, 0.5])


def hierarchy_in_numpyro(sigma):
    mu = numpyro.sample("mu", dist.Normal(0, 3))
    with numpyro.plate("groups", 5):
        theta = numpyro.sample("theta", dist.Normal(mu, 2))
        numpyro.sample("y", dist.Normal(theta, sigma), obs=Y)
    numpyro.deterministic("twice", 2 * mu)


def hierarchy_in_pymc(sigma):
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, 3)
        pm.Normal("y", pm.Normal("theta", mu, 2, shape=5), sigma, observed=Y)
        pm.Deterministic("twice", 2 * mu)
    return tercet.from_pymc(model)


@pytest.mark.parametrize("sigma", [0.01, 5])
@pytest.mark.parametrize(
    "make", [lambda sigma: tercet.from_numpyro(hierarchy_in_numpyro, sigma), hierarchy_in_pymc]
)
def test_a_hierarchy_in_either_form(make, sigma):
    result = tercet.sample(make(sigma), seed=1)
    spread = 4 + sigma**2
    variance = 1 / (1 / 9 + 5 / spread)
    mean, sd = variance * Y.sum() / spread, np.sqrt(variance)
    log_z = scipy.stats.multivariate_normal(cov=9 + spread * np.eye(5)).logpdf(Y)
    assert_matches(result, {"mu": (mean, sd), "twice": (2 * mean, 2 * sd)}, log_z)
    assert list(result.draws) == ["mu", *(f"theta[{k}]" for k in range(5)), "twice"]
    assert any("centred" in note for note in result.summary["notes"]) == (sigma < 1)
    pointwise = next(iter(result.to_arviz().log_likelihood.values())).values
    true = scipy.stats.norm(result.draws["theta[3]"], sigma).logpdf(Y[3])
    np.testing.assert_allclose(pointwise[..., 3], true, 1e-6, 1e-6)


def simplex_in_numpyro():
    shares = numpyro.sample("p", dist.Dirichlet(ALPHA))
    numpyro.sample("n", dist.Multinomial(13, shares), obs=COUNTS)


def simplex_in_pymc():
    with pm.Model():
        pm.Multinomial("n", 13, pm.Dirichlet("p", ALPHA), observed=COUNTS)
        return tercet.from_pymc()


@pytest.mark.parametrize("make", [lambda: tercet.from_numpyro(simplex_in_numpyro), simplex_in_pymc])
def test_a_constrained_site_has_an_evidence(make):
    after = ALPHA + COUNTS
    log_z = gammaln(14) + gammaln(ALPHA.sum()) - gammaln(after.sum())
    log_z += np.sum(gammaln(after) - gammaln(ALPHA) - gammaln(COUNTS + 1))
    share = scipy.stats.beta(after[1], after.sum() - after[1])
    assert_matches(tercet.sample(make(), seed=2), {"p[1]": (share.mean(), share.std())}, log_z)


@pytest.mark.parametrize("kind", ["Censored", "Truncated", "Mixture"])
def test_pymcs_derived_distributions(kind):
    y, grid = Y.clip(max=2), np.linspace(-15, 15, 3001)
    normal = scipy.stats.norm(grid[:, None])
    with pm.Model() as model:
        inner = pm.Normal.dist(pm.Normal("mu", 0, 2), 1)
        if kind == "Mixture":
            pm.Mixture("y", [0.3, 0.7], [inner, pm.Normal.dist(0, 3)], observed=y)
        else:
            getattr(pm, kind)("y", inner, lower=None, upper=2, observed=y)
    terms = {
        "Censored": np.where(y < 2, normal.pdf(y), normal.sf(2)),
        "Truncated": normal.pdf(y) / normal.cdf(2),
        "Mixture": 0.3 * normal.pdf(y) + 0.7 * scipy.stats.norm.pdf(y, 0, 3),
    }[kind]
    posterior = 0.01 * terms.prod(axis=1) * scipy.stats.norm.pdf(grid, 0, 2)
    result = tercet.sample(tercet.from_pymc(model), seed=4)
    assert_matches(result, {}, np.log(posterior.sum()))
    loo = tercet.loo(result)
    exact = -np.log(posterior @ (1 / terms) / posterior.sum()).sum()
    assert abs(loo.elpd_loo[0] - exact) < 4 * loo.mcse[0]


def test_an_improper_prior_has_none():
    def model():
        mu = numpyro.sample("mu", dist.ImproperUniform(dist.constraints.real, (), ()))
        numpyro.sample("y", dist.Normal(mu), obs=Y)

    result = tercet.sample(tercet.from_numpyro(model), seed=3)
    assert_matches(result, {"mu": (Y.mean(), 5**-0.5)}, None)
    assert result.log_z is None


def test_a_discrete_site_is_refused():
    with pytest.raises(tercet.InputError, match="k is discrete"):
        tercet.from_numpyro(lambda: numpyro.sample("k", dist.Poisson(3)))
