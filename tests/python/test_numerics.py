"""tercet.numerics against SciPy, plain and traced, and the headers that use the same methods."""

import itertools
import sys

import numpy as np
import pytest
from astropy import units
from graphs import assert_same_function
from known import ROOT
from scipy import linalg, optimize, special, stats
from tercet.numerics import Matern12, Matern32, Matern52, Oscillator

import tercet
from tercet import numerics

sys.path.append(str(ROOT / "bench"))

from posteriors.problem import score
from posteriors.real_data import DATA, REAL_CASES
from posteriors.report import allowed_miss, line_for, outcome_of

RNG = np.random.default_rng(1)
T = np.append(RNG.uniform(0, 10, 28), [3.0, 3.0])
Y = RNG.normal(size=30)
FIXED_TERM = Matern12(0.3, 2)


def matern(nu, sd, length, distance):
    u = np.maximum(np.sqrt(2 * nu) * distance / length, 1e-30)
    return sd**2 * 2 ** (1 - nu) / special.gamma(nu) * u**nu * special.kv(nu, u)


def oscillator(sd, period, quality, distance):
    """By the exponential of its equation of motion."""
    w = 2 * np.pi / period
    motion = np.array([[0, 1], [-(w**2), -w / quality]])
    return sd**2 * linalg.expm(motion * distance[..., None, None])[..., 0, 0]


@pytest.mark.parametrize("quality", [0.01, 0.4999999, 0.5, 0.5000001, 30])
def test_a_gaussian_process_equals_the_dense_normal(quality):
    distance = abs(T[:, None] - T)
    noise = np.linspace(0.1, 0.5, 30)
    covariance = oscillator(1.5, 3, quality, distance) + np.diag(noise**2)
    covariance += sum(matern(nu, 1 / nu, 1 + nu, distance) for nu in (0.5, 1.5, 2.5))
    kernel = Matern12(2, 1.5) + Oscillator(1.5, 3, quality) + Matern32(1 / 1.5, 2.5)
    found = numerics.gp_log_density(kernel + Matern52(0.4, 3.5), T, Y, noise)
    assert found == pytest.approx(stats.multivariate_normal(cov=covariance).logpdf(Y), 1e-11)


def test_a_hidden_markov_model_is_the_sum_over_its_paths():
    initial, transition = [0.2, 0.5, 0.3], RNG.dirichlet(np.ones(3), 3)
    emissions = RNG.normal(-1000, 3, (6, 3))
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    each = np.log(initial)[paths[:, 0]] + np.log(transition)[paths[:, :-1], paths[:, 1:]].sum(1)
    exact = special.logsumexp(each + emissions[range(6), paths].sum(1))
    assert numerics.hmm_log_density(initial, transition, emissions) == pytest.approx(exact, 1e-14)


@pytest.mark.parametrize("e", [0, 0.3, 0.999])
def test_an_orbit_equals_the_root_of_keplers_equation(e):
    mean = 0.4 + 2 * np.pi * T / 3
    anomaly = np.array(
        [optimize.brentq(lambda x, m: x - e * np.sin(x) - m, -2, 30, (m,), 1e-15) for m in mean]
    )
    angle = 2 * np.arctan(np.sqrt((1 + e) / (1 - e)) * np.tan(anomaly / 2))
    np.testing.assert_allclose(numerics.eccentric_anomaly(mean, e), anomaly, 0, 1e-12)
    np.testing.assert_allclose(np.exp(1j * numerics.true_anomaly(mean, e)), np.exp(1j * angle))
    velocity = numerics.radial_velocity(T, 3, 5, e, 1, 0.4)
    np.testing.assert_allclose(velocity, 5 * (np.cos(angle + 1) + e * np.cos(1)), 0, 1e-10)


def process(x):
    kernel = FIXED_TERM + Matern32(x[0], np.exp(x[1])) + Matern52(1, 2 + x[0])
    kernel += Oscillator(1, 3 + x[1], 0.5 * np.exp(2 * x[2]))
    return numerics.gp_log_density(kernel, T, Y - x[3], np.hypot(0.2, x[3] * T))


def switching(x):
    stay = special.expit(x[:2])
    transition = [[stay[0], 1 - stay[0]], [1 - stay[1], stay[1]]]
    emissions = stats.norm.logpdf(Y[:, None], x[2:], 0.3)
    return tercet.numerics.hmm_log_density([1, 0], transition, emissions)


def orbit(x):
    e = 0.45 * (1 + x[0])
    velocity = numerics.radial_velocity(T, 4 + x[1], x[2], e, 3 * x[3], x[1])
    velocity += numerics.true_anomaly(T * x[1], e) + numerics.eccentric_anomaly(0, e)
    return np.sum(velocity * Y)


@pytest.mark.parametrize("function", [process, switching, orbit])
def test_the_graph_has_the_same_values_and_their_gradients(function):
    assert_same_function(function, 4)


def test_leading_axes_are_broadcast():
    sds, means = np.array([1.0, 2, 3]), np.array([[0.0], [1], [2]])
    together = numerics.gp_log_density(Matern32(sds, 2), T, Y - means, 1 + means)
    for found, sd, (mean,) in zip(together, sds, means, strict=True):
        assert found == numerics.gp_log_density(Matern32(sd, 2), T, Y - mean, 1 + mean)
    emissions = RNG.normal(size=(4, 5, 2))
    together = numerics.hmm_log_density([0.5, 0.5], np.eye(2), emissions)
    np.testing.assert_allclose(together, np.logaddexp(*emissions.sum(1).T) - np.log(2))
    assert numerics.gp_log_density(FIXED_TERM, [], [], 1) == 0
    assert numerics.eccentric_anomaly([], 0.5).shape == (0,)


def test_a_vectorized_likelihood_is_traced_and_finds_the_exact_mean():
    def log_likelihood(x):
        return numerics.gp_log_density(FIXED_TERM, T, Y - x[:, :1], 1)

    result = tercet.sample(log_likelihood, {"mean": "normal(0,1)"}, vectorized=True, seed=1)
    weights = np.linalg.solve(matern(0.5, 0.3, 2, abs(T[:, None] - T)) + np.eye(30), np.ones(30))
    found = result.summary["parameters"]["mean"]
    assert result.summary["engine"] == "traced"
    assert abs(found["mean"] - weights @ Y / (1 + weights.sum())) < 4 * found["mcse"]


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (numerics.gp_log_density, (FIXED_TERM, T, Y[1:], 1), "x has 30 points"),
        (numerics.gp_log_density, (FIXED_TERM, T, Y, T[1:]), "x has 30 points"),
        (numerics.gp_log_density, (FIXED_TERM, T * np.nan, Y, 1), "finite"),
        (numerics.gp_log_density, (T, FIXED_TERM, Y, 1), "a kernel first"),
        (numerics.gp_log_density, (sum([Matern52(1, 1)] * 11, FIXED_TERM), T, Y, 1), "32 states"),
        (numerics.hmm_log_density, ([1, 0], np.eye(2), np.ones((2, 5))), "needs the shapes"),
        (numerics.hmm_log_density, ([1, 0], np.eye(2), np.ones(2)), "needs the shapes"),
        (numerics.hmm_log_density, ([1, 0], [[0.9, 0.3], [0.1, 0.7]], np.eye(2)), "each row"),
        (numerics.eccentric_anomaly, (1j, 0.5), "real numbers"),
        (numerics.eccentric_anomaly, (np.ma.masked_less(Y, 0), 0.5), "masked"),
        (numerics.true_anomaly, (90 * units.deg, 0.5), "ignore the unit deg"),
    ],
)
def test_bad_arguments_are_named(function, arguments, words):
    with pytest.raises(tercet.InputError, match=words):
        function(*arguments)


@pytest.mark.skipif(not (DATA / "posteriordb").is_dir(), reason="the shared data are absent")
@pytest.mark.parametrize("name", ["hudson_lynx_hare", "hmm_example"])
def test_a_short_header_matches_posteriordb(name):
    problem = REAL_CASES[name][0]("header")
    assert len(problem.arguments["model"].read_text().splitlines()) < 20
    scored = score(problem, seed=1, device="cpu")
    limit = max(4, allowed_miss([scored]))
    assert outcome_of(scored, limit) == "right", line_for("", scored, limit)


@pytest.mark.filterwarnings("ignore::tercet.UnreliableWarning")
def test_the_process_of_gp_poisson_is_the_factor_times_its_normals():
    """bench/posteriors holds it to posteriordb, which takes too long for here."""
    x = np.arange(5.0)
    data = {"x": x, "k": [4, 3, 0, 2, 7]}
    options = {"sampler": "nuts", "chains": 2, "warmup": 100, "draws": 50, "seed": 1}
    draws = tercet.sample(ROOT / "examples/numerics/gp_poisson.hpp", data=data, **options).draws
    rho, alpha = (draws[name].reshape(-1, 1, 1) for name in ("rho", "alpha"))
    z, f = (np.column_stack([draws[f"{v}[{i}]"].ravel() for i in range(1, 6)]) for v in "zf")
    covariance = alpha**2 * np.exp(-0.5 * ((x[:, None] - x) / rho) ** 2) + 1e-10 * np.eye(5)
    np.testing.assert_allclose(f, (np.linalg.cholesky(covariance) @ z[..., None])[..., 0], 0, 1e-8)
