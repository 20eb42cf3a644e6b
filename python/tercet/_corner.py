"""A corner plot of one result, or of several."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._core import InputError
from ._result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def corner(
    results: Result | Sequence[Result] | Mapping[str, Result],
    parameters: Sequence[str] | None = None,
    *,
    truths: Mapping[str, Any] | Sequence[float | None] | None = None,
    legend: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    limits: Mapping[str, tuple[float, float]] | None = None,
    colors: Sequence[str] | None = None,
    filled: bool | None = None,
    titles: bool = True,
    mode: int | None = None,
) -> "Figure":
    r"""Draws each parameter's density, and the 68% and 95% regions of each pair.

    Args:
        results: One, or several to overlay. The keys of a dict go in the legend.
        parameters: Up to 16 parameters or vectors, in the order of the plot. A run is left out of
            the panels of any that it lacks. By default, up to 10 that all the runs have.
        truths: Values to mark, by name or in the order of the plot. A vector takes a list.
        legend: A name for each run. It may have LaTeX between dollars.
        labels: Texts for the axes by name, such as `{"Om": r"$\Omega_m$"}`. They replace the
            labels that the runs were given.
        limits: The ends of axes, by name.
        colors: A matplotlib colour for each run.
        filled: Whether regions are filled. By default they are, for up to three runs.
        titles: Whether to write each median with its 16% and 84% points. A density that peaks at
            an edge gets a 95% limit instead.
        mode: Shows one mode alone. The heaviest is 1.

    Returns:
        A matplotlib figure, whose `savefig("corner.pdf")` writes it. Its `axes` run along each row
            in turn, from the top.

    Raises:
        InputError: An option names no parameter, or does not fit the runs.
    """
    from .figures.overlay import BadRequest, Request, overlay

    if isinstance(results, Mapping):
        legend, results = legend or [str(key) for key in results], list(results.values())
    runs = _listed(results)
    if not runs or not all(isinstance(each, Result) for each in runs):
        raise InputError("corner() takes a result, or a list of them. tercet.load opens a folder.")
    if isinstance(parameters, Result):
        raise InputError("give several results as one list, as in corner([first, second]).")
    if not isinstance(labels or {}, Mapping) or not isinstance(limits or {}, Mapping):
        raise InputError("labels= and limits= take dicts, whose keys are the parameters' names.")
    request = Request(
        parameters=_listed(parameters),
        truths={} if truths is None else truths,
        legend=[str(text) for text in _listed(legend)],
        labels={name: str(text) for name, text in (labels or {}).items()},
        limits=limits or {},
        colors=_listed(colors),
        filled=filled,
        titles=titles,
        mode=mode,
    )
    try:
        return overlay([(each.summary, each.draws) for each in runs], request)
    except BadRequest as error:
        raise InputError(str(error)) from None


def _listed(values: Any) -> list[Any]:
    if isinstance(values, str) or not hasattr(values, "__iter__"):
        return [] if values is None else [values]
    return list(values)
