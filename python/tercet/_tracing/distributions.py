"""The usual distributions of scipy.stats."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._quantiles import is_discrete, looked_up
from .arrays import take
from .library import ADAPTERS, REAL
from .matrices import lower_factor, solve_triangular
from .special import log_beta, log_gamma, log_ndtr
from .trace import refuse
from .values import as_value, has_nodes, plain

Formula = Callable[..., Any]
HALF_LOG_TWO_PI = 0.5 * math.log(2 * math.pi)
ndtr, ndtri, xlogy, xlog1py = (REAL[name] for name in ("ndtr", "ndtri", "xlogy", "xlog1py"))
gammainc, gammaincc, betainc = (REAL[name] for name in ("gammainc", "gammaincc", "betainc"))


@dataclass(frozen=True)
class Family:
    """Formulas at location 0 and scale 1. Each takes x, and then the shapes."""

    logpdf: Formula
    cdf: Formula | None = None
    ppf: Formula | None = None
    sf: Formula | None = None
    logcdf: Formula | None = None
    logsf: Formula | None = None
    support: Formula = lambda *_: (-np.inf, np.inf)
    is_valid: Formula = lambda *shapes: _all(shape > 0 for shape in shapes)


def _all(conditions: Any) -> Any:
    total = np.True_
    for condition in conditions:
        total = total & condition
    return total


def _positive(*_: Any) -> tuple[float, float]:
    return 0, np.inf


def _unit(*_: Any) -> tuple[float, float]:
    return 0, 1


def _log_normal(x: Any) -> Any:
    return -0.5 * (x * x) - HALF_LOG_TWO_PI


def _log_normal_mass(a: Any, b: Any) -> Any:
    low, high = np.where(a > 0, -b, a), np.where(a > 0, -a, b)
    return log_ndtr(high) + np.log1p(-np.exp(log_ndtr(np.maximum(low, -1e100)) - log_ndtr(high)))


def _truncated_ppf(q: Any, a: Any, b: Any) -> Any:
    side = np.where(a > 0, -1.0, 1.0)
    return side * ndtri(ndtr(side * a) + q * (ndtr(side * b) - ndtr(side * a)))


def _student_cdf(x: Any, df: Any) -> Any:
    tail = 0.5 * betainc(df / 2, 0.5, df / (df + x * x))
    return np.where(x < 0, tail, 1 - tail)


def _student_ppf(q: Any, df: Any) -> Any:
    share = REAL["betaincinv"](df / 2, 0.5, 2 * np.minimum(q, 1 - q))
    return np.where(q == 0.5, 0.0, np.sign(q - 0.5) * np.sqrt(df * (1 / share - 1)))


def _log_gamma_density(x: Any, a: Any) -> Any:
    return xlogy(a - 1, x) - x - log_gamma(a)


def _log_choose(n: Any, k: Any) -> Any:
    return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1)


def _reduced(x: Any, c: Any) -> Any:
    """ln(1 + c x) / c, for the distributions of extremes."""
    return np.where(c == 0, x, np.log1p(c * x) / c)


def _laplace_logcdf(x: Any) -> Any:
    return np.where(x < 0, x - math.log(2), np.log1p(-0.5 * np.exp(-x)))


def _binomial_cdf(k: Any, n: Any, p: Any) -> Any:
    return np.where(k < n, betainc(n - np.floor(k), np.floor(k) + 1, 1 - p), 1.0)


def _binomial_sf(k: Any, n: Any, p: Any) -> Any:
    return np.where(k < n, betainc(np.floor(k) + 1, n - np.floor(k), p), 0.0)


def _any_shapes(*_: Any) -> Any:
    return np.True_


def _is_share(p: Any) -> Any:
    return (p >= 0) & (p <= 1)


FAMILIES = {
    "norm": Family(_log_normal, ndtr, ndtri, lambda x: ndtr(-x), log_ndtr, lambda x: log_ndtr(-x)),
    "uniform": Family(lambda x: 0.0 * x, lambda x: x, lambda q: q, support=_unit),
    "expon": Family(
        lambda x: -x,
        lambda x: -np.expm1(-x),
        lambda q: -np.log1p(-q),
        lambda x: np.exp(-x),
        logsf=lambda x: -x,
        support=_positive,
    ),
    "halfnorm": Family(
        lambda x: _log_normal(x) + math.log(2),
        lambda x: 2 * ndtr(x) - 1,
        lambda q: -ndtri(0.5 - 0.5 * q),
        lambda x: 2 * ndtr(-x),
        support=_positive,
    ),
    "lognorm": Family(
        lambda x, s: np.where(x > 0, _log_normal(np.log(x) / s) - np.log(s) - np.log(x), -np.inf),
        lambda x, s: ndtr(np.log(x) / s),
        lambda q, s: np.exp(s * ndtri(q)),
        lambda x, s: ndtr(-np.log(x) / s),
        lambda x, s: log_ndtr(np.log(x) / s),
        lambda x, s: log_ndtr(-np.log(x) / s),
        _positive,
    ),
    "truncnorm": Family(
        lambda x, a, b: _log_normal(x) - _log_normal_mass(a, b),
        lambda x, a, b: np.exp(_log_normal_mass(a, x) - _log_normal_mass(a, b)),
        _truncated_ppf,
        lambda x, a, b: np.exp(_log_normal_mass(x, b) - _log_normal_mass(a, b)),
        lambda x, a, b: _log_normal_mass(a, x) - _log_normal_mass(a, b),
        lambda x, a, b: _log_normal_mass(x, b) - _log_normal_mass(a, b),
        support=lambda a, b: (a, b),
        is_valid=lambda a, b: a < b,
    ),
    "skewnorm": Family(
        lambda x, a: math.log(2) + _log_normal(x) + log_ndtr(a * x), is_valid=_any_shapes
    ),
    "exponnorm": Family(lambda x, k: (0.5 / k - x) / k + log_ndtr(x - 1 / k) - np.log(k)),
    "t": Family(
        lambda x, df: -0.5 * ((df + 1) * np.log1p(x * x / df) + np.log(df)) - log_beta(0.5, df / 2),
        _student_cdf,
        _student_ppf,
        lambda x, df: _student_cdf(-x, df),
    ),
    "cauchy": Family(
        lambda x: -np.log1p(x * x) - math.log(np.pi),
        lambda x: np.arctan2(1.0, -x) / np.pi,
        lambda q: np.tan(np.pi * (q - 0.5)),
        lambda x: np.arctan2(1.0, x) / np.pi,
    ),
    "halfcauchy": Family(
        lambda x: math.log(2 / np.pi) - np.log1p(x * x),
        lambda x: np.arctan(x) * (2 / np.pi),
        lambda q: np.tan(np.pi / 2 * q),
        lambda x: np.arctan2(1.0, x) * (2 / np.pi),
        support=_positive,
    ),
    "laplace": Family(
        lambda x: -np.abs(x) - math.log(2),
        lambda x: np.exp(_laplace_logcdf(x)),
        lambda q: np.where(q < 0.5, np.log(2 * q), -np.log(2 - 2 * q)),
        lambda x: np.exp(_laplace_logcdf(-x)),
        _laplace_logcdf,
        lambda x: _laplace_logcdf(-x),
    ),
    "logistic": Family(
        lambda x: -x - 2 * np.logaddexp(0.0, -x),
        REAL["expit"],
        REAL["logit"],
        lambda x: REAL["expit"](-x),
        REAL["log_expit"],
        lambda x: REAL["log_expit"](-x),
    ),
    "gamma": Family(
        _log_gamma_density,
        lambda x, a: gammainc(a, x),
        lambda q, a: REAL["gammaincinv"](a, q),
        lambda x, a: gammaincc(a, x),
        support=_positive,
    ),
    "chi2": Family(
        lambda x, df: _log_gamma_density(x / 2, df / 2) - math.log(2),
        lambda x, df: gammainc(df / 2, x / 2),
        lambda q, df: 2 * REAL["gammaincinv"](df / 2, q),
        lambda x, df: gammaincc(df / 2, x / 2),
        support=_positive,
    ),
    "invgamma": Family(
        lambda x, a: _log_gamma_density(1 / x, a + 2) + np.log(a * (a + 1)),
        lambda x, a: gammaincc(a, 1 / x),
        lambda q, a: 1 / REAL["gammaincinv"](a, 1 - q),
        lambda x, a: gammainc(a, 1 / x),
        support=_positive,
    ),
    "beta": Family(
        lambda x, a, b: xlogy(a - 1, x) + xlog1py(b - 1, -x) - log_beta(a, b),
        lambda x, a, b: betainc(a, b, x),
        lambda q, a, b: REAL["betaincinv"](a, b, q),
        lambda x, a, b: betainc(b, a, 1 - x),
        support=_unit,
    ),
    "weibull_min": Family(
        lambda x, c: np.log(c) + xlogy(c - 1, x) - x**c,
        lambda x, c: -np.expm1(-(x**c)),
        lambda q, c: (-np.log1p(-q)) ** (1 / c),
        lambda x, c: np.exp(-(x**c)),
        logsf=lambda x, c: -(x**c),
        support=_positive,
    ),
    "rayleigh": Family(
        lambda x: np.log(x) - 0.5 * x * x,
        lambda x: -np.expm1(-0.5 * x * x),
        lambda q: np.sqrt(-2 * np.log1p(-q)),
        lambda x: np.exp(-0.5 * x * x),
        logsf=lambda x: -0.5 * x * x,
        support=_positive,
    ),
    "pareto": Family(
        lambda x, b: np.log(b) - (b + 1) * np.log(x),
        lambda x, b: 1 - x**-b,
        lambda q, b: (1 - q) ** (-1 / b),
        lambda x, b: x**-b,
        support=lambda _: (1, np.inf),
    ),
    "loguniform": Family(
        lambda x, a, b: -np.log(x * np.log(b / a)),
        lambda x, a, b: np.log(x / a) / np.log(b / a),
        lambda q, a, b: a * (b / a) ** q,
        support=lambda a, b: (a, b),
    ),
    "gumbel_r": Family(
        lambda x: -x - np.exp(-x),
        lambda x: np.exp(-np.exp(-x)),
        lambda q: -np.log(-np.log(q)),
        lambda x: -np.expm1(-np.exp(-x)),
        logcdf=lambda x: -np.exp(-x),
    ),
    "genextreme": Family(
        lambda x, c: (c - 1) * _reduced(x, -c) - np.exp(-_reduced(x, -c)),
        lambda x, c: np.exp(-np.exp(-_reduced(x, -c))),
        logcdf=lambda x, c: -np.exp(-_reduced(x, -c)),
        support=lambda c: (np.where(c < 0, 1 / c, -np.inf), np.where(c > 0, 1 / c, np.inf)),
        is_valid=_any_shapes,
    ),
    "genpareto": Family(
        lambda x, c: -(1 + c) * _reduced(x, c),
        lambda x, c: -np.expm1(-_reduced(x, c)),
        logsf=lambda x, c: -_reduced(x, c),
        support=lambda c: (0, np.where(c < 0, -1 / c, np.inf)),
        is_valid=_any_shapes,
    ),
    "vonmises": Family(
        lambda x, kappa: kappa * (np.cos(x) - 1) - np.log(2 * np.pi * REAL["i0e"](kappa))
    ),
    "rice": Family(
        lambda x, b: np.log(x * REAL["i0e"](x * b)) - 0.5 * (x - b) ** 2, support=_positive
    ),
    "poisson": Family(
        lambda k, mu: xlogy(k, mu) - mu - log_gamma(k + 1),
        lambda k, mu: gammaincc(np.floor(k) + 1, mu),
        sf=lambda k, mu: gammainc(np.floor(k) + 1, mu),
        support=_positive,
        is_valid=lambda mu: mu >= 0,
    ),
    "bernoulli": Family(
        lambda k, p: xlogy(k, p) + xlog1py(1 - k, -p),
        lambda k, p: np.where(k < 1, 1 - p, 1.0),
        sf=lambda k, p: np.where(k < 1, p, 0.0),
        support=_unit,
        is_valid=_is_share,
    ),
    "binom": Family(
        lambda k, n, p: _log_choose(n, k) + xlogy(k, p) + xlog1py(n - k, -p),
        _binomial_cdf,
        sf=_binomial_sf,
        support=lambda n, _: (0, n),
        is_valid=lambda _, p: _is_share(p),
    ),
    "nbinom": Family(
        lambda k, n, p: _log_choose(n + k - 1, k) + n * np.log(p) + xlog1py(k, -p),
        lambda k, n, p: betainc(n, np.floor(k) + 1, p),
        sf=lambda k, n, p: betainc(np.floor(k) + 1, n, 1 - p),
        support=_positive,
        is_valid=lambda n, p: (n > 0) & _is_share(p),
    ),
    "geom": Family(
        lambda k, p: xlog1py(k - 1, -p) + np.log(p),
        lambda k, p: -np.expm1(xlog1py(np.floor(k), -p)),
        sf=lambda k, p: np.exp(xlog1py(np.floor(k), -p)),
        logsf=lambda k, p: xlog1py(np.floor(k), -p),
        support=lambda _: (1, np.inf),
        is_valid=_is_share,
    ),
    "randint": Family(
        lambda k, low, high: 0.0 * k - np.log(high - low),
        lambda k, low, high: (np.floor(k) - low + 1) / (high - low),
        lambda q, low, high: np.maximum(np.ceil(q * (high - low)) - 1, 0) + low,
        support=lambda low, high: (low, high - 1),
        is_valid=lambda low, high: low < high,
    ),
    "betabinom": Family(
        lambda k, n, a, b: _log_choose(n, k) + log_beta(k + a, n - k + b) - log_beta(a, b),
        support=lambda n, *_: (0, n),
        is_valid=lambda _, a, b: (a > 0) & (b > 0),
    ),
}
FAMILIES["reciprocal"] = FAMILIES["loguniform"]


def _standard(family: Family, method: str, x: Any, shapes: list[Any]) -> Any:
    formula = getattr(family, method, None)
    if formula is not None:
        return formula(x, *shapes)
    if method in ("logcdf", "logsf"):
        return np.log(_standard(family, method[3:], x, shapes))
    if method != "sf":
        refuse(f"{method} of this distribution cannot be traced")
    return 1 - _standard(family, "cdf", x, shapes)


def _univariate(real: Any, method: str, x: Any, *arguments: Any, **options: Any) -> Any:
    if method == "ppf" and is_discrete(real) and not has_nodes([arguments, options]):
        frozen = real(*plain(arguments), **plain(options))
        if np.ndim(frozen.support()[0]) == 0 and (quantile := looked_up(frozen)):
            return quantile(as_value(x), take)
    if real.name not in FAMILIES:
        refuse(f"the distribution {real.name} cannot be traced")
    family = FAMILIES[real.name]
    names = (real.shapes or "").replace(",", " ").split()
    given = dict(zip([*names, "loc", "scale"], arguments, strict=False)) | options
    given = {name: np.add(as_value(value), 0.0) for name, value in given.items()}
    x, shapes = as_value(x), [given[name] for name in names]
    loc, scale = given.get("loc", 0.0), given.get("scale", 1.0)
    if method in ("ppf", "isf"):
        value = loc + scale * _standard(family, "ppf", x if method == "ppf" else 1 - x, shapes)
    else:
        x = np.subtract(x, loc) / scale
        is_density = method.endswith(("pdf", "pmf"))
        value = _standard(family, "logpdf" if is_density else method, x, shapes)
        ends = np.log([0, 0] if is_density else [0, 1] if "cdf" in method else [1, 0])
        ends = ends if is_density or method.startswith("log") else np.exp(ends)
        for end, beyond, bound in zip(
            ends, (np.less, np.greater), family.support(*shapes), strict=True
        ):
            if has_nodes(bound) or np.isfinite(bound).any():
                value = np.where(beyond(x, bound), end, value)
        if method.endswith("pmf"):
            value = np.where(np.floor(x) == x, value, -np.inf)
        if is_density:
            value = value - np.log(scale) if method.startswith("log") else np.exp(value) / scale
    # A density is NaN by itself where the scale is not positive, and a test would cost each row.
    is_valid = family.is_valid(*shapes) & (method == "logpdf" or scale > 0)
    return np.where(is_valid, value, np.nan)


def _log_determinant_and_radii(x: Any, mean: Any, cov: Any) -> tuple[Any, Any, int]:
    offsets = np.subtract(as_value(x), 0.0 if mean is None else as_value(mean))
    cov, size = as_value(cov), np.shape(offsets)[-1]
    factor = lower_factor(cov if np.ndim(cov) == 2 else np.eye(size) * cov)
    radii = np.sum(solve_triangular(factor, offsets.T, 0, True) ** 2, 0)
    return 2 * np.sum(np.log(np.diagonal(factor))), radii, size


def _multivariate_normal(
    x: Any, mean: Any = None, cov: Any = 1.0, allow_singular: bool = False
) -> Any:
    log_determinant, radii, size = _log_determinant_and_radii(x, mean, cov)
    return np.squeeze(-0.5 * (radii + log_determinant) - size * HALF_LOG_TWO_PI)[()]


def _multivariate_t(x: Any, loc: Any = None, shape: Any = 1.0, df: Any = 1.0) -> Any:
    log_determinant, radii, size = _log_determinant_and_radii(x, loc, shape)
    norm = log_gamma((df + size) / 2) - log_gamma(df / 2) - 0.5 * size * np.log(df * np.pi)
    return np.squeeze(norm - 0.5 * (log_determinant + (df + size) * np.log1p(radii / df)))[()]


def _multinomial(x: Any, n: Any, p: Any) -> Any:
    x = np.add(as_value(x), 0.0)
    return log_gamma(np.add(n, 1.0)) + np.sum(xlogy(x, as_value(p)) - log_gamma(x + 1), -1)


def _dirichlet(x: Any, alpha: Any) -> Any:
    x, alpha = np.transpose(as_value(x)), np.add(as_value(alpha), 0.0)
    if np.shape(x)[-1] < len(alpha):  # The last share may be left out.
        x = np.concatenate([x, 1 - np.sum(x, -1, keepdims=True)], -1)
    return log_gamma(np.sum(alpha)) + np.sum(xlogy(alpha - 1, x) - log_gamma(alpha), -1)


JOINT_DENSITIES: dict[str, Formula] = {
    "multivariate_normal_gen": _multivariate_normal,
    "multivariate_t_gen": _multivariate_t,
    "multinomial_gen": _multinomial,
    "dirichlet_gen": _dirichlet,
}


class Distribution:
    """Frozen, if it has arguments."""

    def __init__(self, real: Any, /, *arguments: Any, **options: Any) -> None:
        if not type(real).__module__.startswith("scipy."):
            refuse("a distribution of its own cannot be traced")
        self._real, self._arguments, self._options = real, arguments, options

    def __call__(self, *arguments: Any, **options: Any) -> "Distribution":
        return Distribution(self._real, *arguments, **options)

    def __getattr__(self, method: str) -> Any:
        if method == "rvs":
            refuse("it draws random numbers")
        return partial(self._call, method)

    def _call(self, method: str, /, *arguments: Any, **options: Any) -> Any:
        arguments, options = arguments + self._arguments, options | self._options
        if not has_nodes([arguments, options]):
            return getattr(self._real, method)(*plain(arguments), **plain(options))
        density = JOINT_DENSITIES.get(type(self._real).__name__)
        if density is None:
            return _univariate(self._real, method, *arguments, **options)
        if not method.endswith(("pdf", "pmf")):
            refuse(f"{method} of this distribution cannot be traced")
        value = density(*arguments, **options)
        return value if method.startswith("log") else np.exp(value)


ADAPTERS.update(dict.fromkeys(["rv_generic", *JOINT_DENSITIES], Distribution))
ADAPTERS.update(
    rv_frozen=lambda frozen: Distribution(frozen.dist, *frozen.args, **frozen.kwds),
    multivariate_normal_frozen=lambda frozen: Distribution(frozen._dist, frozen.mean, frozen.cov),
    dirichlet_frozen=lambda frozen: Distribution(frozen._dist, frozen.alpha),
    multinomial_frozen=lambda frozen: Distribution(frozen._dist, frozen.n, frozen.p),
)
