"""The functions of scipy.special, math and cmath, and Python's own that take numbers."""

import builtins
import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from .library import COMPLEX, REAL, stands_for
from .reductions import polyval
from .trace import refuse
from .ufuncs import join, real_op
from .values import (
    Scalar,
    Selected,
    Traced,
    as_truth,
    as_value,
    converted,
    elementwise,
    has_nodes,
    is_traced,
    plain,
    primitive,
)

log_gamma = real_op("log_gamma")
log_ndtr = real_op("log_normal_cdf")
erfc = real_op("erfc")


def log_beta(a: Any, b: Any) -> Any:
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)


def _gamma_sign(x: Any) -> Any:
    return np.where((x < 0) & (np.floor(x) % 2 == 1), -1.0, 1.0)


def _gamma(x: Any) -> Any:
    return _gamma_sign(x) * np.exp(log_gamma(x))


def _beta(a: Any, b: Any) -> Any:
    return _gamma_sign(a) * _gamma_sign(b) * _gamma_sign(a + b) * np.exp(log_beta(a, b))


def _erfcx(x: Any) -> Any:
    series = polyval([-945 / 32, 105 / 16, -15 / 8, 3 / 4, -1 / 2, 1], 1 / (x * x))
    near = 2 * np.exp(x * x + log_ndtr(-math.sqrt(2) * x))
    return np.where(x > 30, series / (x * math.sqrt(math.pi)), near)


@cache
def _weideman_series(terms: int) -> tuple[float, Any]:
    scale = math.sqrt(terms / math.sqrt(2))
    angles = np.arange(1 - 2 * terms, 2 * terms) * np.pi / (2 * terms)
    t = scale * np.tan(angles / 2)
    waves = np.cos(np.outer(np.arange(terms, 0, -1), angles))
    return scale, waves @ (np.exp(-t * t) * (scale**2 + t * t)) / (4 * terms)


def _faddeeva(z: Any) -> Any:
    """By Weideman's (1994) rational series, to 1e-13. It holds in the upper half plane."""
    scale, series = _weideman_series(36)
    inverse = 1 / (scale - 1j * z)
    value = inverse * (2 * polyval(series, (scale + 1j * z) * inverse) * inverse + np.pi**-0.5)
    return np.where(z.imag >= 0, value, np.nan)


def _voigt(x: Any, sigma: Any, gamma: Any) -> Any:
    return _faddeeva(join(x, gamma) / (sigma * math.sqrt(2))).real / (sigma * math.sqrt(2 * np.pi))


def _scaled_bessel_i(order: int, x: Any) -> Any:
    """exp(-|x|) I(x), by DLMF 10.25.2 and 10.40.1."""
    size = np.abs(x)
    series = [1 / (math.factorial(k) * math.factorial(k + order)) for k in range(36)]
    near = np.exp(-size) * (size / 2) ** order * polyval(series[::-1], size * size / 4)
    tail = np.cumprod([1, *(((2 * k - 1) ** 2 - 4 * order**2) / (8 * k) for k in range(1, 22))])
    far = polyval(tail[::-1], 1 / size) / np.sqrt(2 * np.pi * size)
    return np.where(size < 18, near, far) * np.sign(x) ** order


def _exponential_integral(x: Any) -> Any:
    """E1, by DLMF 6.6.2 and 6.9.1."""
    series = [-((-1) ** k) / (k * math.factorial(k)) for k in range(28, 0, -1)]
    fraction = reduce(lambda rest, k: k * k / (x + 2 * k + 1 - rest), range(36, 0, -1), 0.0)
    near = x * polyval(series, x) - np.log(x) - np.euler_gamma
    return np.where(x < 3, near, np.exp(-x) / (x + 1 - fraction))


def _times(function: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda x, y: primitive("multiply_nonzero", "f", x, function(y))


REAL.update(
    gammaln=log_gamma,
    loggamma=log_gamma,
    gamma=_gamma,
    rgamma=lambda x: 1 / _gamma(x),
    psi=real_op("digamma"),
    betaln=log_beta,
    beta=_beta,
    binom=lambda n, k: 1 / (_beta(n - k + 1, k + 1) * (n + 1)),
    erf=real_op("erf"),
    erfc=erfc,
    erfcx=_erfcx,
    ndtr=lambda x: 0.5 * erfc(x * -math.sqrt(0.5)),
    log_ndtr=log_ndtr,
    ndtri=real_op("normal_quantile"),
    erfinv=lambda x: REAL["ndtri"](0.5 + 0.5 * x) * math.sqrt(0.5),
    erfcinv=lambda x: REAL["ndtri"](0.5 * x) * -math.sqrt(0.5),
    expit=lambda x: 1 / (1 + np.exp(np.minimum(-x, 709.0))),
    log_expit=lambda x: -np.logaddexp(0.0, -x),
    logit=lambda p: np.log(p) - np.log1p(-p),
    xlogy=_times(np.log),
    xlog1py=_times(np.log1p),
    exprel=lambda x: np.where(x == 0, 1.0, np.expm1(x) / x),
    exp10=lambda x: 10.0**x,
    gammainc=real_op("gamma_below"),
    gammaincc=real_op("gamma_above"),
    betainc=real_op("beta_below"),
    gammaincinv=real_op("gamma_quantile"),
    betaincinv=real_op("beta_quantile"),
    j0=real_op("bessel_j0"),
    j1=real_op("bessel_j1"),
    i0e=partial(_scaled_bessel_i, 0),
    i1e=partial(_scaled_bessel_i, 1),
    i0=lambda x: _scaled_bessel_i(0, x) * np.exp(np.abs(x)),
    i1=lambda x: _scaled_bessel_i(1, x) * np.exp(np.abs(x)),
    exp1=_exponential_integral,
    expi=lambda x: -_exponential_integral(-x),
    wofz=lambda x: _faddeeva(x + 0j),
    voigt_profile=_voigt,
)
COMPLEX["wofz"] = _faddeeva
stands_for("numpy", "i0")(REAL["i0"])
stands_for("scipy.special", "comb")(
    lambda n, k: np.where((k < 0) | (k > n), 0.0, REAL["binom"](n, k))
)
stands_for("scipy.special", "factorial")(lambda n: np.where(n < 0, 0.0, _gamma(n + 1)))


@stands_for("scipy.special", "logsumexp")
def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False) -> Any:
    if b is not None:
        a, b = np.broadcast_arrays(a, as_value(b))
    top = np.max(a, axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    total = np.log(np.sum(np.exp(a - top) * (1 if b is None else b), axis, keepdims=True)) + top
    return total if keepdims else np.squeeze(total, axis)[()]


@stands_for("scipy.special", "log_softmax")
def _log_softmax(x: Any, axis: Any = None) -> Any:
    return x - logsumexp(x, axis, keepdims=True)


stands_for("scipy.special", "softmax")(lambda x, axis=None: np.exp(_log_softmax(x, axis)))


def _add_math() -> None:
    same = "exp expm1 log1p log2 log10 sqrt sin cos tan sinh cosh tanh fabs copysign fmod isnan "
    same += "isinf isfinite degrees radians cbrt exp2"
    ufuncs = {name: getattr(np, name) for name in same.split()} | {"pow": np.power}
    ufuncs |= {
        f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan tan2 sinh cosh tanh".split()
    }
    for name, ufunc in ufuncs.items():
        stands_for("math", name)(partial(elementwise, ufunc))
        stands_for("cmath", name)(lambda z, ufunc=ufunc: ufunc(z + 0j))
    for name, formula in {
        "erf": "erf",
        "erfc": "erfc",
        "gamma": "gamma",
        "lgamma": "gammaln",
    }.items():
        stands_for("math", name)(REAL[formula])
    for name in ("floor", "ceil", "trunc"):
        stands_for("math", name)(lambda x, name=name: converted(getattr(np, name)(x), int))
    stands_for("math", "log")(
        lambda x, base=None: elementwise(np.log, x) if base is None else np.log(x) / np.log(base)
    )
    stands_for("math", "hypot")(lambda *sides: np.sqrt(sum(x * x for x in sides)))
    stands_for("math", "dist")(lambda p, q: np.linalg.norm(np.subtract(p, q)))
    stands_for("cmath", "log")(lambda z: np.log(z + 0j))
    stands_for("cmath", "phase")(np.angle)


_add_math()


@stands_for("builtins math", "sum fsum", is_eager=True)
def _sum(real: Any, terms: Any, *start: Any) -> Any:
    if isinstance(terms, Selected):
        return sum(start, np.sum(terms))
    terms = list(terms)
    return sum(terms, *start) if is_traced([terms, start]) else real(terms, *start)


@stands_for("builtins", "min max", is_eager=True)
def _extreme(real: Any, *arguments: Any, **options: Any) -> Any:
    values = list(arguments if len(arguments) > 1 else arguments[0])
    if options or not has_nodes(values):
        return real(values, **options)
    beats = np.greater if real is max else np.less
    return reduce(lambda best, each: np.where(beats(each, best), each, best), values)


@stands_for("builtins", "all any", is_eager=True)
def _all_or_any(real: Any, values: Any) -> Any:
    open_truths = []
    for truth in map(as_truth, values):
        if isinstance(truth, Scalar):
            open_truths.append(truth)
        elif truth is (real is any):
            return truth
    return getattr(np, real.__name__)(as_value(open_truths)) if open_truths else real is all


@stands_for("builtins", "sorted", is_eager=True)
def _sorted(_: Any, values: Any, key: Any = None, reverse: bool = False) -> Any:
    values = list(values)
    if key is not None or not all(isinstance(each, Scalar) for each in values) or not values:
        return sorted(values, key=key, reverse=reverse)
    return list(np.sort(as_value(values)))[:: -1 if reverse else 1]


stands_for("builtins", "len", is_eager=True)(
    lambda _, x: np.sum(x.mask) if isinstance(x, Selected) else len(x)
)


# The filters are global, and tracing gives no warnings.
stands_for("warnings", "simplefilter filterwarnings catch_warnings", is_eager=True)(
    lambda *_, **__: nullcontext()
)


def _type_test(real: Any, value: Any, *others: Any) -> Any:
    if isinstance(value, Traced) and has_nodes(value):
        refuse("it tests the type of a parameter")
    return real(plain(value) if isinstance(value, Traced) else value, *plain(others))


stands_for("builtins", "isinstance type hasattr", is_eager=True)(_type_test)
stands_for("numpy", "isscalar", is_eager=True)(_type_test)


def number_type(real: type) -> type:
    """Stands for float and its like, both as a function and as a dtype."""

    def convert(_: type, *parts: Any) -> Any:
        if not has_nodes(parts):
            return real(*plain(parts))
        if len(parts) == 2:
            return join(*parts)
        value = converted(as_value(parts[0]), real)
        return value.item() if real.__module__ == builtins.__name__ else value

    return type(real.__name__, (), {"__new__": convert, "real_type": real, "dtype": np.dtype(real)})
