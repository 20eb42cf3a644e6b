"""Runs the samplers, scores their draws alike, and prints the tables. Start it through `run`."""

import json
import math
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
import warnings
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from job import Job, Sample
from options import ROOT, SAMPLERS, parse
from settings import SETTINGS, Setting
from tables import Result, best, report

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
    header = (f"examples/{problem.name}.hpp", "--data", problem.data, "--sampler", "nuts")
    command = [
        *(options.program, "run", *(problem.arguments or header)),
        *("--ess", ess, "--seed", options.seed),
        *("--threads", len(options.cores), "--json", "--out", folder, "--overwrite"),
    ]
    log = options.work / "logs" / f"{problem.name}-tercet.log"
    # Status 3 is a finished run that one of Tercet's own checks objects to. The peers' warnings do
    # not cost them their score either.
    done = execute([str(word) for word in command], log, accept=(0, 3))
    try:
        summary = json.loads(done.stdout)
        seconds = summary["seconds"]
        table = pd.read_csv(folder / "draws.csv", comment="#").sort_values(["chain", "draw"])
        table.columns = table.columns.str.replace("beta[x", "beta[", regex=False)
        chains = [rows[problem.parameters].to_numpy(float) for _, rows in table.groupby("chain")]
        length = min(len(chain) for chain in chains)
        draws = np.stack([chain[:length] for chain in chains])
        sampling, check = float(seconds["sampling"]), float(seconds["check"])
    except (OSError, ValueError, KeyError) as error:
        raise RunFailed(f"unreadable output: {error!r:.100}") from error
    banner = subprocess.run([options.program, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"\d+\.\d+\S*", banner)
    note = "its own checks warn" if done.returncode else ""
    calls = summary["gradient_calls"] or None
    return Sample(
        draws, sampling, version[0] if version else "", seconds["compile"], calls, check, note
    )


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


def attempt(problem: Problem, result: Result, sample: Callable[[], Sample]) -> Result:
    print(f"{problem.name}: {SAMPLERS[result.sampler]}, {result.setting}", file=sys.stderr)
    start = time.perf_counter()
    try:
        made = sample()
        result.process_seconds = time.perf_counter() - start
        measure(result, made)
    except RunFailed as error:
        result.fault = f"failed: {error}"
    return result


def time_targets(
    problem: Problem, result: Result, run: Callable[[float], Result], options: Namespace
) -> None:
    """`run` takes a multiple of the result's draws. It is repeated until the ESS is reached."""
    for target in options.time_to_ess if problem.name in ("lcdm", "wcdm") and result.ess else []:
        share = 1.2 * target / result.ess
        while 0 < (short := run(share)).ess < target:
            share *= 1.5
        if short.sample:
            result.seconds_to_ess[target] = short.sample.seconds


def run_peer(peer: str, problem: Problem, options: Namespace) -> list[Result]:
    settings = SETTINGS[peer].get(problem.name, [])
    if settings and not (options.work / "installed" / peer).exists():
        return [Result(peer, fault=NOT_INSTALLED)]

    def run(setting: Setting, share: float = 1) -> Result:
        log = options.work / "logs" / f"{problem.name}-{peer}-{settings.index(setting) + 1}.log"
        setting = replace(setting, draws=max(20, round(setting.draws * options.scale * share)))
        job = Job(peer, problem, setting, options.seed, len(options.cores), options.work)
        return attempt(
            problem, Result(peer, setting.describe(job.cores)), lambda: sample_peer(job, log)
        )

    results = [run(setting) for setting in settings]
    if top := best(results):
        time_targets(
            problem, top, partial(run, settings[[r is top for r in results].index(True)]), options
        )
    return results


def run_tercet(problem: Problem, best_peer: Result | None, options: Namespace) -> Result:
    if not (options.program.is_file() and os.access(options.program, os.X_OK)):
        return Result("tercet", fault="failed: no program, see --program")
    if problem.name not in ("logistic", "correlated_normal"):
        target = SMALL_MODEL_ESS * options.scale
    else:
        reached = best_peer.ess if best_peer and best_peer.score else 0
        target = max(LEAST_LARGE_MODEL_ESS * options.scale, reached)

    def run(share: float) -> Result:
        ess = math.ceil(target * share)
        return attempt(
            problem, Result("tercet", f"--ess {ess}"), lambda: sample_tercet(problem, ess, options)
        )

    result = run(1)
    time_targets(problem, result, run, options)
    return result


def run_model(problem: Problem, options: Namespace) -> list[Result]:
    peers = [sampler for sampler in options.samplers if sampler != "tercet"]
    results = [result for peer in peers for result in run_peer(peer, problem, options)]
    check_means(problem, results)
    if "tercet" in options.samplers:
        results.append(run_tercet(problem, best(results), options))
        check_means(problem, results)
    return results


def main() -> int:
    options = parse()
    os.sched_setaffinity(0, map(int, options.cores))
    # The chains already fill the cores, so threads inside BLAS would only get in their way.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.environ["JAX_NUM_CPU_DEVICES"] = str(len(options.cores))
    os.environ.update(JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1")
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
    report(runs, options, arviz.__version__)

    faults = {result.fault for results in runs.values() for result in results}
    return 1 if faults - {"", NOT_INSTALLED} else 0


if __name__ == "__main__":
    sys.exit(main())
