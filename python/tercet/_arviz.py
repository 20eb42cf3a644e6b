"""A result as ArviZ's InferenceData."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from ._arrays import Array
from ._core import InputError
from ._prediction import Prediction

Coords = dict[str, list[Any]]
Dims = dict[str, list[str]]

ELEMENT = re.compile(r"([^\[\]]+)\[(.+)\]", re.DOTALL)
STAT_TYPES = {"diverging": bool, "tree_depth": int, "n_steps": int}


def _axes(labels: list[str]) -> list[list[Any]]:
    """Indices such as "2,3" that fill a matrix by rows make two axes, and anything else one."""
    if not all(re.fullmatch(r"(0|[1-9][0-9]*)(,(0|[1-9][0-9]*))*", label) for label in labels):
        return [labels]
    indices = [tuple(map(int, label.split(","))) for label in labels]
    axes = [list(dict.fromkeys(axis)) for axis in zip(*indices, strict=False)]
    return axes if list(product(*axes)) == indices else [labels]


def _variables(draws: Mapping[str, Array], coords: Coords, dims: Dims) -> dict[str, Array]:
    """Gathers the elements of each vector, and names its axes."""
    variables: dict[str, Array] = {}
    vectors: dict[str, dict[str, Array]] = defaultdict(dict)
    for name, values in draws.items():
        if (match := ELEMENT.fullmatch(name)) and match[1] not in draws:
            vectors[match[1]][match[2]] = values
        else:
            variables[name] = values
    for name, elements in vectors.items():
        axes = _axes(list(elements))
        stacked = np.stack(list(elements.values()), axis=-1)
        variables[name] = stacked.reshape(*stacked.shape[:2], *map(len, axes))
        dims[name] = [f"{name}_dim_{i}" for i in range(len(axes))]
        coords.update(zip(dims[name], axes, strict=True))
    return variables


def _from_groups(groups: dict[str, Any], coords: Coords, dims: Dims) -> Any:
    arviz = import_module("arviz")
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, coords=coords, dims=dims)
    return arviz.from_dict(groups, coords=coords, dims=dims)


def _add_group(data: Any, name: str, variables: Any, coords: Coords, dims: Dims) -> None:
    """With axes of its own, since a response may share its name with imputed parameters."""
    if variables:
        data[name] = _from_groups({name: variables}, coords, dims)[name]


def _typed(values: Array) -> Any:
    """ArviZ draws a histogram of integers, and a smooth density of other numbers."""
    are_whole = all(
        ((abs(part) < 2**53) & (part == np.rint(part))).all() for part in np.atleast_1d(values)
    )
    return values.astype(int) if are_whole else values


def _add_prediction(data: Any, prediction: Prediction) -> None:
    if prediction.is_prior and prediction.is_new:
        raise InputError("ArviZ has no group for new data from the prior. Leave that one out.")
    coords: Coords = {}
    dims: Dims = {}
    if prediction.is_prior:
        _add_group(data, "prior", _variables(prediction.parameters, coords, dims), coords, dims)
    coords, dims = {}, {}
    for name, values in prediction.draws.items():
        dims[name] = [f"{name}_dim_{i}" for i in range(values.ndim - 2)]
        coords |= dict.fromkeys(dims[name][:1], prediction.rows[name])
    draws = {name: _typed(values) for name, values in prediction.draws.items()}
    if prediction.is_new:
        _add_group(data, "predictions", draws, coords, dims)
        return
    kind = "prior" if prediction.is_prior else "posterior"
    _add_group(data, f"{kind}_predictive", draws, coords, dims)
    observed = {
        name: _typed(x) if draws[name].dtype == int else x
        for name, x in prediction.observed.items()
    }
    _add_group(data, "observed_data", observed, coords, dims)


def to_arviz(
    summary: Mapping[str, Any],
    draws: Mapping[str, Array],
    stats: Mapping[str, Array],
    pointwise: Array | None,
    predictions: Sequence[Prediction] = (),
) -> Any:
    coords: Coords = {}
    dims: Dims = {}
    groups: dict[str, Any] = {"posterior": _variables(draws, coords, dims)}
    if stats:
        groups["sample_stats"] = {
            name: values.astype(STAT_TYPES.get(name, float)) for name, values in stats.items()
        }
    if pointwise is not None:
        groups["log_likelihood"] = {"log_lik": pointwise}
        dims["log_lik"] = ["observation"]
        coords["observation"] = list(range(1, pointwise.shape[-1] + 1))
    data = _from_groups(groups, coords, dims)
    for prediction in predictions:
        _add_prediction(data, prediction)
    kept = ("model", "sampler", "verdict", "log_z", "log_z_err")
    data.posterior.attrs.update({key: summary[key] for key in kept if summary[key] is not None})
    data.posterior.attrs.update(
        inference_library="tercet", inference_library_version=summary["version"]
    )
    return data
