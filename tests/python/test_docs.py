"""Follows each page of the manual from top to bottom, as a reader would, and checks what it quotes.

The language of a fenced block says what is done with it:

    python   is run, in one namespace for the page.
    text     must be what the Python block before it printed.
    latex    must be the table that the Python block before it printed.
    console  has commands, `$ tercet ...`, which are run, each followed by what it must print.
    cpp      is saved as a file if its first line names one, as in `// line.hpp`.
    sh       is not run, since it needs the reader's data. Its options of tercet must exist.

Another SIMD width or stream of random numbers changes the draws. So quoted output is compared with
the real one as an independent run would be, within their errors. `...` stands for omitted lines.

A page may read the public data that docs/guides/models.md lists. It is skipped without them.
"""

import contextlib
import io
import math
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from dark_energy import check_dark_energy
from known import ALLOWED_ERRORS, ROOT

import tercet

PAGES = [
    ROOT / "README.md",
    *sorted(page for page in ROOT.glob("docs/*/*.md") if page.parent.name != "internals"),
]
SLOW_PAGES = {"counting-planets"}  # Each has a test file of its own.
PUBLIC_DATA = Path(os.environ.get("TERCET_SHARED_DATA", ROOT.parent / "shared/data")).absolute()
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
NUMBER = r"(?<![\w.^])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?![\w^])"
WITH_ERROR = re.compile(rf"({NUMBER}) ± ({NUMBER})")
INTERVAL = re.compile(r"\$\(?([-\d.]+)(?: \\pm (?=([\d.]+))|\^\{\+([\d.]+)\}_\{-)([\d.]+)(.*)")
# The largest Pareto k of a row of LOO, which scatters by 0.1 or more between runs.
LARGEST_K = re.compile(rf"(?<=\d)\s+({NUMBER})(?=\s+(?:best|{NUMBER} ± {NUMBER})\s+{NUMBER}$)")
# The line that names the machine, and the one with the timings.
UNCHECKED = re.compile(r"^$|^\.\.\.$|, seed \d+, |calls, .*\d m?s\b|s of sampling")
# Sentences that may be reworded, and whose figures are a matter of tuning.
WORDING = re.compile(r"^(Note|Sampler|Diagnostics|Next):|^- |, seed \d+: ")

# One more than a single test allows, since the pages quote some two hundred figures.
ERRORS = ALLOWED_ERRORS + 1
# A 5% quantile's error over the mean's. It is 2.1 for a normal, and more in a long tail.
QUANTILE_ERROR = 3
# That of a 16% point of 2,000 draws, in sds. No table in the manual rests on fewer.
TABLE_ERROR = 0.034
# For figures that have no stated error.
FACTOR = 2  # An ESS, an error, or a cost.
SHARE = 0.05  # Any other, such as the best fit's chi-squared.


def are_within(quoted, real, tolerance):
    """Whether two printed numbers are within the tolerance, but for their rounding."""
    digits, _, exponent = quoted.partition("e")
    last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return abs(float(quoted) - float(real)) <= tolerance + 1.001 * last_place


def within_factor(quoted, real):
    return are_within(quoted, real, (FACTOR - 1) * min(float(quoted), float(real)))


def same_words(quoted, real, share):
    wanted, found = (set(re.findall(r"[A-Za-z_]+", line.lower())) for line in (quoted, real))
    return len(wanted & found) >= share * len(wanted)


def parameter_row(line):
    """The name, mean, sd, mcse, three quantiles and ESS, if the line is a parameter's."""
    cells = line.split()[:8]
    is_row = len(cells) == 8 and all(re.fullmatch(NUMBER, cell) for cell in cells[1:])
    return cells if is_row else None


def same_parameter(quoted, real):
    name, mean, sd, mcse, *quantiles, ess = zip(quoted, real, strict=True)
    draws_error = float(sd[0]) * math.sqrt(sum(1 / float(each) for each in ess))
    return (
        name[0] == name[1]
        and are_within(*mean, ERRORS * math.hypot(*map(float, mcse)))
        and are_within(*sd, ERRORS * draws_error)
        and all(are_within(*pair, ERRORS * QUANTILE_ERROR * draws_error) for pair in quantiles)
        and within_factor(*mcse)
        and within_factor(*ess)
    )


def same_figures(quoted, real):
    pairs = [WITH_ERROR.findall(line) for line in (quoted, real)]
    others = [re.findall(NUMBER, WITH_ERROR.sub("", line)) for line in (quoted, real)]
    if len(pairs[0]) != len(pairs[1]) or len(others[0]) != len(others[1]):
        return False
    for (value, error), (real_value, real_error) in zip(*pairs, strict=True):
        tolerance = ERRORS * math.hypot(float(error), float(real_error))
        if not (are_within(value, real_value, tolerance) and within_factor(error, real_error)):
            return False
    return all(
        math.isclose(float(value), float(real_value), rel_tol=SHARE)
        for value, real_value in zip(*others, strict=True)
    )


def same_line(quoted, real):
    if quoted.startswith(("Verdict:", "Priors:", "Columns:")):
        return quoted == real
    if WORDING.search(quoted):
        return quoted.split()[0] in real.split()[:1] and same_words(quoted, real, 1 / 3)
    if row := parameter_row(quoted):
        return bool(real_row := parameter_row(real)) and same_parameter(row, real_row)
    if (k := LARGEST_K.search(quoted)) and (real_k := LARGEST_K.search(real)):
        if (float(k[1]) > 0.7) != (float(real_k[1]) > 0.7):
            return False
        quoted, real = LARGEST_K.sub("", quoted), LARGEST_K.sub("", real)
    return same_words(quoted, real, 2 / 3) and same_figures(quoted, real)


def assert_quotes(quoted, real):
    """Each quoted line must be among the real ones, in order."""
    remaining = (line.strip() for line in real.splitlines())
    for line in map(str.strip, quoted.splitlines()):
        assert UNCHECKED.search(line) or any(same_line(line, each) for each in remaining), (
            f"The page quotes\n{line}\nbut the output is\n{real}"
        )


def same_cell(quoted, real):
    intervals = INTERVAL.match(quoted), INTERVAL.match(real)
    if not all(intervals):
        return quoted == real
    (*wanted, rest), (*found, real_rest) = (each.groups() for each in intervals)
    wanted, found = (list(filter(None, each)) for each in (wanted, found))
    tolerance = ERRORS * math.sqrt(2) * TABLE_ERROR * max(map(float, wanted[1:]))
    return rest.lstrip("}") == real_rest.lstrip("}") and all(
        are_within(*pair, tolerance) for pair in zip(wanted, found, strict=True)
    )


def assert_same_table(quoted, real):
    cells = [re.split(r" & |\n", text.strip()) for text in (quoted, real)]
    assert len(cells[0]) == len(cells[1]) and all(map(same_cell, *cells)), (
        f"The page quotes\n{quoted}\nbut the output is\n{real}"
    )


def run_tercet(*arguments):
    command = [os.environ["TERCET_PROGRAM"], *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def check_command(command, quoted):
    program, *arguments = shlex.split(command)
    assert program == "tercet"
    run = run_tercet(*arguments)
    assert run.returncode == (3 if "Verdict: unreliable" in quoted else 0), run.stderr + run.stdout
    assert_quotes(quoted, run.stdout)


def check_coming_from(names, text):
    """Tercet's means are those of the sampler that it replaces, whose ESS is a few hundred."""
    for peer in ("emcee", "dynesty", "numpyro"):
        theirs, ours = names[f"{peer}_samples"], names[f"from_{peer}"].samples
        assert (abs(theirs.mean(0) - ours.mean(0)) < ALLOWED_ERRORS * ours.std(0) / 200**0.5).all()


def ridge_costs(result):
    """The columns of the page's table."""
    calls_per_gradient = 5
    return [
        result.summary["diagnostics"]["step_size"],
        result.summary["diagnostics"]["gradients_per_draw"],
        result.summary["gradient_calls"] / calls_per_gradient,
        result.summary["parameters"]["Om"]["ess_bulk"],
    ]


def check_choosing(names, text):
    """The change of variables keeps ln Z, and the table has the costs of the page's own code."""
    bent, evidence = names["bent"], names["evidence"]
    error = math.hypot(bent.log_z_err, evidence.log_z_err)
    assert abs(bent.log_z - evidence.log_z) < ALLOWED_ERRORS * error

    plain, straight = (
        re.search(rf"^{name} = (.*)", text, re.M)[1] for name in ("plain", "straight")
    )
    calls = [plain, re.sub(r", (metric|target_accept)=[^,)]+", "", plain), straight]
    rows = re.findall(r"^\| `(?:plain|straight)`[^|]*\|(.*)\|$", text, re.MULTILINE)
    for call, row in zip(calls, rows, strict=True):
        # The table has medians, and about one seed in twenty strays far from them.
        runs = [eval(call, names | {"nuts": names["nuts"] | {"seed": s}}) for s in (1, 2, 3)]
        costs = np.median([ridge_costs(run) for run in runs], axis=0)
        ratios = costs / [float(cell.replace(",", "")) for cell in row.split("|")]
        assert (abs(np.log(ratios)) < math.log(FACTOR)).all(), f"{call} costs {costs}, not {row}"


CHECKS = {
    "coming-from": check_coming_from,
    "choosing-a-sampler": check_choosing,
    "dark-energy": check_dark_energy,
}


def has_examples(page):
    return any(kind in ("python", "console") for kind, _ in BLOCK.findall(page.read_text()))


def link_public_data(text, folder):
    listing = (ROOT / "docs/guides/models.md").read_text().partition("## Public data")[2]
    code = "".join(block for kind, block in BLOCK.findall(text) if kind in ("python", "console"))
    for name in set(re.findall(r"`([^`/]+\.\w+)`", listing)):
        if name in code:
            if (file := next(PUBLIC_DATA.glob(f"*/{name}"), None)) is None:
                pytest.skip(f"{name} is not in {PUBLIC_DATA}")
            (folder / name).symlink_to(file)


def follow(page, tmp_path, monkeypatch):
    """Returns the names that the page's Python has made."""
    link_public_data(page.read_text(), tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # Its compiling is the largest cost.
    text, names, printed = page.read_text(), {"__name__": "page"}, io.StringIO()
    for kind, block in BLOCK.findall(text):
        if kind == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(block, page.name, "exec"), names)
        elif kind == "text":
            assert_quotes(block, printed.getvalue())
        elif kind == "latex":
            assert_same_table(block, printed.getvalue())
        elif kind == "console":
            for command, quoted in COMMAND.findall(block):
                check_command(command, quoted)
        elif kind == "cpp" and (name := re.match(r"// (\w+\.hpp)\n", block)):
            Path(name[1]).write_text(block)
    assert all(each.verdict == "ok" for each in names.values() if isinstance(each, tercet.Result))
    return names


@pytest.mark.filterwarnings("error::tercet.UnreliableWarning")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if has_examples(page) and page.stem not in SLOW_PAGES],
    ids=lambda page: page.stem,
)
def test_the_page_runs_and_prints_what_it_quotes(page, tmp_path, monkeypatch):
    names = follow(page, tmp_path, monkeypatch)
    if check := CHECKS.get(page.stem):
        check(names, page.read_text())


def test_each_special_check_has_its_page():
    assert set(CHECKS) <= {page.stem for page in PAGES if has_examples(page)}


def test_the_commands_that_are_not_run_have_real_options():
    blocks = [block for page in PAGES for block in BLOCK.findall(page.read_text())]
    shell = "".join(block for kind, block in blocks if kind == "sh").replace("\\\n", "")
    commands = re.findall(r"^[^#\n]*\btercet ([a-z]+)([^#\n]*)", shell, re.MULTILINE)
    assert commands
    option = re.compile(r"--[a-z-]+")
    for command, arguments in commands:
        usage = run_tercet(command, "--help")
        assert f"tercet {command}" in usage.stdout
        assert set(option.findall(arguments)) <= set(option.findall(usage.stdout)), arguments


OUTPUT = """\
slope  2.0375  0.0659  0.00045  1.9291  2.0379  2.1436  20614  -  -
ln Z = -54.5735 ± 0.0030
Best fit: chi-squared / dof = 44.6 / 37 = 1.207
Note: Chose the grid: with so few parameters it is exact.
Verdict: ok
"""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("slope", "level"),
        ("2.0375", "2.0425"),
        ("0.0659", "0.0759"),
        ("2.1436", "2.1636"),
        ("20614", "236"),
        ("-54.5735", "-54.6235"),
        ("0.0030", "0.0100"),
        ("44.6", "54.6"),
        ("Chose the grid: with so few parameters it is exact.", "H0 was unconstrained."),
        ("ok", "unreliable"),
    ],
)
def test_a_wrong_quotation_is_caught(right, wrong):
    assert_quotes(OUTPUT, OUTPUT)
    with pytest.raises(AssertionError):
        assert_quotes(OUTPUT.replace(right, wrong), OUTPUT)


TABLE = r"""$w$ & $-1.01^{+0.29}_{-0.44}$ & $(71.1 \pm 1.8) \times 10^{30}$ & -- \\[3pt]"""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("$w$", "$v$"),
        ("-1.01", "-1.21"),
        ("0.44", "0.29"),
        ("1.8", "2.8"),
        ("30", "29"),
        ("--", ""),
    ],
)
def test_a_wrong_table_is_caught(right, wrong):
    assert_same_table(TABLE.replace("^{+0.29}_{-0.44}", r" \pm 0.36"), TABLE)
    with pytest.raises(AssertionError):
        assert_same_table(TABLE.replace(right, wrong), TABLE)
