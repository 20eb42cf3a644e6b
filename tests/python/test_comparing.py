"""Cross-validation against ArviZ and exact answers, and Bayes factors."""

import itertools
import math

import arviz
import numpy as np
import pandas
import pytest
from known import ALLOWED_ERRORS, ROOT
from numpy.testing import assert_allclose
from program import command
from scipy import stats

import tercet

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(40, 3))
Y = 1 + X @ [2, 0.3, 0] + RANDOM.normal(size=40)
FRAME = pandas.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": Y})
FEW = dict(ess=2000, seed=1)


def terms(point, y):
    return -0.5 * (y - point[0]) ** 2 - 0.5 * math.log(2 * math.pi)


def level(y, sd=2, **options):
    """Of y ~ N(mu, 1) with mu ~ N(0, sd)."""
    priors = {"mu": f"normal(0,{sd})"}
    return tercet.sample(
        lambda point, y: terms(point, y).sum(), priors, args=[y], pointwise=terms, **options
    )


def exact_level_loo(y, sd=2):
    precision = len(y) - 1 + sd**-2
    return stats.norm.logpdf(y, (y.sum() - y) / precision, math.sqrt(1 + 1 / precision))


def assert_exact(loo, exact):
    assert loo.verdict == "ok" and loo.mcse[0] < 0.05
    assert abs(loo.elpd_loo[0] - exact.sum()) < ALLOWED_ERRORS * loo.mcse[0]
    assert np.linalg.norm(loo.pointwise[0] - exact) < ALLOWED_ERRORS * loo.mcse[0]


def assert_as_arviz(result):
    ours, theirs = tercet.loo(result), arviz.loo(result.to_arviz(), pointwise=True)
    assert_allclose(ours.pointwise[0], theirs.loo_i, rtol=1e-9)
    assert_allclose(ours.pareto_k[0], theirs.pareto_k, atol=1e-7)
    figures = [ours.elpd_loo[0], ours.se[0], ours.p_loo[0]]
    assert_allclose(figures, [theirs.elpd_loo, theirs.se, theirs.p_loo], rtol=1e-8)


def pointwise_of(result):
    return result.to_arviz().log_likelihood["log_lik"].values


def test_a_conjugate_regression_has_the_exact_leave_one_out():
    design, exact = np.column_stack([np.ones(len(Y)), X]), []
    for i, row in enumerate(design):
        x, y = np.delete(design, i, 0), np.delete(Y, i)
        covariance = np.linalg.inv(x.T @ x + np.eye(4))
        mean = covariance @ x.T @ y
        shape, scale = 5e-5 + len(y) / 2, 5e-5 + (y @ y - mean @ x.T @ y) / 2
        spread = math.sqrt(scale / shape * (1 + row @ covariance @ row))
        exact.append(stats.t.logpdf(Y[i], 2 * shape, row @ mean, spread))
    result = tercet.sample("linear", data=FRAME, family="conjugate", seed=1)
    assert_exact(tercet.loo(result), np.array(exact))
    assert_as_arviz(result)


@pytest.mark.parametrize("options", [{}, {"trace": False}, {"sampler": "nuts"}])
def test_a_function_with_its_terms_has_the_exact_leave_one_out(options):
    y = Y[:25] / 2
    given = y.copy()
    result = level(given, seed=2, **options)
    given[:] = 0  # The result must not depend on what becomes of the data.
    assert_exact(tercet.loo(result), exact_level_loo(y))
    assert_as_arviz(result)


def test_vectorized_terms_are_saved_with_the_run(tmp_path):
    def many(points):
        return terms(points.T[..., np.newaxis], Y / 2)

    result = tercet.sample(
        lambda points: many(points).sum(axis=1),
        {"mu": "normal(0,2)"},
        vectorized=True,
        pointwise=many,
        out=tmp_path,
        **FEW,
    )
    assert_allclose(pointwise_of(result).sum(-1), result.sample_stats["log_like"])
    assert command("loo", tmp_path, "--json")["runs"][0]["elpd_loo"] == tercet.loo(result).elpd_loo


def test_a_header_needs_its_terms_saved_which_resuming_adds(tmp_path):
    line = dict(model=ROOT / "examples/line.hpp", data=ROOT / "examples/line.csv")
    result = tercet.sample(**line, sampler="nuts", chains=4, draws=1000, out=tmp_path, seed=1)
    assert_as_arviz(result)
    assert "--pointwise" in command("loo", tmp_path, status=2)
    command("resume", tmp_path, "--pointwise")
    assert tercet.loo(tercet.load(tmp_path)).elpd_loo == tercet.loo(result).elpd_loo


def test_an_imported_model_has_the_exact_leave_one_out():
    import numpyro
    from numpyro.distributions import Normal

    def model(y):
        numpyro.sample("y", Normal(numpyro.sample("mu", Normal(0, 2)), 1), obs=y)

    result = tercet.sample(tercet.from_numpyro(model, Y / 2), seed=3)
    assert_exact(tercet.loo(result), exact_level_loo(Y / 2))


Z = np.linspace(0.05, 1, 30)
MODULI = {"z": Z, "mu": 43.2 + 5 * np.log10(Z * (1 + Z / 2)), "mu_err": 0.1 + Z / 10}
WAVE = {"t": np.sort(X[:, 0]) * 9, "y": 3 * np.sin(np.sort(X[:, 0]) * 9) + X[:, 1] / 3}


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("lcdm", {}),
        ("wcdm", {"data": MODULI | {"z_hel": Z + 1e-3}, "priors": {"H0": 69, "M": 0.01}}),
        ("sinusoid", {"sampler": "nested"}),
        ("sinusoid", {"data": WAVE, "harmonics": 2, "priors": {"f": "uniform(0.15,0.17)"}}),
    ],
)
@pytest.mark.filterwarnings("ignore:The comparison is unreliable")
def test_the_terms_of_a_built_in_model_sum_to_its_likelihood(model, options, tmp_path):
    result = tercet.sample(model, **options, **FEW, out=tmp_path)
    assert_allclose(pointwise_of(result).sum(-1), result.sample_stats["log_like"], atol=1e-3)
    assert_allclose(tercet.loo(tercet.load(tmp_path)).pointwise, tercet.loo(result).pointwise)


@pytest.mark.parametrize(
    "options",
    [
        {"family": "horseshoe"},
        {"family": "weak", "sampler": "nuts", "priors": {"beta[b]": 0.3}},
        {"no_intercept": True, "priors": {"sigma": 1.5}},
    ],
)
def test_the_terms_of_a_regression_are_those_of_its_draws(options):
    result = tercet.sample("linear", data=FRAME, **options, **FEW)
    draws = {"beta[intercept]": 0, "beta[b]": 0.3, "sigma": 1.5}
    draws |= {name: values[..., np.newaxis] for name, values in result.draws.items()}
    mean = draws["beta[intercept]"] + sum(draws[f"beta[{x}]"] * FRAME[x].values for x in "abc")
    assert_allclose(pointwise_of(result), stats.norm.logpdf(Y, mean, draws["sigma"]))


def test_the_command_compares_regressions_as_arviz_does(tmp_path):
    FRAME.to_csv(table := tmp_path / "table.csv", index=False)
    results = {
        name: tercet.sample("linear", data=table, predictors=list(name), out=tmp_path / name, **FEW)
        for name in ("a", "ab", "abc", "c")
    }
    ours = tercet.loo(*results.values())
    theirs = arviz.compare({name: x.to_arviz() for name, x in results.items()}).loc[list(results)]
    assert_allclose([-ours.elpd_diff, ours.se_diff], [theirs.elpd_diff, theirs.dse], atol=1e-8)
    assert ours.notes == []

    # The best mixture has equal slopes for the models in it, and no higher one for the others.
    densities = np.exp(ours.pointwise)
    slopes = (densities / (ours.weights @ densities)).mean(axis=1)
    assert ours.weights.min() >= 0 and ours.weights.sum() == pytest.approx(1)
    assert slopes.max() < 1 + 1e-6
    assert_allclose(ours.weights, theirs.weight, atol=0.02)

    folders = [tmp_path / name for name in results]
    assert [x["elpd_loo"] for x in command("loo", *folders, "--json")["runs"]] == [*ours.elpd_loo]
    assert command("loo", *folders).count("best") == 1
    FRAME[::-1].to_csv(table, index=False)
    assert "the data have changed" in command("loo", *folders, status=2)


def test_tied_ratios_are_judged_by_the_largest():
    """As with a whole-number parameter, too few draws differ from the rest for a Pareto fit."""
    calls = itertools.count()

    def tied(point):
        return [-1.5, -30] if next(calls) in (500, 900) else [-1, -1]

    result = tercet.sample(lambda p: -(p[0] ** 2), ["normal(0,1)"], pointwise=tied, **FEW)
    with pytest.warns(tercet.UnreliableWarning, match="for 1 of 2 observations"):
        loo = tercet.loo(result)
    assert loo.pareto_k[0, 0] < 0.2 and 0.7 < loo.pareto_k[0, 1] < np.inf
    harmonic_mean = 1 / np.exp(-pointwise_of(result)[..., 0]).mean()
    assert loo.pointwise[0, 0] == pytest.approx(math.log(harmonic_mean))


def test_an_influential_observation_makes_it_unreliable(tmp_path):
    frame = FRAME.assign(c=np.arange(len(Y)) == 6, y=Y + 9 * (np.arange(len(Y)) == 6))
    result = tercet.sample("linear", data=frame, pointwise=True, **FEW)
    with pytest.warns(tercet.UnreliableWarning, match=r"counted from 1: 7\b"):
        assert tercet.loo(result).pareto_k[0, 6] > 0.7
    result.save(tmp_path)
    assert "Verdict: unreliable" in command("loo", tmp_path, status=3)


def test_where_it_cannot_be_had_the_message_says_why(tmp_path):
    np.savetxt(matrix := tmp_path / "covariance.txt", 0.02 * np.eye(len(Z)) + 0.001)
    fit = tercet.sample("linear", data=FRAME, **FEW)
    tall = RANDOM.normal(size=(30_000, 40))
    for results, message in [
        ([tercet.sample("lcdm", data=MODULI, covariance=matrix, **FEW)], "a covariance ties"),
        ([tercet.sample(lambda p: -(p[0] ** 2), ["normal(0,1)"], **FEW)], "Give pointwise="),
        ([tercet.sample("linear", data=tall, response=tall[:, 0] ** 2, **FEW)], "pointwise=True"),
        ([tercet.load(ROOT / "tests/data/format-1-header/run")], "pointwise=True"),
        ([fit, tercet.sample("linear", data=FRAME, response="a", **FEW)], "different data"),
        ([fit, level(Y[:9], **FEW)], "40 observations, and result 2 has 9"),
        ([[fit]], "each as an argument"),
    ]:
        with pytest.raises(tercet.InputError, match=message):
            tercet.loo(*results)


def test_bayes_factors_are_exact_and_say_that_a_function_hides_its_data():
    y, sds = Y / 2, np.array([1, 10, 0.1])
    exact = np.array([stats.multivariate_normal.logpdf(y, cov=np.eye(40) + sd**2) for sd in sds])
    results = [level(y, sd, sampler="nested", ess=2000, seed=k) for k, sd in enumerate(sds)]
    factors = tercet.bayes(*results, names=["one", "wide", "narrow"])
    assert factors.errors[0] == 0 and 0 < factors.errors[1:].min() <= factors.errors.max() < 0.05
    assert (abs(factors.log_factors - (exact - exact[0])) <= ALLOWED_ERRORS * factors.errors).all()
    assert "cannot check those of one, wide, narrow" in str(factors)


def test_bayes_is_the_command_and_refuses_what_that_does(tmp_path):
    lcdm, wcdm = (tercet.sample(name, out=tmp_path / name, **FEW) for name in ("lcdm", "wcdm"))
    factors = tercet.bayes(lcdm, wcdm, names=[tmp_path / "lcdm", tmp_path / "wcdm"])
    assert factors.summary == command("bayes", *factors.names, "--json")
    assert factors.notes == []
    assert (
        tercet.bayes({tmp_path / "lcdm": lcdm, tmp_path / "wcdm": wcdm}).summary == factors.summary
    )
    with pytest.raises(tercet.InputError, match='result 2 has no evidence.*sampler="auto"'):
        tercet.bayes(lcdm, tercet.sample("lcdm", sampler="nuts", **FEW))
    with pytest.raises(tercet.InputError, match="different data"):
        tercet.bayes(level(Y, **FEW), lcdm, tercet.sample("lcdm", data=MODULI, **FEW))
