"""Draws the figures of a run or a comparison, from the bundle that host/figures/ gathers."""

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
    """The figures of the bundle in this folder, which may be deleted afterwards."""
    gathered = read_bundle(Path(bundle))
    with matplotlib.style.context(["default", STYLE]):
        return report_comparison(gathered) if "models" in gathered else report_run(gathered)
