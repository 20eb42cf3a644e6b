"""The data of the model `linear`, and the keywords that choose among their columns."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import as_numpy
from ._columns import column_of, is_arrow_category
from ._core import InputError
from ._data import Columns, aligned, arrays_of, has_names, is_pandas, named_columns, table_of

COLUMN_OPTIONS = ("response", "predictors", "exclude", "categorical")
TABLE_OPTIONS = ("categorical", "drop_missing", "where", "summary_rows")


def _is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _is_numeric(values: Any) -> bool:
    return as_numpy(values).dtype.kind in "biuf"


def _listed(options: Mapping[str, Any], option: str) -> list[Any]:
    given: Any = options.get(option)
    if isinstance(given, str) and option != "response":
        return [name.strip() for name in given.split(",")]
    return [] if given is None else list(given) if _is_many(given) else [given]


def _reference(option: str, column: Any, places: Mapping[str, int]) -> str:
    """The core splits lists at commas, and takes digits for a column's number from 1."""
    name = os.fspath(column) if isinstance(column, os.PathLike) else str(column)
    if name in places and ("," in name or name.isdigit()):
        return str(places[name] + 1)
    if not isinstance(column, str | os.PathLike):
        raise InputError(f"{option}: give a name, not {name}. A matrix's first column is 'x1'.")
    return name


def with_column_lists(options: Mapping[str, Any], names: Iterable[str] = ()) -> dict[str, Any]:
    """The options, with each list of columns as the command line takes it."""
    places = {name: place for place, name in enumerate(names)}
    if _is_many(options.get("response")):
        raise InputError("with a file, response= is the name of a column or of a .npy file.")
    if options.get("predictors") is not None and not _listed(options, "predictors"):
        raise InputError("predictors is empty. Name some, or leave it out to have all.")
    return dict(options) | {
        key: ",".join(_reference(key, each, places) for each in _listed(options, key)) or None
        for key in COLUMN_OPTIONS
    }


def _with_response(columns: Columns, values: Any) -> tuple[Columns, str]:
    """A series such as log(frame.y) takes the place of the column that it is named after."""
    names = {name for name, _ in columns}
    name = str(values.name) if getattr(values, "name", None) not in (None, "") else ""
    if not name:
        name = "response"
        while name in names:
            name += "'"
    if np.shape(values)[1:] == (1,):
        values = values.iloc[:, 0] if is_pandas(values) else column_of(values).numbers
    vector = values[:, 0] if np.ndim(values) == 2 and np.shape(values)[1] == 1 else values
    return aligned([*(each for each in columns if each[0] != name), (name, vector)]), name


def _categories(columns: Columns, options: Mapping[str, Any]) -> list[Any]:
    """Those that were asked for, and the predictors that pandas or Arrow holds as categories."""
    response, chosen, excluded = (
        set(map(str, _listed(options, each))) for each in ("response", "predictors", "exclude")
    )
    return _listed(options, "categorical") + [
        name
        for name, values in columns
        if (is_arrow_category(values) or str(getattr(values, "dtype", "")) == "category")
        and name not in response | excluded
        and (name in chosen or not chosen)
    ]


def linear_data(data: Any, options: Mapping[str, Any]) -> tuple[_core.Data, dict[str, Any]]:
    """The data for the core, and the options that go with them."""
    response: Any = options.get("response")
    if isinstance(data, Mapping) and set(data) == {"X", "y"} and np.ndim(data["X"]) == 2:
        data, response = data["X"], data["y"]
    if has_names(data):
        columns = named_columns(data)
    elif is_pandas(data):
        columns = [("x1", data)]
    else:
        matrix = data if isinstance(data, np.ndarray) else as_numpy(data)
        matrix = matrix[:, np.newaxis] if matrix.ndim == 1 else matrix
        is_plain = _is_many(response) and _is_numeric(response) and _is_numeric(matrix)
        if is_plain and matrix.ndim == 2 and not any(options.get(each) for each in TABLE_OPTIONS):
            if len(response) != len(matrix):
                raise InputError(f"the data have {len(matrix)} rows, the response {len(response)}.")
            arrays = arrays_of([("X", matrix), ("y", response)])
            return arrays, with_column_lists({**options, "response": None})
        columns = [(f"x{i}", each) for i, (_, each) in enumerate(named_columns(matrix), 1)]
    if _is_many(response):
        columns, response = _with_response(columns, response)
    options = {**options, "response": response}
    options["categorical"] = _categories(columns, options)
    return table_of(columns), with_column_lists(options, (name for name, _ in columns))
