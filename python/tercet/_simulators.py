"""Predictions from models that only Python can run: functions, and imported models."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from . import _core
from ._arrays import Array, as_doubles
from ._core import InputError
from ._prediction import Prediction
from ._priors import Space

Simulate = Callable[..., Any]
Arrays = dict[str, Array]


class Simulator(Protocol):
    """Parameters go by name, each with a value for every draw. `data` is None for the fitted."""

    def prior(self, count: int, seed: int) -> Arrays: ...
    def simulate(self, parameters: Arrays, seed: int, data: Any) -> Arrays: ...
    def observed(self, data: Any) -> Arrays: ...


def _named(values: Any) -> Arrays:
    items = values.items() if isinstance(values, Mapping) else [("y", values)]
    return {str(name): as_doubles(each) for name, each in items}


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def space_in(summary: Mapping[str, Any]) -> Space:
    """A function's parameters, as far as a saved run states them."""
    free = [name for name in summary["parameters"] if name not in summary.get("derived", [])]
    stated = summary["priors"]
    if set(free) <= set(stated):
        return Space(list(stated), list(stated.values()))
    if any(_number(text) is not None for text in stated.values()):
        raise InputError(
            "the saved run does not say where its fixed parameters stand in a point. Predict from "
            "the result that tercet.sample returns."
        )
    return Space(free, [stated.get(name, "") for name in free])


@dataclass(frozen=True)
class FunctionSimulator:
    """The user's own, which takes a point as the likelihood does."""

    space: Space
    function: Simulate | None = None
    given: Any = None  # The observed values.

    def prior(self, count: int, seed: int) -> Arrays:
        space = self.space
        if not space.priors:
            raise InputError("a run with start= has no prior to draw from. Fit it with priors.")
        if "" in space.priors and space.transform is None:
            raise InputError(
                "a saved run cannot hold a prior from Python. Predict from the result that "
                "tercet.sample returns, or give the priors as text."
            )
        units = np.random.default_rng(seed).random((count, len(space.names)))
        points = _core.prior_quantiles(space.names, space.priors, units)
        transform = space.exact_transform or space.transform
        return dict(zip(space.names, (transform(points) if transform else points).T, strict=True))

    def simulate(self, parameters: Arrays, seed: int, data: Any) -> Arrays:
        if self.function is None:
            raise InputError(
                "a likelihood function does not say how to simulate data. Give a function that "
                "does, as in simulate=lambda point, rng: rng.normal(point[0] + point[1] * x, 0.5)."
            )
        names, priors = self.space.names, self.space.priors
        columns = [
            parameters[x] if x in parameters else float(priors[i]) for i, x in enumerate(names)
        ]
        points = np.column_stack(np.broadcast_arrays(*columns))
        all_draws: Arrays = {}
        for k, point in enumerate(points):
            rng = np.random.default_rng([seed, 1, k])
            own = _named(self.function(point, rng, *([] if data is None else [data])))
            if k == 0:
                all_draws = {name: np.empty((len(points), *x.shape)) for name, x in own.items()}
            shapes = {name: x.shape for name, x in own.items()}
            if shapes != {name: x.shape[1:] for name, x in all_draws.items()}:
                raise InputError("simulate= must return the same names and shapes at every point.")
            for name, values in own.items():
                all_draws[name][k] = values
        return all_draws

    def observed(self, data: Any) -> Arrays:
        return {} if self.given is None else _named(self.given)


def _rows_and_width(shape: tuple[int, ...]) -> tuple[int, int]:
    return shape[0] if shape else 1, math.prod(shape[1:]) if len(shape) > 1 else 0


def predict_with(
    simulator: Simulator,
    request: _core.PredictionRequest,
    record: _core.Record,
    summary: dict[str, Any],
    posterior: Arrays,
    data: Any,
    is_prior: bool,
) -> Prediction:
    # One draw shows how many will fit in memory.
    trial = simulator.simulate({name: x[0, :1] for name, x in posterior.items()}, 0, data)
    shapes = {name: values.shape[1:] for name, values in trial.items()}
    if not shapes or not all(map(math.prod, shapes.values())):
        raise InputError("the model simulates no values. It needs an observed variable.")
    observed = simulator.observed(data)
    for name, values in observed.items():
        if values.shape != shapes.get(name):
            raise InputError(
                f"the observed {name} has the shape {values.shape}, and the simulated values have "
                f"{shapes}. Give them the same names and shapes."
            )
    width = sum(map(math.prod, shapes.values())) + len(posterior)
    chains, length = next(iter(posterior.values())).shape
    plan = request.plan(summary["seed"], chains, length, width)
    picks = np.array(plan.picks)
    if is_prior:
        drawn = simulator.prior(len(picks), plan.seed)
        parameters = {name: drawn[name] for name in posterior if name in drawn}
    else:
        parameters = {name: x.ravel()[picks] for name, x in posterior.items()}
    draws = simulator.simulate(parameters, plan.seed, data)
    responses = [
        (
            name,
            *_rows_and_width(shapes[name]),
            all(np.array_equal(draw, np.rint(draw)) for draw in values),
            observed.get(name, np.empty(0)),
        )
        for name, values in draws.items()
    ]
    flat = [values.reshape(len(picks), -1) for values in draws.values()]
    core = _core.gather_prediction(
        record,
        plan,
        is_prior,
        data is not None,
        responses,
        list(parameters),
        np.column_stack(list(parameters.values())),
        flat[0] if len(flat) == 1 else np.hstack(flat),
    )
    return Prediction(core, summary, shapes)
