"""Runs the reference problems through Tercet and its Python peers, each on one core.

Times are CPU seconds, with warm-up and without imports or compiling. A sampler gets no score if a
run's ln Z or means lie over four of its own standard errors from the exact ones.
"""

import argparse
import multiprocessing
import os
import resource
import signal
import warnings
from importlib import import_module
from typing import Any

import numpy as np
from likelihoods import PROBLEMS, ROOT, Problem
from outcome import LOG_Z_ERR

TERCET = ("tercet_runs", "run_tercet")
EVIDENCE = {"log_z_err": LOG_Z_ERR}
LONG = {"ess": 100_000}  # About what emcee's best run reaches.

# The module, the function and its options.
SAMPLERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "tercet-vectorized": (*TERCET, {"vectorized": True, **EVIDENCE}),
    "tercet-vectorized-long": (*TERCET, {"vectorized": True, **LONG}),
    "tercet-one-point": (*TERCET, EVIDENCE),
    "tercet-built-in-nested": (*TERCET, {"built_in": True, "sampler": "nested", **EVIDENCE}),
    "tercet-built-in-ensemble": (*TERCET, {"built_in": True, "sampler": "ensemble", **LONG}),
    # As emcee is timed.
    "tercet-ensemble-sampling": (
        *TERCET,
        {"built_in": True, "sampler": "ensemble", "sampling_only": True, **LONG},
    ),
    "emcee-stretch": ("numpy_peers", "run_emcee", {"move": "StretchMove"}),
    "emcee-de": ("numpy_peers", "run_emcee", {"move": "DEMove"}),
    "dynesty": ("numpy_peers", "run_dynesty", {}),
    "ultranest": ("numpy_peers", "run_ultranest", {}),
    "nautilus": ("numpy_peers", "run_nautilus", {}),
    "jaxns": ("jax_peers", "run_jaxns", {}),
    "blackjax": ("jax_peers", "run_blackjax", {}),
}
COLUMNS = ("seeds", "compile s", "CPU s", "calls", "ESS / s", "ln Z error", "miss", "s to 0.01")


def print_cells(problem: str, name: str, cells: Any, remark: str = "") -> None:
    text = "".join(f"{'-' if cell == 'nan' else cell:>12}" for cell in cells)
    print(f"{problem:<10}{name:<25}{text}  {remark}".rstrip(), flush=True)


def print_row(problem: Problem, name: str, seeds: int) -> None:
    module, function, options = SAMPLERS[name]
    run = getattr(import_module(module), function)
    first = run(problem, 1, **options).seconds if module == "jax_peers" else np.nan
    outcomes = [run(problem, seed, **options) for seed in range(1, seeds + 1)]
    seconds, calls, ess, quoted = np.mean(
        [[each.seconds, each.calls, each.ess, each.log_z_err] for each in outcomes], axis=0
    )
    miss = np.sqrt(np.mean([each.miss(problem) ** 2 for each in outcomes]))
    faults = [fault for each in outcomes if (fault := each.fault(problem))]
    is_short = bool(quoted > LOG_Z_ERR)  # Then its time is a lower bound.
    to_target = "nan" if faults or np.isnan(quoted) else f"{'> ' * is_short}{seconds:.3g}"
    cells = [str(seeds), f"{first - outcomes[0].seconds:.1f}", f"{seconds:.3g}", f"{calls:,.0f}"]
    cells += ["nan" if faults else f"{ess / seconds:,.0f}", f"{quoted:.4f}", f"{miss:.4f}"]
    remark = f"no score: {faults[0]}, in {len(faults)} of {seeds}" if faults else ""
    print_cells(problem.name, name, [*cells, to_target], remark)


def print_row_alone(problem: Problem, name: str, seeds: int, most_seconds: int) -> None:
    """In a process of its own, since JAX would take every core and some peers never end."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (most_seconds, most_seconds + 1))
    warnings.simplefilter("ignore")
    os.environ["JAX_PLATFORMS"] = "cpu"
    os.chdir(ROOT / "build")  # JAXNS writes a log wherever it runs.
    try:
        print_row(problem, name, seeds)
    except ImportError as error:
        print_cells(problem.name, name, [], f"not run: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=list(SAMPLERS))
    parser.add_argument("--seeds", type=int, default=10, help="of Tercet")
    parser.add_argument("--peer-seeds", type=int, default=1)
    parser.add_argument("--limit", type=int, default=60, help="CPU seconds for one row")
    options = parser.parse_args()
    print_cells("", "", COLUMNS)
    for problem in options.problems:
        for name in options.samplers:
            seeds = options.seeds if name.startswith("tercet") else options.peer_seeds
            process = multiprocessing.get_context("spawn").Process(
                target=print_row_alone, args=(PROBLEMS[problem], name, seeds, options.limit)
            )
            process.start()
            process.join()
            if process.exitcode != 0:
                is_late = process.exitcode == -signal.SIGXCPU
                remark = f"not done in {options.limit} s" if is_late else "failed"
                print_cells(problem, name, [], remark)
    import_module("tercet_runs").print_overhead(options.seeds)


if __name__ == "__main__":
    main()
