"""The three planets of HD 164922, however their periods are written. The third is weak."""

import math

import numpy as np
import pytest
from known import ALLOWED_ERRORS
from scipy import special, stats
from test_docs import PUBLIC_DATA

import tercet

FILE = PUBLIC_DATA / "time-series/164922_fixed.txt"
pytestmark = pytest.mark.skipif(not FILE.exists(), reason=f"{FILE.name} is not at hand")
PERIODS = np.array([12.47, 75.7, 1200])

HEADER = """
#include <tercet/numerics.hpp>
TERCET_MODEL(Ordered, m) {
  Column t = m.column("time");
  Column rv_err = m.column("errvel");
  Indices instrument = m.categories("tel");
  auto period = m.ordered("P", 3, LogUniform(2, 5000));
  auto k = m.parameters("K", 3, Uniform(0, 20));
  auto phase = m.parameters("phase", 3, Periodic(0, 2 * pi));
  auto offset = m.parameters("offset", instrument, Normal(0, 10));
  Real jitter = m.parameter("jitter", Uniform(0, 10));
  auto velocity = radial_velocity(m, period, k, 0, 0, phase);
  m.observe(m.column("mnvel"), [&](int i) {
    return Normal(velocity(t[i] - 2456000) + offset[instrument[i]], hypot(rv_err[i], jitter));
  });
}
"""


def unordered(unit):
    return unit[:3]


def rising(unit):
    first = 1 - (1 - unit[0]) ** (1 / 3)
    second = 1 - (1 - first) * (1 - unit[1]) ** (1 / 2)
    return np.array([first, second, second + (1 - second) * unit[2]])


def fit(quantiles, seed, has_wall=False):
    table = np.genfromtxt(FILE, names=True, dtype=None, encoding="ascii")
    t, instrument = table["time"] - 2456000, np.unique(table["tel"], return_inverse=True)[1]

    def transform(unit):
        periods = 2 * 2500 ** quantiles(unit)
        orbits = [periods, 20 * unit[3:6], 2 * np.pi * unit[6:9]]
        return np.concatenate([*orbits, 10 * special.ndtri(unit[9:12]), 10 * unit[12:]])

    def log_likelihood(x):
        if has_wall and not x[0] < x[1] < x[2]:
            return -np.inf
        mean = sum(x[3 + i] * np.cos(2 * np.pi * t / x[i] + x[6 + i]) for i in range(3))
        sd = np.hypot(table["errvel"], x[12])
        log_like = stats.norm.logpdf(table["mnvel"], mean + x[9:12][instrument], sd).sum()
        return log_like + (math.log(6) if has_wall else 0)

    return tercet.sample(log_likelihood, transform, ndim=13, ess=1000, seed=seed)


def assert_finds_all(result):
    assert result.verdict == "ok"
    periods = np.median(np.sort(result.samples[:, :3]), axis=0)
    assert periods == pytest.approx(PERIODS, rel=0.02)


@pytest.fixture(scope="module")
def free():
    return fit(unordered, seed=1)


def test_the_weak_signal_is_found_whatever_its_phase(free):
    assert_finds_all(free)


@pytest.mark.parametrize("order", ["header", "transform", "wall"])
def test_an_order_hides_no_signal(order, free, tmp_path):
    if order == "header":
        (tmp_path / "ordered.hpp").write_text(HEADER)
        result = tercet.sample(tmp_path / "ordered.hpp", data=FILE, ess=1000, seed=2)
    else:
        result = fit(rising if order == "transform" else unordered, 2, has_wall=order == "wall")
    assert_finds_all(result)
    error = math.hypot(result.log_z_err, free.log_z_err)
    assert abs(result.log_z - free.log_z) < ALLOWED_ERRORS * error
