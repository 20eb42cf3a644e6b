"""The checks that scripts/check-release makes on an installed copy of Tercet.

Each runs the copy in an empty folder outside the checkout, with an empty cache. Only the check of a
header gives it a PATH, so no other can find a compiler. The standard library is enough here.
"""

import argparse
import csv
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ALLOWED_ERRORS = 4  # Standard errors, as in the tests of the samplers.
RUNS = [
    ("lcdm", "grid"),
    ("lcdm", "nuts"),
    ("lcdm", "ensemble"),
    ("wcdm", "smc"),
    ("sinusoid", "grid"),
    ("sinusoid", "nested"),
]
LIBRARIES = [
    "CLI11",
    "Eigen",
    "fmt",
    "libcsv",
    "nanobind",
    "nlohmann_json",
    "utf8proc",
    "xsimd",
    "zlib",
]

Summary = dict[str, Any]
Command = list[str]


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {failure}")


def run(*command: str, status: int = 0, with_compiler: bool = False) -> str:
    """Returns the command's output, or its messages if it is meant to fail."""
    environment = {"PATH": "", "HOME": str(Path.cwd()), "LANG": "C.UTF-8"}
    if with_compiler:
        environment |= {name: os.environ[name] for name in ("PATH", "CXX") if name in os.environ}
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=1800, check=False
    )
    require(
        done.returncode == status,
        f"{' '.join(command)} ended with status {done.returncode}\n{done.stdout}{done.stderr}",
    )
    return done.stderr if status else done.stdout


def compare(label: str, summary: Summary, exact: Summary) -> None:
    misses = {
        name: (summary["parameters"][name]["mean"] - known["mean"])
        / summary["parameters"][name]["mcse"]
        for name, known in exact["parameters"].items()
    }
    if summary["sampler"] not in ("nuts", "ensemble"):  # These give no evidence.
        misses["ln Z"] = (summary["log_z"] - exact["log_z"]) / summary["log_z_err"]
    report = ", ".join(f"{name} {miss:+.1f}" for name, miss in misses.items())
    print(f"{label}: {summary['verdict']}. Standard errors from the exact answer: {report}")
    require(summary["verdict"] == "ok", f"{label}: {summary['reasons']}")
    require(all(abs(miss) < ALLOWED_ERRORS for miss in misses.values()), f"{label} is wrong")


def exact_line() -> Summary:
    """The line of the README, without scatter. Normal priors and errors make it conjugate."""
    with open("examples/line.csv") as file:
        rows = [[float(row[name]) for name in ("x", "y", "y_err")] for row in csv.DictReader(file)]
    slope_sd, intercept_sd = 10, 100
    # The posterior's precision is [[xx, x1], [x1, ones]].
    xx = sum((x / err) ** 2 for x, _, err in rows) + slope_sd**-2
    x1 = sum(x / err**2 for x, _, err in rows)
    ones = sum(err**-2 for _, _, err in rows) + intercept_sd**-2
    xy = sum(x * y / err**2 for x, y, err in rows)
    y1 = sum(y / err**2 for _, y, err in rows)
    determinant = xx * ones - x1**2
    slope, intercept = (ones * xy - x1 * y1) / determinant, (xx * y1 - x1 * xy) / determinant
    at_zero = sum((y / err) ** 2 + math.log(2 * math.pi * err**2) for _, y, err in rows)
    volume = math.log(determinant * (slope_sd * intercept_sd) ** 2)
    return {
        "log_z": -(at_zero - slope * xy - intercept * y1 + volume) / 2,
        "parameters": {"slope": {"mean": slope}, "intercept": {"mean": intercept}},
    }


def check_answers(tercet: Command) -> None:
    exact = json.loads((ROOT / "tests/data/exact.json").read_text())
    for model, sampler in RUNS:
        output = run(*tercet, "run", model, "--sampler", sampler, "--seed", "1", "--json")
        compare(f"{model} by {sampler}", json.loads(output), exact[model])


def check_function(python: Command) -> None:
    example = (ROOT / "README.md").read_text().split("```python\n")[1].split("```")[0]
    Path("example.py").write_text(example + 'result.save("fit")\n')
    require("(traced)" in run(*python, "example.py"), "the README's function was not traced")
    summary = json.loads(Path("fit/summary.json").read_text())
    compare("The README's function, traced", summary, exact_line())


def check_header(tercet: Command) -> None:
    fit = ["run", "examples/line.hpp", "--data", "examples/line.csv", "--prior", "scatter=0"]
    for sampler in ("nuts", "smc"):
        options = ["--sampler", sampler, "--seed", "1", "--json"]
        summary = json.loads(run(*tercet, *fit, *options, with_compiler=True))
        # A header that cannot be compiled for lanes still runs, with a note.
        require("one point at a time" not in str(summary["notes"]), str(summary["notes"]))
        compare(f"line.hpp by {sampler}", summary, exact_line())


def check_no_compiler(tercet: Command) -> None:
    message = run(*tercet, "run", "examples/line.hpp", "--data", "examples/line.csv", status=2)
    print(f"A header without a compiler: {message.strip()}")
    require("Install g++" in message, "the message does not say what to do")


def check_figures(tercet: Command) -> None:
    run(*tercet, "run", "lcdm", "--seed", "1", "--out", "fit")
    run(*tercet, "plot", "fit")
    require(list(Path("fit").rglob("*.html")), "tercet plot wrote no report")
    print("tercet plot wrote its report")


def check_notices(folders: Command) -> None:
    (folder,) = map(Path, folders)
    found = {
        file.relative_to(folder).parts[0]
        for file in folder.glob("*/**/*")
        if file.is_file() and "copyright" in file.read_text(errors="replace").lower()
    }
    print(f"Licences: {', '.join(sorted(found))}")
    require(found >= set(LIBRARIES), f"no licence of {set(LIBRARIES) - found}")


CHECKS: dict[str, Callable[[Command], None]] = {
    "answers": check_answers,
    "figures": check_figures,
    "function": check_function,
    "header": check_header,
    "no-compiler": check_no_compiler,
    "notices": check_notices,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanes", help="the instruction set that `tercet devices` must name")
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        help="that starts tercet; for function, that starts Python; for notices, their folder",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        shutil.copytree(ROOT / "examples", "examples")
        if arguments.lanes:
            devices = run(*arguments.command, "devices")
            print(devices, end="")
            require(f"cpu ({arguments.lanes}," in devices, f"{arguments.lanes} is not in use")
        CHECKS[arguments.check](arguments.command)


if __name__ == "__main__":
    main()
