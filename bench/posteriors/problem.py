"""A posterior with its right answers, and the score of one run on it."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import tercet

Array = NDArray[np.float64]
Form = Literal["header", "vectorized", "point"]
FORMS: tuple[Form, ...] = ("header", "vectorized", "point")
MODELS = Path(__file__).parent / "models"
ROOT = Path(__file__).parents[2]

# A parameter and one of its figures, or ("", "log_z"), with the right value and that value's error.
Answers = dict[tuple[str, str], tuple[float, float]]
ERROR_OF = {"mean": "mcse", "sd": "mcse_sd", "log_z": "log_z_err"}


@dataclass
class Problem:
    arguments: dict[str, Any]  # Of tercet.sample.
    answers: Answers
    # Names what else is wrong with a result, such as a missed mode, or returns "".
    check: Callable[[tercet.Result], str] = lambda _: ""
    # The least share of the prior that leads to a mode of over 1%.
    basin: float = 1
    about: str = ""
    # Where there is no answer, the text of a refusal or an unreliable verdict that is right.
    refusal: str | None = None


@dataclass
class Score:
    about: str
    basin: float
    verdict: str = "error"
    said: str = ""
    fault: str = ""
    sampler: str = ""
    seconds: float = 0
    calls: int = 0
    is_rightly_refused: bool = False
    # Misses over their errors, for each kind of figure.
    misses: dict[str, list[float]] = field(default_factory=dict)
    worst: float = 0
    worst_figure: str = ""


def names_of(stem: str, count: int) -> list[str]:
    return [f"{stem}[{i + 1}]" for i in range(count)]


def as_function(form: Form, of_points: Callable[[Any], Any], priors: Any) -> dict[str, Any]:
    """The arguments for a function that takes one point or many, along its last axis."""
    return {
        "model": of_points,
        "priors": priors,
        "vectorized": form == "vectorized",
        "trace": False,
    }


def moments_of(names: list[str], draws: Array, weights: Array) -> Answers:
    """From independent draws, with their standard errors."""
    weights = weights / weights.sum()
    answers: Answers = {}
    for name, values in zip(names, draws.T, strict=True):
        mean = weights @ values
        squares = (values - mean) ** 2
        sd = np.sqrt(weights @ squares)
        answers[name, "mean"] = mean, np.sqrt(weights**2 @ squares)
        answers[name, "sd"] = sd, np.sqrt(weights**2 @ (squares - sd**2) ** 2) / (2 * sd)
    return answers


def exact_moments(name: str, grid: Array, masses: Array) -> Answers:
    mean = np.average(grid, weights=masses)
    sd = np.sqrt(np.average((grid - mean) ** 2, weights=masses))
    return {(name, "mean"): (float(mean), 0), (name, "sd"): (float(sd), 0)}


def score(problem: Problem, **options: Any) -> Score:
    scored = Score(problem.about, problem.basin)
    start = time.perf_counter()
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore", tercet.UnreliableWarning)
            result = tercet.sample(**problem.arguments | options)
    except (tercet.InputError, RuntimeError) as error:
        scored.said = str(error)
        result = None
    scored.seconds = time.perf_counter() - start
    if result is not None:
        summary = result.summary
        scored.verdict, scored.sampler = result.verdict, summary["sampler"]
        scored.said = " ".join(summary["reasons"])
        scored.calls = summary["likelihood_calls"] + summary["check_calls"]
        scored.fault = problem.check(result)
        compare(problem.answers, summary, scored)
    scored.is_rightly_refused = problem.refusal is not None and problem.refusal in scored.said
    return scored


def compare(answers: Answers, summary: dict[str, Any], scored: Score) -> None:
    """A figure that the run withholds is not compared."""
    for (name, figure), (right, own_error) in answers.items():
        figures = summary["parameters"][name] if name else summary
        if figures[figure] is None or figures[ERROR_OF[figure]] is None:
            continue
        miss = float((figures[figure] - right) / np.hypot(figures[ERROR_OF[figure]], own_error))
        scored.misses.setdefault(figure, []).append(miss)
        if abs(miss) > abs(scored.worst):
            scored.worst = miss
            scored.worst_figure = f"{figure} {name} {figures[figure]:.6g} for {right:.6g}"
