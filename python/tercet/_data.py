"""Hands arrays and data frames to a built-in model or a header."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import as_numpy
from ._columns import Column, column_of
from ._core import InputError

TABLE_MODELS = ("lcdm", "wcdm", "sinusoid")

Columns = list[tuple[str, Any]]


def has_names(data: Any) -> bool:
    return isinstance(data, Mapping) or _column_names(data) is not None


def _column_names(data: Any) -> Any:
    """As NumPy, astropy, Arrow, and pandas or polars call them."""
    found = (getattr(data, each, None) for each in ("colnames", "column_names", "columns"))
    return getattr(getattr(data, "dtype", None), "names", None) or next(
        (names for names in found if names is not None), None
    )


def _is_index(name: Any) -> bool:
    """Arrow keeps a frame's unnamed index under such a name."""
    return str(name).startswith("__index_level_")


def is_pandas(values: Any) -> bool:
    return hasattr(values, "reindex") and hasattr(values, "iloc")


def aligned(columns: Columns) -> Columns:
    """Series of one length are paired by their index, as pandas pairs them."""
    series = [(name, values) for name, values in columns if is_pandas(values)]
    firsts = {len(values): (name, values.index) for name, values in reversed(series)}
    moved = {}
    for name, values in series:
        first, index = firsts[len(values)]
        if values.index.equals(index):
            continue
        has_plain = any(
            not is_pandas(each) and np.shape(each)[:1] == (len(index),) for _, each in columns
        )
        if has_plain or not index.is_unique or not index.isin(values.index).all():
            raise InputError(
                f"{first!r} and {name!r} have different indexes, so their rows cannot be paired. "
                "Align them first or, to pair them by position, pass their .to_numpy()."
            )
        moved[name] = values.reindex(index)
    return [(name, moved.get(name, values)) for name, values in columns]


def named_columns(data: Any) -> Columns:
    """A matrix's columns are named by their numbers."""
    if isinstance(data, Mapping):
        return aligned([(str(name), values) for name, values in data.items()])
    if is_pandas(data) and data.ndim == 2:
        return [(str(name), values) for name, values in data.items()]
    if has_names(data):
        return [(str(name), data[name]) for name in _column_names(data) if not _is_index(name)]
    matrix = data if isinstance(data, np.ndarray) else as_numpy(data)
    if matrix.ndim != 2:
        raise InputError("data must be a path, a data frame, a dict of arrays or a 2-d array.")
    return [(str(i), column) for i, column in enumerate(matrix.T)]


def _vectors(name: str, values: Any) -> list[tuple[str, Column]]:
    """A matrix X gives the columns X1, X2 and so on."""
    column = column_of(values)
    if column.numbers is None or column.numbers.ndim != 2:
        return [(name, column)]
    parts = np.ascontiguousarray(column.numbers.T)
    return [(f"{name}{i}", Column(part, [])) for i, part in enumerate(parts, 1)]


def table_of(columns: Columns, with_names: bool = True) -> _core.Data:
    vectors = [each for name, values in columns for each in _vectors(name, values)]
    shapes = {
        (len(column.texts),) if column.numbers is None else column.numbers.shape: name
        for name, column in vectors
    }
    if len(shapes) != 1 or len(next(iter(shapes))) != 1:
        examples = {name: shape for shape, name in shapes.items()}
        raise InputError(f"the data's columns must be vectors of one length, not {examples}.")
    return _core.table_data([(name if with_names else "", *column) for name, column in vectors])


def arrays_of(columns: Columns) -> _core.Data:
    return _core.array_data([(name, *column_of(values)) for name, values in columns])


def data_for(model: str, data: Any, options: Mapping[str, Any]) -> _core.Data:
    """A header takes a dict's items in any shapes, as it takes JSON's. The rest is a table."""
    columns = named_columns(data)
    chooses = any(options.get(name) is not None for name in ("columns", "where", "summary_rows"))
    is_plain = isinstance(data, Mapping) and model not in TABLE_MODELS and not chooses
    if is_plain and not _is_table_with_text(columns):
        return arrays_of(columns)
    # Columns that are only numbered take their roles in order.
    return table_of(columns, with_names=not all(name.isdigit() for name, _ in columns))


def _is_table_with_text(columns: Columns) -> bool:
    """Its names are then matched as a file's are, and x1, x2 and so on make the matrix x."""
    shapes = {np.shape(values) for _, values in columns}
    is_table = len(shapes) == 1 and len(shapes.pop()) == 1
    return is_table and any(column_of(values).numbers is None for _, values in columns)
