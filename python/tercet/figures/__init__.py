"""Draws figures. `Result.plot`, `tercet.corner` and `tercet plot` call it."""

import os
from collections.abc import Sequence
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from .bundle import Record, read_bundle
from .comparison import report_comparison
from .overlay import BadRequest, Request, truths_of
from .predictive import predictive_plates
from .report import Report
from .run import report_run, source_of
from .style import STYLE

__all__ = ["Report", "draw", "draw_prediction"]


def draw(
    bundle: str | os.PathLike[str],
    request: Request | None = None,
    prediction: Record | None = None,
    remarks: Sequence[str] = (),
) -> Report:
    """Draws the figures of a bundle: the folder of numbers that the core prepares for plotting.

    The figures do not refer to the folder, so it may be deleted afterwards. Of the request, they
    use the true values. A prediction, and remarks, may come from outside the bundle.
    """
    gathered = read_bundle(Path(bundle))
    if prediction or remarks:
        gathered |= {"prediction": prediction, "remarks": [*gathered["remarks"], *remarks]}
    if request and request.truths:
        if "models" in gathered:
            raise BadRequest("a comparison's figures show no true values.")
        shown = [each["name"] for each in gathered["corner"]]
        gathered["truths"] = truths_of(request.truths, [gathered["summary"]], shown)
    with matplotlib.style.context(["default", STYLE]):
        return report_comparison(gathered) if "models" in gathered else report_run(gathered)


def draw_prediction(summary: Record, prediction: Record) -> Figure:
    """The figure "predictive" alone."""
    with matplotlib.style.context(["default", STYLE]):
        plates = predictive_plates({"prediction": prediction}, source_of(summary))
    if not plates:
        raise BadRequest("the prediction has no finite draws of data to show.")
    return plates[0].figure
