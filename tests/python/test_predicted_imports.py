"""Predictive draws of models from NumPyro and PyMC, against exact distributions."""

from functools import partial

import numpy as np
import numpyro
import numpyro.distributions as dist
import pymc as pm
import pytest
from predictive import assert_normal, conditional

import tercet

X = np.array([0.0, 1, 2, 3])
Y = np.array([0.3, 2.1, 1.2, 4.0])
NEW = np.array([-2.0, 7])


def line_in_numpyro(x, y=None):
    beta = numpyro.sample("beta", dist.Normal(0, 2).expand([2]))
    numpyro.deterministic("at_1", beta.sum())
    numpyro.sample("y", dist.Normal(beta[0] + beta[1] * x, 1), obs=y)


def line_in_pymc(x, y):
    with pm.Model():
        x, beta = pm.Data("x", x), pm.Normal("beta", 0, 2, shape=2)
        pm.Deterministic("at_1", beta.sum())
        pm.Normal("seen", beta[0] + beta[1] * x, 1, observed=pm.Data("y", y))
        return tercet.from_pymc()


def joint_of(x):
    return 4 + 4 * np.outer(x, x) + np.eye(len(x))


@pytest.mark.parametrize(
    ("make", "name"), [(partial(tercet.from_numpyro, line_in_numpyro), "y"), (line_in_pymc, "seen")]
)
def test_a_line(make, name, tmp_path):
    model = make(X, Y)
    result = tercet.sample(model, out=tmp_path, ess=2000, seed=1)
    data = result.to_arviz(predictions=(new := result.predict({"x": NEW})))
    assert_normal(new[name], *conditional(joint_of([*X, *NEW]), 4, Y))
    assert not new.observed
    assert_normal(data.posterior_predictive[name].values, *conditional(joint_of([*X, *X]), 4, Y))
    assert_normal(data.prior_predictive[name].values, np.zeros(4), joint_of(X))
    np.testing.assert_allclose(data.prior["at_1"], data.prior["beta"].values.sum(-1))
    np.testing.assert_array_equal(data.observed_data[name], Y)

    loaded = tercet.load(tmp_path)
    with pytest.raises(tercet.InputError, match="model=tercet.from_"):
        loaded.predict()
    again = loaded.predict({"x": NEW, "y": NEW + 1}, model=model)
    np.testing.assert_array_equal(again[name], new[name])
    np.testing.assert_array_equal(again.observed[name], NEW + 1)
    with pytest.raises(tercet.InputError, match="by the names of the model's"):
        result.predict({"z": NEW})


def test_a_prior_with_further_terms_is_refused():
    def tilted():
        numpyro.factor("tilt", numpyro.sample("a", dist.Normal()))

    with pm.Model() as model:
        pm.Potential("tilt", 2 * pm.Normal("a"))
    for imported in (tercet.from_numpyro(tilted), tercet.from_pymc(model)):
        with pytest.raises(tercet.InputError, match="prior cannot be drawn from"):
            imported.simulator.prior(10, 1)
