"""Draws from an imported NumPyro model."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np
from numpyro import distributions, handlers
from numpyro.primitives import Messenger

from .._arrays import Array, as_doubles
from .._core import InputError
from .imported import Site, by_element, by_site, new_values, refuse_prior
from .jaxpr import double_precision


def _is_factor(site: Mapping[str, Any]) -> bool:
    return type(site["fn"]) is distributions.Unit


class _Unobserving(Messenger):  # type: ignore[misc]
    """Draws the responses, and keeps those of their values that are not left from the fit."""

    def __init__(self, model: Callable[[], Any], fitted: Mapping[str, Array], is_new: bool) -> None:
        super().__init__(model)
        self.fitted, self.is_new = fitted, is_new
        self.given: dict[str, Any] = {}

    def process_message(self, site: dict[str, Any]) -> None:
        if site["type"] != "sample" or site["name"] not in self.fitted:
            return
        value, shape = site["value"], site["fn"].shape()
        is_stale = self.is_new and isinstance(value, np.ndarray | jax.Array)
        is_stale = is_stale and np.array_equal(value, self.fitted[site["name"]])
        if value is not None and not is_stale:
            self.given[site["name"]] = value
        if value is not None and not (is_stale and site["fn"].batch_shape):
            whole = np.broadcast_shapes(np.shape(value), shape)
            site["fn"] = site["fn"].expand(whole[: len(whole) - site["fn"].event_dim])
        site["value"], site["is_observed"] = None, False


@dataclass(frozen=True)
class NumpyroSimulator:
    """New data are a dict of the model's arguments, which replace those of the fit."""

    model: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    sites: list[Site]
    is_normalized: bool

    @cached_property
    def _fitted(self) -> dict[str, Any]:
        """The observed sites. Those that are improper cannot be drawn, so each is given a value."""

        def feasible(site: dict[str, Any]) -> Any:
            if site["type"] != "sample" or site["is_observed"]:
                return None
            shape = site["fn"].shape(site["kwargs"].get("sample_shape", ()))
            return site["fn"].support.feasible_like(np.zeros(shape))

        with double_precision():
            placed = handlers.substitute(
                handlers.seed(self._bound(None), 0), substitute_fn=feasible
            )
            run = handlers.trace(placed).get_trace()
        return {k: x for k, x in run.items() if x["type"] == "sample" and x["is_observed"]}

    def _bound(self, data: Any) -> Callable[[], Any]:
        signature = inspect.signature(self.model)
        bound = signature.bind(*self.args, **self.kwargs)
        if data is not None:
            bound.arguments |= new_values(data, list(signature.parameters), "arguments")
        return lambda: self.model(*bound.args, **bound.kwargs)

    def _responses(self) -> dict[str, Array]:
        return {k: as_doubles(x["value"]) for k, x in self._fitted.items() if not _is_factor(x)}

    def _draw(self, given: dict[str, Array], count: int, seed: int, data: Any) -> dict[str, Array]:
        """The responses, at given sites; or else all the other sites."""
        responses = self._responses()

        def draw_one(inputs: tuple[Any, dict[str, Any]]) -> dict[str, Any]:
            key, values = inputs
            model = _Unobserving(self._bound(data), responses, data is not None)
            run = handlers.trace(handlers.seed(handlers.substitute(model, values), key)).get_trace()
            for name, value in values.items():
                shape = run[name]["fn"].shape(run[name]["kwargs"].get("sample_shape", ()))
                if shape != value.shape:
                    raise InputError(
                        f"{name} was fitted in the shape {value.shape}, and the new data ask for "
                        f"{shape}. Keep its size."
                    )
            kept = [k for k, x in run.items() if x["type"] in ("sample", "deterministic")]
            return {k: run[k]["value"] for k in kept if (k in responses) == bool(given)}

        with double_precision():
            words = np.random.SeedSequence([seed, len(given)]).generate_state(2)
            keys = jax.random.split(jax.random.wrap_key_data(words), count)
            drawn = jax.lax.map(draw_one, (keys, given))
            order = responses if given else drawn
            return {name: np.asarray(drawn[name], dtype=np.float64) for name in order}

    def prior(self, count: int, seed: int) -> dict[str, Array]:
        if not self.is_normalized or any(map(_is_factor, self._fitted.values())):
            refuse_prior("an improper, masked or scaled site, or a numpyro.factor")
        return by_element(self._draw({}, count, seed, None))

    def simulate(self, parameters: dict[str, Array], seed: int, data: Any) -> dict[str, Array]:
        count = len(next(iter(parameters.values())))
        return self._draw(by_site(parameters, self.sites), count, seed, data)

    def observed(self, data: Any) -> dict[str, Array]:
        if data is None:
            return self._responses()
        model = _Unobserving(self._bound(data), self._responses(), True)
        blank = {site.name: np.ones(site.shape) for site in self.sites}
        with double_precision(), distributions.distribution.validation_enabled(False):
            jax.eval_shape(lambda x: handlers.seed(handlers.substitute(model, x), 0)() and 0, blank)
        return {name: as_doubles(value) for name, value in model.given.items()}
