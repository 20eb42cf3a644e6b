"""Priors in each form that users write them, as text for the core or a transform of quantiles."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ._arrays import Array, as_doubles
from ._core import InputError
from ._quantiles import has_slow_quantiles, tabulated
from .joint_priors import as_joint

Transform = Callable[[Array], Any]
Priors = Mapping[Any, Any] | Sequence[Any]
# Each function takes the quantiles at its place in a point, and returns those parameters.
Quantiles = Sequence[tuple[int | slice, Transform]]


@dataclass(frozen=True)
class Space:
    """A function's parameters. A prior is "" where the transform makes the parameter."""

    names: list[str]
    priors: list[str]
    transform: Callable[[Array], Array] | None = None
    starts: Array | None = None
    exact_transform: Callable[[Array], Array] | None = None  # If `transform` interpolates.
    # What `transform` is made of: quantile functions, or the user's own transform and whether that
    # takes many points.
    quantiles: Quantiles = ()
    traceable: tuple[Transform, bool] | None = None


def _form(name: str, *numbers: float) -> str:
    return f"{name}({','.join(repr(float(number)) for number in numbers)})"


def _scipy_text(frozen: Any) -> str:
    """The core's own form of the distribution, which has exact tails and slopes; or ""."""
    family = frozen.dist
    shape_names = (family.shapes or "").replace(",", " ").split()
    given = dict(zip([*shape_names, "loc", "scale"], frozen.args, strict=False)) | frozen.kwds
    loc, scale = given.get("loc", 0), given.get("scale", 1)
    match type(family).__name__, [given[name] for name in shape_names], loc:
        case "uniform_gen", [], _:
            return _form("uniform", loc, loc + scale)
        case "norm_gen", [], _:
            return _form("normal", loc, scale)
        case "truncnorm_gen", [a, b], _:
            return _form("truncnormal", loc, scale, loc + a * scale, loc + b * scale)
        case "halfnorm_gen", [], _:
            return _form("truncnormal", loc, scale, loc, math.inf)
        case "cauchy_gen", [], _:
            return _form("cauchy", loc, scale)
        case "t_gen", [freedom], _ if freedom < math.inf:
            return _form("studentt", freedom, loc, scale)
        case "halfcauchy_gen", [], 0:
            return _form("halfcauchy", scale)
        case "reciprocal_gen", [a, b], 0:
            return _form("loguniform", a * scale, b * scale)
        case "lognorm_gen", [sd], 0:
            return _form("lognormal", math.log(scale), sd)
        case "expon_gen", [], 0:
            return _form("exponential", 1 / scale)
        case "gamma_gen", [shape], 0:
            return _form("gamma", shape, 1 / scale)
        case "beta_gen", [a, b], 0 if scale == 1:
            return _form("beta", a, b)
    return ""


def _quantile_function(prior: Any) -> Transform | None:
    function: Transform | None = getattr(prior, "ppf", None) or getattr(prior, "icdf", None)
    return function


def prior_text(name: str, prior: Any) -> str:
    """As for --prior, or "" for a distribution that only its quantile function describes."""
    if isinstance(prior, str) and prior:
        return prior
    if isinstance(prior, Real):
        return repr(float(prior))
    if as_joint(prior):
        return ""
    quantile = _quantile_function(prior)
    if quantile is None or getattr(prior, "numargs", 0) > 0:
        raise InputError(
            f"the prior of {name} is {prior!r}. Give text such as 'uniform(0,1)', a number to fix "
            "it, or a frozen distribution such as scipy.stats.norm(0, 1)."
        )
    median = as_doubles(quantile(np.array(0.5)))
    if median.ndim > 0 or not np.isfinite(median):
        raise InputError(f"the prior of {name} has the median {median}. Check its arguments.")
    return _scipy_text(prior) if hasattr(prior, "dist") else ""


def _checked_names(names: Sequence[str] | None, count: int | None) -> list[str]:
    if names is None and count is None:
        raise InputError("a prior transform needs the parameters' names=, or their number ndim=.")
    listed = [f"x{i}" for i in range(count or 0)] if names is None else list(names)
    if isinstance(names, str) or not all(isinstance(name, str) and name for name in listed):
        raise InputError("the parameters' names must be a list of texts.")
    if not listed or len(set(listed)) != len(listed) or count not in (None, len(listed)):
        raise InputError(f"give {count or 'the'} parameters a different name each, not {listed}.")
    if {"chain", "draw"} & set(listed):
        raise InputError("'chain' and 'draw' number the draws. Give the parameter another name.")
    return listed


def _by_column(quantiles: Quantiles, points: Array) -> Array:
    for place, quantile in quantiles:
        points[:, place] = quantile(points[:, place])
    return points


def _by_element(priors: Mapping[Any, Any]) -> tuple[list[str], list[Any], Quantiles]:
    """Each parameter's name and prior, and the joint priors. Those stand for several parameters."""
    names: list[str] = []
    each: list[Any] = []
    joints = []
    for key, prior in priors.items():
        if joint := as_joint(prior):
            own = list(key) if isinstance(key, tuple) else [f"{key}[{at}]" for at in joint.indices]
            if len(own) != len(joint.indices):
                raise InputError(f"the prior of {key} is of {len(joint.indices)} parameters.")
            joints.append((slice(len(names), len(names) + len(own)), joint))
        elif isinstance(key, tuple):
            raise InputError(f"{key} need a joint prior. Otherwise give each name its own.")
        else:
            own = [key]
        names += own
        each += [prior] * len(own)
    return names, each, joints


def from_priors(priors: Priors, names: Sequence[str] | None, ndim: int | None) -> Space:
    if isinstance(priors, str) or (isinstance(priors, Mapping) and names is not None):
        raise InputError("give the priors as a dict by name, or as a list with names=.")
    joints: Quantiles = []
    if isinstance(priors, Mapping):
        names, each, joints = _by_element(priors)
    elif as_joint(priors) or any(map(as_joint, each := list(priors))):
        raise InputError("give a joint prior in a dict of priors, under its parameters' name.")
    if ndim not in (None, len(each)):
        raise InputError(f"ndim is {ndim}, but there are {len(each)} priors. Leave it out.")
    names = _checked_names(names, len(each))
    texts = [prior_text(name, prior) for name, prior in zip(names, each, strict=True)]
    single = {
        i: quantile
        for i, text in enumerate(texts)
        if not text and (quantile := _quantile_function(each[i]))
    }
    if not single and not joints:
        return Space(names, texts)
    slow = {id(each[i]): i for i in single if has_slow_quantiles(each[i])}
    tables = {key: tabulated(each[i], single[i]) for key, i in slow.items()}
    fast = [*((i, tables.get(id(each[i]), quantile)) for i, quantile in single.items()), *joints]
    exact = [*single.items(), *joints]
    return Space(names, texts, partial(_by_column, fast), None, partial(_by_column, exact), exact)


def from_transform(transform: Transform, names: Sequence[str] | None, ndim: int | None) -> Space:
    """The transform may take one point, as in dynesty, or many, as in UltraNest."""
    names = _checked_names(names, ndim)

    def checked(result: Any, shape: tuple[int, ...]) -> Array:
        values = as_doubles(result)
        if values.shape != shape and (values.size, shape) != (1, (1,)):
            raise InputError(f"the prior transform turned the shape {shape} into {values.shape}.")
        return values.reshape(shape)

    def one_by_one(points: Array) -> Array:
        return np.array([checked(transform(point), point.shape) for point in points])

    def all_at_once(points: Array) -> Array:
        return checked(transform(points), points.shape)

    trial = np.random.default_rng(0).random((len(names) + 7, len(names)))

    def attempt(way: Callable[[Array], Array], step: int) -> Array | None:
        try:
            return way(trial[::step].copy())[::step]
        except Exception:
            return None

    # A transform of one point may accept many, and mistake them for coordinates.
    ways = [attempt(all_at_once, 1), attempt(all_at_once, -1), attempt(one_by_one, 1)]
    answers = [answer for answer in ways if answer is not None]
    takes_many = ways[0] is not None and ways[1] is not None
    agree = all(np.allclose(answer, answers[0], rtol=1e-14, atol=0) for answer in answers)
    way = all_at_once if takes_many and agree else one_by_one
    return Space(names, [""] * len(names), way, traceable=(transform, ways[2] is None))


def from_starts(start: Any, names: Sequence[str] | None, ndim: int | None) -> Space:
    starts = np.atleast_2d(as_doubles(start))
    if starts.ndim != 2 or starts.size == 0 or ndim not in (None, starts.shape[1]):
        raise InputError(f"start has the shape {starts.shape}. Give a row for each point.")
    if not np.isfinite(starts).all():
        raise InputError("start holds NaN or infinity. Give finite points.")
    return Space(_checked_names(names, starts.shape[1]), [], starts=starts)
