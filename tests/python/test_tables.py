"""Tables for papers, and the labels in them."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from known import ALLOWED_ERRORS, ROOT
from markdown_it import MarkdownIt
from program import command
from scipy import stats

import tercet

FEW = dict(ess=1000, seed=1)


def rows_of(latex):
    return [line.split(r" \\")[0].split(" & ") for line in latex.splitlines() if " & " in line]


@pytest.mark.parametrize(
    ("low", "median", "high", "quoted"),
    [
        (0.2877, 0.31234, 0.3441, r"0.312^{+0.032}_{-0.025}"),
        (68.76, 70.0, 71.21, r"70.0 \pm 1.2"),
        (0.9004, 1.0, 1.0996, r"1.00 \pm 0.10"),
        (-0.5, -0.0001, 0.004, r"-0.0001^{+0.0041}_{-0.4999}"),
        (-1.2, -0.001, 1.2, r"0.0 \pm 1.2"),
        (5432.1, 5777.5, 6012.3, r"5780^{+230}_{-350}"),
        (1.93e-9, 2.1004e-9, 2.134e-9, r"(2.100^{+0.034}_{-0.170}) \times 10^{-9}"),
        (1.9e30, 2e30, 2.1e30, r"(2.00 \pm 0.10) \times 10^{30}"),
        (2459000.12341, 2459000.12345, 2459000.12349, r"2459000.123450 \pm 0.000040"),
        (2, 3, 5, r"3^{+2}_{-1}"),
        (0, 0, 0.25, r"0.00^{+0.25}_{-0.00}"),
        (7.5, 7.5, 7.5, "7.5"),
    ],
)
def test_the_smaller_error_has_two_digits(low, median, high, quoted, tmp_path):
    shutil.copy(ROOT / "tests/data/format-1/summary.json", tmp_path)
    names = list(json.loads((tmp_path / "summary.json").read_text())["parameters"])
    values = [low] * 30 + [median] * 40 + [high] * 30
    rows = [["chain", "draw", *names], *([0, k] + [x] * len(names) for k, x in enumerate(values))]
    (tmp_path / "draws.csv").write_text("".join(",".join(map(str, x)) + "\n" for x in rows))
    assert rows_of(command("table", tmp_path))[1] == [names[0], f"${quoted}$"]


def test_the_points_are_those_of_the_posterior_and_an_angle_is_unrolled():
    priors = {"rate": "gamma(3,1)", "phase": "periodic(0,1)"}
    result = tercet.sample(lambda p: 8 * np.cos(2 * np.pi * p[1]), priors, seed=1)
    (_, rate), (_, phase) = rows_of(result.table("latex"))[1:]
    median, above, below = map(float, re.findall(r"[\d.]+", rate))
    shares = np.array([0.16, 0.5, 0.84])
    exact = stats.gamma.ppf(shares, 3)
    errors = np.sqrt(shares * (1 - shares) / 10_000) / stats.gamma.pdf(exact, 3)
    rounding = 0.1
    misses = abs([median - below, median, median + above] - exact)
    assert (misses < ALLOWED_ERRORS * errors + rounding).all()
    assert all(0.05 < float(x) < 0.065 for x in re.findall(r"[\d.]+", phase)[1:])


def test_runs_stand_side_by_side_in_python_and_from_the_command(tmp_path):
    labels = {"Om": r"$\Omega_m$", "H0": r"$H_0$ [km/s/Mpc]"}
    lcdm = tercet.sample("lcdm", labels=labels, out=tmp_path / "lcdm", **FEW)
    command("run", "wcdm", "--ess", 1000, "--label", "Om=old", "--out", tmp_path / "wcdm")
    command("resume", tmp_path / "wcdm", "--label", r"w=\tilde w", "--label", "H0=fixed")
    wcdm = tercet.load(tmp_path / "wcdm")
    assert wcdm.summary["labels"] == {"Om": "old", "w": r"$\tilde w$"}

    titles = [r"$\Lambda$CDM", "$w$CDM"]
    table = tercet.table(lcdm, wcdm, names=titles)
    head, om, h0, w = rows_of(table)
    assert head[1:] == titles
    assert [om[0], h0[0]] == [*labels.values()]
    assert om[1] == rows_of(lcdm.table())[1][1]
    assert (h0[2], w[1]) == ("$70$", "--")
    options = [f"--title={title}" for title in titles]
    assert command("table", tmp_path / "lcdm", tmp_path / "wcdm", *options) == table
    chosen = command("table", tmp_path / "wcdm", "--format", "markdown", "--parameter", "w")
    assert chosen == wcdm.table("markdown", ["w"]) and chosen.count("\n") == 3


def test_text_stays_text():
    name = r"[a_b](x) & 5% | <i>\input{c}$"
    labels = {"b=c": r"\$ or 10% of $|x| < [a](b)$"}
    priors = dict.fromkeys([name, "b=c"], "normal(0,1)")
    result = tercet.sample(lambda p: -p @ p, priors, labels=labels, **FEW)
    assert [row[0] for row in rows_of(result.table())[1:]] == [
        r"{}[a\_b](x) \& 5\% \textbar{} \textless{}i\textgreater{}\textbackslash{}input\{c\}\$",
        r"\$ or 10\% of $|x| < [a](b)$",
    ]
    page = MarkdownIt().enable("table").render(result.table("markdown"))
    assert set(re.findall(r"<(\w+)", page)) == {"table", "thead", "tbody", "tr", "th", "td"}
    cells = re.findall(r"<td[^>]*>(.*)</td>", page)
    assert len(cells) == 4 and cells[0] == r"[a_b](x) &amp; 5% | &lt;i&gt;\input{c}$"


@pytest.fixture(scope="module")
def awkward():
    names = ["θ_1", "[z]", "*a", 'Ω² & 5% "~^" #<|>{', "é\\$", "fixed"]
    priors = dict.fromkeys(names, "normal(2e30,1e28)") | {"fixed": 1e-7, "M": "normal(0,1)"}
    derived = {name: lambda p: p[-1] * np.ones(2) for name in ("P", "v")}
    labels = {"M": "$M_⊙ / α$ − Å", "P": "$P_a$ [d]", "v": "speed", "v[1]": "own"}
    return tercet.sample(lambda p: -(p[-1] ** 2), priors, derived=derived, labels=labels, **FEW)


def test_symbols_become_commands_and_a_vectors_label_serves_its_elements(awkward):
    rows = rows_of(awkward.table("latex", ["θ_1", "M", "P", "v", "fixed"]))[1:]
    assert [row[0] for row in rows] == [
        r"$\theta$\_1",
        r"$M_{\odot} / {\alpha}$ $-$ Å",
        "${P_a}_{0}$ [d]",
        "${P_a}_{1}$ [d]",
        "speed[0]",
        "own",
        "fixed",
    ]
    assert rows[-1][1] == r"$1 \times 10^{-7}$"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_sets_it_without_a_package(awkward, tmp_path):
    table = tercet.table({"ΛCDM": awkward, "[$w$]_1": awkward})
    page = rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "table.tex").write_text(page, encoding="utf-8")
    words = ["pdflatex", "-draftmode", "-halt-on-error", "table.tex"]
    run = subprocess.run(words, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert run.returncode == 0, run.stdout


def test_it_warns_of_what_a_table_hides():
    with pytest.warns(UserWarning, match="several modes"):
        tercet.sample("sinusoid", **FEW).table()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"om": "x"}, "names nothing in the model. Give a label to one of Om, H0"),
        ({"Om": "$x"}, "not closed"),
        ({"Om": "$x_{1$"}, "braces"),
        ({"Om": "$\nu$"}, "raw string"),
        ({"Om": ""}, "is empty"),
        (["x", "y"], "a dict of texts"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(tercet.InputError, match=message):
        tercet.sample("lcdm", labels=labels)


def test_bad_requests():
    result = tercet.sample("lcdm", **FEW)
    with pytest.raises(tercet.InputError, match="latex or markdown"):
        result.table("html")
    with pytest.raises(tercet.InputError, match="no run has a parameter 'w'"):
        result.table(parameters=["w"])
