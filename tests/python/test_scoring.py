"""The arithmetic by which bench/side-by-side scores its runs."""

import math
import sys

import pytest
from known import ROOT

sys.path.append(str(ROOT / "bench/peers"))

from scoring import Run, geometric_mean, median_speed, worst_miss  # noqa: E402
from store import HEAT, Store  # noqa: E402


def run(sampler="peer", seed=1, **figures):
    right = {"seconds": 2, "cpu_seconds": 1, "ess": 1000, "miss": 0.5}
    return Run(sampler, "dense", 500, seed, **right | figures)


@pytest.mark.parametrize(
    ("found", "ess", "miss"),
    [
        ((1.1, 2), 10_000, 0.5),
        ((1.1, 2), 100, 0.1),
        ((1, 1.2), 10_000, 2),
        ((math.nan, 2), 10_000, math.inf),
    ],
)
def test_the_worst_moment_counts_against_its_allowance(found, ess, miss):
    right = {"a": (0, 1), "b": (1, 2)}
    assert worst_miss({"a": (0, 1), "b": found}, right, ess) == pytest.approx(miss)


def test_only_a_right_answer_scores():
    assert (run().speed("ess"), run().speed("ess", "cpu")) == (500, 1000)
    assert run(miss=1.1).speed("ess") == run(ess=99).speed("ess") == run().speed("evidence") == 0
    assert run(log_z_miss=-0.14, log_z_err=0.05).speed("evidence") == 0.5
    assert run(log_z_miss=-0.16, log_z_err=0.5).speed("evidence") == 0
    assert median_speed([run(), run(seconds=4), run(miss=2)], "ess") == 250
    assert geometric_mean([2, 32]) == pytest.approx(8)
    assert geometric_mean([2, 32, 0]) == 0


def test_a_forecast_grows_all_but_the_warm_up():
    assert run(warmup_share=0.25).forecast("ess", 4000) == 0.25 + 4 * 0.75
    assert run(log_z_miss=0.2, log_z_err=0.1).forecast("evidence", 4000) == pytest.approx(4)


def test_the_best_peer_is_the_fastest_that_is_right_in_most_seeds(tmp_path):
    store = Store(tmp_path)
    for stage in (HEAT, "ess"):
        for seed in (1, 2, 3):
            store.keep(stage, run("slow", seed, seconds=8, cpu_seconds=8))
            store.keep(stage, run("steady", seed))
            store.keep(stage, run("lucky", seed, seconds=0.1, miss=0.9 * seed))
            store.keep(stage, Run("late", "dense", 500, seed, "out of time"))
    store.keep("ess", run("tercet", seconds=0.01))
    assert [each.sampler for each in store.ranking("ess", 4000)] == ["steady", "slow"]
    assert [each.sampler for each in store.best_peer("ess", "wall")] == 3 * ["steady"]
