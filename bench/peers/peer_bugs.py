"""JAGS and NIMBLE, with the programs in bugs/. The rows are reduced to a triangle beforehand."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from data_sets import as_lists
from job import Job, Sample, Sampler, Stopwatch

PROGRAMS = Path(__file__).resolve().parent / "bugs"


def gibbs(job: Job) -> Sampler:
    is_tall = job.data["n"] > job.data["K"]
    monitors = sorted({name.partition("[")[0] for name in job.answer.moments})
    start = {"beta": job.start.values["beta"], "tau" if is_tall else "sigma": 1}
    request = {
        "peer": job.setting.sampler,
        "model": str(PROGRAMS / f"{job.model}.bug"),
        "data": as_lists({x: job.data[x] for x in ["M", "K", "R", "z"] + is_tall * ["n", "rss"]}),
        "start": start | ({"lambda2": 1} if "lambda2" in monitors else {}),
        "monitors": monitors,
        "warmup": job.setting.warmup,
        "draws": job.size,
        "cores": job.cores,
    }
    tools = job.work / "r" / "bin"

    def sample(seed: int, watch: Stopwatch) -> Sample:
        """NIMBLE compiles in the process that samples, so R's own clock is used, with no cap."""
        with tempfile.TemporaryDirectory(dir=job.work) as folder:
            request_file, result_file = Path(folder, "job.json"), Path(folder, "result.json")
            request_file.write_text(json.dumps(request | {"seed": seed}))
            subprocess.run(
                [tools / "Rscript", PROGRAMS / "sample.R", request_file, result_file],
                env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
                check=True,
            )
            result = json.loads(result_file.read_text())
        chains = result["chains"]
        watch.seconds = max(each["seconds"] for each in chains)
        watch.cpu_seconds = sum(each["seconds"] for each in chains)
        return Sample(
            {x: np.array([each["draws"][x] for each in chains]) for x in job.answer.moments},
            job.setting.warmup / (job.setting.warmup + job.size),
            compile_seconds=result["compile"],
            version=result["version"],
        )

    return sample
