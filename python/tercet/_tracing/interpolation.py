"""np.interp and SciPy's interpolators, as polynomials between knots."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .arrays import numpy, take
from .library import ADAPTERS, stands_for
from .reductions import linear_in, polyval
from .trace import current, refuse
from .values import Selected, as_value, cells_of, has_nodes, plain

MOST_PAIRS = 200_000


def _piece_of(knots: Any, x: Any) -> Any:
    return (
        np.searchsorted(knots[1:-1], x, "right") if len(knots) > 2 else np.zeros(np.shape(x), int)
    )


def _on_fixed_knots(x: Any, knots: Any) -> tuple[Any, Any]:
    """Knots that only shift and stretch, as with a redshift, can stay while x moves."""
    if not has_nodes(knots):
        return x, np.asarray(plain(knots), float)
    probed = current.get().at_probes(cells_of(knots))
    shares = (probed - probed[0]) / (probed[-1] - probed[0])
    shares = shares[:, np.isfinite(shares).all(axis=0)]
    if shares.size > 0 and np.ptp(shares, axis=1).max() < 1e-10:
        return (x - knots[0]) / (knots[-1] - knots[0]), shares[:, 0]
    if np.size(x) * len(knots) > MOST_PAIRS:
        refuse("it interpolates between many knots that depend on parameters")
    return x, knots


def _linear(x: Any, knots: Any, values: Any) -> Any:
    """It goes on straight beyond the ends."""
    x, knots = _on_fixed_knots(x, knots)
    piece = _piece_of(knots, x)
    slopes = np.diff(values) / np.diff(knots)
    return take(values, piece) + take(slopes, piece) * (x - take(knots, piece))


def _filled(value: Any, x: Any, knots: Any, below: Any, above: Any) -> Any:
    return np.where(x < knots[0], below, np.where(x > knots[-1], above, value))


@numpy("interp")
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    if isinstance(x, Selected):
        return Selected(_interp(x.whole, xp, fp, left, right), x.mask)
    x, xp, fp = (np.add(each, 0.0) for each in (x, xp, fp))
    xp, fp = (each.to_numpy() if hasattr(each, "to_numpy") else each for each in (xp, fp))
    ends = fp[0] if left is None else left, fp[-1] if right is None else right
    return _filled(_linear(x, xp, fp), x, xp, *ends)


def _pieces(real: Any) -> Any:
    """As a PPoly."""
    module = sys.modules["scipy.interpolate"]
    if isinstance(real, module.interp1d):
        if real._kind != "spline" and real._kind != "cubic":
            if real._kind != "linear" or real.y.ndim > 1:
                refuse("this kind of interp1d cannot be traced")
            return module.PPoly([np.diff(real.y) / np.diff(real.x), real.y[:-1]], real.x)
        real = module.BSpline(real._spline.t, real._spline.c.ravel(), real._spline.k)
    if isinstance(real, module.PPoly):
        return real
    pieces = module.PPoly.from_spline(getattr(real, "_eval_args", real))
    kept = np.diff(pieces.x) > 0
    return module.PPoly(pieces.c[:, kept], np.unique(pieces.x))


class Curve:
    """`real` gives the knots and what lies beyond them, and also the coefficients by default."""

    def __init__(self, real: Any, coefficients: Any = None) -> None:
        self._real, self._coefficients = real, coefficients

    def __call__(self, x: Any, nu: int = 0) -> Any:
        if isinstance(x := as_value(x), Selected):
            return Selected(self(x.whole, nu), x.mask)
        if self._coefficients is None and not has_nodes(x):
            return self._real(plain(x), *[nu] * (nu > 0))
        pieces = _pieces(self._real)
        knots = pieces.x
        if pieces.c.ndim > 2 or knots[0] > knots[-1]:
            refuse("this interpolator cannot be traced")
        rows = list(pieces.c if self._coefficients is None else self._coefficients)
        for _ in range(nu):
            rows = [row * (len(rows) - 1 - k) for k, row in enumerate(rows[:-1])]
        x = np.add(x, 0.0)
        extension = getattr(self._real, "ext", None)
        if getattr(self._real, "extrapolate", None) == "periodic":
            x = knots[0] + (x - knots[0]) % (knots[-1] - knots[0])
        x = np.clip(x, knots[0], knots[-1]) if extension == 3 else x
        piece = _piece_of(knots, x)
        value = polyval([take(row, piece) for row in rows], x - take(knots, piece))
        # Asked beyond its ends, it shows by itself what it does there.
        if getattr(self._real, "bounds_error", False) or extension == 2:
            return _filled(value, x, knots, np.nan, np.nan)
        if (
            extension == 1
            or getattr(self._real, "extrapolate", getattr(self._real, "_extrapolate", True))
            is False
        ):
            return _filled(value, x, knots, *self._real([knots[0] - 1, knots[-1] + 1]))
        return value

    def __getattr__(self, name: str) -> Any:
        if self._coefficients is not None:
            refuse(f"{name} of an interpolator of parameters cannot be traced")
        own = getattr(self._real, name)
        return (lambda *order: Curve(own(*order))) if name.endswith("derivative") else own


ADAPTERS.update(dict.fromkeys(["interp1d", "PPoly", "BSpline", "UnivariateSpline"], Curve))


@stands_for(
    "scipy.interpolate",
    "CubicSpline InterpolatedUnivariateSpline make_interp_spline",
    is_eager=True,
)
def _spline(real: Any, x: Any, y: Any, *arguments: Any, **options: Any) -> Any:
    """These are linear in y."""

    def through(values: Any) -> Any:
        return real(plain(x), values, *plain(arguments), **plain(options))

    if not has_nodes(y):
        return Curve(through(plain(y)))
    coefficients = linear_in(lambda unit: _pieces(through(unit)).c, as_value(y))
    return Curve(through(np.zeros(len(y))), coefficients)


@stands_for(
    "scipy.interpolate",
    "PchipInterpolator Akima1DInterpolator UnivariateSpline BSpline",
    is_eager=True,
)
def _of_data(real: Any, *arguments: Any, **options: Any) -> Curve:
    return Curve(real(*plain(arguments), **plain(options)))


@stands_for("scipy.interpolate", "interp1d", is_eager=True)
def _interp1d(
    real: Any, x: Any, y: Any, kind: Any = "linear", **options: Any
) -> Callable[..., Any]:
    if kind != "linear" or not has_nodes([x, y, options]):
        curve: Curve = _spline(real, x, y, kind, **options)
        return curve
    x, y, fill = as_value(x), as_value(y), options.get("fill_value", np.nan)
    if not has_nodes(x):
        order = np.argsort(plain(x))
        x, y = take(plain(x), order), take(y, order)
    else:
        y = np.where(np.all(np.diff(x) > 0), y, np.nan)  # The real one would sort them.
    if isinstance(fill, str):
        return partial(lambda at: _linear(np.add(as_value(at), 0.0), x, y))
    ends = fill if isinstance(fill, tuple) else (fill, fill)
    return lambda at: _interp(
        as_value(at), x, y, *(ends if options.get("bounds_error") is False else [np.nan] * 2)
    )


@stands_for("scipy.interpolate", "splev", is_eager=True)
def _splev(_: Any, x: Any, tck: Any, der: int = 0) -> Any:
    return Curve(sys.modules["scipy.interpolate"].BSpline(*plain(tck)))(x, der)


def _on_grid(real: Any, points: Any) -> Any:
    if not has_nodes(points):
        return real(plain(points))
    if real.method != "linear" or real.values.ndim != len(real.grid):
        refuse("this interpolator on a grid cannot be traced")
    if isinstance(points, tuple):
        points = np.stack(np.broadcast_arrays(*points), axis=-1)
    elif np.ndim(points := as_value(points)) == 1:
        points = points.reshape(-1, len(real.grid))
    corners: list[tuple[Any, Any]] = [(0, 1.0)]
    is_outside: Any = np.False_
    for knots, x in zip(real.grid, np.moveaxis(points, -1, 0), strict=True):
        piece = _piece_of(knots, x)
        share = (x - take(knots, piece)) / take(np.diff(knots), piece)
        is_outside = is_outside | (x < knots[0]) | (x > knots[-1])
        corners = [
            (place * len(knots) + piece + step, weight * own)
            for place, weight in corners
            for step, own in enumerate([1 - share, share])
        ]
    value = sum(weight * take(real.values.ravel(), place) for place, weight in corners)
    fill = np.nan if real.bounds_error else real.fill_value
    return value if fill is None else np.where(is_outside, fill, value)


ADAPTERS["poly1d"] = lambda real: partial(polyval, real.coeffs)
ADAPTERS["RegularGridInterpolator"] = lambda real: partial(_on_grid, real)
