"""Comparisons of models that were fitted to the same data, and tables of several runs."""

import json
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array
from ._core import InputError
from ._keywords import errors_with_keywords, with_keywords
from ._result import Result, UnreliableWarning

Compared = Result | Mapping[Any, Result]


class _Comparison:
    def __init__(self, summary: str, text: str) -> None:
        self.summary: dict[str, Any] = json.loads(summary)
        self.names: list[str] = [run["run"] for run in self.summary["runs"]]
        self.verdict: str = self.summary["verdict"]
        self.notes: list[str] = self.summary["notes"]
        self._text = text.rstrip()
        if self.verdict != "ok":
            reasons = " ".join(self.summary["reasons"] + self.summary["advice"])
            message = f"The comparison is unreliable. {with_keywords(reasons, self.names)}"
            warnings.warn(message, UnreliableWarning, stacklevel=4)

    def _each(self, key: str) -> Array:
        return np.array([run[key] for run in self.summary["runs"]], np.float64)

    def __repr__(self) -> str:
        return self._text


class BayesFactors(_Comparison):
    """What `bayes` returns. Print it for a table, with the odds.

    Attributes:
        log_factors: The natural log of each result's Bayes factor over the first, which has 0.
        errors: Their standard errors, from the sampling.
        notes: Remarks, such as that the data could not be checked to be the same.
        verdict: "ok", or "unreliable" if any of the runs is.
        summary: What `tercet bayes --json` prints.
    """

    def __init__(self, summary: str, text: str) -> None:
        super().__init__(summary, text)
        self.log_factors = self._each("log_bayes_factor")
        self.errors = self._each("log_bayes_factor_err")


class CrossValidation(_Comparison):
    """What `loo` returns. Print it for a table. Each array has an entry for each result, in order.

    Attributes:
        elpd_loo: The expected log predictive density, summed over the observations.
        se: Its standard error, from having only these observations.
        mcse: Its standard error from the sampling.
        p_loo: The effective number of parameters.
        elpd_diff: `elpd_loo` less that of the best result, so at most 0.
        se_diff: The standard error of that difference.
        weights: The stacking weights: those of the mixture of the models that predicts best.
        pointwise: Each observation's part of `elpd_loo`, in the shape (result, observation).
        pareto_k: In the same shape. Above 0.7, that observation's part cannot be trusted.
        notes: Remarks, such as that the data could not be checked to be the same.
        verdict: "unreliable" if a run is, or if any Pareto k is too high. Otherwise "ok".
        summary: What `tercet loo --json` prints.
    """

    def __init__(self, summary: str, text: str) -> None:
        super().__init__(summary, text)
        self.elpd_loo = self._each("elpd_loo")
        self.se = self._each("se")
        self.mcse = self._each("mcse")
        self.p_loo = self._each("p_loo")
        self.elpd_diff = self._each("elpd_diff")
        self.se_diff = self._each("se_diff")
        self.weights = self._each("weight")
        self.pointwise = self._each("pointwise")
        self.pareto_k = self._each("pareto_k")


def _named(
    given: Sequence[Compared], names: Sequence[str] | None, fewest: int
) -> tuple[list[Result], list[str], bool]:
    """The results, their names, and whether the user gave those."""
    if len(given) == 1 and isinstance(by_name := given[0], Mapping):
        given, names = list(by_name.values()), names or list(by_name)
    results = [each for each in given if isinstance(each, Result)]
    if len(results) < max(fewest, len(given)):
        raise InputError(
            f"give {fewest} or more results, each as an argument or all in one dict by name. "
            "tercet.load opens a saved one."
        )
    if names is None:
        return results, [f"result {k + 1}" for k in range(len(results))], False
    if isinstance(names, str) or len(names) != len(results):
        raise InputError(f"give names as a list, with one for each of the {len(results)} results.")
    return results, list(map(str, names)), True


def bayes(*results: Compared, names: Sequence[str] | None = None) -> BayesFactors:
    """The Bayes factor of each result's model over that of the first.

    Tercet cannot see the data of a function or an imported model, and says so in `notes`. Such runs
    must have fitted the same observations, with likelihoods that keep their normalising constants.

    Args:
        *results: Two or more, each with an evidence; or one dict of them by name.
        names: What to call them. By default "result 1" and so on.

    Raises:
        InputError: One has no evidence, or two were fitted to different data.

    Warns:
        UnreliableWarning: One of the runs is unreliable.
    """
    runs, own, _ = _named(results, names, 2)
    with errors_with_keywords(own):
        return BayesFactors(*_core.bayes_factors(list(map(Result._record, runs, own))))


def loo(*results: Compared, names: Sequence[str] | None = None) -> CrossValidation:
    """Leave-one-out cross-validation, by Pareto-smoothed importance sampling of the draws.

    It needs each observation's log likelihood. A function gives that through `pointwise=` in
    `sample`. A header or an imported model that is loaded or merged needs `pointwise=True`.

    Args:
        *results: One, or several that were fitted to the same observations in the same order;
            or one dict of them by name.
        names: What to call them. By default "result 1" and so on.

    Raises:
        InputError: One has no pointwise log likelihood, or two were fitted to different data.

    Warns:
        UnreliableWarning: A run is unreliable, or an observation is too influential to leave out.
    """
    runs, own, _ = _named(results, names, 1)
    with errors_with_keywords(own):
        scores = list(map(Result._loo, runs, own))
        records = list(map(Result._record, runs, own))
        return CrossValidation(*_core.compare_predictions(records, scores))


def table(
    *results: Compared,
    format: str = "latex",
    parameters: Sequence[str] | None = None,
    names: Sequence[str] | None = None,
) -> str:
    """As `Result.table`, with a column for each result.

    Args:
        *results: One or more, or one dict of them by their headings. Their parameters may differ.
        format: "latex" or "markdown".
        parameters: The parameters or vectors to show, in order. By default, all.
        names: The columns' headings, which may have LaTeX between dollar signs.
    """
    runs, own, has_names = _named(results, names, 1)
    wanted = [parameters] if isinstance(parameters, str) else list(parameters or [])
    records = [each._record(name, with_draws=True) for each, name in zip(runs, own, strict=True)]
    text, doubts = _core.parameter_table(records, format, wanted, own if has_names else [])
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return text
