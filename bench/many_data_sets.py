#!/usr/bin/env python3
"""Times one command on many simulated light curves, and counts how often its intervals cover.

The truths are drawn from the priors of the fit, so a 90% interval must cover 90% of them.
Needs NumPy and GNU time. docs/reference/performance.md has the figures.
"""

import argparse
import csv
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Prior:
    kind: str
    first: float
    second: float = 0

    def draw(self, random: np.random.Generator) -> float:
        if self.kind == "fixed":
            return self.first
        draw = random.uniform if self.kind == "uniform" else random.normal
        return float(draw(self.first, self.second))

    def __str__(self) -> str:
        return (
            f"{self.first}" if self.kind == "fixed" else f"{self.kind}({self.first},{self.second})"
        )


SLOW, BOX, UNIT = Prior("uniform", 0.05, 3), Prior("uniform", -5, 5), Prior("normal", 0, 1)
ZERO, JITTER = Prior("fixed", 0), Prior("uniform", 0, 1)
NAMES = ["f", "a", "b", "offset", "jitter"]
# The days observed, and the priors of NAMES.
SURVEYS = {
    "reference": (200, [SLOW, BOX, BOX, ZERO, ZERO]),
    "free": (200, [SLOW, UNIT, UNIT, UNIT, JITTER]),
    "wide": (200, [Prior("uniform", 0.05, 24), UNIT, UNIT, UNIT, JITTER]),
}


def simulate(survey: str, count: int, points: int, seed: int, file: Path) -> list[list[float]]:
    """Nightly visits with 1.5 hours of scatter, which gives daily aliases. Returns the truths."""
    days, priors = SURVEYS[survey]
    random = np.random.default_rng(seed)
    truths = []
    with file.open("w") as table:
        table.write("star,t,y,y_err\n")
        for star in range(count):
            f, a, b, offset, jitter = truth = [prior.draw(random) for prior in priors]
            t = np.sort(random.integers(days, size=points) + random.normal(0, 1.5 / 24, points))
            error = random.uniform(0.5, 1.5, points)
            phase = 2 * np.pi * f * (t - (t[0] + t[-1]) / 2)
            y = random.normal(
                offset + a * np.sin(phase) + b * np.cos(phase), np.hypot(error, jitter)
            )
            np.savetxt(table, np.column_stack([t, y, error]), f"star{star},%.10f,%.6f,%.6f")
            truths.append(truth)
    return truths


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds by the clock and on all cores, and the largest process's megabytes."""
    # A child of this process would count NumPy's memory as its own.
    with tempfile.NamedTemporaryFile("r") as report:
        subprocess.run(
            ["time", "-q", "-o", report.name, "-f", "%e %U %S %M", *command], check=False
        )
        seconds, user, system, kilobytes = map(float, report.read().split())
    return seconds, user + system, kilobytes / 1024


def print_coverage(results: Path, truths: list[list[float]]) -> None:
    with results.open() as table:
        rows = list(csv.DictReader(table))
    for index, name in enumerate(NAMES):
        if f"{name}_q05" not in rows[0]:
            continue
        covered = sum(
            row["verdict"] != "error"
            and float(row[f"{name}_q05"]) <= truth[index] <= float(row[f"{name}_q95"])
            for row, truth in zip(rows, truths, strict=True)
        )
        print(f"{name:>8}: {covered / len(rows):.1%} covered")
    print(f"Chance alone moves these by {(0.9 * 0.1 / len(rows)) ** 0.5:.1%}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/release/tercet")
    parser.add_argument("--survey", choices=SURVEYS, default="free")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--points", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", default="2", help="of each rank")
    parser.add_argument("--ranks", help="run under mpirun")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch, "curves.csv"), Path(scratch, "fits")
        truths = simulate(options.survey, options.count, options.points, options.seed, data)
        command = ["mpirun", "-n", options.ranks] if options.ranks else []
        command += [options.program, "run", "sinusoid", f"--data={data}", "--group-by=star"]
        command += [f"--out={out}", f"--seed={options.seed}", f"--threads={options.threads}"]
        priors = zip(NAMES, SURVEYS[options.survey][1], strict=True)
        seconds, cpu_seconds, megabytes = measure(command + [f"--prior={n}={p}" for n, p in priors])
        print(f"{seconds:.2f} s, {cpu_seconds:.2f} s of CPU, {megabytes:.0f} MB")
        print_coverage(out / "results.csv", truths)


if __name__ == "__main__":
    main()
