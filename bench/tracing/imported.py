"""Eight models through Tercet, NumPyro's NUTS and nutpie, all in float64 and at their defaults.

The rate is the least bulk ESS over the seconds of warm-up and sampling. Tercet's seconds include
its search for modes and its second method. "Whole" adds importing the model and compiling it.
"""

import time
from collections.abc import Iterator
from typing import Any

import numpyro

numpyro.set_host_device_count(2)
numpyro.enable_x64()

import arviz  # noqa: E402
import jax  # noqa: E402
import numpy as np  # noqa: E402
import nutpie  # noqa: E402

import tercet  # noqa: E402

from .models import PAIRS, Pair, pymc_model  # noqa: E402
from .timing import Row, geometric_means  # noqa: E402

# For each of the peers' two chains, so that warm-up is a small part.
DRAWS = 4000
Timed = tuple[dict[str, Any], float, float]  # Draws as [chain][draw], and the two times.


def by_numpyro(pair: Pair) -> Timed:
    """Warm-up and sampling are one compiled function, so that compiling can be timed apart."""
    start = time.perf_counter()

    def chain(key: Any) -> Any:
        mcmc = numpyro.infer.MCMC(
            numpyro.infer.NUTS(pair.numpyro), num_warmup=1000, num_samples=DRAWS, progress_bar=False
        )
        mcmc.run(key)
        return mcmc.get_samples()

    keys = jax.random.split(jax.random.PRNGKey(1), 2)
    compiled = jax.pmap(chain).lower(keys).compile()
    middle = time.perf_counter()
    draws = jax.device_get(compiled(keys))
    return draws, time.perf_counter() - middle, time.perf_counter() - start


def by_nutpie(pair: Pair) -> Timed:
    start = time.perf_counter()
    compiled = nutpie.compile_pymc_model(pymc_model(pair))
    middle = time.perf_counter()
    run = nutpie.sample(
        compiled, draws=DRAWS, chains=2, cores=2, seed=1, progress_bar=False, save_warmup=False
    )
    draws = {name: x.values for name, x in run.posterior.items() if not name.endswith("__")}
    return draws, time.perf_counter() - middle, time.perf_counter() - start


def least_ess(draws: dict[str, Any]) -> float:
    return min(float(each.min()) for each in arviz.ess(draws).values())


def largest_miss(result: tercet.Result, draws: dict[str, Any]) -> float:
    """Of the means, in the errors of both runs."""
    errors, misses = arviz.mcse(draws), []
    for name, values in draws.items():
        for at in np.ndindex(values.shape[2:]):
            own = result.summary["parameters"][f"{name}[{at[0]}]" if at else name]
            error = np.hypot(own["mcse"], errors[name].values[at])
            misses.append(abs(own["mean"] - values.mean(axis=(0, 1))[at]) / error)
    return float(max(misses))


def row_for(name: str, pair: Pair) -> Row:
    start = time.perf_counter()
    result = tercet.sample(tercet.from_numpyro(pair.numpyro), threads=2, seed=1)
    whole = time.perf_counter() - start
    ess = min(each["ess_bulk"] for each in result.summary["parameters"].values())
    rate = ess / result.summary["seconds"]["total"]
    peers = [by_numpyro(pair), by_nutpie(pair)]
    rates = [least_ess(draws) / seconds for draws, seconds, _ in peers]
    miss = max(largest_miss(result, draws) for draws, *_ in peers)
    return [
        name,
        rate,
        *rates,
        rate / max(rates),
        whole,
        *(each[2] for each in peers),
        miss,
        result.verdict,
    ]


def table(names: list[str]) -> Iterator[Row]:
    yield [
        "Model",
        "Tercet, ESS/s",
        "NumPyro",
        "nutpie",
        "Ratio",
        "Whole, s",
        "NumPyro",
        "nutpie",
        "Largest miss",
        "Verdict",
    ]
    rows = []
    for name in names or PAIRS:
        rows.append(row_for(name, PAIRS[name]))
        yield rows[-1]
    yield geometric_means(rows, 4)
