"""Hands arrays and data frames to a built-in model or a header."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, as_numpy
from ._core import InputError

TABLE_MODELS = ("lcdm", "wcdm", "sinusoid")

Columns = list[tuple[str, Any]]


def has_names(data: Any) -> bool:
    return isinstance(data, Mapping) or _column_names(data) is not None


def _column_names(data: Any) -> Any:
    return getattr(getattr(data, "dtype", None), "names", None) or getattr(data, "columns", None)


def named_columns(data: Any) -> Columns:
    """A matrix's columns are named by their numbers."""
    if isinstance(data, Mapping) or (hasattr(data, "iloc") and data.ndim == 2):
        return [(str(name), values) for name, values in data.items()]
    if has_names(data):
        return [(str(name), data[name]) for name in _column_names(data)]
    matrix = as_numpy(data)
    if matrix.ndim != 2:
        raise InputError("data must be a path, a data frame, a dict of arrays or a 2-d array.")
    return [(str(i), column) for i, column in enumerate(matrix.T)]


def is_numeric(values: Any) -> bool:
    return as_numpy(values).dtype.kind in "biuf"


def _doubles(values: Any) -> Array:
    """Without a copy where it can be, since the core makes its own."""
    return np.asarray(as_numpy(values), dtype=np.float64, order="C")


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None or str(value) in ("nan", "<NA>", "NaT") else str(value)


def table_of(columns: Columns, with_names: bool = True) -> _core.Data:
    names = [name for name, _ in columns]
    arrays = [as_numpy(values) for _, values in columns]
    shapes = {values.shape: name for name, values in zip(names, arrays, strict=True)}
    if len(shapes) != 1 or arrays[0].ndim != 1:
        examples = {name: shape for shape, name in shapes.items()}
        raise InputError(f"the data's columns must be vectors of one length, not {examples}.")
    cells: list[Array | list[str]] = [
        _doubles(values) if is_numeric(values) else [_cell(value) for value in values]
        for values in arrays
    ]
    return _core.table_data(names if with_names else [], cells)


def arrays_of(columns: Columns) -> _core.Data:
    return _core.array_data({name: _doubles(values) for name, values in columns})


def data_for(model: str, data: Any, options: Mapping[str, Any]) -> _core.Data:
    """Numbers of any shape go as they are, where the model takes them; the rest as a table."""
    columns = named_columns(data)
    needs_table = (
        not isinstance(data, Mapping)
        or model in TABLE_MODELS
        or any(options.get(name) is not None for name in ("columns", "where"))
        or not all(is_numeric(values) for _, values in columns)
    )
    if not needs_table:
        return arrays_of(columns)
    # Columns that are only numbered take their roles in order.
    return table_of(columns, with_names=not all(name.isdigit() for name, _ in columns))
