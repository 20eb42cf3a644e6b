"""Econometrics and psychology."""

import math
from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

from .case import Case


def garch_loglik(params, returns):
    mu, omega, alpha, beta, nu = params
    if alpha + beta >= 1:  # not stationary
        return -np.inf
    eps = returns - mu
    T = len(eps)
    h = np.zeros(T)
    h[0] = np.var(returns)
    for t in range(1, T):
        h[t] = omega + alpha * eps[t - 1] ** 2 + beta * h[t - 1]
    return stats.t.logpdf(eps, df=nu, scale=np.sqrt(h * (nu - 2) / nu)).sum()


def garch():
    rng = np.random.default_rng(501)
    truth = np.array([0.05, 0.15, 0.25, 0.62, 7.0])
    mu, omega, alpha, beta, nu = truth
    h = omega / (1 - alpha - beta)
    returns = np.empty(500)
    for t in range(500):
        eps = np.sqrt(h * (nu - 2) / nu) * rng.standard_t(nu)
        returns[t] = mu + eps
        h = omega + alpha * eps**2 + beta * h
    priors = {
        "mu": "normal(0,0.5)",
        "omega": "loguniform(0.01,2)",
        "alpha": "uniform(0,0.6)",
        "beta": "uniform(0,1)",
        "nu": "uniform(3,30)",
    }
    return Case(garch_loglik, {"priors": priors, "args": (returns,)}, truth)


def tobit_loglik(theta, df):
    beta, sigma = theta[:-1], theta[-1]
    xb = beta[0] + df[["educ", "exper", "kids"]].to_numpy() @ beta[1:]
    works = df["hours"] > 0
    z = (df["hours"] - xb) / sigma
    ll_workers = stats.norm.logpdf(z[works]) - np.log(sigma)
    ll_others = special.log_ndtr(-xb[~works] / sigma)
    return float(ll_workers.sum() + ll_others.sum())


def labour_supply():
    rng = np.random.default_rng(502)
    truth = np.array([14.0, 2.0, 0.7, -7.0, 12.0])
    df = pd.DataFrame(
        {
            "educ": rng.integers(8, 19, 300) - 12,
            "exper": rng.gamma(4, 2.5, 300) - 10,
            "kids": rng.poisson(0.9, 300),
        }
    )
    df["hours"] = rng.normal(truth[0] + df.to_numpy() @ truth[1:4], truth[4]).clip(min=0)
    priors = {
        "const": "normal(0,30)",
        "educ": "normal(0,5)",
        "exper": "normal(0,5)",
        "kids": "normal(0,10)",
        "sigma": "loguniform(2,60)",
    }
    return Case(tobit_loglik, {"priors": priors, "args": (df,)}, truth)


def hamilton_filter(theta, growth):
    """Two regimes of mean growth: recession and expansion."""
    means, sigma, (p00, p11) = theta[0:2], theta[2], theta[3:5]
    P = np.array([[p00, 1 - p00], [1 - p11, p11]])
    belief = np.array([1 - p11, 1 - p00]) / (2 - p00 - p11)
    log_densities = []
    for y in growth:
        joint = belief * np.exp(-0.5 * ((y - means) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
        marginal = joint.sum()
        log_densities.append(np.log(marginal))
        belief = (joint / marginal) @ P
    return np.sum(log_densities)


def regime_prior(u):
    theta = u.copy()
    theta[0] = -2 + 2.3 * u[0]
    theta[1] = theta[0] + 0.3 + 3 * u[1]  # ordered, so the labels cannot switch
    theta[2] = np.exp(np.log(0.2) + u[2] * np.log(10))
    theta[3:] = stats.beta.ppf(u[3:], 8, 2)
    return theta


def business_cycle():
    rng = np.random.default_rng(503)
    truth = np.array([-0.6, 1.0, 0.55, 0.78, 0.93])
    state, growth = 1, np.empty(180)
    for t in range(growth.size):
        growth[t] = rng.normal(truth[state], truth[2])
        if rng.random() > truth[3 + state]:
            state = 1 - state
    loglike = partial(hamilton_filter, growth=growth)
    return Case(loglike, {"prior_transform": regime_prior, "ndim": 5}, truth)


def q_learning_loglik(params, choices, rewards):
    lr_gain, lr_loss, inv_temp = params
    Q = [0.5, 0.5]
    ll = 0
    for choice, reward in zip(choices, rewards, strict=True):
        weights = [math.exp(inv_temp * q) for q in Q]
        ll += math.log(weights[choice] / sum(weights))
        rpe = reward - Q[choice]
        if rpe > 0:
            Q[choice] += lr_gain * rpe
        else:
            Q[choice] += lr_loss * rpe
    return ll


def reversal_learning():
    rng = np.random.default_rng(504)
    truth = np.array([0.45, 0.2, 5.0])
    Q = np.full(2, 0.5)
    choices, rewards = [], []
    for trial in range(320):
        choice = int(rng.random() < special.expit(truth[2] * (Q[1] - Q[0])))
        reward = int(rng.random() < (0.75 if choice == trial // 40 % 2 else 0.25))
        Q[choice] += truth[1 - reward] * (reward - Q[choice])
        choices.append(choice)
        rewards.append(reward)
    priors = {"lr_gain": "uniform(0,1)", "lr_loss": "uniform(0,1)", "inv_temp": "uniform(0,15)"}
    return Case(q_learning_loglik, {"priors": priors, "args": (choices, rewards)}, truth)


def colour_memory():
    rng = np.random.default_rng(505)
    truth = np.array([14.0, 0.7, 0.12, 0.1])
    n = 400
    set_size = rng.choice([2, 4, 6], n)
    distractor = rng.uniform(-np.pi, np.pi, n)  # relative to the target
    source = rng.choice(3, n, p=[1 - truth[2] - truth[3], truth[2], truth[3]])
    error = rng.vonmises(np.where(source == 2, distractor, 0), truth[0] * set_size ** -truth[1])
    error = np.where(source == 1, rng.uniform(-np.pi, np.pi, n), error)

    def von_mises(x, kappa):
        return np.exp(kappa * (np.cos(x) - 1)) / (2 * np.pi * special.i0e(kappa))

    def log_prob(points):
        out = np.full(len(points), -np.inf)
        ok = points[:, 2] + points[:, 3] < 1
        kappa1, power, guess, swap = points[ok].T[:, :, np.newaxis]
        kappa = kappa1 / set_size**power
        density = (
            (1 - guess - swap) * von_mises(error, kappa)
            + swap * von_mises(error - distractor, kappa)
            + guess / (2 * np.pi)
        )
        out[ok] = np.log(density).sum(axis=-1)
        return out

    priors = {
        "kappa1": "loguniform(1,100)",
        "power": "uniform(0,2)",
        "guess": "uniform(0,0.7)",
        "swap": "uniform(0,0.5)",
    }
    return Case(log_prob, {"priors": priors, "vectorized": True}, truth)


MAKERS = [garch, labour_supply, business_cycle, reversal_learning, colour_memory]
