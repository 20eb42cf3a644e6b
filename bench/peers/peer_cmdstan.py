"""CmdStan, with the programs in stan/."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import cmdstanpy
import numpy as np
from job import Job, Sample, Sampler, Stopwatch

# STAN_NO_RANGE_CHECKS also makes CmdStan build its sampler afresh, and so with these flags.
FLAGS = ("CXXFLAGS_OPTIM=-march=native", "STAN_NO_RANGE_CHECKS=true", "STANCFLAGS=--O1")


def build(name: str, work: Path) -> Path:
    source = (Path(__file__).parent / "stan" / f"{name}.stan").read_text()
    copy = work / "stan" / f"{name}.stan"
    program = copy.with_suffix("")
    if program.exists() and copy.exists() and copy.read_text() == source:
        return program
    copy.parent.mkdir(exist_ok=True)
    program.unlink(missing_ok=True)
    copy.write_text(source)
    tools = work / "cmdstan" / "bin"
    compiler = next(tools.glob("*-conda-*-g++"))
    start = time.perf_counter()
    subprocess.run(
        ["make", f"CXX={compiler.name}", *FLAGS, str(program)],
        cwd=tools / "cmdstan",
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )
    copy.with_suffix(".seconds").write_text(str(time.perf_counter() - start))
    return program


def own_clock(csv: Path) -> list[float]:
    """Of warm-up and of sampling. It leaves out reading the data, as the other peers' times do."""
    return [float(x) for x in re.findall(r"(\S+) seconds \([WS]", csv.read_text()[-1000:])]


def nuts(job: Job) -> Sampler:
    cmdstanpy.set_cmdstan_path(str(job.work / "cmdstan" / "bin" / "cmdstan"))
    program = build(job.model, job.work)
    model = cmdstanpy.CmdStanModel(exe_file=program)
    info = model.exe_info()
    declared = re.findall(r"\w+", program.with_suffix(".stan").read_text())
    data = program.with_suffix(".json")
    cmdstanpy.write_stan_json(str(data), {k: x for k, x in job.data.items() if k in declared})

    def sample(seed: int, watch: Stopwatch) -> Sample:
        with tempfile.TemporaryDirectory(dir=job.work) as folder:
            with watch.running():
                fit = model.sample(
                    str(data),
                    chains=job.cores,
                    parallel_chains=job.cores,
                    seed=seed,
                    inits=job.start.values,
                    iter_warmup=job.setting.warmup,
                    iter_sampling=job.size,
                    metric={"diagonal": "diag_e", "dense": "dense_e"}[job.setting.name],
                    output_dir=folder,
                    refresh=job.setting.warmup + job.size,
                    show_progress=False,
                    **job.setting.extra,
                )
            clocks = np.array([own_clock(file) for file in Path(folder).glob("*.csv")])
            return Sample(
                dict(zip(fit.column_names, fit.draws().T, strict=True)),
                clocks[:, 0].sum() / clocks.sum(),
                seconds=clocks.sum(axis=1).max(),
                compile_seconds=float(program.with_suffix(".seconds").read_text()),
                version=".".join(info[f"stan_version_{x}"] for x in ("major", "minor", "patch")),
            )

    return sample
