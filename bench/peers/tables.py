"""The stored runs as tables in Markdown."""

import math
import platform
import re
import statistics
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from cases import CASES
from options import SAMPLERS
from scoring import LOG_Z_ERR, Goal, Run, geometric_mean, median_speed
from store import HEAT, Store

Stores = dict[str, Store]
OWN = "tercet", "default"


def rounded(value: float) -> str:
    """Three significant digits: the noise of a run allows no more."""
    return f"{float(f'{value:.3g}'):,.10g}" if math.isfinite(value) else "-"


def spread(values: list[float]) -> str:
    middle, least, most = map(rounded, (statistics.median(values), min(values), max(values)))
    return f"{middle} ({least} to {most})"


def print_table(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")


def cell(runs: list[Run], goal: Goal, clock: str) -> str:
    if not runs:
        return "-"
    speeds = [speed for run in runs if (speed := run.speed(goal, clock))]
    lost = len(runs) - len(speeds)
    figures = spread([x if goal == "ess" else 1 / x for x in speeds]) if speeds else "-"
    return figures + (f"; no score in {lost} of {len(runs)}" if lost else "")


def print_final(stores: Stores, goal: Goal, clock: str) -> None:
    rows, ratios, by_seed = [], {}, []
    for model, store in stores.items():
        own, peer = store.runs(goal).get(OWN, []), store.best_peer(goal, clock)
        if own and peer:
            ratios[model] = median_speed(own, goal, clock) / median_speed(peer, goal, clock)
            by_seed.append(
                [run.speed(goal, clock) / median_speed(peer, goal, clock) for run in own]
            )
        rows.append(
            [
                f"`{model}`",
                *([CASES[model].engine, f"{CASES[model].ess:,}"] if goal == "ess" else []),
                "; ".join(sorted({run.note or run.fault for run in own})),
                cell(own, goal, clock),
                f"{SAMPLERS[peer[0].sampler]}, {peer[0].setting}" if peer else "None",
                cell(peer, goal, clock),
                rounded(ratios.get(model, math.nan)),
            ]
        )
    title = "ESS per second" if goal == "ess" else f"Seconds to ln Z with an error of {LOG_Z_ERR}"
    header = ["Model", *(["Given as", "ESS"] if goal == "ess" else []), "Tercet's choice"]
    header += ["Tercet", "Best peer", "Its score", "Tercet's lead"]
    print_table(f"{title}: the median, and the range over seeds.", header, rows)
    if ratios:
        worst = min(ratios, key=lambda model: ratios[model])
        means = [geometric_mean(seed) for seed in zip(*by_seed, strict=False)]
        print(
            f"\n**Geometric mean over {len(ratios)} of {len(stores)} models: "
            f"{rounded(geometric_mean(list(ratios.values())))}. "
            f"Worst: {rounded(ratios[worst])}, on `{worst}`.** "
            f"Tercet's single seeds give means from {rounded(min(means))} to {rounded(max(means))}."
        )


def cost_row(model: str, store: Store, clock: str) -> list[str]:
    cells = [f"`{model}`"]
    own = [run for run in store.runs("ess").get(OWN, []) if not run.fault]
    for runs in (own, store.best_peer("ess", clock)):
        seconds = statistics.median([run.seconds for run in runs] or [math.nan])
        ess = statistics.median([run.ess for run in runs] or [math.nan])
        compiling = max((run.compile_seconds for run in runs), default=math.nan)
        cells += map(rounded, (ess, seconds, compiling))
    long = [run.overhead for run in own if run.seconds >= 1 and not math.isnan(run.overhead)]
    return [*cells, rounded(statistics.median(long or [math.nan]))]


def heat_cell(store: Store, sampler: str, ess: int) -> str:
    runs = [runs[-1] for (name, _), runs in store.runs(HEAT).items() if name == sampler]
    if (seconds := min((run.forecast("ess", ess) for run in runs), default=0)) < math.inf:
        return rounded(ess / seconds) if runs else ""
    words = {"out of time": "slow", "": "wrong"}
    return ", ".join(sorted({words.get(run.fault, "failed") for run in runs}))


def report(models: list[str], options: Namespace) -> None:
    stores = {model: Store(options.work / "runs" / model) for model in models}
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = name[1] if name else platform.machine()
    print(f"Measured on {len(options.cores)} cores of {processor}, in {options.clock} time.")
    print_final(stores, "ess", options.clock)
    print()
    for model in filter(lambda model: CASES[model].differs, models):
        print(f"- `{model}`: {CASES[model].differs}")
    if known := {model: store for model, store in stores.items() if CASES[model].has_evidence}:
        print_final(known, "evidence", options.clock)

    costs = ["ESS", "Seconds", "Compiling"]
    print_table(
        "What the runs to an ESS reached, and their times in seconds.",
        ["Model", "Tercet: ESS", *costs[1:], "Peer: ESS", *costs[1:], "Tercet's whole / sampling"],
        (cost_row(model, store, options.clock) for model, store in stores.items()),
    )
    stages = [store.runs(stage) for store in stores.values() for stage in (HEAT, "ess")]
    everything = [run for stage in stages for runs in stage.values() for run in runs]
    peers = [x for x in SAMPLERS if x != "tercet" and any(run.sampler == x for run in everything)]
    print_table(
        "The heat: each peer's best forecast of its ESS per second, from one seed and CPU time.",
        ["Model", *(SAMPLERS[peer] for peer in peers)],
        (
            [f"`{model}`", *(heat_cell(store, peer, CASES[model].ess) for peer in peers)]
            for model, store in stores.items()
        ),
    )
    versions = {f"{SAMPLERS[run.sampler]} {run.version}" for run in everything if run.version}
    print(f"\nVersions: {', '.join(sorted(versions, key=str.lower))}.")
