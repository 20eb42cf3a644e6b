"""Geophysics, hydrology and engineering."""

import cmath
import math
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.constants import mu_0
from scipy.special import exp1

from .case import Case
from .helpers import ball, chi_square

Pick = namedtuple("Pick", "station phase time error")


def travel_time(source, station, phase, vp):
    velocity = vp if phase == "P" else vp / 1.73
    return np.linalg.norm(source - station) / velocity


def earthquake_location():
    rng = np.random.default_rng(601)
    truth = np.array([3.0, -5.0, 9.0, 1.5, 5.9])
    stations = {f"ST{i:02d}": np.append(rng.uniform(-35, 35, 2), 0.0) for i in range(14)}
    picks = []
    for code, position in stations.items():
        for phase, error in (("P", 0.05), ("S", 0.1)):
            time = truth[3] + travel_time(truth[:3], position, phase, truth[4])
            picks.append(Pick(code, phase, time + error * rng.standard_t(4), error))
    noise = stats.t(df=4)

    def log_likelihood(m):
        hypocentre, origin_time, vp = m[:3], m[3], m[4]
        residuals = np.array(
            [
                (p.time - origin_time - travel_time(hypocentre, stations[p.station], p.phase, vp))
                / p.error
                for p in picks
            ]
        )
        return noise.logpdf(residuals).sum()

    priors = {
        "x": "uniform(-30,30)",
        "y": "uniform(-30,30)",
        "depth": "uniform(0,30)",
        "origin_time": "uniform(-3,5)",
        "vp": stats.truncnorm(-3, 3, loc=6.0, scale=0.4),
    }
    return Case(log_likelihood, {"priors": priors}, truth)


def mt_forward(resistivities, thicknesses, frequencies):
    """Apparent resistivity and phase over a layered half-space."""
    rho_a = np.zeros(len(frequencies))
    phase = np.zeros(len(frequencies))
    for i, f in enumerate(frequencies):
        w = 2 * math.pi * f
        Z = cmath.sqrt(1j * w * mu_0 * resistivities[-1])
        for j in reversed(range(len(thicknesses))):
            k = cmath.sqrt(1j * w * mu_0 / resistivities[j])
            Z0 = k * resistivities[j]
            r = (Z0 - Z) / (Z0 + Z) * cmath.exp(-2 * k * thicknesses[j])
            Z = Z0 * (1 - r) / (1 + r)
        rho_a[i] = abs(Z) ** 2 / (w * mu_0)
        phase[i] = math.degrees(cmath.phase(Z))
    return rho_a, phase


def magnetotellurics():
    rng = np.random.default_rng(602)
    truth = np.log10([200.0, 15.0, 600.0, 500.0, 1500.0])
    freqs = np.logspace(-2.5, 3, 28)
    rho_obs, phase_obs = mt_forward(10 ** truth[:3], 10 ** truth[3:], freqs)
    rho_obs *= 10 ** rng.normal(0, 0.02, freqs.size)
    phase_obs += rng.normal(0, 1.3, freqs.size)

    def loglike(m):
        rho, h = np.split(10**m, [3])
        rho_a, phase = mt_forward(rho, h, freqs)
        misfit = chi_square(np.log10(rho_obs), np.log10(rho_a), 0.02)
        misfit += chi_square(phase_obs, phase, 1.3)
        return -0.5 * misfit

    priors = {
        "log_rho1": "uniform(1.5,3.5)",
        "log_rho2": "uniform(0,2)",
        "log_rho3": "uniform(1.5,4)",
        "log_h1": "uniform(2,3.3)",
        "log_h2": "uniform(2.3,3.8)",
    }
    return Case(loglike, {"priors": priors}, truth)


def theis(t, T, S, r=40.0, Q=0.012, t_stop=2.0e4):
    """Drawdown in metres; the pump stops at t_stop and the well recovers."""
    s = exp1(r**2 * S / (4 * T * t))
    after = t > t_stop
    s[after] -= exp1(r**2 * S / (4 * T * (t[after] - t_stop)))
    return Q / (4 * np.pi * T) * s


def pumping_loglike(theta, t, drawdown):
    T, S, sigma, phi = theta
    e = drawdown - theis(t, T, S)
    # AR(1) errors
    innovations = np.r_[e[0] * np.sqrt(1 - phi**2), e[1:] - phi * e[:-1]]
    return (
        -e.size / 2 * np.log(2 * np.pi * sigma**2)
        + 0.5 * np.log(1 - phi**2)
        - np.square(innovations).sum() / (2 * sigma**2)
    )


def pumping_test():
    rng = np.random.default_rng(603)
    truth = np.array([2.5e-3, 3e-4, 0.015, 0.55])
    t = np.arange(1, 121) * 300.0
    e = rng.normal(0, truth[2], t.size)
    e[0] /= np.sqrt(1 - truth[3] ** 2)
    for i in range(1, t.size):
        e[i] += truth[3] * e[i - 1]
    priors = {
        "T": "loguniform(0.0001,0.1)",
        "S": "loguniform(0.00001,0.01)",
        "sigma": "halfnormal(0.1)",
        "phi": "uniform(-0.95,0.95)",
    }
    arguments = {"priors": priors, "args": (t, theis(t, *truth[:2]) + e)}
    return Case(pumping_loglike, arguments, truth)


@dataclass
class ShearFrame:
    masses: np.ndarray
    nominal_stiffness: float = 4.0e7

    def stiffness_matrix(self, factors):
        k = self.nominal_stiffness * np.asarray(factors)
        K = np.zeros((len(k), len(k)))
        K[0, 0] = k[0]
        for i in range(1, len(k)):
            K[i - 1 : i + 1, i - 1 : i + 1] += k[i] * np.array([[1, -1], [-1, 1]])
        return K

    def modes(self, factors):
        scale = np.diag(self.masses**-0.5)
        eigenvalues, vectors = np.linalg.eigh(scale @ self.stiffness_matrix(factors) @ scale)
        shapes = scale @ vectors
        return np.sqrt(eigenvalues) / (2 * np.pi), shapes / shapes[-1]


def frame_log_posterior(theta, frame, frequencies, first_mode):
    factors, cv = theta[:3], theta[3]
    if np.any(factors < 0.2) or np.any(factors > 2.0) or not 1e-4 < cv < 0.2:
        return -np.inf
    log_prior = -0.5 * np.sum((np.log(factors) / 0.3) ** 2) - np.log(theta).sum()
    f, shapes = frame.modes(factors)
    log_like = stats.norm(f, cv * f).logpdf(frequencies).sum()
    log_like -= 0.5 * chi_square(first_mode, shapes[:-1, 0], 0.02)
    return log_prior + log_like


def shear_frame():
    rng = np.random.default_rng(604)
    truth = np.array([0.72, 1.05, 0.93, 0.015])
    frame = ShearFrame(masses=np.array([3.0e4, 2.8e4, 2.2e4]))
    f, shapes = frame.modes(truth[:3])
    frequencies = rng.normal(f, truth[3] * f, (20, 3))
    first_mode = rng.normal(shapes[:-1, 0], 0.02, (20, 2))
    start = ball(rng, truth, 0.01 * truth)
    arguments = {"start": start, "args": (frame, frequencies, first_mode)}
    return Case(frame_log_posterior, arguments, truth)


def gev_loglik(theta, years, peaks):
    mu0, trend, sigma, xi = theta
    if sigma <= 0:
        return -math.inf
    ll = -len(peaks) * math.log(sigma)
    for i in range(len(peaks)):
        z = (peaks[i] - mu0 - trend * (years[i] - 1980) / 10) / sigma
        if abs(xi) < 1e-6:  # Gumbel limit
            ll -= z + math.exp(-z)
            continue
        s = 1 + xi * z
        if s <= 0:
            return -math.inf
        ll -= (1 + 1 / xi) * math.log(s) + s ** (-1 / xi)
    return ll


def flood_frequency():
    rng = np.random.default_rng(605)
    truth = np.array([420.0, 9.0, 110.0, 0.12])
    years = np.arange(1930, 2025)
    reduced = (rng.exponential(size=years.size) ** -truth[3] - 1) / truth[3]
    peaks = truth[0] + truth[1] * (years - 1980) / 10 + truth[2] * reduced
    priors = {
        "mu0": "uniform(200,700)",
        "trend": "normal(0,20)",
        "sigma": "loguniform(40,400)",
        "xi": stats.beta(9, 6, loc=-0.5),
    }
    return Case(gev_loglik, {"priors": priors, "args": (years, peaks)}, truth)


MAKERS = [earthquake_location, magnetotellurics, pumping_test, shear_frame, flood_frequency]
