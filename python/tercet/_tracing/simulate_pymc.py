"""Draws from an imported PyMC model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pymc
import pytensor
from pytensor.graph.traversal import ancestors

from .._arrays import Array, as_doubles
from .imported import Site, by_element, by_site, new_values, refuse_prior


def _sampler(inputs: list[Any], outputs: list[Any], seed: list[int]) -> Any:
    return pymc.pytensorf.compile(inputs, outputs, random_seed=seed, on_unused_input="ignore")


class PymcSimulator:
    """New data are a dict by the names of the model's `pymc.Data`."""

    def __init__(self, model: Any, sites: list[Site], is_normalized: bool) -> None:
        self.model, self.sites, self.is_normalized = model, sites, is_normalized
        # As they were fitted, whatever pymc.set_data does later.
        self.fitted = {x.name: x.get_value() for x in model.data_vars if hasattr(x, "get_value")}

    @contextmanager
    def _holding(self, data: Any) -> Iterator[dict[str, Any]]:
        """Gives the model these data for a while, and yields those that are new."""
        model = self.model
        new = {} if data is None else new_values(data, list(self.fitted), "pymc.Data")
        values = self.fitted | new
        # A response that is left out must still have the new number of rows.
        lengths = {len(self.fitted[k]): len(x) for k, x in new.items() if np.ndim(x)}
        for variable in model.observed_RVs:
            for name in self._containers_of(variable) - set(new):
                if (old := self.fitted[name]).ndim and len(old) in lengths:
                    values[name] = np.resize(old, (lengths[len(old)], *old.shape[1:]))
        before = {name: model[name].get_value() for name in values}
        sizes = {
            size: size.get_value()
            for size in model.dim_lengths.values()
            if hasattr(size, "get_value")
        }
        try:
            for name, value in values.items():
                model[name].set_value(np.asarray(value, dtype=model[name].dtype))
                dims = model.named_vars_to_dims.get(name, ())
                for dim, length in zip(dims, np.shape(value), strict=False):
                    if model.dim_lengths.get(dim) in sizes:
                        model.dim_lengths[dim].set_value(length)
            # No C++ compiler is needed, since NumPy does the work.
            with pytensor.config.change_flags(cxx=""):
                yield new
        finally:
            for name, value in before.items():
                model[name].set_value(value)
            for size, length in sizes.items():
                size.set_value(length)

    def _containers_of(self, variable: Any) -> set[str]:
        return {x.name for x in ancestors([self.model.rvs_to_values[variable]])} & set(self.fitted)

    def prior(self, count: int, seed: int) -> dict[str, Array]:
        if not self.is_normalized or self.model.potentials:
            refuse_prior("a flat variable, a transform such as `ordered`, or a pymc.Potential")
        shown = [*self.model.free_RVs, *self.model.deterministics]
        with self._holding(None):
            draw = _sampler([], shown, [seed, 0])
            columns = zip(*(draw() for _ in range(count)), strict=True)
        return by_element({x.name: as_doubles(all) for x, all in zip(shown, columns, strict=True)})

    def simulate(self, parameters: dict[str, Array], seed: int, data: Any) -> dict[str, Array]:
        given, responses = by_site(parameters, self.sites), self.model.observed_RVs
        points = zip(*(given[x.name].astype(x.dtype) for x in self.model.free_RVs), strict=True)
        with self._holding(data):
            draw = _sampler(self.model.free_RVs, responses, [seed, 1])
            columns = zip(*(draw(*point) for point in points), strict=True)
        return {x.name: as_doubles(all) for x, all in zip(responses, columns, strict=True)}

    def observed(self, data: Any) -> dict[str, Array]:
        with self._holding(data) as new:
            return {
                variable.name: as_doubles(self.model.rvs_to_values[variable].eval())
                for variable in self.model.observed_RVs
                if data is None or self._containers_of(variable) & set(new)
            }
