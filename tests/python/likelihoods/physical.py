"""Spectroscopy, particle physics and chemistry."""

import math

import numpy as np
import scipy.special as sp
import scipy.stats

from .case import Case
from .helpers import C_KMS, ball, in_bounds, poisson_loglike

MG_II = [
    {"wave": 2796.35, "f": 0.615, "gamma": 2.6e8},
    {"wave": 2803.53, "f": 0.306, "gamma": 2.6e8},
]


def optical_depth(wave, line, logN, b, v):
    centre = line["wave"] * (1 + v / C_KMS)
    x = (wave / centre - 1) * C_KMS / b
    a = line["gamma"] * line["wave"] * 1e-13 / (4 * np.pi * b)
    H = sp.wofz(x + 1j * a).real
    return 1.497e-15 * 10**logN * line["f"] * line["wave"] / b * H


def absorption_doublet():
    rng = np.random.default_rng(301)
    truth = np.array([13.1, 18.0, 12.0, 1.02, -0.03])
    wave = np.linspace(2793, 2807, 280)
    lsf = np.exp(-0.5 * (np.arange(-5, 6) / 1.5) ** 2)
    lsf /= lsf.sum()

    def spectrum(theta):
        logN, b, v = theta[:3]
        tau = np.zeros(len(wave))
        for line in MG_II:
            tau += optical_depth(wave, line, logN, b, v)
        absorbed = np.convolve(1 - np.exp(-tau), lsf, mode="same")
        continuum = np.polyval(theta[3:][::-1], (wave - 2800) / 7)
        return continuum * (1 - absorbed)

    ivar = np.full(wave.size, 1 / 0.03**2)
    flux = rng.normal(spectrum(truth), 0.03)
    flux[rng.choice(wave.size, 8, replace=False)] = np.nan  # cosmic rays
    good = np.isfinite(flux)

    def lnlike(theta):
        return -0.5 * np.sum((flux - spectrum(theta))[good] ** 2 * ivar[good])

    priors = {
        "logN": "uniform(12,14.5)",
        "b": "loguniform(5,60)",
        "v": "uniform(-50,50)",
        "c0": "normal(1,0.1)",
        "c1": "normal(0,0.1)",
    }
    return Case(lnlike, {"priors": priors}, truth)


def extended_loglike(params, masses, window):
    n_sig, n_bkg, m0, width, slope = params
    lo, hi = window
    peak = scipy.stats.norm(m0, width)
    signal = peak.pdf(masses) / (peak.cdf(hi) - peak.cdf(lo))
    background = slope * np.exp(-slope * (masses - lo)) / -math.expm1(-slope * (hi - lo))
    density = n_sig * signal + n_bkg * background
    if (density <= 0).any():
        return -np.inf
    return np.log(density).sum() - (n_sig + n_bkg)


def resonance_prior(cube):
    u_sig, u_bkg, u_mass, u_width, u_slope = cube
    return np.array(
        [
            300 * u_sig,
            100 + 500 * u_bkg,
            3.1 + 0.05 * sp.ndtri(u_mass),
            0.01 * (0.1 / 0.01) ** u_width,
            0.1 + 4.9 * u_slope,
        ]
    )


def dimuon_resonance():
    rng = np.random.default_rng(302)
    truth = np.array([110.0, 320.0, 3.097, 0.03, 1.6])
    lo, hi = 2.6, 3.6
    signal = rng.normal(truth[2], truth[3], rng.poisson(truth[0]))
    uniform = rng.random(rng.poisson(truth[1]))
    background = lo - np.log1p(uniform * np.expm1(-truth[4] * (hi - lo))) / truth[4]
    masses = np.concatenate([signal, background])

    def loglike(params):
        return extended_loglike(params, masses, window=(lo, hi))

    return Case(loglike, {"prior_transform": resonance_prior, "ndim": 5}, truth)


class DisappearanceExperiment:
    def __init__(self, baseline_km, rng, truth):
        self.L = baseline_km
        edges = np.linspace(0.5, 5.0, 31)
        self.E = np.linspace(edges[:-1], edges[1:], 9, axis=1)  # GeV, nine points a bin
        self.flux_energy = np.linspace(0.3, 6.0, 40)
        self.flux = 900 * np.exp(-0.5 * (np.log(self.flux_energy / 2.0) / 0.5) ** 2)
        migration = np.exp(-0.5 * (np.subtract.outer(np.arange(30), np.arange(30)) / 0.9) ** 2)
        self.response = migration / migration.sum(axis=0)
        self.observed = rng.poisson(self.expected(*truth))

    def survival(self, sin2_2theta, dm2):
        return 1.0 - sin2_2theta * np.sin(1.267 * dm2 * 1e-3 * self.L / self.E) ** 2

    def expected(self, sin2_2theta, dm2, norm, energy_scale):
        flux = np.interp(self.E * (1 + energy_scale), self.flux_energy, self.flux)
        rate = np.trapezoid(flux * self.survival(sin2_2theta, dm2), self.E, axis=1)
        return norm * self.response.dot(rate) + 1.5

    def log_likelihood(self, x):
        return poisson_loglike(self.observed, self.expected(*x))


def neutrino_oscillation():
    truth = np.array([0.88, 2.45, 1.03, 0.01])
    experiment = DisappearanceExperiment(810.0, np.random.default_rng(303), truth)
    priors = {
        "sin2_2theta": "uniform(0,1)",
        "dm2": "uniform(1,4)",
        "norm": scipy.stats.lognorm(0.1),
        "energy_scale": "normal(0,0.03)",
    }
    return Case(experiment.log_likelihood, {"priors": priors}, truth)


RANDLES_BOUNDS = [(0, 100), (10, 1000), (-7, -3), (0.5, 1), (0, 500), (-7, -1)]


def randles(freq, Rs, Rct, logQ, n, Aw):
    omega = 2 * np.pi * freq
    Z_warburg = Aw * (1 - 1j) / np.sqrt(omega)
    Y_cpe = 10**logQ * (1j * omega) ** n
    return Rs + 1 / (Y_cpe + 1 / (Rct + Z_warburg))


def impedance_log_posterior(p, freq, Z):
    if not in_bounds(p, RANDLES_BOUNDS):
        return -np.inf
    Z_fit = randles(freq, *p[:-1])
    sigma = np.exp(p[-1]) * np.abs(Z_fit)  # modulus weighting
    dZ = (Z - Z_fit) / sigma
    return -0.5 * np.sum(dZ.real**2 + dZ.imag**2) - 2 * np.sum(np.log(sigma))


def impedance_spectrum():
    rng = np.random.default_rng(304)
    truth = np.array([20.0, 250.0, -4.7, 0.87, 90.0, np.log(0.015)])
    freq = np.logspace(-1.5, 5, 60)
    Z = randles(freq, *truth[:-1])
    Z = Z + np.exp(truth[-1]) * np.abs(Z) * (rng.normal(size=60) + 1j * rng.normal(size=60))
    start = ball(rng, truth, 1e-3 * np.abs(truth))
    return Case(impedance_log_posterior, {"start": start, "args": (freq, Z)}, truth)


def acid_ph(volume, pKa, c_acid, v0=25.0, c_base=0.1):
    """The pH of a weak acid after `volume` mL of strong base, by bisecting the charge balance."""
    Ka = 10.0**-pKa
    acid = c_acid * v0 / (v0 + volume)
    sodium = c_base * volume / (v0 + volume)
    low, high = 0.0, 14.0
    while high - low > 1e-9:
        mid = 0.5 * (low + high)
        h = math.pow(10, -mid)
        if sodium + h > acid * Ka / (Ka + h) + 1e-14 / h:
            low = mid
        else:
            high = mid
    return 0.5 * (low + high)


def titration():
    rng = np.random.default_rng(305)
    truth = np.array([4.76, 0.082, 0.03])
    volumes = np.linspace(0.5, 19.0, 24).tolist()
    readings = [rng.normal(acid_ph(v, *truth[:2]), truth[2]) for v in volumes]

    def log_likelihood(theta):
        pKa, c_acid, sd = theta
        errors = [ph - acid_ph(v, pKa, c_acid) for v, ph in zip(volumes, readings, strict=True)]
        sse = sum([e * e for e in errors])
        return -len(errors) * math.log(sd * math.sqrt(2 * math.pi)) - sse / (2 * sd**2)

    priors = {"pKa": "uniform(3,7)", "c_acid": "uniform(0.07,0.12)", "sd": "loguniform(0.005,0.5)"}
    return Case(log_likelihood, {"priors": priors}, truth)


MAKERS = [absorption_doublet, dimuon_resonance, neutrino_oscillation, impedance_spectrum, titration]
