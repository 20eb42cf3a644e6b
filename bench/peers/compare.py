"""Runs the heat and the final, and prints the tables. Start it through bench/side-by-side."""

import json
import math
import multiprocessing
import os
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from cases import CASES
from entrants import TERCET, Setting, entrants
from job import Job, Start
from measure import time_seeds
from options import parse
from scoring import Answer, Goal, Run, median_speed
from store import HEAT, Store
from tables import report

# All in CPU seconds for each core.
LEAST_CAP, HEAT_CAP, FINAL_CAP = 0.5, 15, 150
MOST_FINALISTS = 3
ESS_WITH_EVIDENCE = 2000  # About what the peers reach on their way to ln Z.


def in_child(work: Callable[[], None], log: Path) -> str:
    """Says what went wrong. A fork shares the imports, and leaves no thread of a peer behind."""

    def logged() -> None:
        with log.open("w") as file:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(file.fileno(), stream.fileno())
        work()

    child = multiprocessing.get_context("fork").Process(target=logged)
    child.start()
    child.join()
    if child.exitcode == -signal.SIGXCPU:
        return "out of time"
    return f"failed, see logs/{log.name}" if child.exitcode else ""


def run(job: Job, store: Store, stage: str, seeds: range, cap: float) -> None:
    setting = job.setting
    if setting.sampler not in job.options.only:
        return
    label = setting.sampler, setting.name
    for old in store.runs(stage).get(label, []):
        if old.fault.startswith("failed") or (job.options.again and stage != HEAT):
            store.file(stage, *label, old.size, old.seed).unlink()

    def missing() -> list[int]:
        return [seed for seed in seeds if not store.file(stage, *label, job.size, seed).exists()]

    if missing():
        print(f"{job.model}, {stage}: {', '.join(label)}", file=sys.stderr, flush=True)
        for module in setting.imports:
            import_module(module)
        log = job.work / "logs" / f"{job.model}-{stage}-{'-'.join(label)}.log"
        work = partial(time_seeds, job, missing(), cap, partial(store.keep, stage))
        fault = in_child(work, log)
        for seed in missing():
            store.keep(stage, Run(*label, job.size, seed, fault))


def heat(job: Job, store: Store, settings: list[Setting]) -> None:
    """A short run of each. It is stopped once it has taken longer than the leader needs in all."""
    ess = job.case.ess
    for setting in settings:
        goals: list[Goal] = ["ess", "evidence"] if setting.gives_evidence else ["ess"]
        leaders = [
            min((each.forecast(goal, ess) for each in store.ranking(goal, ess)), default=math.inf)
            for goal in goals
        ]
        cap = min(HEAT_CAP, max(LEAST_CAP, *leaders))
        for size in (setting.size * factor for factor in (1, 4, 16)):
            run(replace(job, setting=setting, size=size), store, HEAT, range(1), cap)
            made = store.runs(HEAT).get((setting.sampler, setting.name), [])
            last = next((each for each in made if each.size == size), None)
            # A wrong answer gets a longer run, if that could still win.
            if not last or last.is_right("ess") or 4 * last.cpu_seconds > cap:
                break


def final(job: Job, store: Store, settings: list[Setting]) -> None:
    """Tercet, the heat's winner, and any runner-up that might beat what the winner then did."""
    goal, ess, seeds = job.goal, job.case.ess, range(1, job.options.seeds + 1)
    own = replace(job, size=ess if goal == "ess" else ESS_WITH_EVIDENCE)
    run(own, store, goal, seeds, FINAL_CAP)
    best = 0.0
    for trial in store.ranking(goal, ess)[:MOST_FINALISTS]:
        label, forecast = (trial.sampler, trial.setting), trial.forecast(goal, ess)
        if best > 1.2 * (ess if goal == "ess" else 1) / forecast:
            break
        setting = next(each for each in settings if (each.sampler, each.name) == label)
        size = max(100, round(trial.size * trial.growth(goal, ess)))
        run(replace(job, setting=setting, size=size), store, goal, seeds, FINAL_CAP)
        best = max(best, median_speed(store.runs(goal).get(label, []), goal, job.options.clock))


def run_model(model: str, options: Namespace) -> None:
    case, store = CASES[model], Store(options.work / "runs" / model)
    try:
        data = case.read()
    except FileNotFoundError as error:
        print(f"{model} is left out. Set TERCET_SHARED_DATA: {error}", file=sys.stderr)
        return
    file = store.folder / "answer.json"
    if not file.exists():
        print(f"{model}: the start and the answer", file=sys.stderr, flush=True)
        log = options.work / "logs" / f"{model}-answer.log"
        if fault := in_child(lambda: import_module("answers").save(model, options, file), log):
            print(f"{model} is left out: its answer {fault}", file=sys.stderr)
            return
    stored = json.loads(file.read_text())
    answer, start = Answer(**stored["answer"]), Start(**stored["start"])
    job = Job(model, case, data, answer, start, TERCET, case.ess, "ess", options)
    settings = entrants(model, case, len(start.mode))
    if "heat" in options.stages:
        heat(job, store, settings)
    if "final" in options.stages:
        final(job, store, settings)
        if case.has_evidence:
            final(replace(job, goal="evidence"), store, settings)


def main() -> None:
    options = parse()
    models = options.models or [name for name, case in CASES.items() if case.is_in_headline]
    if unknown := set(models) - set(CASES):
        sys.exit(f"--models: {', '.join(unknown)} is not one of {', '.join(CASES)}")
    os.sched_setaffinity(0, map(int, options.cores))
    os.environ.update(JAX_NUM_CPU_DEVICES=str(len(options.cores)), JAX_PLATFORMS="cpu")
    os.environ.update(JAX_ENABLE_X64="1", TERCET_CACHE=str(options.work / "tercet"))
    # Numba compiles the PyMC models; PyTensor's own C compiler would only slow that down.
    os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={options.work / 'pytensor'},cxx="
    warnings.simplefilter("ignore")
    import_module("jax_model")  # JAX reads the settings above as it is imported.
    for model in models if {"heat", "final"} & set(options.stages) else []:
        run_model(model, options)
    if "report" in options.stages:
        report(models, options)


if __name__ == "__main__":
    main()
