"""Judges a batch of scores, allowing for the number of comparisons among them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import scipy.stats

from .problem import ERROR_OF, Score

# Modes that less of the prior leads to are reported apart.
LEAST_BASIN = 1e-3


def allowed_miss(scores: Sequence[Score]) -> float:
    """Exact errors would pass this, somewhere in the batch, once in a hundred batches."""
    comparisons = sum(len(misses) for each in scores for misses in each.misses.values())
    return float(scipy.stats.norm.isf(0.01 / (2 * max(comparisons, 1))))


def outcome_of(score: Score, limit: float) -> str:
    if score.is_rightly_refused:
        return "right"
    if score.verdict != "ok":
        return "flagged" if score.verdict == "unreliable" else "error"
    return "WRONG" if score.fault or abs(score.worst) > limit else "right"


def scatter_of(scores: Sequence[Score], figure: str) -> float:
    """The root mean square of miss over stated error. Each run counts equally."""
    squares = [np.mean(np.square(each.misses[figure])) for each in scores if figure in each.misses]
    return float(np.sqrt(np.mean(squares))) if squares else np.nan


def line_for(label: str, score: Score, limit: float) -> str:
    return (
        f"{label} {score.about}: {outcome_of(score, limit)}, {score.sampler}, "
        f"{score.seconds:.1f} s, {score.calls:,} calls, basin {score.basin:.1g}, worst "
        f"{score.worst:.1f} ({score.worst_figure}) {score.fault} {score.said}"
    )


def row_for(label: str, scores: Sequence[Score], limit: float) -> str:
    counts = Counter(outcome_of(each, limit) for each in scores)
    right = [each for each in scores if outcome_of(each, limit) == "right"]
    cells = [label, len(scores), *(counts[key] for key in ("right", "flagged", "error", "WRONG"))]
    cells += [f"{scatter_of(right, figure):.2f}" for figure in ERROR_OF]
    seconds = [each.seconds for each in scores]
    cells += [f"{np.median(seconds):.1f}", f"{max(seconds):.1f}"]
    return "| " + " | ".join(map(str, [*cells, f"{max(each.calls for each in scores):,}"])) + " |"


HEADING = (
    "| Case | Runs | Right and ok | Unreliable | Refused | Wrong and ok | Scatter: means | sds "
    "| ln Z | Median s | Longest s | Most calls |\n" + "|---" * 12 + "|"
)
