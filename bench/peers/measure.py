"""Times a job in a process of its own, and measures every sampler's draws alike."""

import os
import resource
import time
from collections.abc import Callable, Iterable
from importlib import import_module

import arviz
import numpy as np
from job import Job, Sample, Stopwatch
from scoring import Moments, Run, worst_miss


def figures_of(sample: Sample, names: Iterable[str]) -> tuple[Moments, float]:
    """The moments, and the least ESS: ArviZ's bulk ESS or, for weighted draws, Kish's."""
    columns = {name: sample.column(name) for name in names}
    if sample.log_weights is None:
        weights = None
        ess = np.min([arviz.ess(values, method="bulk") for values in columns.values()])
    else:
        weights = np.exp(sample.log_weights - sample.log_weights.max())
        ess = weights.sum() ** 2 / (weights @ weights)
    moments = {}
    for name, values in columns.items():
        mean = np.average(values.ravel(), weights=weights)
        variance = np.average((values.ravel() - mean) ** 2, weights=weights)
        moments[name] = float(mean), float(np.sqrt(variance))
    return moments, min(float(np.nan_to_num(ess)), sample.most_ess)


def time_seeds(job: Job, seeds: list[int], cap: float, keep: Callable[[Run], None]) -> None:
    """`cap` is in CPU seconds for each core."""
    setting = job.setting
    if setting.is_serial:
        os.sched_setaffinity(0, [int(job.options.cores[-1])])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    module, function = setting.prepare.split(".")
    start = time.perf_counter()
    sampler = getattr(import_module(module), function)(job)
    compiling = time.perf_counter() - start
    for seed in seeds:
        sample = sampler(seed, watch := Stopwatch(cap * job.cores))
        # The first call pays for lazy imports and set-up, which matter only in a short run.
        if seed == seeds[0] and watch.cpu_seconds < 1:
            sample = sampler(seed, watch := Stopwatch(cap * job.cores))
        moments, ess = figures_of(sample, job.answer.moments)
        seconds = sample.seconds or watch.seconds / (job.cores if setting.is_serial else 1)
        keep(
            Run(
                *(setting.sampler, setting.name, job.size, seed),
                seconds=seconds,
                cpu_seconds=watch.cpu_seconds / job.cores,
                warmup_share=float(sample.warmup_share),
                compile_seconds=sample.compile_seconds or compiling,
                ess=ess,
                miss=worst_miss(moments, job.answer.moments, ess) if ess else np.inf,
                log_z_miss=float(sample.log_z - job.answer.log_z),
                log_z_err=float(sample.log_z_err),
                overhead=sample.overhead,
                version=sample.version,
                note=sample.note,
            )
        )
