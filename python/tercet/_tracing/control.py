"""What rewritten code calls. Both sides of a branch run, each under a mask, and their values merge.

rewrite.py shows the code that uses these.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, NoReturn

import numpy as np

from .matrices import may_be_caught
from .trace import MOST_TESTS, current, refuse
from .values import (
    Array,
    Scalar,
    Traced,
    as_truth,
    as_value,
    both,
    cells_of,
    condition_since,
    has_nodes,
    is_traced,
    kind_of,
)

MOST_ITERATIONS = 2000
LONGEST_SEARCH = 300
UNBOUND = object()
NUMBERS = (Traced, int, float, complex, np.number, np.bool_, np.ndarray)
keys = np.s_

Values = tuple[Any, ...]
Exit = tuple[Any, Any]  # A mask, and what holds under it.


class Left(BaseException):
    """Nothing runs further under the present mask."""


class Unmergeable(BaseException):
    """The trace must begin again, with a run of the function for each side of this branch."""


def fork(site: object) -> NoReturn:
    if site in current.get().forked:
        refuse("the sides of a branch on parameters cannot be merged")
    current.get().forked.add(site)
    raise Unmergeable


def require_no_mask() -> None:
    """Before an effect that would hold on both sides of a branch."""
    trace = current.get()
    if any(mask is not True for mask in trace.masks):
        unforked = (x for x in reversed(trace.sites) if x not in trace.forked)
        site = next(iter(trace.open_sites[::-1] or unforked), None)
        fork(site) if site is not None else refuse(
            "it changes an object in a loop that it may leave"
        )


def identical(value: Any) -> Any:
    """The left side of `is`. Only without merging can it be True or False itself."""
    if isinstance(value, Scalar) and value.kind == "b":
        trace = current.get()
        site = next((x for x in reversed(trace.sites) if x not in trace.forked), None)
        fork(site) if site is not None else refuse("it tests the identity of a comparison")
    return value


def _set_mask(mask: Any) -> None:
    trace = current.get()
    trace.masks = (*trace.masks[:-1], mask)
    if len(trace.tests) < MOST_TESTS and isinstance(whole := condition_since(()), Scalar):
        trace.tests.append(whole.cell)


def _either(masks: Any) -> Any:
    return as_truth(reduce(np.logical_or, masks))


def merged(condition: Any, first: Any, second: Any, site: object) -> Any:
    if first is second or second is UNBOUND:
        return first
    if first is UNBOUND:
        return second
    if isinstance(first, NUMBERS) and isinstance(second, NUMBERS):
        shapes = {np.shape(first), np.shape(second)}
        if not is_traced([first, second]) and shapes == {()} and first == second:
            return first
        if len(shapes) < 2:
            return np.where(condition, first, second)
    elif type(first) is type(second) and type(first) in (tuple, list) and len(first) == len(second):
        return type(first)(
            merged(condition, a, b, site) for a, b in zip(first, second, strict=True)
        )
    elif type(first) is type(second) is dict and first.keys() == second.keys():
        return {key: merged(condition, first[key], second[key], site) for key in first}
    elif type(first) is type(second) is str and first == second:
        return first
    fork(site)


def _merged_exits(exits: list[Exit], site: object) -> Any:
    """Their masks exclude each other."""
    value = exits[-1][1]
    for mask, own in reversed(exits[:-1]):
        value = merged(mask, own, value, site)
    return value


def _owned(value: Any) -> Any:
    """Writes into a plain array would not heed the mask."""
    is_array = type(value) is np.ndarray and value.dtype.kind in "bifc" and value.ndim > 0
    return (
        Array(cells_of(value), kind_of(value), ()) if is_array and value.flags.writeable else value
    )


class Known:
    is_traced = False

    def __init__(self, truth: bool) -> None:
        self.first, self.second = truth, not truth

    def ends(self) -> bool:
        return False


KNOWN = {True: Known(True), False: Known(False)}


class Frame:
    """One call of a function."""

    def __init__(self, site: object) -> None:
        trace = current.get()
        self.site, self.outer, self.open_sites = site, trace.masks, len(trace.open_sites)
        trace.masks += (True,)
        self.returns: list[Exit] = []
        self.holds = 0  # Open branches, and exits from loops that wait to be merged.
        self.departures = 0

    def close(self) -> None:
        trace = current.get()
        trace.masks = self.outer
        del trace.open_sites[self.open_sites :]

    def truth(self, test: Any, site: object, can_merge: bool = True) -> Any:
        """A Scalar only if both sides are to run."""
        truth = as_truth(test)
        if isinstance(truth, Scalar) and can_merge and not {site, self.site} & current.get().forked:
            current.get().sites[site] = None
            return truth
        return bool(truth)

    def branch(self, test: Any, site: object, can_merge: bool) -> Any:
        truth = test if type(test) is bool else self.truth(test, site, can_merge)
        return KNOWN[truth] if type(truth) is bool else Branch(self, truth, site)

    def loop(self, site: object, can_merge: bool, may_be_cut: bool) -> "Loop":
        return Loop(self, site, can_merge, may_be_cut)

    def finish(self, value: Any) -> Any:
        if not self.holds and not self.returns:
            return value
        self.returns.append((condition_since((), len(self.outer)), value))
        self.departures += 1
        raise Left

    def result(self) -> Any:
        if not self.returns:
            raise Left
        return _merged_exits(self.returns, self.site)

    def fail(self) -> None:
        """Before a raise statement."""
        trace = current.get()
        if (condition := condition_since(())) is True:
            return
        if may_be_caught():
            fork(trace.open_sites[-1] if trace.open_sites else self.site)
        trace.failure = trace.failure | condition
        self.departures += 1
        raise Left


class Branch:
    is_traced = first = second = True

    def __init__(self, frame: Frame, condition: Scalar, site: object) -> None:
        self._frame, self._condition, self._site = frame, condition, site
        self._mask = current.get().masks[-1]
        self._departures = frame.departures
        self._sides: list[Exit] = []
        self._has_ended = False

    def start(self, values: Values, lists: Values) -> Values:
        """`lists` are those that a side appends to."""
        if not all(type(each) is list or each is UNBOUND for each in lists):
            fork(self._site)
        self._before = tuple(map(_owned, values))
        self._lists = [(each, len(each)) for each in lists if each is not UNBOUND]
        self._sizes = [(each, len(each)) for each in values if type(each) in (list, dict, set)]
        self._frame.holds += 1
        current.get().open_sites.append(self._site)
        _set_mask(both(self._mask, self._condition))
        return self._before

    def ends(self) -> bool:
        self._has_ended = True
        return True

    def _leave_side(self, values: Values) -> None:
        if not self._has_ended:
            tails = [each[length:] for each, length in self._lists]
            self._sides.append((current.get().masks[-1], (values, tails)))
        for each, length in self._lists:
            del each[length:]
        if any(len(each) != size for each, size in self._sizes):
            fork(self._site)
        self._has_ended = False

    def switch(self, values: Values) -> Values:
        self._leave_side(values)
        _set_mask(both(self._mask, ~self._condition))  # type: ignore[operator]
        return self._before

    def join(self, values: Values) -> Values:
        self._leave_side(values)
        self._frame.holds -= 1
        current.get().open_sites.pop()
        if not self._sides:
            raise Left
        is_whole = self._frame.departures == self._departures
        _set_mask(self._mask if is_whole else _either(mask for mask, _ in self._sides))
        values, tails = merged(self._condition, self._sides[0][1], self._sides[-1][1], self._site)
        for (each, _), tail in zip(self._lists, tails, strict=True):
            each += tail
        return values


class Loop:
    def __init__(self, frame: Frame, site: object, can_merge: bool, may_be_cut: bool) -> None:
        self._frame, self._site = frame, site
        self._can_merge, self._may_be_cut = can_merge, may_be_cut
        self._holds, self._departures = frame.holds, frame.departures
        self._outer = current.get().masks
        current.get().masks += (True,)
        self._breaks: list[Exit] = []
        self._continues: list[Exit] = []
        self._has_ended = False
        self._live_counts: list[int] = []
        self.values: Values = ()

    @property
    def is_masked(self) -> bool:
        return self._has_ended or self._frame.departures != self._departures

    def _record(self, exits: list[Exit], mask: Any, values: Values) -> None:
        exits.append((mask, values))
        self._frame.holds += 1
        self._frame.departures += 1

    def goes_on(self, test: Any, values: Values) -> bool:
        """The test of a while loop."""
        truth = self._frame.truth(test, self._site, self._can_merge)
        if type(truth) is bool:
            return truth
        mask = current.get().masks[-1]
        self._record(self._breaks, both(mask, ~truth), values)
        _set_mask(both(mask, truth))
        return True

    def leave(self, is_break: bool, values: Values) -> bool:
        """Returns only if the statement may act as it is."""
        if self._frame.holds == self._holds + len(self._breaks) and (
            is_break or not self.is_masked
        ):
            return True
        if not self._can_merge:
            fork(self._frame.site)
        self._record(self._breaks if is_break else self._continues, current.get().masks[-1], values)
        raise Left

    def ends(self) -> None:
        self._has_ended = True

    def resumes(self, values: Values) -> bool:
        """After an iteration under a mask."""
        exits, self._continues = self._continues, []
        self._frame.holds -= len(exits)
        is_whole = not self._breaks and not self._frame.returns and current.get().failure is False
        exits += [] if self._has_ended else [(current.get().masks[-1], values)]
        self._has_ended = not exits
        self.values = tuple(
            map(_owned, _merged_exits(exits, self._frame.site) if exits else values)
        )
        if exits:
            _set_mask(True if is_whole else _either(mask for mask, _ in exits))
        # A loop that may stop at any of so many places is a series, though it uses its index.
        may_be_cut = self._may_be_cut or len(self._breaks) > LONGEST_SEARCH
        if exits and not is_whole and may_be_cut and self._has_converged():
            # If only a return ends it, the last one stands for the iterations that were cut.
            self._has_ended = not self._breaks and bool(self._frame.returns)
            return False
        return bool(exits)

    def _has_converged(self) -> bool:
        """At all the probes, with some to spare, or long since at nearly all."""
        trace = current.get()
        if trace.masks[-1] is True:
            return False
        entered = trace.at_probes(cells_of(reduce(both, self._outer))) > 0
        live = trace.at_probes(cells_of(trace.masks[-1]))[entered if entered.any() else ...]
        counts = self._live_counts
        counts.append(int(live.sum()))
        if len(counts) > MOST_ITERATIONS:
            refuse(f"a loop that depends on parameters runs over {MOST_ITERATIONS} times")
        few = 0 if trace.is_strict else len(live) // 8
        is_over = counts.count(0) > 1 + len(counts) // 5
        is_over |= 2 * sum(count <= few for count in counts) > len(counts) + 4
        trace.is_inexact |= is_over
        return is_over

    def finish(self, values: Values) -> Values:
        trace = current.get()
        exits = self._breaks + ([] if self._has_ended else [(trace.masks[-1], values)])
        self._frame.holds = self._holds
        trace.masks = self._outer
        if not exits:
            raise Left
        if self.is_masked and self._frame.returns:
            _set_mask(both(self._outer[-1], _either(mask for mask, _ in exits)))
        merged_values: Values = _merged_exits(exits, self._frame.site)
        return merged_values


def begin(test: Any, site: object) -> bool:
    """For `a if test else b`. It says whether a is needed, and `turn` whether b is."""
    trace = current.get()
    truth = as_truth(test)
    truth = bool(truth) if site in trace.forked else truth
    trace.expressions.append((test, truth, site, trace.masks))
    if type(truth) is not bool:
        trace.masks += (truth,)
        trace.sites[site] = None
    return truth is not False


def turn() -> bool:
    trace = current.get()
    _, truth, _, outer = trace.expressions[-1]
    trace.masks = outer if type(truth) is bool else (*outer, ~truth)
    return truth is not True


def tested() -> Any:
    """The value of the left side of `and` or `or`."""
    return current.get().expressions[-1][0]


def end(first: Any, second: Any) -> Any:
    trace = current.get()
    _, truth, site, trace.masks = trace.expressions.pop()
    return (
        merged(truth, first, second, site)
        if type(truth) is not bool
        else first
        if truth
        else second
    )


def negate(value: Any) -> Any:
    truth = as_truth(value)
    return not truth if type(truth) is bool else ~truth


def chain(names: tuple[str, ...], *values: Any) -> Any:
    """For a < b < c."""
    total: Any = True
    for name, a, b in zip(names, values, values[1:], strict=False):
        total = both(total, as_truth(getattr(operator, name)(a, b)))
        if total is False:
            break
    return total


def item(container: Any, key: Any) -> Any:
    if type(key) is int or isinstance(container, Traced) or not has_nodes(key):
        return container[key]
    if not (isinstance(container, list | tuple) or hasattr(type(container), "shape")):
        return container[key]
    container = as_value(container)
    return Array(cells_of(container), kind_of(container))[key]


def store(container: Any, key: Any, value: Any) -> Any:
    """Returns the container, or a traced array that is to take its place."""
    if isinstance(container, np.ndarray):
        if not container.flags.writeable:
            refuse("it writes into data that outlive the call")
        if has_nodes([key, value]) or condition_since(()) is not True:
            container = _owned(container)
    elif isinstance(container, list | dict) and (condition := condition_since(())) is not True:
        if isinstance(container, dict) and key not in container:
            require_no_mask()
        open_sites = current.get().open_sites
        if not open_sites and not isinstance(value, NUMBERS):
            require_no_mask()
        value = merged(condition, value, container[key], open_sites[-1] if open_sites else None)
    elif not isinstance(container, Traced):
        require_no_mask()
    container[key] = value
    return container


def update(container: Any, key: Any, name: str, value: Any) -> Any:
    combine: Callable[[Any, Any], Any] = getattr(operator, name)
    return store(container, key, combine(item(container, key), value))


def dot(left: Any, *arguments: Any) -> Any:
    """The method of a plain array cannot take a traced one."""
    return (
        np.dot(left, *arguments)
        if hasattr(type(left), "shape") and is_traced(arguments)
        else left.dot(*arguments)
    )
