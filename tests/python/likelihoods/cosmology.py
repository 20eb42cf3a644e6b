"""Distances, growth and clustering."""

import astropy.units as u
import numpy as np
from astropy.cosmology import FlatLambdaCDM, FlatwCDM, LambdaCDM
from scipy import integrate, interpolate, stats

from . import helpers
from .case import Case
from .helpers import C_KMS


def sn_log_likelihood(theta, sn):
    H0, Om0, alpha, beta, sigma_int = theta
    cosmo = FlatLambdaCDM(H0=H0, Om0=Om0)
    mu_obs = sn["mB"] + 19.3 + alpha * sn["x1"] - beta * sn["c"]
    delta = mu_obs - cosmo.distmod(sn["z"]).value
    sigma2 = sn["mB_err"] ** 2 + sigma_int**2
    return -0.5 * np.sum(delta**2 / sigma2 + np.log(sigma2))


def supernovae():
    rng = np.random.default_rng(201)
    truth = np.array([70.0, 0.3, 0.14, 3.1, 0.11])
    n = 180
    sn = np.zeros(n, dtype=[(name, float) for name in ("z", "mB", "mB_err", "x1", "c")])
    sn["z"] = np.sort(10 ** rng.uniform(-1.7, 0.1, n))
    sn["x1"] = rng.normal(0, 1, n)
    sn["c"] = rng.normal(0, 0.08, n)
    sn["mB_err"] = 0.04 + 0.08 * sn["z"]
    mu = FlatLambdaCDM(H0=truth[0], Om0=truth[1]).distmod(sn["z"]).value
    mean = mu - 19.3 - truth[2] * sn["x1"] + truth[3] * sn["c"]
    sn["mB"] = rng.normal(mean, np.hypot(sn["mB_err"], truth[4]))
    priors = {
        "H0": "uniform(50,90)",
        "Om0": "uniform(0.05,0.7)",
        "alpha": "normal(0,0.5)",
        "beta": "uniform(1,5)",
        "sigma_int": "halfnormal(0.3)",
    }
    return Case(sn_log_likelihood, {"priors": priors, "args": (sn,)}, truth)


class BAOLikelihood:
    """D_M / r_d and D_H / r_d, with their covariance."""

    r_drag = 147.1  # Mpc

    def __init__(self, z, data, cov):
        self.z = z
        self.data = data
        self.inv_cov = np.linalg.inv(cov)

    @classmethod
    def theory(cls, z, h, Om, w):
        cosmo = FlatwCDM(H0=100 * h * u.km / u.s / u.Mpc, Om0=Om, w0=w)
        DM = cosmo.comoving_transverse_distance(z).to(u.Mpc).value
        DH = C_KMS / cosmo.H(z).value
        return np.concatenate([DM, DH]) / cls.r_drag

    def __call__(self, theta):
        diff = self.data - self.theory(self.z, *theta)
        return -0.5 * np.dot(diff, np.dot(self.inv_cov, diff))


def baryon_oscillations():
    rng = np.random.default_rng(202)
    truth = np.array([0.68, 0.31, -0.95])
    z = np.linspace(0.2, 2.4, 12)
    mean = BAOLikelihood.theory(z, *truth)
    sigma = mean * np.repeat([0.01, 0.015], z.size)
    cov = np.kron([[1, -0.4], [-0.4, 1]], np.eye(z.size)) * np.outer(sigma, sigma)
    data = mean + np.linalg.cholesky(cov) @ rng.standard_normal(mean.size)

    def ptform(cube):
        lo = np.array([0.5, 0.1, -2.0])
        hi = np.array([0.9, 0.6, -0.4])
        return lo + (hi - lo) * cube

    return Case(BAOLikelihood(z, data, cov), {"prior_transform": ptform, "ndim": 3}, truth)


def lens_distances(cosmo, z_lens, z_source):
    Dd = cosmo.angular_diameter_distance(z_lens)
    Ds = cosmo.angular_diameter_distance(z_source)
    Dds = cosmo.angular_diameter_distance(z_lens, z_source)
    Ddt = (1 + z_lens) * Dd * Ds / Dds
    return Ddt.value, Dd.value


def time_delay_lenses():
    rng = np.random.default_rng(203)
    truth = np.array([72.0, 0.3, 0.7])
    z_lens = rng.uniform(0.2, 1.1, 40)
    z_source = z_lens + rng.uniform(0.5, 2.0, 40)
    Ddt_true, Dd_true = lens_distances(LambdaCDM(*truth), z_lens, z_source)
    Ddt_obs = Ddt_true * rng.lognormal(0, 0.03, 40)
    Dd_err = 0.05 * Dd_true
    Dd_obs = rng.normal(Dd_true, Dd_err)

    def log_likelihood(theta):
        H0, Om, OL = theta
        if abs(1 - Om - OL) > 0.5:
            return -np.inf
        Ddt, Dd = lens_distances(LambdaCDM(H0=H0, Om0=Om, Ode0=OL), z_lens, z_source)
        logl = np.sum(stats.lognorm.logpdf(Ddt_obs, s=0.03, scale=Ddt))
        logl -= 0.5 * helpers.chi_square(Dd_obs, Dd, Dd_err)
        return logl

    priors = {"H0": "uniform(50,100)", "Om": "uniform(0.1,0.6)", "OL": "uniform(0.2,1.1)"}
    return Case(log_likelihood, {"priors": priors}, truth)


def E(z, Om):
    return np.sqrt(Om * (1 + z) ** 3 + 1 - Om)


def fsigma8(z, Om, sigma8, gamma):
    def f(zp):
        return (Om * (1 + zp) ** 3 / E(zp, Om) ** 2) ** gamma

    lnD = -integrate.quad(lambda zp: f(zp) / (1 + zp), 0, z)[0]
    return f(z) * sigma8 * np.exp(lnD)


def growth_lnlike(pars, rsd, chronometers):
    H0, Om, sigma8, gamma = pars
    chi2 = sum(((obs - fsigma8(z, Om, sigma8, gamma)) / err) ** 2 for z, obs, err in rsd)
    for z, H, err in chronometers:
        chi2 += (H - H0 * E(z, Om)) ** 2 / err**2
    return -chi2 / 2


def growth_rate():
    rng = np.random.default_rng(204)
    truth = np.array([68.0, 0.3, 0.81, 0.55])
    rsd = [
        (z, rng.normal(fsigma8(z, *truth[1:]), 0.015), 0.015) for z in np.linspace(0.05, 1.6, 20)
    ]
    z = np.linspace(0.1, 1.9, 25)
    H = truth[0] * E(z, truth[1])
    chronometers = np.column_stack([z, rng.normal(H, 0.04 * H), 0.04 * H])
    priors = {
        "H0": "uniform(50,90)",
        "Om": stats.beta(3, 6),
        "sigma8": "uniform(0.4,1.3)",
        "gamma": "uniform(0.1,1.2)",
    }
    return Case(growth_lnlike, {"priors": priors, "args": (rsd, chronometers)}, truth)


def power_spectrum_template():
    rng = np.random.default_rng(205)
    truth = np.array([1.015, 2.0, 6.0, 900.0])
    k_table = np.linspace(0.005, 0.4, 250)
    smooth_table = 2.5e4 * (k_table / 0.02) / (1 + 0.6 * (k_table / 0.02) ** 1.25) ** 2
    wiggle_table = 0.09 * np.sin(105 * k_table) * np.exp(-((k_table / 0.22) ** 1.4))
    P_smooth = interpolate.interp1d(k_table, smooth_table, kind="cubic")
    wiggles = interpolate.CubicSpline(k_table, wiggle_table)
    k = np.arange(0.02, 0.3, 0.005)
    n_modes = 4e9 * k**2 * 0.005 / (2 * np.pi**2)

    def model(alpha, bias, Sigma_nl, shot):
        damping = np.exp(-0.5 * (k * Sigma_nl) ** 2)
        return bias**2 * P_smooth(k / alpha) * (1 + wiggles(k / alpha) * damping) + shot

    P_obs = model(*truth) * (1 + np.sqrt(2 / n_modes) * rng.standard_normal(k.size))

    def loglike(theta):
        P = model(*theta)
        cov = np.diag(2 * P**2 / n_modes)
        d = P_obs - P
        _, logdet = np.linalg.slogdet(cov)
        return -0.5 * (d.T @ np.linalg.solve(cov, d) + logdet)

    priors = {
        "alpha": "uniform(0.85,1.15)",
        "bias": "uniform(1,3)",
        "Sigma_nl": "uniform(0,15)",
        "shot": "uniform(0,3000)",
    }
    return Case(loglike, {"priors": priors}, truth)


MAKERS = [supernovae, baryon_oscillations, time_delay_lenses, growth_rate, power_spectrum_template]
