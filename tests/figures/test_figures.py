"""The figures: that they show the right numbers, and that names stay text."""

import base64
import json
import shutil
from collections.abc import Callable
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose
from tercet.figures import draw
from tercet.figures.bundle import read_bundle
from tercet.figures.scale import choose_scale

ROOT = Path(__file__).parents[2]
EXACT = json.loads((ROOT / "tests/data/exact.json").read_text())
Program = Callable[..., str]
Saved = Callable[..., Path]
BundleOf = Callable[..., Path]


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list) -> None:
        self.tags.add(tag)
        self.links += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data: str) -> None:
        self.texts.append(data)


def texts_of(figure: Figure) -> str:
    figure.draw_without_rendering()
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def assert_residuals_give_chi_squared(run: dict) -> None:
    chi_squared = np.sum((run["fit"]["residual"] / run["fit"]["error"]) ** 2)
    assert_allclose(chi_squared, run["summary"]["best_fit"]["chi2"], rtol=1e-5)


def assert_curve_meets_the_data(fit: dict) -> None:
    curve = np.interp(fit["x"], fit["curve_x"], fit["curve"])
    assert_allclose(fit["y"] - fit["residual"], curve, atol=2e-3)
    assert np.all((fit["band_low"] < fit["curve"]) & (fit["curve"] < fit["band_high"]))


def test_plot_writes_a_page_in_which_names_stay_text(program: Program, sites: Path) -> None:
    program("plot", sites, "level", "root")
    page = Page((sites / "figures/report.html").read_text())
    assert "level[<script>alert(1)</script>]" in page.texts
    assert "script" not in page.tags
    files = sorted((sites / "figures").glob("*.png"))
    assert [file.stem for file in files] == ["corner", "intervals", "traces"]
    embedded = {
        base64.b64decode(link.removeprefix("data:image/png;base64,")) for link in page.links
    }
    assert embedded == {file.read_bytes() for file in files}


def test_a_header_is_run_for_a_predictive_check_only_on_request(
    program: Program, sites: Path, tmp_path: Path
) -> None:
    program("plot", sites, "root", "--predict", "--out", tmp_path)
    assert (tmp_path / "predictive.png").exists()
    program("plot", sites, "root", "--out", tmp_path, "--overwrite")
    assert not (tmp_path / "predictive.png").exists()
    assert "add --predict" in (tmp_path / "report.html").read_text()


def test_an_angle_is_shown_about_its_centre(bundle_of: BundleOf, sites: Path) -> None:
    report = draw(bundle_of(sites, "angle"))
    assert np.std(report["traces"].axes[0].lines[0].get_ydata()) < 0.6
    places, density = report["corner"].axes[0].lines[0].get_data()
    assert abs(np.sin(places[density.argmax()] / 2)) < 0.1
    assert max(density[[0, -1]]) < 0.1


def test_many_parameters_are_cut_to_a_few(bundle_of: BundleOf, sites: Path) -> None:
    run = read_bundle(bundle_of(sites))
    assert [each["name"] for each in run["corner"]][:2] == ["angle", "root"]
    assert len(run["corner"]) == 6
    rhats = {name: each["rhat"] or 0 for name, each in run["summary"]["parameters"].items()}
    assert max(rhats, key=rhats.get) in [each["name"] for each in run["traces"]]


@pytest.mark.parametrize("model", ["lcdm", "wcdm", "sinusoid"])
def test_the_exact_posterior_and_the_fit(bundle_of: BundleOf, saved: Saved, model: str) -> None:
    run = read_bundle(bundle_of(saved(model, "--sampler", "nested", "--ess", 2000)))
    assert_allclose(run["exact_log_z"], EXACT[model]["log_z"], atol=1e-3)
    exact = {each["name"]: each["exact"] for each in run["corner"]}
    for name, truth in EXACT[model]["parameters"].items():
        assert abs(exact[name].mean() - truth["mean"]) < 4 * truth["sd"] / exact[name].size ** 0.5
    assert_residuals_give_chi_squared(run)
    assert_curve_meets_the_data(run["fit"])


def test_a_moved_run_keeps_its_data(bundle_of: BundleOf, saved: Saved, tmp_path: Path) -> None:
    z, mu, error = np.loadtxt(
        ROOT / "problems/supernovae/reference.csv", delimiter=",", skiprows=1
    ).T
    data, matrix = tmp_path / "sn.txt", tmp_path / "covariance.txt"
    np.savetxt(data, np.column_stack([z, mu, z + 0.002]))
    np.savetxt(matrix, np.diag(error**2))
    options = ["--columns", "z=1,mu=2,z_hel=3", "--covariance", matrix, "--prior", "M=0.1"]
    folder = saved("wcdm", "--data", data, *options, "--prior", "H0=72")
    data.unlink()
    matrix.unlink()
    run = read_bundle(bundle_of(shutil.move(folder, tmp_path / "moved")))
    assert_allclose(run["exact_log_z"], run["summary"]["log_z"], atol=1e-6)
    assert_residuals_give_chi_squared(run)
    assert_curve_meets_the_data(run["fit"])


def test_changed_data_are_not_shown(bundle_of: BundleOf, saved: Saved, tmp_path: Path) -> None:
    data = shutil.copy(ROOT / "problems/sinusoid/reference.csv", tmp_path / "curve.csv")
    folder = saved("sinusoid", "--data", data, "--harmonics", 2, "--prior", "f=uniform(0.6,0.7)")
    run = read_bundle(bundle_of(folder))
    assert_residuals_give_chi_squared(run)
    assert_curve_meets_the_data(run["fit"])

    data = folder / "fitted_data.csv"
    data.write_text("".join(data.read_text().splitlines(keepends=True)[:-1]))
    run = read_bundle(bundle_of(folder))
    assert run["fit"] is None
    assert "have changed" in run["remarks"][0]

    data.unlink()
    assert "has no fitted_data.csv" in read_bundle(bundle_of(folder))["remarks"][0]


def test_a_missed_mode_is_shown(bundle_of: BundleOf, saved: Saved) -> None:
    folder = saved("sinusoid", "--start-from", ROOT / "tests/data/format-1", "--mode", 2)
    assert "missed (exact 89.0%)" in texts_of(draw(bundle_of(folder))["modes"])


def test_each_figure_of_an_unreliable_run_says_so(bundle_of: BundleOf, saved: Saved) -> None:
    report = draw(bundle_of(saved("lcdm", "--chains", 2, "--draws", 20, status=3)))
    assert list(report) == ["fit", "corner", "traces", "predictive"]
    assert all("UNRELIABLE" in texts_of(figure) for figure in report.values())


def test_an_old_run_is_drawn(bundle_of: BundleOf) -> None:
    report = draw(bundle_of(ROOT / "tests/data/format-1"))
    assert list(report) == ["fit", "corner", "corner-mode", "modes", "predictive"]
    assert "9.5% (exact 9.0%)" in texts_of(report["modes"])


def test_the_nested_run_is_drawn(bundle_of: BundleOf, saved: Saved) -> None:
    folder = saved(Path(__file__).with_name("excluded.hpp"), "--sampler", "nested")
    live, _, _, evidence = draw(bundle_of(folder))["nested"].axes
    assert live.lines[0].get_ydata()[0] > 2000
    depth, share = evidence.lines[0].get_data()
    # Half of a normal's mass lies within the area 2 pi ln 2. ln X is known to about 0.06 there.
    assert abs(np.interp(0.5, share, depth) + np.log(2 * np.pi * np.log(2) / 1e4)) < 4 * 0.06


def test_a_comparison_is_drawn(program: Program, bundle_of: BundleOf, tmp_path: Path) -> None:
    words = ["compare", "sinusoid", "--seeds", 2, "--ess", 2000, "--out", tmp_path]
    printed = json.loads(program(*words, "--json"))["models"]["sinusoid"]["samplers"]["nested"]
    assert "--overwrite" in program(*words, status=2)
    report = draw(bundle_of(tmp_path))
    assert list(report) == ["posterior-sinusoid", "modes-sinusoid", "evidence", "cost"]
    shown = [x for line in report["evidence"].axes[0].lines[1:] for x in line.get_xdata()]
    errors = [run["log_z_error"] for plan in printed.values() for run in plan["runs"]]
    assert sorted(shown) == sorted(errors)
    assert_allclose(np.mean(errors[2:]), printed["default"]["log_z_error"])


def test_a_label_says_how_values_are_shifted_and_scaled() -> None:
    dates = 2460000.123456 + 1e-7 * np.random.default_rng(1).normal(size=1000)
    scale = choose_scale("t", [dates])
    assert scale.label == r"$10^{7}\,$(t − 2460000.123456)"
    assert_allclose(scale([2460000.1234561]), 1, atol=1e-2)


def test_runaway_chains_have_a_scale() -> None:
    scale = choose_scale("x", [np.linspace(-1, 1, 100) * 1.7e308])
    assert np.isfinite(scale.limits).all()


def test_bad_requests_are_explained(program: Program, sites: Path, tmp_path: Path) -> None:
    assert "pip install matplotlib" in program("plot", sites, python="false", status=2)
    assert "no parameter 'nope'" in program("plot", sites, "nope", status=2)
    assert "summary.json" in program("plot", tmp_path, status=2)
    (tmp_path / "corner.png").write_text("mine")
    assert "--overwrite" in program("plot", sites, "--out", tmp_path, status=2)
    assert (tmp_path / "corner.png").read_text() == "mine"
