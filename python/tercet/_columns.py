"""One column of NumPy, pandas, polars, Arrow or astropy as numbers or as labels."""

import datetime
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, as_numpy

# Above this, a double no longer holds every whole number.
LARGEST_EXACT = 2**53
MJD_ZERO = np.datetime64("1858-11-17", "us")
DAY = np.timedelta64(1, "D")
MISSING_TYPES = ("NoneType", "NAType", "NaTType", "MaskedConstant")


class Column(NamedTuple):
    """NaN and empty text are missing. Long whole numbers have both numbers and texts."""

    numbers: Array | None
    texts: list[str]
    is_text: bool = False
    unit: str = ""


def is_arrow_category(values: Any) -> bool:
    return hasattr(getattr(values, "type", None), "index_type")


def _unmasked(values: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The plain values, and where they are masked."""
    mask = getattr(values, "mask", False)
    if hasattr(values, "jd1"):  # An astropy Time or TimeDelta.
        values = values.mjd if hasattr(values, "isot") else values.jd
    values = getattr(values, "unmasked", values)
    if getattr(getattr(values, "dtype", None), "tz", None) is not None:
        values = values.to_numpy("datetime64[us]")
    if is_arrow_category(values):  # NumPy would give its nulls a label.
        values = np.array(values.to_pylist(), dtype=object)
    array = np.asarray(values.data) if np.ma.isMaskedArray(values) else as_numpy(values)
    # Lists, and whole numbers among nulls, lose their types on the way to NumPy.
    is_lossy = array.dtype.kind == "f" and bool(np.any(np.abs(array) >= LARGEST_EXACT))
    if (is_lossy or array.dtype.kind == "U") and not isinstance(values, np.ndarray):
        listed = getattr(values, "to_pylist", None) or getattr(values, "to_list", None)
        array = np.array(listed() if listed else values, dtype=object)
    return array, np.broadcast_to(False if callable(mask) else np.asarray(mask), array.shape)


def _is_missing(value: Any) -> bool:
    """NumPy turns a NaN among texts into "nan"."""
    return type(value).__name__ in MISSING_TYPES or (
        isinstance(value, float | str) and str(value) == "nan"
    )


def _text(value: Any) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _utc(moment: datetime.date) -> np.datetime64:
    if isinstance(moment, datetime.datetime) and moment.tzinfo is not None:
        moment = moment.astimezone(datetime.UTC).replace(tzinfo=None)
    return np.datetime64(moment, "us")


def _from_objects(array: NDArray[Any], mask: NDArray[np.bool_]) -> Column:
    items = [
        None if is_masked or _is_missing(item) else item
        for item, is_masked in zip(array.ravel().tolist(), mask.ravel().tolist(), strict=True)
    ]
    types = {type(item) for item in items if item is not None}

    def are_all(*kinds: type) -> bool:
        return all(issubclass(each, kinds) for each in types)

    def texts() -> list[str]:
        return ["" if item is None else _text(item) for item in items]

    if are_all(Real, Decimal, np.bool_):
        numbers = np.array([np.nan if item is None else float(item) for item in items])
        is_long = are_all(Integral) and np.any(np.abs(numbers) >= LARGEST_EXACT)
        return Column(numbers.reshape(array.shape), texts() if is_long else [])
    if are_all(datetime.date):
        return column_of(np.array([item and _utc(item) for item in items], dtype="datetime64[us]"))
    # Numbers mixed with text, as from a workbook, are judged as a file's cells are.
    return Column(None, texts(), is_text=not any(issubclass(each, Real) for each in types))


def column_of(values: Any) -> Column:
    """Dates become Modified Julian Dates, and durations days."""
    array, mask = _unmasked(values)
    kind = array.dtype.kind
    if kind in "Mm":
        array = (array - MJD_ZERO if kind == "M" else array) / DAY
    elif kind not in "biuf" or (kind in "iu" and np.any(np.abs(array * 1.0) >= LARGEST_EXACT)):
        return _from_objects(array, mask)
    # Without a copy where it can be, since the core makes its own.
    numbers = np.asarray(np.where(mask, np.nan, array) if mask.any() else array, np.float64, "C")
    return Column(numbers, [], unit=str(getattr(values, "unit", None) or ""))
