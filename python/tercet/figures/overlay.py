"""A corner plot for a paper, of one run or of several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure

from .bundle import Array, Record
from .labels import Labels, label_of
from .panels import Layer
from .sample import Sample, unrolled
from .style import DRAWS, percent
from .triangle import scales_of, triangle

# Told apart with the common kinds of colour blindness, and outlines by their dashes in grey.
COLORS = (DRAWS, "#d55e00", "#009e73", "#8a5fbf", "#555555", "#cc79a7")
DASHES = ("solid", "dashed", "dashdot", "dotted")
MOST_BY_DEFAULT = 10
MOST_PARAMETERS = 16
MOST_FILLED = 3


class BadRequest(ValueError):
    """The user asked for something that cannot be drawn."""


@dataclass(frozen=True)
class Request:
    """The options of `tercet.corner`, which describes them."""

    parameters: Sequence[str] = ()
    truths: Mapping[str, Any] | Sequence[float | None] = field(default_factory=dict)
    legend: Sequence[str] = ()
    labels: Labels = field(default_factory=dict)
    limits: Mapping[str, Any] = field(default_factory=dict)
    colors: Sequence[str] = ()
    filled: bool | None = None
    titles: bool = True
    mode: int | None = None


def overlay(runs: Sequence[tuple[Record, Mapping[str, Array]]], request: Request) -> Figure:
    """Each run is its summary, and its draws by name."""
    summaries = [summary for summary, _ in runs]
    known = list(dict.fromkeys(name for _, draws in runs for name in draws))
    names = _shown([draws for _, draws in runs], known, request.parameters)
    truths = truths_of(request.truths, summaries, names)
    _require_known([*request.labels, *request.limits], known)
    labels = {name: text for it in summaries[::-1] for name, text in it.get("labels", {}).items()}
    legend = _one_each("legend", request.legend, len(runs)) or _telling_names(summaries)
    colors = _one_each("colour", request.colors, len(runs)) or COLORS
    if bad := [color for color in colors if not is_color_like(color)]:
        raise BadRequest(f"{bad[0]!r} is not a colour that matplotlib knows. Try '#1f6cb0'.")
    filled = len(runs) <= MOST_FILLED if request.filled is None else request.filled

    layers: list[Layer] = []
    for index, ((summary, draws), text) in enumerate(zip(runs, legend, strict=True)):
        sample = Sample.of(summary, draws if request.mode else _only(draws, names))
        text = label_of(text, {text: text}, 60)
        if request.mode is not None:
            whole, sample = sample, _mode_of(sample, request.mode)
            share = f"mode {request.mode}, {percent(sample.size / whole.size)}"
            text = f"{text}: {share}" if text else share
        sample = _on_the_same_turn(sample, summaries)
        dashes = DASHES[0 if filled else index % len(DASHES)]
        layers.append(Layer(sample, colors[index % len(colors)], text, dashes, filled))
    scales = scales_of(
        [layer.sample for layer in layers],
        names,
        labels | {name: _with_dollars(text) for name, text in request.labels.items()},
        {} if request.mode else truths,
        {name: _limits(name, ends) for name, ends in request.limits.items()},
    )
    return triangle(layers, scales, truths, request.titles)


def truths_of(
    given: Mapping[str, Any] | Sequence[float | None], summaries: Sequence[Record], shown: list[str]
) -> dict[str, float]:
    """By the names of single values. `given` may name a vector, or follow the `shown` names."""
    known = list(dict.fromkeys(name for it in summaries for name in it["parameters"]))
    if not isinstance(given, Mapping):
        given = dict(_paired("true values", given, shown))
    truths = {}
    for key, value in given.items():
        if key not in known and any(key in it["priors"] for it in summaries):
            continue  # It was fixed.
        for name, each in _paired(f"true values of {key}", value, _meant(key, known)):
            if each is not None:
                truths[name] = _number(each, f"the true value of {name}")
    return truths


def _with_dollars(label: str) -> str:
    """As for a run's own labels: GetDist's users leave them out."""
    return f"${label}$" if "\\" in label and "$" not in label else label


def _paired(what: str, values: Any, names: list[str]) -> Iterable[tuple[str, Any]]:
    flat = np.ravel(np.array(values, dtype=object))
    if len(flat) != len(names):
        raise BadRequest(f"{what}: got {len(flat)}, but need one each for {_listed(names)}.")
    return zip(names, flat, strict=True)


def _shown(tables: list[Mapping[str, Array]], known: list[str], wanted: Sequence[str]) -> list[str]:
    if not wanted:
        shared = [name for name in known if all(name in table for table in tables)]
        if not shared:
            raise BadRequest(f"the runs share no parameter. Name some of {_listed(known)}.")
        if len(shared) > MOST_BY_DEFAULT:
            shared.sort(key=lambda name: name.endswith("]"))
        return shared[:MOST_BY_DEFAULT]
    names = list(dict.fromkeys(name for each in wanted for name in _meant(each, known)))
    if len(names) > MOST_PARAMETERS:
        raise BadRequest(
            f"a corner plot holds at most {MOST_PARAMETERS} parameters. Name fewer, or single "
            f"elements such as '{names[-1]}'."
        )
    for number, table in enumerate(tables, 1):
        if not _only(table, names):
            raise BadRequest(f"run {number} has none of {_listed(names)}.")
    return names


def _meant(key: str, known: list[str]) -> list[str]:
    """The name itself, or the elements of the vector of that name."""
    names = [name for name in known if name == key or name.startswith(f"{key}[")]
    _require_known(names or [key], known)
    return names


def _require_known(names: Iterable[str], known: list[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise BadRequest(f"there is no parameter {unknown[0]!r}. Choose from {_listed(known)}.")


def _listed(names: list[str]) -> str:
    return ", ".join(names[:30]) + (" and others" if len(names) > 30 else "")


def _only(draws: Mapping[str, Array], names: list[str]) -> dict[str, Array]:
    return {name: draws[name] for name in names if name in draws}


def _one_each(what: str, values: Sequence[str], count: int) -> Sequence[str]:
    if values and len(values) != count:
        raise BadRequest(f"give one {what} for each run: there are {count}, not {len(values)}.")
    return values


def _number(value: Any, what: str) -> float:
    try:
        if np.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise BadRequest(f"{what} must be a finite number, not {value!r}.")


def _limits(name: str, ends: Any) -> tuple[float, float]:
    pairs = _paired(f"limits of {name}", ends, ["its lowest", "its highest"])
    low, high = (_number(end, f"a limit of {name}") for _, end in pairs)
    if low >= high:
        raise BadRequest(f"the limits of {name} must rise, but are {low:g} and {high:g}.")
    return low, high


def _telling_names(summaries: Sequence[Record]) -> list[str]:
    if len(summaries) == 1:
        return [""]
    for key in ("model", "sampler"):
        if len(set(names := [PurePath(it[key]).stem for it in summaries])) == len(names):
            return names
    return [f"run {number + 1}" for number in range(len(summaries))]


def _mode_of(sample: Sample, number: int) -> Sample:
    is_listed = number in range(1, len(sample.modes) + 1)
    if is_listed and (part := sample.in_mode(sample.modes[number - 1])).size:
        return part
    raise BadRequest(f"a run has no draws in mode {number}. Count from 1 to {len(sample.modes)}.")


def _on_the_same_turn(sample: Sample, summaries: Sequence[Record]) -> Sample:
    """Moves angles by whole periods, to lie beside those of the first run that has them."""
    draws, marginals = dict(sample.draws), dict(sample.summary["parameters"])
    for name in draws:
        first = next(summary for summary in summaries if name in summary["parameters"])
        mean = marginals[name]["mean"] or 0
        if shift := float(unrolled(first, name, np.array(mean))) - mean:
            draws[name] = draws[name] + shift
            marginals[name] = marginals[name] | {"mean": mean + shift}
    return replace(sample, draws=draws, summary=sample.summary | {"parameters": marginals})
