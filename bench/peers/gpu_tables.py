"""Prints the GPU's timings as Markdown, a row at a time, with the most telling rows first."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gpu_cases
from options import ROOT

TIMEOUT_SECONDS = 120
# The simulated device has one thread, and would take many minutes.
TOO_LARGE_TO_SIMULATE = ("Logistic, 50,000 x 100", "Keplerian", "500-d normal")


@dataclass(frozen=True)
class Timing:
    seconds: float  # Of the whole process.
    summary: Any  # None if the run failed.

    def cell(self) -> str:
        if self.summary is None:
            return "failed"
        # Many data sets give a list of rows, of which a few are unreliable by right.
        flawed = isinstance(self.summary, dict) and self.summary.get("verdict") == "unreliable"
        return f"{self.seconds:.2f}" + (", unreliable" if flawed else "")


@dataclass(frozen=True)
class Bench:
    program: Path
    device: str
    scale: float  # Of each ESS, for a quick rehearsal.
    folder: Path

    def run(self, arguments: list[str], device: str, more: Mapping[str, str] = {}) -> Timing:
        command = [str(self.program), "run", *arguments, "--device", device, "--seed=1", "--json"]
        begun = time.perf_counter()
        done = run_command(command, more)
        seconds = time.perf_counter() - begun
        is_done = done is not None and done.returncode in (0, 3)
        return Timing(seconds, json.loads(done.stdout) if done and is_done else None)

    def can_run(self, case: str) -> bool:
        return self.device != "simulated" or case not in TOO_LARGE_TO_SIMULATE

    def ess(self, wanted: float) -> list[str]:
        return ["--ess", f"{max(400, wanted * self.scale):.0f}"]

    def compile(self, arguments: list[str]) -> None:
        """Fills the cache of compiled models, which the tables leave out."""
        if arguments[0].endswith(".hpp"):
            self.run([*arguments, "--max-seconds=1"], self.device)


def run_command(
    command: list[str], more: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[str] | None:
    environment = {**os.environ, **more}
    try:
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            cwd=ROOT,
            env=environment,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return None
    if done.returncode not in (0, 3, 4):
        print(done.stderr[-500:], file=sys.stderr)
    return done


def whole_run_cases(bench: Bench) -> Iterator[tuple[str, list[str]]]:
    """The first five should each take 16 cores about ten seconds."""
    folder, nuts = bench.folder, ["--sampler=nuts"]
    yield "`wcdm`, NUTS", ["wcdm", *nuts, *bench.ess(2e7)]
    for name, ess in (("Logistic, 5,000 x 20", 1.5e6), ("Logistic, 50,000 x 100", 2e4)):
        yield name, [*gpu_cases.header(name, folder), *nuts, *bench.ess(ess)]
    yield "Keplerian", [*gpu_cases.keplerian(folder), *bench.ess(1e6)]
    stars = max(4, round(8000 * bench.scale))
    yield f"A survey of {stars:,} light curves", gpu_cases.survey(stars, folder)
    yield "Lasso, 1,000 x 100", [*gpu_cases.lasso(folder), *bench.ess(1e6)]
    yield "`lcdm`, defaults", ["lcdm"]
    yield "`lcdm`, NUTS", ["lcdm", *nuts, *bench.ess(1e7)]
    yield "`wcdm`, ensemble", ["wcdm", "--sampler=ensemble", *bench.ess(3e6)]
    yield "`sinusoid`, nested", ["sinusoid", "--sampler=nested", *bench.ess(3e6)]


def print_head(*names: str) -> None:
    print("|", " | ".join(names), "|\n" + "|---" * len(names) + "|")


def print_row(*cells: str) -> bool:
    """Says whether every run finished."""
    print("|", " | ".join(cells), "|", flush=True)
    return "failed" not in cells


def whole_runs(bench: Bench) -> bool:
    names = ("Cores", "GPU", "Cores over GPU", "`auto`", "GPU, separate kernels")
    print_head("Seconds, whole process", "ESS", *names)
    passed = True
    for name, arguments in whole_run_cases(bench):
        if not bench.can_run(name):
            continue
        bench.compile(arguments)
        gpu, cores, auto = (bench.run(arguments, each) for each in (bench.device, "cpu", "auto"))
        separate = "the same"
        if arguments[0] in ("lcdm", "wcdm", "sinusoid"):
            separate = bench.run(arguments, bench.device, {"TERCET_GPU_KERNELS": "separate"}).cell()
        ess = f"{float(arguments[-1]):,.0f}" if "--ess" in arguments else "default"
        ratio = f"{cores.seconds / gpu.seconds:.1f}" if gpu.summary and cores.summary else ""
        passed &= print_row(name, ess, cores.cell(), gpu.cell(), ratio, auto.cell(), separate)
    return passed


def peer_rate(bench: Bench, peer: str, case: str, chains: int) -> str:
    script = Path(__file__).with_name("gpu_peers.py")
    lengths = (
        max(16, round(chains * bench.scale)),
        *((1000, 2000) if bench.scale == 1 else (50, 50)),
    )
    done = run_command([sys.executable, str(script), peer, case, *map(str, lengths)])
    if done is not None and done.returncode == 4:
        return "not installed"
    if done is None or done.returncode != 0:
        return "no result"
    timed = json.loads(done.stdout)
    where = " (on the CPU)" if timed["device"] == "cpu" else ""
    return f"{timed['ess'] / timed['seconds']:,.0f}{where}"


def rates(bench: Bench) -> bool:
    """Tercet's time counts warm-up and every check of convergence but the last."""
    print_head("ESS per second, with warm-up", "Tercet HMC", "BlackJAX ChEES-HMC", "NumPyro NUTS")
    passed = True
    for name, ess, chains in (
        ("10-d normal", 2e9, 32_768),
        ("Eight schools, simulated", 5e8, 32_768),
        ("Logistic, 5,000 x 20", 5e6, 1024),
        ("Logistic, 50,000 x 100", 3e5, 256),
        ("500-d normal", 4e5, 1024),
    ):
        if not bench.can_run(name):
            continue
        arguments = [*gpu_cases.header(name, bench.folder), "--sampler=hmc", *bench.ess(ess)]
        bench.compile(arguments)
        summary = bench.run(arguments, bench.device).summary
        own = "failed"
        if summary is not None:
            least = min(each["ess_bulk"] for each in summary["parameters"].values())
            own = f"{least / summary['seconds']['sampling']:,.0f}"
            own += "" if summary["verdict"] == "ok" else ", unreliable"
        peers = (peer_rate(bench, peer, name, chains) for peer in ("blackjax", "numpyro"))
        passed &= print_row(name, own, *peers)
    return passed


def main() -> int:
    tables: dict[str, Callable[[Bench], bool]] = {"whole-runs": whole_runs, "rates": rates}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/tercet")
    parser.add_argument("--device", choices=("cuda", "simulated", "cpu"), default="cuda")
    parser.add_argument("--scale", type=float, default=1, help="of each ESS (default: 1)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.program.resolve(), options.device, options.scale, Path(folder))
        return 0 if tables[options.table](bench) else 1


if __name__ == "__main__":
    sys.exit(main())
