"""theta ~ N(mu, tau) and y ~ N(theta, sigma), whose posterior is normal once tau is known."""

from dataclasses import dataclass

import numpy as np
import scipy.stats
from scipy.special import logsumexp

from .problem import MODELS, Answers, Array, Form, Problem, as_function, names_of

TAU_PRIORS = {
    "halfcauchy(5)": scipy.stats.halfcauchy(0, 5),
    "halfnormal(3)": scipy.stats.halfnorm(0, 3),
    "lognormal(0,0.4)": scipy.stats.lognorm(0.4),
}
MU_SD = 5
BOX = 100  # A function in the centred form gives each theta a uniform prior this far from 0.


@dataclass
class Hierarchy:
    y: Array
    sigma: Array
    tau_prior: str = "halfcauchy(5)"
    mu_mean: float = 0

    def answers(self, is_standardized: bool) -> Answers:
        """By quadrature over ln tau. If standardized, theta stands for (theta - mu) / tau."""
        log_tau, step = np.linspace(-16, 9, 4000, retstep=True)
        tau = np.exp(log_tau)[:, None]
        variance = tau**2 + self.sigma**2
        y = self.y - self.mu_mean
        precision = (1 / variance).sum(axis=1, keepdims=True) + MU_SD**-2
        mu = (y / variance).sum(axis=1, keepdims=True) / precision
        deviance = (y**2 / variance + np.log(2 * np.pi * variance)).sum(axis=1)
        deviance += (np.log(precision * MU_SD**2) - precision * mu**2)[:, 0]
        log_masses = TAU_PRIORS[self.tau_prior].logpdf(tau[:, 0]) + log_tau - 0.5 * deviance
        masses = np.exp(log_masses - logsumexp(log_masses))
        trust = tau**2 / variance
        if is_standardized:
            theta = trust * (y - mu) / tau
            spread = 1 - trust + (trust / tau) ** 2 / precision
        else:
            theta = self.mu_mean + mu + trust * (y - mu)
            spread = trust * self.sigma**2 + (1 - trust) ** 2 / precision
        means = np.hstack([self.mu_mean + mu, tau, theta])
        variances = np.hstack([1 / precision, 0 * tau, spread])
        mean = masses @ means
        sd = np.sqrt(masses @ (variances + (means - mean) ** 2))
        answers: Answers = {("", "log_z"): (logsumexp(log_masses) + np.log(step), 0)}
        for i, name in enumerate(["mu", "tau", *names_of("theta", len(y))]):
            answers |= {(name, "mean"): (mean[i], 0), (name, "sd"): (sd[i], 0)}
        return answers


def log_normal(x: Array, mean: Array, sd: Array) -> Array:
    terms = -0.5 * ((x - mean) / sd) ** 2 - np.log(sd) - 0.5 * np.log(2 * np.pi)
    return np.asarray(terms.sum(axis=-1))


def hierarchy_problem(
    model: Hierarchy, form: Form, is_centered: bool = True, about: str = ""
) -> Problem:
    """A header leaves the choice between centred and non-centred forms to Tercet."""
    y, sigma = model.y, model.sigma
    priors = {"mu": f"normal({model.mu_mean},{MU_SD})", "tau": model.tau_prior}
    if form == "header":
        data = {"y": y, "sigma": sigma}
        arguments = {"model": MODELS / "hierarchy.hpp", "priors": priors, "data": data}
        return Problem(arguments, model.answers(False), about=about)

    def log_likelihood(x: Array) -> Array:
        mu, tau, theta = x[..., :1], x[..., 1:2], x[..., 2:]
        if not is_centered:
            return log_normal(y, mu + tau * theta, sigma)
        log_box = len(y) * float(np.log(2 * BOX))
        return log_normal(y, theta, sigma) + log_normal(theta, mu, tau) + log_box

    own = f"uniform({-BOX},{BOX})" if is_centered else "normal(0,1)"
    priors |= dict.fromkeys(names_of("theta", len(y)), own)
    return Problem(
        as_function(form, log_likelihood, priors), model.answers(not is_centered), about=about
    )
