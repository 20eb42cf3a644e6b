"""Predictive draws of models in headers, against exact distributions."""

import json
import shutil
from pathlib import Path

import arviz
import numpy as np
import pandas
import pytest
from predictive import assert_follows, assert_mean, assert_normal, conditional
from program import command
from scipy import special, stats

import tercet

HEADERS = Path(__file__).parent / "predicted"
# Each has an observed value, and its distribution.
FAMILIES = {
    "normal": (1, stats.norm(1, 2)),
    "half_normal": (1, stats.halfnorm(0, 2)),
    "log_normal": (1, stats.lognorm(0.5, scale=np.e)),
    "cut_normal": (6.1, stats.truncnorm(6, 7)),
    "student": (1, stats.t(3, 1, 2)),
    "half_cauchy": (1, stats.halfcauchy(0, 2)),
    "uniform": (1, stats.uniform(-1, 4)),
    "log_uniform": (1, stats.loguniform(0.1, 30)),
    "gamma": (1, stats.gamma(0.3, scale=0.5)),
    "beta": (0.2, stats.beta(0.5, 3)),
    "inverse_gamma": (1, stats.invgamma(3, scale=2)),
    "laplace": (1, stats.laplace(1, 2)),
    "weibull": (1, stats.weibull_min(1.5, scale=2)),
    "poisson": (1, stats.poisson(3.5)),
    "large_poisson": (700, stats.poisson(700)),
    "bernoulli": (1, stats.bernoulli(special.expit(1))),
    "binomial": (100, stats.binom(500, 0.2)),
    "negative_binomial": (1, stats.nbinom(1.5, 1.5 / 7.5)),
    "discrete_uniform": (1, stats.randint(-2, 6)),
    "category": (1, stats.rv_discrete(values=(range(3), special.softmax([0, 1, -1])))),
    "flagged": (3, stats.expon(scale=0.5)),
}
OTHERS = {"cut_gamma": 10, "cut_poisson": 9, "limited": 2, "parts": [0.2, 0.3, 0.5]}
OTHERS |= {"linear": [1], "tallies": [20, 5, 15], "vectors": [[1, 2, 0], [4, 3, -1], [-2, -1, 3]]}

FITTED = pandas.DataFrame(
    {
        "t": [0.0, 1, 2, 3, 4, 5],
        "group": list("bbacca"),
        "x": [0.5, np.nan, -1, 0.2, 0, 1],
        "y": [1.0, 3, -1, 4, 4.5, 2],
    }
)
NEW = pandas.DataFrame({"t": [9.0, 9, 2, 7], "group": list("cddb")}).assign(x=[1, np.nan, 0, 0])


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    """Any draws will do, so a function's stand in for those of a header that is slow to compile."""
    folder = tmp_path_factory.mktemp("families")
    data = {name: value for name, (value, _) in FAMILIES.items()} | OTHERS
    (folder / "data.json").write_text(json.dumps(data))
    names = ["rising[1]", "rising[2]", "alpha", "shares[1]", "shares[2]", "shares[3]"]
    names += ["R[1,2]", "R[1,3]", "R[2,3]", "tilted", "half", "shaped", "gain", "twice"]
    priors = dict.fromkeys(names, "uniform(0.1,0.7)")
    tercet.sample(lambda point: -point[0], priors, sampler="nuts", ess=400, seed=1).save(folder)
    summary = json.loads((folder / "summary.json").read_text())
    summary |= {"model": str(HEADERS / "families.hpp"), "priors": {}}
    summary["data"]["file"] = str(folder / "data.json")
    (folder / "summary.json").write_text(json.dumps(summary))
    return tercet.load(folder)


@pytest.fixture(scope="module")
def groups(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    shutil.copy(HEADERS / "groups.hpp", folder)
    FITTED.to_csv(folder / "groups.csv", index=False)
    options = dict(sampler="nuts", chains=4, draws=2000, out=folder / "fit", seed=1)
    return tercet.sample(folder / "groups.hpp", data=folder / "groups.csv", **options), folder


def test_each_family_is_drawn_from(families):
    prediction = families.predict(draws=20_000)
    for name, (observed, exact) in FAMILIES.items():
        assert_follows(prediction[name][..., 0], exact, name)
        assert prediction.observed[name] == observed
    cut, whole, limited = (prediction[x][..., 0] for x in ("cut_gamma", "cut_poisson", "limited"))
    assert_follows(stats.gamma(2).sf(cut) / stats.gamma(2).sf(9), stats.uniform())
    chances = stats.poisson(2).pmf(range(8, 13))
    assert_follows(whole, stats.rv_discrete(values=(range(8, 13), chances / chances.sum())))
    assert_follows(
        prediction["linear"][..., 0] - 3 * prediction.parameters["gain"], stats.norm(-6, 2)
    )
    assert limited.max() == 0.5
    assert_mean(limited == 0.5, stats.norm.sf(0.5))
    assert prediction.summary["responses"]["limited"]["checks"]["mean"]["observed"] == 0.5
    assert prediction.summary["responses"]["flagged"]["checks"]["mean"]["observed"] > 3


def test_vectors_are_drawn_whole_at_the_saved_parameters(families):
    prediction = families.predict(draws=20_000)
    at, vectors = prediction.parameters, (prediction["vectors"] - 1) / 2
    np.testing.assert_allclose(prediction["parts"].sum(-1), 1)
    assert (prediction["tallies"].sum(-1) == 40).all()
    for k in range(3):
        assert_follows(prediction["parts"][..., k], stats.beta(k + 1, 5 - k))
        share = at[f"shares[{k + 1}]"] / sum(at[f"shares[{j}]"] for j in (1, 2, 3))
        z = (prediction["tallies"][..., k] - 40 * share) / np.sqrt(40 * share * (1 - share))
        assert_mean(z, 0)
        assert_mean(z**2, 1)
        assert_follows(vectors[..., 0, k], stats.norm())
    for i, j in [(0, 1), (0, 2), (1, 2)]:
        r = at[f"R[{i + 1},{j + 1}]"]
        assert_follows(
            (vectors[..., 1, j] - r * vectors[..., 1, i]) / np.sqrt(1 - r**2), stats.norm()
        )


def test_prior_draws_heed_every_term_of_the_prior(families):
    prediction = families.predict(prior=True, draws=3000)
    at = prediction.parameters
    assert list(at) == list(families.draws)
    # Given their order, the less of two exponentials has both rates, and the gap that of the other.
    assert_follows(at["rising[1]"], stats.expon(scale=1 / 4))
    assert_follows(at["rising[2]"] - at["rising[1]"], stats.expon(scale=1 / 3))
    assert_follows(at["tilted"], stats.norm(1, 1))
    assert_follows(at["half"], stats.halfnorm())
    alpha = at["alpha"]
    assert_follows(alpha, stats.uniform(0.5, 3.5))
    np.testing.assert_array_equal(at["twice"], 2 * alpha)
    assert_follows(stats.gamma(alpha).cdf(at["shaped"]), stats.uniform())
    assert_follows(stats.beta(alpha, 2 * alpha).cdf(at["shares[3]"]), stats.uniform())
    assert_follows(stats.beta(alpha + 0.5, alpha + 0.5, -1, 2).cdf(at["R[2,3]"]), stats.uniform())
    assert any("resampled" in note for note in prediction.notes)
    assert any("resampled" in note for note in families.predict(prior=True, draws=1).notes)


def joint_of(rows, is_replica=False):
    """The covariance of y less any known x, over the fitted rows and then these."""
    both = pandas.concat([FITTED, rows])
    t, group = both.t.to_numpy() - FITTED.t.mean(), both.group.to_numpy(str)
    gap = both.x.isna().to_numpy()
    missing = np.outer(gap, gap) if is_replica else np.diag(gap)
    return 9 + np.outer(t, t) + 4 * (group[:, None] == group) + missing + 0.25 * np.eye(len(t))


def exact_for(rows, is_replica=False):
    seen = (FITTED.y - FITTED.x.fillna(0)).to_numpy()
    mean, covariance = conditional(joint_of(rows, is_replica), len(FITTED), seen)
    return mean + rows.x.fillna(0).to_numpy(), covariance


def test_fitted_rows_keep_their_imputed_values(groups):
    prediction = groups[0].predict()
    assert_normal(prediction["y"], *exact_for(FITTED, is_replica=True))
    np.testing.assert_array_equal(prediction["x"][..., 1], groups[0].draws["x[2]"])
    np.testing.assert_array_equal(prediction.observed["x"], FITTED.x)
    prior = groups[0].predict(prior=True, draws=4000)
    assert_normal(prior["y"], FITTED.x.fillna(0).to_numpy(), joint_of(FITTED)[:6, :6])


def test_new_rows_have_new_groups_new_gaps_and_the_fitted_origin(groups):
    prediction = groups[0].predict(NEW)
    assert_normal(prediction["y"], *exact_for(NEW))
    assert "y" not in prediction.observed
    assert any("level[d]" in note for note in prediction.notes)
    one = NEW[:1].assign(y=7.0)
    assert_normal(groups[0].predict(one)["y"], *exact_for(one))
    assert groups[0].predict(one).observed["y"] == 7


def test_new_rows_that_cannot_be_predicted_are_refused(groups):
    with pytest.raises(tercet.InputError, match="column 't'"):
        groups[0].predict(NEW.drop(columns="t"))
    with pytest.raises(tercet.InputError, match="depends on its place or on other rows"):
        groups[0].predict(NEW.assign(t=200.0))


def test_the_command_and_any_threads_give_the_same_draws(groups, tmp_path):
    result, folder = groups
    NEW.to_csv(tmp_path / "new.csv", index=False)
    own = result.predict(NEW, seed=5, draws=400, threads=1)
    words = ["--data", tmp_path / "new.csv", "--seed", 5, "--draws", 400, "--out", tmp_path]
    printed = command("predict", folder / "fit", *words, "--json")
    saved = pandas.read_csv(tmp_path / "predictive_draws.csv", float_precision="round_trip")
    # The program and the package are linked apart, and may round differently.
    np.testing.assert_allclose(saved.filter(like="y["), own["y"].reshape(-1, 4), 0, 1e-12)
    np.testing.assert_array_equal(result.predict(NEW, seed=5, draws=400, threads=3)["y"], own["y"])
    np.testing.assert_allclose(printed["responses"]["y"]["sd"], own["y"].std((0, 1), ddof=1))
    assert (result.predict(NEW, seed=6, draws=400)["y"] != own["y"]).all()
    assert "--overwrite" in command("predict", folder / "fit", *words, status=2)


def test_a_saved_run_finds_its_header_and_data_or_says_why_not(groups, tmp_path):
    result, folder = groups
    result.save(tmp_path / "fit")
    loaded = tercet.load(tmp_path / "fit")
    np.testing.assert_array_equal(loaded.predict()["y"], result.predict()["y"])
    np.testing.assert_array_equal(loaded.predict(fitted=FITTED)["y"], result.predict()["y"])
    with pytest.raises(tercet.InputError, match="does not hold the data that the run fitted"):
        loaded.predict(fitted=FITTED.assign(y=FITTED.y + 1))
    (tmp_path / "other.hpp").write_text((folder / "groups.hpp").read_text().replace("0.5", "5"))
    with pytest.raises(tercet.InputError, match="has changed since the run"):
        loaded.predict(model=tmp_path / "other.hpp")


def test_arviz_gets_every_group_and_a_loaded_header_runs_only_on_request(groups):
    result, folder = groups
    data = result.to_arviz(predictions=result.predict(NEW))
    assert data.posterior_predictive["y"].shape == (4, 2000, 6)
    assert data.predictions["y"].shape == (4, 2000, 4)
    assert data.prior["level"].shape == (1, 1000, 3)
    assert data.prior_predictive["y"].shape == (1, 1000, 6)
    np.testing.assert_array_equal(data.observed_data["y"], FITTED.y)
    arviz.plot_ppc(data.isel(draw=slice(5)), var_names="y", num_pp_samples=3)
    loaded = tercet.load(folder / "fit")
    assert "posterior_predictive" not in loaded.to_arviz()
    assert "posterior_predictive" in loaded.to_arviz(predictive=True)
