"""The corner plots of a report, over the exact posterior where that is known."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .bundle import Record
from .panels import Layer
from .sample import Sample, is_visible
from .style import DRAWS, Plate, Source, percent
from .triangle import scales_of, triangle


def corner_plates(run: Record, source: Source) -> list[Plate]:
    summary, truths = run["summary"], run.get("truths", {})
    sample = Sample.of(summary, {each["name"]: each["draws"] for each in run["corner"]})
    sample = replace(
        sample,
        modes=sample.modes + list(filter(is_visible, run["exact_modes"])),
        exact={each["name"]: each["exact"] for each in run["corner"] if each["exact"].size},
        diverging=np.flatnonzero(run["diverging"]),
    )
    names = list(sample.draws)
    caption = "Titles give the median with the 16% and 84% points, or a 95% limit."
    if len(names) > 1:
        caption += " Regions hold 68% and 95% of the probability in each plane."
    if len(names) < len(summary["parameters"]):
        caption += f" These are {len(names)} of {len(summary['parameters']):,} parameters."
    if sample.exact:
        count = sample.exact[names[0]].size
        caption += f" The exact posterior is {count:,} independent draws by the grid."
    scales = scales_of([sample], names, source.labels, truths, {})
    figure = triangle([Layer(sample, DRAWS, "draws" if sample.exact else "")], scales, truths)
    plates = [Plate("corner", "Posterior", caption, figure)]
    if not all(scale.resolved for scale in scales.values()):
        plates += _heaviest_mode(sample, source, truths)
    return plates


def _heaviest_mode(whole: Sample, source: Source, truths: Mapping[str, float]) -> list[Plate]:
    sample = whole.in_mode(whole.modes[0])
    if not sample.size:
        return []
    names = list(sample.draws)
    share = percent(sample.size / whole.size)
    caption = f"A close view of the {share} of the draws in the heaviest mode."
    if sample.exact:
        there = sample.exact[names[0]].size / whole.exact[names[0]].size
        caption += f" The exact posterior has {percent(there)} there."
    # A true value in another mode must not widen the view.
    scales = scales_of([sample], names, source.labels, {}, {})
    figure = triangle([Layer(sample, DRAWS, f"heaviest mode, {share}")], scales, truths)
    return [Plate("corner-mode", "The heaviest mode", caption, figure)]
