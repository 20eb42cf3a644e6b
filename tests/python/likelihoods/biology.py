"""Ecology, epidemiology and pharmacokinetics."""

import numpy as np
from scipy.integrate import odeint, solve_ivp
from scipy.special import expit, logsumexp
from scipy.stats import binom, gamma, halfnorm, lognorm, nbinom, norm, poisson

from .case import Case
from .helpers import ball


def n_mixture_loglik(par, counts, forest, wind, K=60):
    lam = np.exp(par[0] + par[1] * forest)
    p = expit(par[2] + par[3] * wind)
    site_ll = np.empty(counts.shape[0])
    for i, y in enumerate(counts):
        N = np.arange(y.max(), K + 1)
        detection = binom.logpmf(y[:, np.newaxis], N, p[i][:, np.newaxis]).sum(axis=0)
        site_ll[i] = logsumexp(poisson.logpmf(N, lam[i]) + detection)
    return site_ll.sum()


def bird_counts():
    rng = np.random.default_rng(401)
    truth = np.array([1.4, 0.5, 0.4, -0.7])
    forest = rng.uniform(-1, 1, 40)
    wind = rng.normal(size=(40, 4))
    abundance = rng.poisson(np.exp(truth[0] + truth[1] * forest))
    counts = rng.binomial(abundance[:, None], expit(truth[2] + truth[3] * wind))
    priors = {
        "log_abundance": "normal(1,1)",
        "forest": "normal(0,1)",
        "logit_detection": "normal(0,1.5)",
        "wind": "normal(0,1)",
    }
    arguments = {"priors": priors, "args": (counts, forest, wind), "kwargs": {"K": 40}}
    return Case(n_mixture_loglik, arguments, truth)


def fish_growth():
    rng = np.random.default_rng(402)
    truth = np.array([82.0, 70.0, 0.24, -0.6, 0.08])
    age = rng.integers(1, 16, 220) + rng.random(220)
    sex = rng.integers(0, 2, 220)  # 0 female, 1 male
    length = truth[sex] * (1 - np.exp(-truth[2] * (age - truth[3])))
    length *= rng.lognormal(0, truth[4], 220)

    def loglik(thetas):
        thetas = np.atleast_2d(thetas)
        L_inf = thetas[:, :2][:, sex]
        k, t0, sigma = (thetas[:, j, None] for j in range(2, 5))
        predicted = L_inf * (1 - np.exp(-k * (age - t0)))
        return norm.logpdf(np.log(length), np.log(predicted), sigma).sum(axis=1)

    priors = {
        "L_inf_female": "uniform(40,150)",
        "L_inf_male": "uniform(40,150)",
        "k": "loguniform(0.03,1.5)",
        "t0": "uniform(-3,0.5)",
        "sigma": "halfnormal(0.3)",
    }
    return Case(loglik, {"priors": priors, "vectorized": True}, truth)


def sir(y, t, beta, recovery, N):
    S, I, R = y  # noqa: E741
    infections = beta * S * I / N
    return [-infections, infections - recovery * I, recovery * I]


def sir_outbreak():
    rng = np.random.default_rng(403)
    truth = np.array([2.2, 5.0, 10.0, 0.4, 20.0])
    N = 50_000
    days = np.arange(0, 81)

    def reported(R0, infectious_period, I0, rho):
        rates = (R0 / infectious_period, 1 / infectious_period, N)
        S = odeint(sir, [N - I0, I0, 0], days, args=rates)[:, 0]
        return np.maximum(-rho * np.diff(S), 1e-6)

    cases = rng.negative_binomial(truth[4], truth[4] / (truth[4] + reported(*truth[:4])))

    def log_likelihood(theta):
        mu, k = reported(*theta[:4]), theta[4]
        return np.sum(nbinom.logpmf(cases, k, k / (k + mu)))

    priors = {
        "R0": "uniform(1.2,4)",
        "infectious_period": gamma(25, scale=0.2),
        "I0": "loguniform(1,100)",
        "rho": "uniform(0.1,0.9)",
        "k": "loguniform(2,200)",
    }
    return Case(log_likelihood, {"priors": priors}, truth)


class SaturableElimination:
    """One compartment, oral doses and Michaelis-Menten clearance."""

    lloq = 0.25  # mg/L
    priors = {
        "ka": lognorm(0.7, scale=1.0),
        "V": lognorm(0.5, scale=40.0),
        "Vmax": lognorm(0.7, scale=25.0),
        "Km": lognorm(0.7, scale=4.0),
        "sigma": halfnorm(scale=0.3),
    }

    def __init__(self, times):
        self.times = times
        self.profiles = {}

    def concentration(self, dose, p):
        def rhs(t, amounts):
            gut, central = amounts
            c = central / p["V"]
            return np.array([-p["ka"] * gut, p["ka"] * gut - p["Vmax"] * c / (p["Km"] + c)])

        sol = solve_ivp(
            rhs, (0, self.times[-1]), [dose, 0.0], t_eval=self.times, rtol=1e-7, atol=1e-9
        )
        if not sol.success:
            return None
        return np.maximum(sol.y[1] / p["V"], 1e-6)

    def log_posterior(self, theta):
        if np.min(theta) <= 0:
            return -np.inf
        p = dict(zip(self.priors, theta, strict=True))
        logp = sum(dist.logpdf(p[name]) for name, dist in self.priors.items())
        for dose, observed in self.profiles.items():
            predicted = self.concentration(dose, p)
            if predicted is None:
                return -np.inf
            # Samples below the limit of quantification are censored.
            blq = observed < self.lloq
            logp += norm.logpdf(np.log(observed[~blq]), np.log(predicted[~blq]), p["sigma"]).sum()
            logp += norm.logcdf(np.log(self.lloq / predicted[blq]) / p["sigma"]).sum()
        return logp


def oral_dosing():
    rng = np.random.default_rng(404)
    truth = np.array([1.2, 35.0, 30.0, 5.0, 0.12])
    model = SaturableElimination(np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 18, 24]))
    for dose in (100.0, 300.0, 800.0):
        c = model.concentration(dose, dict(zip(model.priors, truth, strict=True)))
        model.profiles[dose] = c * rng.lognormal(0, truth[4], c.size)
    return Case(model.log_posterior, {"start": ball(rng, truth, 0.02 * truth)}, truth)


def weibull_loglik(theta, patients):
    shape, scale, b_treated, b_age = theta
    total = 0.0
    for patient in patients:
        eta = b_age * (patient["age"] - 60) / 10
        if patient["arm"] == "treatment":
            eta += b_treated
        t = patient["months"] / scale
        if patient["died"]:
            total += np.log(shape / scale) + (shape - 1) * np.log(t) + eta
        total -= t**shape * np.exp(eta)
    return total


def survival_trial():
    rng = np.random.default_rng(405)
    truth = np.array([1.4, 24.0, -0.6, 0.3])
    patients = []
    for i in range(140):
        age = int(rng.integers(40, 81))
        eta = truth[2] * (i % 2) + truth[3] * (age - 60) / 10
        death = truth[1] * (rng.exponential() / np.exp(eta)) ** (1 / truth[0])
        follow_up = rng.uniform(18, 48)
        patients.append(
            {
                "arm": "treatment" if i % 2 else "placebo",
                "age": age,
                "months": float(min(death, follow_up)),
                "died": bool(death < follow_up),
            }
        )
    priors = {
        "shape": "uniform(0.3,4)",
        "scale": "loguniform(5,100)",
        "b_treated": "normal(0,1)",
        "b_age": "normal(0,1)",
    }
    return Case(weibull_loglik, {"priors": priors, "kwargs": {"patients": patients}}, truth)


MAKERS = [bird_counts, fish_growth, sir_outbreak, oral_dosing, survival_trial]
