"""Each export, opened with the reader that it is for."""

import json
import math
import shutil
from collections.abc import Callable
from pathlib import Path

import anesthetic
import cmdstanpy
import getdist
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tercet

HERE = Path(__file__).parent
FORMAT_1 = HERE.parent / "data" / "format-1"
Program = Callable[..., str]
Saved = Callable[..., Path]


def table(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, float_precision="round_trip")


def summary(folder: Path) -> dict:
    return json.loads((folder / "summary.json").read_text())


def open_getdist(root: Path) -> getdist.MCSamples:
    return getdist.loadMCSamples(str(root), no_cache=True, settings={"ignore_rows": 0})


@pytest.mark.parametrize("sampler", ["nuts", "ensemble", "nested", "grid"])
def test_getdist_reads_the_same_draws(program: Program, saved: Saved, sampler: str) -> None:
    run = saved("wcdm", "--sampler", sampler, "--ess", 2000)
    program("export", run, "getdist")
    samples = open_getdist(run / "export/getdist/run")

    assert samples.getParamNames().list() == ["Om", "w"]
    rows = np.column_stack([samples.samples, -samples.loglikes])
    ours = table(run / "draws.csv")[["Om", "w"]].join(table(run / "sample_stats.csv")["lp"])
    assert_array_equal(np.unique(rows, axis=0), np.unique(ours, axis=0))
    for name, marginal in summary(run)["parameters"].items():
        error = marginal["sd"] / math.sqrt(marginal["ess_bulk"])
        assert abs(samples.mean(name) - marginal["mean"]) < 4 * error
    assert (samples.ranges.getLower("w"), samples.ranges.getUpper("w")) == (-2.5, -0.3)


def test_labels_and_derived_quantities_reach_their_readers(
    program: Program, tmp_path: Path
) -> None:
    from matplotlib.mathtext import MathTextParser

    labels = {"a": r"$\Omega_{\mathrm{m}} h^2$", "b": r"$H_0$ [km/s]", "sum": r"$a\!+b_\#$, 5%"}
    tercet.sample(
        lambda point: (-point @ point, point[0] ** 2),
        {"a": "uniform(-5,5)", "b": "uniform(-5,5)"},
        derived={"sum": sum},
        labels=labels,
        sampler="nested",
        live_points=200,
        ess=1000,
        seed=1,
        out=tmp_path,
    )
    program("export", tmp_path)
    samples = open_getdist(tmp_path / "export/getdist/run")
    names = samples.getParamNames().names
    assert [name.isDerived for name in names] == [False, False, True, True]
    assert [name.latexLabel() for name in names[:3]] == [
        labels["a"],
        r"$H_0\mathrm{\ [km/s]}$",
        r"$a{}+b_{\sharp}\mathrm{,\ 5\%}$",
    ]
    for name in names:
        MathTextParser("path").parse(name.latexLabel())
    np.testing.assert_allclose(samples["sum"], samples["a"] + samples["b"])
    dead = anesthetic.read_chains(str(tmp_path / "export/anesthetic/run"))
    assert dead.get_label("a") == labels["a"]
    np.testing.assert_allclose(dead["blob0"], dead["a"] ** 2)


def test_getdist_takes_any_name(program: Program, sites: Path) -> None:
    from matplotlib.mathtext import MathTextParser

    program("export", sites, "getdist")
    samples = open_getdist(sites / "export/getdist/run")
    names = samples.getParamNames()
    assert len(set(names.list())) == len(summary(sites)["parameters"])
    assert "level_θ_x_y" in names.list()
    assert samples.ranges.periodic == {"angle"}
    assert len(samples.getSeparateChains()) == 4
    for name in names.names:
        assert name.name.isidentifier()
        MathTextParser("path").parse(name.latexLabel())


@pytest.mark.parametrize(
    ("words", "exact"),
    [
        ([HERE / "excluded.hpp"], -7.37247),
        # Here enough of the first draws are allowed that none is replaced at -inf.
        ([HERE / "excluded.hpp", "--prior", "x=uniform(-5,5)"], -7.37247 + math.log(10)),
        (["lcdm"], json.loads((HERE.parent / "data/exact.json").read_text())["lcdm"]["log_z"]),
    ],
)
def test_anesthetic_finds_the_same_evidence(
    program: Program, saved: Saved, words: list[object], exact: float
) -> None:
    run = saved(*words, "--sampler", "nested")
    program("export", run, "anesthetic")
    samples = anesthetic.read_chains(run / "export/anesthetic/run")
    dead = table(run / "dead_points.csv")

    assert_array_equal(samples["nlive"], dead["live_points"])
    np.random.seed(1)
    error = samples.logZ(50).std()
    # It takes the mean of each shrinkage, and Tercet that of its logarithm.
    assert abs(samples.logZ() - np.logaddexp.reduce(dead["log_weight"])) < error / 2
    assert abs(samples.logZ() - exact) < 4 * error < 0.5
    assert abs(samples.logZ() - summary(run)["log_z"]) < 4 * error
    for name, marginal in summary(run)["parameters"].items():
        assert_array_equal(np.sort(samples[name]), np.sort(dead[name]))
        mean_error = marginal["sd"] / math.sqrt(samples.neff())
        assert abs(samples[name].mean() - marginal["mean"]) < 4 * mean_error


def test_cmdstanpy_reads_the_same_draws(program: Program, sites: Path) -> None:
    program("export", sites, "stan")
    fit = cmdstanpy.from_output_files(sites / "export/stan")
    draws, stats = table(sites / "draws.csv"), table(sites / "sample_stats.csv")

    assert fit.chains == 4
    assert_array_equal(fit.stan_variable("spare"), draws.filter(like="spare"))
    assert_array_equal(fit.stan_variable("root"), draws["root"])
    assert_array_equal(fit.stan_variable("level_north_2"), draws["level[north, 2]"])
    assert_array_equal(
        fit.stan_variable("log_lik"), table(sites / "log_likelihood.csv").iloc[:, 2:]
    )
    observations = fit.stan_variable("log_lik").shape[1]
    assert_array_equal(fit.draws(concat_chains=True)[:, 7:-observations], draws.iloc[:, 2:])
    for theirs, ours in {
        "lp__": "lp",
        "accept_stat__": "acceptance_rate",
        "stepsize__": "step_size",
        "treedepth__": "tree_depth",
        "n_leapfrog__": "n_steps",
        "divergent__": "diverging",
        "energy__": "energy",
    }.items():
        assert_array_equal(fit.method_variables()[theirs].T.ravel(), stats[ours])


def test_merged_runs_are_exported(program: Program, tmp_path: Path) -> None:
    for sampler, model in {"nuts": "lcdm", "nested": HERE / "excluded.hpp"}.items():
        runs = [tmp_path / f"{sampler}-{seed}" for seed in (1, 2)]
        for seed, run in enumerate(runs, 1):
            program("run", model, "--sampler", sampler, "--seed", seed, "--out", run)
        program("merge", *runs, "--out", tmp_path / sampler)
        program("export", tmp_path / sampler)
    fit = cmdstanpy.from_output_files(tmp_path / "nuts/export/stan")
    assert_array_equal(fit.stan_variable("Om"), table(tmp_path / "nuts/draws.csv")["Om"])
    samples = anesthetic.read_chains(tmp_path / "nested/export/anesthetic/run")
    assert_array_equal(samples["nlive"], table(tmp_path / "nested/dead_points.csv")["live_points"])


def test_an_old_run_exports_what_it_can(program: Program, tmp_path: Path) -> None:
    said = program("export", FORMAT_1, "--out", tmp_path)
    assert "stored no dead_points.csv" in said
    assert "stored no log posterior" in said
    samples = open_getdist(tmp_path / "getdist/run")
    assert_array_equal(samples.samples, table(FORMAT_1 / "draws.csv").iloc[:, 2:])
    assert "--sampler nuts" in program("export", FORMAT_1, "stan", "--out", tmp_path, status=2)


def test_an_export_replaces_only_an_export(program: Program, tmp_path: Path) -> None:
    (tmp_path / "getdist").mkdir()
    earlier, notes = tmp_path / "getdist/run_7.txt", tmp_path / "getdist/run_notes.txt"
    earlier.write_text("1 0 0\n")
    notes.write_text("mine")
    assert "--overwrite" in program("export", FORMAT_1, "--out", tmp_path, status=2)
    assert earlier.exists()
    program("export", FORMAT_1, "--out", tmp_path, "--overwrite")
    assert not earlier.exists()
    assert notes.read_text() == "mine"


def test_an_unreliable_run_is_exported_as_such(program: Program, saved: Saved) -> None:
    run = saved("sinusoid", "--classic", "--draws", 100, status=3)
    assert "unreliable" in program("export", run, status=3)
    assert "Verdict: unreliable" in (run / "export/stan/run_1.csv").read_text()


@pytest.mark.parametrize("file", ["draws.csv", "sample_stats.csv"])
def test_a_cut_file_is_refused(program: Program, sites: Path, tmp_path: Path, file: str) -> None:
    run = shutil.copytree(sites, tmp_path / "run")
    (run / file).write_text("".join((sites / file).read_text().splitlines(keepends=True)[:-3]))
    assert file in program("export", run, status=2)


def test_columns_are_found_by_name(program: Program, tmp_path: Path) -> None:
    draws = table(FORMAT_1 / "draws.csv")
    draws[["draw", "chain", "b", "f", "a"]].to_csv(tmp_path / "draws.csv")
    (tmp_path / "summary.json").write_text(json.dumps(summary(FORMAT_1), sort_keys=True))
    program("export", tmp_path, "getdist")
    samples = open_getdist(tmp_path / "export/getdist/run")
    assert_array_equal(samples.samples, draws[samples.getParamNames().list()])
