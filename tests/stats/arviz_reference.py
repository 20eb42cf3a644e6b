"""Writes arviz_reference.json: ArviZ's figures for the series that arviz_test.cpp rebuilds.

Run it with ArviZ 0.23 installed, after changing a case.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import arviz as az
import numpy as np

# Draw t of chain c is state + c * offset, rounded down to a multiple of grain, where
# state = floor(state * memory / 1024) + noise. Integers keep both languages in exact agreement.
CHAIN_FIELDS = ("chains", "length", "memory", "offset", "grain")
CHAIN_CASES = {
    "independent": (4, 1000, 0, 0, 1),
    "correlated": (8, 2500, 920, 0, 1),
    "antithetic": (4, 1000, -500, 0, 1),
    "antithetic_at_the_cap": (4, 1000, -1000, 0, 1),
    "odd_length": (3, 333, 512, 0, 1),
    "ties": (4, 501, 700, 0, 2**22),
    "many_short": (512, 10, 300, 0, 1),
    "slow": (2, 20000, 1022, 0, 1),
    "apart_short": (4, 300, 512, 2**24, 1),
    "apart_long": (3, 5001, 512, 2**24, 1),
    "one_chain": (1, 2000, 512, 0, 1),
}

# A weight is uniform^-power, and zero for all but every stride-th draw.
WEIGHT_FIELDS = ("count", "power", "stride")
WEIGHT_CASES = {
    "bounded": (5000, -1.0, 1),
    "light": (5000, 0.3, 1),
    "heavy": (20000, 0.9, 1),
    "few": (50, 0.5, 1),
    "mostly_zero": (5000, 0.5, 50),
}


def noise() -> Iterator[int]:
    """Yields 24-bit integers from Knuth's 64-bit linear congruential generator."""
    state = 1
    while True:
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield state >> 40


def chain_figures(chains: int, length: int, memory: int, offset: int, grain: int) -> dict:
    source = noise()
    draws = np.empty((chains, length))
    for chain in range(chains):
        state = 0
        for t in range(length):
            state = state * memory // 1024 + next(source) - 2**23
            draws[chain, t] = (state + chain * offset) // grain * grain
    q05, q50, q95 = np.quantile(draws, [0.05, 0.5, 0.95])
    ess_bulk = az.ess(draws, method="bulk")
    figures = {
        "mean": draws.mean(),
        "sd": draws.std(ddof=1),
        "mcse": az.mcse(draws, method="mean"),
        "mcse_sd": az.mcse(draws, method="sd"),
        "q05": q05,
        "q50": q50,
        "q95": q95,
        "ess_bulk": ess_bulk,
        "ess_tail": az.ess(draws, method="tail"),
        "tau": draws.size / min(ess_bulk, az.ess(draws, method="mean")),
    }
    if chains > 1:  # ArviZ has no R-hat for one chain.
        figures["rhat"] = az.rhat(draws)
    return figures


def weight_figures(count: int, power: float, stride: int) -> dict:
    source = noise()
    uniform = np.array([(next(source) + 0.5) / 2**24 for _ in range(count)])
    log_weights = np.where(np.arange(count) % stride == 0, -power * np.log(uniform), -np.inf)
    return {"pareto_k": az.psislw(log_weights)[1]}


def rounded(value: float | np.ndarray) -> float:
    return float(f"{np.asarray(value).item():.12g}")


def tabulate(cases: dict, fields: tuple[str, ...], figures: Callable[..., dict]) -> dict:
    return {
        name: {
            "input": dict(zip(fields, case, strict=True)),
            "expected": {key: rounded(value) for key, value in figures(*case).items()},
        }
        for name, case in cases.items()
    }


if __name__ == "__main__":
    reference = {
        "arviz": az.__version__,
        "chains": tabulate(CHAIN_CASES, CHAIN_FIELDS, chain_figures),
        "weights": tabulate(WEIGHT_CASES, WEIGHT_FIELDS, weight_figures),
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(reference, indent=1) + "\n")
