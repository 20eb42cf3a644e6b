"""Notes on priors: each is true of an exactly known posterior, and says its thing once."""

import numpy as np
import pytest

import tercet

YEARS = 1990 + np.arange(30.0)


def reviewed(log_likelihood, priors):
    summary = tercet.sample(log_likelihood, priors, seed=1, ess=20_000).summary
    assert summary["verdict"] == "ok"
    return summary, [note for note in summary["notes"] if "data" in note or "edge" in note]


@pytest.mark.parametrize(
    ("log_likelihood", "prior"),
    [
        (lambda x: np.log(x[0]) - x[0], "uniform(0,50)"),
        (lambda x: np.log(x[0]) + 9 * np.log(1 - x[0]), "uniform(0,1)"),
        (lambda x: 9 * np.log(x[0]) + np.log(1 - x[0]), "uniform(0,1)"),
        (lambda x: -0.5 * np.log(x[0]) ** 2 - np.log(x[0]), "uniform(0,100)"),
        (lambda x: -0.5 * (x[0] - 1.5) ** 2, "uniform(0,20)"),
    ],
    ids=["gamma", "beta", "mirrored beta", "lognormal", "normal"],
)
def test_a_density_that_falls_towards_an_edge_is_not_piled(log_likelihood, prior):
    summary, notes = reviewed(log_likelihood, {"x": prior})
    assert summary["at_prior_edge"] == notes == []


@pytest.mark.parametrize(
    ("log_likelihood", "prior", "edge"),
    [
        (lambda x: -0.5 * (x[0] - 6) ** 2, "uniform(1,5)", "upper edge of the prior, 5"),
        (lambda x: -0.5 * x[0] ** 2, "halfcauchy(5)", "lower edge of the prior, 0"),
        (lambda x: -0.5 * x[0] ** 2, "loguniform(1e-4,1e4)", "lower edge of the prior, 0.0001"),
    ],
)
def test_a_density_that_is_highest_at_an_edge_is_piled(log_likelihood, prior, edge):
    summary, (note,) = reviewed(log_likelihood, {"x": prior})
    assert summary["at_prior_edge"] == ["x"]
    assert note.startswith(f"x is piled against the {edge}")


def test_a_prior_that_cuts_a_slope_is_named():
    summary, (note,) = reviewed(lambda x: -0.5 * (x[0] - 4.03) ** 2, {"x": "uniform(3,20)"})
    assert summary["at_prior_edge"] == []
    assert note.startswith("x is cut off by the lower edge of the prior, 3")


def test_like_parameters_share_a_note():
    summary, (note,) = reviewed(lambda x: -np.sum(x), dict.fromkeys("abcdefg", "uniform(0,20)"))
    assert summary["at_prior_edge"] == list("abcdefg")
    assert note.startswith("a, b, c, d, e and 2 more are piled")


def test_only_a_ridge_that_the_priors_end_is_a_combination():
    box = dict.fromkeys("ab", "uniform(0,1)")
    _, (note,) = reviewed(lambda x: -0.5 * ((x[0] + x[1] - 1) / 0.02) ** 2, box)
    assert note.startswith("The data fix a and b only in combination")
    # The correlation is -0.99999, yet the data fix both.
    line = {"a": "uniform(-1000,1000)", "b": "uniform(-10,10)"}
    assert reviewed(lambda x: -0.5 * np.sum((x[0] + x[1] * YEARS) ** 2), line)[1] == []


def test_a_prior_that_the_data_hardly_change_is_named():
    priors = {"a": "normal(0,0.1)", "b": "normal(0,9)"}
    summary, (note,) = reviewed(lambda x: -0.5 * x @ x, priors)
    assert summary["unconstrained"] == ["a"]
    assert note.startswith("The data add little to the prior of a:")


@pytest.mark.parametrize(
    ("priors", "is_mentioned"),
    [
        ({"M": "periodic(-1,1)"}, True),
        ({"M": "normal(0,0.1)", "H0": "normal(70,1)"}, False),
    ],
    ids=["three with an angle", "four"],
)
def test_a_grid_that_will_not_do_is_mentioned_only_with_few_parameters(priors, is_mentioned):
    summary = tercet.sample("wcdm", priors, ess=1000, seed=1).summary
    assert summary["sampler"] != "grid"
    assert any("grid" in note for note in summary["notes"]) == is_mentioned
