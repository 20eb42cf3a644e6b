"""Draws figures. `Result.plot`, `tercet.corner` and `tercet plot` call it."""

import os
from pathlib import Path

import matplotlib.style

from .bundle import read_bundle
from .comparison import report_comparison
from .overlay import BadRequest, Request, truths_of
from .report import Report
from .run import report_run
from .style import STYLE

__all__ = ["Report", "draw"]


def draw(bundle: str | os.PathLike[str], request: Request | None = None) -> Report:
    """Draws the figures of a bundle: the folder of numbers that the core prepares for plotting.

    The figures do not refer to the folder, so it may be deleted afterwards. Of the request, they
    use the true values.
    """
    gathered = read_bundle(Path(bundle))
    if request and request.truths:
        if "models" in gathered:
            raise BadRequest("a comparison's figures show no true values.")
        shown = [each["name"] for each in gathered["corner"]]
        gathered["truths"] = truths_of(request.truths, [gathered["summary"]], shown)
    with matplotlib.style.context(["default", STYLE]):
        return report_comparison(gathered) if "models" in gathered else report_run(gathered)
