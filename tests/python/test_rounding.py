"""Rounding is told from the function's values, and apart from steps that are meant."""

import math
import warnings

import numpy as np
import pytest
from known import BOX, MEANS, SDS, assert_matches, calls_of, gradient, one_point, vectorized

import tercet

pytestmark = pytest.mark.usefixtures("untraced")

F32, F16 = np.float32, np.float16
JD = 2459000.3
DATE = {"t": f"uniform({JD - 2},{JD + 2})"}
OFFSET = {"t": "uniform(-2,2)"}
EPOCHS = 3.5217 * np.arange(20)
TIMES = JD + EPOCHS + 0.1 * np.random.default_rng(1).normal(size=20)
NOISE = np.random.default_rng(2).normal(size=200)


def bell(x, center, sd):
    return -0.5 * ((np.float64(x) - center) / sd) ** 2


def change_point(times):
    levels = (np.arange(200) > 100) + NOISE
    return lambda x: -0.5 * np.sum((levels - (times > x[0])) ** 2)


def judged(function, priors, **options):
    """The reasons that speak of rounding."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tercet.UnreliableWarning)
        result = tercet.sample(function, priors, seed=1, ess=1000, max_calls=50_000, **options)
    return " ".join(reason for reason in result.summary["reasons"] if "rounds" in reason)


COARSE = {
    "date": (lambda x: float(-0.5 * ((F32(x[0]) - F32(JD)) / F32(0.01)) ** 2), DATE, "t"),
    "date, then float64": (lambda x: bell(F32(x[0]), JD, 0.01), DATE, "t"),
    "date with a float64 prior": (
        lambda x: bell(F32(x[0]), JD, 0.1) + bell(x[0], JD, 1),
        DATE,
        "t",
    ),
    "date in a dip": (lambda x: 30 * math.exp(bell(F32(x[0]), JD, 0.1)), DATE, "t"),
    "date, -inf outside": (
        lambda x: bell(F32(x[0]), JD, 0.2) if abs(x[0] - JD) < 0.5 else -math.inf,
        DATE,
        "t",
    ),
    "prior within a step": (
        lambda x: bell(F32(x[0]), JD, 0.01),
        {"t": f"uniform({JD - 0.05},{JD + 0.05})"},
        "t",
    ),
    "among others": (
        lambda x: one_point(x) + bell(F32(x[2]), JD, 0.01),
        BOX | DATE,
        "t",
    ),
    "whole offset": (lambda x: bell(F32(x[0] + 2459000), JD, 0.01), OFFSET, "t"),
    "offset in float32": (lambda x: bell(F32(x[0]) + F32(JD), JD, 0.01), OFFSET, "t"),
    "any offset": (lambda x: bell(F32(x[0] + JD), JD, 0.01), OFFSET, "t"),
    "in seconds": (lambda x: bell(F32(x[0] * 86400), JD * 86400, 864), DATE, "t"),
    "ephemeris": (lambda x: bell(F32(x[0] + EPOCHS), TIMES, 0.1).sum(), DATE, "t"),
    "float16": (lambda x: bell(F16(x[0]), 70, 0.02), {"h": "uniform(60,80)"}, "h"),
    "log prior": (lambda x: bell(F32(x[0]), 1e3, 1e-4), {"p": "loguniform(999.99,1000.01)"}, "p"),
    "value": (lambda x: float(F32(one_point(x) - 2e6)), BOX, "its value"),
    "value less a constant": (lambda x: float(F32(one_point(x) - 2e6)) + 2e6, BOX, "its value"),
    "value, scaled": (lambda x: float(F32(3 * one_point(x) - 2e7)) / 3, BOX, "its value"),
    "value with a float64 prior": (
        lambda x: float(F32(one_point(x) - 2e6)) + bell(x, 0, 3).sum(),
        BOX,
        "its value",
    ),
    "value in float16": (lambda x: float(F16(one_point(x) - 300)), BOX, "its value"),
}


@pytest.mark.parametrize("case", COARSE)
def test_coarse_rounding_is_unreliable(case):
    function, priors, what = COARSE[case]
    assert f"too coarse for {what}:" in judged(function, priors)


@pytest.mark.parametrize(
    "options", [{}, {"frugal": True}, {"sampler": "nested"}, {"sampler": "ensemble"}], ids=str
)
def test_any_plan_sees_it_in_a_vectorized_function(options):
    reasons = judged(lambda x: bell(F32(x[:, 0]), JD, 0.01), DATE, vectorized=True, **options)
    assert "float32 does, which is too coarse for t: it moves in steps of 0.25" in reasons


@pytest.mark.parametrize(
    ("function", "transform"),
    [
        (lambda x: bell(x[0], JD, 0.01), lambda u: F32(JD - 2 + 4 * u)),
        (lambda x: bell(x[0], JD, 0.01), lambda u: np.float64(F32(JD + 2) - 4 * F32(u))),
        (lambda x: bell(F32(x[0]), JD, 0.01), lambda u: JD - 2 + 4 * u),
        (lambda x: bell(x[0], 1, 0.002), lambda u: 10 * np.float64(F16(u)) - 5),
    ],
)
def test_a_prior_transform_may_round_too(function, transform):
    assert "too coarse for t:" in judged(function, transform, names=["t"])


def test_the_default_of_jax_is_seen_behind_float():
    import jax

    with jax.enable_x64(False):
        function = jax.jit(lambda x: -0.5 * ((x[0] - JD) / 0.01) ** 2)
        assert "too coarse for t:" in judged(lambda x: float(function(x)), DATE)


MEANT = {
    "float64 date": (lambda x: bell(x[0], JD, 0.01), DATE),
    "difference in float32": (lambda x: F32(-0.5) * (F32(x[0] - JD) / F32(0.01)) ** 2, DATE),
    "constant": (lambda x: 1e6, DATE),
    "top hat": (lambda x: 0.0 if abs(x[0] - JD) < 0.125 else -1e30, DATE),
    "whole days": (lambda x: bell(math.floor(x[0]), JD, 1), DATE),
    "hundredths of days": (lambda x: bell(round(x[0], 2), JD, 0.1), DATE),
    "floor": (lambda x: bell(math.floor(x[0]), 301, 2), {"n": "uniform(280,320)"}),
    "floor in float32": (lambda x: bell(np.floor(4 * F32(x[0])), 1, 2), OFFSET),
    "year": (lambda x: bell(round(x[0]), 1890, 2), {"year": "uniform(1851,1962)"}),
    "tenths": (lambda x: bell(round(x[0], 1), 0.3, 0.3), OFFSET),
    "quarters": (lambda x: bell(round(4 * x[0]) / 4, 0.3, 0.3), OFFSET),
    "count": (lambda x: -float(np.sum(np.abs(NOISE - x[0]) > 1)), OFFSET),
    "change point": (change_point(np.linspace(-1, 1, 200)), OFFSET),
    "change point in dates": (change_point(JD - 1 + 0.01 * np.arange(200)), DATE),
    "kink": (lambda x: -abs(x[0] - JD) / 0.01, DATE),
}


@pytest.mark.parametrize("case", MEANT)
def test_steps_that_are_meant_or_harmless_pass(case):
    assert judged(*MEANT[case]) == ""


def test_harmless_float32_gets_a_note_for_few_calls():
    seen = []

    def function(point):
        seen.append(1)
        return float(-0.5 * F32(((F32(point) - F32(MEANS)) ** 2 / F32(SDS) ** 2).sum()))

    result = tercet.sample(function, BOX, seed=2)
    assert_matches(result)
    assert any("float32" in note for note in result.summary["notes"])
    plain = tercet.sample(one_point, BOX, seed=2)
    assert not any("float32" in note for note in plain.summary["notes"])
    assert calls_of(result) == len(seen)
    assert result.summary["check_calls"] <= 10


def test_a_right_gradient_is_not_refused_for_hidden_rounding():
    def function(points):
        return vectorized(np.float64(F32(points) + F32(1000)) - 1000)

    options = dict(gradient=gradient, vectorized=True, sampler="nuts", ess=3000, seed=3)
    assert_matches(tercet.sample(function, BOX, **options), log_z=None)
