"""What the models of NumPyro and PyMC share: sites, their latents, and the graph."""

import hashlib
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NoReturn

import numpy as np

from .. import _core
from .._arrays import Array
from .._core import InputError
from .._data import has_names, is_pandas, named_columns
from .._simulators import Simulator
from . import jaxpr
from .function import CHECKED, PROBES, TOLERANCE, differences, tracing
from .trace import Trace, Untraceable
from .values import Array as TracedArray
from .values import cells_of

# For a site whose prior stands in the likelihood, and for a normal one in its non-centred form.
IN_LIKELIHOOD = "flat"
STANDARD = "normal(0,1)"


@dataclass(frozen=True)
class Site:
    """A random variable. It has a latent for each of `priors`, or for each free coordinate."""

    name: str
    shape: tuple[int, ...]
    priors: Sequence[str]
    is_own_latent: bool = False  # Its prior is one of Tercet's.
    can_be_centered: bool = False


# From the latents, and which are centred, to: the log of all the density that their priors leave
# out, the value of each site and deterministic quantity by name, and the pointwise likelihood.
Density = Callable[[Any, Any], tuple[Any, dict[str, Any], list[Any]]]


def texts(form: str, shape: tuple[int, ...], *arguments: Any) -> list[str]:
    columns = [
        np.broadcast_to(np.asarray(each, float), shape).ravel().tolist() for each in arguments
    ]
    return [f"{form}({','.join(map(repr, row))})" for row in zip(*columns, strict=True)]


def element_names(name: str, shape: tuple[int, ...]) -> list[str]:
    return [f"{name}[{','.join(map(str, at))}]" if at else name for at in np.ndindex(shape)]


def by_site(elements: Mapping[str, Array], sites: Sequence[Site]) -> dict[str, Array]:
    """Gathers the elements into an array for each site, whose first axis is the draw."""
    found = {}
    for site in sites:
        names = element_names(site.name, site.shape)
        if lacking := [name for name in names if name not in elements]:
            raise InputError(f"the run has no {lacking[0]}. Give the model that it fitted.")
        found[site.name] = np.stack([elements[x] for x in names], -1).reshape(-1, *site.shape)
    return found


def by_element(sites: Mapping[str, Array]) -> dict[str, Array]:
    return {
        element: column
        for name, x in sites.items()
        for element, column in zip(
            element_names(name, x.shape[1:]), x.reshape(len(x), -1).T, strict=True
        )
    }


def new_values(data: Any, known: Sequence[str], kind: str) -> dict[str, Any]:
    """A frame may have other columns too, but a dict's other keys are mistakes."""
    given = dict(named_columns(data)) if has_names(data) else {}
    strays = set(given) - set(known) if isinstance(data, Mapping) else set()
    if strays or not set(given) & set(known):
        raise InputError(
            f"give the new data as a dict, by the names of the model's {kind}: {known}."
        )
    return {k: x.to_numpy() if is_pandas(x) else x for k, x in given.items() if k in known}


def refuse_prior(obstacles: str) -> NoReturn:
    raise InputError(
        f"the model has {obstacles}, so its prior cannot be drawn from. Give every variable a "
        "proper distribution, with no further terms."
    )


def partly_centered(latents: Any, is_centered: Any, loc: Any, scale: Any) -> tuple[Any, Any]:
    """A normal site's value, and the log density of its centred elements."""
    jnp = sys.modules["jax.numpy"]
    log_density = -0.5 * ((latents - loc) / scale) ** 2 - jnp.log(scale) - 0.5 * np.log(2 * np.pi)
    return jnp.where(is_centered, latents, loc + scale * latents), jnp.where(
        is_centered, log_density, 0
    ).sum()


@dataclass
class ImportedModel:
    """A model for `tercet.sample`, with its own names and priors."""

    language: str
    sites: Sequence[Site]
    density: Density
    order: Sequence[str]  # Of the sites and deterministic quantities.
    is_normalized: bool
    simulator: Simulator

    def __str__(self) -> str:
        return f"a model from {self.language}"

    @cached_property
    def _reference(self) -> Callable[[Array, Any], Any]:
        jax = sys.modules["jax"]
        value: Callable[[Array, Any], Any] = jax.jit(lambda *given: self.density(*given)[0])
        return value

    def core(self, centered: Sequence[bool] | None = None) -> _core.Imported:
        start = time.perf_counter()
        priors = [prior for site in self.sites for prior in site.priors]
        which = np.zeros(len(priors), bool) if centered is None else np.array(centered)
        priors = [IN_LIKELIHOOD if own else prior for own, prior in zip(which, priors, strict=True)]
        points = _core.prior_draws(
            [f"x{i}" for i in range(len(priors))], priors, np.empty(0), PROBES
        )
        trace = Trace(points)
        try:
            with tracing(trace):
                total, values, terms = jaxpr.through_jax(
                    self.density, TracedArray(trace.inputs, "f"), which
                )
                cells = {name: cells_of(values[name]) for name in self.order}
                pointwise = np.concatenate(
                    [np.empty(0), *(cells_of(each).ravel() for each in terms)]
                )
        except (Untraceable, _core.TooLarge) as refusal:
            raise InputError(f"{self} cannot be imported: {refusal}.") from None
        latents, outputs, order = self._columns(priors, cells)
        own = {site.name for site in self.sites if site.is_own_latent}
        shown = np.concatenate(
            [np.empty(0), *(x.ravel() for name, x in cells.items() if name not in own)]
        )
        likelihood = _core.Likelihood(trace.graph, float(cells_of(total)), shown, pointwise)
        difference = partial(self._difference, which, trace.is_inexact)
        if reason := difference(False, points[:CHECKED], likelihood):
            raise InputError(f"{self} cannot be imported: {reason}.")
        likelihood.check_with(partial(difference, True))
        likelihood.seconds = time.perf_counter() - start
        digest = hashlib.sha256(
            str([f"{x:.9g}" for x in likelihood.values(points).ravel()]).encode()
        )
        return _core.Imported(
            latents,
            outputs,
            order,
            self.is_normalized,
            likelihood,
            digest.hexdigest()[:16],
            self.core,
        )

    def _columns(
        self, priors: list[str], cells: dict[str, Array]
    ) -> tuple[list[Any], list[Any], list[Any]]:
        latents: list[Any] = []
        firsts = {}
        for site in self.sites:
            firsts[site.name] = len(latents)
            names = element_names(site.name, site.shape)
            if not site.is_own_latent:
                names = (
                    names
                    if len(names) == len(site.priors)
                    else element_names(site.name, (len(site.priors),))
                )
                names = [f"{name} (latent)" for name in names]
            for name in names:
                latents.append(
                    (name, priors[len(latents)], site.is_own_latent, site.can_be_centered)
                )
        outputs: list[Any] = []
        order = []
        for name, own in cells.items():
            for k, element in enumerate(element_names(name, own.shape)):
                is_latent = name in firsts and latents[firsts[name]][2]
                order.append((False, firsts[name] + k) if is_latent else (True, len(outputs)))
                # A constant element, as of a triangular matrix, has no chains to converge.
                outputs += (
                    [] if is_latent else [(element, name in firsts and _core.is_node(own.flat[k]))]
                )
        return latents, outputs, order

    def _difference(
        self,
        which: Any,
        is_inexact: bool,
        in_posterior: bool,
        points: Array,
        likelihood: _core.Likelihood,
    ) -> str:
        with jaxpr.double_precision():
            true = np.array([self._reference(point, which) for point in points])
        own = likelihood.values(points)[:, 0]
        differs = differences(own, true, TOLERANCE, is_inexact, in_posterior)
        k = int(np.argmax(differs))
        return f"its graph gives {own[k]:.9g} where JAX gives {true[k]:.9g}" if differs[k] else ""
