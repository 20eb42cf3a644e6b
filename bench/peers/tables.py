"""The scored runs, and their tables in Markdown."""

import platform
import re
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path

from job import Sample
from options import SAMPLERS

from problems import Means


@dataclass
class Result:
    sampler: str
    setting: str = ""
    sample: Sample | None = None
    ess: float = 0.0
    means: Means | None = None
    distance: float | None = None
    fault: str = ""
    process_seconds: float = 0.0
    seconds_to_ess: dict[int, float] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return self.ess / self.sample.seconds if self.sample and not self.fault else 0.0


def best(results: list[Result]) -> Result | None:
    return max(results, key=lambda result: result.score, default=None)


def rounded(value: float) -> str:
    """Three significant digits: the noise of a run allows no more."""
    return f"{float(f'{value:.3g}'):,.10g}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")


def summary_row(results: list[Result], samplers: list[str]) -> list[str]:
    cells = []
    for sampler in samplers:
        top = best([result for result in results if result.sampler == sampler])
        cells.append(
            "" if not top else rounded(top.score) if top.score else top.fault.split(":")[0]
        )
    tercet = best([result for result in results if result.sampler == "tercet"])
    peer = best([result for result in results if result.sampler != "tercet"])
    if tercet and peer and tercet.score and peer.score:
        return [*cells, f"{rounded(tercet.score / peer.score)} ({SAMPLERS[peer.sampler]})"]
    return [*cells, ""]


def detail_row(result: Result) -> list[str]:
    start = [SAMPLERS[result.sampler], result.setting]
    sample = result.sample
    if sample is None:
        return [*start, *[""] * 8, result.fault]
    check = "" if sample.check_seconds is None else f" (+ {rounded(sample.check_seconds)} check)"
    return [
        *start,
        f"{result.ess:,.0f}",
        rounded(sample.seconds) + check,
        rounded(result.score) if result.score else "",
        "; ".join(f"{ess:,}: {rounded(seconds)}" for ess, seconds in result.seconds_to_ess.items()),
        rounded(sample.calls) if sample.calls else "",
        rounded(sample.compile_seconds),
        rounded(result.process_seconds),
        "not checked" if result.distance is None else f"{result.distance:.1f}",
        "; ".join(filter(None, (result.fault, sample.note))),
    ]


def report(runs: dict[str, list[Result]], options: Namespace, arviz_version: str) -> None:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"Minimum bulk ESS per second, warm-up included. Cores: {len(options.cores)} of "
        f"{name[1] if name else platform.machine()}; float64; seed {options.seed}."
    )
    skipped = ["skipped: no data"] * len(options.samplers) + [""]
    print_table(
        ["Model", *(SAMPLERS[sampler] for sampler in options.samplers), "Tercet / best peer"],
        [
            [f"`{model}`", *(summary_row(results, options.samplers) if results else skipped)]
            for model, results in runs.items()
        ],
    )
    print_table(
        [
            *(
                "Model",
                "Sampler",
                "Setting",
                "ESS",
                "Seconds",
                "ESS/s",
                "Seconds to ESS",
                "Gradients",
            ),
            *("Compiling", "Process", "Worst mean, in SE", "Notes"),
        ],
        [[f"`{model}`", *detail_row(r)] for model, results in runs.items() for r in results],
    )
    everything = [result for results in runs.values() for result in results]
    versions = {SAMPLERS[r.sampler]: r.sample.version for r in everything if r.sample}
    versions["ArviZ"] = arviz_version
    print(f"\nVersions: {', '.join(f'{k} {v}'.strip() for k, v in versions.items())}.")
