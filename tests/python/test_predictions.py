"""Predictive draws of built-in models, regressions and functions, against exact distributions."""

import pickle

import numpy as np
import pandas
import pytest
from known import ROOT
from predictive import assert_follows, assert_mean, assert_normal, conditional
from program import command
from scipy import integrate, stats

import tercet

RANDOM = np.random.default_rng(1)
ROWS = pandas.DataFrame({"dose": RANDOM.normal(2, 1, 12), "site": list("abc") * 4})
ROWS["gain"] = 1 + 2 * ROWS.dose + (ROWS.site == "c") + RANDOM.normal(0, 0.5, 12)
NEW = pandas.DataFrame({"site": ["c", "a"], "dose": [5.0, -1]})
SUPERNOVAE = pandas.read_csv(ROOT / "problems/supernovae/reference.csv", comment="#")


def design(rows):
    return np.column_stack([np.ones(len(rows)), rows.dose, rows.site == "b", rows.site == "c"])


def fit_rows(priors=None, **options):
    return tercet.sample("linear", priors, data=ROWS, response="gain", seed=1, **options)


def test_a_conjugate_regression_predicts_students_t():
    result = fit_rows({"sigma2": "invgamma(3,2)"}, family="conjugate", ess=10_000)
    x = np.vstack([design(ROWS), design(NEW)])
    joint = x @ x.T + np.eye(14)
    mean, covariance = conditional(joint, 12, ROWS.gain.to_numpy())
    rate = 2 + ROWS.gain @ np.linalg.solve(joint[:12, :12], ROWS.gain) / 2
    posterior, prior = (result.predict(NEW, prior=each, draws=10_000) for each in (False, True))
    for k in range(2):
        scale = np.sqrt(rate / 9 * covariance[k, k])
        assert_follows(posterior["gain"][..., k], stats.t(18, mean[k], scale))
        assert_follows(prior["gain"][..., k], stats.t(6, 0, np.sqrt(2 / 3 * joint[12 + k, 12 + k])))
    with pytest.raises(tercet.InputError, match="label 'd' was not in the fitted data"):
        result.predict(NEW.assign(site="d"))
    with pytest.raises(tercet.InputError, match="column 'dose'"):
        result.predict(NEW[["site"]])


def test_a_line_that_the_reader_skips_is_reported(tmp_path):
    (tmp_path / "new.csv").write_text("site,dose\na,1\n#c,5\nb,2\n")
    prediction = fit_rows(ess=500).predict(tmp_path / "new.csv")
    assert prediction["gain"].shape[-1] == 2
    assert any("line 3" in note for note in prediction.notes)


def test_a_matrix_with_fixed_parameters():
    x, y = design(ROWS)[:, 1:], ROWS.gain.to_numpy()
    priors = {"beta": "normal(0,2)", "beta[x1]": 2, "sigma": 0.5}
    result = tercet.sample("linear", priors, data=x, response=y, ess=10_000, seed=1)
    free = np.vstack([design(ROWS), design(NEW)])[:, [0, 2, 3]]
    mean, covariance = conditional(4 * free @ free.T + 0.25 * np.eye(14), 12, y - 2 * x[:, 0])
    assert_normal(result.predict(design(NEW)[:, 1:])["y"], mean + 2 * NEW.dose.values, covariance)


@pytest.mark.parametrize("family", ["default", "weak", "flat", "lasso", "horseshoe"])
def test_a_regressions_priors_are_recalled_from_its_summary(family):
    result = fit_rows({"sigma": "halfnormal(1)"}, family=family, ess=500)
    loaded = pickle.loads(pickle.dumps(result))
    for prior in (False, True):
        again = loaded.predict(prior=prior, fitted=ROWS)
        np.testing.assert_allclose(again["gain"], result.predict(prior=prior)["gain"], 1e-9)
    at = again.parameters
    assert_follows(at["sigma"], stats.halfnorm())
    if family == "lasso":
        assert_follows(at["beta[dose]"] * np.sqrt(at["lambda2"]), stats.laplace())
    if family == "default":  # The intercept's prior holds at the predictors' means.
        middle = again["gain"].mean(-1)
        assert_mean(((middle - ROWS.gain.mean()) / (10 * ROWS.gain.std())) ** 2, 1)
    with pytest.raises(tercet.InputError, match="Give them with fitted="):
        loaded.predict()


def test_the_horseshoes_prior_is_the_one_that_is_sampled():
    """Noise this large leaves the posterior as the prior."""
    result = fit_rows({"sigma": 1e6, "tau": 0.5}, family="horseshoe", ess=10_000)
    drawn = abs(result.predict(prior=True, draws=200_000).parameters["beta[dose]"])
    for share in (0.1, 0.5, 0.9):
        assert_mean(abs(result.draws["beta[dose]"]) < np.quantile(drawn, share), share)


def test_priors_without_useful_draws_are_refused():
    with pytest.raises(tercet.InputError, match=r"prior of beta\[intercept\] is flat"):
        fit_rows({"beta": "flat"}).predict(prior=True)
    vague = fit_rows(family="conjugate")
    with pytest.raises(tercet.InputError, match="so vague"):
        vague.predict(prior=True)
    assert {"posterior_predictive", "prior"} & set(vague.to_arviz()) == {"posterior_predictive"}


def moduli(z, z_hel, om, w):
    def slope(at):
        return (om * (1 + at) ** 3 + (1 - om) * (1 + at) ** (3 + 3 * w)) ** -0.5

    distances = np.stack([integrate.quad_vec(slope, 0, each)[0] for each in z], -1)
    return 25 + 5 * np.log10((1 + z_hel) * 299792.458 / 70 * distances)


def test_supernovae_keep_their_covariance_and_new_ones_need_only_redshifts(tmp_path):
    rows = SUPERNOVAE[::8]
    np.savetxt(tmp_path / "shared.txt", np.full((5, 5), 0.02))
    options = dict(systematics=tmp_path / "shared.txt", out=tmp_path / "fit", ess=4000, seed=1)
    tercet.sample("wcdm", {"w": -0.8}, data=rows, **options)
    result = tercet.load(tmp_path / "fit")
    om, z = result.draws["Om"], rows.z.to_numpy()
    covariance = 0.02 + np.diag(rows.mu_err**2)
    assert_normal(result.predict()["mu"] - moduli(z, z, om, -0.8), np.zeros(5), covariance)
    new = {"z": np.array([0.1, 3]), "z_hel": np.array([0.11, 3])}
    exact = moduli(*new.values(), om, -0.8)
    np.testing.assert_allclose(result.predict(new)["mu"], exact, atol=1e-5, rtol=0)
    noisy = result.predict(new | {"mu": [np.nan, np.nan], "mu_err": [0.1, 0.3]})["mu"]
    assert_normal(noisy - exact, np.zeros(2), np.diag([0.01, 0.09]))
    assert_follows(result.predict(prior=True).parameters["Om"], stats.uniform(0.05, 0.55))


def test_a_sinusoid_adds_its_harmonics_and_jitter():
    t = 1000 + np.sort(RANDOM.uniform(0, 20, 30))
    data = {"t": t, "y": np.sin(np.pi * t) + RANDOM.normal(0, 0.3, 30), "y_err": np.full(30, 0.2)}
    priors = {"f": 0.5, "jitter": 0.2} | dict.fromkeys(["a", "b", "a2", "b2"], "normal(0,2)")
    priors["offset"] = "normal(0,2)"
    result = tercet.sample("sinusoid", priors, data=data, harmonics=2, ess=4000, seed=1)
    new = {"t": [990.3, 1031.1], "y_err": [0.1, 0.4]}
    angles = np.pi * np.outer([*t, *new["t"]], [1, 2])
    x = np.column_stack([np.sin(angles), np.cos(angles), np.ones(32)])
    joint = 4 * x @ x.T + np.diag(0.04 + np.square([*data["y_err"], *new["y_err"]]))
    assert_normal(result.predict(new)["y"], *conditional(joint, 30, data["y"]))


def test_checks_pass_a_true_model_and_catch_a_false_one_within_bounded_memory():
    x = RANDOM.normal(size=20_000)
    for noise, is_true in [
        (RANDOM.normal(size=x.size), True),
        (RANDOM.laplace(size=x.size), False),
    ]:
        result = tercet.sample("linear", data=x, response=x + noise, ess=1000, seed=1)
        found = result.predict(draws=100).summary["responses"]["y"]
        assert 0.02 < found["checks"]["chi2"]["p"] < 0.98
        assert (found["checks"]["max"]["p"] > 0) == is_true
    request = tercet._core.PredictionRequest({}, None, None)
    assert len(request.plan(1, 4, 1000, 100_000).picks) == 2**25 // 100_000 // 4 * 4


Y = np.array([0.3, 2.1, -1.2])


def log_likelihood(point):
    return stats.norm.logpdf(Y, point[1], point[0]).sum()


def simulate(point, rng, rows=3):
    return rng.normal(point[1], point[0], rows)


def test_a_function_needs_a_simulator(tmp_path):
    priors = {"sigma": 1.5, "mu": "normal(0,2)"}
    result = tercet.sample(log_likelihood, priors, out=tmp_path, ess=3000, seed=1)
    with pytest.raises(tercet.InputError, match="simulate=lambda point, rng"):
        result.predict()
    assert "simulate=" in command("predict", tmp_path, status=2)
    joint = 4 + 2.25 * np.eye(5)
    own = result.predict(2, simulate=simulate)
    assert_normal(own["y"], *conditional(joint, 3, Y))
    loaded = tercet.load(tmp_path)
    np.testing.assert_array_equal(loaded.predict(2, simulate=simulate)["y"], own["y"])
    assert_normal(loaded.predict(prior=True, simulate=simulate)["y"], np.zeros(3), joint[:3, :3])
    with pytest.raises(tercet.InputError, match="same names and shapes"):
        result.predict(simulate=simulate, observed=Y[:2])


def test_a_simulator_given_at_the_fit_serves_figures_and_arviz():
    priors = {"sigma": stats.weibull_max(2, 3, 0.5), "mu": "normal(0,2)"}
    options = dict(simulate=simulate, observed=Y, trace=False, ess=400, seed=1)
    result = tercet.sample(lambda point: -((Y - point[1]) ** 2).sum() / 18, priors, **options)
    data = result.to_arviz()
    assert_follows(data.prior["sigma"].values, priors["sigma"])
    np.testing.assert_array_equal(data.observed_data["y"], Y)
    figure = result.predict().plot()
    assert sum(len(line.get_xdata()) for line in figure.axes[1].lines[1:]) == 3
