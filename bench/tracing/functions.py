"""The thirty likelihoods of tests/python/likelihoods, beside emcee.

A run of emcee to an ESS of 10,000 would take up to an hour, so its time is a product of two
measurements. The calls that it needs come from runs on the traced function, with the best of three
moves, walkers that start in the posterior, and no burn-in. The time of a call comes from short runs
on the real function, with the faster of no pool and a pool of two.
"""

import multiprocessing
import time
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import emcee
import numpy as np
from tercet._arrays import Array

import tercet

from .timing import Row, geometric_means, seconds_of, traced

ESS = 10_000
WALKERS = 32
case: Any = None  # A global, so that a forked pool can call a closure.


def call(point: Array) -> Any:
    get = case.arguments.get
    return case.function(point, *get("args", ()), **get("kwargs", {}))


def calls_needed(log_density: Any, starts: Array) -> float:
    de, snooker = emcee.moves.DEMove(), emcee.moves.DESnookerMove()
    times = []
    for moves in (emcee.moves.StretchMove(), de, [(de, 0.8), (snooker, 0.2)]):
        sampler = emcee.EnsembleSampler(
            WALKERS, starts.shape[1], log_density, moves=moves, vectorize=True
        )
        sampler.run_mcmc(starts, 1000)
        times.append(emcee.autocorr.integrated_time(sampler.get_chain(), tol=0).max())
    return float(ESS * min(times))


def seconds_per_call(starts: Array, pool: Any) -> float:
    is_vectorized = case.arguments.get("vectorized", False)
    sampler = emcee.EnsembleSampler(
        WALKERS, starts.shape[1], call, pool=pool, vectorize=is_vectorized
    )
    state = sampler.run_mcmc(starts, 1)
    return seconds_of(lambda: sampler.run_mcmc(state, 4, skip_initial_state_check=True), 0.15) / (
        4 * WALKERS
    )


def row_for(name: str) -> Row:
    start = time.perf_counter()
    result = tercet.sample(case.function, **case.arguments, ess=ESS, threads=2, seed=1)
    seconds = time.perf_counter() - start
    points = np.random.default_rng(1).permutation(np.unique(result.samples, axis=0))[:256]
    # The priors are taken as flat, and cost emcee nothing.
    given = {key: x for key, x in case.arguments.items() if key in ("args", "kwargs", "vectorized")}
    graph = traced(case.function, given | {"start": points})
    low, high = result.samples.min(axis=0), result.samples.max(axis=0)

    def log_density(x: Array) -> Array:
        return np.where(((low <= x) & (x <= high)).all(axis=1), graph.values(x)[:, 0], -np.inf)

    near = points.mean(axis=0) + 0.01 * (points[:WALKERS] - points.mean(axis=0))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        per_call = min(seconds_per_call(near, each) for each in (None, pool))
    peer = per_call * calls_needed(log_density, points[:WALKERS])
    python = seconds_of(lambda: call(points[:1] if given.get("vectorized") else points[0]))
    own = seconds_of(lambda: graph.values(points)) / len(points)
    slopes = seconds_of(lambda: graph.gradients(points)) / len(points)
    return [
        name,
        1e6 * python,
        1e6 * own,
        python / own,
        slopes / own,
        seconds,
        peer,
        peer / seconds,
    ]


def table(names: list[str]) -> Iterator[Row]:
    global case
    cases = import_module("likelihoods").CASES
    yield [
        "Case",
        "Python, µs",
        "Traced, µs",
        "Ratio",
        "Gradient / value",
        "Tercet, s",
        "emcee, s",
        "Ratio",
    ]
    rows = []
    for name in names or cases:
        case = cases[name]()
        with np.errstate(all="ignore"):
            rows.append(row_for(name))
        yield rows[-1]
    yield geometric_means(rows, 3, 4, 7)
