"""What the tracer follows: Python's control flow, and the libraries' functions."""

import cmath
import itertools
import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
import scipy.linalg as la
import scipy.special as sp
from astropy import constants, cosmology
from astropy import units as u
from graphs import assert_same_function
from scipy import integrate, interpolate, optimize, signal, stats

T = np.linspace(0.05, 2, 30)
Y = np.sin(3 * T)
COUNTS = np.arange(30) % 7
GRID = np.linspace(-3, 3, 15)
PAIRS = np.abs(T[:12, None] - T[:12])


def branch_in_each_row(p):
    total, terms, out = 0.0, [], np.zeros(30)
    for i, t in enumerate(T):
        if t < 1 + p[0]:
            model = p[1] * t
            terms.append(model)
            out[i] = 1
        elif t < 1.5 + p[2] or Y[i] > p[1]:
            model = math.log(t - p[0])
            terms.append(2.0)
        else:
            model = 0
            terms.append(-t)
            out[i] += p[2]
        total += model if model > 0 else model**2
    return total + sum(terms) + out @ Y


def leave_loops(p):
    total = 0
    for t in T:
        if t < p[0]:
            continue
        if t > 1.5 + p[1]:
            break
        for y in Y[:3]:
            if y * t > 2 + p[2]:
                return -total
            total += y * p[0]
    else:
        total *= 2
    return total


def kepler(anomaly, e):
    root = anomaly
    while True:
        step = (root - e * math.sin(root) - anomaly) / (1 - e * math.cos(root))
        root -= step
        if abs(step) < 1e-13:
            return root


def iterate(p):
    roots, count = T.copy(), 0
    while np.max(np.abs(np.cos(roots) * p[0] / 2 - roots)) > 1e-13 and count < 100:
        roots = np.cos(roots) * p[0] / 2
        count += 1
    return roots.sum() + sum(kepler(t + p[1], 0.4 + 0.3 * p[2]) for t in T)


def bounded(p):
    if not (-0.5 < p[0] < 0.8 and all(x > -0.9 for x in p)):
        return -np.inf
    if p[0] > 2:
        raise ValueError
    return math.log(p[0] + 0.5) + max(p[1], p[2])


def masks(p):
    early = 1 + p[0] / 2 > T
    model = np.ones_like(T)
    model[early] = p[1] * T[early]
    model[~early] *= p[2]
    view = model[5:10]
    view += p[0]
    return model @ Y + np.mean(Y[early] * p[1]) + len(T[early]) + np.sum(Y[np.where(early)])


def caught_factor(p):
    try:
        factor = la.cho_factor(np.exp(-PAIRS * (2 + p[0])) + p[1] * np.eye(12))
    except la.LinAlgError:
        return -np.inf
    return p[2] * Y[:12] @ la.cho_solve(factor, Y[:12]) / 1000


def unmergeable(p):
    kind = "square" if p[0] > 0 else "sine"
    return {"square": np.square, "sine": np.sin}[kind](p[1]) + [1.0, 2.0][int(p[2] > 0)]


class Total:
    value = 0.0

    def add(self, term):
        self.value += term


def effects_in_branches(p):
    terms, table, total, pair = [p[0]], {}, Total(), [p[1], p[2]]
    if p[0] < 0.3:
        terms += [-20.0]
    if p[1] < 0:
        table["penalty"] = -5.0
        total.add(3.0)
    if pair[0] > pair[1]:
        pair[0], pair[1] = pair[1], pair[0]
    level = 0.5 if p[2] > 0.5 else T
    return sum(terms) + sum(table.values()) + total.value + pair[0] + np.sum(level)


def is_inside(x):
    if x > 0.5:  # noqa: SIM103
        return False
    return True


def series(p):
    if is_inside(p[1]) is False:
        return -np.inf
    total = 0.0
    for k in itertools.count(1):
        term = (p[0] / 2) ** k
        total += term
        if abs(term) < 1e-13:
            break
    return total


class Line(NamedTuple):
    slope: float
    intercept: float


@dataclass(frozen=True)
class Base:
    x: np.ndarray

    @property
    def doubled(self):
        return 2 * self.x

    def model(self, line):
        return line.slope * self.doubled + line.intercept


class Fit(Base):
    def __call__(self, p, power):
        return np.sum(np.abs(super().model(Line(*p[:2])) - p[2]) ** power)


WITHOUT_SOURCE = {"np": np, "T": T}
exec(
    "def f(p):\n if p[0] < -0.5 or p[1] > 0.9: return -np.inf\n"
    " out = np.zeros(3)\n out[1] = p[2] if p[2] > 0 else 0\n return out.sum() + np.sum(p[0] * T)",
    WITHOUT_SOURCE,
)

CODE = [branch_in_each_row, leave_loops, iterate, bounded, masks, caught_factor, unmergeable]
CODE += [effects_in_branches, series]


@pytest.mark.parametrize("function", [*CODE, partial(Fit(T), power=3), WITHOUT_SOURCE["f"]])
def test_control_flow(function):
    assert_same_function(function, 3, tolerance=1e-8)


def matrix(p):
    return np.array([[2 + p[0], p[1], 1], [p[2], -1, p[0]], [0.5, 3 + p[1], 4]])


def covariance(p):
    return np.exp(-PAIRS * (2 + p[0])) + (1.5 + p[1]) * np.eye(12)


SPLINE = interpolate.UnivariateSpline(GRID, np.sin(GRID), s=0)
TABLE = interpolate.RegularGridInterpolator((GRID, GRID), np.outer(GRID, np.cos(GRID)))
FROZEN = stats.gamma(2, scale=3)
LIBRARY = [
    lambda p: np.std(T * p[0] + Y) + np.median(p) + np.prod(p) + np.min(Y * p[1]),
    lambda p: np.polyval(p, T) @ np.gradient(T**2 * p[0], T) + np.linalg.norm(p),
    lambda p: np.einsum("ij,j,i->", matrix(p), p, p) + np.trace(matrix(p)) + T[:3].dot(p),
    lambda p: np.linalg.solve(matrix(p), p).sum() + np.linalg.det(matrix(p)),
    lambda p: np.linalg.slogdet(covariance(p))[1] + np.linalg.inv(covariance(p))[0, 1],
    lambda p: np.linalg.eigvalsh(matrix(p) + matrix(p).T) @ T[:3] + la.expm(matrix(p) / 3)[0, 1],
    lambda p: np.abs(np.fft.rfft(Y * np.exp(p[0] * T)))[1:].sum() + np.convolve(Y, p, "same") @ T,
    lambda p: signal.lfilter([1, p[0]], [1, p[1] / 2], Y) @ T,
    lambda p: abs(cmath.sqrt(p[0] + 1j * p[1]) - 1) + np.angle(np.tanh(p[2] + 2j) ** 0.3),
    lambda p: (T * p[0] % 0.7).sum() + np.clip(Y, p[1], 1).sum() + np.sinc(p[2]) + 2 ** p[0],
    lambda p: np.trapezoid(Y, T * (2 + p[0])) + integrate.simpson(np.exp(Y * p[1]), x=T),
    lambda p: integrate.cumulative_trapezoid(np.exp(p[0] * T), T, initial=0) @ Y,
    lambda p: np.interp(T, GRID * (2 + p[0]), np.cos(GRID)).sum() + np.interp(p[1], T, Y * p[2]),
    lambda p: SPLINE(p[0] * T).sum() + TABLE([p[1], p[2]])[0],
    lambda p: interpolate.CubicSpline([0, 1, 2, 3], [0, *p])(T + p[0], 1).sum(),
    lambda p: interpolate.interp1d(GRID, np.cos(GRID * p[0]), "cubic")(T * p[1]).sum(),
    lambda p: interpolate.interp1d(T, Y, bounds_error=False, fill_value=0)(T + p[0]).sum(),
    lambda p: sp.logsumexp(p[0] * Y, b=T) + sp.softmax(p)[0] + sp.xlogy(COUNTS, 2 + p[1]).sum(),
    lambda p: sp.gammainc(2 + p[0], 3 + p[1]) + sp.betainc(2, 3 + p[0], 0.5 + p[2] / 3),
    lambda p: sp.voigt_profile(T, 2 + p[0], 1.5 + p[1]).sum() + sp.erfcx(40 + 39 * p[2]),
    lambda p: sp.i0e(30 * p[0]) + sp.i1(p[1]) + sp.exp1(4 + 3 * p[2]) + sp.gamma(p[0] / 3 - 0.5),
    lambda p: stats.multivariate_normal(Y[:12] * p[2], covariance(p)).logpdf(T[:12]),
    lambda p: stats.poisson.logpmf(COUNTS, 2 + p[0]).sum() + FROZEN.logpdf(2 + p[1]),
    lambda p: stats.nbinom.logpmf(COUNTS, 2 + p[0], 0.5 + p[1] / 3).sum(),
    lambda p: stats.binom(9, 0.5 + p[0] / 3).logpmf(COUNTS).sum(),
    lambda p: optimize.brentq(lambda x: x**3 + x - p[0], -2, 2),
    lambda p: (p[0] * u.km * constants.c / u.m**2).to(1 / u.ns).value,
]


@pytest.mark.parametrize("function", LIBRARY)
def test_library_functions(function):
    assert_same_function(function, 3, tolerance=1e-8)


SHAPES = {"t": 1, "gamma": 1, "chi2": 1, "invgamma": 1, "lognorm": 1, "weibull_min": 1, "beta": 2}
PLAIN = "norm uniform expon halfnorm cauchy halfcauchy laplace logistic rayleigh gumbel_r"


@pytest.mark.parametrize("name", [*SHAPES, *PLAIN.split()])
def test_distributions(name):
    family, count = getattr(stats, name), SHAPES.get(name, 0)

    def function(p):
        own = family(*[2 + p[0] / 2, 3][:count], loc=p[1] / 5 - 0.3, scale=4 + p[2])
        values = [own.logpdf(T), own.pdf(T), own.cdf(T), own.logsf(T), own.ppf(T / 2.5)]
        return np.sum(values)

    assert_same_function(function, 3, tolerance=1e-7)


@pytest.mark.parametrize(
    "name", ["skewnorm", "exponnorm", "genextreme", "genpareto", "rice", "pareto"]
)
def test_densities(name):
    family = getattr(stats, name)
    assert_same_function(lambda p: family.logpdf(T, 0.3 + p[0] / 5, -1.5, 1.3 + p[1] / 5).sum(), 2)


def oscillator(t, y, p):
    return [y[1], -(2 + p[0]) * np.sin(y[0]) - 0.1 * y[1]]


TIGHT = dict(rtol=1e-10, atol=1e-10)
APPROXIMATED = [
    lambda p: sum(integrate.quad(lambda z: (1.2 + p[0] + z**3) ** -0.5, 0, t)[0] for t in T),
    lambda p: integrate.quad(lambda x, a: np.exp(-a * x * x), p[1], np.inf, args=(2 + p[0],))[0],
    lambda p: integrate.odeint(oscillator, [p[1], 0], T, (p,), tfirst=True, **TIGHT)[:, 0] @ Y,
    lambda p: integrate.solve_ivp(oscillator, (0, 2), p[1:], t_eval=T, args=(p,), **TIGHT).y[1] @ Y,
    lambda p: cosmology.FlatLambdaCDM(70 + p[0], 0.3 + p[1] / 9, 2.7).distmod(T).value.mean(),
    lambda p: cosmology.LambdaCDM(70, 0.3, 0.7 + p[0] / 3)
    .luminosity_distance(2 + p[1])
    .to("Gpc")
    .value,
]


@pytest.mark.parametrize("function", APPROXIMATED)
def test_integrals(function):
    assert_same_function(function, 3, tolerance=2e-6)
