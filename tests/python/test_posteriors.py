"""A quick, seeded part of bench/posteriors."""

import sys

import numpy as np
import pytest
from known import ROOT

sys.path.append(str(ROOT / "bench"))

from posteriors.generator import generated
from posteriors.hard_cases import HARD_CASES
from posteriors.problem import score
from posteriors.real_data import DATA, REAL_CASES
from posteriors.report import LEAST_BASIN, allowed_miss, line_for, outcome_of, scatter_of


def assert_right(problem, seed=1):
    scored = score(problem, seed=seed, device="cpu")
    limit = max(4, allowed_miss([scored]))
    assert outcome_of(scored, limit) == "right", line_for("", scored, limit)
    return scored


def test_generated_posteriors_are_right_within_their_errors():
    problems = {seed: generated(seed, (2, 5))[1] for seed in range(1, 19)}
    scores = [
        score(problem, seed=seed, device="cpu")
        for seed, problem in problems.items()
        if problem.basin >= LEAST_BASIN
    ]
    limit = allowed_miss(scores)
    failures = [each for each in scores if outcome_of(each, limit) != "right"]
    lines = [line_for("", each, limit) for each in failures]
    assert len(failures) <= 1 and all(each.verdict == "unreliable" for each in failures), lines
    for figure in ("mean", "sd", "log_z"):
        assert abs(scatter_of(scores, figure) - 1) < 4 / np.sqrt(2 * len(scores))


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("very-unequal-widths", "point"),
        ("spike-on-slab", "point"),
        ("curved-tail", "vectorized"),
        ("finite-impossible", "point"),
        ("improper", "vectorized"),
        ("fifty-dimensions", "vectorized"),
        ("overflow", "point"),
        ("vague-precision", "header"),
    ],
)
def test_a_hard_case(name, form):
    assert_right(HARD_CASES[name][0](form))


def test_a_narrow_mode_on_the_heavy_tail_of_a_wide_one_keeps_its_weight():
    # Its peak is no normal's, and a fit that starts there slides into the wide mode.
    assert_right(generated(2058)[1], seed=2058)


def test_well_measured_groups_are_centred_and_keep_their_evidence():
    scored = assert_right(HARD_CASES["very-well-measured-groups"][0]("header"))
    assert "log_z" in scored.misses


@pytest.mark.skipif(not (DATA / "posteriordb").is_dir(), reason="the shared data are absent")
@pytest.mark.parametrize("name", ["arma", "diamonds"])
def test_a_model_of_posteriordb(name):
    assert_right(REAL_CASES[name][0]("header"))
