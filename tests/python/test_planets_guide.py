"""Follows the guide on counting planets, and checks it by importance sampling in plain NumPy."""

import math

import numpy as np
import pytest
from known import ALLOWED_ERRORS, ROOT
from scipy import constants, optimize, stats
from test_docs import follow

# In days. The first two are as Fulton et al. (2016) give them.
PERIODS = np.array([1207, 75.7, 12.47])
SUN, EARTH = 1.32712e20, 3.98600e14  # G times their masses.
DRAWS = 10_000


def log_posterior(planets, noise, ranges, eccentric=None):
    """`planets` is [planet, (P, K, phase), draw]. `eccentric` has the first one's e and omega."""
    table = np.genfromtxt("164922_fixed.txt", names=True, dtype=None, encoding="ascii")
    instrument = np.array(["kja".index(name) for name in table["tel"]])
    offsets, jitters = noise[:3], noise[3:]
    total = (stats.norm(0, 10).logpdf(offsets) + stats.uniform(0, 10).logpdf(jitters)).sum(axis=0)
    velocity = offsets[instrument]
    for number, ((period, k, phase), ends) in enumerate(zip(planets, ranges, strict=True)):
        total += stats.loguniform(*ends).logpdf(period) + stats.uniform(0, 20).logpdf(k)
        total += stats.uniform(0, 2 * np.pi).logpdf(phase)
        angle = 2 * np.pi * (table["time"][:, None] - 2456000) / period + phase
        if number == 0 and eccentric is not None:
            e, omega = eccentric
            total += stats.beta(0.867, 3.03).logpdf(e) + stats.uniform(0, 2 * np.pi).logpdf(omega)
            velocity += k * keplerian(angle - omega, e.clip(0, 0.5), omega)
        else:
            velocity += k * np.cos(angle)
    sd = np.hypot(table["errvel"][:, None], jitters[instrument])
    return total + stats.norm.logpdf(table["mnvel"][:, None], velocity, sd).sum(axis=0)


def keplerian(mean, e, omega):
    anomaly = optimize.newton(
        lambda x: x - e * np.sin(x) - mean, mean, lambda x: 1 - e * np.cos(x), tol=1e-7
    )
    true = 2 * np.arctan(np.sqrt((1 + e) / (1 - e)) * np.tan(anomaly / 2))
    return np.cos(true + omega) + e * np.cos(omega)


def weighed(draws, log_density):
    """ln Z of the mode that these draws lie in, its error, and fresh points with their weights."""
    proposal = stats.multivariate_t(draws.mean(axis=1), np.cov(draws), df=8, seed=1)
    points = proposal.rvs(DRAWS).T
    logs = log_density(points) - proposal.logpdf(points.T)
    weights = np.exp(logs - logs.max())
    error = weights.std() / weights.mean() / math.sqrt(DRAWS)
    assert error < 0.03
    return logs.max() + math.log(weights.mean()), error, points, weights / weights.sum()


def check_count(result, count):
    planets = result.samples[:, :-6].reshape(len(result.samples), count, 3)
    planets = np.take_along_axis(planets, np.argsort(-planets[..., :1], axis=1), axis=1)
    is_main = (abs(planets[..., 0] / PERIODS[:count] - 1) < [0.04, 0.005, 0.002][:count]).all(1)
    share = is_main.mean()
    assert share > 0.9
    log_z, error, _, _ = weighed(
        np.hstack([planets.reshape(len(planets), -1), result.samples[:, -6:]])[is_main].T,
        lambda x: log_posterior(x[:-6].reshape(count, 3, DRAWS), x[-6:], [(2, 5000)] * count),
    )
    error = math.hypot(error, result.log_z_err, math.sqrt((1 - share) / 2000))
    whole = log_z + math.log(math.factorial(count) / share)
    assert abs(result.log_z - whole) < ALLOWED_ERRORS * error, count


def check_orbits(result):
    ranges = [(1100, 1300), (75, 76.5), (12.44, 12.49)]
    log_z, error, points, weights = weighed(
        result.samples.T,
        lambda x: log_posterior([x[:3], x[5:8], x[8:11]], x[-6:], ranges, x[3:5]),
    )
    assert abs(result.log_z - log_z) < ALLOWED_ERRORS * math.hypot(error, result.log_z_err)
    values = dict(zip(result.draws, points, strict=False))
    for name in "bcd":
        speed = (2 * np.pi * 0.87 * SUN / (values[f"P_{name}"] * constants.day)) ** (1 / 3)
        roundness = np.sqrt(1 - values.get(f"e_{name}", 0) ** 2)
        values[f"m_{name}"] = values[f"K_{name}"] * roundness / speed * 0.87 * SUN / EARTH
    for name, figures in result.summary["parameters"].items():
        error = math.hypot(figures["mcse"], figures["sd"] * np.linalg.norm(weights))
        assert abs(figures["mean"] - weights @ values[name]) < ALLOWED_ERRORS * error, name


@pytest.mark.filterwarnings("error::tercet.UnreliableWarning")
def test_the_guide_finds_three_planets(tmp_path, monkeypatch):
    names = follow(ROOT / "docs/guides/counting-planets.md", tmp_path, monkeypatch)
    for count, result in names["fits"].items():
        check_count(result, count)
    check_orbits(names["orbits"])
