"""CmdStan, with the programs in stan/."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import cmdstanpy
from job import Job, Sample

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


def total_seconds(csv: Path) -> float:
    return float(re.findall(r"(\S+) seconds \(Total\)", csv.read_text()[-1000:])[0])


def sample(job: Job) -> Sample:
    cmdstanpy.set_cmdstan_path(str(job.work / "cmdstan" / "bin" / "cmdstan"))
    program = build(job.problem.name, job.work)
    model = cmdstanpy.CmdStanModel(exe_file=program)
    data = job.data()
    if "X" in data:
        data["N"], data["K"] = data["X"].shape
    if "precision" in data:
        data["K"] = len(data["precision"])

    setting = job.setting
    with tempfile.TemporaryDirectory(dir=job.work) as folder:
        fit = model.sample(
            data,
            chains=job.cores,
            parallel_chains=job.cores,
            seed=job.seed,
            iter_warmup=setting.warmup,
            iter_sampling=setting.draws,
            metric={"diagonal": "diag_e", "dense": "dense_e"}[setting.metric],
            output_dir=folder,
            refresh=setting.warmup + setting.draws,
            show_progress=False,
            **setting.extra,
        )
        table = fit.draws().swapaxes(0, 1)
        draws = table[:, :, [fit.column_names.index(name) for name in job.problem.parameters]]
        # CmdStan's own clock leaves out reading the data, as the other samplers' times do.
        seconds = max(total_seconds(file) for file in Path(folder).glob("*.csv"))
    info = model.exe_info()
    version = ".".join(info[f"stan_version_{part}"] for part in ("major", "minor", "patch"))
    calls = table[:, :, fit.column_names.index("n_leapfrog__")].sum()
    return Sample(
        draws, seconds, version, float(program.with_suffix(".seconds").read_text()), calls
    )
