"""NumPy's element-wise functions, in terms of the graph's operations."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .library import COMPLEX, REAL
from .trace import refuse
from .values import cells_of, has_nodes, kind_of, plain, primitive, widest_kind, wrap


def real_op(name: str) -> Callable[..., Any]:
    return partial(primitive, name, "f")


def _keeping_kind(name: str, least: str = "i") -> Callable[..., Any]:
    return lambda *operands: primitive(name, widest_kind(operands, least), *operands)


def _truth(x: Any) -> Any:
    return x if kind_of(x) == "b" else x != 0


def _not(x: Any) -> Any:
    return primitive("equal", "b", x, 0.0)


def _logical(name: str) -> Callable[..., Any]:
    return lambda a, b: primitive(name, "b", _truth(a), _truth(b))


def _bitwise(logical: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        if widest_kind(operands) != "b":
            refuse("it works on the bits of a parameter")
        return logical(*operands)

    return apply


def _add(a: Any, b: Any) -> Any:
    kind = widest_kind([a, b])
    return primitive("maximum" if kind == "b" else "add", kind, a, b)


def _where(condition: Any, a: Any, b: Any) -> Any:
    return primitive("select", widest_kind([a, b]), condition, a, b)


def _whole_power(x: Any, n: int) -> Any:
    if n <= 1:
        return x * 1 if n == 1 else x * 0 + 1 if n == 0 else 1 / _whole_power(x, -n)
    half = _whole_power(x, n // 2) if n > 3 else x
    return half * half * x if n % 2 else half * half


def _power(x: Any, y: Any) -> Any:
    if not has_nodes(y):
        each = [y] if isinstance(y, float | int | np.integer) else np.unique(plain(y))
        n = each[0] if len(each) else 0
        if getattr(y, "ndim", 0) > 0:
            x = x * np.ones(np.shape(y), int)
        if len(each) == 1 and abs(n) <= 64 and 2 * n == round(2 * n):
            whole = _whole_power(x, math.floor(n))
            return whole if n == round(n) else whole * np.sqrt(x) if n > 0 else 1 / _power(x, -n)
        if 1 < len(each) <= 64 and all(n == round(n) for n in each):
            return np.select([plain(y) == n for n in each], [_power(x, int(n)) for n in each])
    elif not has_nodes(x) and np.any(plain(x) < 0):
        return np.where(x < 0, np.cos(np.pi * y), 1) * _power(np.abs(x), y)
    return np.exp(primitive("multiply_nonzero", "f", y, np.log(x)))


def _remainder(a: Any, b: Any) -> Any:
    return a - b * (a // b)


def _floor_divide(a: Any, b: Any) -> Any:
    kind = widest_kind([a, b], "i")
    # A quotient is a product with a reciprocal, which may fall just short of a whole number.
    return primitive("floor", kind, (a + 0.5 * np.sign(b) if kind == "i" else a) / b)


def _arctan2(y: Any, x: Any) -> Any:
    turn = np.where(y < 0, -np.pi, np.pi)
    is_steep = np.abs(y) > np.abs(x)
    angle = np.arctan(np.where(is_steep, x, y) / np.where(is_steep, y, np.where(x == 0, 1.0, x)))
    return np.where(is_steep, turn / 2 - angle, np.where(x < 0, angle + turn, angle))


def _logaddexp(a: Any, b: Any) -> Any:
    gap = np.abs(a - b)
    # Two infinities of one sign have no difference.
    if not any(not has_nodes(x) and np.isfinite(plain(x)).all() for x in (a, b)):
        gap = np.where(a == b, 0.0, gap)
    return np.maximum(a, b) + np.log1p(np.exp(-gap))


def _arcsinh(x: Any) -> Any:
    return np.sign(x) * np.log1p(np.abs(x) + x * x / (1 + np.sqrt(1 + x * x)))


def _sinh(x: Any) -> Any:
    return 0.5 * (np.expm1(x) - np.expm1(-x))


REAL.update({name: real_op(name) for name in "exp expm1 log log1p sqrt sin cos tanh".split()})
REAL.update(
    add=_add,
    subtract=_keeping_kind("subtract"),
    multiply=_keeping_kind("multiply", "b"),
    divide=real_op("divide"),
    negative=_keeping_kind("negate"),
    positive=lambda x: x * 1,
    conjugate=lambda x: x * 1,
    absolute=_keeping_kind("abs"),
    fabs=real_op("abs"),
    reciprocal=real_op("reciprocal"),
    square=lambda x: x * x,
    power=_power,
    float_power=_power,
    cbrt=lambda x: np.sign(x) * np.abs(x) ** (1 / 3),
    exp2=lambda x: np.exp(x * math.log(2)),
    log2=lambda x: np.log(x) / math.log(2),
    log10=lambda x: np.log(x) / math.log(10),
    logaddexp=_logaddexp,
    tan=lambda x: np.sin(x) / np.cos(x),
    arcsin=real_op("asin"),
    arccos=lambda x: 2 * np.arctan(np.sqrt((1 - x) / (1 + x))),
    arctan=real_op("atan"),
    arctan2=_arctan2,
    hypot=lambda a, b: np.sqrt(a * a + b * b),
    sinh=_sinh,
    cosh=lambda x: 0.5 * (np.exp(x) + np.exp(-x)),
    arcsinh=_arcsinh,
    arccosh=lambda x: np.log1p(x - 1 + np.sqrt(x - 1) * np.sqrt(x + 1)),
    arctanh=lambda x: 0.5 * (np.log1p(x) - np.log1p(-x)),
    deg2rad=lambda x: x * (np.pi / 180),
    rad2deg=lambda x: x * (180 / np.pi),
    floor=real_op("floor"),
    ceil=lambda x: -np.floor(-x),
    trunc=lambda x: np.where(x < 0, np.ceil(x), np.floor(x)),
    rint=real_op("rint"),
    floor_divide=_floor_divide,
    remainder=_remainder,
    fmod=lambda a, b: a - b * np.trunc(a / b),
    sign=lambda x: np.where(x > 0, 1, np.where(x < 0, -1, x * 0)),
    copysign=lambda a, b: np.where(b < 0, -np.abs(a), np.abs(a)),
    heaviside=lambda x, at_zero: np.where(x == 0, at_zero, (x > 0) * 1.0),
    maximum=_keeping_kind("maximum", "b"),
    minimum=_keeping_kind("minimum", "b"),
    fmax=lambda a, b: np.where((a > b) | np.isnan(b), a, b),
    fmin=lambda a, b: np.where((a < b) | np.isnan(b), a, b),
    where=_where,
    less=partial(primitive, "less", "b"),
    less_equal=partial(primitive, "less_equal", "b"),
    greater=lambda a, b: primitive("less", "b", b, a),
    greater_equal=lambda a, b: primitive("less_equal", "b", b, a),
    equal=partial(primitive, "equal", "b"),
    not_equal=lambda a, b: _not(a == b),
    isnan=lambda x: _not(x == x),
    isinf=lambda x: np.abs(x) == np.inf,
    isfinite=lambda x: np.abs(x) < np.inf,
    logical_not=_not,
    logical_and=_logical("multiply"),
    logical_or=_logical("maximum"),
    logical_xor=lambda a, b: _truth(a) != _truth(b),
)
REAL.update(
    radians=REAL["deg2rad"],
    degrees=REAL["rad2deg"],
    invert=_bitwise(_not),
    **{f"bitwise_{name}": _bitwise(REAL[f"logical_{name}"]) for name in ("and", "or", "xor")},
)


def join(real: Any, imaginary: Any) -> Any:
    parts = np.broadcast_arrays(cells_of(real), cells_of(imaginary))
    cells = np.empty(parts[0].shape, complex)
    cells.real, cells.imag = parts
    return wrap(cells, "c")


def _squared_size(z: Any) -> Any:
    return z.real * z.real + z.imag * z.imag


def _complex_sqrt(z: Any) -> Any:
    larger = np.sqrt(0.5 * (np.abs(z) + np.abs(z.real)))
    smaller = 0.5 * np.abs(z.imag) / np.where(larger == 0, 1.0, larger)
    is_right = z.real >= 0
    imaginary = np.copysign(np.where(is_right, smaller, larger), z.imag)
    return join(np.where(is_right, larger, smaller), imaginary)


def _complex_power(z: Any, y: Any) -> Any:
    if not has_nodes(y) and np.ndim(y) == 0 and kind_of(y) != "c" and y == round(y):
        return _whole_power(z, int(y))
    return np.exp(y * np.log(z + 0j))


def _complex_tanh(z: Any) -> Any:
    sign = np.where(z.real < 0, -1.0, 1.0)
    fall = np.exp(-2 * sign * z)
    return sign * (1 - fall) / (1 + fall)


COMPLEX.update({name: REAL[name] for name in ("positive", "square", "log10", "log2", "not_equal")})
COMPLEX.update(
    add=lambda a, b: join(a.real + b.real, a.imag + b.imag),
    subtract=lambda a, b: join(a.real - b.real, a.imag - b.imag),
    multiply=lambda a, b: join(
        a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real
    ),
    divide=lambda a, b: a * (1 / b if kind_of(b) != "c" else np.conj(b) * (1 / _squared_size(b))),
    reciprocal=lambda z: 1 / z,
    negative=lambda z: join(-z.real, -z.imag),
    conjugate=lambda z: join(z.real, -z.imag),
    absolute=lambda z: np.sqrt(_squared_size(z)),
    exp=lambda z: np.exp(z.real) * join(np.cos(z.imag), np.sin(z.imag)),
    log=lambda z: join(0.5 * np.log(_squared_size(z)), np.arctan2(z.imag, z.real)),
    sqrt=_complex_sqrt,
    power=_complex_power,
    sinh=lambda z: join(np.sinh(z.real) * np.cos(z.imag), np.cosh(z.real) * np.sin(z.imag)),
    cosh=lambda z: join(np.cosh(z.real) * np.cos(z.imag), np.sinh(z.real) * np.sin(z.imag)),
    tanh=_complex_tanh,
    sin=lambda z: -1j * np.sinh(1j * z),
    cos=lambda z: np.cosh(1j * z),
    tan=lambda z: -1j * np.tanh(1j * z),
    equal=lambda a, b: (a.real == b.real) & (a.imag == b.imag),
    isfinite=lambda z: np.isfinite(z.real) & np.isfinite(z.imag),
    isnan=lambda z: np.isnan(z.real) | np.isnan(z.imag),
    where=lambda c, a, b: join(np.where(c, a.real, b.real), np.where(c, a.imag, b.imag)),
)
