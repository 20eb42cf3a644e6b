"""Copies all that a function can reach, with substitutes in place of libraries' functions.

The function is traced in this copy, so the user's own objects never change. A change in the copy
shows a side effect. What cannot be copied cannot be traced.
"""

import builtins
import dis
import enum
import functools
import itertools
import sys
import types
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from . import control, cosmology, distributions, interpolation, matrices, solvers  # noqa: F401
from .arrays import Concatenation
from .library import ADAPTERS, SUBSTITUTES, substitute_for
from .rewrite import rewritten
from .special import number_type
from .trace import RUNTIME, located, refuse
from .values import Ufunc, call_library

ATOMS = (type(None), bool, int, float, complex, str, bytes, range, slice, frozenset, type(...))
ATOMS += (np.generic, np.dtype, np.finfo, type(np.s_))  # type: ignore[assignment]
NUMBER_TYPES: dict[type, type] = {
    each: number_type(each) for each in (float, int, bool, complex, np.float64)
}
# Their functions and classes have no side effects, but for those that are listed below.
PURE = set(
    "numpy scipy pandas astropy math cmath builtins operator _operator functools _functools "
    "itertools collections dataclasses copy typing types abc enum warnings _warnings contextlib "
    "numbers bisect _bisect".split()
)
IMPURE = set(
    "print open input exec eval globals vars setattr id save savez savetxt load loadtxt genfromtxt "
    "fromfile seterr set_printoptions read_csv warn".split()
)
# Of arrays and data frames, which cannot be watched.
IMPURE_METHODS = set(
    "sample tofile dump to_csv to_json to_pickle to_parquet to_excel to_hdf write".split()
)
TUPLE_PARTS = ("__new__", "_fields", "_field_defaults", "_make", "_asdict", "_replace")
JAX = {"jax", "jaxlib"}
# Its functions take traced values as they are, and its objects cannot change.
TRACES_ITSELF = "tercet.numerics"


class UsesJax(BaseException):
    """The function must be traced by JAX itself."""


def _home(value: Any) -> str:
    if isinstance(value, types.ModuleType):
        return value.__name__
    is_named = isinstance(value, type | types.FunctionType | types.BuiltinFunctionType)
    return str((value if is_named else type(value)).__module__)


def _is_users(home: str) -> bool:
    """Other packages of plain Python are followed like the user's own modules."""
    package = home.partition(".")[0]
    return package == "__main__" or package not in PURE | JAX | sys.stdlib_module_names | {
        "torch",
        "cupy",
        "numba",
    }


def _is_plain_class(kind: type) -> bool:
    """Written in Python throughout. A compiled class has its own way to make instances."""
    is_compiled = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    return not is_compiled and all(
        base in (object, tuple)
        or (base.__module__ == "builtins" and issubclass(base, BaseException))
        or base.__module__ in ("abc", "typing")
        or (_is_users(base.__module__) and _is_plain_class(base))
        for base in kind.__bases__
    )


class Foreign:
    """It may be held, but not used."""

    _what: str

    def __init__(self, what: str) -> None:
        object.__setattr__(self, "_what", what)

    def _refuse(self, *_: Any, **__: Any) -> Any:
        refuse(f"it uses {self._what}")

    __getattr__ = __setattr__ = __call__ = __getitem__ = __setitem__ = __iter__ = _refuse
    __next__ = __enter__ = __exit__ = __array__ = __len__ = _refuse


class Module:
    def __init__(self, real: types.ModuleType, copies: "Copies") -> None:
        vars(self).update(_real=real, _copies=copies)

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = self._copies.of(getattr(self._real, name))
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        refuse(f"it sets {self._real.__name__}.{name}")


class Namespace(dict[str, Any]):
    """A module's globals, copied when they are first read."""

    def __init__(self, real: dict[str, Any], copies: "Copies") -> None:
        self._real, self._copies = real, copies
        own = vars(builtins) | {"__import__": lambda *names: copies.of(__import__(*names))}
        special = {key: real[key] for key in ("__name__", "__package__", "__spec__") if key in real}
        super().__init__(special, __builtins__=own, **{RUNTIME: control})

    def __missing__(self, name: str) -> Any:
        real = self._real[name] if name in self._real else vars(builtins)[name]
        self[name] = self._copies.of(real)
        return self[name]


def _loads_method(instruction: dis.Instruction) -> bool:
    return instruction.opname == "LOAD_METHOD" or "NULL|self" in instruction.argrepr


def _require_plain_code(code: types.CodeType) -> None:
    for first, second in itertools.pairwise(dis.get_instructions(code)):
        reason = ""
        if first.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            reason = f"it sets the global {first.argval}"
        elif _loads_method(first) and first.argval in IMPURE_METHODS:
            reason = f"it calls {first.argval}"
        elif (first.opname, second.opname) == ("PUSH_EXC_INFO", "POP_TOP"):
            reason = "it has a bare except"
        if reason:
            line = (second if "except" in reason else first).positions
            refuse(located(reason, code.co_filename, line and line.lineno), is_located=True)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            _require_plain_code(constant)


def _contents(container: Any) -> list[Any]:
    if isinstance(container, types.CellType):
        return [container.cell_contents]
    return [*container, *container.values()] if isinstance(container, Mapping) else list(container)


class Copies:
    def __init__(self, is_for_jax: bool = False) -> None:
        self._is_for_jax = is_for_jax
        self._known: dict[int, tuple[Any, Any]] = {}
        self._watched: list[tuple[str, Any, list[Any]]] = []
        self._frames: list[tuple[Any, Any]] = []
        self._place = ""

    def require_no_change(self) -> None:
        for what, container, before in self._watched:
            now = _contents(container)
            if len(now) != len(before) or any(a is not b for a, b in zip(now, before, strict=True)):
                refuse(f"it changes {what} that outlives the call{self._place}", is_located=True)
        if not all(real.equals(made) for real, made in self._frames):
            refuse(f"it changes a data frame{self._place}", is_located=True)

    def of(self, real: Any) -> Any:
        if isinstance(real, ATOMS):
            return real
        if id(real) not in self._known:
            self._keep(real, self._copy(real))
        return self._known[id(real)][1]

    def _keep(self, real: Any, made: Any) -> Any:
        """Before its parts are copied, since they may lead back to it."""
        self._known[id(real)] = real, made
        return made

    def _watch(self, what: str, container: Any) -> Any:
        self._watched.append((what, container, _contents(container)))
        return container

    def _copy(self, real: Any) -> Any:
        kind, home = type(real), _home(real)
        package = home.partition(".")[0]
        if package in JAX:
            if not self._is_for_jax:
                raise UsesJax
            return real
        if home == TRACES_ITSELF and not isinstance(real, types.ModuleType):
            return real
        if isinstance(real, enum.Enum | enum.EnumType):
            members = vars(real if isinstance(real, type) else kind).values()
            has_code = any(type(x) is types.FunctionType and _is_users(_home(x)) for x in members)
            return Foreign("an enum with methods") if has_code else real
        if kind is list:
            made = self._keep(real, [])
            made += map(self.of, real)
            return self._watch("a list", made)
        if isinstance(real, dict | set) and not _is_users(home):
            made = self._keep(real, real.copy())
            if isinstance(real, dict):
                for key, value in real.items():
                    made[key] = self.of(value)
            return self._watch(f"a {kind.__name__}", made)
        if isinstance(real, tuple):
            return (
                tuple.__new__(self.of(kind), map(self.of, real))
                if kind is tuple or _is_users(home)
                else real
            )
        if kind is types.MethodType:
            if _is_users(_home(real.__func__)):
                return types.MethodType(self.of(real.__func__), self.of(real.__self__))
            return getattr(self.of(real.__self__), real.__name__)
        if kind is types.BuiltinMethodType and not isinstance(
            real.__self__, types.ModuleType | None
        ):
            return getattr(self.of(real.__self__), real.__name__)
        if kind is partial:
            return partial(self.of(real.func), *self.of(real.args), **self.of(real.keywords))
        if kind in (staticmethod, classmethod):
            return kind(self.of(real.__func__))
        if kind is property:
            return property(self.of(real.fget), self.of(real.fset))
        if kind is functools.cached_property:
            return property(self.of(real.func))
        if kind is type(functools.cache(abs)):
            return self.of(real.__wrapped__)
        if kind is np.vectorize and not self._is_for_jax:
            return call_library(np.vectorize, self.of(real.pyfunc))
        if "random" in home and not _is_users(home):
            return Foreign("random numbers")
        if isinstance(real, types.ModuleType):
            return (
                Module(real, self)
                if package in PURE or _is_users(home)
                else Foreign(f"the module {home}")
            )
        if kind is types.FunctionType and _is_users(home):
            return self._function(real)
        if isinstance(real, type) and _is_users(home):
            return self._class(real)
        if kind is types.SimpleNamespace or (_is_users(home) and not isinstance(real, np.ndarray)):
            return self._instance(real)
        return self._of_library(real, package)

    def _of_library(self, real: Any, package: str) -> Any:
        name = getattr(real, "__name__", type(real).__name__)
        if not self._is_for_jax:
            if isinstance(real, np.ufunc):
                return Ufunc(real)
            if real is np.r_ or real is np.c_:
                return Concatenation(real)
            if isinstance(real, type) and real in NUMBER_TYPES:
                return NUMBER_TYPES[real]
            if callable(real) and name in SUBSTITUTES and substitute_for(real):
                return partial(call_library, real)
            # Their compiled loops would call back with traced values.
            if _home(real).startswith(("scipy.optimize", "scipy.integrate")) and not isinstance(
                real, dict
            ):
                return Foreign(f"{name}, which cannot be traced")
            for base in type(real).__mro__:
                if base.__name__ in ADAPTERS:
                    return ADAPTERS[base.__name__](real)
        if isinstance(real, np.ndarray) and real.dtype != object:
            view = real.view()
            view.flags.writeable = False
            return view
        if package in ("pandas", "astropy") and hasattr(type(real), "copy"):
            self._frames += [(real, real.copy())] if package == "pandas" else []
            return self._frames[-1][1] if package == "pandas" else real.copy()
        is_code = isinstance(real, type | types.FunctionType | types.BuiltinFunctionType | np.ufunc)
        if (
            package in PURE
            and name not in IMPURE
            and (is_code or (package == "numpy" and callable(real)))
        ):
            return real
        return Foreign(f"{name}, which may have side effects or is compiled")

    def _function(self, real: types.FunctionType) -> Any:
        code = real.__code__
        _require_plain_code(code)
        self._place = self._place or located("", code.co_filename, code.co_firstlineno)
        if id(real.__globals__) not in self._known:
            self._keep(real.__globals__, Namespace(real.__globals__, self))
        cells = real.__closure__ or ()
        fresh = [cell for cell in cells if id(cell) not in self._known]
        for cell in fresh:
            self._keep(cell, types.CellType(None))
        made = types.FunctionType(
            code if self._is_for_jax else rewritten(code),
            self._known[id(real.__globals__)][1],
            real.__name__,
            closure=tuple(self._known[id(cell)][1] for cell in cells),
        )
        self._keep(real, made)
        made.__defaults__, made.__kwdefaults__ = (
            self.of(real.__defaults__),
            self.of(real.__kwdefaults__),
        )
        for cell in fresh:
            own = self._known[id(cell)][1]
            own.cell_contents = self.of(cell.cell_contents)
            self._watch("a variable", own)
        return self._with_attributes(real, made)

    def _with_attributes(self, real: Any, made: Any) -> Any:
        vars(made).update({key: self.of(value) for key, value in vars(real).items()})
        self._watch("an attribute", vars(made))
        return made

    def _class(self, real: type) -> Any:
        """A plain class with the same methods, since a metaclass may have side effects."""
        if not _is_plain_class(real):
            return Foreign(f"{real.__name__}, which may have side effects or is compiled")
        bases = [self.of(x) for x in real.__bases__ if x.__module__ not in ("abc", "typing")]
        made = self._keep(real, type(real.__name__, tuple(bases), {"__module__": real.__module__}))
        for key, value in vars(real).items():
            is_code = isinstance(value, types.FunctionType | staticmethod | classmethod | property)
            if isinstance(value, types.MemberDescriptorType) or key.startswith("_abc_"):
                continue
            is_tuple_part = issubclass(real, tuple) and key in (*TUPLE_PARTS, *real._fields)  # type: ignore[attr-defined]
            if is_tuple_part or key.startswith("__dataclass_"):
                setattr(made, key, value)
            elif is_code or not key.startswith("__"):
                setattr(made, key, self.of(value))
        self._watch("an attribute", vars(made))
        return made

    def _instance(self, real: Any) -> Any:
        kind = type(real)
        is_namespace = kind is types.SimpleNamespace
        own = kind if is_namespace else self.of(kind)
        if isinstance(own, Foreign):
            return own
        made = self._keep(real, kind() if is_namespace else object.__new__(own))
        slots = (
            key
            for base in kind.__mro__
            for key, x in vars(base).items()
            if isinstance(x, types.MemberDescriptorType)
        )
        state = {
            key: getattr(real, key) for key in slots if hasattr(real, key) and key != "__dict__"
        }
        vars(made).update(
            {key: self.of(x) for key, x in (state | getattr(real, "__dict__", {})).items()}
        )
        self._watch("an attribute", vars(made))
        return made
