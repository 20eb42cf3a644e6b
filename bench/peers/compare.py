"""Runs the samplers, scores their draws alike, and prints the tables. Start it through `run`."""

import json
import os
import pickle
import platform
import re
import subprocess
import sys
import tempfile
import warnings
from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from job import Job, Sample
from options import ROOT, SAMPLERS, parse
from settings import SETTINGS

import problems
from problems import Means, Problem

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)
    import arviz

SMALL_MODEL_ESS = 20_000
LEAST_LARGE_MODEL_ESS = 2_000
MOST_STANDARD_ERRORS = 5
NOT_INSTALLED = "not installed"
# Only there to end a run that hangs: it has to cover compiling too.
TIMEOUT_SECONDS = 900


class RunFailed(Exception):
    pass


@dataclass
class Result:
    sampler: str
    setting: str = ""
    sample: Sample | None = None
    ess: float = 0.0
    means: Means | None = None
    distance: float | None = None
    fault: str = ""

    @property
    def score(self) -> float:
        return self.ess / self.sample.seconds if self.sample and not self.fault else 0.0


def execute(
    command: list[str], log: Path, *, stdin: bytes = b"", accept: tuple[int, ...] = (0,)
) -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run(
            command, input=stdin, capture_output=True, cwd=ROOT, timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise RunFailed(f"not done in {TIMEOUT_SECONDS} s") from None
    log.write_bytes(done.stdout + done.stderr)
    if done.returncode not in accept:
        raise RunFailed(f"exit status {done.returncode}, see logs/{log.name}")
    return done


def sample_peer(job: Job, log: Path) -> Sample:
    with tempfile.TemporaryDirectory(dir=job.work) as folder:
        output = Path(folder) / "sample.pickle"
        script = Path(__file__).resolve().with_name("job.py")
        execute([sys.executable, str(script), str(output)], log, stdin=pickle.dumps(job))
        sample: Sample = pickle.loads(output.read_bytes())
    return sample


def sample_tercet(problem: Problem, ess: int, options: Namespace) -> Sample:
    folder = options.work / "tercet" / problem.name
    folder.parent.mkdir(exist_ok=True)
    command = [
        *(options.program, "run", f"examples/{problem.name}.hpp", "--data", problem.data),
        *("--sampler", "nuts", "--ess", ess, "--seed", options.seed),
        *("--threads", len(options.cores), "--json", "--out", folder, "--overwrite"),
    ]
    log = options.work / "logs" / f"{problem.name}-tercet.log"
    # Status 3 is a finished run that one of Tercet's own checks objects to. The peers' warnings do
    # not cost them their score either.
    done = execute([str(word) for word in command], log, accept=(0, 3))
    try:
        seconds = json.loads(done.stdout)["seconds"]
        table = pd.read_csv(folder / "draws.csv", comment="#").sort_values(["chain", "draw"])
        chains = [rows[problem.parameters].to_numpy(float) for _, rows in table.groupby("chain")]
        length = min(len(chain) for chain in chains)
        draws = np.stack([chain[:length] for chain in chains])
        sampling, check = float(seconds["sampling"]), float(seconds["check"])
    except (OSError, ValueError, KeyError) as error:
        raise RunFailed(f"unreadable output: {error!r:.100}") from error
    banner = subprocess.run([options.program, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"\d+\.\d+\S*", banner)
    note = "its own checks warn" if done.returncode else ""
    return Sample(draws, sampling, version[0] if version else "", check, note)


def measure(result: Result, sample: Sample) -> None:
    result.sample = sample
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "More chains")
        dataset = arviz.dict_to_dataset({"x": sample.draws})
    result.ess = float(np.min(arviz.ess(dataset, method="bulk")["x"].values))
    errors = arviz.mcse(dataset, method="mean")["x"].values
    if not (np.isfinite(result.ess) and np.all(errors > 0)):
        result.fault = "draws are constant or not finite"
        return
    result.means = Means(sample.draws.mean(axis=(0, 1)), errors)


def check_means(problem: Problem, results: list[Result]) -> None:
    for result in results:
        if result.means is None:
            continue
        others = {r.sampler: r.means for r in results if r.means and r.sampler != result.sampler}
        references = [problem.reference] if problem.reference else list(others.values())
        if references:
            # The lower median, so that one wrong sampler does not take the others' scores with it.
            distances = sorted(result.means.distance(means) for means in references)
            result.distance = distances[(len(distances) - 1) // 2]
            wrong = "wrong means" if problem.reference else "means disagree"
            result.fault = "" if result.distance <= MOST_STANDARD_ERRORS else wrong


def best(results: list[Result]) -> Result | None:
    return max(results, key=lambda result: result.score, default=None)


def announce(problem: Problem, result: Result) -> None:
    print(f"{problem.name}: {SAMPLERS[result.sampler]}, {result.setting}", file=sys.stderr)


def run_peer(peer: str, problem: Problem, options: Namespace) -> list[Result]:
    if not (options.work / "installed" / peer).exists():
        return [Result(peer, fault=NOT_INSTALLED)]
    results = []
    for number, setting in enumerate(SETTINGS[peer][problem.name], 1):
        setting = replace(setting, draws=max(20, round(setting.draws * options.scale)))
        job = Job(peer, problem, setting, options.seed, len(options.cores), options.work)
        result = Result(peer, setting.describe(job.cores))
        announce(problem, result)
        log = options.work / "logs" / f"{problem.name}-{peer}-{number}.log"
        try:
            measure(result, sample_peer(job, log))
        except RunFailed as error:
            result.fault = f"failed: {error}"
        results.append(result)
    return results


def run_tercet(problem: Problem, best_peer: Result | None, options: Namespace) -> Result:
    if not (options.program.is_file() and os.access(options.program, os.X_OK)):
        return Result("tercet", fault="failed: no program, see --program")
    if problem.name in problems.POSTERIORDB:
        target = SMALL_MODEL_ESS * options.scale
    else:
        reached = best_peer.ess if best_peer and best_peer.score else 0
        target = max(LEAST_LARGE_MODEL_ESS * options.scale, reached)
    result = Result("tercet", f"nuts, --ess {round(target)}")
    announce(problem, result)
    try:
        measure(result, sample_tercet(problem, round(target), options))
    except RunFailed as error:
        result.fault = f"failed: {error}"
    return result


def run_model(problem: Problem, options: Namespace) -> list[Result]:
    peers = [sampler for sampler in options.samplers if sampler != "tercet"]
    results = [result for peer in peers for result in run_peer(peer, problem, options)]
    check_means(problem, results)
    if "tercet" in options.samplers:
        results.append(run_tercet(problem, best(results), options))
        check_means(problem, results)
    return results


def rounded(value: float) -> str:
    """Three significant digits: the noise of a run allows no more."""
    return f"{float(f'{value:.3g}'):,.10g}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")


def summary_row(results: list[Result], samplers: list[str]) -> list[str]:
    cells = []
    for sampler in samplers:
        top = best([result for result in results if result.sampler == sampler])
        assert top is not None
        cells.append(rounded(top.score) if top.score else top.fault.partition(":")[0])
    tercet = best([result for result in results if result.sampler == "tercet"])
    peer = best([result for result in results if result.sampler != "tercet"])
    if tercet and peer and tercet.score and peer.score:
        return [*cells, f"{rounded(tercet.score / peer.score)} ({SAMPLERS[peer.sampler]})"]
    return [*cells, ""]


def detail_row(result: Result) -> list[str]:
    start = [SAMPLERS[result.sampler], result.setting]
    sample = result.sample
    if sample is None:
        return [*start, "", "", "", "", result.fault]
    check = "" if sample.check_seconds is None else f" (+ {rounded(sample.check_seconds)} check)"
    return [
        *start,
        f"{result.ess:,.0f}",
        rounded(sample.seconds) + check,
        rounded(result.score) if result.score else "",
        "not checked" if result.distance is None else f"{result.distance:.1f}",
        "; ".join(filter(None, (result.fault, sample.note))),
    ]


def report(runs: dict[str, list[Result]], options: Namespace) -> None:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"Minimum bulk ESS per second, warm-up included. Cores: {len(options.cores)} of "
        f"{name[1] if name else platform.machine()}; float64; seed {options.seed}."
    )
    skipped = ["skipped: no data"] * len(options.samplers) + [""]
    print_table(
        ["Model", *(SAMPLERS[sampler] for sampler in options.samplers), "Tercet / best peer"],
        [
            [f"`{model}`", *(summary_row(results, options.samplers) if results else skipped)]
            for model, results in runs.items()
        ],
    )
    print_table(
        ["Model", "Sampler", "Setting", "ESS", "Seconds", "ESS/s", "Worst mean, in SE", "Notes"],
        [[f"`{model}`", *detail_row(r)] for model, results in runs.items() for r in results],
    )
    everything = [result for results in runs.values() for result in results]
    versions = {SAMPLERS[r.sampler]: r.sample.version for r in everything if r.sample}
    versions["ArviZ"] = arviz.__version__
    print(f"\nVersions: {', '.join(f'{k} {v}'.strip() for k, v in versions.items())}.")


def main() -> int:
    options = parse()
    os.sched_setaffinity(0, map(int, options.cores))
    # The chains already fill the cores, so threads inside BLAS would only get in their way.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # Numba compiles the PyMC models; PyTensor's own C compiler would only slow that down.
    os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={options.work / 'pytensor'},cxx="

    runs: dict[str, list[Result]] = {}
    for model in options.models:
        try:
            problem = problems.load(model, options.data, options.work)
        except FileNotFoundError as error:
            print(f"{model}: skipped, as {error.filename} is absent (--data)", file=sys.stderr)
            runs[model] = []
        else:
            runs[model] = run_model(problem, options)
    report(runs, options)

    faults = {result.fault for results in runs.values() for result in results}
    return 1 if faults - {"", NOT_INSTALLED} else 0


if __name__ == "__main__":
    sys.exit(main())
