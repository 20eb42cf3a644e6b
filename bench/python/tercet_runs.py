"""Tercet, on one thread. Its times include its last diagnostics and its summary, by default."""

from time import process_time
from typing import Any

import numpy as np
from likelihoods import Problem
from outcome import Outcome

import tercet


def run_tercet(
    problem: Problem, seed: int, built_in: bool = False, sampling_only: bool = False, **options: Any
) -> Outcome:
    model = (problem.name, None) if built_in else (problem.log_likelihood, problem.priors)
    start = process_time()
    result = tercet.sample(*model, seed=seed, threads=1, device="cpu", trace=False, **options)
    seconds = result.summary["seconds"]["sampling"] if sampling_only else process_time() - start
    figures = result.summary["parameters"].values()
    return Outcome(
        seconds,
        result.summary["likelihood_calls"] + result.summary["check_calls"],
        min(each["ess_bulk"] for each in figures),
        np.array([each["mean"] for each in figures]),
        result.log_z or np.nan,
        result.log_z_err or np.nan,
        "" if result.verdict == "ok" else result.verdict,
    )


def print_overhead(seeds: int) -> None:
    """All of a run's time, sampler and summary included, less a bare loop over the function."""

    def function(point: Any) -> Any:
        x, y = point.tolist()
        return -0.5 * (x * x + y * y)

    def calls_of(frugal: bool, seed: int) -> int:
        result = tercet.sample(
            function, ["uniform(-9,9)"] * 2, frugal=frugal, trace=False, seed=seed, threads=1
        )
        return int(result.summary["likelihood_calls"])

    for frugal in (False, True):
        calls_of(frugal, 0)  # For the imports.
        start = process_time()
        calls = sum(calls_of(frugal, seed) for seed in range(1, seeds + 1))
        middle, point = process_time(), np.zeros(2)
        for _ in range(calls):
            function(point)
        overhead = (2 * middle - start - process_time()) / calls
        print(f"Overhead per one-point call, frugal={frugal}: {1e6 * overhead:.2f} microseconds")
