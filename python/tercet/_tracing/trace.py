"""The state of one attempt to trace a function."""

import os
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from .. import _core
from .._arrays import Array

# The name under which copies of the user's functions find the module `control`.
RUNTIME = "_tercet_"

MOST_DECISIONS = 64
MOST_TESTS = 200


class Untraceable(BaseException):
    """Not an Exception, so that the user's handlers let it pass."""


class Trace:
    def __init__(self, points: Array, is_strict: bool = False) -> None:
        """`points` are the probes. With `is_strict`, approximations must hold at all of them."""
        self.graph = _core.Graph()
        self.inputs = self.graph.inputs(points.shape[1])
        self.probes = _core.Probes(self.graph, points)
        self.is_strict = is_strict
        self.refusal = ""  # The first, in case a handler swallows it.
        self.forked: set[object] = set()  # Branches whose sides cannot be merged.
        # It may lose digits far from the posterior, as a factorisation or a cut loop does.
        self.is_inexact = False
        self.sites: dict[object, None] = {}  # Those that have been merged, in order.
        self.tests: list[float] = []  # Cells of conditions, whose two sides must both be checked.
        self.indexes: dict[int, Any] = {}  # Of pandas, by length.
        self.errors: list[float] = []  # Cells of approximations' errors, over their tolerances.
        self.is_vectorized = False
        self.solves_odes = False
        self.is_tight = False  # With plain numbers, solvers go to the limit of their precision.
        self.begin_path([])

    def begin_path(self, decisions: list[bool]) -> None:
        # The conditions under which the present code runs, one for each function and loop.
        self.masks: tuple[Any, ...] = (True,)
        self.open_sites: list[object] = []
        self.expressions: list[Any] = []
        self.failure: Any = False  # Where the function raises an exception.
        self.overflow: Any = False  # Where the solution of an ODE is not finite.
        self.decisions = list(decisions)
        self.conditions: list[float] = []

    def decide(self, condition: float) -> bool:
        """For a test whose two sides each need a run of the whole function."""
        for cell, decision in zip(self.conditions, self.decisions, strict=False):
            if np.float64(cell).tobytes() == np.float64(condition).tobytes():
                return decision
        if len(self.conditions) == MOST_DECISIONS:
            refuse("it branches on parameters too often in a way that cannot be merged")
        self.conditions.append(condition)
        self.tests.append(condition)
        if len(self.decisions) < len(self.conditions):
            self.decisions.append(True)
        return self.decisions[len(self.conditions) - 1]

    def at_probes(self, cells: Array) -> Array:
        """Has one more axis, for the probes."""
        return self.probes.values(self.graph, cells.ravel()).reshape(*cells.shape, -1)


current: ContextVar[Trace] = ContextVar("trace")


def user_frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if RUNTIME in frame.f_globals and frame.f_code.co_filename != __file__:
            yield frame
        frame = frame.f_back


def located(reason: str, file: str, line: int | None) -> str:
    return f"{reason} ({os.path.basename(file)}, line {line})"


def refuse(reason: str, is_located: bool = False) -> NoReturn:
    if not is_located and (frame := next(user_frames(), None)):
        reason = located(reason, frame.f_code.co_filename, frame.f_lineno)
    if (trace := current.get(None)) and not trace.refusal:
        trace.refusal = reason
    raise Untraceable(reason)
