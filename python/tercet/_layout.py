"""Where the numbers that are worth keeping lie in a function's answer, and what they are called."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ._arrays import Array, as_numpy
from ._blobs import blobs_in, by_columns
from ._core import InputError

# Each is stored for every draw, so more are kept only if they are asked for by name.
MOST_UNNAMED = 100
RESERVED = ("chain", "draw")


def _numbers(value: Any) -> Array | None:
    try:
        array = as_numpy(value)
        if array.dtype == object:
            array = np.array(array.tolist())
    except (TypeError, ValueError):
        return None
    return array.astype(np.float64) if array.dtype.kind in "biuf" else None


@dataclass(frozen=True)
class Slot:
    """A blob, or one entry of a blob that is a dict."""

    name: str
    index: int
    key: Any = None
    shape: tuple[int, ...] | None = ()  # For each point. None if it is not numbers.
    points_last: bool = False  # In a vectorised answer, the last axis is that of the points.

    @cached_property
    def size(self) -> int:
        return 0 if self.shape is None else math.prod(self.shape)

    def names(self) -> list[str]:
        if self.size == 1:
            return [self.name]
        return [f"{self.name}[{','.join(map(str, at))}]" for at in np.ndindex(self.shape or 0)]

    def of(self, blobs: list[Any]) -> Any:
        blob = blobs[self.index] if self.index < len(blobs) else None
        if self.key is None:
            return blob
        return blob.get(self.key) if isinstance(blob, Mapping) else None

    def values(self, blobs: list[Any], count: int) -> Array | float:
        """NaN where the blob is missing, or has another shape."""
        if isinstance(value := self.of(blobs), float) and self.size == 1:
            return value
        numbers = _numbers(value)
        if numbers is None or numbers.size not in (self.size, count * self.size):
            return math.nan
        if self.points_last:
            return numbers.reshape(self.size, -1).T
        return numbers.reshape(-1, self.size)


@dataclass(frozen=True)
class Layout:
    slots: tuple[Slot, ...] = ()
    names: tuple[str, ...] = ()  # One for each number.
    is_whole: bool = False  # The answer has no log likelihood before them.
    notes: tuple[str, ...] = ()

    def blobs(self, answer: Any) -> list[Any]:
        return [answer] if self.is_whole else blobs_in(answer)

    def values(self, answer: Any, count: int | None, by_column: bool) -> Array:
        """A row for each point. `count` is their number in a vectorised call."""
        if count is not None and not self.is_whole:
            if (columns := by_columns(answer, count, by_column)) is None:
                return np.vstack([self.values(row, None, False) for row in answer])
            answer = columns
        blobs, rows, first = self.blobs(answer), np.empty((count or 1, len(self.names))), 0
        for slot in self.slots:
            rows[:, first : first + slot.size] = slot.values(blobs, count or 1)
            first += slot.size
        return rows


def _slot(name: str, index: int, key: Any, value: Any, has_axis: bool) -> Slot:
    """`has_axis` for the one point of a vectorised call."""
    if (numbers := _numbers(value)) is None:
        return Slot(name, index, key, None)
    shape = numbers.shape
    if has_axis and shape[:1] == (1,):
        return Slot(name, index, key, shape[1:])
    points_last = has_axis and shape[-1:] == (1,)
    return Slot(name, index, key, shape[:-1] if points_last else shape, points_last)


def _layout(slots: Iterable[Slot], **others: Any) -> Layout:
    kept = tuple(slots)
    return Layout(kept, tuple(name for slot in kept for name in slot.names()), **others)


def whole_layout(name: str, answer: Any, is_vectorized: bool) -> Layout:
    """From the answer for one point, of a function that returns nothing else."""
    slot = _slot(name, 0, None, answer, is_vectorized)
    if slot.size == 0:
        raise InputError(f"the function for {name} returned {answer!r:.60}. Return real numbers.")
    return _layout([slot], is_whole=True)


def slots_in(answer: Any, is_vectorized: bool, by_column: bool, skipped: int) -> list[Slot]:
    """From a likelihood's answer for one point. The first `skipped` blobs are its gradient."""
    columns = by_columns(answer, 1, by_column) if is_vectorized else None
    has_axis = columns is not None
    blobs = blobs_in(columns if has_axis else answer[0] if is_vectorized else answer)
    slots: list[Slot] = []
    for index, blob in list(enumerate(blobs))[skipped:]:
        for key, value in blob.items() if isinstance(blob, Mapping) else [(None, blob)]:
            name = key if isinstance(key, str) and key.isidentifier() else f"blob{len(slots)}"
            slots.append(_slot(name, index, key, value, has_axis))
    return slots


def unnamed_layout(slots: list[Slot], taken: Iterable[str]) -> Layout:
    kept: list[Slot] = []
    notes = []
    names = {*RESERVED, *(name.partition("[")[0] for name in taken)}
    for slot in slots:
        if slot.size == 0:
            notes.append(f"{slot.name} is not kept, since it is not made of real numbers.")
        elif slot.size + sum(each.size for each in kept) > MOST_UNNAMED:
            notes.append(
                f"{slot.name} is not kept, since unnamed blobs may have {MOST_UNNAMED} "
                "numbers in all. Name it in blobs= to keep it."
            )
        else:
            name = slot.name
            while name in names:
                name += "_"
            names.add(name)
            kept.append(replace(slot, name=name))
    return _layout(kept, notes=tuple(notes[:3]))


def named_layout(slots: list[Slot], names: Sequence[str | None]) -> Layout:
    """The names are keys of a dict, or there is one for each blob, or one for each number."""
    by_key = {slot.key: slot for slot in slots if slot.key is not None}
    if all(name in by_key for name in names):
        chosen = [replace(by_key[name], name=str(name)) for name in names]
    elif len(names) == len(slots):
        chosen = [replace(slot, name=name) for slot, name in zip(slots, names, strict=True) if name]
    elif len(names) == sum(slot.size for slot in slots) and None not in names:
        return Layout(tuple(slot for slot in slots if slot.size > 0), tuple(map(str, names)))
    else:
        raise InputError(
            f"blobs has {len(names)} names, but the function returned {len(slots)} blobs after its "
            "log likelihood. Give a name for each, or None for one that is not to be kept."
        )
    for slot in chosen:
        if slot.size == 0:
            raise InputError(f"the blob {slot.name} is not made of real numbers. Name it None.")
    return _layout(chosen)
