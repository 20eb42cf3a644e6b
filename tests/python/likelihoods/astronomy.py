"""Planets, stars and galaxies."""

import numpy as np
from scipy import stats
from scipy.integrate import quad
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from .case import Case
from .helpers import ball, gaussian_loglike, solve_kepler


class KeplerianOrbit:
    def __init__(self, period, t_peri, ecc, omega, K):
        self.period = period
        self.t_peri = t_peri
        self.ecc = ecc
        self.omega = omega
        self.K = K

    @property
    def mean_motion(self):
        return 2 * np.pi / self.period

    def true_anomaly(self, t):
        M = np.mod(self.mean_motion * (t - self.t_peri), 2 * np.pi)
        E = solve_kepler(M, self.ecc)
        return 2 * np.arctan2(
            np.sqrt(1 + self.ecc) * np.sin(E / 2), np.sqrt(1 - self.ecc) * np.cos(E / 2)
        )

    def velocity(self, t):
        nu = self.true_anomaly(t)
        return self.K * (np.cos(nu + self.omega) + self.ecc * np.cos(self.omega))


def rv_log_prior(theta):
    P, tp, e, omega, K, gamma, jitter = theta
    if not (16 < P < 19 and 50 < tp < 62):
        return -np.inf
    if e < 0 or e >= 0.9:
        return -np.inf
    if 0 < omega < np.pi and 1 < K < 200 and abs(gamma) < 50 and 0 < jitter < 20:
        return -np.log(K) - np.log(1 + jitter)
    return -np.inf


def rv_log_likelihood(theta, t, rv, rv_err):
    *elements, gamma, jitter = theta
    model = KeplerianOrbit(*elements).velocity(t) + gamma
    return gaussian_loglike(rv - model, rv_err, jitter=jitter)


def rv_log_probability(theta, t, rv, rv_err):
    lp = rv_log_prior(theta)
    if not np.isfinite(lp):
        return -np.inf
    return lp + rv_log_likelihood(theta, t, rv, rv_err)


def radial_velocity():
    rng = np.random.default_rng(101)
    truth = np.array([17.3, 56.0, 0.35, 1.2, 42.0, -6.0, 3.0])
    t = np.sort(rng.uniform(0, 120, 70))
    rv_err = rng.uniform(1.5, 3.0, t.size)
    rv = KeplerianOrbit(*truth[:5]).velocity(t) + rng.normal(truth[5], np.hypot(rv_err, truth[6]))
    start = ball(rng, truth, 1e-2)
    return Case(rv_log_probability, {"start": start, "args": (t, rv, rv_err)}, truth)


def trapezoid_transit(t, t0, depth, duration, ingress):
    dt = np.abs(t - t0)
    flux = np.ones_like(t)
    full = dt <= duration / 2 - ingress
    partial = ~full & (dt < duration / 2)
    flux[full] -= depth
    flux[partial] = 1 - depth * (duration / 2 - dt[partial]) / ingress
    return flux


def transit():
    rng = np.random.default_rng(102)
    truth = np.array([0.004, 0.011, 0.12, 0.15, 1.0002])
    time = np.linspace(-0.15, 0.15, 300)
    flux_err = 6e-4
    flux = truth[4] * trapezoid_transit(time, *truth[:3], truth[2] * truth[3])
    flux += rng.normal(0, flux_err, time.size)

    def loglike(x):
        t0, depth, T14, ingress_frac, f0 = x
        model = f0 * trapezoid_transit(time, t0, depth, T14, ingress_frac * T14)
        return stats.norm.logpdf(flux, loc=model, scale=flux_err).sum()

    def prior_transform(u):
        x = np.array(u)
        x[0] = 0.06 * u[0] - 0.03
        x[1] = 10 ** (-3 + 1.5 * u[1])
        x[2] = 0.06 + 0.14 * u[2]
        x[3] = 0.02 + 0.48 * u[3]
        x[4] = stats.norm.ppf(u[4], loc=1.0, scale=1e-3)
        return x

    return Case(loglike, {"prior_transform": prior_transform, "ndim": 5}, truth)


def matern32(t, amp, ell):
    r = np.sqrt(3) * np.abs(t[:, None] - t[None, :]) / ell
    return amp**2 * (1 + r) * np.exp(-r)


def gp_lnlike(p, t, mag, mag_err):
    mean = p[0]
    amp, ell = np.exp(p[1:])
    K = matern32(t, amp, ell)
    K[np.diag_indices_from(K)] += mag_err**2
    try:
        factor = cho_factor(K, lower=True)
    except LinAlgError:
        return -np.inf
    r = mag - mean
    logdet = 2 * np.sum(np.log(np.diag(factor[0])))
    return -0.5 * (r @ cho_solve(factor, r) + logdet + len(t) * np.log(2 * np.pi))


def quasar_variability():
    rng = np.random.default_rng(103)
    truth = np.array([19.2, np.log(0.2), np.log(60.0)])
    t = np.sort(rng.uniform(0, 900, 45))
    mag_err = rng.uniform(0.02, 0.04, t.size)
    cov = matern32(t, *np.exp(truth[1:])) + np.diag(mag_err**2)
    mag = truth[0] + np.linalg.cholesky(cov) @ rng.standard_normal(t.size)
    priors = {"mean": "normal(19,1)", "ln_amp": "uniform(-4,1)", "ln_ell": "uniform(2,6.5)"}
    return Case(gp_lnlike, {"priors": priors, "args": (t, mag, mag_err)}, truth)


def schechter(logL, log_phi, log_Lstar, alpha):
    x = 10.0 ** (logL - log_Lstar)
    return np.log(10) * 10.0**log_phi * x ** (alpha + 1) * np.exp(-x)


def luminosity_function():
    rng = np.random.default_rng(104)
    truth = np.array([-2.3, 10.3, -1.2])
    volume, faint, bright = 2.0e4, 8.8, 12.0
    grid = np.linspace(faint, bright, 4000)
    cumulative = np.cumsum(schechter(grid, *truth)) * (grid[1] - grid[0])
    n = rng.poisson(volume * cumulative[-1])
    logL = np.interp(rng.random(n), cumulative / cumulative[-1], grid)

    def lnL(params):
        # Unbinned Poisson process
        density, _ = quad(schechter, faint, bright, args=tuple(params))
        return np.sum(np.log(volume * schechter(logL, *params))) - volume * density

    priors = {
        "log_phi": "uniform(-4,-1)",
        "log_Lstar": "uniform(9.5,11.5)",
        "alpha": "uniform(-2,0)",
    }
    return Case(lnL, {"priors": priors}, truth)


def tully_fisher_lnprob(theta, logv, M, M_err, pivot=2.2, outlier_width=2.0):
    slope, zero_point, ln_scatter, f_out = theta
    lower = np.array([-15.0, -25.0, -5.0, 0.0])
    upper = np.array([0.0, -15.0, 0.0, 0.5])
    if np.any(theta <= lower) or np.any(theta >= upper):
        return -np.inf
    lnprior = -1.5 * np.log1p(slope**2)

    resid = M - (zero_point + slope * (logv - pivot))
    var_in = M_err**2 + np.exp(2 * ln_scatter)
    var_out = var_in + outlier_width**2
    ln_in = np.log(1 - f_out) - 0.5 * (resid**2 / var_in + np.log(2 * np.pi * var_in))
    ln_out = np.log(f_out) - 0.5 * (resid**2 / var_out + np.log(2 * np.pi * var_out))
    return lnprior + np.sum(np.logaddexp(ln_in, ln_out))


def tully_fisher():
    rng = np.random.default_rng(105)
    truth = np.array([-7.8, -20.9, np.log(0.25), 0.12])
    logv = rng.normal(2.2, 0.17, 160)
    M_err = rng.uniform(0.05, 0.15, logv.size)
    var = M_err**2 + np.exp(2 * truth[2]) + 2.5**2 * (rng.random(logv.size) < truth[3])
    M = rng.normal(truth[1] + truth[0] * (logv - 2.2), np.sqrt(var))
    arguments = {
        "start": ball(rng, truth, 1e-2),
        "args": (logv, M, M_err),
        "kwargs": {"outlier_width": 2.5},
    }
    return Case(tully_fisher_lnprob, arguments, truth)


MAKERS = [radial_velocity, transit, quasar_variability, luminosity_function, tully_fisher]
