"""Kinds of posterior on which samplers are known to fail. Each function takes a form."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.stats
from scipy.special import logsumexp

import tercet

from .hierarchies import Hierarchy, hierarchy_problem, log_normal
from .mixtures import Component, Mixture, mixture_problem
from .problem import (
    FORMS,
    MODELS,
    Answers,
    Array,
    Form,
    Problem,
    as_function,
    exact_moments,
    names_of,
)


def ball(weight: float, dim: int, center: float, sd: float) -> Component:
    return Component(weight, np.full(dim, float(center)), np.full(dim, float(sd)))


def unequal_widths(sd: float, form: Form) -> Problem:
    return mixture_problem(Mixture([ball(0.5, 6, -3, 1), ball(0.5, 6, 3, sd)]), form)


def spike_on_slab(form: Form) -> Problem:
    components = [ball(0.1, 10, 0, 0.1), ball(0.9, 10, 0.031, 0.01)]
    return mixture_problem(Mixture(components, scale=0.5), form)


def bystanders(form: Form) -> Problem:
    narrow = ball(0.5, 13, 0, 1)
    narrow.center[0], narrow.width[0] = 6, 0.01
    return mixture_problem(Mixture([ball(0.5, 13, 0, 1), narrow]), form)


def thin_ridge(form: Form) -> Problem:
    ridge = Component(0.01, np.zeros(2), np.array([5, 0.1]))
    return mixture_problem(Mixture([ball(0.99, 2, 0, 1), ridge], "flat"), form)


def wide_box(form: Form) -> Problem:
    axes = scipy.stats.ortho_group.rvs(32, random_state=1)
    component = ball(1, 32, 0, 1)
    component.stretches = list(zip(axes, np.geomspace(1e-3, 1, 32), strict=True))
    return mixture_problem(Mixture([component], scale=1000), form)


def fifty_dimensions(form: Form) -> Problem:
    component = ball(1, 50, 0, np.sqrt(0.6))
    component.stretches = [(np.full(50, 50**-0.5), np.sqrt(1 + 50 * 0.4 / 0.6))]
    return mixture_problem(Mixture([component], scale=5), form)


def curved_tail(dim: int, form: Form) -> Problem:
    """The answers come from sums along the chain, forwards and backwards."""
    grid, step = np.linspace(-10, 10, 5001, retstep=True)
    link = np.exp(-2 * (100 * (grid - grid[:, None] ** 2) ** 2 + (1 - grid[:, None]) ** 2))
    forward, backward = [np.ones(len(grid))], [np.ones(len(grid))]
    for _ in range(dim - 1):
        forward.append(forward[-1] @ link)
        backward.insert(0, link @ backward[0])
    answers: Answers = {("", "log_z"): (np.log(forward[-1].sum()) + dim * np.log(step / 20), 0)}
    names = names_of("x", dim)
    for name, before, after in zip(names, forward, backward, strict=True):
        answers |= exact_moments(name, grid, before * after)
    if form == "header":
        return Problem({"model": MODELS / "rosenbrock.hpp", "data": {"dim": dim}}, answers)

    def log_likelihood(x: Array) -> Array:
        terms = 100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (1 - x[..., :-1]) ** 2
        return np.asarray(-2 * terms.sum(axis=-1))

    priors = dict.fromkeys(names, "uniform(-10,10)")
    return Problem(as_function(form, log_likelihood, priors), answers)


def measured_groups(form: Form) -> Problem:
    effects = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])  # Rubin (1981).
    return hierarchy_problem(Hierarchy(effects, np.full(8, 0.5)), form)


def very_well_measured_groups(form: Form) -> Problem:
    y = np.random.default_rng(1).normal(15, 1, 100)
    return hierarchy_problem(Hierarchy(y, np.full(100, 1e-4), "lognormal(0,0.4)", 15), form)


def conjugate_hierarchy(dim: int, form: Form) -> Problem:
    y = np.random.default_rng(dim).normal(2, np.hypot(1.5, 1), dim - 2)
    problem = hierarchy_problem(Hierarchy(y, np.ones(dim - 2), "halfnormal(3)"), form)
    problem.arguments["sampler"] = "smc"
    problem.check = lambda result: "" if (result.log_z_err or 1) < 0.1 else "ln Z is too rough"
    return problem


def finite_impossible(form: Form) -> Problem:
    def log_likelihood(x: Array) -> Array:
        return np.where(x.sum(axis=-1) < 1, 2 * np.log(x[..., 0]) + np.log(x[..., 1]), -1e300)

    arguments = as_function(form, log_likelihood, ["uniform(0,1)"] * 10)
    answers: Answers = {("", "log_z"): (-21.859, 1e-3), ("x0", "mean"): (3 / 14, 0)}
    return Problem(arguments, answers, refusal="stand for -inf")


def improper(form: Form) -> Problem:
    arguments = as_function(form, lambda x: -np.logaddexp(0, -x[..., 0]), None) | {"start": [0.0]}
    return Problem(arguments, {}, lambda _: "it is improper", refusal="improper")


def no_mean(form: Form) -> Problem:
    def check(result: tercet.Result) -> str:
        figures = result.summary["parameters"]["x[1]"]
        if figures["mcse"] is not None:
            return "the mean has an error bar"
        levels = scipy.stats.cauchy.cdf([figures[key] for key in ("q05", "q50", "q95")])
        errors = np.sqrt(np.array([0.0475, 0.25, 0.0475]) / figures["ess_bulk"])
        return "" if (abs(levels - [0.05, 0.5, 0.95]) < 5 * errors).all() else "wrong quantiles"

    cauchy = ball(1, 1, 0, 1)
    cauchy.freedom = 1
    return Problem(mixture_problem(Mixture([cauchy], "flat"), form).arguments, {}, check)


def unknown_scale(name: str, form: Form) -> Problem:
    """The scale of 40 rows, as the log sd s or as the precision p."""
    y = np.random.default_rng(3).normal(1, 2, 40)
    if name == "s":
        header, prior, text = "log_scale.hpp", scipy.stats.t(3, 0, 10), "studentt(3,0,10)"
    else:
        header, prior = "vague_precision.hpp", scipy.stats.gamma(0.001, scale=1000)
        text = "gamma(0.001,0.001)"

    def log_likelihood(x: Array) -> Array:
        return log_normal(y, x[..., :1], np.exp(x[..., 1:]) if name == "s" else x[..., 1:] ** -0.5)

    means, scales = np.linspace(-3, 5, 301), np.linspace(1e-3, 2.5 if name == "s" else 1, 301)
    log_masses = log_likelihood(np.stack(np.meshgrid(means, scales, indexing="ij"), axis=-1))
    log_masses += scipy.stats.norm(0, 10).logpdf(means)[:, None] + prior.logpdf(scales)
    masses = np.exp(log_masses - log_masses.max())
    cell = (means[1] - means[0]) * (scales[1] - scales[0])
    answers: Answers = {("", "log_z"): (logsumexp(log_masses) + np.log(cell), 0)}
    answers |= exact_moments("mu", means, masses.sum(axis=1))
    answers |= exact_moments(name, scales, masses.sum(axis=0))
    if form == "header":
        return Problem({"model": MODELS / header, "data": {"y": y}}, answers)
    return Problem(as_function(form, log_likelihood, {"mu": "normal(0,10)", name: text}), answers)


Maker = Callable[[Form], Problem]
HEADER: tuple[Form, ...] = ("header",)

HARD_CASES: dict[str, tuple[Maker, tuple[Form, ...]]] = {
    "unequal-widths": (partial(unequal_widths, 0.33), FORMS),
    "very-unequal-widths": (partial(unequal_widths, 0.2), FORMS),
    "spike-on-slab": (spike_on_slab, FORMS),
    "bystanders": (bystanders, FORMS),
    "curved-tail": (partial(curved_tail, 6), FORMS),
    "curved-tail-30": (partial(curved_tail, 30), HEADER),
    "thin-ridge": (thin_ridge, FORMS),
    "measured-groups": (measured_groups, HEADER),
    "very-well-measured-groups": (very_well_measured_groups, HEADER),
    "finite-impossible": (finite_impossible, FORMS[1:]),
    "improper": (improper, FORMS[1:]),
    "no-mean": (no_mean, FORMS),
    "wide-box": (wide_box, FORMS),
    "fifty-dimensions": (fifty_dimensions, FORMS),
    "overflow": (partial(unknown_scale, "s"), FORMS),
    "vague-precision": (partial(unknown_scale, "p"), HEADER),
    "hierarchy-100": (partial(conjugate_hierarchy, 100), HEADER),
    "hierarchy-1000": (partial(conjugate_hierarchy, 1000), HEADER),
}
