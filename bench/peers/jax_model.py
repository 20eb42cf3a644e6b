"""A density as a NumPyro model, as a function of unconstrained points, and on the unit cube."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from data_sets import Data
from densities import Density
from jax.flatten_util import ravel_pytree
from numpyro.infer.util import constrain_fn, potential_energy

numpyro.enable_validation(False)

SUPPORTS = {"Flat": dist.constraints.real, "HalfFlat": dist.constraints.positive}


class NumPyro:
    xp = jnp

    def __init__(self) -> None:
        self.names = (f"term{i}" for i in count())

    def sample(self, name: str, family: str, *arguments: Any, size: int | None = None) -> Any:
        shape = (size,) if size else ()
        if family in SUPPORTS:
            return numpyro.sample(name, dist.ImproperUniform(SUPPORTS[family], (), shape))
        return numpyro.sample(name, getattr(dist, family)(*arguments).expand(shape))

    def observe(self, y: Any, family: str, *arguments: Any) -> None:
        numpyro.sample(next(self.names), getattr(dist, family)(*arguments), obs=y)

    def add(self, term: Any) -> None:
        numpyro.factor(next(self.names), term)

    def derived(self, name: str, value: Any) -> Any:
        return numpyro.deterministic(name, value)

    def constant(self, value: Any) -> Any:
        return jax.lax.stop_gradient(value)

    def recur(self, weight: Any, shocks: Any, count: int) -> Any:
        return self.scan(lambda last, shock: weight * last + shock, jnp.zeros(()), shocks)

    def scan(self, step: Callable[[Any, Any], Any], first: Any, inputs: Any) -> Any:
        return jax.lax.scan(lambda state, x: (step(state, x),) * 2, first, inputs)[1]


class OnCube(NumPyro):
    """Takes each parameter from its prior's quantile function."""

    def __init__(self, density: Density, data: Data, quantiles: Any) -> None:
        self.left, self.log_likelihood = quantiles, 0
        self.values: dict[str, Any] = {}
        density(self, data)

    def sample(self, name: str, family: str, *arguments: Any, size: int | None = None) -> Any:
        own, self.left = self.left[:size] if size else self.left[0], self.left[size or 1 :]
        return self.derived(name, getattr(dist, family)(*arguments).icdf(own))

    def observe(self, y: Any, family: str, *arguments: Any) -> None:
        self.add(getattr(dist, family)(*arguments).log_prob(y).sum())

    def add(self, term: Any) -> None:
        self.log_likelihood += term

    def derived(self, name: str, value: Any) -> Any:
        self.values[name] = value
        return value


def numpyro_model(density: Density, data: Data) -> Callable[[], None]:
    return lambda: density(NumPyro(), data)


class Unconstrained:
    """Its origin is at the guess, and at 0 for the parameters that the guess leaves out."""

    def __init__(self, density: Density, data: Data, guess: Mapping[str, Any] = {}) -> None:
        self.model = numpyro_model(density, data)

        def first() -> Any:
            point = {}

            def choose(site: dict[str, Any]) -> Any:
                if site["type"] != "sample" or site["is_observed"]:
                    return None
                name, transform = site["name"], dist.biject_to(site["fn"].support)
                point[name] = jnp.zeros(site["fn"].shape())
                if name in guess:
                    point[name] += transform.inv(jnp.array(guess[name]))
                return transform(point[name])

            numpyro.handlers.substitute(numpyro.handlers.seed(self.model, 0), None, choose)()
            return point

        # Without jit, JAX would compile each operation by itself.
        self.origin, self.unravel = ravel_pytree(jax.jit(first)())

    def log_density(self, point: Any) -> Any:
        return -potential_energy(self.model, (), {}, self.unravel(point))

    def values(self, point: Any) -> Any:
        return constrain_fn(self.model, (), {}, self.unravel(point), return_deterministic=True)


def of_each(values: Callable[[Any], Any]) -> Any:
    """The same function for points of (chain, draw, coordinate)."""
    return jax.jit(jax.vmap(jax.vmap(values)))
