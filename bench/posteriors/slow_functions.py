"""Counts the calls that Tercet and dynesty make at their defaults, on functions of one point."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import dynesty
import numpy as np

import tercet

from .hierarchies import log_normal
from .problem import Array

POOL_SIZE = 64
MOST_PEER_CALLS = 400_000  # dynesty is stopped there.


@dataclass
class SlowFunction:
    log_likelihood: Callable[[Array], Array]  # Of one point or many.
    bounds: list[tuple[float, float]]  # Of its uniform priors.


def columns(x: Array) -> Array:
    return np.moveaxis(x[..., None], -2, 0)


def line_fit() -> SlowFunction:
    """Its errors are too small by a fraction f of the model."""
    random = np.random.default_rng(11)
    x, error = np.sort(random.uniform(0, 10, 50)), random.uniform(0.1, 0.6, 50)
    y = random.normal(4.3 - 0.96 * x, np.hypot(error, 0.5 * (4.3 - 0.96 * x)))

    def log_likelihood(point: Array) -> Array:
        slope, intercept, log_f = columns(point)
        model = intercept + slope * x
        return log_normal(y, model, np.hypot(error, np.exp(log_f) * model))

    return SlowFunction(log_likelihood, [(-5, 0.5), (0, 10), (-10, 1)])


def outlier_mixture() -> SlowFunction:
    random = np.random.default_rng(12)
    x = random.uniform(-2, 2, 40)
    y = np.where(random.random(40) < 0.8, random.normal(x, 0.2), random.normal(0, 1.5, 40))

    def log_likelihood(point: Array) -> Array:
        slope, intercept, share, mean, log_sd = columns(point)
        good = share / 0.2 * np.exp(-0.5 * ((y - intercept - slope * x) / 0.2) ** 2)
        bad = (1 - share) * np.exp(-log_sd - 0.5 * ((y - mean) / np.exp(log_sd)) ** 2)
        return np.asarray(np.log((good + bad + 1e-300) / np.sqrt(2 * np.pi)).sum(axis=-1))

    return SlowFunction(log_likelihood, [(-3, 3), (-3, 3), (0, 1), (-3, 3), (-2, 2)])


def transit() -> SlowFunction:
    """A trapezoid, whose ingress follows from the radius ratio and the impact parameter."""
    t = np.linspace(-0.25, 0.25, 300)

    def flux(point: Array) -> Array:
        middle, ratio, duration, impact, level = columns(point)
        distance = np.hypot(2 * (t - middle) / duration, impact)
        return np.asarray(level - ratio**2 * np.clip((1 + ratio - distance) / (2 * ratio), 0, 1))

    error = np.full(len(t), 1e-3)
    y = np.random.default_rng(13).normal(flux(np.array([0.01, 0.1, 0.14, 0.4, 1])), error)
    bounds = [(-0.1, 0.1), (0.01, 0.3), (0.03, 0.4), (0, 1), (0.99, 1.01)]
    return SlowFunction(lambda point: log_normal(y, flux(point), error), bounds)


def spectral_lines() -> SlowFunction:
    """Three lines with the same priors, so the posterior has six modes."""
    x = np.linspace(0, 100, 200)

    def flux(point: Array) -> Array:
        lines = columns(point)[:9].reshape(3, 3, *point.shape[:-1], 1)
        return np.asarray(sum(a * np.exp(-0.5 * ((x - c) / w) ** 2) for a, c, w in lines))

    error = np.full(len(x), 0.3)
    y = np.random.default_rng(14).normal(flux(np.array([3, 25, 2, 2, 48, 3, 4, 70, 1.5])), error)
    bounds = [(0.0, 10.0), (0.0, 100.0), (0.5, 8.0)] * 3
    return SlowFunction(lambda point: log_normal(y, flux(point), error), bounds)


def run_tercet(function: SlowFunction, seed: int) -> tuple[int, float, tercet.Result]:
    """Returns the calls, and the share of the time that a pool's workers would be busy."""
    batches: list[int] = []

    def counted(points: Array) -> Array:
        batches.append(len(points))
        return function.log_likelihood(points)

    priors = [f"uniform({low},{high})" for low, high in function.bounds]
    # The same draws and batches as a function of one point has with a pool.
    result = tercet.sample(counted, priors, vectorized=True, frugal=True, trace=False, seed=seed)
    turns = sum(-(-size // POOL_SIZE) for size in batches)
    return sum(batches), sum(batches) / (POOL_SIZE * turns), result


def run_dynesty(function: SlowFunction, seed: int) -> tuple[int, float]:
    low, high = np.transpose(function.bounds)
    sampler = dynesty.NestedSampler(
        lambda point: float(function.log_likelihood(point)),
        lambda unit: low + unit * (high - low),
        len(low),
        rstate=np.random.default_rng(seed),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sampler.run_nested(print_progress=False, maxcall=MOST_PEER_CALLS)
    return sampler.ncall, sampler.results.logz[-1]


def table(seeds: range, peer_seeds: range) -> Iterator[str]:
    yield ("| Function | ok | Fewest calls | Most | Least busy | ln Z | dynesty's calls | ln Z |")
    yield "|---" * 8 + "|"
    for make in (line_fit, outlier_mixture, transit, spectral_lines):
        calls, busy, results = zip(*(run_tercet(make(), seed) for seed in seeds), strict=True)
        peer_calls, peer_log_z = min(
            (run_dynesty(make(), seed) for seed in peer_seeds), default=(0, 0)
        )
        log_zs = [result.log_z for result in results]
        yield (
            f"| {make.__name__.replace('_', ' ')} | {sum(r.verdict == 'ok' for r in results)} "
            f"| {min(calls):,} | {max(calls):,} | {min(busy):.0%} | {min(log_zs):.2f} to "
            f"{max(log_zs):.2f} | {peer_calls:,} | {peer_log_z:.2f} |"
        )
