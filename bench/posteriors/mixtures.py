"""Mixtures of warped normals and Student-ts, whose exact draws give the right answers."""

import ctypes
import math
import os
import subprocess
from dataclasses import dataclass, field
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import tercet

from .problem import MODELS, Array, Form, Problem, as_function, moments_of, names_of


@dataclass
class Link:
    """z[child] becomes z[child] exp(funnel z[parent]) + bend (z[parent]^2 - 1)."""

    child: int
    parent: int
    bend: float = 0
    funnel: float = 0


@dataclass
class Component:
    """A standard normal or Student-t goes through the links, the stretches and the widths."""

    weight: float
    center: Array
    width: Array
    links: list[Link] = field(default_factory=list)
    # Each is a unit axis and the factor along it. A factor of -1 is a mirror.
    stretches: list[tuple[Array, float]] = field(default_factory=list)
    freedom: float = 0  # 0 for a normal.

    def draw(self, count: int, random: np.random.Generator) -> Array:
        z = random.standard_normal((len(self.center), count))
        if self.freedom:
            z /= np.sqrt(random.chisquare(self.freedom, count) / self.freedom)
        for link in self.links:
            parent = z[link.parent]
            z[link.child] *= np.exp(link.funnel * parent)
            z[link.child] += link.bend * (parent**2 - 1)
        for axis, factor in self.stretches:
            z += np.outer((factor - 1) * axis, axis @ z)
        return self.center + self.width * z.T

    def numbers(self) -> list[float]:
        dim, nu = len(self.center), self.freedom
        log_norm = -0.5 * dim * math.log(nu * math.pi if nu else 2 * math.pi)
        log_norm += math.lgamma((nu + dim) / 2) - math.lgamma(nu / 2) if nu else 0
        log_norm -= np.log(self.width).sum() + sum(math.log(abs(f)) for _, f in self.stretches)
        numbers = [*np.column_stack([self.center, 1 / self.width]).ravel(), len(self.stretches)]
        for axis, factor in reversed(self.stretches):
            numbers += [1 / factor - 1, *axis]
        numbers += [math.log(self.weight) + log_norm, len(self.links)]
        for link in reversed(self.links):
            numbers += [link.child, link.parent, link.bend, link.funnel]
        return [*numbers, nu]


@dataclass
class Mixture:
    """The likelihood is the components' sum, and zero wherever normal . x > offset for an edge."""

    components: list[Component]
    # The prior of every parameter: "uniform" on (-scale, scale), "normal" with that sd, or "flat".
    prior: str = "uniform"
    scale: float = 10
    edges: list[tuple[Array, float]] = field(default_factory=list)

    @property
    def dim(self) -> int:
        return len(self.components[0].center)

    @property
    def prior_text(self) -> str:
        if self.prior == "flat":
            return "flat"
        return f"{self.prior}({-self.scale if self.prior == 'uniform' else 0},{self.scale})"

    def log_weights(self, draws: Array) -> Array:
        """The log of the prior, within the edges."""
        log_weights = np.zeros(len(draws))
        if self.prior == "normal":
            log_weights -= 0.5 * (draws**2).sum(axis=1) / self.scale**2
            log_weights -= self.dim * math.log(self.scale * math.sqrt(2 * math.pi))
        elif self.prior == "uniform":
            log_weights -= self.dim * math.log(2 * self.scale)
            log_weights[np.abs(draws).max(axis=1) > self.scale] = -np.inf
        for normal, offset in self.edges:
            log_weights[draws @ normal > offset] = -np.inf
        return log_weights

    def draw_prior(self, count: int, random: np.random.Generator) -> Array:
        if self.prior == "uniform":
            return random.uniform(-self.scale, self.scale, (count, self.dim))
        return random.normal(0, self.scale, (count, self.dim))


@cache
def compiled() -> Any:
    with TemporaryDirectory() as folder:
        source, library = MODELS / "mixture_function.cpp", f"{folder}/mixture.so"
        compiler = os.environ.get("CXX", "c++").split()
        subprocess.run([*compiler, "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        function = ctypes.CDLL(library).mixture
    address = ctypes.c_void_p
    function.argtypes = [address, ctypes.c_char_p, ctypes.c_int, address, address]
    return function


class Density:
    def __init__(self, mixture: Mixture) -> None:
        numbers: list[float] = [mixture.dim, len(mixture.edges), len(mixture.components)]
        for normal, offset in mixture.edges:
            numbers += [*normal, offset]
        self.numbers = np.concatenate([numbers, *(each.numbers() for each in mixture.components)])
        self._function = compiled()
        self._address = self.numbers.ctypes.data
        self._value = (ctypes.c_double * 1)()
        self._terms = (ctypes.c_double * len(mixture.components))()

    def with_terms(self, points: Array) -> tuple[Array, Array]:
        values, terms = np.empty(len(points)), np.empty((len(points), len(self._terms)))
        self._function(
            self._address, points.tobytes(), len(points), values.ctypes.data, terms.ctypes.data
        )
        return values, terms

    def __call__(self, points: Array) -> Any:
        if points.ndim > 1:
            return self.with_terms(points)[0]
        self._function(self._address, points.tobytes(), 1, self._value, self._terms)
        return self._value[0]


def mixture_problem(mixture: Mixture, form: Form, about: str = "") -> Problem:
    random = np.random.default_rng(0)
    count = 400_000 if mixture.dim <= 32 else 150_000
    coefficients = np.array([each.weight for each in mixture.components])
    sizes = random.multinomial(count, np.ones(len(coefficients)) / len(coefficients))
    labels = np.repeat(np.arange(len(sizes)), sizes)
    draws = np.vstack([c.draw(n, random) for c, n in zip(mixture.components, sizes, strict=True)])
    log_weights = mixture.log_weights(draws) + np.log(coefficients * len(sizes))[labels]
    weights = np.exp(log_weights - log_weights.max())
    names = names_of("x", mixture.dim)
    answers = moments_of(names, draws, weights)
    if mixture.prior != "flat":
        log_z = log_weights.max() + math.log(weights.mean())
        answers["", "log_z"] = log_z, float(weights.std() / weights.mean() / math.sqrt(count))
    shares = np.bincount(labels, weights) / weights.sum()
    density = Density(mixture)

    def missed_mode(result: tercet.Result) -> str:
        values, terms = density.with_terms(result.samples)
        found = np.exp(terms - values[:, None]).mean(axis=0)
        is_missed = (shares > 0.01) & (found < 0.3 * shares)
        return f"missed a mode of weight {shares[is_missed].max():.3f}" if is_missed.any() else ""

    # A draw from the prior is taken to climb towards the component whose term is highest there.
    values, terms = density.with_terms(mixture.draw_prior(40_000, random))
    basins = np.bincount(terms.argmax(axis=1), np.isfinite(values), len(shares)) / len(values)
    if form == "header":
        arguments = {
            "model": MODELS / "mixture.hpp",
            "priors": {"x": mixture.prior_text},
            "data": {"numbers": density.numbers},
        }
    else:
        arguments = as_function(form, density, dict.fromkeys(names, mixture.prior_text))
    return Problem(arguments, answers, missed_mode, float(basins[shares > 0.01].min()), about)
