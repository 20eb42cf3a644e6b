"""Chooses how a result predicts: in the core, or through a simulator in Python."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from . import _core
from ._core import InputError
from ._data import TABLE_MODELS, data_for, has_names, is_pandas, named_columns, table_of
from ._keywords import OptionValues, errors_with_keywords, option_values
from ._linear import linear_data
from ._prediction import Prediction
from ._progress import hears_ctrl_c
from ._simulators import FunctionSimulator, Simulate, Simulator, predict_with, space_in

if TYPE_CHECKING:
    from ._result import Result

IMPORTED = ("numpyro", "pymc")
OPTIONS = ["threads", "columns", "where", "covariance", "systematics", "encoding", "decimal"]
OPTIONS += ["hash_rows", "header", "missing", "summary_rows"]


@dataclass(frozen=True)
class CoreCall:
    """How `sample` set up a built-in model or a header."""

    options: OptionValues
    data: _core.Data | None
    working_folder: Path


@dataclass(frozen=True)
class Wish:
    """The arguments of `Result.predict`."""

    data: Any = None
    prior: bool = False
    simulate: Simulate | None = None
    observed: Any = None
    model: Any = None
    fitted: Any = None
    options: Mapping[str, Any] | None = None
    most_values: int | None = None


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _new_data(summary: Mapping[str, Any], data: Any, options: Mapping[str, Any]) -> _core.Data:
    if summary["model"] != "linear":
        columns = options.get("columns") or summary["data"]["columns"] or None
        return data_for(summary["model"], data, {**options, "columns": columns})
    if has_names(data):
        return table_of(named_columns(data))
    if is_pandas(data):
        return table_of([("x1", data)])
    matrix = named_columns(np.reshape(data, (len(data), -1)))
    return table_of([(f"x{i}", values) for i, (_, values) in enumerate(matrix, 1)])


def _fitted_data(summary: Mapping[str, Any], data: Any) -> _core.Data:
    if summary["model"] == "linear":
        return linear_data(data, {})[0]
    chosen = {name: summary["data"][name] or None for name in ("columns", "where")}
    return data_for(summary["model"], data, chosen)


def _request(summary: Mapping[str, Any], wish: Wish) -> _core.PredictionRequest:
    options = dict(wish.options or {})
    for name in set(options) - {*OPTIONS, "draws", "seed"}:
        hints = "".join(f" Did you mean {it}=?" for it in get_close_matches(name, OPTIONS, 1))
        raise InputError(f"predict() has no keyword {name}=.{hints}")
    options["prior"] = bool(wish.prior)
    fresh = fitted = None
    if _is_path(wish.data):
        options["data"] = wish.data
    elif wish.data is not None:
        fresh = _new_data(summary, wish.data, options)
    if _is_path(wish.fitted):
        options["fitted"] = wish.fitted
    elif wish.fitted is not None:
        fitted = _fitted_data(summary, wish.fitted)
    request = _core.PredictionRequest(option_values(options | {"model": wish.model}), fresh, fitted)
    request.most_values = wish.most_values or request.most_values
    return request


def _in_core(result: "Result", wish: Wish) -> Prediction:
    if wish.observed is not None:
        raise InputError("observed= goes with simulate=. This model's data hold its response.")
    if wish.model is not None and not _is_path(wish.model):
        raise InputError("for this run, model= is the path of its header.")
    request = _request(result.summary, wish)
    if isinstance(call := result._model, CoreCall):
        request.recall(call.options, call.data, call.working_folder)
    with result._folder() as folder:
        core = _core.predict(result._record("the result"), folder, request, hears_ctrl_c())
    return Prediction(core, result.summary)


def _simulator(result: "Result", wish: Wish) -> Simulator:
    summary, own = result.summary, result._model
    if summary["model"] in IMPORTED and wish.simulate is None:
        found: Any = getattr(wish.model, "simulator", None) if wish.model else own
        if found is None or wish.observed is not None:
            raise InputError(
                "an imported model has its own observed values, and a saved run does not hold it. "
                f"Give only model=tercet.from_{summary['model']}(...), with the fitted data."
            )
        return cast(Simulator, found)
    if not isinstance(own, FunctionSimulator):
        own = FunctionSimulator(space_in(summary))
    # The fit's observed values belong to its own data.
    given = own.given if wish.observed is None and wish.data is None else wish.observed
    return replace(own, function=wish.simulate or own.function, given=given)


@contextmanager
def _blaming_framework(simulator: Simulator) -> Iterator[None]:
    """NumPyro and PyMC raise all kinds of error for what they cannot draw."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or isinstance(simulator, FunctionSimulator):
            raise
        raise InputError(
            f"the model cannot simulate these data ({error!r}). Each of its distributions must "
            "have a sampler, and its shapes must follow the data."
        ) from error


def predict(result: "Result", wish: Wish) -> Prediction:
    summary = result.summary
    own = [str(each) for each in (wish.data, wish.model, wish.fitted) if _is_path(each)]
    with errors_with_keywords(own):
        if summary["model"] not in ("function", *IMPORTED):
            if wish.simulate is not None:
                raise InputError(f"{summary['model']} simulates its own data. Leave out simulate=.")
            return _in_core(result, wish)
        if wish.fitted is not None or set(wish.options or {}) & set(OPTIONS):
            raise InputError("fitted= and the options for tables do not apply to this model.")
        simulator = _simulator(result, wish)
        request = _request(summary, replace(wish, data=None, model=None))
        record = result._record("the result")
        with _blaming_framework(simulator):
            return predict_with(
                simulator, request, record, summary, result.draws, wish.data, wish.prior
            )


def predicts_unasked(result: "Result") -> bool:
    """A loaded run may come from anybody, so its header is run only on request."""
    if isinstance(result._model, FunctionSimulator):
        return result._model.function is not None
    return result._model is not None or result.summary["model"] in ("linear", *TABLE_MODELS)
