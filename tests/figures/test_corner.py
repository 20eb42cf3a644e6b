"""Corner plots for papers, from Python and from the command."""

import json
import re
import shutil
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from scipy.stats import norm
from tercet._corner import corner
from tercet.figures import draw
from tercet.figures.overlay import Request, overlay

import tercet

A, B, C = np.random.default_rng(1).normal(size=(3, 4000))


def run_of(draws, priors=None, **more):
    marginals = {name: {"ess_bulk": len(each), "mean": each[0]} for name, each in draws.items()}
    summary = {"model": "m", "sampler": "s", "verdict": "ok", "modes": [], "priors": priors or {}}
    return summary | {"parameters": marginals} | more, draws


def texts_of(figure):
    FigureCanvasAgg(figure).draw()
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


def words_of(figure):
    return [text.get_text() for text in texts_of(figure)]


def titles_of(figure):
    return [" ".join(text.get_text() for text in axes.texts[::-1]) for axes in figure.axes]


@pytest.fixture(scope="module")
def folders(saved):
    return saved("lcdm", "--ess", 2000), saved("wcdm", "--ess", 2000)


@pytest.fixture(scope="module")
def results(folders):
    return [tercet.load(folder) for folder in folders]


@pytest.mark.parametrize(
    ("draws", "title"),
    [
        (10 * np.exp(0.5 * norm.ppf(np.linspace(0, 1, 2001)[1:-1])), r"x$=10.0^{+6.4}_{-3.9}$"),
        (np.linspace(-1, 1, 1001), r"x$=0.00\pm0.68$"),
        (np.linspace(-1, 1, 1001) * 0.0998 / 0.68, r"x$=0.00\pm0.10$"),
        (np.linspace(1, 3, 1001) * 1e-9, r"x$=(2.00\pm0.68)\times10^{-9}$"),
        (2460000.5 + np.linspace(-1, 1, 1001) * 1e-4, r"x − 2460000$=0.500000\pm0.000068$"),
        (-np.log(np.linspace(1, 0, 2000, endpoint=False)), r"x$<2.99$ (95%)"),
        (np.repeat([1.0, 2, 3, 4], [300, 400, 100, 200]), r"x$=2^{+2}_{-1}$"),
    ],
)
def test_a_title_has_the_median_and_its_interval(draws, title):
    assert titles_of(overlay([run_of({"x": draws})], Request())) == [title]


def test_titles_agree_with_the_table(results):
    for result in results:
        quoted = re.findall(r"^(\w+) & \$(.*)\$", result.table().replace(r" \pm ", r"\pm"), re.M)
        titles = list(filter(None, titles_of(corner(result))))
        assert titles == [f"{name}$={interval}$" for name, interval in quoted]


@pytest.mark.parametrize("count", [2, 5])
def test_no_text_collides_or_leaves_the_figure(count):
    draws = {
        "a_rather_long_parameter_name": 0.6200431 + 2e-5 * A,
        "t": 2460000.123456 + 1e-5 * (A + B),
        "share": np.random.default_rng(2).random(A.size),
        "other share": np.random.default_rng(3).random(A.size),
        "mass": -2e30 * (1 + 0.1 * C),
    }
    runs = [run_of(draws), run_of({name: each[:999] for name, each in draws.items()})]
    request = Request(list(draws)[:count], legend=["a long name for the first run", "_second"])
    figure = overlay(runs, request)
    texts = texts_of(figure)
    assert "_second" in [text.get_text() for text in texts]
    for text in texts:
        assert figure.bbox.fully_contains(*text.get_window_extent().min), text
        assert figure.bbox.fully_contains(*text.get_window_extent().max), text
        assert not re.search(r"\de[-+−]?\d|units", text.get_text())
    for one, other in combinations(texts, 2):
        boxes = one.get_window_extent(), other.get_window_extent()
        if one.get_rotation() == other.get_rotation() == 45:
            assert (
                abs(boxes[0].x1 - boxes[1].x1) / np.sqrt(2) > 0.9 * one.get_size() / 72 * figure.dpi
            )
        else:
            assert not boxes[0].padded(-1).overlaps(boxes[1].padded(-1)), (one, other)
    legend = figure.legends[0].get_window_extent()
    assert not any(legend.overlaps(axes.bbox) for axes in figure.axes)


def test_runs_are_overlaid_with_true_values(results):
    both = dict(zip([r"$\Lambda$CDM", "wCDM"], results, strict=True))
    figure = corner(both, ["Om", "w"], truths=[0.3, -3], limits={"Om": (0, 0.7)})
    om, pair, w = figure.axes
    assert [len(axes.lines) for axes in figure.axes] == [3, 2, 2]
    assert om.get_xlim() == pair.get_xlim() == (0, 0.7)
    assert w.get_xlim()[0] < -3
    assert (pair.lines[0].get_ydata()[0], pair.lines[1].get_xdata()[0]) == (-3, 0.3)
    assert [text.get_text() for text in figure.legends[0].texts] == [*both, "true value"]
    assert len(corner(results).axes) == 1


def test_no_details_of_the_run_are_shown(results):
    figure = corner(results[0], titles=False)
    assert {word for word in words_of(figure) if re.search("[a-zA-Z]", word)} == {"Om", "H0"}


def test_angles_lie_on_one_turn():
    turn, prior = 2 * np.pi, {"x": f"periodic(0,{2 * np.pi!r})"}
    runs = [run_of({"x": (at + 0.1 * (A - A[0])) % turn}, prior) for at in (0.1, turn - 0.1)]
    (axes,) = overlay(runs, Request(truths={"x": turn - 0.05})).axes
    assert np.ptp(axes.get_xlim()) < 1.2
    assert axes.lines[-1].get_xdata()[0] == pytest.approx(-0.05)


def test_one_mode_is_shown_alone(saved):
    figure = corner(tercet.load(saved("sinusoid", "--ess", 5000)), "f", mode=2)
    low, high = figure.axes[0].get_xlim()
    assert 1.6 < low < high < 1.64


def test_odd_draws_are_drawn():
    lost = np.where(A > 1, np.nan, B)
    draws = {"same": 0 * A + 0.5, "lost": lost, "huge": np.tanh(A) * 1e308, "a": A, "twice": 2 * A}
    assert "not finite" in " ".join(words_of(overlay([run_of(draws)], Request())))
    few = run_of({"a": A[:3], "b": B[:3]}, verdict="unreliable")
    assert "UNRELIABLE RUN" in words_of(overlay([few], Request()))


def test_labels_are_set_or_else_names_stay_text():
    labels = {"a": r"$\Omega_m$", "b": r"$\nope{b}$", "c": "cost in $"}
    figure = overlay([run_of({"a": A, "b": B, "c": C, "$x^$": A + B}, labels=labels)], Request())
    figure.draw_without_rendering()
    assert [axes.get_xlabel() for axes in figure.axes[-4:]] == [labels["a"], "b", "c", r"\$x^\$"]


def test_a_label_with_a_backslash_needs_no_dollars():
    (axes,) = overlay([run_of({"a": A})], Request(labels={"a": r"\Omega_m"})).axes
    assert axes.get_xlabel() == r"$\Omega_m$"


def test_labels_reach_the_report(bundle_of, sites, tmp_path):
    bundle = shutil.copytree(bundle_of(sites, "angle", "spare[1]"), tmp_path / "bundle")
    summary = json.loads((bundle / "summary.json").read_text())
    summary["labels"] = {"angle": r"$\phi$", "spare[1]": "$s_1$", "root": "<script>"}
    (bundle / "summary.json").write_text(json.dumps(summary))
    report = draw(bundle)
    assert all("$s_1$" in words_of(report[name]) for name in ("corner", "traces", "intervals"))
    page = report.html()
    assert r'<img alt="$\phi$"' in page
    assert "<script>" not in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"parameters": ["nope"]}, "no parameter 'nope'"),
        ({"parameters": ["w"]}, "run 1 has none of w"),
        ({"truths": [1, 2]}, "one each for Om"),
        ({"truths": {"Om": "high"}}, "finite number"),
        ({"legend": "one"}, "one legend for each run"),
        ({"colors": ["red", "rde"]}, "'rde' is not a colour"),
        ({"limits": {"Om": (1, 0)}}, "must rise"),
        ({"labels": ["a"]}, "take dicts"),
        ({"mode": 2}, "no draws in mode 2"),
    ],
)
def test_bad_options_are_explained(results, options, cause):
    with pytest.raises(tercet.InputError, match=cause):
        corner(results, **options)


def test_the_command_writes_one_file(program, folders, tmp_path):
    file = tmp_path / "paper" / "both.pdf"
    words = ["plot", *folders, "Om", "w", "--truth", "w=-1", "--limits", "Om=0,1", "--out", file]
    assert program(*words, "--legend", "flat", "--legend", "$w$CDM").split() == [str(file)]
    assert file.read_bytes().startswith(b"%PDF")
    assert b"/FontFile2" in file.read_bytes()
    assert b"/Type3" not in file.read_bytes()
    assert "--overwrite" in program(*words, status=2)
    assert "no parameter 'x'" in program(*words, "--truth", "x=1", "--overwrite", status=2)
    assert file.exists()
    assert "--out corner.pdf" in program("plot", folders[0], "--no-fill", status=2)
