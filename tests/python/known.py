"""Problems with exact answers, and the check of a result against them in its own errors."""

import json
import math
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
EXACT = json.loads((ROOT / "tests/data/exact.json").read_text())
ALLOWED_ERRORS = 4

MEANS = np.array([1.0, -2.0])
SDS = np.array([0.5, 0.1])
BOX = {"x": "uniform(-5,5)", "y": "uniform(-5,5)"}
LOG_Z = math.log(2 * math.pi * SDS.prod() / 100)
MOMENTS = {"x": (1.0, 0.5), "y": (-2.0, 0.1)}


def one_point(point):
    return -0.5 * (((point[0] - 1) / 0.5) ** 2 + ((point[1] + 2) / 0.1) ** 2)


def vectorized(points):
    return -0.5 * (((points - MEANS) / SDS) ** 2).sum(axis=1)


def gradient(points):
    return (MEANS - points) / SDS**2


def assert_matches(result, moments=MOMENTS, log_z=LOG_Z):
    assert result.verdict == "ok", result.summary["reasons"]
    if log_z is not None:
        assert result.log_z_err < 0.02
        assert abs(result.log_z - log_z) <= ALLOWED_ERRORS * result.log_z_err + 1e-6
    for name, (mean, sd) in moments.items():
        figures = result.summary["parameters"][name]
        assert figures["mcse"] < 0.03 * sd
        assert abs(figures["mean"] - mean) <= ALLOWED_ERRORS * figures["mcse"] + 1e-6 * sd
        assert abs(figures["sd"] - sd) <= ALLOWED_ERRORS * figures["mcse_sd"] + 1e-6 * sd


def assert_same_draws(one, other):
    assert list(one.draws) == list(other.draws)
    np.testing.assert_array_equal(one.samples, other.samples)


def calls_of(result):
    return result.summary["likelihood_calls"] + result.summary["check_calls"]
