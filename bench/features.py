"""Times each feature through each interface, on small and large inputs, and prints Markdown.

It needs the targets tercet, tercet_python and library of a build with -DTERCET_PYTHON=ON.
"""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Summary = dict[str, Any]

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
RANDOM = np.random.default_rng(7)


@dataclass(frozen=True)
class Bench:
    build: Path
    folder: Path

    def table(self, name: str, **columns: Array) -> str:
        path = self.folder / f"{name}.csv"
        values = np.column_stack(list(columns.values()))
        np.savetxt(path, values, "%.10g", ",", header=",".join(columns), comments="")
        return str(path)

    def program(self, *arguments: object) -> Summary:
        words = [self.build / "tercet", *arguments, "--json"]
        done = subprocess.run([str(word) for word in words], stdout=subprocess.PIPE, check=False)
        return dict(json.loads(done.stdout))

    def run(self, *arguments: object) -> Callable[[], Summary]:
        out = ("--out", self.folder / "out", "--overwrite")
        return partial(self.program, "run", *arguments, "--seed", 1, *out)

    def library(self, table: str) -> Summary:
        text = Path(table).read_text().partition("\n")[2].replace(",", " ")
        program = self.build / "bench" / "library"
        return dict(json.loads(subprocess.check_output([program], input=text, text=True)))


def report(name: str, run: Callable[[], Summary]) -> None:
    start = time.perf_counter()
    summary = run()
    seconds = time.perf_counter() - start - summary["seconds"]["compile"]
    sampling = summary["seconds"]["sampling"]
    cells = (name, summary["sampler"], f"{sampling:.3f}", f"{seconds:.3f}", summary["verdict"])
    print(f"| {' | '.join(cells)} |", flush=True)


def python(*arguments: Any, **options: Any) -> Summary:
    return dict(sys.modules["tercet"].sample(*arguments, seed=1, **options).summary)


def interfaces(bench: Bench, rows: int) -> None:
    x, y_err = RANDOM.uniform(0, 10, rows), RANDOM.uniform(0.5, 1.5, rows)
    data = {"x": x, "y": 2 * x + 1 + RANDOM.normal(0, np.hypot(y_err, 1)), "y_err": y_err}
    table, header = bench.table("line", **data), str(EXAMPLES / "line.hpp")

    def log_likelihood(points: Array) -> Any:
        variance = y_err**2 + points[:, 2:] ** 2
        residual = data["y"] - points[:, :1] * x - points[:, 1:2]
        return -0.5 * (residual**2 / variance + np.log(2 * np.pi * variance)).sum(axis=1)

    priors = {"slope": "normal(0,10)", "intercept": "normal(0,100)", "scatter": "halfnormal(5)"}
    report(f"Line, {rows:,} rows: command", bench.run(header, "--data", table))
    report("The same: C++", partial(bench.library, table))
    report("The same: Python, header", partial(python, header, data=data))
    if rows <= 10_000:
        report("The same: NumPy", partial(python, log_likelihood, priors, vectorized=True))


def built_in(bench: Bench, rows: int) -> None:
    z, error = RANDOM.uniform(0.02, 1.2, rows), np.full(rows, 0.15)
    mu = 5 * np.log10(4283 * z * (1 + 0.775 * z - 0.23 * z**2)) + 25 + RANDOM.normal(0, error)
    table = bench.table("supernovae", z=z, mu=mu, mu_err=error)
    report(f"`lcdm`, {rows:,} rows", bench.run("lcdm", "--data", table))
    t = RANDOM.uniform(0, 100, rows)
    table = bench.table("wave", t=t, y=0.3 * np.sin(4 * t) + RANDOM.normal(0, error), y_err=error)
    run = bench.run("sinusoid", "--data", table, "--prior", "f=uniform(0.05,3)")
    report(f"`sinusoid`, 300 cycles, {rows:,} rows", run)
    x = RANDOM.normal(size=(10, rows))
    table = bench.table("linear", y=RANDOM.normal(x[0]), **{f"x{j}": x[j] for j in range(10)})
    for family in ("default", "horseshoe"):
        run = bench.run("linear", "--data", table, "--family", family)
        report(f"`linear`, {family}, {rows:,} x 10", run)


def hierarchy(bench: Bench, groups: int) -> None:
    path = bench.folder / "schools.json"
    y = RANDOM.normal(3, np.hypot(5, 10), groups).tolist()
    path.write_text(json.dumps({"J": groups, "y": y, "sigma": [10] * groups}))
    run = bench.run(EXAMPLES / "eight_schools.hpp", "--data", path, "--ess", 2000)
    report(f"Hierarchy, {groups + 2:,} parameters, ESS 2,000", run)


def overheads(bench: Bench) -> None:
    print(
        "\n| Model | Sampler | ns a call | Bare | Sampling, s | Process, s |\n" + "|---" * 6 + "|"
    )
    for model, rates in bench.program("bench").items():
        for sampler in ("nuts", "ensemble", "nested"):
            ess = 2e5 if (sampler, model) == ("nuts", "sinusoid") else 5e6
            arguments = ("--sampler", sampler, "--ess", ess, "--seed", 1, "--max-seconds", 3)
            start = time.perf_counter()
            summary = bench.program("run", model, *arguments)
            seconds, sampling = time.perf_counter() - start, summary["seconds"]["sampling"]
            bare = rates["gradient" if sampler == "nuts" else "likelihood"]["simd"]["per_second"]
            cost = sampling * summary["threads"] / summary["likelihood_calls"]
            print(
                f"| `{model}` | {sampler} | {1e9 * cost:.0f} | {1e9 / max(bare):.0f} "
                f"| {sampling:.2f} | {seconds:.2f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, nargs="?", default=Path("build/release"))
    parser.add_argument("--rows", type=int, nargs="*", default=[40, 100_000])
    parser.add_argument("--groups", type=int, nargs="*", default=[998])
    options = parser.parse_args()
    sys.path.insert(0, str(options.build / "python"))
    importlib.import_module("tercet")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build, Path(folder))
        print("| Case | Sampler | Sampling, s | In all, s | Verdict |\n" + "|---" * 5 + "|")
        for rows in options.rows:
            interfaces(bench, rows)
            built_in(bench, rows)
        for groups in options.groups:
            hierarchy(bench, groups)
        overheads(bench)


if __name__ == "__main__":
    main()
