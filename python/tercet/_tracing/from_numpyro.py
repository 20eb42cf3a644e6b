"""Imports a NumPyro model."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from numpyro import distributions, handlers

from .._core import InputError
from . import jaxpr
from .function import tracing
from .imported import IN_LIKELIHOOD, STANDARD, ImportedModel, Site, partly_centered, texts
from .simulate_numpyro import NumpyroSimulator
from .trace import Trace, Untraceable
from .values import Array, has_nodes, plain

# Tercet's own form of a prior, and the attributes that are its arguments.
FORMS = {
    "Normal": ("normal", "loc scale"),
    "Uniform": ("uniform", "low high"),
    "LogUniform": ("loguniform", "low high"),
    "HalfNormal": ("halfnormal", "scale"),
    "LogNormal": ("lognormal", "loc scale"),
    "Cauchy": ("cauchy", "loc scale"),
    "HalfCauchy": ("halfcauchy", "scale"),
    "StudentT": ("studentt", "df loc scale"),
    "Exponential": ("exponential", "rate"),
    "Gamma": ("gamma", "concentration rate"),
    "Beta": ("beta", "concentration1 concentration0"),
}
WRAPPERS = (distributions.ExpandedDistribution, distributions.Independent)


def _base(site: dict[str, Any]) -> Any:
    base = site["fn"]
    while isinstance(base, WRAPPERS):
        base = base.base_dist
    return base


def _log_density(site: dict[str, Any], value: Any) -> Any:
    return site["fn"].log_prob(value) * (1 if site["scale"] is None else site["scale"])


def _is_latent(site: dict[str, Any]) -> bool:
    return bool(site["type"] == "sample" and not site["is_observed"])


def _run(model: Callable[[], Any], value_of: Callable[[dict[str, Any]], Any]) -> dict[str, Any]:
    def substitute(site: dict[str, Any]) -> Any:
        return value_of(site) if _is_latent(site) else None

    placed = handlers.substitute(handlers.seed(model, 0), substitute_fn=substitute)
    return dict(handlers.trace(placed).get_trace())


def _free_form(site: dict[str, Any]) -> tuple[Any, tuple[int, ...]]:
    """The map onto its support, and the shape of what that takes."""
    if site["fn"].is_discrete:
        raise InputError(f"{site['name']} is discrete. Sum over it in the model.")
    transform = distributions.biject_to(site["fn"].support)
    return transform, transform.inverse_shape(
        site["fn"].shape(site["kwargs"].get("sample_shape", ()))
    )


def _survey(model: Callable[[], Any]) -> tuple[list[Site], list[str], bool]:
    """Which priors are constant shows when all the sites' values depend on a traced number."""
    found: list[tuple[str, str, tuple[int, ...], int]] = []
    order: list[str] = []

    def arguments_at(x: Any) -> list[list[Any]]:
        arguments = []

        def value_of(site: dict[str, Any]) -> Any:
            transform, free = _free_form(site)
            value, base = transform(jnp.full(free, x[0])), _base(site)
            family = type(base).__name__ if site["scale"] is None else ""
            found.append((site["name"], family, value.shape, int(np.prod(free))))
            arguments.append([getattr(base, key) for key in FORMS.get(family, ("", ""))[1].split()])
            return value

        run = _run(model, value_of).items()
        order.extend(
            name for name, site in run if _is_latent(site) or site["type"] == "deterministic"
        )
        return arguments

    trace = Trace(np.zeros((1, 1)))
    sites = []
    with tracing(trace):
        every = jaxpr.through_jax(arguments_at, Array(trace.inputs, "f"))
        for (name, family, shape, size), arguments in zip(found, every, strict=True):
            if family in FORMS and not has_nodes(arguments):
                sites.append(
                    Site(name, shape, texts(FORMS[family][0], shape, *plain(arguments)), True)
                )
            elif family == "Normal":
                sites.append(Site(name, shape, [STANDARD] * size, can_be_centered=True))
            else:
                sites.append(Site(name, shape, [IN_LIKELIHOOD] * size))
    return (
        sites,
        order,
        all(each[1] not in ("ImproperUniform", "MaskedDistribution", "") for each in found),
    )


def from_numpyro(model: Callable[..., Any], /, *args: Any, **kwargs: Any) -> ImportedModel:
    """Makes a NumPyro model into one for `sample`. It is evaluated in float64.

    Args:
        model: A function with `numpyro.sample` statements. Its latent sites must be continuous.
        *args: Its arguments, as for `MCMC.run`.
        **kwargs: Its keyword arguments.

    Raises:
        InputError: The model has a discrete latent site, or an operation that cannot be traced.
    """

    def bound() -> Any:
        return model(*args, **kwargs)

    try:
        sites, order, is_normalized = _survey(bound)
    except Untraceable as refusal:
        raise InputError(f"the model cannot be imported: {refusal}.") from None
    if not sites:
        raise InputError("the model has no latent site to sample.")
    ends = np.cumsum([len(site.priors) for site in sites])
    places = {
        site.name: (site, slice(end - len(site.priors), end))
        for site, end in zip(sites, ends, strict=True)
    }

    def density(latents: Any, is_centered: Any) -> tuple[Any, dict[str, Any], list[Any]]:
        parts = []

        def value_of(message: dict[str, Any]) -> Any:
            site, place = places[message["name"]]
            if site.is_own_latent:
                return latents[place].reshape(site.shape)
            if site.can_be_centered:
                own, which = (x[place].reshape(site.shape) for x in (latents, is_centered))
                value, part = partly_centered(own, which, _base(message).loc, _base(message).scale)
            else:
                transform, shape = _free_form(message)
                value = transform(free := latents[place].reshape(shape))
                part = (
                    _log_density(message, value).sum()
                    + transform.log_abs_det_jacobian(free, value).sum()
                )
            parts.append(part)
            return value

        run = _run(bound, value_of)
        observed = [x for x in run.values() if x["type"] == "sample" and x["is_observed"]]
        terms = [_log_density(site, site["value"]) for site in observed]
        pointwise = [
            term
            for term, site in zip(terms, observed, strict=True)
            if type(site["fn"]) is not distributions.Unit
        ]
        return (
            sum(parts) + sum(map(jnp.sum, terms)),
            {name: run[name]["value"] for name in order},
            pointwise,
        )

    simulator = NumpyroSimulator(model, args, kwargs, sites, is_normalized)
    return ImportedModel("numpyro", sites, density, order, is_normalized, simulator)
