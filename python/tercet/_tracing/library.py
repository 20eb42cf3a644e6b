"""The substitutes for libraries' functions, by the names of what they stand for."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Substitute:
    module: str
    function: Callable[..., Any]
    # It is called with plain numbers too, and gets the real function first.
    is_eager: bool


SUBSTITUTES: dict[str, list[Substitute]] = {}
# Formulas of NumPy's and SciPy's ufuncs, for real and for complex arguments.
REAL: dict[str, Callable[..., Any]] = {}
COMPLEX: dict[str, Callable[..., Any]] = {}
# What turns a library's object into one that takes traced values, by the name of its class.
ADAPTERS: dict[str, Callable[[Any], Any]] = {}


def stands_for(modules: str, names: str, is_eager: bool = False) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        for name in names.split():
            for module in modules.split():
                SUBSTITUTES.setdefault(name, []).append(Substitute(module, function, is_eager))
        return function

    return register


def substitute_for(real: Any) -> Substitute | None:
    """It imports nothing, since a function can only use a library that is loaded."""
    name = getattr(real, "__name__", "")
    for each in SUBSTITUTES.get(name, ()):
        if getattr(sys.modules.get(each.module), name, None) is real:
            return each
    return None
