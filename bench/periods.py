#!/usr/bin/env python3
"""Times a whole period search beside the fast periodograms of nifty-ls and astropy.

The peers get the frequencies that Tercet scans, and compute only the periodogram. Their times and
that of Tercet from Python leave out imports and a first call. The command's is its whole process.
Each figure is the median over the seeds, with the range. It needs the Python package of Tercet,
and `pip install nifty-ls astropy`.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nifty_ls
import numpy as np
from astropy.timeseries import LombScargle
from numpy.typing import NDArray

import tercet

Curve = NDArray[np.float64]  # The rows t, y and y_err.
TOOLS = ["Command", "Python", "nifty-ls", "astropy"]


def simulate(rows: int, days: int, amplitudes: list[float], seed: int) -> Curve:
    """Nightly visits in seasons of eight months, with errors near 0.01 and the given harmonics."""
    random = np.random.default_rng(seed)
    nights = np.flatnonzero(np.arange(days) % 365.25 < 240)
    t = np.sort(random.choice(nights, rows) + random.uniform(-0.15, 0.15, rows))
    error = random.uniform(0.005, 0.015, rows)
    phase = 2 * np.pi * t / random.uniform(1.5, 20)
    y = random.normal(15, error)
    for k, amplitude in enumerate(amplitudes, 1):
        y += amplitude * np.sin(k * phase + random.uniform(0, 2 * np.pi))
    return np.array([t + 2_450_000, y, error])


def cases(data: Path) -> dict[str, Callable[[int], Curve]]:
    """Each gives a light curve for a seed."""
    public = {
        "LINEAR 11375941": ("LINEAR_11375941.csv", {"delimiter": ",", "skiprows": 1}),
        "51 Pegasi": ("51Peg.rv", {}),
    }

    def read(file: Path, options: dict[str, Any], _seed: int) -> Curve:
        return np.loadtxt(file, unpack=True, **options)

    return {
        **{
            name: partial(read, data / "time-series" / file, options)
            for name, (file, options) in public.items()
            if (data / "time-series" / file).exists()
        },
        "A Cepheid like OGLE's": partial(simulate, 1500, 4500, [0.25, 0.1, 0.04]),
        "A weak signal": partial(simulate, 280, 2000, [0.004]),
        "Noise": partial(simulate, 280, 2000, []),
        "100,000 rows": partial(simulate, 100_000, 2000, [0.02]),
        "100,000 rows of noise": partial(simulate, 100_000, 2000, []),
    }


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def measure(curve: Curve, seed: int, program: Path, threads: int) -> tuple[list[float], int, str]:
    """The seconds of each tool, the number of frequencies, and Tercet's verdict."""
    t, y, error = curve
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        np.savetxt(file.name, curve.T, "%.7f", ",", header="t,y,y_err", comments="")
        command = [str(program), "run", "sinusoid", f"--data={file.name}", "--json"]
        command += [f"--seed={seed}", f"--threads={threads}", "--device=cpu"]
        seconds, done = timed(lambda: subprocess.run(command, capture_output=True, check=False))
    summary = json.loads(done.stdout)
    low, high = map(float, re.findall(r"\d[\d.e+-]*", summary["priors"]["f"]))
    count = int(re.findall(r"periodogram of (\d+)", summary["method"])[0])
    table = {"t": t, "y": y, "y_err": error}
    calls: list[Callable[[], Any]] = [
        lambda: tercet.sample("sinusoid", data=table, seed=seed, threads=threads, device="cpu"),
        lambda: nifty_ls.lombscargle(t, y, error, fmin=low, fmax=high, Nf=count, nthreads=threads),
        lambda: LombScargle(t, y, error).power(
            np.linspace(low, high, count), method="fast", assume_regular_frequency=True
        ),
    ]
    return [seconds, *(timed(call)[0] for call in calls)], count, summary["verdict"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/release/tercet"))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", default="", help="the cases with this in their names")
    options = parser.parse_args()
    measure(simulate(100, 100, [0.1], 0), 0, options.program, options.threads)
    print(f"| Case | Frequencies | {' | '.join(TOOLS)} | Command / faster peer | Verdicts ok |")
    print("|---" * (len(TOOLS) + 4) + "|")
    for name, curve_of in cases(options.data).items():
        if options.only not in name:
            continue
        runs = [
            measure(curve_of(seed), seed, options.program, options.threads)
            for seed in range(1, options.seeds + 1)
        ]
        seconds, counts, verdicts = zip(*runs, strict=True)
        by_tool = list(zip(*seconds, strict=True))
        medians = [statistics.median(each) for each in by_tool]
        cells = [name, f"{statistics.median(counts):,.0f}"]
        cells += [
            f"{median:.3g} s ({min(each):.3g} to {max(each):.3g})"
            for median, each in zip(medians, by_tool, strict=True)
        ]
        cells += [f"{medians[0] / min(medians[2:]):.1f}", f"{verdicts.count('ok')} of {len(runs)}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
