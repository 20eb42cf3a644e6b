"""The model `linear`, on arrays and data frames."""

import subprocess
import sys

import getdist
import numpy as np
import pandas
import pytest
from known import assert_same_draws

import tercet

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(40, 3))
Y = 1 + X @ [2, 0, -1] + RANDOM.normal(size=40)
FRAME = pandas.DataFrame(X, columns=["a", "b, c", "2020"]).assign(y=Y)


def fit(data, **options):
    return tercet.sample("linear", data=data, family="conjugate", ess=400, seed=1, **options)


def coefficients(result):
    return {
        name[len("beta[") : -1]: figures["mean"]
        for name, figures in result.summary["parameters"].items()
        if name != "sigma"
    }


def ridge(predictors, response=Y):
    """The conjugate family's posterior mean."""
    design = np.column_stack([np.ones(len(response)), predictors])
    return np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ response)


@pytest.mark.parametrize(
    ("data", "options", "names"),
    [
        (FRAME, {}, ["a", "b, c", "2020"]),
        (FRAME.drop(columns="y"), {"response": Y}, ["a", "b, c", "2020"]),
        (FRAME.assign(y=Y / 2), {"response": FRAME.y}, ["a", "b, c", "2020"]),
        ({"X": FRAME[["a", "b, c", "2020"]], "y": FRAME.y}, {}, ["a", "b, c", "2020"]),
        (X, {"response": Y}, ["x1", "x2", "x3"]),
        ({"X": X, "y": Y}, {}, ["x1", "x2", "x3"]),
        (np.column_stack([X, Y]), {"response": "x4"}, ["x1", "x2", "x3"]),
        # Names that look like a row of data.
        (pandas.DataFrame(np.column_stack([Y, X])), {"response": 0}, ["1", "2", "3"]),
        (pandas.DataFrame(X, columns=[0.5, 1.5, 2.5]), {"response": Y}, ["0.5", "1.5", "2.5"]),
    ],
)
def test_each_form_of_the_data_gives_the_exact_means(data, options, names):
    means = coefficients(fit(data, **options))
    assert list(means) == ["intercept", *names]
    np.testing.assert_allclose(list(means.values()), ridge(X), rtol=1e-9)


def test_columns_are_chosen_by_lists(tmp_path):
    for options in ({"predictors": ["b, c", "2020"]}, {"exclude": "a"}):
        means = coefficients(fit(FRAME, **options))
        np.testing.assert_allclose(list(means.values()), ridge(X[:, 1:]), rtol=1e-9)
    frame = FRAME.set_axis(["a", "b", "c", "y"], axis=1)
    frame.to_csv(tmp_path / "data.csv", index=False)
    chosen = {"predictors": ["a", "c"], "no_intercept": True}
    assert_same_draws(fit(tmp_path / "data.csv", **chosen), fit(frame, **chosen))


def test_categories_become_indicators():
    dose = np.arange(40) % 3
    frame = pandas.DataFrame({"dose": pandas.Categorical(10 * dose), "y": Y, "a": X[:, 0]})
    means = coefficients(fit(frame, exclude=["a"]))
    assert list(means) == ["intercept", "dose=10", "dose=20"]
    np.testing.assert_allclose(list(means.values()), ridge(np.eye(3)[dose, 1:]), rtol=1e-9)
    assert list(coefficients(fit(frame, exclude=["dose"]))) == ["intercept", "a"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (X, {"response": 1}, "first column is 'x1'"),
        (X, {"response": Y[1:]}, "40 rows, the response 39"),
        (FRAME, {"response": FRAME.y.rename(lambda row: row + 1)}, "different indexes"),
        (FRAME, {"predictors": []}, "empty"),
        (FRAME.assign(a=FRAME.a.where(FRAME.a < 0)), {}, "missing value"),
        (FRAME[:0], {}, "no rows"),
        ("data.csv", {"response": Y}, "name of a column"),
    ],
)
def test_mistakes_are_named(data, options, message):
    with pytest.raises(tercet.InputError, match=message):
        fit(data, **options)


def test_a_wide_result_shows_its_clearest_coefficients_and_opens_elsewhere(tmp_path):
    wide = RANDOM.normal(size=(40, 300))
    result = fit(wide, response=20 * wide[:, 249] + Y, out=tmp_path)
    assert "beta[x250]" in repr(result) and "\nsigma" in repr(result)
    figures = result.plot()
    assert figures["fit"].axes[0].get_yticklabels()[0].get_text() == "x250"
    assert "intervals" in figures

    draws = result.draws["beta[x250]"]
    posterior = tercet.load(tmp_path).to_arviz().posterior
    np.testing.assert_array_equal(posterior["beta"].sel(beta_dim_0="x250"), draws)
    subprocess.run([sys.executable, "-m", "tercet", "export", tmp_path], check=True)
    exported = getdist.loadMCSamples(str(tmp_path / "export/getdist/run"), no_cache=True)
    np.testing.assert_array_equal(exported["beta_x250"], draws.ravel())
