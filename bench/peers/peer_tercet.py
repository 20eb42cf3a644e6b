"""Tercet at its defaults, timed over the whole call of `tercet.sample`."""

import json
import math
import re
import subprocess
import time
from typing import Any

import numpy as np
from data_sets import as_lists
from jax_model import numpyro_model
from job import Job, Sample, Sampler, Stopwatch
from options import ROOT
from scoring import LOG_Z_ERR

import tercet


def arguments_for(job: Job) -> dict[str, Any]:
    case = job.case
    if function := case.function:
        bounds = enumerate(zip(function.low, function.high, strict=True), 1)
        priors = {f"x[{i}]": f"uniform({low},{high})" for i, (low, high) in bounds}
        is_traced = case.engine == "traced"
        return {"model": function.log_likelihood, "priors": priors, "trace": is_traced}
    if case.engine == "NumPyro":
        return {"model": tercet.from_numpyro(numpyro_model(case.density, job.data))}
    file = job.work / "data" / job.model
    file.parent.mkdir(exist_ok=True)
    if case.family:
        names = ",".join([*(f"x{j + 1}" for j in range(job.data["K"])), "y"])
        rows = np.column_stack([job.data["X"], job.data["y"]])
        np.savetxt(f"{file}.csv", rows, "%.10g", ",", header=names, comments="")
        options = {"family": case.family, "no_intercept": True}
        return {"model": "linear", "data": f"{file}.csv", **options}
    if case.engine == "built-in":
        return {"model": job.model}
    file.with_suffix(".json").write_text(json.dumps(as_lists(job.data)))
    header = ROOT / (case.header or f"examples/{job.model}.hpp")
    return {"model": str(header), "data": f"{file}.json"}


def sampling_and_checks(summary: dict[str, Any]) -> float:
    """The two overlap when SMC takes over after a check."""
    seconds = summary["seconds"]
    return float(min(seconds["sampling"] + seconds["check"], seconds["total"] - seconds["compile"]))


def overhead_of_command(job: Job, arguments: dict[str, Any]) -> float:
    command = [str(job.options.build / "tercet"), "run", arguments.pop("model"), "--json"]
    for key, value in arguments.items():
        command += [f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")]
    start = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE).stdout
    seconds, summary = time.perf_counter() - start, json.loads(output)
    return float(seconds - summary["seconds"]["compile"]) / sampling_and_checks(summary)


def default(job: Job) -> Sampler:
    arguments = arguments_for(job) | {"ess": job.size, "threads": job.cores, "device": "cpu"}
    if job.goal == "evidence":
        arguments["log_z_err"] = LOG_Z_ERR
    if job.case.engine == "header":  # This compiles it.
        tercet.sample(**arguments, seed=0, max_seconds=0.01)
    first_index = 0 if job.case.engine == "NumPyro" else 1

    def renamed(name: str) -> str:
        return re.sub(r"\[x?(\d+)]", lambda index: f"[{int(index[1]) + 1 - first_index}]", name)

    def sample(seed: int, watch: Stopwatch) -> Sample:
        with watch.running():
            result = tercet.sample(**arguments, seed=seed)
        summary = result.summary
        seconds = watch.seconds - summary["seconds"]["compile"]
        overhead = seconds / sampling_and_checks(summary)
        # The command is run for one seed only, to save time.
        if job.case.engine in ("built-in", "header"):
            is_timed = seed == 1 and job.goal == "ess" and seconds >= 1
            overhead = overhead_of_command(job, arguments | {"seed": 1}) if is_timed else math.nan
        figures = {renamed(name): each for name, each in summary["parameters"].items()}
        quoted = min(figures[name]["ess_bulk"] or math.inf for name in job.answer.moments)
        return Sample(
            {renamed(name): values for name, values in result.draws.items()},
            most_ess=math.inf if summary["chains_per_group"] else quoted,
            log_z=math.nan if result.log_z is None else result.log_z,
            log_z_err=math.nan if result.log_z_err is None else result.log_z_err,
            seconds=seconds,
            overhead=overhead,
            version=summary["version"],
            note=summary["sampler"] + ("" if result.verdict == "ok" else ", unreliable"),
        )

    return sample
