"""Hands arrays and data frames to a built-in model or a header."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, as_doubles, as_numpy
from ._core import InputError

TABLE_MODELS = ("lcdm", "wcdm", "sinusoid")


def _named_columns(data: Any) -> list[tuple[str, Any]]:
    if isinstance(data, Mapping):
        return [(str(name), values) for name, values in data.items()]
    if hasattr(data, "iloc") and data.ndim == 2:  # By position, since names may repeat.
        return [(str(name), data.iloc[:, i]) for i, name in enumerate(data.columns)]
    names = getattr(getattr(data, "dtype", None), "names", None) or getattr(data, "columns", None)
    if names is not None:
        return [(str(name), data[name]) for name in names]
    matrix = as_numpy(data)
    if matrix.ndim != 2:
        raise InputError("data must be a path, a data frame, a dict of arrays or a 2-d array.")
    return [(str(i), column) for i, column in enumerate(matrix.T)]


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None or str(value) in ("nan", "<NA>", "NaT") else str(value)


def _table(columns: list[tuple[str, Any]]) -> _core.Data:
    shapes = {name: np.shape(values) for name, values in columns}
    if len(set(shapes.values())) != 1 or len(shapes[columns[0][0]]) != 1:
        raise InputError(f"the data's columns must be vectors of one length, not {shapes}.")
    cells: list[Array | list[str]] = [
        as_doubles(values) if values.dtype.kind in "biuf" else [_cell(value) for value in values]
        for _, values in columns
    ]
    names = [name for name, _ in columns]
    # A line of numbers would be read as data.
    return _core.table_data([] if all(name.isdigit() for name in names) else names, cells)


def data_for(model: str, data: Any, options: Mapping[str, Any]) -> _core.Data:
    """Numbers of any shape go as they are, where the model takes them; the rest as a table."""
    columns = [(name, as_numpy(values)) for name, values in _named_columns(data)]
    names = {name for name, _ in columns}
    needs_table = (
        not isinstance(data, Mapping)
        or model in TABLE_MODELS
        or (model == "linear" and names != {"X", "y"})
        or any(options.get(name) is not None for name in ("columns", "where"))
        or any(values.dtype.kind not in "biuf" for _, values in columns)
    )
    if needs_table:
        return _table(columns)
    return _core.array_data({name: as_doubles(values) for name, values in columns})
