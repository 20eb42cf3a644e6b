"""JAGS and NIMBLE, with the programs in bugs/. The rows are reduced to a triangle beforehand."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from job import Job, Sample

PROGRAMS = Path(__file__).resolve().parent / "bugs"


def sample(job: Job) -> Sample:
    given = json.loads(job.problem.data.read_text())
    is_tall = given["n"] > given["K"]
    monitors = sorted({name.partition("[")[0] for name in job.problem.parameters})
    start = {"beta": [0] * given["K"], "tau" if is_tall else "sigma": 1}
    request = {
        "peer": job.peer,
        "model": str(PROGRAMS / f"{job.problem.name}.bug"),
        "data": {key: given[key] for key in ["M", "K", "R", "z"] + is_tall * ["n", "rss"]},
        "start": start | ({"lambda2": 1} if "lambda2" in monitors else {}),
        "monitors": monitors,
        "warmup": job.setting.warmup,
        "draws": job.setting.draws,
        "seed": job.seed,
        "cores": job.cores,
    }
    tools = job.work / "r" / "bin"
    with tempfile.TemporaryDirectory(dir=job.work) as folder:
        request_file, result_file = Path(folder, "job.json"), Path(folder, "result.json")
        request_file.write_text(json.dumps(request))
        subprocess.run(
            [tools / "Rscript", PROGRAMS / "sample.R", request_file, result_file],
            env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
            check=True,
        )
        result = json.loads(result_file.read_text())
    chains = result["chains"]
    draws = np.array([[each["draws"][name] for name in job.problem.parameters] for each in chains])
    seconds = max(each["seconds"] for each in chains)
    return Sample(draws.swapaxes(1, 2), seconds, result["version"], result["compile"])
