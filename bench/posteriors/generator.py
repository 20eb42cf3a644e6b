"""Makes a posterior at random from a seed, which also sets the form in which it is passed."""

import numpy as np
from scipy.special import logsumexp

from .hierarchies import TAU_PRIORS, Hierarchy, hierarchy_problem
from .mixtures import Component, Link, Mixture, mixture_problem
from .problem import FORMS, Array, Form, Problem

# A header is compiled once for each number of parameters.
DIMS = (2, 3, 5, 8, 12, 20, 32, 50, 100)
DIM_SHARES = (0.12, 0.12, 0.14, 0.14, 0.14, 0.12, 0.1, 0.07, 0.05)


def direction(dim: int, random: np.random.Generator) -> Array:
    axis = random.standard_normal(dim)
    return axis / float(np.linalg.norm(axis))


def random_component(dim: int, traits: set[str], random: np.random.Generator) -> Component:
    # The volumes of two modes may differ by a factor of exp(2.6 sqrt(dim)).
    log_width = random.uniform(-1.3, 1.3) / np.sqrt(dim) + random.uniform(-0.3, 0.3, dim)
    component = Component(1, random.uniform(-5, 5, dim), 0.4 * np.exp(log_width))
    order = [int(i) for i in random.permutation(dim)]
    if "funnel" in traits:
        slope = random.uniform(0.3, 1.0)
        children = order[1 : random.integers(2, min(dim, 12) + 1)]
        component.links += [Link(child, order[0], funnel=slope) for child in children]
    if "bent" in traits:
        for k in range(1, random.integers(2, min(dim, 8) + 1)):
            bend = random.uniform(0.3, 1.5) * random.choice([-1, 1])
            component.links.append(Link(order[-k], order[k - 1 if 2 * k <= dim else 0], bend))
    if "correlated" in traits:
        for _ in range(random.integers(1, 4)):
            component.stretches.append((direction(dim, random), np.exp(random.uniform(-3, 1))))
    if "oblique" in traits:
        component.stretches.append((direction(dim, random), -1))
    if "heavy" in traits:
        component.freedom = random.uniform(3, 10)
    return component


def random_mixture(dim: int, form: Form, random: np.random.Generator) -> Problem:
    chances = {"bent": 0.35, "funnel": 0.3, "heavy": 0.3, "correlated": 0.5, "oblique": 0.25}
    traits = {
        name for name, chance in (chances | {"edge": 0.3}).items() if random.random() < chance
    }
    count = random.choice([1, 2, 3, 4], p=[0.35, 0.35, 0.2, 0.1])
    components = [random_component(dim, traits, random) for _ in range(count)]
    mixture = Mixture(components) if random.random() < 0.7 else Mixture(components, "normal", 5)
    if "edge" in traits:
        # Through the bulk of the first mode: a wall of the likelihood, and one of a uniform prior.
        first = components[0]
        if mixture.prior == "uniform":
            first.center[random.integers(dim)] = mixture.scale - random.uniform(0, 0.5)
        normal = direction(dim, random)
        normal *= np.sign(normal @ first.center)
        offset = np.quantile(first.draw(1000, random) @ normal, random.uniform(0.3, 0.8))
        mixture.edges.append((normal, float(offset)))
        # Exact draws could not show what is left of a mode that lies almost wholly beyond it.
        for other in components[1:]:
            while (other.draw(1000, random) @ normal < offset).mean() < 0.2:
                other.center = random.uniform(-5, 5, dim)
    # The coefficients make up for the prior, so that the modes have these weights.
    log_means = np.array([logsumexp(mixture.log_weights(c.draw(2000, random))) for c in components])
    factors = np.exp(log_means.max() - log_means)
    for component, weight in zip(
        components, random.dirichlet([1.5] * count) * factors, strict=True
    ):
        component.weight = weight
    return mixture_problem(mixture, form, f"{dim}-d, {count} x {' '.join(sorted(traits))}")


def random_hierarchy(dim: int, form: Form, random: np.random.Generator) -> Problem:
    tau = np.exp(random.uniform(-0.7, 1.2))
    ratio = np.exp(random.uniform(-4, 1.5))
    sigma = tau * ratio * np.exp(random.uniform(-0.7, 0.7, dim - 2))
    y = random.normal(random.normal(0, 3), np.hypot(tau, sigma))
    model = Hierarchy(y, sigma, str(random.choice(list(TAU_PRIORS))))
    # A function's author is taken to know the usual advice on centring.
    about = f"{dim}-d hierarchy, sigma / tau {ratio:.2g}"
    return hierarchy_problem(model, form, ratio < 0.3, about)


def generated(seed: int, dims: tuple[int, ...] = DIMS) -> tuple[Form, Problem]:
    random = np.random.default_rng(seed)
    shares = np.array([DIM_SHARES[DIMS.index(dim)] for dim in dims])
    dim = int(random.choice(dims, p=shares / shares.sum()))
    form = FORMS[seed % len(FORMS)]
    is_hierarchy = dim >= 8 and random.random() < 0.25
    return form, (random_hierarchy if is_hierarchy else random_mixture)(dim, form, random)
