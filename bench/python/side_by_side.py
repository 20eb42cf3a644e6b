"""Runs the same NumPy likelihoods through Tercet and its Python peers, each on one thread.

Times are CPU seconds, with warm-up and without imports. Tercet's include its diagnostics.
"""

import argparse
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import dynesty
import emcee
import nautilus
import numpy as np
import ultranest
from supernovae import PROBLEMS, Problem

import tercet

LOG_Z_ERR = 0.01
LIVE_POINTS = 1000


@dataclass
class Outcome:
    calls: float
    ess: float
    log_z: float = np.nan
    log_z_err: float = np.nan
    seconds: float = 0  # That the sampler did not spend.


def run_tercet(problem: Problem, seed: int, **options: Any) -> Outcome:
    result = tercet.sample(problem.log_likelihood, problem.priors, seed=seed, threads=1, **options)
    summary = result.summary
    assert result.verdict == "ok", summary["reasons"]
    return Outcome(
        summary["likelihood_calls"] + summary["check_calls"],
        min(figures["ess_bulk"] for figures in summary["parameters"].values()),
        result.log_z or np.nan,
        result.log_z_err or np.nan,
    )


def run_emcee(problem: Problem, seed: int, move: Callable[[], Any]) -> Outcome:
    walkers, steps, dropped = 512, 2000, 200
    np.random.seed(seed)
    sampler = emcee.EnsembleSampler(walkers, 2, problem.log_posterior, moves=move(), vectorize=True)
    sampler.run_mcmc(problem.transform(np.random.random((walkers, 2))), steps)
    start = time.process_time()
    tau = sampler.get_autocorr_time(discard=dropped, tol=0).max()
    ess = walkers * (steps - dropped) / tau
    return Outcome(walkers * steps, ess, seconds=time.process_time() - start)


def run_dynesty(problem: Problem, seed: int) -> Outcome:
    sampler = dynesty.NestedSampler(
        problem.log_likelihood,
        problem.transform,
        2,
        nlive=LIVE_POINTS,
        rstate=np.random.default_rng(seed),
    )
    sampler.run_nested(dlogz=LOG_Z_ERR, print_progress=False)
    results = sampler.results
    return Outcome(sampler.ncall, sampler.n_effective, results.logz[-1], results.logzerr[-1])


def run_ultranest(problem: Problem, seed: int) -> Outcome:
    np.random.seed(seed)
    logging.getLogger("ultranest").addHandler(logging.NullHandler())
    sampler = ultranest.ReactiveNestedSampler(
        problem.names, problem.log_likelihood, problem.transform, vectorized=True
    )
    results = sampler.run(min_num_live_points=LIVE_POINTS, show_status=False, viz_callback=False)
    return Outcome(results["ncall"], results["ess"], results["logz"], results["logzerr_bs"])


def run_nautilus(problem: Problem, seed: int) -> Outcome:
    """Its default target, an ESS of 10,000, is its recipe for ln Z to 0.01."""
    sampler = nautilus.Sampler(
        problem.transform, problem.log_likelihood, n_dim=2, vectorized=True, seed=seed
    )
    sampler.run()
    return Outcome(sampler.n_like, sampler.n_eff, sampler.log_z, sampler.n_eff**-0.5)


SAMPLERS: dict[str, Callable[[Problem, int], Outcome]] = {
    "tercet": partial(run_tercet, vectorized=True, log_z_err=LOG_Z_ERR),
    "tercet-long": partial(run_tercet, vectorized=True, ess=100_000),
    "tercet-ensemble": partial(run_tercet, vectorized=True, sampler="ensemble"),
    "tercet-one-point": partial(run_tercet, log_z_err=LOG_Z_ERR),
    "emcee-stretch": partial(run_emcee, move=emcee.moves.StretchMove),
    "emcee-de": partial(run_emcee, move=emcee.moves.DEMove),
    "dynesty": run_dynesty,
    "ultranest": run_ultranest,
    "nautilus": run_nautilus,
}


def print_row(problem: Problem, name: str, seeds: int) -> None:
    start = time.process_time()
    outcomes = [SAMPLERS[name](problem, seed) for seed in range(1, seeds + 1)]
    seconds = (time.process_time() - start - sum(each.seconds for each in outcomes)) / seeds
    calls, ess, quoted = np.mean([[each.calls, each.ess, each.log_z_err] for each in outcomes], 0)
    miss = np.sqrt(np.mean([(each.log_z - problem.log_z) ** 2 for each in outcomes]))
    print(
        f"{problem.name:<6}{name:<18}{seeds:>6}{seconds:>9.3f}{calls:>11,.0f}"
        f"{ess / seconds:>11,.0f}{quoted:>9.4f}{miss:>9.4f}",
        flush=True,
    )


def print_overhead(seeds: int) -> None:
    """All of a run's time, sampler and summary included, less a bare loop over the function."""

    def function(point: Any) -> Any:
        x, y = point.tolist()
        return -0.5 * (x * x + y * y)

    for frugal in (False, True):
        start = time.process_time()
        runs = [
            tercet.sample(function, ["uniform(-9,9)"] * 2, frugal=frugal, seed=seed, threads=1)
            for seed in range(1, seeds + 1)
        ]
        middle = time.process_time()
        calls, point = sum(run.summary["likelihood_calls"] for run in runs), np.zeros(2)
        for _ in range(calls):
            function(point)
        overhead = (2 * middle - start - time.process_time()) / calls
        print(f"Overhead per one-point call, frugal={frugal}: {1e6 * overhead:.2f} microseconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=list(SAMPLERS))
    parser.add_argument("--seeds", type=int, default=10, help="of Tercet")
    parser.add_argument("--peer-seeds", type=int, default=1)
    options = parser.parse_args()
    print(f"{'':<24}{'seeds':>6}{'CPU s':>9}{'calls':>11}{'ESS / s':>11}{'quoted':>9}{'miss':>9}")
    for problem in options.problems:
        for name in options.samplers:
            seeds = options.seeds if name.startswith("tercet") else options.peer_seeds
            print_row(PROBLEMS[problem], name, seeds)
    print_overhead(options.seeds)


if __name__ == "__main__":
    main()
