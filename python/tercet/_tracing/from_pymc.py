"""Imports a PyMC model, through PyTensor's translation to JAX."""

from typing import Any

import numpy as np
import pymc
import pytensor
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from pymc.sampling.jax import get_jaxified_graph
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.replace import clone_replace, graph_replace
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import ancestors

from .._core import InputError
from .imported import IN_LIKELIHOOD, STANDARD, ImportedModel, Site, texts
from .jaxpr import double_precision
from .simulate_pymc import PymcSimulator

# Tercet's own form of a prior, and its arguments from those of PyMC's operation; or None.
FORMS: dict[str, tuple[str, Any]] = {
    "NormalRV": ("normal", lambda mu, sigma: (mu, sigma)),
    "UniformRV": ("uniform", lambda low, high: (low, high)),
    "HalfNormalRV": ("halfnormal", lambda loc, sigma: None if np.any(loc) else (sigma,)),
    "LogNormalRV": ("lognormal", lambda mu, sigma: (mu, sigma)),
    "CauchyRV": ("cauchy", lambda loc, scale: (loc, scale)),
    "HalfCauchyRV": ("halfcauchy", lambda *given: None if np.any(given[:-1]) else given[-1:]),
    "StudentTRV": ("studentt", lambda nu, mu, sigma: (nu, mu, sigma)),
    "HalfStudentTRV": ("halfstudentt", lambda nu, sigma: (nu, sigma)),
    "ExponentialRV": ("exponential", lambda scale: (1 / scale,)),
    "GammaRV": ("gamma", lambda shape, scale: (shape, 1 / scale)),
    "PyMCBetaRV": ("beta", lambda a, b: (a, b)),
    "BetaRV": ("beta", lambda a, b: (a, b)),
}


def _computed(outputs: list[Any], inputs: list[Any] | None = None) -> Any:
    return pytensor.function(inputs or [], outputs, mode="FAST_COMPILE", on_unused_input="ignore")


def _has_usual_support(model: Any, variable: Any) -> bool:
    """Another transform, such as `ordered`, cuts the prior without normalising it again."""
    own = model.rvs_to_transforms[variable]
    return own is None or type(own) is type(_default_transform(variable.owner.op, variable))


def _site_of(model: Any, variable: Any, shape: tuple[int, ...], size: int) -> Site:
    operation = variable.owner.op
    family = type(operation).__name__ if _has_usual_support(model, variable) else ""
    if family in FORMS:
        arguments = list(operation.dist_params(variable.owner))
        if not set(ancestors(arguments)) & set(model.basic_RVs):
            form, convert = FORMS[family]
            if (numbers := convert(*_computed(arguments)())) is not None:
                return Site(variable.name, shape, texts(form, shape, *numbers), True)
    if family == "NormalRV":
        return Site(variable.name, shape, [STANDARD] * size, can_be_centered=True)
    return Site(variable.name, shape, [IN_LIKELIHOOD] * size)


def _log_density(model: Any, variable: Any, value: Any) -> Any:
    """PyMC would copy and reshape the variables that it depends on, so they are hidden from it."""
    hidden = {each: each.type() for each in model.basic_RVs if each is not variable}
    stand_in = value.type()
    density = pymc.logp(clone_replace(variable, hidden), stand_in, warn_rvs=False)
    back = {new: old for old, new in hidden.items()} | {stand_in: value}
    return graph_replace(density, back, strict=False)


def _plain_erfcx(_: Any, node: Any) -> list[Any]:
    """The tails of a normal need it, and PyTensor has no translation of its own to JAX."""
    (x,) = node.inputs
    near, far = pt.minimum(x, 25), pt.maximum(x, 25)
    u = 0.5 / far**2
    series = (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))) / (far * np.sqrt(np.pi))
    return [pt.where(x < 25, pt.exp(near**2) * pt.erfc(near), series).astype(node.out.dtype)]


def _import(model: Any) -> ImportedModel:
    if model.discrete_value_vars:
        raise InputError(
            f"{model.discrete_value_vars[0].name} is discrete. Sum over it in the model."
        )
    if not model.free_RVs:
        raise InputError("the model has no free variable to sample.")
    shapes = model.eval_rv_shapes()
    latents, is_centered = pt.dvector(), pt.vector(dtype="bool")
    sites: list[Site] = []
    values: dict[Any, Any] = {each: model.rvs_to_values[each] for each in model.observed_RVs}
    parts = []
    for variable in model.free_RVs:
        shape, free_shape = (
            tuple(map(int, shapes[x.name])) for x in (variable, model.rvs_to_values[variable])
        )
        first, size = sum(len(site.priors) for site in sites), int(np.prod(free_shape))
        sites.append(site := _site_of(model, variable, shape, size))
        value, centered = (
            x[first : first + size].reshape(free_shape) for x in (latents, is_centered)
        )
        transform = model.rvs_to_transforms[variable]
        if site.can_be_centered:
            loc, scale = variable.owner.op.dist_params(variable.owner)
            parts.append(pt.where(centered, _log_density(model, variable, value), 0).sum())
            value = pt.where(centered, value, loc + scale * value)
        elif not site.is_own_latent:
            if transform is not None:
                parts.append(transform.log_jac_det(value, *variable.owner.inputs).sum())
                value = transform.backward(value, *variable.owner.inputs)
            parts.append(_log_density(model, variable, value).sum())
        values[variable] = variable.type.filter_variable(pt.cast(value, variable.dtype))
    terms = [_log_density(model, each, values[each]) for each in model.observed_RVs]
    total = sum(
        (each.sum() for each in [*parts, *terms, *model.potentials]),
        pt.constant(0.0, dtype="float64"),
    )
    shown = [*model.free_RVs, *model.deterministics]
    outputs = [total, *(values.get(each, each) for each in shown), *terms]
    # A value may hold the variables before it, so the last is replaced first.
    for variable in [*model.observed_RVs, *reversed(model.free_RVs)]:
        # Replacing one makes copies of those that depend on it.
        kind = variable.name, type(variable.owner.op)
        copies = [x for x in ancestors(outputs) if x.owner and (x.name, type(x.owner.op)) == kind]
        outputs = graph_replace(outputs, dict.fromkeys(copies, values[variable]), strict=False)
    # This also takes shapes from the parameters of random variables that are never drawn.
    graph = FunctionGraph(outputs=outputs, copy_inputs=False, copy_orphans=False)
    outputs = rewrite_graph(
        graph,
        include=("ShapeOpt", "canonicalize"),
        custom_rewrite=in2out(node_rewriter([pt.erfcx])(_plain_erfcx)),
    ).outputs
    function = get_jaxified_graph([latents, is_centered], outputs)
    order = [each.name for each in shown]

    def density(*given: Any) -> tuple[Any, dict[str, Any], list[Any]]:
        value, *rest = function(*given)
        return value, dict(zip(order, rest, strict=False)), rest[len(order) :]

    is_normalized = all(
        _has_usual_support(model, each)
        and type(each.owner.op).__name__ not in ("FlatRV", "HalfFlatRV")
        for each in model.free_RVs
    )
    simulator = PymcSimulator(model, sites, is_normalized)
    return ImportedModel("pymc", sites, density, order, is_normalized, simulator)


def from_pymc(model: Any = None) -> ImportedModel:
    """Makes a PyMC model into one for `sample`. It needs JAX.

    Args:
        model: A `pymc.Model` whose free variables are continuous. By default, that of the
            enclosing `with` block.

    Raises:
        InputError: The model has a discrete free variable.
    """
    # No C++ compiler is needed for the few constants that PyTensor folds.
    with pytensor.config.change_flags(cxx=""), double_precision():
        return _import(pymc.modelcontext(model))
