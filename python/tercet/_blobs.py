"""Parts a log likelihood from the blobs that follow it in an emcee-style function's answer."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ._core import InputError

# A longer row of plain numbers is likelier to hold terms that were meant to be summed.
MOST_IN_A_ROW = 16


def _shape(value: Any) -> tuple[int, ...]:
    return tuple(getattr(value, "shape", ()))


def _first(answer: Any) -> Any:
    """Of one point's answer."""
    if isinstance(answer, tuple | list):
        return answer[0] if answer else answer
    if getattr(getattr(answer, "dtype", None), "names", None):
        return answer[answer.dtype.names[0]]
    shape = _shape(answer)
    return answer[0] if len(shape) == 1 and shape[0] > 0 else answer


def without_blobs(answer: Any, count: int | None = None, by_column: bool = False) -> Any:
    """`count` is the number of points in a vectorised call. Its answer has a row for each, or the
    values and then each blob. Where it is square, `by_column` says which."""
    if count is None or isinstance(answer, tuple):
        return _first(answer)
    if isinstance(answer, list):
        is_rows = len(answer) == count and not by_column
        return [_first(row) for row in answer] if is_rows else _first(answer)
    if getattr(getattr(answer, "dtype", None), "names", None):
        return _first(answer)
    shape = _shape(answer)
    if len(shape) != 2 or count not in shape or 0 in shape:
        return answer
    return (
        answer[:, 0] if shape[0] == count and not (by_column and shape[1] == count) else answer[0]
    )


def blobs_in(answer: Any) -> list[Any]:
    """What follows the value in one point's answer, or the values in an answer by columns."""
    if fields := getattr(getattr(answer, "dtype", None), "names", None):
        return [{field: answer[field] for field in fields[1:]}]
    return list(answer[1:]) if isinstance(answer, tuple | list) or _shape(answer) else []


def by_columns(answer: Any, count: int, by_column: bool) -> Any:
    """A vectorised answer as the values and then each blob, or None if it is a list of rows."""
    if isinstance(answer, list):
        return None if len(answer) == count and not by_column else answer
    if isinstance(answer, tuple) or getattr(getattr(answer, "dtype", None), "names", None):
        return answer
    if len(_shape(answer)) != 2:
        return ()
    return answer if by_column else answer.T


def is_by_column(answer: Any) -> bool:
    """Of a vectorised call with one point."""
    if isinstance(answer, list):
        return len(answer) > 1
    return len(_shape(answer)) == 2 and _shape(answer)[0] > 1


def row_length(answer: Any, count: int | None) -> int:
    """How many plain numbers each point has, if nothing marks the others as blobs. Else 1."""
    if isinstance(answer, list) and count is not None:
        if len(answer) != count:
            return len(answer) if all(_shape(each) == (count,) for each in answer) else 1
        return row_length(answer[0], None)
    if isinstance(answer, list):
        return len(answer) if all(isinstance(each, Real) for each in answer) else 1
    if len(_shape(answer)) != (1 if count is None else 2) or answer.dtype == object:
        return 1
    return int(np.prod(_shape(answer))) // (count or 1)


def _lengths_of_data(function: Callable[..., Any], arguments: Iterable[Any]) -> set[int]:
    """Of the arrays that the function is given or names."""
    held = list(arguments)
    while isinstance(function, partial):
        held += [*function.args, *function.keywords.values()]
        function = function.func
    function = inspect.unwrap(function)
    held += getattr(getattr(function, "__self__", function), "__dict__", {}).values()
    if inspect.isfunction(function) or inspect.ismethod(function):
        named = inspect.getclosurevars(function)
        held += [*named.nonlocals.values(), *named.globals.values(), *(function.__defaults__ or ())]
    held += [value for each in held if isinstance(each, dict) for value in each.values()]
    return {each.shape[0] for each in held if isinstance(each, np.ndarray) and each.ndim > 0}


def unsummed(length: int, what: str) -> InputError:
    return InputError(
        f"the function returned {length} numbers for a point, {what}. Return their sum or, if the "
        "first is the log likelihood and the others are blobs, a tuple."
    )


def refuse_terms(
    length: int, size: int, function: Callable[..., Any], arguments: Iterable[Any]
) -> None:
    """Of a function that returns `length` plain numbers for each point of `size` parameters."""
    if length > MOST_IN_A_ROW:
        raise unsummed(length, "too many to pass for blobs")
    if length not in (1, size) and length in _lengths_of_data(function, arguments):
        raise unsummed(length, "as many as its data have rows")
