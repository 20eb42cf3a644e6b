"""Draws the figures of a run or a comparison. `Result.plot` and `tercet plot` call it."""

import os
from pathlib import Path

import matplotlib.style

from .bundle import read_bundle
from .comparison import report_comparison
from .report import Report
from .run import report_run
from .style import STYLE

__all__ = ["Report", "draw"]


def draw(bundle: str | os.PathLike[str]) -> Report:
    """Draws the figures of a bundle: the folder of numbers that the core prepares for plotting.

    The figures do not refer to the folder, so it may be deleted afterwards.
    """
    gathered = read_bundle(Path(bundle))
    with matplotlib.style.context(["default", STYLE]):
        return report_comparison(gathered) if "models" in gathered else report_run(gathered)
