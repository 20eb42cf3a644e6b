"""A result as ArviZ's InferenceData."""

import re
from collections import defaultdict
from collections.abc import Mapping
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from ._arrays import Array

ELEMENT = re.compile(r"([^\[\]]+)\[(.+)\]", re.DOTALL)
STAT_TYPES = {"diverging": bool, "tree_depth": int, "n_steps": int}


def _axes(labels: list[str]) -> list[list[Any]]:
    """Indices such as "2,3" that fill a matrix by rows make two axes, and anything else one."""
    if not all(re.fullmatch(r"(0|[1-9][0-9]*)(,(0|[1-9][0-9]*))*", label) for label in labels):
        return [labels]
    indices = [tuple(map(int, label.split(","))) for label in labels]
    axes = [list(dict.fromkeys(axis)) for axis in zip(*indices, strict=False)]
    return axes if list(product(*axes)) == indices else [labels]


def to_arviz(
    summary: Mapping[str, Any],
    draws: Mapping[str, Array],
    stats: Mapping[str, Array],
    pointwise: Array | None,
) -> Any:
    arviz = import_module("arviz")
    posterior: dict[str, Array] = {}
    vectors: dict[str, dict[str, Array]] = defaultdict(dict)
    for name, values in draws.items():
        if (match := ELEMENT.fullmatch(name)) and match[1] not in draws:
            vectors[match[1]][match[2]] = values
        else:
            posterior[name] = values
    coords: dict[str, list[Any]] = {}
    dims: dict[str, list[str]] = {}
    for name, elements in vectors.items():
        axes = _axes(list(elements))
        stacked = np.stack(list(elements.values()), axis=-1)
        posterior[name] = stacked.reshape(*stacked.shape[:2], *map(len, axes))
        dims[name] = [f"{name}_dim_{i}" for i in range(len(axes))]
        coords.update(zip(dims[name], axes, strict=True))

    groups: dict[str, Any] = {"posterior": posterior}
    if stats:
        groups["sample_stats"] = {
            name: values.astype(STAT_TYPES.get(name, float)) for name, values in stats.items()
        }
    if pointwise is not None:
        groups["log_likelihood"] = {"log_lik": pointwise}
        dims["log_lik"] = ["observation"]
        coords["observation"] = list(range(1, pointwise.shape[-1] + 1))
    if arviz.__version__.startswith("0."):
        data = arviz.from_dict(**groups, coords=coords, dims=dims)
    else:
        data = arviz.from_dict(groups, coords=coords, dims=dims)
    kept = ("model", "sampler", "verdict", "log_z", "log_z_err")
    data.posterior.attrs.update({key: summary[key] for key in kept if summary[key] is not None})
    data.posterior.attrs.update(
        inference_library="tercet", inference_library_version=summary["version"]
    )
    return data
