"""The settings that each peer runs with: those that won, or came close, in short trials.

The lengths aim at an ESS of 20,000 on the three small models, and at 15 s on `logistic` and 25 s on
`correlated_normal`, on two recent x86-64 cores. One chain a core spends the least on warm-up.

Left out, as clearly slower:
- the diagonal metric on `kidiq` and `logistic`, and nutpie's on `garch`;
- nutpie's low-rank metric on `eight_schools` and `correlated_normal`;
- NumPyro's vectorised chains on all but `eight_schools`.
Left out untried: the dense metric on `correlated_normal`. A chain would need thousands of warm-up
draws to estimate 500 x 500 covariances, and that is more than the whole run.
"""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Setting:
    metric: str
    warmup: int
    draws: int
    chains_per_core: int = 1
    extra: dict[str, Any] = field(default_factory=dict)  # Passed to the peer as it is.

    def describe(self, cores: int) -> str:
        length = f"{cores * self.chains_per_core} x ({self.warmup:,} + {self.draws:,})"
        return ", ".join([self.metric, length, *(f"{k}={v}" for k, v in self.extra.items())])


BUGS_DRAWS = {"lm_c": 10_000, "lm_l": 2000, "lm_ni": 30_000}

# On `correlated_normal` the tree depth is held to 7. Otherwise the first warm-up draws take 1,023
# steps each, and a third or more of the run.
SETTINGS: dict[str, dict[str, list[Setting]]] = {
    "cmdstan": {
        "lcdm": [Setting("dense", 500, 20_000)],
        "wcdm": [Setting("diagonal", 500, 40_000), Setting("dense", 500, 40_000)],
        "lm_c": [Setting("diagonal", 300, 20_000)],
        "lm_l": [Setting("diagonal", 300, 10_000)],
        "lm_ni": [Setting("dense", 1000, 1500), Setting("diagonal", 500, 1500)],
        "eight_schools": [Setting("diagonal", 500, 18_000), Setting("dense", 1000, 18_000)],
        "kidiq": [Setting("dense", 1000, 11_000)],
        "garch": [Setting("dense", 1000, 19_000), Setting("diagonal", 500, 20_000)],
        "logistic": [Setting("dense", 1000, 22_000)],
        "correlated_normal": [
            Setting("diagonal", 300, 3000, extra={"max_treedepth": 7, "adapt_init_phase": 25})
        ],
    },
    "nutpie": {
        "lcdm": [Setting("low-rank", 400, 20_000)],
        "wcdm": [Setting("diagonal", 400, 40_000), Setting("low-rank", 400, 40_000)],
        "eight_schools": [Setting("diagonal", 500, 18_000)],
        "kidiq": [Setting("low-rank", 400, 7000)],
        "garch": [
            Setting("low-rank", 500, 19_000, extra={"mass_matrix_eigval_cutoff": 1.2}),
            Setting("low-rank", 500, 23_000),
        ],
        "logistic": [Setting("low-rank", 500, 19_000)],
        "correlated_normal": [Setting("diagonal", 300, 3000, extra={"maxdepth": 7})],
    },
    "numpyro": {
        "lcdm": [Setting("dense", 500, 20_000), Setting("dense", 150, 1000, chains_per_core=32)],
        "wcdm": [Setting("diagonal", 500, 40_000), Setting("dense", 500, 40_000)],
        "eight_schools": [
            Setting("diagonal", 150, 600, chains_per_core=32),
            Setting("diagonal", 500, 18_000),
        ],
        "kidiq": [Setting("dense", 500, 10_000)],
        "garch": [Setting("dense", 500, 18_000), Setting("diagonal", 500, 20_000)],
        "logistic": [Setting("dense", 1000, 33_000)],
        "correlated_normal": [Setting("diagonal", 300, 5500, extra={"max_tree_depth": 7})],
    },
    "jags": {name: [Setting("glm module", 200, draws)] for name, draws in BUGS_DRAWS.items()},
    "nimble": {name: [Setting("its own choice", 500, draws)] for name, draws in BUGS_DRAWS.items()},
}
# The same algorithm on the same compiler, so it takes NumPyro's first choices.
SETTINGS["blackjax"] = {
    name: [replace(first, extra={"max_num_doublings": 7} if first.extra else {})]
    for name, (first, *_) in SETTINGS["numpyro"].items()
}
