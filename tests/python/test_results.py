"""What a result offers: files, ArviZ, figures and display."""

import json
import pickle
import shutil
import subprocess
import sys
import time

import arviz
import numpy as np
import pandas
import pytest
from known import BOX, ROOT, assert_same_draws, one_point, vectorized
from scipy import stats
from tercet._arviz import to_arviz

import tercet

LINE = ROOT / "examples/line.csv"
SUPERNOVAE = ROOT / "problems/supernovae/reference.csv"


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    folder = tmp_path_factory.mktemp("line")
    options = dict(sampler="nuts", chains=4, draws=1000, out=folder, pointwise=True, seed=1)
    return tercet.sample(ROOT / "examples/line.hpp", data=LINE, **options), folder


def test_arviz_finds_the_same_numbers(line):
    result, folder = line
    for data in (result.to_arviz(), tercet.load(folder).to_arviz()):
        table = arviz.summary(data, round_to="none")
        for name, figures in result.summary["parameters"].items():
            for theirs, ours in [("mean", "mean"), ("ess_bulk", "ess_bulk"), ("r_hat", "rhat")]:
                assert table.loc[name, theirs] == pytest.approx(figures[ours], rel=1e-6)
        standard = {"lp", "acceptance_rate", "step_size", "tree_depth", "n_steps", "energy"}
        assert standard < set(data.sample_stats)
        assert data.sample_stats["diverging"].dtype == bool
        assert (arviz.bfmi(data) > 0.5).all()


def test_the_pointwise_log_likelihood_is_that_of_each_draw(line):
    result, folder = line
    frame = pandas.read_csv(LINE)
    slope, intercept, scatter, _ = (values[..., np.newaxis] for values in result.draws.values())
    x, y, y_err = frame[["x", "y", "y_err"]].to_numpy().T
    exact = stats.norm.logpdf(y, slope * x + intercept, np.hypot(y_err, scatter))
    for data in (result.to_arviz(), tercet.load(folder).to_arviz()):
        np.testing.assert_allclose(data.log_likelihood["log_lik"], exact, atol=1e-9)
        assert 1 < arviz.loo(data).p_loo < 5  # About the 3 parameters.
    assert "log_likelihood" not in result.to_arviz(log_likelihood=False)


def test_elements_gather_into_arviz_dimensions():
    names = ["b[intercept]", "b[age]", "m[1,1]", "m[1,2]", "m[2,1]", "m[2,2]", "s"]
    draws = {name: np.full((1, 5), float(i)) for i, name in enumerate(names)}
    summary = tercet.load(ROOT / "tests/data/format-1").summary
    posterior = to_arviz(summary, draws, {}, None).posterior
    assert (posterior["b"].sel(b_dim_0="age") == 1).all()
    assert (posterior["m"].sel(m_dim_0=2, m_dim_1=1) == 4).all()
    assert posterior["s"].shape == (1, 5)


def test_a_saved_or_pickled_result_comes_back_bit_for_bit(tmp_path):
    priors = {'a, "b"': "uniform(-5,5)", "=Ω[1]": "uniform(-5,5)"}
    result = tercet.sample(vectorized, priors, vectorized=True, trace=False, seed=2)
    result.save(tmp_path)
    for copy in (tercet.load(tmp_path), pickle.loads(pickle.dumps(result))):
        assert copy.summary == result.summary
        assert_same_draws(copy, result)
        np.testing.assert_equal(copy.sample_stats, result.sample_stats)
        np.testing.assert_equal(copy.dead_points, result.dead_points)
    np.testing.assert_array_equal(result.sample_stats["log_like"][0], vectorized(result.samples))
    assert result.dead_points["log_like_birth"][0] == -np.inf
    with pytest.raises(tercet.InputError, match="overwrite"):
        result.save(tmp_path)


def test_a_pickled_result_plots_and_saves(tmp_path):
    np.savetxt(matrix := tmp_path / "systematics.txt", np.full((40, 40), 1e-3))
    result = tercet.sample("lcdm", data=SUPERNOVAE, systematics=matrix, seed=1)
    matrix.unlink()
    copy = pickle.loads(pickle.dumps(result))
    assert "fit" in copy.plot()
    copy.save(tmp_path)
    assert_same_draws(tercet.load(tmp_path), copy)
    with pytest.raises(tercet.InputError, match="not empty"):
        copy.save(tmp_path)


def test_columns_are_found_by_name(tmp_path, line):
    result, folder = line
    summary = shutil.copytree(folder, tmp_path / "run") / "summary.json"
    summary.write_text(json.dumps(result.summary, sort_keys=True))
    assert_same_draws(tercet.load(summary.parent), result)


def test_a_result_of_format_1_opens():
    result = tercet.load(ROOT / "tests/data/format-1")
    table = pandas.read_csv(ROOT / "tests/data/format-1/draws.csv", float_precision="round_trip")
    np.testing.assert_array_equal(result.samples, table[list(result.draws)])
    assert "Verdict: ok" in repr(result)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_draws_that_were_cut_short_are_refused(tmp_path, line, kept):
    draws = shutil.copytree(line[1], tmp_path / "run") / "draws.csv"
    text = draws.read_text()
    draws.write_text(text[: int(kept * len(text))])
    with pytest.raises(tercet.InputError, match="draws.csv"):
        tercet.load(draws.parent)


def test_a_function_and_data_in_memory_are_plotted():
    corner = tercet.sample(one_point, BOX, seed=3).plot()["corner"]
    assert corner._repr_png_().startswith(b"\x89PNG")
    frame = pandas.read_csv(SUPERNOVAE)
    assert {"corner", "fit"} <= set(tercet.sample("lcdm", data=frame, seed=3).plot())


def test_names_stay_text_in_a_notebook():
    result = tercet.sample(one_point, {"<script>": BOX["x"], "y": BOX["y"]}, seed=4)
    html = result._repr_html_()
    assert "<script>" not in html and "&lt;script&gt;" in html
    assert f"{result.summary['parameters']['y']['mean']:.3f}"[:-1] in html


def test_progress_shows_the_calls_and_then_clears(capsys):
    delays = [0.6]

    def slow_once(point):
        time.sleep(delays.pop()) if delays else None
        return one_point(point)

    tercet.sample(slow_once, BOX, progress=True, seed=5)
    shown = capsys.readouterr().err
    assert " calls" in shown and shown.endswith(" \r")


def test_bayes_says_that_it_cannot_see_a_functions_data(tmp_path):
    tercet.sample(lambda x: -0.5 * x[0] ** 2, {"x": "uniform(-5,5)"}, seed=1, out=tmp_path / "own")
    tercet.sample("lcdm", seed=1, out=tmp_path / "built-in")
    command = [sys.executable, "-m", "tercet", "bayes", "own", "built-in"]
    assert "cannot see a function's data" in subprocess.check_output(
        command, cwd=tmp_path, text=True
    )
